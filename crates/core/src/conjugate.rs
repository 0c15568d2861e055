use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{ChainRng, Result};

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

    /// Adds the observations of `other`.
    fn merge(&self, stats: &mut Self::Stats, other: &Self::Stats);

    /// The log density of one more observation. It is an error while the posterior is improper.
    fn ln_predictive(&self, stats: &Self::Stats, obs: &Self::Obs) -> Result<f64>;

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
}
