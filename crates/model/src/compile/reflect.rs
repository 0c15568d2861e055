//! Householder reflections, which shorten a tall matrix without changing the length of its product
//! with any vector. Unlike sums of squares, they lose nothing to a large offset.

use posterity_math::simd::{self, Buffer, LANES, Simd};
use posterity_math::vectorize;

/// A matrix that is filled a few rows at a time and reduced as it goes.
pub(super) struct Triangle {
    columns: Vec<Buffer>,
    rows: usize,
}

impl Triangle {
    pub fn new(columns: usize) -> Self {
        // About 256 new rows at a time stay in cache, and outweigh the triangle that is redone.
        Self { columns: vec![Buffer::zeros(256 + 3 * columns); columns], rows: 0 }
    }

    /// Appends `count` rows, whose entry in row `i` and column `j` is `entry(i, j)`.
    pub fn extend(&mut self, count: usize, entry: impl Fn(usize, usize) -> f64) {
        let capacity = self.columns[0].len();
        let mut done = 0;
        while done < count {
            if self.rows == capacity {
                self.reduce();
            }
            let batch = (count - done).min(capacity - self.rows);
            for (j, column) in self.columns.iter_mut().enumerate() {
                column[self.rows..][..batch]
                    .iter_mut()
                    .zip(done..)
                    .for_each(|(cell, i)| *cell = entry(i, j));
            }
            self.rows += batch;
            done += batch;
        }
    }

    /// Makes the matrix upper triangular, and returns how many of its rows may not be zero.
    pub fn reduce(&mut self) -> usize {
        vectorize!(simd => reflect(simd, &mut self.columns, self.rows));
        self.rows = self.rows.min(self.columns.len());
        self.rows
    }

    pub fn entry(&self, i: usize, j: usize) -> f64 {
        self.columns[j][i]
    }

    pub fn clear(&mut self) {
        self.columns.iter_mut().for_each(|column| column[..self.rows].fill(0.0));
        self.rows = 0;
    }
}

/// Rows from `rows` on are zero, before and after.
#[inline(always)]
fn reflect<S: Simd>(simd: S, columns: &mut [Buffer], rows: usize) {
    let width = columns.len();
    for k in 0..width.min(rows) {
        let (pivot, later) = columns[k..].split_first_mut().expect("k is a column");
        let packs = k / LANES..rows.div_ceil(LANES);
        // Finished entries that share the first pack are set aside, so that whole packs serve.
        let finished = pivot.packs()[packs.start];
        pivot[packs.start * LANES..k].fill(0.0);
        let column = &pivot.packs()[packs.clone()];
        let diagonal = -simd::dot(simd, column, column).sum().sqrt().copysign(pivot[k]);
        if diagonal != 0.0 {
            pivot[k] -= diagonal;
            let (mirror, half_square) = (&pivot.packs()[packs.clone()], -diagonal * pivot[k]);
            for column in later {
                let column = &mut column.packs_mut()[packs.clone()];
                let overlap = simd::dot(simd, mirror, column).sum();
                simd::add_scaled(simd, column, -overlap / half_square, mirror);
            }
        }
        pivot.packs_mut()[packs.start] = finished;
        pivot[k] = diagonal;
        pivot[k + 1..rows].fill(0.0);
    }
}
