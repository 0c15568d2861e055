use posterity_core::Result;
use posterity_math::Real;
use posterity_math::special::{LN_SQRT_2PI, digamma, exp_excess, ln_ratio};
use rand::Rng;
use rand::distr::Distribution;
use serde::Serialize;

use crate::formula::{divergence, load_through_new};
use crate::{Domain, Gamma, Multivariate, Normal, StudentT, Univariate, checks, variates};

/// The joint distribution of a normal's `[mean, precision]`: the precision is gamma with `shape`
/// and `rate`, and the mean is normal about `location` with `weight` times that precision.
///
/// In terms of the variance it is the normal-inverse-gamma, whose scale is `rate`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct NormalGamma {
    location: f64,
    weight: f64,
    #[serde(flatten)]
    precision: Gamma,
}

load_through_new!(NormalGamma { location: f64, weight: f64, shape: f64, rate: f64 });

impl NormalGamma {
    /// `weight`, often written κ, is the number of observations that `location` is worth.
    pub fn new(location: f64, weight: f64, shape: f64, rate: f64) -> Result<Self> {
        let name = |of: &'static str| move || format!("`{of}` of the normal-gamma distribution");
        Ok(Self {
            location: Domain::Finite.check(location, name("location"))?,
            weight: Domain::Positive.check(weight, name("weight"))?,
            precision: Gamma::unchecked(
                Domain::Positive.check(shape, name("shape"))?,
                Domain::Positive.check(rate, name("rate"))?,
            ),
        })
    }

    /// The parameters, in the order of [`new`](Self::new).
    pub fn parameters(&self) -> [f64; 4] {
        [self.location, self.weight, self.precision.shape(), self.precision.rate()]
    }

    /// The distributions of the mean and of the precision.
    pub fn marginals(&self) -> (StudentT, Gamma) {
        let [location, weight, shape, rate] = self.parameters();
        let scale = (rate / shape).sqrt() / weight.sqrt();
        (StudentT::unchecked(2.0 * shape, location, scale), self.precision)
    }

    /// The mean, if the shape is above ½.
    pub fn mean(&self) -> Option<[f64; 2]> {
        Some([self.marginals().0.mean()?, self.precision.mean()?])
    }

    /// The mode, if the shape is above ½.
    pub fn mode(&self) -> Option<[f64; 2]> {
        let [location, _, shape, rate] = self.parameters();
        (shape > 0.5).then_some([location, (shape - 0.5) / rate])
    }

    /// The entropy in nats.
    pub fn entropy(&self) -> f64 {
        let [_, weight, shape, rate] = self.parameters();
        let mean_ln_precision = digamma(shape) - rate.ln() + weight.ln();
        self.precision.entropy() + LN_SQRT_2PI + 0.5 * (1.0 - mean_ln_precision)
    }

    fn mean_given(&self, precision: f64) -> Normal {
        Normal::unchecked(self.location, (self.weight.sqrt() * precision.sqrt()).recip())
    }
}

impl Multivariate for NormalGamma {
    fn dim(&self) -> usize {
        2
    }

    fn ln_density(&self, x: &[f64]) -> Result<f64> {
        checks::point(x, 2)?;
        if !Domain::Positive.contains(x[1]) {
            return Ok(f64::NEG_INFINITY);
        }
        Ok(self.precision.ln_density(x[1]) + self.mean_given(x[1]).ln_density(x[0]))
    }
}

impl Distribution<[f64; 2]> for NormalGamma {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> [f64; 2] {
        // A vague prior's precision can underflow, and no normal has a precision of zero.
        let precision = self.precision.sample(rng).max(f64::MIN_POSITIVE);
        [self.location + self.mean_given(precision).sd() * variates::normal(rng), precision]
    }
}

divergence!(NormalGamma, |p, q| {
    let pull = q.weight * (p.precision.shape() / p.precision.rate());
    let of_means =
        exp_excess(ln_ratio(q.weight, p.weight)) + pull * (p.location - q.location).square();
    p.precision.kl_divergence(&q.precision) + 0.5 * of_means
});
