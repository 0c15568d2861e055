//! A direct test for a direction in which an approximation is far too narrow.
//!
//! For normal distributions, Pareto k is one less the smallest ratio of their variances. Where that
//! is nearly 1, as for a mean field across a ridge, the estimate from a few thousand draws still
//! falls below the limit about one time in five. Gradients can find the ridge and measure it.

use ndarray::{Array1, Array2, Axis, array, s};
use posterity_core::{ChainRng, Gradient, Result};
use posterity_math::linalg::symmetric_eigen;
use posterity_math::pareto::RELIABLE_K;

use crate::normal::{Normal, as_row, ln_mixture, standard_scores};
use crate::probe::Probe;
use crate::tails::Tails;

const MOST_DIRECTIONS: usize = 30;
/// How many standard deviations out the tails are compared.
const REACH: f64 = 4.0;

/// Whether the importance ratios grow faster than Pareto smoothing can mend, along the direction in
/// which the target is widest beside the first of `parts`.
pub(crate) fn is_too_narrow<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    parts: &[(f64, Normal)],
    rng: &mut ChainRng,
) -> Result<bool> {
    let normal = &parts[0].1;
    let Some(direction) = widest(probe, normal, rng)? else { return Ok(false) };
    let scores = array![[0.0], [REACH], [-REACH]] * direction;
    let points = normal.points(scores.view());
    let ln_own = if parts.len() == 1 {
        normal.ln_densities(scores.view(), Tails::Normal)
    } else {
        ln_mixture(parts, points.view(), Tails::Normal)
    };
    let ln_ratios = Array1::from(probe.ln_densities(points.view())?) - ln_own;
    Ok((ln_ratios[1] + ln_ratios[2] - 2.0 * ln_ratios[0]) / (REACH * REACH) > RELIABLE_K)
}

/// The unit vector of scores along which the target bends least, by Lanczos's method.
fn widest<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    normal: &Normal,
    rng: &mut ChainRng,
) -> Result<Option<Array1<f64>>> {
    let dim = normal.dim();
    let count = dim.min(MOST_DIRECTIONS);
    let (mut basis, mut images) = (Array2::zeros((count, dim)), Array2::zeros((count, dim)));
    let (mut next, mut gradient) = (Array1::zeros(dim), vec![0.0; dim]);
    for k in 0..count {
        // A little noise keeps the search going where the last image held nothing new.
        next.scaled_add(1e-6, &standard_scores(1, dim, rng).row(0));
        for earlier in basis.outer_iter().take(k).cycle().take(2 * k) {
            let overlap = next.dot(&earlier);
            next.scaled_add(-overlap, &earlier);
        }
        basis.row_mut(k).assign(&(&next / next.dot(&next).sqrt()));
        next.fill(0.0);
        for sign in [1.0, -1.0] {
            let point =
                normal.points((&basis.slice(s![k..=k, ..]) * sign).view()).remove_axis(Axis(0));
            if !probe.slope(&point.to_vec(), &mut gradient)?.is_finite() {
                return Ok(None);
            }
            next.scaled_add(-0.5 * sign, &normal.pull_back(as_row(&gradient)).row(0));
        }
        images.row_mut(k).assign(&next);
    }
    let bends = basis.dot(&images.t());
    let eigen = symmetric_eigen((&bends + &bends.t()).view()).ok();
    Ok(eigen.map(|(_, vectors)| vectors.column(0).dot(&basis)))
}
