//! Families of counts. A file holds one family with its logit or log form.

mod bernoulli;
mod beta_binomial;
mod binomial;
mod categorical;
mod geometric;
mod negative_binomial;
mod poisson;

pub use bernoulli::{Bernoulli, BernoulliLogit};
pub use beta_binomial::BetaBinomial;
pub use binomial::{Binomial, BinomialLogit};
pub use categorical::Categorical;
pub use geometric::Geometric;
pub use negative_binomial::{NegativeBinomial, NegativeBinomialLog};
pub use poisson::{Poisson, PoissonLog};
use posterity_math::Real;
use posterity_math::special::Side::{Lower, Upper};
use posterity_math::special::{self, Tail};

use crate::formula::{
    Formula, LARGE, divergence, draws, family, from_formula, guarded_ln, repeated, same_as,
};
use crate::{Moments, Support, Univariate, inversion, variates};

/// Seeks a quantile from the normal approximation with its correction for skewness.
fn quantile_near_normal(distribution: &impl Univariate, tail: Tail) -> f64 {
    let Moments { mean, variance, skewness, .. } = distribution.moments();
    let z = special::normal_quantile(tail).clamp(-10.0, 10.0);
    let skewed = z + skewness.unwrap_or(0.0).clamp(-1.0, 1.0) * (z * z - 1.0) / 6.0;
    let guess = mean.unwrap_or(0.0) + variance.unwrap_or(0.0).min(f64::MAX).sqrt() * skewed;
    inversion::search(distribution, tail, guess)
}

/// The entropy of a count. Where the sd is huge, a normal's corrected for skewness is exact to
/// rounding and saves a long sum.
fn entropy_near_normal(distribution: &impl Univariate) -> f64 {
    match distribution.moments() {
        Moments { variance: Some(variance), skewness: Some(skewness), excess_kurtosis, .. }
            if excess_kurtosis.is_some_and(|kurtosis| kurtosis.abs() < 1e-6) && variance > 1e6 =>
        {
            0.5 * (variance.ln() + 1.0) + special::LN_SQRT_2PI - skewness * skewness / 12.0
        }
        _ => distribution.expectation(&|x| -distribution.ln_density(x)),
    }
}

/// Refuses the logarithm of a mean that no `f64` holds.
fn check_exponent(value: f64, name: &str) -> posterity_core::Result<()> {
    if value <= 709.0 {
        return Ok(());
    }
    Err(posterity_core::Error::out_of_range(name, value, "at most 709"))
}
