//! A Metropolis-Hastings sampler that moves one coordinate after another, and ways to break it.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};

use posterity_core::{ChainRng, Result, Sampler, Split, Transition, Warmup};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Fault {
    #[default]
    None,
    NoHastings,
    NoJacobian,
    TooWide,
    Retries,
    Redraws,
    NoTails,
    DoublePrior,
    HalfLikelihood,
    Stuck,
    KeepsTuning,
    StaleDensity,
    Unsaved,
    Shared,
    Allocates,
    DeclaredBias,
    UnderstatedBias,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Walk {
    fault: Fault,
}

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    ln_density: f64,
    widths: Vec<f64>,
    acceptances: Vec<f64>,
    steps: f64,
    #[serde(skip)]
    unsaved_steps: u32,
}

/// Proposals lean this many widths to the right, so that they need a Hastings term.
const DRIFT: f64 = 0.1;

impl Walk {
    fn ln_density<T: Split + ?Sized>(&self, target: &mut T, x: &[f64]) -> Result<f64> {
        Ok(match self.fault {
            Fault::TooWide => target.ln_density(x)? / 1.02,
            Fault::DeclaredBias | Fault::UnderstatedBias => target.ln_density(x)? / 1.04,
            Fault::DoublePrior => target.ln_density(x)? + target.ln_prior(x)?,
            Fault::HalfLikelihood => target.ln_prior(x)? + 0.5 * target.ln_likelihood(x)?,
            Fault::NoTails if x[0].abs() > 8.0 => target.ln_density(x)? - x[0].abs(),
            _ => target.ln_density(x)?,
        })
    }

    /// A new value of one coordinate, and the log of the factor that corrects for how it was made.
    fn propose(&self, old: f64, width: f64, rng: &mut ChainRng) -> (f64, f64) {
        let noise: f64 = rng.sample(StandardNormal);
        if rng.random_bool(0.1) {
            let ln_jacobian = if self.fault == Fault::NoJacobian { 0.0 } else { 0.5 * noise };
            return (old * (0.5 * noise).exp(), ln_jacobian);
        }
        let jump = DRIFT + noise;
        (
            old + width * jump,
            if self.fault == Fault::NoHastings { 0.0 } else { -2.0 * DRIFT * jump },
        )
    }

    /// Whether coordinate `i` moved.
    fn update<T: Split + ?Sized>(
        &self,
        target: &mut T,
        (x, i): (&mut [f64], usize),
        state: &mut State,
        rng: &mut ChainRng,
    ) -> Result<bool> {
        static SHARED_STEPS: AtomicU32 = AtomicU32::new(0);
        let cycle = match self.fault {
            Fault::Unsaved => state.unsaved_steps,
            Fault::Shared => SHARED_STEPS.fetch_add(1, Ordering::Relaxed),
            _ => 0,
        };
        let (old, width) = (x[i], state.widths[i] * (1.0 + 0.1 * f64::from(cycle).sin()));
        let (ln_density, correction) = loop {
            let (new, correction) = self.propose(old, width, rng);
            x[i] = new;
            let ln_density = self.ln_density(target, x)?;
            if self.fault != Fault::Redraws || ln_density.is_finite() {
                break (ln_density, correction);
            }
        };
        let ratio = (ln_density - state.ln_density + correction).exp();
        state.acceptances[i] = if ratio.is_nan() { 0.0 } else { ratio.min(1.0) };
        let accepted = rng.random::<f64>() < ratio;
        if accepted {
            state.ln_density = ln_density;
        } else {
            x[i] = old;
        }
        Ok(accepted)
    }
}

impl State {
    fn tune(&mut self) {
        for (width, acceptance) in self.widths.iter_mut().zip(&self.acceptances) {
            *width *= (2.0 * (acceptance - 0.44) / self.steps.sqrt()).exp();
        }
    }
}

impl<T: Split + ?Sized> Sampler<T> for Walk {
    type State = State;

    fn start(&self, target: &mut T, x: &Vec<f64>, _: &mut ChainRng) -> Result<State> {
        let (widths, acceptances) = (vec![1.0; x.len()], vec![0.0; x.len()]);
        let ln_density = self.ln_density(target, x)?;
        Ok(State { ln_density, widths, acceptances, steps: 0.0, unsaved_steps: 0 })
    }

    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        state.steps += 1.0;
        state.unsaved_steps += 1;
        for i in usize::from(self.fault == Fault::Stuck)..x.len() {
            while !self.update(target, (x, i), state, rng)? && self.fault == Fault::Retries {}
        }
        match self.fault {
            Fault::KeepsTuning => state.tune(),
            Fault::Allocates => drop(black_box(x.clone())),
            _ => {}
        }
        Ok(Transition::default())
    }

    fn refresh(&self, target: &mut T, x: &Vec<f64>, state: &mut State) -> Result<()> {
        if self.fault != Fault::StaleDensity {
            state.ln_density = self.ln_density(target, x)?;
        }
        Ok(())
    }

    fn adapt(
        &self,
        _: &mut T,
        _: &mut Vec<f64>,
        state: &mut State,
        _: Warmup,
        _: &mut ChainRng,
    ) -> Result<()> {
        state.tune();
        Ok(())
    }

    fn default_warmup(&self, _: &T) -> usize {
        200
    }

    fn bias(&self) -> f64 {
        match self.fault {
            Fault::DeclaredBias => 0.2,
            Fault::UnderstatedBias => 0.01,
            _ => 0.0,
        }
    }
}
