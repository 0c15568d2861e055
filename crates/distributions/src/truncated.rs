use posterity_core::{Error, Result};
use posterity_math::Real;
use posterity_math::special::Side::{Lower, Upper};
use posterity_math::special::{Tail, ln_1m_exp};
use rand::Rng;
use rand::distr::Distribution;
use serde::{Deserialize, Deserializer, Serialize};

use crate::integrals::ln_between;
use crate::{Moments, Support, Univariate, intervals, inversion, variates};

/// A distribution given that its value lies from `lower` to `upper`, both included.
///
/// It stays accurate however little of the probability the interval holds.
///
/// ```
/// use posterity_distributions::{Normal, Truncated, Univariate};
///
/// let far = Truncated::new(Normal::new(0.0, 1.0)?, 100.0, f64::INFINITY)?;
/// assert!((far.median() - 100.00693).abs() < 1e-5);
/// # Ok::<(), posterity_distributions::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Truncated<D> {
    base: D,
    lower: Option<f64>,
    upper: Option<f64>,
    /// The last point below the interval and the last in it, with the base's tails there.
    #[serde(skip)]
    ends: [(f64, Tail); 2],
    #[serde(skip)]
    ln_mass: f64,
}

impl<D: Univariate> Truncated<D> {
    /// Either bound may be infinite. The interval must have some probability.
    pub fn new(base: D, lower: f64, upper: f64) -> Result<Self> {
        if lower.is_nan() || upper.is_nan() || lower > upper {
            let expected = format!("a number no greater than the upper bound, {upper}");
            return Err(Error::out_of_range("the lower bound of a truncation", lower, expected));
        }
        let whole = base.bounds();
        let (mut lowest, mut highest) = (lower.max(whole.lowest()), upper.min(whole.highest()));
        if whole.integer {
            (lowest, highest) = (lowest.ceil(), highest.floor());
        }
        let ends = [lowest - f64::from(whole.integer), highest].map(|x| (x, base.tail(x)));
        let ln_mass = ln_between(&base, ends[0], ends[1]);
        if !ln_mass.is_finite() {
            return Err(Error::Invalid(format!(
                "the distribution has no probability from {lower} to {upper} to be truncated to"
            )));
        }
        let Support { lower, upper, .. } = Support::spanning(lowest, highest, false);
        Ok(Self { base, lower, upper, ends, ln_mass })
    }

    /// The distribution before truncation.
    pub fn base(&self) -> &D {
        &self.base
    }

    /// The log of the base's probability in the interval.
    pub fn ln_mass(&self) -> f64 {
        self.ln_mass
    }

    /// The base's tail at the point that divides the interval as `tail` says, and whether forming
    /// it kept most digits.
    fn base_tail(&self, tail: Tail) -> (Tail, bool) {
        let near = tail.smaller();
        let (ln_share, (_, end)) =
            (tail.ln(near) + self.ln_mass, self.ends[usize::from(near == Upper)]);
        let side = end.smaller();
        let ln_end = end.ln(side);
        let ln = if side == near {
            ln_end.ln_add_exp(ln_share)
        } else {
            ln_end + ln_1m_exp(ln_share - ln_end)
        };
        (Tail::from_ln(side, ln), ln_share - ln_end > -5.0)
    }
}

impl<D: Univariate> Univariate for Truncated<D> {
    fn bounds(&self) -> Support<f64> {
        Support { lower: self.lower, upper: self.upper, integer: self.base.bounds().integer }
    }

    fn ln_density(&self, x: f64) -> f64 {
        let outside = x < self.bounds().lowest() || x > self.bounds().highest();
        if outside { f64::NEG_INFINITY } else { self.base.ln_density(x) - self.ln_mass }
    }

    fn ln_densities(&self, values: &[f64], output: &mut [f64]) {
        self.base.ln_densities(values, output);
        let (lowest, highest) = (self.bounds().lowest(), self.bounds().highest());
        for (&x, result) in values.iter().zip(output) {
            let outside = x < lowest || x > highest;
            *result = if outside { f64::NEG_INFINITY } else { *result - self.ln_mass };
        }
    }

    fn interior_tail(&self, x: f64) -> Tail {
        let at = (x, self.base.tail(x));
        let below = ln_between(&self.base, self.ends[0], at) - self.ln_mass;
        if below < -0.5 {
            return Tail::from_ln(Lower, below);
        }
        Tail::from_ln(Upper, ln_between(&self.base, at, self.ends[1]) - self.ln_mass)
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        let (base_tail, accurate) = self.base_tail(tail);
        let guess = self.base.invert(base_tail);
        if accurate && !self.bounds().integer {
            guess
        } else {
            inversion::search(self, tail, guess)
        }
    }

    fn moments(&self) -> Moments {
        // A heavy tail of the base is taken to lie on each side where it has no bound.
        let (order, divergent_mean) = match (self.lower, self.upper) {
            (None, None) => return self.base.moments(),
            (Some(_), Some(_)) => (5.0, None),
            (Some(_), None) => (self.base.moments().order(), Some(f64::INFINITY)),
            (None, Some(_)) => (self.base.moments().order(), Some(f64::NEG_INFINITY)),
        };
        Moments::integrated(self, order).below(order, divergent_mean)
    }

    fn mode(&self) -> f64 {
        let bounds = self.bounds();
        let mode = self.base.mode();
        if bounds.contains(mode) {
            return mode;
        }
        intervals::highest_point(self, [mode.clamp(bounds.lowest(), bounds.highest())])
    }
}

impl<D: Univariate + Distribution<f64>> Distribution<f64> for Truncated<D> {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        // Rejection is quicker than a quantile while it takes few tries.
        if self.ln_mass > -2.0 {
            let (lowest, highest) = (self.bounds().lowest(), self.bounds().highest());
            for _ in 0..50 {
                let x = self.base.sample(rng);
                if (lowest..=highest).contains(&x) {
                    return x;
                }
            }
        }
        self.invert(Tail::new(Lower, variates::uniform(rng)))
    }
}

impl<'de, D: Univariate + Deserialize<'de>> Deserialize<'de> for Truncated<D> {
    fn deserialize<De: Deserializer<'de>>(from: De) -> Result<Self, De::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Stored<D> {
            base: D,
            lower: Option<f64>,
            upper: Option<f64>,
        }
        let Stored { base, lower, upper } = Stored::deserialize(from)?;
        let bounds = Support { lower, upper, integer: false };
        Self::new(base, bounds.lowest(), bounds.highest()).map_err(serde::de::Error::custom)
    }
}
