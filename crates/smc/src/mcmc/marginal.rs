//! Particle marginal Metropolis-Hastings.

use std::marker::PhantomData;

use posterity_core::{ChainRng, Column, LogDensity, Result, Split, check, find_start};
use posterity_math::simd::mix;

use super::Family;
use crate::filter::Engine;
use crate::{Bootstrap, FilterBuilder, Proposal, StateSpace};

/// The posterior of a state-space model's parameters, with a particle filter's estimate in place
/// of the likelihood. Under a Metropolis sampler this is particle marginal Metropolis-Hastings
/// (Andrieu, Doucet and Holenstein, 2010), which is exact with any number of particles.
///
/// The filter is seeded by the bits of the point. So every proposal gets fresh noise, while the
/// current point keeps its estimate through refreshes and checkpoints, as exactness requires. The
/// density is rough at every scale, and has no gradient.
pub struct PseudoMarginal<R, M: StateSpace<D>, const D: usize, P = Bootstrap> {
    family: Family<R, M, D>,
    engine: Engine<D>,
    proposal: PhantomData<fn() -> P>,
}

impl<R: LogDensity, M: StateSpace<D>, const D: usize> PseudoMarginal<R, M, D> {
    /// `build` makes the model from the [`outputs`](LogDensity::outputs) of `prior`. An observation
    /// may be `None`. The seed of `filter` is not used, and it has one thread unless it says so.
    pub fn new(
        prior: R,
        build: impl Fn(&[f64]) -> M + Send + Sync + 'static,
        observations: impl IntoIterator<Item = impl Into<Option<M::Observation>>>,
        filter: &FilterBuilder,
    ) -> Result<Self> {
        let (family, engine) =
            (Family::new(prior, build, observations)?, filter.serial().engine()?);
        Ok(Self { family, engine, proposal: PhantomData })
    }

    /// Uses another filter than the bootstrap, such as [`Guided`](crate::Guided).
    pub fn with<P: Proposal<M, D>>(self, _proposal: P) -> PseudoMarginal<R, M, D, P> {
        PseudoMarginal { family: self.family, engine: self.engine, proposal: PhantomData }
    }
}

impl<R: LogDensity, M: StateSpace<D>, const D: usize, P: Proposal<M, D>>
    PseudoMarginal<R, M, D, P>
{
    /// The standard deviation of the log likelihood over `runs` filters, for the model of these
    /// `outputs`. A chain is most efficient when that is about 1 near the posterior mean, and its
    /// square falls in proportion to the particles. It is infinite if a filter fails.
    pub fn noise_sd(&mut self, outputs: &[f64], runs: usize) -> Result<f64> {
        let width = self.family.outputs.len();
        check::count("the number of outputs", outputs.len(), width..=width)?;
        check::count("the number of runs", runs, 2..=1_000_000)?;
        let model = (self.family.build)(outputs);
        let values: ndarray::Array1<f64> =
            (0..runs as u64).map(|seed| self.estimate(&model, seed)).collect();
        Ok(if values.sum().is_finite() { values.std(1.0) } else { f64::INFINITY })
    }

    fn estimate(&mut self, model: &M, seed: u64) -> f64 {
        self.engine.restart(seed);
        for observation in self.family.observations.iter() {
            let ln_predictive = self.engine.step::<M, P>(model, observation.as_ref(), None);
            if !ln_predictive.is_finite() {
                return ln_predictive;
            }
        }
        self.engine.ln_likelihood
    }

    fn estimate_at(&mut self, x: &[f64]) -> Result<f64> {
        let model = self.family.model(x)?;
        Ok(self.estimate(&model, x.iter().fold(1, |seed, x| mix(seed ^ x.to_bits()))))
    }
}

impl<R: LogDensity, M: StateSpace<D>, const D: usize, P: Proposal<M, D>> LogDensity
    for PseudoMarginal<R, M, D, P>
{
    fn dim(&self) -> usize {
        self.family.prior.dim()
    }

    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        let ln_prior = self.family.prior.ln_density(x)?;
        Ok(if ln_prior.is_finite() { ln_prior + self.estimate_at(x)? } else { ln_prior })
    }

    fn outputs(&self) -> Vec<Column> {
        self.family.prior.outputs()
    }

    fn constrain(&mut self, x: &[f64], row: &mut [f64]) -> Result<()> {
        self.family.prior.constrain(x, row)
    }

    /// The best of several of the prior's starts: far from the data a filter's estimate is so noisy
    /// that a chain would hardly move.
    fn starting_point(&mut self, rng: &mut ChainRng) -> Result<Vec<f64>> {
        const TRIES: usize = 30;
        let mut best = (f64::NEG_INFINITY, None);
        for _ in 0..TRIES {
            let x = self.family.prior.starting_point(rng)?;
            let height = self.ln_density(&x)?;
            if height > best.0 {
                best = (height, Some(x));
            }
        }
        best.1.map_or_else(|| find_start(self, rng), Ok)
    }
}

/// With [`Smc`](crate::Smc) this gives the evidence of a state-space model.
impl<R: Split, M: StateSpace<D>, const D: usize, P: Proposal<M, D>> Split
    for PseudoMarginal<R, M, D, P>
{
    fn ln_prior(&mut self, x: &[f64]) -> Result<f64> {
        self.family.prior.ln_prior(x)
    }

    fn ln_likelihood(&mut self, x: &[f64]) -> Result<f64> {
        Ok(self.family.prior.ln_likelihood(x)? + self.estimate_at(x)?)
    }

    fn draw_prior(&mut self, rng: &mut ChainRng, x: &mut [f64]) -> Result<()> {
        self.family.prior.draw_prior(rng, x)
    }
}

impl<R: Clone, M: StateSpace<D>, const D: usize, P> Clone for PseudoMarginal<R, M, D, P> {
    fn clone(&self) -> Self {
        Self { family: self.family.clone(), engine: self.engine.clone(), proposal: PhantomData }
    }
}
