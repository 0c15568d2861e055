//! A Metropolis sampler that moves one coordinate at a time.

use posterity_core::rand::RngExt;
use posterity_core::registry::{self, Entry};
use posterity_core::{ChainRng, Error, LogDensity, Result, Sampler, Transition, Warmup};
use serde::{Deserialize, Serialize};

/// The settings, which never change during a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MyWalkSampler {
    /// The share of proposals that warm-up aims to have accepted.
    pub target_acceptance: f64,
}

impl Default for MyWalkSampler {
    fn default() -> Self {
        Self { target_acceptance: 0.44 }
    }
}

// The name, and what the sampler needs of a target.
registry::submit! { Entry::new::<MyWalkSampler, dyn LogDensity>("my-walk") }

/// Everything that one chain caches or tunes. Checkpoints store it.
#[derive(Debug, Serialize, Deserialize)]
pub struct State {
    ln_density: f64,
    widths: Vec<f64>,
    accepted: Vec<bool>,
}

impl<T: LogDensity + ?Sized> Sampler<T> for MyWalkSampler {
    type State = State;

    fn start(&self, target: &mut T, x: &Vec<f64>, _: &mut ChainRng) -> Result<State> {
        let acceptance = self.target_acceptance;
        if !(acceptance > 0.0 && acceptance < 1.0) {
            return Err(Error::out_of_range("target_acceptance", acceptance, "between 0 and 1"));
        }
        let (widths, accepted) = (vec![1.0; x.len()], vec![false; x.len()]);
        Ok(State { ln_density: target.ln_density(x)?, widths, accepted })
    }

    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let mut nan_rejections = 0;
        for i in 0..x.len() {
            let old = x[i];
            x[i] += state.widths[i] * rng.random_range(-1.0..1.0);
            let proposed = target.ln_density(x)?;
            nan_rejections += u32::from(proposed.is_nan());
            // A NaN fails the comparison, and so is rejected.
            state.accepted[i] = rng.random::<f64>() < (proposed - state.ln_density).exp();
            if state.accepted[i] {
                state.ln_density = proposed;
            } else {
                x[i] = old;
            }
        }
        let ln_density = Some(state.ln_density);
        Ok(Transition { ln_density, nan_rejections, ..Transition::default() })
    }

    fn refresh(&self, target: &mut T, x: &Vec<f64>, state: &mut State) -> Result<()> {
        state.ln_density = target.ln_density(x)?;
        Ok(())
    }

    fn adapt(
        &self,
        _: &mut T,
        _: &mut Vec<f64>,
        state: &mut State,
        at: Warmup,
        _: &mut ChainRng,
    ) -> Result<()> {
        let gain = 2.0 / (at.done as f64).sqrt();
        for (width, &accepted) in state.widths.iter_mut().zip(&state.accepted) {
            *width *= (gain * (f64::from(accepted) - self.target_acceptance)).exp();
        }
        Ok(())
    }
}
