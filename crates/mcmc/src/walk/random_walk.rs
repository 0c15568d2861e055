use posterity_core::registry::{self, Entry};
use posterity_core::{ChainRng, LogDensity, Result, Sampler, Transition, Warmup, check};
use posterity_math::linalg::Cholesky;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::coordinates::{BEST_WIDTH, Coordinates, SCOUTING_SWEEPS};
use crate::accept::{Tally, check_acceptance, standing_at};

/// Random-walk Metropolis with independent normal steps, registered as `random-walk`.
///
/// Warm-up finds each coordinate's scale, and then one factor for all that gives the acceptance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomWalk {
    /// The acceptance to tune for. By default `0.35 + 0.05 / dim`, safely inside 0.25 to 0.5.
    pub target_acceptance: Option<f64>,
    /// A fixed standard deviation of the step in every coordinate, in place of tuned ones.
    pub step_sd: Option<f64>,
}

registry::submit! { Entry::new::<RandomWalk, dyn LogDensity>("random-walk") }

/// The state of one chain of [`RandomWalk`].
#[derive(Debug, Serialize, Deserialize)]
pub struct RandomWalkState {
    pub(super) ln_density: f64,
    /// A step is `factor` times `shape`, or else `scales`, times standard normal noise.
    pub(super) factor: f64,
    pub(super) scales: Vec<f64>,
    pub(super) shape: Option<Cholesky>,
    /// How often `factor` has been tuned since the shape last changed.
    pub(super) tunings: f64,
    acceptance: f64,
    pub(super) proposal: Vec<f64>,
    coordinates: Coordinates,
}

/// The first steps of warm-up also scout, one coordinate at a time.
pub(super) fn scouting_steps(at: Warmup) -> usize {
    at.total.div_ceil(5).min(2 * SCOUTING_SWEEPS)
}

impl<T: LogDensity + ?Sized> Sampler<T> for RandomWalk {
    type State = RandomWalkState;

    fn start(&self, target: &mut T, x: &Vec<f64>, _: &mut ChainRng) -> Result<RandomWalkState> {
        self.target_acceptance.map_or(Ok(()), check_acceptance)?;
        self.step_sd.map_or(Ok(()), |value| check::positive("step_sd", value))?;
        Ok(RandomWalkState {
            ln_density: standing_at(target, x)?,
            factor: self.step_sd.unwrap_or(BEST_WIDTH / (x.len() as f64).sqrt()),
            scales: vec![1.0; x.len()],
            shape: None,
            tunings: 0.0,
            acceptance: 0.0,
            proposal: x.clone(),
            coordinates: Coordinates::new(x.len()),
        })
    }

    #[inline]
    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut RandomWalkState,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let RandomWalkState { proposal, factor, .. } = state;
        proposal.fill_with(|| rng.sample(StandardNormal));
        match &state.shape {
            Some(shape) => shape.colour(proposal),
            None => proposal.iter_mut().zip(&state.scales).for_each(|(step, scale)| *step *= scale),
        }
        proposal.iter_mut().zip(&*x).for_each(|(step, x)| *step = x + *factor * *step);
        let mut tally = Tally::default();
        let proposed = tally.screen(target.ln_density(proposal)?);
        let accepted;
        (accepted, state.acceptance) = tally.decide(proposed - state.ln_density, rng);
        if accepted {
            x.copy_from_slice(proposal);
            state.ln_density = proposed;
        }
        Ok(tally.report(Some(state.ln_density)))
    }

    fn refresh(&self, target: &mut T, x: &Vec<f64>, state: &mut RandomWalkState) -> Result<()> {
        standing_at(target, x).map(|ln_density| state.ln_density = ln_density)
    }

    fn adapt(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut RandomWalkState,
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        if self.step_sd.is_some() {
            return Ok(());
        }
        let RandomWalkState { coordinates, ln_density, scales, .. } = state;
        if at.done <= scouting_steps(at) {
            let sweeps = SCOUTING_SWEEPS.div_ceil(scouting_steps(at));
            coordinates.scout(|x| target.ln_density(x), (x, ln_density), sweeps, rng)?;
            scales
                .iter_mut()
                .zip(&coordinates.widths)
                .for_each(|(sd, width)| *sd = width / BEST_WIDTH);
        } else {
            let aim = self.target_acceptance.unwrap_or(0.35 + 0.05 / x.len() as f64);
            state.tunings += 1.0;
            state.factor *= (4.0 * (state.acceptance - aim) / (8.0 + state.tunings)).exp();
        }
        Ok(())
    }
}
