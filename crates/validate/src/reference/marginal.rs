use std::f64::consts::{EULER_GAMMA, PI};

use posterity_core::ChainRng;
use rand::RngExt;
use rand_distr::{Open01, StandardNormal};
use statrs::distribution::{ContinuousCDF, Normal};

/// The law of each independent coordinate behind a reference target.
#[derive(Clone, Copy, Debug)]
pub(super) enum Marginal {
    Normal,
    /// Student's t with two degrees of freedom, which has no variance.
    HeavyTailed,
    /// Beta(2, 1): the density falls to zero at one end and is cut off at the other.
    Bounded,
    /// Gumbel.
    Skewed,
}

impl Marginal {
    /// The log density, but for a constant, and its derivative.
    #[inline]
    pub fn ln_density(self, u: f64) -> (f64, f64) {
        match self {
            Self::Normal => (-0.5 * u * u, -u),
            Self::HeavyTailed => (-1.5 * (2.0 + u * u).ln(), -3.0 * u / (2.0 + u * u)),
            Self::Bounded if u > 0.0 && u < 1.0 => (u.ln(), u.recip()),
            Self::Bounded => (f64::NEG_INFINITY, 0.0),
            Self::Skewed => {
                let decay = (-u).exp();
                (-u - decay, decay - 1.0)
            }
        }
    }

    pub fn quantile(self, p: f64) -> f64 {
        match self {
            Self::Normal => Normal::standard().inverse_cdf(p),
            Self::HeavyTailed => (2.0 * p - 1.0) / (2.0 * p * (1.0 - p)).sqrt(),
            Self::Bounded => p.sqrt(),
            Self::Skewed => -(-p.ln()).ln(),
        }
    }

    pub fn draw(self, rng: &mut ChainRng) -> f64 {
        match self {
            Self::Normal => rng.sample(StandardNormal),
            _ => self.quantile(rng.sample(Open01)),
        }
    }

    /// A function of mean zero and variance one: linear, or where tails are heavy the bounded CDF.
    #[inline]
    pub fn score(self, u: f64) -> f64 {
        match self {
            Self::Normal => u,
            Self::HeavyTailed => 3f64.sqrt() * u / (2.0 + u * u).sqrt(),
            Self::Bounded => (u - 2.0 / 3.0) * 18f64.sqrt(),
            Self::Skewed => (u - EULER_GAMMA) * (6f64.sqrt() / PI),
        }
    }
}
