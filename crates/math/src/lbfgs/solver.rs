//! argmin's L-BFGS, one step at a time. It chooses the directions, and [`Ascent`] follows them.

use std::cell::RefCell;

use argmin::core::{
    self, CostFunction, Gradient, IterState, KV, LineSearch, Problem, Solver as _, State as _,
    TerminationReason,
};
use argmin::solver::quasinewton::LBFGS;
use posterity_core::{Error, Result};

use super::Ascent;

type State = IterState<Vec<f64>, Vec<f64>, (), (), (), f64>;

/// The climb as argmin's problem and line search. As a problem it is only ever asked about the
/// point where the search has just ended.
#[derive(Clone)]
struct Bridge<'s, 'a> {
    ascent: &'s RefCell<Ascent<'a>>,
    direction: Vec<f64>,
}

impl CostFunction for Bridge<'_, '_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, _: &Vec<f64>) -> Result<f64, core::Error> {
        Ok(-self.ascent.borrow().top.value)
    }
}

impl Gradient for Bridge<'_, '_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, _: &Vec<f64>) -> Result<Vec<f64>, core::Error> {
        Ok(self.ascent.borrow().cost_gradient())
    }
}

impl LineSearch<Vec<f64>, f64> for Bridge<'_, '_> {
    fn search_direction(&mut self, direction: Vec<f64>) {
        self.direction = direction;
    }

    fn initial_step_length(&mut self, length: f64) -> Result<(), core::Error> {
        self.direction.iter_mut().for_each(|along| *along *= length);
        Ok(())
    }
}

impl<O> core::Solver<O, State> for Bridge<'_, '_> {
    fn name(&self) -> &str {
        "weak Wolfe search"
    }

    fn next_iter(
        &mut self,
        _: &mut Problem<O>,
        mut state: State,
    ) -> Result<(State, Option<KV>), core::Error> {
        let mut ascent = self.ascent.borrow_mut();
        let length = ascent.search(&self.direction).unwrap_or_else(|error| {
            ascent.failure = Some(error);
            None
        });
        let (Some(length), Some(mut point)) = (length, state.take_param()) else {
            return Err(core::Error::msg("no higher point"));
        };
        point.iter_mut().zip(&self.direction).for_each(|(x, along)| *x += length * along);
        let state = state.param(point).cost(-ascent.top.value);
        Ok((state.terminate_with(TerminationReason::SolverConverged), None))
    }
}

pub(super) struct Solver<'s, 'a> {
    ascent: &'s RefCell<Ascent<'a>>,
    lbfgs: LBFGS<Bridge<'s, 'a>, Vec<f64>, Vec<f64>, f64>,
    problem: Problem<Bridge<'s, 'a>>,
    state: Option<State>,
}

impl<'s, 'a> Solver<'s, 'a> {
    /// Starts afresh from the top of `ascent`, in the scales that it has learnt.
    pub fn new(ascent: &'s RefCell<Ascent<'a>>, memory: usize) -> Self {
        ascent.borrow_mut().adopt_scales();
        let gradient = ascent.borrow().cost_gradient();
        let state = State::new().param(vec![0.0; gradient.len()]).gradient(gradient);
        let bridge = Bridge { ascent, direction: Vec::new() };
        let problem = Problem::new(bridge.clone());
        Self { ascent, lbfgs: LBFGS::new(bridge, memory), problem, state: Some(state) }
    }

    /// Whether a step uphill was found.
    pub fn step(&mut self) -> Result<bool> {
        let Some(mut state) = self.state.take() else { return Ok(false) };
        // argmin takes the difference of two points as the step, which is exact from zero.
        state.param.iter_mut().for_each(|point| point.fill(0.0));
        let (mut state, _) = (self.lbfgs.next_iter(&mut self.problem, state))
            .map_err(|error| Error::Numerical(format!("L-BFGS failed: {error}")))?;
        if let Some(error) = self.ascent.borrow_mut().failure.take() {
            return Err(error);
        }
        state.increment_iter();
        // A failed search is no error to argmin; it only sets this.
        self.state = Some(state).filter(|state| !state.terminated());
        Ok(self.state.is_some())
    }
}
