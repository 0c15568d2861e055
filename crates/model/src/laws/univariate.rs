use std::f64::consts::{PI, TAU};
use std::marker::PhantomData;
use std::sync::Arc;

use posterity_core::{ChainRng, Result};
use posterity_distributions as families;
use posterity_distributions::{
    AnyUnivariate, Domain, Family, Mixture, Truncated, Univariate as _, VonMises,
};

use super::interval::{self, Member};
use super::law::{Ends, Law, LocationAndScale, Rule, element};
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

impl<F: Member<N>, const N: usize> Rule for Univariate<F, N> {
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

    fn ln_within<'m>(&self, args: &[Expr<'m>], ends: Ends<Expr<'m>>) -> Option<Expr<'m>> {
        Some(interval::ln_within::<F, N>(std::array::from_fn(|k| args[k]), ends))
    }

    fn member(&self, args: &[&[f64]], i: usize) -> Result<AnyUnivariate> {
        Ok(Box::new(F::from_parameters(std::array::from_fn(|k| element(args[k], i)))?))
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
    /// The Laplace, or double exponential, law.
    laplace: Laplace(location, scale);
    /// The logistic law.
    logistic: Logistic(location, scale);
    /// The Gumbel law of maxima.
    gumbel: Gumbel(location, scale);
    /// The reciprocal of a gamma whose rate is `scale`.
    inverse_gamma: InverseGamma(shape, scale);
    /// The chi-squared law.
    chi_squared: ChiSquared(degrees);
    /// The Weibull law, with survival function `exp(-(x / scale)^shape)`.
    weibull: Weibull(shape, scale);
    /// The Pareto law, with survival function `(minimum / x)^shape`.
    pareto: Pareto(minimum, shape);
    /// The binomial law.
    binomial: Binomial(trials, probability);
    /// A binomial law whose probability is beta.
    beta_binomial: BetaBinomial(trials, alpha, beta);
    /// The number of failures before the first success.
    geometric: Geometric(probability);
    /// A negative binomial law with variance `mean + mean² / size`.
    negative_binomial: NegativeBinomial(mean, size);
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

/// The von Mises law of an angle from -π to π. The location may be any angle.
pub fn von_mises<'m>(
    location: impl Into<Operand<'m>>,
    concentration: impl Into<Operand<'m>>,
) -> Law<'m> {
    Law::new(Angle(Univariate::new(None)), vec![location.into(), concentration.into()])
}

/// The density is periodic, so the support can stay put while the location moves.
struct Angle(Univariate<VonMises, 2>);

impl Angle {
    /// The distribution from -π to π: the turn about the location, cut there and moved round.
    fn cut([location, concentration]: [f64; 2]) -> Result<Mixture<Truncated<VonMises>>> {
        let near = VonMises::new(0.0, 0.0)?.wrap(location);
        let (mut weights, mut pieces) = (Vec::new(), Vec::new());
        for location in [near, near - TAU.copysign(near)] {
            let turn = VonMises::new(location, concentration)?;
            let weight = turn.ln_probability_between(-PI, PI).exp();
            if weight > 0.0 {
                weights.push(weight);
                pieces.push(Truncated::new(turn, -PI, PI)?);
            }
        }
        Mixture::new(&weights, pieces)
    }
}

impl Rule for Angle {
    fn parameters(&self) -> Vec<(&'static str, Domain)> {
        self.0.parameters()
    }

    fn space<'m>(&self, args: &[Expr<'m>]) -> Space<'m> {
        self.0.space(&[args[0].builder.data(0.0), args[1]])
    }

    fn formula<'m>(&self, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
        self.0.formula(args, x)
    }

    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()> {
        self.0.draw(args, rng, out)?;
        let circle = VonMises::new(0.0, 0.0)?;
        out.iter_mut().for_each(|angle| *angle = circle.wrap(*angle));
        Ok(())
    }

    fn ln_within<'m>(&self, args: &[Expr<'m>], ends: Ends<Expr<'m>>) -> Option<Expr<'m>> {
        Some(interval::by_tails::<VonMises, _, 2>([args[0], args[1]], ends, Self::cut))
    }

    fn member(&self, args: &[&[f64]], i: usize) -> Result<AnyUnivariate> {
        Ok(Box::new(Self::cut([element(args[0], i), element(args[1], i)])?))
    }
}
