//! Maximisation by L-BFGS, in any units and around regions where the function is not finite.
//!
//! ```
//! use posterity_math::lbfgs::{Lbfgs, Stop};
//!
//! let hill = |x: &[f64], gradient: &mut [f64]| {
//!     gradient[0] = 2.0 / x[0] - 1.0;
//!     Ok(2.0 * x[0].ln() - x[0])
//! };
//! let top = Lbfgs::default().maximise(hill, &[40.0])?;
//! assert!(top.stop == Stop::Converged && (top.x[0] - 2.0).abs() < 1e-4);
//! # Ok::<(), posterity_core::Error>(())
//! ```

mod ascent;
mod scales;
mod solver;

use std::cell::RefCell;

use posterity_core::{Result, check};

use self::ascent::{Ascent, Function};
use self::solver::Solver;

/// The settings of a maximisation. The function is taken to be on the scale of a log density.
#[derive(Clone, Copy, Debug)]
pub struct Lbfgs {
    /// It has converged when a few steps together gain less than this; 10⁻⁹ by default.
    pub tolerance: f64,
    /// The budget of steps; 10,000 by default.
    pub max_steps: usize,
    /// How many steps it remembers; 10 by default.
    pub memory: usize,
    /// Whether a change of 1 is a natural step in every coordinate, as with logarithms. That saves
    /// the calls that otherwise find each coordinate's scale.
    pub is_scaled: bool,
}

impl Default for Lbfgs {
    fn default() -> Self {
        Self { tolerance: 1e-9, max_steps: 10_000, memory: 10, is_scaled: false }
    }
}

/// Why a maximisation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Nothing is left to gain. That is also so far out along an asymptote.
    Converged,
    /// The steps ran out.
    Budget,
    /// The function still slopes, but no step uphill gains: it has an edge there, overflows, or
    /// disagrees with its gradient.
    Blocked,
}

/// Where a maximisation ended.
#[derive(Clone, Debug)]
pub struct Maximum {
    /// The highest point found.
    pub x: Vec<f64>,
    /// The function there.
    pub value: f64,
    /// A rough diagonal of the inverse of the negative Hessian.
    pub variances: Vec<f64>,
    /// Why it ended.
    pub stop: Stop,
    /// The number of steps.
    pub steps: usize,
    /// The number of calls of the function.
    pub evaluations: u64,
}

/// A step that has been taken.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// The new point.
    pub x: &'a [f64],
    /// The function there.
    pub value: f64,
    /// The gradient there.
    pub gradient: &'a [f64],
    /// The move to it, and the fall in the gradient over that, if the function curved downwards.
    pub secant: Option<(&'a [f64], &'a [f64])>,
    /// A rough diagonal of the inverse of the negative Hessian.
    pub variances: &'a [f64],
}

/// How many steps must together gain less than the tolerance.
const PATIENCE: usize = 3;
/// Coordinates are scaled afresh once their variances have drifted apart by this factor.
const MOST_DRIFT: f64 = 30.0;

impl Lbfgs {
    /// Maximises `function`, which returns its value and writes its gradient. A value that is not
    /// finite shortens the step; at `start` it is an error.
    pub fn maximise(
        &self,
        function: impl FnMut(&[f64], &mut [f64]) -> Result<f64>,
        start: &[f64],
    ) -> Result<Maximum> {
        self.maximise_watched(function, start, |_| Ok(()))
    }

    /// As [`maximise`](Self::maximise), showing each step to `watch`.
    pub fn maximise_watched(
        &self,
        mut function: impl FnMut(&[f64], &mut [f64]) -> Result<f64>,
        start: &[f64],
        mut watch: impl FnMut(Step) -> Result<()>,
    ) -> Result<Maximum> {
        self.run(&mut function, start, &mut watch)
    }

