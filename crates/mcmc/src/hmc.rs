//! Hamiltonian Monte Carlo with an orbit of preset length.

use std::f64::consts::FRAC_PI_2;

use posterity_core::registry::{self, Entry};
use posterity_core::{ChainRng, Gradient, Orbit, Result, Sampler, Transition, Warmup, check};
use posterity_math::simd::{Buffer, Simd};
use posterity_math::vectorize;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::accept::{Tally, check_acceptance, standing_at};
use crate::hamiltonian::{
    DIVERGENCE, GradientFn, Integrator, MetricChoice, Phase, Position, Tuner,
};

/// Static Hamiltonian Monte Carlo, registered as `hmc`. Warm-up is that of [`Nuts`](crate::Nuts).
/// Each orbit lasts from a half to one and a half times `duration`, so that none keeps returning to
/// its start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hmc {
    /// The mean length of an orbit, in the metric's standard deviations. The default, π/2, gives
    /// independent draws from a normal target.
    pub duration: f64,
    /// The most leapfrog steps in an orbit, from 1 to 2²⁰.
    pub max_steps: u32,
    /// The mean acceptance that the step size is tuned for, between 0 and 1.
    pub target_acceptance: f64,
    /// Which metric warm-up learns.
    pub metric: MetricChoice,
    /// A fixed step size, in place of a tuned one.
    pub step_size: Option<f64>,
}

registry::submit! { Entry::new::<Hmc, dyn Gradient>("hmc") }

impl Default for Hmc {
    fn default() -> Self {
        let metric = MetricChoice::Auto;
        Self {
            duration: FRAC_PI_2,
            max_steps: 256,
            target_acceptance: 0.8,
            metric,
            step_size: None,
        }
    }
}

/// The Metropolis-adjusted Langevin algorithm, registered as `mala`: [`Hmc`] with one leapfrog step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mala {
    /// The mean acceptance that the step size is tuned for, between 0 and 1.
    pub target_acceptance: f64,
    /// Which metric warm-up learns.
    pub metric: MetricChoice,
    /// A fixed standard deviation of the noise, in place of a tuned one.
    pub step_size: Option<f64>,
}

registry::submit! { Entry::new::<Mala, dyn Gradient>("mala") }

impl Default for Mala {
    fn default() -> Self {
        Self { target_acceptance: 0.574, metric: MetricChoice::Auto, step_size: None }
    }
}

impl Mala {
    fn hmc(&self) -> Hmc {
        let Self { target_acceptance, metric, step_size } = *self;
        Hmc { max_steps: 1, target_acceptance, metric, step_size, ..Hmc::default() }
    }
}

/// The state of one chain of [`Hmc`] or [`Mala`].
#[derive(Debug, Serialize, Deserialize)]
pub struct HmcState {
    position: Position,
    tuner: Tuner,
    last: Transition,
    #[serde(skip)]
    workspace: Option<Workspace>,
}

#[derive(Debug)]
struct Workspace {
    scratch: [Buffer; 2],
    phases: [Box<Phase>; 2],
}

impl Hmc {
    fn transition(
        &self,
        target: &mut GradientFn,
        HmcState { position, tuner, workspace, .. }: &mut HmcState,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let dim = position.x.len();
        let Workspace { scratch, phases } = workspace.get_or_insert_with(|| Workspace {
            scratch: [Buffer::zeros(dim), Buffer::zeros(dim)],
            phases: [Phase::zeros(dim), Phase::zeros(dim)],
        });
        let (metric, step_size) = (&tuner.metric, tuner.step_size);
        let wanted = self.duration * rng.random_range(0.5..1.5) / step_size + rng.random::<f64>();
        let steps = (wanted as u32).clamp(1, self.max_steps);
        vectorize!(simd => {
            let integrator = Integrator { simd, target, metric, scratch, gradient_evaluations: 0, nan_rejections: 0 };
            follow_orbit(integrator, position, phases, (steps, step_size), rng)
        })
    }
}

