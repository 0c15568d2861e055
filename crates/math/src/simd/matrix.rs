use serde::{Deserialize, Serialize};

use super::{Buffer, LANES, Lanes, Pack, Simd};
use crate::Real;

/// A matrix laid out for repeated products with vectors: by columns, each padded to whole packs.
///
/// Both products take a band of rows, so that a caller can work through a tall matrix in tiles
/// that stay in cache.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PackedMatrix {
    rows: usize,
    columns: usize,
    values: Buffer,
}

impl PackedMatrix {
    /// The matrix whose entry in row `i` and column `j` is `entry(i, j)`.
    pub fn from_fn(
        rows: usize,
        columns: usize,
        mut entry: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let mut matrix =
            Self { rows, columns, values: Buffer::zeros(rows.next_multiple_of(LANES) * columns) };
        for j in 0..columns {
            for (i, value) in matrix.column_mut(j).iter_mut().enumerate() {
                *value = entry(i, j);
            }
        }
        matrix
    }

    /// The number of rows.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline(always)]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Column `j`.
    #[inline]
    pub fn column(&self, j: usize) -> &[f64] {
        &self.values[j * self.rows.next_multiple_of(LANES)..][..self.rows]
    }

    fn column_mut(&mut self, j: usize) -> &mut [f64] {
        &mut self.values[j * self.rows.next_multiple_of(LANES)..][..self.rows]
    }

    /// Writes a band of the product with `vector` to `output`, from row `LANES * first_pack` on.
    #[inline(always)]
    pub fn times<S: Simd>(&self, simd: S, vector: &[f64], first_pack: usize, output: &mut [Pack]) {
        let (groups, rest) = output.as_chunks_mut::<4>();
        let rest_start = first_pack + 4 * groups.len();
        for (index, group) in groups.iter_mut().enumerate() {
            self.times_group::<S, 4>(simd, vector, first_pack + 4 * index, group);
        }
        match rest.len() {
            0 => {}
            1 => self.times_group::<S, 1>(simd, vector, rest_start, rest),
            2 => self.times_group::<S, 2>(simd, vector, rest_start, rest),
            _ => self.times_group::<S, 3>(simd, vector, rest_start, rest),
        }
    }

    /// `N` packs at a time keep `N` independent sums in registers.
    #[inline(always)]
    fn times_group<S: Simd, const N: usize>(
        &self,
        simd: S,
        vector: &[f64],
        first_pack: usize,
        output: &mut [Pack],
    ) {
        let (packs, stride) = (self.values.packs(), self.rows.div_ceil(LANES));
        let mut sums = [Lanes::splat(simd, 0.0); N];
        let mut at = first_pack;
        for &weight in &vector[..self.columns] {
            let column = &packs[at..at + N];
            for k in 0..N {
                sums[k] =
                    Lanes::new(simd, column[k]).times_plus(Lanes::splat(simd, weight), sums[k]);
            }
            at += stride;
        }
        for k in 0..N {
            output[k] = sums[k].pack();
        }
    }

    /// Multiplies the transpose of the band that starts at row `LANES * first_pack` with `band`,
    /// whose padding must be finite. The first band writes `output`, and later ones add to it.
    #[inline(always)]
    pub fn transposed_times<S: Simd>(
        &self,
        simd: S,
        band: &[Pack],
        first_pack: usize,
        output: &mut [f64],
    ) {
        let (groups, rest) = output[..self.columns].as_chunks_mut::<4>();
        let rest_start = 4 * groups.len();
        for (index, group) in groups.iter_mut().enumerate() {
            self.dots::<S, 4>(simd, band, first_pack, 4 * index, group);
        }
        match rest.len() {
            0 => {}
            1 => self.dots::<S, 1>(simd, band, first_pack, rest_start, rest),
            2 => self.dots::<S, 2>(simd, band, first_pack, rest_start, rest),
            _ => self.dots::<S, 3>(simd, band, first_pack, rest_start, rest),
        }
    }

    #[inline(always)]
    fn dots<S: Simd, const N: usize>(
        &self,
        simd: S,
        band: &[Pack],
        first_pack: usize,
        first_column: usize,
        output: &mut [f64],
    ) {
        let (packs, stride) = (self.values.packs(), self.rows.div_ceil(LANES));
        let mut columns = [band; N];
        for (k, column) in columns.iter_mut().enumerate() {
            *column = &packs[(first_column + k) * stride + first_pack..][..band.len()];
        }
        let mut sums = [Lanes::splat(simd, 0.0); N];
        for (i, pack) in band.iter().enumerate() {
            for k in 0..N {
                sums[k] =
                    Lanes::new(simd, columns[k][i]).times_plus(Lanes::new(simd, *pack), sums[k]);
            }
        }
        for k in 0..N {
            output[k] = sums[k].sum() + if first_pack == 0 { 0.0 } else { output[k] };
        }
    }
}
