//! Hamiltonian dynamics on minibatches.

use std::cell::Cell;
use std::f64::consts::FRAC_PI_2;
use std::mem::{swap, take};

use posterity_core::registry::{self, Entry};
use posterity_core::{Anchor, ChainRng, Minibatch, Result, Sampler, Transition, Warmup, check};
use posterity_math::simd::{Buffer, Simd};
use posterity_math::{Real, vectorize};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::accept::{Tally, standing_at};
use crate::hamiltonian::{GradientFn, Integrator, MetricChoice, Phase, Position, Tuner};

/// A rejection turns the orbit round, so it must be rare.
const TARGET_ACCEPTANCE: f64 = 0.9;
const MOST_STEPS: u32 = 4096;

/// Stochastic-gradient Hamiltonian Monte Carlo with a control variate, registered as `sghmc`.
///
/// Each leapfrog step takes a random batch, and passes a Metropolis test against that batch's
/// estimate of the density. So it is exact with one batch, and otherwise approximate: the noise
/// between batches widens the draws. Warm-up measures that noise and shortens the step to suit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sghmc {
    /// The share by which noise may inflate a variance, above 0 and at most 0.2. Halving it may
    /// double the cost.
    pub tolerance: f64,
    /// Which metric warm-up learns.
    pub metric: MetricChoice,
}

registry::submit! { Entry::new::<Sghmc, dyn Minibatch>("sghmc") }

impl Default for Sghmc {
    fn default() -> Self {
        Self { tolerance: 0.02, metric: MetricChoice::Auto }
    }
}

/// The state of one chain of [`Sghmc`].
#[derive(Debug, Serialize, Deserialize)]
pub struct SghmcState {
    position: Position,
    tuner: Tuner,
    anchor: Anchor,
    /// The mean of the points since the anchor was set, and their number.
    centre: (Vec<f64>, f64),
    /// The variance of each whitened force between batches: in the last orbit, and its running mean.
    noise: [Vec<f64>; 2],
    /// The longest step that keeps that noise within the tolerance.
    longest_step: f64,
    last: Transition,
    #[serde(skip)]
    workspace: Option<([Buffer; 2], [Box<Phase>; 2])>,
}

impl SghmcState {
    fn step_size(&self) -> f64 {
        self.tuner.step_size.min(self.longest_step)
    }

    /// Moves the anchor to the centre of the recent points, unless the density there is zero.
    fn move_anchor<T: Minibatch + ?Sized>(&mut self, target: &mut T) -> Result<()> {
        match Anchor::new(target, &self.centre.0) {
            Ok(anchor) => self.anchor = anchor,
            Err(posterity_core::Error::NoStart(_)) => {}
            Err(error) => return Err(error),
        }
        self.centre.1 = 0.0;
        Ok(())
    }

    /// Noise of variance `V` in the force adds about `h V π / 4` to a whitened variance.
    fn tune_longest_step(&mut self, tolerance: f64, weight: f64) {
        let [latest, mean] = &mut self.noise;
        if latest.iter().all(|variance| variance.is_finite()) {
            mean.iter_mut().zip(&*latest).for_each(|(mean, new)| *mean += weight * (new - *mean));
        }
        // The first bounds one noisy coordinate, and the second a direction that many share.
        let worst = mean.iter().copied().fold(0.0, f64::max);
        let shared = mean.iter().sum::<f64>() / (mean.len() as f64).sqrt();
        self.longest_step = (tolerance / worst.max(shared)).min(FRAC_PI_2);
    }
}

struct Orbit<'a> {
    /// The batch that the integrator's target reads, and their number.
    batch: (&'a Cell<usize>, usize),
    steps: u32,
    step_size: f64,
    noise: &'a mut [f64],
}

impl Orbit<'_> {
    /// Behind a pointer, the vector code is compiled once.
    fn follow_from(
        self,
        target: &mut GradientFn,
        position: &mut Position,
        tuner: &Tuner,
        (scratch, phases): &mut ([Buffer; 2], [Box<Phase>; 2]),
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let metric = &tuner.metric;
        vectorize!(simd => {
            let integrator = Integrator { simd, target, metric, scratch, gradient_evaluations: 0, nan_rejections: 0 };
            self.follow(integrator, position, phases, rng)
        })
    }

    #[inline(always)]
    fn follow<S: Simd>(
        self,
        mut integrator: Integrator<S>,
        position: &mut Position,
        [here, next]: &mut [Box<Phase>; 2],
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let (mut tally, (batch, batches)) = (Tally::default(), self.batch);
        integrator.launch(position, here, rng);
        self.noise.fill(0.0);
        for _ in 0..self.steps {
            if batches > 1 {
                // A step of no length takes up the new batch, and shows how its force differs.
                batch.set(rng.random_range(0..batches));
                integrator.leapfrog(here, next, 0.0)?;
                if !next.energy.is_finite() {
                    tally.decide(f64::NEG_INFINITY, rng);
                    break;
                }
                for ((noise, old), new) in self.noise.iter_mut().zip(&*here.force).zip(&*next.force)
                {
                    *noise += 0.5 * (new - old).square() / f64::from(self.steps);
                }
                swap(here, next);
            }
            integrator.leapfrog(here, next, self.step_size)?;
            let gain = if next.energy.is_finite() { here.energy - next.energy } else { f64::MIN };
            if tally.decide(gain, rng).0 {
                swap(here, next);
            } else {
                here.momentum.iter_mut().for_each(|momentum| *momentum = -*momentum);
            }
        }
        position.copy_from(&here.position);
        let Integrator { gradient_evaluations, nan_rejections, .. } = integrator;
        Ok(Transition { gradient_evaluations, nan_rejections, ..tally.report(None) })
    }
}

