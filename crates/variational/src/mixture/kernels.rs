//! The work on one tile of rows. Everything here is inlined into a `vectorize!`.

use posterity_math::Real;
use posterity_math::linalg::Cholesky;
use posterity_math::simd::{Lanes, Pack, Simd};

use super::rows::{PACKS, Strip};

/// A component as the E-step sees it: `offset - |W (x - mean)|² / 2`.
#[derive(Clone, Debug)]
pub(super) struct Bell {
    pub offset: f64,
    pub mean: Vec<f64>,
    is_dense: bool,
    /// Dense: for each two rows of the lower triangular `W`, their part of `-W mean` and then their
    /// columns. Diagonal: for each coordinate, its entry of `W` and of `-W mean`.
    pairs: Vec<[f64; 2]>,
}

impl Bell {
    pub fn dense(offset: f64, mean: Vec<f64>, whitening: &Cholesky) -> Self {
        let dim = mean.len();
        let mut pairs = Vec::with_capacity((dim + 2) * (dim + 4) / 4);
        for first in (0..dim).step_by(2) {
            let rows = [first, first + 1].map(|i| if i < dim { whitening.row(i) } else { &[] });
            pairs.push(rows.map(|row| -row.iter().zip(&mean).map(|(w, x)| w * x).sum::<f64>()));
            let columns = 0..dim.min(first + 2);
            pairs.extend(columns.map(|j| rows.map(|row| row.get(j).copied().unwrap_or(0.0))));
        }
        Self { offset, mean, is_dense: true, pairs }
    }

    pub fn diagonal(offset: f64, mean: Vec<f64>, sds: &[f64]) -> Self {
        let pairs = sds.iter().zip(&mean).map(|(sd, mean)| [sd.recip(), -mean / sd]).collect();
        Self { offset, mean, is_dense: false, pairs }
    }

    /// Writes `|W (x - mean)|²` for each row.
    #[inline(always)]
    pub fn distances<S: Simd>(&self, simd: S, columns: &[Strip], output: &mut Strip) {
        // Four packs by two rows of `W` give enough independent sums to hide their latency.
        const GROUP: usize = 4;
        for start in [0, GROUP] {
            let mut squares = [Lanes::splat(simd, 0.0); GROUP];
            if self.is_dense {
                let mut pairs = &self.pairs[..];
                for first in (0..columns.len()).step_by(2) {
                    let (own, later) = pairs.split_at(columns.len().min(first + 2) + 1);
                    let mut upper = [Lanes::splat(simd, own[0][0]); GROUP];
                    let mut lower = [Lanes::splat(simd, own[0][1]); GROUP];
                    for (column, weights) in columns.iter().zip(&own[1..]) {
                        let (a, b) =
                            (Lanes::splat(simd, weights[0]), Lanes::splat(simd, weights[1]));
                        for t in 0..GROUP {
                            let x = Lanes::new(simd, column[start + t]);
                            (upper[t], lower[t]) =
                                (x.times_plus(a, upper[t]), x.times_plus(b, lower[t]));
                        }
                    }
                    for t in 0..GROUP {
                        squares[t] = lower[t]
                            .times_plus(lower[t], upper[t].times_plus(upper[t], squares[t]));
                    }
                    pairs = later;
                }
            } else {
                for (column, pair) in columns.iter().zip(&self.pairs) {
                    let (slope, shift) = (Lanes::splat(simd, pair[0]), Lanes::splat(simd, pair[1]));
                    for t in 0..GROUP {
                        let score = Lanes::new(simd, column[start + t]).times_plus(slope, shift);
                        squares[t] = score.times_plus(score, squares[t]);
                    }
                }
            }
            for t in 0..GROUP {
                output[start + t] = squares[t].pack();
            }
        }
    }
}

/// Turns each component's squared `distances` into the square root of its responsibility times the
/// row's weight, and writes the log of the sum of the bells to `ln_totals`.
#[inline(always)]
pub(super) fn share_out<S: Simd>(
    simd: S,
    bells: &[Bell],
    distances: &mut [Strip],
    weights: &Strip,
    ln_totals: &mut Strip,
) {
    /// Smaller roots become zero, which keeps `exp` on its short path and products normal.
    const LEAST_LN_ROOT: f64 = -100.0;
    let [zero, floor] = [Lanes::splat(simd, 0.0), Lanes::splat(simd, LEAST_LN_ROOT)];
    let mut tops = [Lanes::splat(simd, f64::MIN); PACKS];
    for (strip, bell) in distances.iter_mut().zip(bells) {
        for t in 0..PACKS {
            let half = Lanes::new(simd, strip[t])
                .times_plus(zero.constant(-0.25), zero.constant(0.5 * bell.offset));
            (strip[t], tops[t]) = (half.pack(), half.larger(tops[t]));
        }
    }
    let mut totals = [zero; PACKS];
    for strip in distances.iter_mut() {
        for t in 0..PACKS {
            let below = Lanes::new(simd, strip[t]) - tops[t];
            let root = (below - floor).if_positive(below.larger(floor).exp(), zero);
            (strip[t], totals[t]) = (root.pack(), root.times_plus(root, totals[t]));
        }
    }
    for t in 0..PACKS {
        ln_totals[t] = (tops[t] * 2.0 + totals[t].ln()).pack();
        let factor = (Lanes::new(simd, weights[t]) / totals[t]).sqrt();
        for strip in distances.iter_mut() {
            strip[t] = (Lanes::new(simd, strip[t]) * factor).pack();
        }
    }
}

