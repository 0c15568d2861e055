//! A bounded sample of whole points, which travels in the checkpoint.

use posterity_core::{ChainRng, Draws, Memory, Result, Sampler, Target, Transition, Warmup, check};
use posterity_runner::Run;
use serde::{Deserialize, Serialize};

/// The default number of points times their rows, in one chain.
const DEFAULT_ROOM: usize = 1 << 22;

/// A sampler that also keeps points, evenly spaced over all steps after warm-up. Whenever the room
/// is full it drops every other point. They are part of the state, so a resumed run has them all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Keep<S> {
    sampler: S,
    most: usize,
}

impl<S> Keep<S> {
    /// Keeps at most `most` points in each chain, and over half as many.
    pub fn new(sampler: S, most: usize) -> Self {
        Self { sampler, most }
    }

    /// Keeps at most 128 points a chain, or down to 8 as `rows` rises from 30,000.
    pub fn for_rows(sampler: S, rows: usize) -> Self {
        Self::new(sampler, (DEFAULT_ROOM / rows.max(1)).clamp(8, 128))
    }

    /// Like [`Run::sample`], with the points of all chains.
    pub fn sample<T>(run: Run<T, Self>, draws: usize) -> Result<(Draws, Vec<T::Point>)>
    where
        T: Target<Point: Send> + Clone + Send,
        S: Sampler<T, State: Send> + Sync,
    {
        let mut chains = run.start()?;
        chains.extend_to(draws)?;
        Ok((chains.draws()?, KeepState::points(chains.into_states())))
    }
}

/// The state of one chain of [`Keep`].
#[derive(Debug, Serialize, Deserialize)]
pub struct KeepState<S, P> {
    inner: S,
    points: Vec<P>,
    steps: usize,
    spacing: usize,
}

impl<S, P> KeepState<S, P> {
    /// The points that these chains have kept.
    pub fn points(chains: Vec<Self>) -> Vec<P> {
        chains.into_iter().flat_map(|chain| chain.points).collect()
    }
}

impl<T: Target, S: Sampler<T>> Sampler<T> for Keep<S> {
    type State = KeepState<S::State, T::Point>;

    fn start(&self, target: &mut T, point: &T::Point, rng: &mut ChainRng) -> Result<Self::State> {
        check::count("the number of points to keep", self.most, 1..)?;
        let inner = self.sampler.start(target, point, rng)?;
        Ok(KeepState { inner, points: Vec::new(), steps: 0, spacing: 1 })
    }

    fn step(
        &self,
        target: &mut T,
        point: &mut T::Point,
        KeepState { inner, points, steps, spacing }: &mut Self::State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let transition = self.sampler.step(target, point, inner, rng)?;
        *steps += 1;
        if steps.is_multiple_of(*spacing) {
            points.push(point.clone());
        }
        if points.len() > self.most {
            *points = points.drain(..).skip(1).step_by(2).collect();
            *spacing *= 2;
        }
        Ok(transition)
    }

    fn refresh(&self, target: &mut T, point: &T::Point, state: &mut Self::State) -> Result<()> {
        self.sampler.refresh(target, point, &mut state.inner)
    }

    fn adapt(
        &self,
        target: &mut T,
        point: &mut T::Point,
        state: &mut Self::State,
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        state.points.clear();
        (state.steps, state.spacing) = (0, 1);
        self.sampler.adapt(target, point, &mut state.inner, at, rng)
    }

    fn default_warmup(&self, target: &T) -> usize {
        self.sampler.default_warmup(target)
    }

    fn memory(&self) -> Memory {
        self.sampler.memory()
    }

    fn bias(&self) -> f64 {
        self.sampler.bias()
    }
}