    fn run<'a>(
        &self,
        function: &'a mut Function<'a>,
        start: &[f64],
        watch: &mut dyn FnMut(Step) -> Result<()>,
    ) -> Result<Maximum> {
        check::positive("the tolerance", self.tolerance)?;
        check::count("the memory", self.memory, 1..=1000)?;
        let ascent = RefCell::new(Ascent::new(function, start, self.is_scaled)?);
        let mut least_round = self.memory;
        let mut is_widened = false;
        let stop = loop {
            let before = ascent.borrow().top.value;
            let end = self.round(&ascent, least_round, watch)?;
            let mut ascent = ascent.borrow_mut();
            let has_gained = ascent.top.value - before > ascent.negligible(self.tolerance);
            match end {
                // Rounds lengthen, since each forgets the steps before it.
                None => least_round += least_round / 2,
                Some(Stop::Budget) => break Stop::Budget,
                Some(Stop::Blocked) if has_gained => {}
                Some(stop) if self.is_scaled || is_widened && !has_gained => break stop,
                Some(stop) => {
                    is_widened = true;
                    if !ascent.widen()? {
                        break stop;
                    }
                }
            }
        };
        // Where rounding hides whole units of the function, nothing can be called level.
        let is_blind = stop == Stop::Converged && ascent.borrow().negligible(0.0) > 1.0;
        Ok(ascent.into_inner().finish(if is_blind { Stop::Blocked } else { stop }))
    }

    /// Climbs in fixed scales, because argmin's L-BFGS starts from a multiple of the identity.
    /// `None` asks for new scales.
    fn round(
        &self,
        ascent: &RefCell<Ascent>,
        least_steps: usize,
        watch: &mut dyn FnMut(Step) -> Result<()>,
    ) -> Result<Option<Stop>> {
        let mut solver = Solver::new(ascent, self.memory);
        let mut heights = vec![ascent.borrow().top.value];
        while ascent.borrow().steps < self.max_steps {
            let has_moved = solver.step()?;
            let ascent = ascent.borrow();
            let negligible = ascent.negligible(self.tolerance);
            if !has_moved {
                // Rounding in the function can hide far more than its last bit.
                let is_level = ascent.promised.abs() <= negligible.max(1e-5);
                return Ok(Some(if is_level { Stop::Converged } else { Stop::Blocked }));
            }
            let step = ascent.last_step();
            watch(step)?;
            let height = ascent.top.value;
            let gain = heights.iter().rev().nth(PATIENCE - 1).map(|earlier| height - earlier);
            heights.push(height);
            if gain.is_some_and(|gain| gain.max(ascent.promised) <= negligible) {
                return Ok(Some(Stop::Converged));
            }
            if step.secant.is_none() {
                return Ok(Some(Stop::Blocked));
            }
            if heights.len() > least_steps && ascent.drift() > MOST_DRIFT {
                return Ok(None);
            }
        }
        Ok(Some(Stop::Budget))
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use posterity_core::Error;

    use super::*;

    #[test]
    fn the_top_of_rosenbrocks_ridge_is_found_in_any_units() {
        for units in [[1.0, 1.0], [1e-9, 1e-9], [1e9, 1e9], [1e-6, 1e6], [1e9, 1.0]] {
            let ridge = |x: &[f64], gradient: &mut [f64]| {
                let (a, b) = (x[0] / units[0], x[1] / units[1]);
                gradient[0] = (2.0 * (1.0 - a) + 400.0 * a * (b - a * a)) / units[0];
                gradient[1] = -200.0 * (b - a * a) / units[1];
                Ok(-(1.0 - a).powi(2) - 100.0 * (b - a * a).powi(2))
            };
            let top = Lbfgs::default().maximise(ridge, &[-1.2 * units[0], units[1]]).unwrap();
            assert_eq!(top.stop, Stop::Converged, "{units:?} {top:?}");
            assert!(top.value > -1e-8 && top.evaluations < 600, "{units:?} {top:?}");
        }
    }

    #[test]
    fn an_edge_or_an_endless_slope_is_not_convergence() {
        for edge in [1.0, f64::INFINITY] {
            let ramp = |x: &[f64], gradient: &mut [f64]| {
                gradient[0] = 1.0;
                Ok(if x[0] < edge { x[0] } else { f64::NAN })
            };
            assert_ne!(Lbfgs::default().maximise(ramp, &[0.0]).unwrap().stop, Stop::Converged);
        }
    }

    #[test]
    fn errors_and_bad_starts_are_returned() {
        let failing = |x: &[f64], gradient: &mut [f64]| {
            gradient[0] = 1.0;
            if x[0] == 0.0 { Ok(0.0) } else { Err(Error::Cancelled) }
        };
        assert_matches!(Lbfgs::default().maximise(failing, &[0.0]), Err(Error::Cancelled));
        let nowhere = Lbfgs::default().maximise(|_, _| Ok(f64::NAN), &[0.0]);
        assert_matches!(nowhere, Err(Error::NoStart(_)));
    }
}
