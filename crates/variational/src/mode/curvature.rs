//! The Hessian at a maximum, by differences of gradients along directions that it finds itself.
//!
//! Each pass sizes a step along each of its directions, so no unit is assumed. If those directions
//! were far from conjugate, the next pass takes better ones, so no digits are lost to correlation.

use ndarray::{Array1, Array2, ArrayView1, Axis, aview1};
use posterity_core::{Gradient, Result};
use posterity_math::linalg::{Cholesky, symmetric_eigen};
use posterity_math::sums::norm;

use crate::normal::{Mixing, Normal};
use crate::probe::Probe;

/// The most parameters for which a Hessian is formed.
pub(crate) const MOST_DIMENSIONS: usize = 4000;
/// The step of a difference, in standard deviations.
const STEP: f64 = 3e-4;
const MOST_PASSES: usize = 5;
/// A pass is the last if it finds no variance above this, in the units of its directions.
const MOST_VARIANCE: f64 = 1e3;

pub(crate) enum Curvature {
    /// The normal distribution that bends as the function does.
    Regular(Normal),
    /// The function is not shaped like a parabola's top over `step`.
    Irregular { step: Array1<f64>, scales: Array1<f64> },
}

/// The curvature at `x`, given a guess at the variance of each coordinate.
pub(crate) fn curvature<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    x: &[f64],
    variances: &[f64],
) -> Result<Curvature> {
    let mut scales = aview1(variances).sqrt();
    let mut differences = Differences::new(probe, x)?;
    // Rows, in the units of the point.
    let mut directions = Array2::from_diag(&scales);
    let mut falls = directions.clone();
    let mut ln_determinant = 0.0;
    for pass in 1.. {
        for (mut direction, mut fall) in directions.outer_iter_mut().zip(falls.outer_iter_mut()) {
            let (step, change) = differences.along(direction.view())?;
            let Some(change) = change else { return Ok(Curvature::Irregular { step, scales }) };
            let sds = step.dot(&change).sqrt();
            ln_determinant += (norm(&(&step / &scales)) / norm(&(&direction / &scales)) / sds).ln();
            direction.assign(&(step / sds));
            fall.assign(&(change / sds));
            if pass == 1 {
                let own = direction.iter().position(|&along| along != 0.0).unwrap_or(0);
                (scales[own], ln_determinant) = (direction[own], 0.0);
            }
        }
        let hessian = if pass == 1 { &falls * &scales } else { directions.dot(&falls.t()) };
        let hessian = (&hessian + &hessian.t()) * 0.5;
        let Some(factor) = Cholesky::if_definite(hessian.view(), "the Hessian")? else {
            let (values, vectors) = symmetric_eigen(hessian.view())?;
            directions = vectors.t().dot(&directions);
            if values[0] < -1e-4 || pass == MOST_PASSES {
                return Ok(Curvature::Irregular { step: &directions.row(0) * STEP, scales });
            }
            continue;
        };
        let inverse = factor.inverse_factor().lower();
        directions = if pass == 1 { &inverse * &scales } else { inverse.dot(&directions) };
        ln_determinant -= 0.5 * factor.ln_determinant();
        let variances = inverse.pow2().sum_axis(Axis(1));
        let widest =
            (0..x.len()).max_by(|&a, &b| variances[a].total_cmp(&variances[b])).unwrap_or(0);
        // Rounding gives even a flat direction some curvature, at this many conditional sds.
        let is_flat = norm(&(&directions.row(widest) / &scales)) > 1e11;
        if is_flat || variances[widest] > MOST_VARIANCE && pass == MOST_PASSES {
            return Ok(Curvature::Irregular { step: &directions.row(widest) * STEP, scales });
        }
        if variances[widest] <= MOST_VARIANCE {
            break;
        }
    }
    let mixing = Mixing::Dense { matrix: (directions / &scales).reversed_axes(), ln_determinant };
    Ok(Curvature::Regular(Normal { mean: aview1(x).to_owned(), scales, mixing }))
}

struct Differences<'a, T> {
    probe: &'a mut Probe<T>,
    x: ArrayView1<'a, f64>,
    gradient: Array1<f64>,
}

impl<'a, T: Gradient + Clone> Differences<'a, T> {
    fn new(probe: &'a mut Probe<T>, x: &'a [f64]) -> Result<Self> {
        let mut gradient = vec![0.0; x.len()];
        probe.slope(x, &mut gradient)?;
        Ok(Self { probe, x: aview1(x), gradient: gradient.into() })
    }

    /// The step that rounding leaves of `step`, and how far the gradient falls over it: NaN where
    /// the function is not finite.
    fn over(&mut self, step: Array1<f64>) -> Result<(Array1<f64>, Array1<f64>)> {
        let (point, mut there) = (step + self.x, vec![0.0; self.x.len()]);
        if !self.probe.slope(point.as_slice().expect("owned"), &mut there)?.is_finite() {
            there.fill(f64::NAN);
        }
        Ok((point - self.x, &self.gradient - &aview1(&there)))
    }

    /// A step of about [`STEP`] along `direction` and, if the function is a parabola there, the
    /// fall in the gradient over it.
    fn along(&mut self, direction: ArrayView1<f64>) -> Result<(Array1<f64>, Option<Array1<f64>>)> {
        const MOST_TRIALS: usize = 60;
        let (mut short, mut long, mut length) = (0.0, f64::INFINITY, STEP);
        for _ in 0..MOST_TRIALS {
            let (step, ahead) = self.over(&direction * length)?;
            let (_, behind) = self.over(-&step)?;
            let fall = (ahead - behind) * 0.5;
            let bend = step.dot(&fall);
            let excess = bend.abs().sqrt() / STEP;
            if (0.3..3.0).contains(&excess) {
                // An asymptote, a kink or a curved ridge bends differently over a shorter step.
                let (part, near) = self.over(&step * 0.25)?;
                let is_parabola = (0.7..1.4).contains(&(16.0 * part.dot(&near) / bend));
                return Ok((step, (bend > 0.0 && is_parabola).then_some(fall)));
            }
            *(if excess < 1.0 { &mut short } else { &mut long }) = length;
            length /= if excess.is_nan() { 1e3 } else { excess.clamp(1e-3, 1e3) };
            if !(short < length && length < long) {
                length = short.sqrt() * long.sqrt();
            }
        }
        Ok((&direction * if long.is_finite() { long } else { STEP }, None))
    }
}
