//! Reversible jump (Green, 1995): Metropolis-Hastings between spaces of different dimension.

mod check;
mod mixture;
mod mixture_moves;
mod selection;

use posterity_core::{ChainRng, Result, Sampler, Transition};
use serde::{Deserialize, Serialize};

use crate::accept::Tally;
use crate::{MetropolisState, Weighted};
pub use check::{Continuous, check_jump};
pub use mixture::{Component, Mixture, NormalMixture};
pub use mixture_moves::{BirthDeath, MixtureSampler, MixtureUpdate, SplitMerge};
pub use selection::{Selection, SelectionJump, VariableSelection};

/// The random input of a [`Jump`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Noise {
    /// Discrete choices, such as the direction of the move and the component that it acts on.
    pub choices: Vec<usize>,
    /// Continuous variables.
    pub reals: Vec<f64>,
}

/// A move together with its reverse, such as birth and death, written as a map of the point and
/// some noise that is its own inverse. [`check_jump`] tests one.
pub trait Jump<T: Weighted + ?Sized> {
    /// Fills the empty `noise` for a move from `point`, or returns `false` if none can be made.
    fn draw(&self, target: &mut T, point: &T::Point, noise: &mut Noise, rng: &mut ChainRng)
    -> bool;

    /// The normalised log density with which [`draw`](Self::draw) gives `noise` at `point`.
    fn ln_density(&self, target: &mut T, point: &T::Point, noise: &Noise) -> f64;

    /// Makes the move, and leaves in `noise` what would undo it. Returns the log of the absolute
    /// Jacobian of the map, over the continuous parts of both.
    fn apply(&self, target: &mut T, point: &mut T::Point, noise: &mut Noise) -> f64;
}

/// The sampler that proposes a [`Jump`]. Join several, and updates within a model, by
/// [`Gibbs`](crate::Gibbs).
#[derive(Clone, Debug, Serialize)]
pub struct ReversibleJump<J> {
    jump: J,
    proposals: usize,
}

impl<J> ReversibleJump<J> {
    /// One proposal a step.
    pub fn new(jump: J) -> Self {
        Self { jump, proposals: 1 }
    }

    /// The number of proposals in a step, from 1 to a million.
    #[must_use]
    pub fn proposals(self, proposals: usize) -> Self {
        Self { proposals, ..self }
    }
}

/// The state of one chain of [`ReversibleJump`].
#[derive(Debug, Serialize, Deserialize)]
pub struct ReversibleJumpState<P> {
    metropolis: MetropolisState<P>,
    #[serde(skip)]
    noise: Noise,
}

impl<T: Weighted + ?Sized, J: Jump<T>> Sampler<T> for ReversibleJump<J> {
    type State = ReversibleJumpState<T::Point>;

    fn start(&self, target: &mut T, point: &T::Point, _: &mut ChainRng) -> Result<Self::State> {
        posterity_core::check::count("proposals", self.proposals, 1..=1_000_000)?;
        let metropolis = MetropolisState::new(target, point)?;
        Ok(ReversibleJumpState { metropolis, noise: Noise::default() })
    }

    fn step(
        &self,
        target: &mut T,
        point: &mut T::Point,
        ReversibleJumpState { metropolis, noise }: &mut Self::State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let (mut tally, mut ln_weight) = (Tally::default(), None);
        for _ in 0..self.proposals {
            let propose = |target: &mut T, point: &mut T::Point, rng: &mut ChainRng| {
                noise.choices.clear();
                noise.reals.clear();
                if !self.jump.draw(target, point, noise, rng) {
                    return f64::NEG_INFINITY;
                }
                let forth = self.jump.ln_density(target, point, noise);
                let ln_jacobian = self.jump.apply(target, point, noise);
                self.jump.ln_density(target, point, noise) - forth + ln_jacobian
            };
            ln_weight = Some(metropolis.offer((target, point), &mut tally, rng, propose)?);
        }
        Ok(tally.report(ln_weight))
    }

    fn refresh(&self, target: &mut T, point: &T::Point, state: &mut Self::State) -> Result<()> {
        state.metropolis.refresh(target, point)
    }
}
