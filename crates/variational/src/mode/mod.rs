//! Maxima: point estimates, and Laplace's approximation.

mod curvature;
mod estimate;
mod failure;
mod laplace;

pub use estimate::{Estimate, Estimated, Estimator, map, mle};
pub use laplace::{Laplace, laplace};
use ndarray::{Array1, aview1};
use posterity_core::{ChainRng, Error, Gradient, Result, check};
use posterity_math::lbfgs::{Lbfgs, Maximum, Stop};

use self::curvature::{Curvature, MOST_DIMENSIONS, curvature};
use crate::normal::{Normal, as_row};
use crate::probe::Probe;

pub(crate) const DEFAULT_RESTARTS: usize = 4;
/// Up to this many parameters, a Hessian costs little beside ADVI or Pathfinder.
pub(crate) const HESSIAN_IS_CHEAP: usize = 200;
pub(crate) const MOST_RESTARTS: usize = 100_000;

/// A regular maximum.
struct Peak {
    /// Centred on it, and bent like it.
    normal: Normal,
    value: f64,
    converged: bool,
}

/// The highest end of `restarts` climbs, from `first` and then from random starts.
fn highest<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    mut first: Option<Vec<f64>>,
    restarts: usize,
    rng: &mut ChainRng,
) -> Result<Maximum> {
    check::count("the number of restarts", restarts, 1..=MOST_RESTARTS)?;
    let mut climb = || {
        let start = first.take().map_or_else(|| probe.target.starting_point(rng), Ok)?;
        Lbfgs { memory: 20, ..Lbfgs::default() }.maximise(|x, to| probe.slope(x, to), &start)
    };
    (1..restarts).try_fold(climb()?, |best, _| {
        let next = climb()?;
        Ok(if next.value > best.value { next } else { best })
    })
}

/// Laplace's normal distribution at the end of a climb, if it has one. A density that is flat there
/// is an error, since importance ratios often fail to show that.
pub(crate) fn inspect<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    top: &Maximum,
) -> Result<Option<Normal>> {
    match curvature(probe, &top.x, &top.variances)? {
        Curvature::Regular(normal) => Ok(Some(normal)),
        Curvature::Irregular { step, scales } => {
            failure::check_proper(probe, top, &step, &scales).map(|()| None)
        }
    }
}

fn check_size(dim: usize, advice: &str) -> Result<()> {
    if dim <= MOST_DIMENSIONS {
        return Ok(());
    }
    let expected = format!("at most {MOST_DIMENSIONS} for a Hessian; {advice}");
    Err(Error::out_of_range("the number of parameters", dim as f64, expected))
}

/// Finishes a climb by Newton's method, until the Hessian is that of a point within `precision`
/// standard deviations of the maximum.
fn summit<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    mut top: Maximum,
    precision: f64,
) -> Result<Peak> {
    const MOST_HESSIANS: usize = 8;
    let mut hessians = 0;
    loop {
        let mut normal = match curvature(probe, &top.x, &top.variances)? {
            Curvature::Regular(normal) => normal,
            Curvature::Irregular { step, scales } => {
                return Err(failure::explain(probe, &top, &step, &scales)?);
            }
        };
        hessians += 1;
        let (before, after) = newton(probe, &normal, &mut top)?;
        if before <= precision || after > 0.5 * before || hessians == MOST_HESSIANS {
            normal.mean = top.x.into();
            return Ok(Peak { normal, value: top.value, converged: after <= 1e-2 });
        }
        (top.variances, top.stop) = (normal.scales.pow2().to_vec(), Stop::Converged);
    }
}

/// Takes Newton's steps under one Hessian for as long as they help. Returns how many standard
/// deviations lay between `top` and the maximum, before and after.
fn newton<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    normal: &Normal,
    top: &mut Maximum,
) -> Result<(f64, f64)> {
    const MOST_STEPS: usize = 20;
    let mut gradient = vec![0.0; top.x.len()];
    let mut look = |x: &[f64]| -> Result<(f64, f64, Array1<f64>)> {
        let value = probe.slope(x, &mut gradient)?;
        let pull = normal.pull_back(as_row(&gradient));
        Ok((value, pull.pow2().sum().sqrt(), normal.offsets(pull.view()).row(0).to_owned()))
    };
    let (_, before, mut step) = look(&top.x)?;
    let mut distance = before;
    for _ in 0..MOST_STEPS {
        let x = (&step + &aview1(&top.x)).to_vec();
        let (value, left, next) = look(&x)?;
        // Near the top, the gradient sees a gain that the value loses in rounding.
        if left < 0.9 * distance && value > top.value - 1e-6 - 1e-12 * value.abs() {
            (top.x, top.value, distance, step) = (x, value, left, next);
        } else if distance > 1e-2 {
            step *= 0.5;
        } else {
            break;
        }
    }
    Ok((before, distance))
}
