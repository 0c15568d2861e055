//! Samplers made of samplers.

use serde::{Deserialize, Serialize};

use crate::{ChainRng, Memory, Result, Sampler, Target, Transition, Warmup};

/// A pair of samplers is a Gibbs sweep: one step of each, in order. Nest pairs for more blocks.
impl<T: Target + ?Sized, A: Sampler<T>, B: Sampler<T>> Sampler<T> for (A, B) {
    type State = (A::State, B::State);

    fn start(&self, target: &mut T, point: &T::Point, rng: &mut ChainRng) -> Result<Self::State> {
        Ok((self.0.start(target, point, rng)?, self.1.start(target, point, rng)?))
    }

    fn step(
        &self,
        target: &mut T,
        point: &mut T::Point,
        state: &mut Self::State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        self.0.refresh(target, point, &mut state.0)?;
        let first = self.0.step(target, point, &mut state.0, rng)?;
        self.1.refresh(target, point, &mut state.1)?;
        Ok(first.then(self.1.step(target, point, &mut state.1, rng)?))
    }

    // Each half is refreshed just before it is used.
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
        self.0.refresh(target, point, &mut state.0)?;
        self.0.adapt(target, point, &mut state.0, at, rng)?;
        self.1.refresh(target, point, &mut state.1)?;
        self.1.adapt(target, point, &mut state.1, at, rng)
    }

    fn default_warmup(&self, target: &T) -> usize {
        self.0.default_warmup(target).max(self.1.default_warmup(target))
    }

    fn memory(&self) -> Memory {
        self.0.memory().max(self.1.memory())
    }

    fn bias(&self) -> f64 {
        self.0.bias() + self.1.bias()
    }
}

/// A target with a part that can be updated while the rest is held fixed. `N` tells several
/// blocks of one target apart.
pub trait Block<const N: usize = 0>: Target {
    /// The distribution of the block given the rest.
    type Conditional: Target;

    /// The conditional given the other blocks of `point`.
    fn condition(&mut self, point: &Self::Point) -> Result<&mut Self::Conditional>;

    /// The block within `point`.
    fn block(point: &Self::Point) -> &<Self::Conditional as Target>::Point;

    /// The block within `point`, to be moved.
    fn block_mut(point: &mut Self::Point) -> &mut <Self::Conditional as Target>::Point;
}

/// Runs any sampler on [`Block`] `N` of a larger target.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct OnBlock<S, const N: usize = 0>(pub S);

impl<T: Block<N>, S: Sampler<T::Conditional>, const N: usize> Sampler<T> for OnBlock<S, N> {
    type State = S::State;

    fn start(&self, target: &mut T, point: &T::Point, rng: &mut ChainRng) -> Result<S::State> {
        self.0.memory().allow_in_block()?;
        self.0.start(target.condition(point)?, T::block(point), rng)
    }

    fn step(
        &self,
        target: &mut T,
        point: &mut T::Point,
        state: &mut S::State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let transition = self.0.step(target.condition(point)?, T::block_mut(point), state, rng)?;
        // The inner sampler knows only the conditional density.
        Ok(Transition { ln_density: None, ..transition })
    }

    fn refresh(&self, target: &mut T, point: &T::Point, state: &mut S::State) -> Result<()> {
        self.0.refresh(target.condition(point)?, T::block(point), state)
    }

    fn adapt(
        &self,
        target: &mut T,
        point: &mut T::Point,
        state: &mut S::State,
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        self.0.adapt(target.condition(point)?, T::block_mut(point), state, at, rng)
    }

    fn memory(&self) -> Memory {
        self.0.memory()
    }

    fn bias(&self) -> f64 {
        self.0.bias()
    }
}
