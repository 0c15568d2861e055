//! Particle MCMC: targets and a sampler for the common runner.

mod gibbs;
mod marginal;

use std::sync::Arc;

pub use gibbs::{AncestorSampling, AncestorSamplingState, GivenPath, PathPoint, PathPosterior};
pub use marginal::PseudoMarginal;
use posterity_core::{LogDensity, Result, check};

use crate::StateSpace;

type Build<M> = dyn Fn(&[f64]) -> M + Send + Sync;

/// A prior, the model that each of its points stands for, and the data.
struct Family<R, M: StateSpace<D>, const D: usize> {
    prior: R,
    build: Arc<Build<M>>,
    observations: Arc<[Option<M::Observation>]>,
    outputs: Vec<f64>,
}

impl<R: LogDensity, M: StateSpace<D>, const D: usize> Family<R, M, D> {
    fn new(
        prior: R,
        build: impl Fn(&[f64]) -> M + Send + Sync + 'static,
        observations: impl IntoIterator<Item = impl Into<Option<M::Observation>>>,
    ) -> Result<Self> {
        let outputs = vec![0.0; prior.outputs().len()];
        let mut family =
            Self { prior, build: Arc::new(build), observations: Arc::new([]), outputs };
        family.observations = observations.into_iter().map(Into::into).collect();
        check::count("the number of observations", family.observations.len(), 1..)?;
        Ok(family)
    }

    fn model(&mut self, x: &[f64]) -> Result<M> {
        self.prior.constrain(x, &mut self.outputs)?;
        Ok((self.build)(&self.outputs))
    }
}

impl<R: Clone, M: StateSpace<D>, const D: usize> Clone for Family<R, M, D> {
    fn clone(&self) -> Self {
        Self {
            prior: self.prior.clone(),
            build: Arc::clone(&self.build),
            observations: Arc::clone(&self.observations),
            outputs: self.outputs.clone(),
        }
    }
}
