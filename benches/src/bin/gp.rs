//! The evidence of a Gaussian process, beside GPy, scikit-learn and celerite2.

use std::collections::BTreeMap;

use ndarray::Array2;
use posterity_benches::{Case, Group, Python, Result, Suite, cpu_seconds, seconds_per_call};
use posterity_core::{ChainRng, Split};
use posterity_math::linalg::Matrix;
use posterity_nonparametric::gp::{Gp, Kernel, Mean, Method, matern32, matern52};
use rand::RngExt;

const VARIANCE: f64 = 1.3;
const NOISE_SD: f64 = 0.2;

/// Points in a cube of this `side`, in order of the first input.
fn sample(count: usize, dim: usize, side: f64) -> (Array2<f64>, Vec<f64>) {
    let rng = &mut ChainRng::new(1, 0);
    let mut x = Array2::from_shape_simple_fn((count, dim), || rng.random_range(0.0..side));
    let mut first = x.column(0).to_vec();
    first.sort_by(f64::total_cmp);
    x.column_mut(0).assign(&ndarray::aview1(&first));
    let y = x.rows().into_iter().map(|row| row.mapv(f64::sin).sum() + rng.random_range(-0.3..0.3));
    let y = y.collect();
    (x, y)
}

/// The least of a few long calls, as the peers are timed.
fn seconds<T>(mut work: impl FnMut() -> T) -> f64 {
    match cpu_seconds(&mut work).1 {
        first if first < 0.05 => seconds_per_call(work),
        first => (0..2).map(|_| cpu_seconds(&mut work).1).fold(first, f64::min),
    }
}

/// Our seconds and log evidence. Matérn 3/2 is timed without the gradient, which its peer lacks.
fn ours(kernel: &str, x: &Array2<f64>, y: &[f64], lengths: &[f64]) -> Result<(f64, f64)> {
    let mut evidence =
        Gp::new(kernel.parse::<Kernel>()?).mean(Mean::Zero).threads(1).evidence(x, y)?;
    let point: Vec<f64> =
        [&[VARIANCE], lengths, &[NOISE_SD]].concat().iter().map(|x| x.ln()).collect();
    let mut gradient = point.clone();
    let mut work = || match kernel {
        "matern32" => evidence.ln_likelihood(&point),
        _ => evidence.ln_evidence_and_gradient(&point, &mut gradient),
    };
    let value = work()?;
    Ok((seconds(work), value))
}

fn lengths(dim: usize) -> Vec<f64> {
    (0..dim).map(|k| 1.5 + 0.25 * k as f64).collect()
}

fn compare(python: &Python, kernel: &str, count: usize, dim: usize, side: f64) -> Result<Case> {
    let ((x, y), lengths) = (sample(count, dim, side), lengths(dim));
    let (seconds, value) = ours(kernel, &x, &y, &lengths)?;
    let job = (kernel, x.as_slice(), y, VARIANCE, lengths, NOISE_SD);
    let mut case = Case::cost("ms", 1e3 * seconds);
    for (name, (seconds, theirs)) in python.call::<BTreeMap<String, (f64, f64)>>("gp.py", &job)? {
        if (theirs / value - 1.0).abs() > 1e-4 {
            return Err(format!("{name} gives the evidence {theirs}, not {value}").into());
        }
        case = case.peer(name, 1e3 * seconds);
    }
    Ok(case)
}

/// The factorisation and inversion alone, without even filling the matrix.
fn bare(count: usize) -> Result<Case> {
    let (mut scratch, mut least) = (Matrix::default(), f64::INFINITY);
    for _ in 0..3 {
        let mut matrix = Matrix::from_fn(count, count, |i, j| 1.0 / (1 + i.abs_diff(j)) as f64);
        least = least
            .min(cpu_seconds(|| matrix.factorise(1).then(|| matrix.invert(&mut scratch, 1))).1);
    }
    let (x, y) = sample(count, 8, 4.0);
    Ok(Case::cost("ms", 1e3 * ours("rbf", &x, &y, &lengths(8))?.0).peer("bare", 1e3 * least))
}

fn whole_fit(gp: Gp, count: usize, dim: usize, side: f64) -> Result<Case> {
    let (x, y) = sample(count, dim, side);
    let (fit, seconds) = cpu_seconds(|| gp.threads(1).fit(&x, &y));
    let fit = fit?;
    Ok(Case::cost("s", seconds).note(format!("{}; converged: {}", fit.solution(), fit.converged())))
}

fn main() -> Result {
    let peers = ["celerite2==0.3.*", "GPy==1.16.*", "matplotlib", "scikit-learn==1.10.*"];
    let python = &Python::with("gp", &peers)?;
    let mut suite = Suite::start();
    for count in [200, 2000, 5000] {
        let name = format!("gradient, rbf, {count} × 8");
        suite.case(&name, Group::Headline, || compare(python, "rbf", count, 8, 4.0))?;
    }
    suite.case("evidence, matern32, 100000 × 1", Group::Headline, || {
        compare(python, "matern32", 100_000, 1, 5e3)
    })?;
    for (count, dim) in [(30, 2), (700, 25)] {
        let name = format!("gradient, matern52, {count} × {dim}");
        suite.case(&name, Group::Untuned, || compare(python, "matern52", count, dim, 2.0))?;
    }
    for count in [2000, 5000] {
        suite.case(&format!("against bare algebra, {count}"), Group::Reference, || bare(count))?;
    }
    for count in [100_000, 1_000_000] {
        let (name, side) = (format!("whole fit, {count} × 1"), count as f64 / 100.0);
        suite.case(&name, Group::Reference, || whole_fit(Gp::new(matern32()), count, 1, side))?;
    }
    let sparse = Gp::new(matern52()).method(Method::BySize);
    suite.case("whole fit, 20000 × 3", Group::Reference, || whole_fit(sparse, 20_000, 3, 6.0))?;
    suite.finish()
}
