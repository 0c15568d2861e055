//! Log densities of 4,096 values, as a slice and one at a time, beside rv and statrs.

use std::hint::black_box;

use posterity_benches::{Case, Group, Result, Suite, seconds_per_call};
use posterity_distributions::*;
use rand::RngExt;
use rv::dist as r;
use rv::traits::HasDensity;
use statrs::distribution::{self as s, Continuous, Discrete};

const COUNT: usize = 4096;

fn nanoseconds(work: impl FnMut()) -> f64 {
    1e9 * seconds_per_call(work) / COUNT as f64
}

fn one_by_one<X: Copy>(values: &[X], ln_density: impl Fn(X) -> f64) -> f64 {
    let mut output = vec![0.0; COUNT];
    nanoseconds(|| {
        output.iter_mut().zip(values).for_each(|(result, &x)| *result = ln_density(black_box(x)));
        black_box(&mut output);
    })
}

fn main() -> Result {
    let mut suite = Suite::start();
    macro_rules! race {
        ($name:literal, $group:ident, $ours:expr, $rv:expr, $statrs:expr, $method:ident as $type:ty) => {{
            let (ours, rv, statrs) = black_box(($ours?, $rv?, $statrs?));
            let mut rng = posterity_core::ChainRng::new(1, 0);
            let values: Vec<f64> = (0..COUNT).map(|_| rng.sample(ours)).collect();
            let theirs: Vec<$type> = values.iter().map(|&x| x as $type).collect();
            let beside = |figure| {
                let case =
                    Case::cost("ns", figure).peer("rv", one_by_one(&theirs, |x| rv.ln_f(&x)));
                Ok(case.peer("statrs", one_by_one(&theirs, |x| statrs.$method(x.into()))))
            };
            let mut output = vec![0.0; COUNT];
            suite.case(concat!($name, ", slice"), Group::$group, || {
                beside(nanoseconds(|| {
                    ours.ln_densities(black_box(&values), black_box(&mut output))
                }))
            })?;
            suite.case(concat!($name, ", single"), Group::$group, || {
                beside(one_by_one(&values, |x| ours.ln_density(x)))
            })?;
        }};
    }
    race!(
        "normal",
        Headline,
        Normal::new(1.0, 2.0),
        r::Gaussian::new(1.0, 2.0),
        s::Normal::new(1.0, 2.0),
        ln_pdf as f64
    );
    race!(
        "gamma",
        Headline,
        Gamma::new(2.5, 2.0),
        r::Gamma::new(2.5, 2.0),
        s::Gamma::new(2.5, 2.0),
        ln_pdf as f64
    );
    race!(
        "beta",
        Headline,
        Beta::new(2.5, 4.0),
        r::Beta::new(2.5, 4.0),
        s::Beta::new(2.5, 4.0),
        ln_pdf as f64
    );
    race!(
        "Student-t",
        Headline,
        StudentT::new(5.0, 0.0, 1.0),
        r::StudentsT::new(5.0),
        s::StudentsT::new(0.0, 1.0, 5.0),
        ln_pdf as f64
    );
    race!(
        "Poisson",
        Headline,
        Poisson::new(12.0),
        r::Poisson::new(12.0),
        s::Poisson::new(12.0),
        ln_pmf as u32
    );
    race!(
        "log-normal",
        Untuned,
        LogNormal::new(1.0, 2.0),
        r::LogNormal::new(1.0, 2.0),
        s::LogNormal::new(1.0, 2.0),
        ln_pdf as f64
    );
    race!(
        "binomial",
        Untuned,
        Binomial::new(40.0, 0.3),
        r::Binomial::new(40, 0.3),
        s::Binomial::new(0.3, 40),
        ln_pmf as u32
    );
    race!(
        "gamma of shape 10,000",
        Untuned,
        Gamma::new(1e4, 2.0),
        r::Gamma::new(1e4, 2.0),
        s::Gamma::new(1e4, 2.0),
        ln_pdf as f64
    );
    suite.finish()
}