/// The side of a block of products that is summed in registers.
pub(super) const BLOCK: usize = 3;

/// Writes `root × (1, x - centre)` to `entries`, a strip for each.
#[inline(always)]
pub(super) fn weigh<S: Simd>(
    simd: S,
    columns: &[Strip],
    centre: &[f64],
    roots: &Strip,
    entries: &mut [Strip],
) {
    entries[0] = *roots;
    for ((column, &centre), scaled) in columns.iter().zip(centre).zip(&mut entries[1..]) {
        for t in 0..PACKS {
            scaled[t] =
                ((Lanes::new(simd, column[t]) - centre) * Lanes::new(simd, roots[t])).pack();
        }
    }
}

/// As [`weigh`] for the one `row`, which goes to the place `to`.
#[inline(always)]
pub(super) fn weigh_row(
    columns: &[Strip],
    centre: &[f64],
    (row, root): (usize, f64),
    entries: &mut [Strip],
    to: usize,
) {
    entries[0].as_flattened_mut()[to] = root;
    for ((column, centre), scaled) in columns.iter().zip(centre).zip(&mut entries[1..]) {
        scaled.as_flattened_mut()[to] = (column.as_flattened()[row] - centre) * root;
    }
}

/// Adds, lane by lane, the products of each two `entries` to `sums`: the blocks of a lower
/// triangle, by rows. The entries are padded to whole blocks.
#[inline(always)]
pub(super) fn add_products<S: Simd>(simd: S, entries: &[Strip], sums: &mut [Pack]) {
    let bands = entries.as_chunks::<BLOCK>().0;
    let mut blocks = sums.as_chunks_mut::<{ BLOCK * BLOCK }>().0.iter_mut();
    for (index, left) in bands.iter().enumerate() {
        for (right, block) in bands[..=index].iter().zip(&mut blocks) {
            let mut totals = [Lanes::splat(simd, 0.0); BLOCK * BLOCK];
            for at in 0..BLOCK * BLOCK {
                totals[at] = Lanes::new(simd, block[at]);
            }
            for t in 0..PACKS {
                for at in 0..BLOCK * BLOCK {
                    let (a, b) = (
                        Lanes::new(simd, left[at / BLOCK][t]),
                        Lanes::new(simd, right[at % BLOCK][t]),
                    );
                    totals[at] = a.times_plus(b, totals[at]);
                }
            }
            for at in 0..BLOCK * BLOCK {
                block[at] = totals[at].pack();
            }
        }
    }
}

/// Where [`add_products`] sums the product of entries `i` and `j`, for `j ≤ i`.
pub(super) fn place(i: usize, j: usize) -> usize {
    let band = i / BLOCK;
    (band * (band + 1) / 2 + j / BLOCK) * BLOCK * BLOCK + i % BLOCK * BLOCK + j % BLOCK
}

/// As [`add_products`] without the cross terms: the count, then each column's sum and sum of squares.
#[inline(always)]
pub(super) fn add_squares<S: Simd>(
    simd: S,
    columns: &[Strip],
    centre: &[f64],
    roots: &Strip,
    sums: &mut [Pack],
) {
    let (mut shares, mut count) = ([Lanes::splat(simd, 0.0); PACKS], Lanes::new(simd, sums[0]));
    for t in 0..PACKS {
        shares[t] = Lanes::new(simd, roots[t]).square();
        count = count + shares[t];
    }
    sums[0] = count.pack();
    for ((column, &centre), pair) in
        columns.iter().zip(centre).zip(sums[1..].as_chunks_mut::<2>().0)
    {
        let (mut sum, mut squares) = (Lanes::new(simd, pair[0]), Lanes::new(simd, pair[1]));
        for t in 0..PACKS {
            let gap = Lanes::new(simd, column[t]) - centre;
            let weighted = gap * shares[t];
            (sum, squares) = (sum + weighted, weighted.times_plus(gap, squares));
        }
        *pair = [sum.pack(), squares.pack()];
    }
}
