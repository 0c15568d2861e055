//! Particle filters: one loop for every proposal and resampling rule.

pub(crate) mod cloud;
mod proposal;
pub(crate) mod smooth;
mod stored;
mod sweep;

use std::marker::PhantomData;

use posterity_core::rand::Rng;
use posterity_core::{ChainRng, DEFAULT_SEED, Error, Result, check};
use posterity_math::simd::{Buffer, LANES};

use crate::{Guide, LookAhead, Resampling, StateSpace, threads_or_cores};
use cloud::Cloud;
pub use proposal::{Auxiliary, Bootstrap, Guided, Proposal};
pub use stored::FilterState;
pub(crate) use sweep::total_mass;
use sweep::{Sweep, exponentiate, look_ahead};

/// The most particles of a filter or a sampler.
pub const MAX_PARTICLES: usize = 100_000_000;

/// The most numbers that any method of this crate holds in one history: 8 GB.
pub(crate) const MAX_NUMBERS: usize = 1 << 30;

/// The settings of a [`Filter`]. By default it resamples systematically whenever the effective
/// sample size falls below half.
#[derive(Clone, Debug)]
#[must_use]
pub struct FilterBuilder {
    particles: usize,
    resampling: Resampling,
    threshold: f64,
    seed: u64,
    threads: Option<usize>,
}

impl FilterBuilder {
    /// A filter with this many particles.
    pub fn new(particles: usize) -> Self {
        let resampling = Resampling::Systematic;
        Self { particles, resampling, threshold: 0.5, seed: DEFAULT_SEED, threads: None }
    }

    /// The resampling scheme.
    pub fn resampling(self, resampling: Resampling) -> Self {
        Self { resampling, ..self }
    }

    /// Resamples when the effective sample size is below this share of the particles: never at 0,
    /// and always at 1.
    pub fn resample_below(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// The seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The most threads to use; by default one a core. Each needs 50,000 particles.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// A filter whose particles follow the model's dynamics.
    pub fn bootstrap<M: StateSpace<D>, const D: usize>(&self, model: M) -> Result<Filter<M, D>> {
        self.build(model, Bootstrap)
    }

    /// A filter whose particles follow the model's [`Guide`].
    pub fn guided<M: Guide<D>, const D: usize>(&self, model: M) -> Result<Filter<M, D, Guided>> {
        self.build(model, Guided)
    }

    /// A bootstrap filter that resamples with the model's [`LookAhead`].
    pub fn auxiliary<M: LookAhead<D>, const D: usize>(
        &self,
        model: M,
    ) -> Result<Filter<M, D, Auxiliary>> {
        self.build(model, Auxiliary(Bootstrap))
    }

    /// A filter with any proposal, such as `Auxiliary(Guided)`.
    pub fn build<M: StateSpace<D>, P: Proposal<M, D>, const D: usize>(
        &self,
        model: M,
        _proposal: P,
    ) -> Result<Filter<M, D, P>> {
        self.engine().map(|engine| Filter { model, engine, proposal: PhantomData })
    }

    /// The same, with one thread unless a number was set.
    pub(crate) fn serial(&self) -> Self {
        Self { threads: self.threads.or(Some(1)), ..self.clone() }
    }

    pub(crate) fn engine<const D: usize>(&self) -> Result<Engine<D>> {
        let Self { particles, resampling, threshold, seed, .. } = *self;
        check::count("the length of the state", D, 1..=64)?;
        check::count("the number of particles", particles, 1..=MAX_PARTICLES / D)?;
        if !(0.0..=1.0).contains(&threshold) {
            return Err(Error::out_of_range("the resampling threshold", threshold, "from 0 to 1"));
        }
        let threads = threads_or_cores(self.threads)?;
        Ok(Engine {
            resampling,
            threshold,
            threads,
            ln_share: -(particles as f64).ln(),
            rng: ChainRng::new(seed, 0),
            time: 0,
            ln_likelihood: 0.0,
            cloud: Cloud::new(particles),
            next: Cloud::new(particles),
            ancestors: vec![0; particles.next_multiple_of(LANES)],
            scratch: Vec::new(),
        })
    }
}

/// A filter without its model, so that particle MCMC can keep the memory and change the model.
#[derive(Clone, Debug)]
pub(crate) struct Engine<const D: usize> {
    resampling: Resampling,
    threshold: f64,
    threads: usize,
    /// The log weight of each of equal particles.
    ln_share: f64,
    pub rng: ChainRng,
    time: usize,
    pub ln_likelihood: f64,
    pub cloud: Cloud<D>,
    /// Where a step is built, so that one that fails changes nothing.
    next: Cloud<D>,
    pub ancestors: Vec<usize>,
    scratch: Vec<f64>,
}

impl<const D: usize> Engine<D> {
    pub fn restart(&mut self, seed: u64) {
        (self.rng, self.time, self.ln_likelihood) = (ChainRng::new(seed, 0), 0, 0.0);
        self.cloud.level();
    }

