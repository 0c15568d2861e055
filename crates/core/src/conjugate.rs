use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{ChainRng, Result};

/// How many observations a family scores at once, so that it can use vector instructions.
pub const BATCH: usize = 8;

/// A prior and a likelihood whose parameter integrates out. Mixtures are generic over it: one prior
/// serves the statistics of every cluster.
///
/// Only [`check`](Self::check) and [`refresh`](Self::refresh) validate, so that a sampler's inner
/// loop does not. The other methods may panic on what those two refuse.
pub trait Conjugate {
    /// One observation.
    type Obs: ?Sized;
    /// Sufficient statistics, with whatever makes prediction cheap.
    type Stats: Clone + Serialize + DeserializeOwned;

    /// Refuses an observation that the likelihood cannot produce.
    fn check(&self, obs: &Self::Obs) -> Result<()>;

    /// Refuses impossible statistics, and rebuilds what they cache. Call it after loading them or
    /// changing the prior.
    fn refresh(&self, stats: &mut Self::Stats) -> Result<()>;

    /// The statistics of no observations.
    fn empty(&self) -> Self::Stats;

    /// Counts `obs` `weight` times. A negative weight takes back an earlier addition.
    fn add_weighted(&self, stats: &mut Self::Stats, obs: &Self::Obs, weight: f64);

    /// Counts `obs` once.
    fn add(&self, stats: &mut Self::Stats, obs: &Self::Obs) {
        self.add_weighted(stats, obs, 1.0);
    }

    /// Takes back one addition of `obs`.
    fn remove(&self, stats: &mut Self::Stats, obs: &Self::Obs) {
        self.add_weighted(stats, obs, -1.0);
    }

    /// The statistics of `observations`.
    fn summarise<'a>(&self, observations: impl Iterator<Item = &'a Self::Obs>) -> Self::Stats
    where
        Self::Obs: 'a,
    {
        let mut stats = self.empty();
        observations.for_each(|obs| self.add(&mut stats, obs));
        stats
    }

    /// Adds the observations of `other`.
    fn merge(&self, stats: &mut Self::Stats, other: &Self::Stats);

    /// The log density of one more observation. It is an error while the posterior is improper.
    fn ln_predictive(&self, stats: &Self::Stats, obs: &Self::Obs) -> Result<f64>;

    /// Writes [`ln_predictive`](Self::ln_predictive) of the `batch` under each of `clusters`.
    /// Observation `i` is first left out of the cluster `members[i]`, if there is such a cluster.
    fn ln_predictives(
        &self,
        clusters: &[Self::Stats],
        batch: &[&Self::Obs; BATCH],
        members: &[usize; BATCH],
        output: &mut [[f64; BATCH]],
    ) -> Result<()> {
        for (k, (stats, output)) in clusters.iter().zip(output).enumerate() {
            for i in 0..BATCH {
                output[i] = match members[i] == k {
                    true => self.ln_predictive_without(stats, batch[i])?,
                    false => self.ln_predictive(stats, batch[i])?,
                };
            }
        }
        Ok(())
    }

    /// The log density of one of the observations in `stats`, given the others.
    fn ln_predictive_without(&self, stats: &Self::Stats, obs: &Self::Obs) -> Result<f64> {
        let mut others = stats.clone();
        self.remove(&mut others, obs);
        self.ln_predictive(&others, obs)
    }

    /// The log density of all the observations. It is an error under an improper prior.
    fn ln_marginal(&self, stats: &Self::Stats) -> Result<f64>;
}

/// What an uncollapsed sampler needs besides.
pub trait DrawParameter: Conjugate {
    /// The likelihood's parameter.
    type Parameter: Clone + Serialize + DeserializeOwned;

    /// One draw from the posterior.
    fn draw_parameter(&self, stats: &Self::Stats, rng: &mut ChainRng) -> Result<Self::Parameter>;

    /// The log density of `obs` at this parameter.
    fn ln_likelihood(&self, parameter: &Self::Parameter, obs: &Self::Obs) -> Result<f64>;

    /// Writes [`ln_likelihood`](Self::ln_likelihood) of the `batch` at each of `parameters`.
    fn ln_likelihoods(
        &self,
        parameters: &[Self::Parameter],
        batch: &[&Self::Obs; BATCH],
        output: &mut [[f64; BATCH]],
    ) -> Result<()> {
        for (parameter, output) in parameters.iter().zip(output) {
            for i in 0..BATCH {
                output[i] = self.ln_likelihood(parameter, batch[i])?;
            }
        }
        Ok(())
    }
}

/// A family whose prior can be learnt from the clusters that share it. The hyperprior is the
/// family's own, and is centred on the prior that was first given.
pub trait LearnPrior: Conjugate + Sized {
    /// The names and values of a few numbers that sum up what is learnt.
    fn hyperparameters(&self) -> Result<Vec<(&'static str, f64)>>;

    /// One step from this prior that leaves invariant its posterior given `clusters`, under the
    /// hyperprior about `centre`. With no clusters it is an independent draw from the hyperprior.
    /// The clusters then need a [`refresh`](Conjugate::refresh) by the new prior.
    fn next_prior(
        &self,
        centre: &Self,
        clusters: &[Self::Stats],
        rng: &mut ChainRng,
    ) -> Result<Self>;
}
