//! What a user writes to describe a hidden state.

use posterity_core::ChainRng;
use posterity_math::Real;
use posterity_math::simd::{LANES, LaneRng, Lanes, Pack, Simd};
use posterity_math::special::LN_SQRT_2PI;

/// A Markov process of `D` numbers, seen through noise.
///
/// Each method works on several particles at once, which `T` holds in vector registers. Mark them
/// `#[inline(always)]`, so that they are compiled for the processor's best instructions. `time` is
/// the index of the observation, from 0.
pub trait StateSpace<const D: usize>: Sync {
    /// What is seen at one time, with any covariates.
    type Observation: Sync;

    /// Draws the state at time 0.
    fn initial<T: Real>(&self, noise: &mut impl Noise<T>) -> [T; D];

    /// Draws the state at `time`.
    fn transition<T: Real>(
        &self,
        time: usize,
        previous: [T; D],
        noise: &mut impl Noise<T>,
    ) -> [T; D];

    /// The log density of `observation` given the state.
    fn ln_observation<T: Real>(
        &self,
        time: usize,
        state: [T; D],
        observation: &Self::Observation,
    ) -> T;

    /// The names of the state's numbers in draws: `state`, or `state1`, `state2`, ….
    fn names(&self) -> [String; D] {
        std::array::from_fn(|k| if D == 1 { "state".into() } else { format!("state{}", k + 1) })
    }
}

/// The densities of what a [`StateSpace`] draws. Smoothing, guiding and particle Gibbs need them.
pub trait StateDensity<const D: usize>: StateSpace<D> {
    /// The normalised log density of [`initial`](StateSpace::initial).
    fn ln_initial<T: Real>(&self, state: [T; D]) -> T;

    /// The normalised log density of [`transition`](StateSpace::transition).
    fn ln_transition<T: Real>(&self, time: usize, previous: [T; D], state: [T; D]) -> T;
}

/// A proposal that knows the observation, for a guided filter.
pub trait Guide<const D: usize>: StateDensity<D> {
    /// Draws the state at `time`, and gives the normalised log density of that draw. There is no
    /// `previous` at time 0.
    fn propose<T: Real>(
        &self,
        time: usize,
        previous: Option<[T; D]>,
        observation: &Self::Observation,
        noise: &mut impl Noise<T>,
    ) -> ([T; D], T);
}

/// A guess at which particles will explain the next observation, for an auxiliary filter.
pub trait LookAhead<const D: usize>: StateSpace<D> {
    /// About the log density of the observation at `time`, given the state before. Any finite
    /// value is valid, and one that is too flat is safer than one that is too sharp.
    fn ln_look_ahead<T: Real>(
        &self,
        time: usize,
        previous: [T; D],
        observation: &Self::Observation,
    ) -> T;
}

/// Independent random numbers, one for each particle in a `T`.
pub trait Noise<T> {
    /// Standard normal draws.
    fn normal(&mut self) -> T;

    /// Uniform draws strictly between 0 and 1.
    fn uniform(&mut self) -> T;

    /// Any other law, one particle at a time: `draw` gets that particle's `parameters`.
    fn each<const N: usize>(
        &mut self,
        parameters: [T; N],
        draw: impl FnMut([f64; N], &mut ChainRng) -> f64,
    ) -> T;
}

/// The log density of a normal `error` with mean zero and standard deviation `sd`.
#[inline(always)]
pub fn ln_normal<T: Real>(error: T, sd: f64) -> T {
    (error * sd.recip()).square() * -0.5 - (sd.ln() + LN_SQRT_2PI)
}

/// The most packs of normals that are drawn at a time, in loops that keep their registers.
const BATCH: usize = 16;

/// The noise of one block of particles.
pub(crate) struct BlockNoise<S: Simd> {
    simd: S,
    key: u64,
    lanes: LaneRng<S>,
    scalar: Option<ChainRng>,
    normals: [Pack; BATCH],
    batch: usize,
    left: usize,
}

impl<S: Simd> BlockNoise<S> {
    /// The noise of a block of `packs`, at least one.
    #[inline(always)]
    pub fn new(simd: S, key: u64, packs: usize) -> Self {
        let (lanes, normals) = (LaneRng::new(simd, key), [[0.0; LANES]; BATCH]);
        let batch = packs.min(BATCH);
        Self { simd, key, lanes, scalar: None, normals, batch, left: 0 }
    }
}

impl<S: Simd> Noise<Lanes<S>> for BlockNoise<S> {
    #[inline(always)]
    fn normal(&mut self) -> Lanes<S> {
        if self.left == 0 {
            self.lanes.fill_normal(&mut self.normals[..self.batch]);
            self.left = self.batch;
        }
        self.left -= 1;
        Lanes::new(self.simd, self.normals[self.left])
    }

    #[inline(always)]
    fn uniform(&mut self) -> Lanes<S> {
        self.lanes.uniform()
    }

    #[inline(always)]
    fn each<const N: usize>(
        &mut self,
        parameters: [Lanes<S>; N],
        mut draw: impl FnMut([f64; N], &mut ChainRng) -> f64,
    ) -> Lanes<S> {
        // Both generators expand their key in the same way, so the keys must differ.
        let rng = self.scalar.get_or_insert_with(|| ChainRng::new(!self.key, 0));
        let packs = parameters.map(Lanes::pack);
        Lanes::new(self.simd, std::array::from_fn(|lane| draw(packs.map(|pack| pack[lane]), rng)))
    }
}
