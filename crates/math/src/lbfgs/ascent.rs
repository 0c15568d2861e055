//! The state of a climb, and the search along one direction.

use posterity_core::{Error, Result};

use super::{Maximum, Step, Stop, scales};
use crate::sums::dot;

pub(super) type Function<'a> = dyn FnMut(&[f64], &mut [f64]) -> Result<f64> + 'a;

#[derive(Clone)]
pub(super) struct Point {
    x: Vec<f64>,
    pub value: f64,
    gradient: Vec<f64>,
}

pub(super) struct Ascent<'a> {
    function: &'a mut Function<'a>,
    pub top: Point,
    variances: Vec<f64>,
    /// The unit of each coordinate in this round.
    units: Vec<f64>,
    /// The last step, and the fall in the gradient over it.
    step: Vec<f64>,
    fall: Vec<f64>,
    /// What the last direction would gain if the function were as L-BFGS pictures it.
    pub promised: f64,
    pub steps: usize,
    evaluations: u64,
    /// An error of the function, kept here while argmin unwinds.
    pub failure: Option<Error>,
}

impl<'a> Ascent<'a> {
    pub fn new(function: &'a mut Function<'a>, start: &[f64], is_scaled: bool) -> Result<Self> {
        let zeros = vec![0.0; start.len()];
        let mut gradient = zeros.clone();
        let value = function(start, &mut gradient)?;
        if !value.is_finite() {
            return Err(Error::NoStart(format!("the function is {value} where the search starts")));
        }
        if let Some((slope, i)) = gradient.iter().zip(1..).find(|(slope, _)| !slope.is_finite()) {
            return Err(Error::NoStart(format!(
                "entry {i} of the gradient is {slope} at the start"
            )));
        }
        // The first trial moves no coordinate by more than 1.
        let steepest = gradient.iter().fold(0.0, |most: f64, slope| most.max(slope.abs()));
        let variance = steepest.max(if is_scaled { 1.0 } else { 1e-100 }).recip();
        Ok(Self {
            function,
            top: Point { x: start.to_vec(), value, gradient },
            variances: vec![variance; start.len()],
            units: zeros.clone(),
            step: zeros.clone(),
            fall: zeros,
            promised: 0.0,
            steps: 0,
            evaluations: 1,
            failure: None,
        })
    }

    /// The gain that is below `tolerance` or lost in rounding.
    pub fn negligible(&self, tolerance: f64) -> f64 {
        tolerance.max(8.0 * f64::EPSILON * self.top.value.abs())
    }

    pub fn adopt_scales(&mut self) {
        self.units.iter_mut().zip(&self.variances).for_each(|(unit, v)| *unit = v.sqrt());
    }

    /// The ratio of the largest to the smallest variance, in the units of this round.
    pub fn drift(&self) -> f64 {
        let relative = || self.variances.iter().zip(&self.units).map(|(v, unit)| v / unit / unit);
        relative().fold(0.0, f64::max) / relative().fold(f64::INFINITY, f64::min)
    }

    /// The gradient of the negative of the function, in the units of this round.
    pub fn cost_gradient(&self) -> Vec<f64> {
        self.top.gradient.iter().zip(&self.units).map(|(slope, unit)| -slope * unit).collect()
    }

    pub fn widen(&mut self) -> Result<bool> {
        let Self { function, top, variances, evaluations, .. } = self;
        let counted = |x: &[f64], gradient: &mut [f64]| {
            *evaluations += 1;
            function(x, gradient)
        };
        scales::widen(counted, &top.x, &top.gradient, variances)
    }

    /// Moves to a higher point along `direction`, if possible one where the slope has eased (the
    /// weak Wolfe conditions), and returns the multiple of `direction` that it took. argmin's own
    /// searches give up at the first value that is not finite.
    pub fn search(&mut self, direction: &[f64]) -> Result<Option<f64>> {
        const MOST_TRIALS: usize = 100;
        let direction: Vec<f64> = direction.iter().zip(&self.units).map(|(d, u)| d * u).collect();
        let slope = dot(&direction, &self.top.gradient);
        self.promised = 0.5 * slope;
        let (mut trial, mut best) = (self.top.clone(), None);
        let (mut short, mut long, mut length) = (0.0, f64::INFINITY, 1.0);
        let rounding = self.negligible(f64::MIN_POSITIVE) / 8.0;
        for _ in 0..MOST_TRIALS {
            let is_visible = (length - short) * slope > rounding || long.is_infinite();
            if !(is_visible && slope > 0.0 && slope.is_finite()) {
                break;
            }
            for ((to, from), along) in trial.x.iter_mut().zip(&self.top.x).zip(&direction) {
                *to = from + length * along;
            }
            self.evaluations += 1;
            trial.value = (self.function)(&trial.x, &mut trial.gradient)?;
            let (gain, new_slope) =
                (trial.value - self.top.value, dot(&direction, &trial.gradient));
            let is_finite = (gain + new_slope).is_finite();
            let is_higher = is_finite && gain >= 1e-4 * length * slope;
            if is_higher && new_slope <= 0.9 * slope {
                best = Some((length, trial));
                break;
            }
            if is_higher {
                best = Some((length, trial.clone()));
            }
            // A step too short to change the function is lengthened like one that gained.
            if is_higher || is_finite && gain.abs() <= rounding && new_slope > 0.9 * slope {
                short = length;
            } else {
                long = length;
            }
            let share = if is_finite && short == 0.0 {
                (0.5 * slope * length / (slope * length - gain)).clamp(0.1, 0.5)
            } else {
                0.25
            };
            length = if long.is_finite() { short + share * (long - short) } else { 4.0 * length };
        }
        Ok(best.map(|(length, next)| {
            self.advance(next);
            length
        }))
    }

    fn advance(&mut self, next: Point) {
        for i in 0..next.x.len() {
            self.step[i] = next.x[i] - self.top.x[i];
            self.fall[i] = self.top.gradient[i] - next.gradient[i];
        }
        if dot(&self.step, &self.fall) > 0.0 {
            scales::learn(&mut self.variances, &self.step, &self.fall);
        }
        self.top = next;
        self.steps += 1;
    }

    pub fn last_step(&self) -> Step<'_> {
        let Self { top, step, fall, variances, .. } = self;
        let secant = (dot(step, fall) > 0.0).then_some((&step[..], &fall[..]));
        Step { x: &top.x, value: top.value, gradient: &top.gradient, secant, variances }
    }

    pub fn finish(self, stop: Stop) -> Maximum {
        let Self { top: Point { x, value, .. }, variances, steps, evaluations, .. } = self;
        Maximum { x, value, variances, stop, steps, evaluations }
    }
}
