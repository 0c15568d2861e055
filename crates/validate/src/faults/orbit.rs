//! Hamiltonian Monte Carlo that draws a point from a short orbit, and ways to break it.

use posterity_core::{ChainRng, Gradient, Result, Sampler, Transition};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

const STEPS: usize = 4;
/// Never tuned, so the sampler barely moves on some targets, and must pass there all the same.
const STEP_SIZE: f64 = 0.9;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Fault {
    #[default]
    None,
    FavoursTheEnds,
    OneWay,
    StaleGradient,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Orbit {
    fault: Fault,
}

#[derive(Clone, Serialize, Deserialize)]
struct Phase {
    x: Vec<f64>,
    momentum: Vec<f64>,
    gradient: Vec<f64>,
    ln_density: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    chosen: Phase,
    origin: Phase,
    moving: Phase,
}

impl Phase {
    fn copy_from(&mut self, other: &Self) {
        self.x.copy_from_slice(&other.x);
        self.momentum.copy_from_slice(&other.momentum);
        self.gradient.copy_from_slice(&other.gradient);
        self.ln_density = other.ln_density;
    }

    fn energy(&self) -> f64 {
        0.5 * self.momentum.iter().map(|p| p * p).sum::<f64>() - self.ln_density
    }

    fn leapfrog<T: Gradient + ?Sized>(&mut self, target: &mut T, time: f64) -> Result<()> {
        for ((x, p), slope) in self.x.iter_mut().zip(&mut self.momentum).zip(&self.gradient) {
            *p += 0.5 * time * slope;
            *x += time * *p;
        }
        self.ln_density = target.ln_density_and_gradient(&self.x, &mut self.gradient)?;
        self.momentum
            .iter_mut()
            .zip(&self.gradient)
            .for_each(|(p, slope)| *p += 0.5 * time * slope);
        Ok(())
    }
}

impl<T: Gradient + ?Sized> Sampler<T> for Orbit {
    type State = State;

    fn start(&self, target: &mut T, x: &Vec<f64>, _: &mut ChainRng) -> Result<State> {
        let mut gradient = vec![0.0; x.len()];
        let ln_density = target.ln_density_and_gradient(x, &mut gradient)?;
        let phase = Phase { x: x.clone(), momentum: vec![0.0; x.len()], gradient, ln_density };
        Ok(State { chosen: phase.clone(), origin: phase.clone(), moving: phase })
    }

    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        State { chosen, origin, moving }: &mut State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        origin.copy_from(chosen);
        origin.momentum.fill_with(|| rng.sample(StandardNormal));
        let forward = if self.fault == Fault::OneWay { STEPS } else { rng.random_range(0..=STEPS) };
        let mut total = 1.0;
        for (steps, time) in [(forward, STEP_SIZE), (STEPS - forward, -STEP_SIZE)] {
            moving.copy_from(origin);
            for step in 1..=steps {
                moving.leapfrog(target, time)?;
                if !moving.energy().is_finite() {
                    break;
                }
                let favour = self.fault == Fault::FavoursTheEnds && step == steps;
                let weight = (origin.energy() - moving.energy()).exp() + f64::from(favour);
                total += weight;
                if rng.random::<f64>() * total < weight {
                    chosen.copy_from(moving);
                }
            }
        }
        x.copy_from_slice(&chosen.x);
        Ok(Transition { ln_density: Some(chosen.ln_density), ..Transition::default() })
    }

    fn refresh(
        &self,
        target: &mut T,
        x: &Vec<f64>,
        State { chosen, .. }: &mut State,
    ) -> Result<()> {
        chosen.x.copy_from_slice(x);
        chosen.ln_density = match self.fault {
            Fault::StaleGradient => target.ln_density(x)?,
            _ => target.ln_density_and_gradient(x, &mut chosen.gradient)?,
        };
        Ok(())
    }

    fn default_warmup(&self, _: &T) -> usize {
        0
    }
}
