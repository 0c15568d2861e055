//! Gibbs sampling: one block at a time, by its full conditional or by any sampler.

mod conditional;
mod enumerate;
mod within;

use posterity_core::{ChainRng, Memory, Result, Sampler, Target, Transition, Warmup};
use rand::RngExt;
use serde::{Deserialize, Serialize};

pub use conditional::Conditional;
pub use enumerate::Enumerate;
pub use within::Within;

/// A scan over blocks, each a sampler of the whole target that moves only its own part: a
/// [`Conditional`], a [`Within`], an [`OnBlock`](posterity_core::OnBlock) or a
/// [`Metropolis`](crate::Metropolis).
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Gibbs<A, B> {
    /// All blocks but the last, and the last.
    blocks: (A, B),
    count: u32,
    random: bool,
}

impl<A, B> Gibbs<A, B> {
    /// A step updates every block, in order.
    pub fn systematic(first: A, second: B) -> Self {
        Self { blocks: (first, second), count: 2, random: false }
    }

    /// A step updates one block, chosen uniformly.
    pub fn random(first: A, second: B) -> Self {
        Self { blocks: (first, second), count: 2, random: true }
    }

    /// Adds a block to the scan.
    pub fn and<C>(self, block: C) -> Gibbs<Self, C> {
        Gibbs { count: self.count + 1, random: self.random, blocks: (self, block) }
    }

    /// Steps the last block, or else the others.
    fn step_side<T: Target + ?Sized>(
        &self,
        last: bool,
        (target, point): (&mut T, &mut T::Point),
        states: &mut (A::State, B::State),
        rng: &mut ChainRng,
    ) -> Result<Transition>
    where
        A: Sampler<T>,
        B: Sampler<T>,
    {
        if last {
            self.blocks.1.refresh(target, point, &mut states.1)?;
            self.blocks.1.step(target, point, &mut states.1, rng)
        } else {
            self.blocks.0.refresh(target, point, &mut states.0)?;
            self.blocks.0.step(target, point, &mut states.0, rng)
        }
    }
}

/// The state of one chain of [`Gibbs`].
#[derive(Debug, Serialize, Deserialize)]
pub struct GibbsState<A, B> {
    blocks: (A, B),
    chose_last: bool,
}

impl<T: Target + ?Sized, A: Sampler<T>, B: Sampler<T>> Sampler<T> for Gibbs<A, B> {
    type State = GibbsState<A::State, B::State>;

    fn start(&self, target: &mut T, point: &T::Point, rng: &mut ChainRng) -> Result<Self::State> {
        Ok(GibbsState { blocks: self.blocks.start(target, point, rng)?, chose_last: false })
    }

    fn step(
        &self,
        target: &mut T,
        point: &mut T::Point,
        state: &mut Self::State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        if !self.random {
            return self.blocks.step(target, point, &mut state.blocks, rng);
        }
        state.chose_last = rng.random_ratio(1, self.count);
        self.step_side(state.chose_last, (target, point), &mut state.blocks, rng)
    }

    // Each block is refreshed just before it is used.
    fn refresh(&self, _: &mut T, _: &T::Point, _: &mut Self::State) -> Result<()> {
        Ok(())
    }

    fn adapt(
        &self,
        target: &mut T,
        point: &mut T::Point,
        state: &mut Self::State,
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        // A block tunes from its last step, so in warm-up those that were passed over take one too.
        if self.random {
            self.step_side(!state.chose_last, (target, point), &mut state.blocks, rng)?;
        }
        self.blocks.adapt(target, point, &mut state.blocks, at, rng)
    }

    fn default_warmup(&self, target: &T) -> usize {
        self.blocks.default_warmup(target)
    }

    fn memory(&self) -> Memory {
        self.blocks.memory()
    }

    fn bias(&self) -> f64 {
        self.blocks.bias()
    }
}
