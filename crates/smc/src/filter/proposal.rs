//! The ways of moving particles, which are all that tells one filter from another.

use posterity_math::Real;

use crate::{Guide, LookAhead, Noise, StateSpace};

/// How a [`Filter`](crate::Filter) moves and favours its particles.
pub trait Proposal<M: StateSpace<D>, const D: usize> {
    /// Whether resampling follows [`ln_look_ahead`](Self::ln_look_ahead) as well as the weights.
    const LOOKS_AHEAD: bool = false;

    /// Draws the state at `time`, and gives the log of its weight.
    fn advance<T: Real>(
        model: &M,
        time: usize,
        previous: Option<[T; D]>,
        observation: &M::Observation,
        noise: &mut impl Noise<T>,
    ) -> ([T; D], T);

    /// As [`LookAhead::ln_look_ahead`].
    #[inline(always)]
    fn ln_look_ahead<T: Real>(_: &M, _time: usize, previous: [T; D], _: &M::Observation) -> T {
        previous[0].constant(0.0)
    }
}

/// Particles follow the model's own dynamics.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bootstrap;

/// Particles follow the model's [`Guide`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Guided;

/// Particles are resampled with the model's [`LookAhead`], and then move as under `P`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Auxiliary<P = Bootstrap>(pub P);

#[inline(always)]
pub(super) fn follow_dynamics<T: Real, M: StateSpace<D>, const D: usize>(
    model: &M,
    time: usize,
    previous: Option<[T; D]>,
    noise: &mut impl Noise<T>,
) -> [T; D] {
    match previous {
        Some(previous) => model.transition(time, previous, noise),
        None => model.initial(noise),
    }
}

impl<M: StateSpace<D>, const D: usize> Proposal<M, D> for Bootstrap {
    #[inline(always)]
    fn advance<T: Real>(
        model: &M,
        time: usize,
        previous: Option<[T; D]>,
        observation: &M::Observation,
        noise: &mut impl Noise<T>,
    ) -> ([T; D], T) {
        let state = follow_dynamics(model, time, previous, noise);
        (state, model.ln_observation(time, state, observation))
    }
}

impl<M: Guide<D>, const D: usize> Proposal<M, D> for Guided {
    #[inline(always)]
    fn advance<T: Real>(
        model: &M,
        time: usize,
        previous: Option<[T; D]>,
        observation: &M::Observation,
        noise: &mut impl Noise<T>,
    ) -> ([T; D], T) {
        let (state, ln_proposal) = model.propose(time, previous, observation, noise);
        let ln_prior = match previous {
            Some(previous) => model.ln_transition(time, previous, state),
            None => model.ln_initial(state),
        };
        (state, ln_prior - ln_proposal + model.ln_observation(time, state, observation))
    }
}

impl<M: LookAhead<D>, P: Proposal<M, D>, const D: usize> Proposal<M, D> for Auxiliary<P> {
    const LOOKS_AHEAD: bool = true;

    #[inline(always)]
    fn advance<T: Real>(
        model: &M,
        time: usize,
        previous: Option<[T; D]>,
        observation: &M::Observation,
        noise: &mut impl Noise<T>,
    ) -> ([T; D], T) {
        P::advance(model, time, previous, observation, noise)
    }

    #[inline(always)]
    fn ln_look_ahead<T: Real>(model: &M, time: usize, previous: [T; D], y: &M::Observation) -> T {
        model.ln_look_ahead(time, previous, y)
    }
}