    /// Takes a step and returns the log predictive density; or, if that is not finite, returns it
    /// and stays. A `held` state and its log density replace the last particle, without ancestor.
    pub fn step<M: StateSpace<D>, P: Proposal<M, D>>(
        &mut self,
        model: &M,
        observation: Option<&M::Observation>,
        held: Option<([f64; D], f64)>,
    ) -> f64 {
        let (time, cloud, count) = (self.time, &self.cloud, self.cloud.len());
        // Until the sweep, the next cloud's memory is free for the weights of resampling.
        let (mut rng, favoured) = (self.rng.clone(), &mut self.next.ln_weights);
        let weights = &mut self.next.states[0];
        let ahead = observation.filter(|_| P::LOOKS_AHEAD && time > 0);
        let mass =
            ahead.map_or(cloud.mass, |y| look_ahead::<M, P, D>((model, time, y), cloud, favoured));
        if mass.sum.is_nan() || mass.sum == 0.0 {
            return mass.ln_total();
        }
        let is_due = self.threshold == 1.0 || mass.effective_size() < self.threshold * count as f64;
        let ancestors = (time > 0 && is_due).then(|| {
            exponentiate(
                if ahead.is_some() { favoured } else { &cloud.ln_weights },
                mass.top,
                weights,
            );
            let chosen = &mut self.ancestors[..count - usize::from(held.is_some())];
            self.resampling.fill(weights, mass.sum, chosen, &mut self.scratch, &mut rng);
            &self.ancestors[..]
        });
        let offset = match (ancestors, ahead) {
            (None, _) => -cloud.mass.ln_total(),
            (Some(_), None) => self.ln_share,
            (Some(_), Some(_)) => self.ln_share + (mass.ln_total() - cloud.mass.ln_total()),
        };
        let (key, proposal) = (rng.next_u64(), PhantomData::<fn() -> P>);
        Sweep { model, time, observation, from: cloud, ancestors, offset, key, proposal }
            .run(&mut self.next, self.threads);
        if let Some((state, ln_observation)) = held {
            self.next.states.iter_mut().zip(state).for_each(|(numbers, x)| numbers[count - 1] = x);
            self.next.ln_weights[count - 1] = ln_observation + self.ln_share;
            self.next.mass = total_mass(&self.next.ln_weights);
        }
        let ln_total = self.next.mass.ln_total();
        if !ln_total.is_finite() {
            return ln_total;
        }
        let ln_predictive = if observation.is_some() { ln_total } else { 0.0 };
        std::mem::swap(&mut self.cloud, &mut self.next);
        (self.rng, self.time) = (rng, time + 1);
        self.ln_likelihood += ln_predictive;
        ln_predictive
    }
}

/// Turns a log predictive density that is not finite into an error naming `time`.
pub(crate) fn explained(ln_predictive: f64, time: usize) -> Result<f64> {
    let cause = match ln_predictive {
        _ if ln_predictive.is_finite() => return Ok(ln_predictive),
        f64::NEG_INFINITY => "no particle can explain the observation",
        _ => "a particle's state or weight is NaN or infinite",
    };
    Err(Error::Numerical(format!("{cause} at time step {}", time + 1)))
}

/// A particle filter, made by a [`FilterBuilder`]. It takes one observation at a time, in constant
/// memory. A step that fails changes nothing, so the observation can be skipped or replaced.
#[derive(Clone, Debug)]
pub struct Filter<M, const D: usize, P = Bootstrap> {
    model: M,
    engine: Engine<D>,
    proposal: PhantomData<fn() -> P>,
}

impl<M: StateSpace<D>, const D: usize, P: Proposal<M, D>> Filter<M, D, P> {
    /// Moves on to the next time, where `None` is a missing observation. Returns the log density
    /// of the observation given the earlier ones.
    pub fn observe<'a>(&mut self, observation: impl Into<Option<&'a M::Observation>>) -> Result<f64>
    where
        M::Observation: 'a,
    {
        let ln_predictive = self.engine.step::<M, P>(&self.model, observation.into(), None);
        explained(ln_predictive, self.engine.time)
    }

    /// How many steps have been taken.
    pub fn time(&self) -> usize {
        self.engine.time
    }

    /// The log of an unbiased estimate of the likelihood of all observations so far.
    pub fn ln_likelihood(&self) -> f64 {
        self.engine.ln_likelihood
    }

    /// The effective sample size of the weights.
    pub fn effective_size(&self) -> f64 {
        self.engine.cloud.mass.effective_size()
    }

    /// The filtered mean of the state; NaN before the first step.
    pub fn mean(&self) -> [f64; D] {
        let unknown = if self.time() == 0 { f64::NAN } else { 0.0 };
        std::array::from_fn(|k| self.engine.cloud.moment(k, unknown, false))
    }

    /// The filtered variance of each number of the state; NaN before the first step.
    pub fn variance(&self) -> [f64; D] {
        let mean = self.mean();
        std::array::from_fn(|k| self.engine.cloud.moment(k, mean[k], true))
    }

    /// Each particle's state and weight. The weights sum to one. There are none before the first
    /// step.
    pub fn particles(&self) -> impl ExactSizeIterator<Item = ([f64; D], f64)> {
        let (cloud, ln_total) = (&self.engine.cloud, self.engine.cloud.mass.ln_total());
        let count = if self.time() == 0 { 0 } else { cloud.len() };
        (0..count).map(move |i| (cloud.state(i), (cloud.ln_weights[i] - ln_total).exp()))
    }

    /// The model, for inputs that change between steps.
    pub fn model_mut(&mut self) -> &mut M {
        &mut self.model
    }

    fn scratch(&self) -> Buffer {
        Buffer::zeros(self.engine.cloud.len())
    }
}
