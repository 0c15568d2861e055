//! Choosing the coordinates of a hierarchy before it is approximated.

use ndarray::{Array1, Array2, Axis, aview1};
use posterity_core::{ChainRng, Gradient, Result};
use posterity_math::lbfgs::Lbfgs;

use crate::advi::elbo::{Family, matched_scores};
use crate::normal::{Mixing, Normal};
use crate::probe::Probe;

const ROUNDS: usize = 3;
const MOST_STEPS: usize = 200;
/// The pairs of draws behind a rough mean field, and those that the target is shown.
const PAIRS: usize = 4;
const SHOWN_PAIRS: usize = 8;

/// Lets the target choose its coordinates, by turns with a rough mean-field fit, and returns a
/// start in them. There a hierarchy's effects hardly depend on their scale, so it has no funnel and
/// its mode is no trap. Until then the mode may lie far from the bulk, which a mean field does not.
pub(crate) fn settle<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    rng: &mut ChainRng,
) -> Result<Vec<f64>> {
    let start = probe.target.starting_point(rng)?;
    if probe.target.parameterisation().is_empty() {
        return Ok(start);
    }
    let dim = start.len();
    let rough = Lbfgs { tolerance: 0.01 * dim as f64, max_steps: MOST_STEPS, ..Lbfgs::default() };
    let top = rough.maximise(|x, to| probe.slope(x, to), &start)?;
    // The mode knows the units. The origin escapes the poor optima of a product of effects.
    let mut guesses = vec![(Array1::from(top.x), aview1(&top.variances).sqrt())];
    if probe.target.ln_density(&vec![0.0; dim])?.is_finite() {
        guesses.push((Array1::zeros(dim), Array1::from_elem(dim, 0.1)));
    }
    for _ in 0..ROUNDS {
        let normal = mean_field(probe, guesses, rng)?;
        let offsets = normal.offsets(matched_scores(SHOWN_PAIRS, dim, 1, rng).view());
        let point =
            |(i, j): (usize, usize)| normal.mean[j] + [1.0, -1.0][i % 2] * offsets[[i / 2, j]];
        let mut points = Array2::from_shape_fn((2 * SHOWN_PAIRS, dim), point);
        if !probe.target.reparameterise(points.as_slice_mut().expect("stored by rows"))? {
            return Ok(normal.mean.to_vec());
        }
        let mean = points.sum_axis(Axis(0)) / points.nrows() as f64;
        guesses = vec![(mean, points.std_axis(Axis(0), 0.0))];
    }
    let start = guesses[0].0.to_vec();
    if probe.target.ln_density(&start)?.is_finite() {
        Ok(start)
    } else {
        probe.target.starting_point(rng)
    }
}

/// The best rough fit from `guesses` at the mean and the scales. The first must not fail.
fn mean_field<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    guesses: Vec<(Array1<f64>, Array1<f64>)>,
    rng: &mut ChainRng,
) -> Result<Normal> {
    let dim = probe.target.dim();
    let scores = matched_scores(PAIRS, dim, PAIRS, rng);
    let rough = Lbfgs {
        tolerance: 0.001 * dim as f64,
        max_steps: MOST_STEPS,
        is_scaled: true,
        ..Lbfgs::default()
    };
    let mut fits = guesses.into_iter().map(|(mean, scales)| -> Result<_> {
        let family =
            Family { base: Normal { mean, scales, mixing: Mixing::Identity }, is_full_rank: false };
        let mut slope = |_, x: &[f64], to: &mut [f64]| probe.slope(x, to);
        let (top, _) =
            family.maximise(&rough, &mut slope, scores.view(), &mut vec![0.0; 2 * dim])?;
        Ok((top.value, family.member(&top.x)))
    });
    let first = fits.next().expect("there is a guess")?;
    Ok(fits.flatten().fold(first, |best, next| if next.0 > best.0 { next } else { best }).1)
}
