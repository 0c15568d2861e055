//! The QR decomposition of a tall matrix, a row at a time.

use ndarray::{Array2, ArrayView2, ArrayViewMut1};

use crate::simd::{Buffer, LANES, Lanes, Pack, Simd};
use crate::sums::norm;
use crate::{Real, vectorize};

/// A reflector of this many packs stays in registers while it passes over the other columns.
const PACKS: usize = 8;
const BLOCK_ROWS: usize = PACKS * LANES;

/// The triangle `R` of a matrix's QR decomposition, kept up to date as rows arrive. `Rᵀ R` is the
/// sum of the rows' outer products, without the digits that forming that sum would lose.
///
/// Rows wait in a block that fits the cache, and each full block is folded into `R` by Householder
/// reflections.
#[derive(Clone, Debug)]
pub struct RunningQr {
    triangle: Array2<f64>,
    /// By columns.
    block: Buffer,
    waiting: usize,
}

impl RunningQr {
    /// With no rows yet.
    pub fn new(columns: usize) -> Self {
        let triangle = Array2::zeros((columns, columns));
        Self { triangle, block: Buffer::zeros(columns * BLOCK_ROWS), waiting: 0 }
    }

    /// The triangle of `rows`.
    pub fn of(rows: ArrayView2<f64>) -> Array2<f64> {
        let mut qr = Self::new(rows.ncols());
        qr.extend(rows);
        qr.into_triangle()
    }

    /// Adds the row that has `entry(j)` in column `j`.
    #[inline]
    pub fn push_with(&mut self, entry: impl Fn(usize) -> f64) {
        let at = self.waiting % BLOCK_ROWS;
        let columns = self.block.as_chunks_mut::<BLOCK_ROWS>().0;
        columns.iter_mut().enumerate().for_each(|(j, column)| column[at] = entry(j));
        self.waiting += 1;
        if self.waiting == BLOCK_ROWS {
            self.flush();
        }
    }

    /// Adds each row of a matrix.
    pub fn extend(&mut self, rows: ArrayView2<f64>) {
        rows.rows().into_iter().for_each(|row| self.push_with(|j| row[j]));
    }

    /// `R`, whose diagonal is zero or more.
    pub fn into_triangle(mut self) -> Array2<f64> {
        self.flush();
        for (k, mut row) in self.triangle.rows_mut().into_iter().enumerate() {
            if row[k] < 0.0 {
                row.mapv_inplace(|entry| 0.0 - entry);
            }
        }
        self.triangle
    }

    fn flush(&mut self) {
        if self.waiting == 0 {
            return;
        }
        if self.waiting < BLOCK_ROWS {
            let waiting = self.waiting;
            self.block.chunks_mut(BLOCK_ROWS).for_each(|column| column[waiting..].fill(0.0));
        }
        let columns = &mut self.block.packs_mut().as_chunks_mut().0[..self.triangle.nrows()];
        let triangle = &mut self.triangle;
        vectorize!(simd => for k in 0..columns.len() {
            reflect(simd, triangle.row_mut(k), k, &mut columns[k..]);
        });
        self.waiting = 0;
    }
}

/// Moves the first of `columns` into entry `k` of `row`, and carries the later columns along.
#[inline(always)]
fn reflect<S: Simd>(simd: S, row: ArrayViewMut1<f64>, k: usize, columns: &mut [[Pack; PACKS]]) {
    let (Some(row), Some((first, later))) = (row.into_slice(), columns.split_first_mut()) else {
        return;
    };
    let mut reflector = [Lanes::splat(simd, 0.0); PACKS];
    for i in 0..PACKS {
        reflector[i] = Lanes::new(simd, first[i]);
    }
    let (below, pivot) = (dot(simd, &reflector, first), row[k]);
    let squares = below + pivot * pivot;
    let length = if below > 1e-280 && squares < 1e280 {
        squares.sqrt()
    } else {
        match norm(first.as_flattened()) {
            // Past a block's rank only rounding is left, which shrinks until its reciprocal overflows.
            ..1e-290 => return,
            below => below.hypot(pivot),
        }
    };
    row[k] = -length.copysign(pivot);
    let head = pivot - row[k];
    let (gain, unit) = (head.abs() / length, head.recip());
    for lanes in &mut reflector {
        *lanes = *lanes * unit;
    }
    for (column, entry) in later.iter_mut().zip(&mut row[k + 1..]) {
        let change = -gain * (*entry + dot(simd, &reflector, column));
        *entry += change;
        let change = Lanes::splat(simd, change);
        for i in 0..PACKS {
            column[i] = reflector[i].times_plus(change, Lanes::new(simd, column[i])).pack();
        }
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, left: &[Lanes<S>; PACKS], right: &[Pack; PACKS]) -> f64 {
    let mut sums = [left[0] * Lanes::new(simd, right[0]), left[1] * Lanes::new(simd, right[1])];
    for i in 2..PACKS {
        sums[i % 2] = left[i].times_plus(Lanes::new(simd, right[i]), sums[i % 2]);
    }
    (sums[0] + sums[1]).sum()
}
