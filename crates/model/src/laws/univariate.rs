use std::marker::PhantomData;
use std::sync::Arc;

use posterity_core::{ChainRng, Result};
use posterity_distributions as families;
use posterity_distributions::{Domain, Family};

use super::law::{Law, LocationAndScale, Rule, element};
use crate::space::Space;
use crate::{Expr, Operand};

struct Univariate<F, const N: usize> {
    /// The law of the logarithm, if that has a location and a scale as its first two arguments.
    of_logarithm: Option<Arc<dyn Rule>>,
    family: PhantomData<fn() -> F>,
}

impl<F: Family<N>, const N: usize> Univariate<F, N> {
    fn new(of_logarithm: Option<Arc<dyn Rule>>) -> Self {
        Self { of_logarithm, family: PhantomData }
    }
}

impl<F: Family<N>, const N: usize> Rule for Univariate<F, N> {
    fn parameters(&self) -> Vec<(&'static str, Domain)> {
        F::PARAMETERS.into()
    }

    fn space<'m>(&self, args: &[Expr<'m>]) -> Space<'m> {
        Space::Elements(F::support(std::array::from_fn(|k| args[k])))
    }

    fn formula<'m>(&self, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
        F::formula(std::array::from_fn(|k| args[k]), x).broadcast(x.shape)
    }

    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()> {
        for (i, out) in out.iter_mut().enumerate() {
            *out = F::from_parameters(std::array::from_fn(|k| element(args[k], i)))?.draw(rng);
        }
        Ok(())
    }

    fn location_and_scale(&self) -> Option<LocationAndScale> {
        let (location, scale) =
            if self.of_logarithm.is_some() { (0, 1) } else { F::LOCATION_AND_SCALE? };
        Some(LocationAndScale { location, scale, of_logarithm: self.of_logarithm.clone() })
    }
}

macro_rules! laws {
    ($($(#[$doc:meta])* $name:ident: $family:ident($($parameter:ident),+) $(is exp $logarithm:ident)?;)*) => {$(
        $(#[$doc])*
        pub fn $name<'m>($($parameter: impl Into<Operand<'m>>),+) -> Law<'m> {
            let of_logarithm = None $(.or(Some(Arc::new(Univariate::<families::$logarithm, _>::new(None)) as _)))?;
            Law::new(Univariate::<families::$family, _>::new(of_logarithm), vec![$($parameter.into()),+])
        }
    )*};
}

laws! {
    /// The normal law.
    normal: Normal(mean, sd);
    /// The absolute value of a normal with mean zero.
    half_normal: HalfNormal(scale);
    /// The exponential of a normal.
    log_normal: LogNormal(log_mean, log_sd) is exp Normal;
    /// Student's t.
    student_t: StudentT(degrees, location, scale);
    /// The absolute value of a Student's t centred on zero.
    half_student_t: HalfStudentT(degrees, scale);
    /// The Cauchy law.
    cauchy: Cauchy(location, scale);
    /// The absolute value of a Cauchy centred on zero.
    half_cauchy: HalfCauchy(scale);
    /// The uniform law.
    uniform: Uniform(lower, upper);
    /// The exponential law.
    exponential: Exponential(rate);
    /// The gamma law.
    gamma: Gamma(shape, rate);
    /// The beta law.
    beta: Beta(alpha, beta);
    /// One with the given probability, and otherwise zero.
    bernoulli: Bernoulli(probability);
    /// A Bernoulli law given its log odds.
    bernoulli_logit: BernoulliLogit(logit);
    /// A binomial law given its log odds.
    binomial_logit: BinomialLogit(trials, logit);
    /// The Poisson law.
    poisson: Poisson(rate);
    /// A Poisson law given the logarithm of its rate.
    poisson_log: PoissonLog(log_rate);
    /// A negative binomial law with variance `mean + mean² / size`, given the logarithm of its mean.
    negative_binomial_log: NegativeBinomialLog(log_mean, size);
}
