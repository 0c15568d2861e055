//! The family's work on eight observations at once, one in each lane.

use posterity_math::simd::{Lanes, Pack, Simd};
use posterity_math::vectorize;

use super::*;

/// Leaving an observation out cancels too many digits if less than this is left of the determinant.
const LEAST_LEFT: f64 = 1e-6;

/// Runs `work` on `length` zeros, which are on the stack if they are few.
#[inline(always)]
pub(super) fn with_room<R>(length: usize, work: impl FnOnce(&mut [f64]) -> R) -> R {
    match [0.0; 16].get_mut(..length) {
        Some(short) => work(short),
        None => work(&mut vec![0.0; length]),
    }
}

#[inline(always)]
fn transpose(batch: &[&[f64]; BATCH], columns: &mut [Pack]) {
    let batch = batch.map(|obs| &obs[..columns.len()]);
    for (i, column) in columns.iter_mut().enumerate() {
        *column = std::array::from_fn(|lane| batch[lane][i]);
    }
}

/// A factor and a centre, if there are any.
type Shape<'a> = Option<(&'a Cholesky, &'a [f64])>;

/// Writes [`Cholesky::squared_distance`] from each shape, or NaN where there is none. In few
/// dimensions the loops are unrolled, and the work stays in registers.
#[inline(always)]
fn squared_distances<'a, S: Simd>(
    simd: S,
    shapes: impl Iterator<Item = Shape<'a>>,
    batch: &[&[f64]; BATCH],
    output: &mut [Pack],
) {
    const ZERO: Pack = [0.0; BATCH];
    macro_rules! in_room {
        ($($dim:literal)*) => {
            match batch[0].len() {
                $($dim => substitute(simd, shapes, batch, (&mut [ZERO; $dim], &mut [ZERO; $dim]), output),)*
                dim => {
                    let room = &mut vec![ZERO; 2 * dim];
                    substitute(simd, shapes, batch, room.split_at_mut(dim), output);
                }
            }
        };
    }
    in_room!(1 2 3 4 5 6 7 8);
}

#[inline(always)]
fn substitute<'a, S: Simd>(
    simd: S,
    shapes: impl Iterator<Item = Shape<'a>>,
    batch: &[&[f64]; BATCH],
    (columns, whitened): (&mut [Pack], &mut [Pack]),
    output: &mut [Pack],
) {
    let dim = columns.len();
    transpose(batch, columns);
    for (shape, output) in shapes.zip(output) {
        let Some((factor, centre)) = shape else {
            *output = [f64::NAN; BATCH];
            continue;
        };
        let (mut squares, centre) = (Lanes::splat(simd, 0.0), &centre[..dim]);
        for i in 0..dim {
            let row = factor.row(i);
            let mut rest = Lanes::splat(simd, centre[i]) - Lanes::new(simd, columns[i]);
            for j in 0..i {
                rest = Lanes::new(simd, whitened[j]).times_plus(Lanes::splat(simd, row[j]), rest);
            }
            let white = rest * (-1.0 / row[i]);
            whitened[i] = white.pack();
            squares = white.times_plus(white, squares);
        }
        *output = squares.pack();
    }
}

/// Writes NaN wherever only the plain formula will do, and returns whether there is no such place.
pub(super) fn ln_predictives(
    clusters: &[Scatter],
    batch: &[&[f64]; BATCH],
    members: &[usize; BATCH],
    output: &mut [Pack],
) -> bool {
    let shapes = clusters
        .iter()
        .map(|stats| stats.cache.as_ref().map(|cache| (&cache.factor, &cache.location[..])));
    vectorize!(simd => {
        squared_distances(simd, shapes, batch, output);
        let mut offsets = Lanes::new(simd, members.map(|k| k as f64));
        let (mut total, nan) = (offsets.constant(0.0), offsets.constant(f64::NAN));
        for (stats, output) in clusters.iter().zip(output) {
            let (mut value, is_new) = (nan, offsets.abs());
            if let Some(Cache { ln_peaks, powers, slopes, .. }) = stats.cache {
                let change = Lanes::new(simd, *output) * either(is_new, slopes);
                value = change.ln_1p().times_plus(either(is_new, powers), either(is_new, ln_peaks));
                value = (change + (1.0 - LEAST_LEFT)).if_positive(value, nan);
            }
            (*output, total, offsets) = (value.pack(), total + value, offsets - 1.0);
        }
        !total.sum().is_nan()
    })
}

#[inline(always)]
fn either<S: Simd>(test: Lanes<S>, [positive, otherwise]: [f64; 2]) -> Lanes<S> {
    test.if_positive(test.constant(positive), test.constant(otherwise))
}

pub(super) fn ln_likelihoods(
    normals: &[MultivariateNormal],
    batch: &[&[f64]; BATCH],
    output: &mut [Pack],
) {
    let shapes = normals.iter().map(|normal| Some((normal.factor(), normal.mean())));
    vectorize!(simd => {
        squared_distances(simd, shapes, batch, output);
        for (normal, output) in normals.iter().zip(output) {
            let ln_peak = -0.5 * normal.factor().ln_determinant() - batch[0].len() as f64 * LN_SQRT_2PI;
            *output = (Lanes::new(simd, *output) * -0.5 + ln_peak).pack();
        }
    });
}

/// The statistics of at least one observation, from sums about the first.
pub(super) fn scatter<'a>(mut observations: impl Iterator<Item = &'a [f64]>) -> Option<Scatter> {
    let origin = observations.next()?;
    let (dim, mut count) = (origin.len(), 1usize);
    // Row `i` holds the sum of element `i`, then its products with the elements up to `i`.
    let (mut sums, mut columns) = (vec![[0.0; BATCH]; dim * (dim + 1)], vec![[0.0; BATCH]; dim]);
    vectorize!(simd => loop {
        let (mut batch, before) = ([origin; BATCH], count);
        for (place, obs) in batch.iter_mut().zip(observations.by_ref()) {
            (*place, count) = (obs, count + 1);
        }
        transpose(&batch, &mut columns);
        for (i, row) in sums.chunks_exact_mut(dim + 1).enumerate() {
            let gap = Lanes::new(simd, columns[i]) - origin[i];
            columns[i] = gap.pack();
            row[0] = (Lanes::new(simd, row[0]) + gap).pack();
            for (sum, other) in row[1..].iter_mut().zip(&columns[..=i]) {
                *sum = gap.times_plus(Lanes::new(simd, *other), Lanes::new(simd, *sum)).pack();
            }
        }
        if count < before + BATCH {
            break;
        }
    });
    let total = |i: usize, place: usize| sums[i * (dim + 1) + place].iter().sum::<f64>();
    let mut stats = Scatter::new(dim);
    stats.count = count as f64;
    stats.origin.copy_from_slice(origin);
    for i in 0..dim {
        stats.offset[i] = total(i, 0) / stats.count;
        for j in 0..=i {
            let product = total(i, j + 1) - stats.count * stats.offset[i] * stats.offset[j];
            (stats.products[i * dim + j], stats.products[j * dim + i]) = (product, product);
        }
    }
    Some(stats)
}
