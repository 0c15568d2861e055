//! What every Metropolis-like kernel does with a density.

use posterity_core::{ChainRng, Error, LogDensity, Result, Transition, check};
use rand::RngExt;

/// The acceptances and NaN rejections of one step.
#[derive(Default)]
pub(crate) struct Tally {
    probabilities: f64,
    proposals: u32,
    nan_rejections: u32,
}

impl Tally {
    /// A proposal's log density, with NaN and `+inf`, which no chain could leave, counted and made
    /// `-inf`.
    #[inline]
    pub fn screen(&mut self, ln_density: f64) -> f64 {
        if ln_density < f64::INFINITY {
            return ln_density;
        }
        self.nan_rejections += 1;
        f64::NEG_INFINITY
    }

    /// Whether to accept, and with what probability.
    #[inline]
    pub fn decide(&mut self, ln_ratio: f64, rng: &mut ChainRng) -> (bool, f64) {
        self.nan_rejections += u32::from(ln_ratio.is_nan());
        let probability = if ln_ratio >= 0.0 { 1.0 } else { ln_ratio.exp().max(0.0) };
        self.probabilities += probability;
        self.proposals += 1;
        (rng.random::<f64>() < probability, probability)
    }

    #[inline]
    pub fn report(&self, ln_density: Option<f64>) -> Transition {
        let acceptance =
            (self.proposals > 0).then(|| self.probabilities / f64::from(self.proposals));
        Transition {
            ln_density,
            acceptance,
            nan_rejections: self.nan_rejections,
            ..Transition::default()
        }
    }
}

/// The log density of a point at which a chain stands.
pub(crate) fn standing(ln_density: f64) -> Result<f64> {
    if ln_density.is_finite() {
        return Ok(ln_density);
    }
    Err(Error::NoStart(format!("the log density is {ln_density} at the chain's point")))
}

/// The log density of `target` at `x`, where a chain stands.
pub(crate) fn standing_at<T: LogDensity + ?Sized>(target: &mut T, x: &[f64]) -> Result<f64> {
    match (x.len(), target.dim()) {
        (_, 0) => {
            Err(Error::Invalid("there is nothing to sample: the target has no parameters".into()))
        }
        (length, dim) if length == dim => standing(target.ln_density(x)?),
        (length, dim) => {
            Err(Error::Shape(format!("a point of length {length} for a target of dimension {dim}")))
        }
    }
}

pub(crate) fn check_acceptance(target: f64) -> Result<()> {
    let valid = target > 0.0 && target < 1.0;
    check::that("target_acceptance", target, valid, "between 0 and 1, exclusive")
}