#[inline(always)]
fn follow_orbit<S: Simd>(
    mut integrator: Integrator<S>,
    position: &mut Position,
    [end, next]: &mut [Box<Phase>; 2],
    (steps, step_size): (u32, f64),
    rng: &mut ChainRng,
) -> Result<Transition> {
    integrator.launch(position, end, rng);
    let mut energy = end.energy;
    for _ in 0..steps {
        integrator.leapfrog(end, next, step_size)?;
        std::mem::swap(end, next);
        if !end.energy.is_finite() {
            end.energy = f64::INFINITY;
            break;
        }
    }
    // Leaving the support is an ordinary rejection.
    let divergent = end.energy.is_finite() && end.energy - energy > DIVERGENCE;
    let (accepted, acceptance) = Tally::default().decide(energy - end.energy, rng);
    if accepted {
        position.copy_from(&end.position);
        energy = end.energy;
    }
    Ok(Transition {
        ln_density: Some(position.ln_density),
        acceptance: Some(acceptance),
        gradient_evaluations: integrator.gradient_evaluations,
        nan_rejections: integrator.nan_rejections,
        divergent,
        orbit: Some(Orbit { step_size, energy, depth: 0, truncated: false }),
    })
}

impl<T: Gradient + ?Sized> Sampler<T> for Hmc {
    type State = HmcState;

    fn start(&self, target: &mut T, x: &Vec<f64>, _: &mut ChainRng) -> Result<HmcState> {
        check::count("max_steps", self.max_steps as usize, 1..=1 << 20)?;
        check_acceptance(self.target_acceptance)?;
        check::positive("duration", self.duration)?;
        self.step_size.map_or(Ok(()), |value| check::positive("step_size", value))?;
        standing_at(target, x)?;
        let mut position = Position::zeros(x.len());
        position.move_to(target, x)?;
        let tuner = Tuner::new(x.len(), self.step_size);
        Ok(HmcState { position, tuner, last: Transition::default(), workspace: None })
    }

    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut HmcState,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let mut gradient =
            |x: &[f64], gradient: &mut [f64]| target.ln_density_and_gradient(x, gradient);
        state.last = self.transition(&mut gradient, state, rng)?;
        x.copy_from_slice(&state.position.x);
        let gradient_evaluations =
            state.last.gradient_evaluations + std::mem::take(&mut state.tuner.unreported_gradients);
        Ok(Transition { gradient_evaluations, ..state.last })
    }

    fn refresh(&self, target: &mut T, x: &Vec<f64>, state: &mut HmcState) -> Result<()> {
        state.tuner.unreported_gradients += 1;
        state.position.move_to(target, x)
    }

    fn adapt(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        HmcState { position, tuner, last, .. }: &mut HmcState,
        at: Warmup,
        _: &mut ChainRng,
    ) -> Result<()> {
        if at.done == 1 {
            tuner.approach(self.metric, target, position)?;
        } else if let (None, Some(acceptance)) = (self.step_size, last.acceptance) {
            tuner.tune_step_size(acceptance, self.target_acceptance);
        }
        tuner.tune_metric(self.metric, target, position, last.gradient_evaluations, at)?;
        x.copy_from_slice(&position.x);
        Ok(())
    }

    fn default_warmup(&self, _: &T) -> usize {
        500
    }
}

impl<T: Gradient + ?Sized> Sampler<T> for Mala {
    type State = HmcState;

    fn start(&self, target: &mut T, x: &Vec<f64>, rng: &mut ChainRng) -> Result<HmcState> {
        self.hmc().start(target, x, rng)
    }

    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut HmcState,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        self.hmc().step(target, x, state, rng)
    }

    fn refresh(&self, target: &mut T, x: &Vec<f64>, state: &mut HmcState) -> Result<()> {
        self.hmc().refresh(target, x, state)
    }

    fn adapt(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut HmcState,
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        self.hmc().adapt(target, x, state, at, rng)
    }
}
