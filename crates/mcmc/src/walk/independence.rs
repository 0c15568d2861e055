use posterity_core::registry::{self, Entry};
use posterity_core::{
    ChainRng, Error, LogDensity, Population, Result, Sampler, Transition, Warmup, check,
};
use posterity_math::sums::dot;
use rand::RngExt;
use rand_distr::{ChiSquared, StandardNormal};
use serde::{Deserialize, Serialize};

use super::{AdaptiveMetropolis, AdaptiveMetropolisState, RandomWalkState};
use crate::accept::Tally;

/// The independence sampler, registered as `independence`. It proposes from a Student's t with the
/// mean and covariance that a warm-up by [`AdaptiveMetropolis`] finds, or that an SMC sampler's
/// particles have, and gives nearly independent draws from a target of a few dimensions that is
/// close to normal.
///
/// [`Metropolis::independent`](crate::Metropolis::independent) takes a proposal of your own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Independence {
    /// The proposal's degrees of freedom, from 1 to 1,000. Its tails should be the heavier.
    pub degrees_of_freedom: f64,
}

registry::submit! { Entry::new::<Independence, dyn LogDensity>("independence") }

impl Default for Independence {
    fn default() -> Self {
        Self { degrees_of_freedom: 5.0 }
    }
}

/// The state of one chain of [`Independence`].
#[derive(Debug, Serialize, Deserialize)]
pub struct IndependenceState {
    learner: AdaptiveMetropolisState,
    is_fitted: bool,
}

const LEARNER: AdaptiveMetropolis = AdaptiveMetropolis { target_acceptance: None };

impl<T: LogDensity + ?Sized> Sampler<T> for Independence {
    type State = IndependenceState;

    fn start(&self, target: &mut T, x: &Vec<f64>, rng: &mut ChainRng) -> Result<Self::State> {
        let freedom = self.degrees_of_freedom;
        check::that(
            "degrees_of_freedom",
            freedom,
            (1.0..=1e3).contains(&freedom),
            "from 1 to 1000",
        )?;
        Ok(IndependenceState { learner: LEARNER.start(target, x, rng)?, is_fitted: false })
    }

    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        IndependenceState { learner, is_fitted }: &mut Self::State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let RandomWalkState { shape, proposal, ln_density, .. } = &mut learner.walk;
        let Some(shape) = shape.as_ref().filter(|_| *is_fitted) else {
            return LEARNER.step(target, x, learner, rng);
        };
        let (freedom, mean) = (self.degrees_of_freedom, &learner.mean);
        proposal.iter_mut().zip(x.iter().zip(mean)).for_each(|(gap, (x, mean))| *gap = x - mean);
        let back = freedom + shape.whiten(proposal);

        let chi_squared = ChiSquared::new(freedom).map_err(|e| Error::Invalid(e.to_string()))?;
        let stretch = (freedom / rng.sample(chi_squared)).sqrt();
        proposal.fill_with(|| stretch * rng.sample::<f64, _>(StandardNormal));
        let forth = freedom + dot(proposal, proposal);
        let correction = 0.5 * (freedom + x.len() as f64) * (forth / back).ln();
        shape.colour(proposal);
        proposal.iter_mut().zip(mean).for_each(|(x, mean)| *x += mean);

        let mut tally = Tally::default();
        let proposed = tally.screen(target.ln_density(proposal)?);
        if tally.decide(proposed - *ln_density + correction, rng).0 {
            x.copy_from_slice(proposal);
            *ln_density = proposed;
        }
        Ok(tally.report(Some(*ln_density)))
    }

    fn refresh(&self, target: &mut T, x: &Vec<f64>, state: &mut Self::State) -> Result<()> {
        LEARNER.refresh(target, x, &mut state.learner)
    }

    fn adapt(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut Self::State,
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        state.is_fitted = at.done == at.total;
        LEARNER.adapt(target, x, &mut state.learner, at, rng)
    }

    fn learn(&self, population: &mut Population, state: &mut Self::State) -> Result<bool> {
        state.is_fitted = state.learner.fit(population);
        Ok(state.is_fitted)
    }

    fn default_warmup(&self, target: &T) -> usize {
        2 * LEARNER.default_warmup(target)
    }
}
