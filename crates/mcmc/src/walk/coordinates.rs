use posterity_core::{ChainRng, Result};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::accept::Tally;
use crate::hamiltonian::StepSizeSearch;

/// The best acceptance in one dimension, which a normal target gives at [`BEST_WIDTH`] sds.
const BEST_ACCEPTANCE: f64 = 0.44;
pub(super) const BEST_WIDTH: f64 = 2.38;
/// Enough for a width to change by twenty orders of magnitude and settle.
pub(super) const SCOUTING_SWEEPS: usize = 100;

/// Metropolis updates of one coordinate at a time, each with its own width. Tuning them finds every
/// coordinate's scale at once, whatever its unit, which a joint proposal cannot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Coordinates {
    pub widths: Vec<f64>,
    acceptances: Vec<f64>,
    searches: Vec<StepSizeSearch>,
}

impl Coordinates {
    pub fn new(dim: usize) -> Self {
        let searches = vec![StepSizeSearch::default(); dim];
        Self { widths: vec![1.0; dim], acceptances: vec![0.0; dim], searches }
    }

    /// Updates each coordinate of `x`, and `current`, its log density.
    #[inline]
    pub fn sweep(
        &mut self,
        mut ln_density: impl FnMut(&[f64]) -> Result<f64>,
        (x, current): (&mut [f64], &mut f64),
        tally: &mut Tally,
        rng: &mut ChainRng,
    ) -> Result<()> {
        for (i, (width, acceptance)) in self.widths.iter().zip(&mut self.acceptances).enumerate() {
            let old = x[i];
            x[i] += width * rng.sample::<f64, _>(StandardNormal);
            let proposed = tally.screen(ln_density(x)?);
            let accepted;
            (accepted, *acceptance) = tally.decide(proposed - *current, rng);
            (x[i], *current) = if accepted { (x[i], proposed) } else { (old, *current) };
        }
        Ok(())
    }

    /// Learns from the last sweep.
    pub fn tune(&mut self) {
        let each = self.widths.iter_mut().zip(&self.acceptances).zip(&mut self.searches);
        for ((width, &acceptance), search) in each {
            *width = search.update(*width, acceptance, BEST_ACCEPTANCE);
        }
    }

    /// The target has changed, so the widths must be free to change too.
    pub fn loosen(&mut self) {
        self.searches.iter_mut().for_each(StepSizeSearch::restart);
    }

    /// Takes `sweeps` sweeps, tuning after each.
    pub fn scout(
        &mut self,
        mut ln_density: impl FnMut(&[f64]) -> Result<f64>,
        (x, current): (&mut [f64], &mut f64),
        sweeps: usize,
        rng: &mut ChainRng,
    ) -> Result<()> {
        for _ in 0..sweeps {
            self.sweep(&mut ln_density, (x, current), &mut Tally::default(), rng)?;
            self.tune();
        }
        Ok(())
    }
}