impl<T: Minibatch + ?Sized> Sampler<T> for Sghmc {
    type State = SghmcState;

    fn start(&self, target: &mut T, x: &Vec<f64>, _: &mut ChainRng) -> Result<SghmcState> {
        let is_valid = self.tolerance > 0.0 && self.tolerance <= 0.2;
        check::that("tolerance", self.tolerance, is_valid, "above 0 and at most 0.2")?;
        standing_at(target, x)?;
        let mut position = Position::zeros(x.len());
        position.move_to(target, x)?;
        Ok(SghmcState {
            position,
            tuner: Tuner::new(x.len(), None),
            anchor: Anchor::new(target, x)?,
            centre: (x.clone(), 0.0),
            noise: [vec![0.0; x.len()], vec![0.0; x.len()]],
            longest_step: FRAC_PI_2,
            last: Transition::default(),
            workspace: None,
        })
    }

    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut SghmcState,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let (dim, step_size) = (x.len(), state.step_size());
        let SghmcState { position, tuner, anchor, noise: [noise, _], workspace, last, .. } = state;
        let workspace = workspace.get_or_insert_with(|| {
            ([Buffer::zeros(dim), Buffer::zeros(dim)], [Phase::zeros(dim), Phase::zeros(dim)])
        });
        let wanted = FRAC_PI_2 * rng.random_range(0.5..1.5) / step_size + rng.random::<f64>();
        let (steps, batch) = ((wanted as u32).clamp(1, MOST_STEPS), &Cell::new(0));
        let orbit = Orbit { batch: (batch, target.batches()), steps, step_size, noise };
        let mut estimate =
            |x: &[f64], gradient: &mut [f64]| anchor.estimate(target, batch.get(), x, gradient);
        *last = orbit.follow_from(&mut estimate, position, tuner, workspace, rng)?;
        x.copy_from_slice(&position.x);
        let gradient_evaluations =
            last.gradient_evaluations + take(&mut tuner.unreported_gradients);
        Ok(Transition { gradient_evaluations, ..*last })
    }

    /// The anchor's corrections sum to zero whatever the target, so a stale one is only noisier.
    fn refresh(&self, target: &mut T, x: &Vec<f64>, state: &mut SghmcState) -> Result<()> {
        state.tuner.unreported_gradients += 1;
        state.position.move_to(target, x)
    }

    fn adapt(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut SghmcState,
        at: Warmup,
        _: &mut ChainRng,
    ) -> Result<()> {
        if at.done == 1 {
            state.position.move_to(target, x)?;
            state.tuner.approach(self.metric, target, &mut state.position)?;
        } else {
            if let Some(acceptance) = state.last.acceptance {
                state.tuner.tune_step_size(acceptance, TARGET_ACCEPTANCE);
            }
            state.tune_longest_step(self.tolerance, (8.0 / at.done as f64).min(0.5));
            // A step that noise holds back is always accepted, and must not grow for that.
            state.tuner.step_size = state.tuner.step_size.min(2.0 * state.longest_step);
        }
        let coordinates = target.parameterisation();
        let SghmcState { tuner, position, centre: (centre, count), last, .. } = state;
        tuner.tune_metric(self.metric, target, position, last.gradient_evaluations, at)?;
        x.copy_from_slice(&position.x);

        let has_new_coordinates = coordinates != target.parameterisation();
        *count = if has_new_coordinates { 1.0 } else { *count + 1.0 };
        centre.iter_mut().zip(&*x).for_each(|(centre, x)| *centre += (x - *centre) / *count);
        let is_due = at.done.is_power_of_two() && 2 * at.done < at.total;
        if has_new_coordinates || is_due || at.done == at.total * 85 / 100 {
            state.move_anchor(target)?;
        }
        Ok(())
    }

    fn default_warmup(&self, _: &T) -> usize {
        500
    }

    fn bias(&self) -> f64 {
        (2.5 * self.tolerance).min(1.0)
    }
}
