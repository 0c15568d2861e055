use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{ChainRng, Error, Result, Target};

/// A Markov kernel. The implementing type holds immutable settings; everything that changes is in
/// the point or in [`State`](Self::State). What it needs of a target is its bound on `T`.
pub trait Sampler<T: Target + ?Sized> {
    /// Caches, scratch space and tuned values of one chain.
    type State: Serialize + DeserializeOwned;

    /// Checks the settings and the first point, and builds the state.
    fn start(&self, target: &mut T, point: &T::Point, rng: &mut ChainRng) -> Result<Self::State>;

    /// One transition that leaves the target invariant. It never tunes, and allocates only when
    /// the point grows.
    fn step(
        &self,
        target: &mut T,
        point: &mut T::Point,
        state: &mut Self::State,
        rng: &mut ChainRng,
    ) -> Result<Transition>;

    /// Something else moved the point or changed the target: recompute what is cached.
    fn refresh(&self, target: &mut T, point: &T::Point, state: &mut Self::State) -> Result<()>;

    /// Tunes the state. Called after each warm-up step, and never later.
    fn adapt(
        &self,
        _target: &mut T,
        _point: &mut T::Point,
        _state: &mut Self::State,
        _at: Warmup,
        _rng: &mut ChainRng,
    ) -> Result<()> {
        Ok(())
    }

    /// Tunes a new state from a population that stands for the target, as an SMC sampler has, and
    /// says whether that can take the place of warm-up. If not, the state is discarded.
    fn learn(&self, _population: &mut Population, _state: &mut Self::State) -> Result<bool> {
        Ok(false)
    }

    /// The number of warm-up steps for a run that does not set one.
    fn default_warmup(&self, _target: &T) -> usize {
        1000
    }

    /// What the state carries from one step to the next, besides caches and tuned values.
    fn memory(&self) -> Memory {
        Memory::None
    }

    /// Zero for a sampler that leaves its target invariant. A knowingly approximate one gives the
    /// most by which the mean of a quantity may be off, in that quantity's standard deviations,
    /// and validation holds it to that.
    fn bias(&self) -> f64 {
        0.0
    }
}

/// Points of a real vector, each with a positive weight, for [`Sampler::learn`].
pub type Population<'a> = dyn Iterator<Item = (&'a [f64], f64)> + 'a;

/// What a sampler's state carries from one step to the next, besides caches and tuned values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Memory {
    /// Nothing: a step depends only on the point, the tuning and the generator.
    None,
    /// Values that are independent of the target, such as a momentum or the position of a scan.
    Auxiliary,
    /// Further points that follow the target, such as walkers or tempered replicas. They lag behind
    /// a target that changes, so the sampler cannot update one block of a Gibbs sweep.
    Population,
}

impl Memory {
    /// Refuses a [`Population`](Self::Population), for whatever runs a sampler on a changing target.
    pub fn allow_in_block(self) -> Result<()> {
        let reason = "a sampler that keeps a population of points cannot update one block: they \
                      would lag behind the other blocks and bias the draws";
        if self == Self::Population { Err(Error::Invalid(reason.into())) } else { Ok(()) }
    }
}

/// How far warm-up has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Warmup {
    /// Steps taken so far, from 1 to `total`.
    pub done: usize,
    /// The length of warm-up.
    pub total: usize,
}

/// What one step reports. Fill in what applies and take the rest from `Default`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transition {
    /// The log density at the new point, if the sampler knows it.
    pub ln_density: Option<f64>,
    /// The probability of acceptance, if the sampler can reject.
    pub acceptance: Option<f64>,
    /// How many gradients the step computed.
    pub gradient_evaluations: u32,
    /// How many points were rejected because their density was NaN.
    pub nan_rejections: u32,
    /// Whether numerical integration broke down, which can bias the draws.
    pub divergent: bool,
    /// The orbit of a Hamiltonian step.
    pub orbit: Option<Orbit>,
}

/// The orbit that a Hamiltonian sampler followed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Orbit {
    /// The integrator's step size.
    pub step_size: f64,
    /// The Hamiltonian at the chosen point.
    pub energy: f64,
    /// How many times the orbit was doubled.
    pub depth: u32,
    /// Whether the limit on depth ended the orbit.
    pub truncated: bool,
}

impl Transition {
    /// The report of this step followed by `next`. Counts add, and the lower acceptance is kept.
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        Self {
            ln_density: next.ln_density,
            acceptance: self.acceptance.into_iter().chain(next.acceptance).reduce(f64::min),
            gradient_evaluations: self
                .gradient_evaluations
                .saturating_add(next.gradient_evaluations),
            nan_rejections: self.nan_rejections.saturating_add(next.nan_rejections),
            divergent: self.divergent || next.divergent,
            orbit: next.orbit.or(self.orbit),
        }
    }
}
