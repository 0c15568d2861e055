//! Large dense matrices, worked on in place. These operations are faer's under either back end.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Accum, MatMut, MatRef, Par};

use crate::simd::{Buffer, LANES, Pack};

/// A matrix whose columns are whole packs. The padding may hold anything. A symmetric or triangular
/// matrix is its lower triangle, and what lies above may hold anything too.
///
/// Methods panic on shapes that do not fit. Those that take `threads` use them only under the
/// feature of that name.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    stride: usize,
    entries: Buffer,
}

/// A matrix or its transpose, as a factor of a product.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a>(MatRef<'a, f64>);

impl Matrix {
    /// Zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        // An odd number of cache lines keeps a row from falling into one set of the cache.
        let stride = (rows.div_ceil(LANES) | 1) * LANES;
        Self { rows, columns, stride, entries: Buffer::zeros(stride * columns) }
    }

    /// Takes this shape. The entries mean nothing afterwards, and memory is kept if it can be.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        if rows == self.rows && self.stride * columns <= self.entries.len() {
            self.columns = columns;
        } else {
            // The old memory goes first.
            *self = Self::default();
            *self = Self::zeros(rows, columns);
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Column `j`.
    pub fn column(&self, j: usize) -> &[f64] {
        &self.entries[j * self.stride..][..self.rows]
    }

    /// Column `j`, to be written.
    pub fn column_mut(&mut self, j: usize) -> &mut [f64] {
        &mut self.entries[j * self.stride..][..self.rows]
    }

    /// Column `j` with its padding.
    pub fn packs_mut(&mut self, j: usize) -> &mut [Pack] {
        &mut self.entries.packs_mut()[j * self.stride / LANES..][..self.rows.div_ceil(LANES)]
    }

    /// The matrix as it is.
    pub fn plain(&self) -> Operand<'_> {
        let Self { rows, columns, stride, .. } = *self;
        Operand(MatRef::from_column_major_slice_with_stride(&self.entries, rows, columns, stride))
    }

    /// Its transpose.
    pub fn transposed(&self) -> Operand<'_> {
        Operand(self.plain().0.transpose())
    }

    fn view_mut(&mut self) -> MatMut<'_, f64> {
        let Self { rows, columns, stride, .. } = *self;
        let entries = &mut self.entries[..stride * columns];
        MatMut::from_column_major_slice_mut(entries, stride, columns).subrows_mut(0, rows)
    }

    fn parallelism(&self, threads: usize) -> Par {
        /// Below this, threads cost more than they save.
        const FEWEST_ROWS: usize = 600;
        match threads > 1 && self.rows >= FEWEST_ROWS {
            #[cfg(feature = "threads")]
            true => Par::rayon(threads),
            _ => Par::Seq,
        }
    }

    /// Replaces a symmetric matrix by its Cholesky factor `L`. It returns `false`, and leaves
    /// nothing of use, if a pivot is within rounding of zero relative to its diagonal entry.
    #[must_use]
    pub fn factorise(&mut self, threads: usize) -> bool {
        let threads = self.parallelism(threads);
        let share = 2.0 * self.rows as f64 * f64::EPSILON;
        let least: Vec<f64> = (0..self.rows).map(|j| share * self.column(j)[j]).collect();
        let scratch = cholesky_in_place_scratch::<f64>(self.rows, threads, Default::default());
        let mut scratch = MemBuffer::new(scratch);
        let (matrix, stack) = (self.view_mut(), MemStack::new(&mut scratch));
        cholesky_in_place(matrix, Default::default(), threads, stack, Default::default()).is_ok()
            && least.iter().enumerate().all(|(j, &least)| self.column(j)[j].powi(2) > least)
    }

    /// `ln det L`, which is half that of the matrix that was factorised.
    pub fn ln_determinant(&self) -> f64 {
        (0..self.rows).map(|j| self.column(j)[j].ln()).sum()
    }

    /// Writes `L⁻¹` to `inverse`.
    pub fn invert_factor(&self, inverse: &mut Self, threads: usize) {
        inverse.reshape(self.rows, self.rows);
        invert_lower_triangular(inverse.view_mut(), self.plain().0, self.parallelism(threads));
    }

    /// Replaces `L` by the symmetric `(L Lᵀ)⁻¹`.
    pub fn invert(&mut self, scratch: &mut Self, threads: usize) {
        use BlockStructure::{TriangularLower as Lower, TriangularUpper as Upper};
        self.invert_factor(scratch, threads);
        let threads = self.parallelism(threads);
        let (left, right) = (scratch.transposed().0, scratch.plain().0);
        matmul(self.view_mut(), Lower, Accum::Replace, left, Upper, right, Lower, 1.0, threads);
    }

    /// Replaces `right` by `L⁻¹ right`.
    pub fn solve(&self, right: &mut Self) {
        solve_lower_triangular_in_place(self.plain().0, right.view_mut(), Par::Seq);
    }

    /// Replaces `right` by `L⁻ᵀ right`.
    pub fn solve_transposed(&self, right: &mut Self) {
        solve_upper_triangular_in_place(self.transposed().0, right.view_mut(), Par::Seq);
    }

    /// Becomes `left × right`.
    pub fn set_product(&mut self, left: Operand, right: Operand) {
        self.reshape(left.0.nrows(), right.0.ncols());
        self.multiply(BlockStructure::Rectangular, Accum::Replace, 1.0, left, right);
    }

    /// Adds `factor × left × right` to the lower triangle.
    pub fn add_symmetric_product(&mut self, factor: f64, left: Operand, right: Operand) {
        self.multiply(BlockStructure::TriangularLower, Accum::Add, factor, left, right);
    }

    fn multiply(&mut self, part: BlockStructure, how: Accum, factor: f64, a: Operand, b: Operand) {
        let whole = BlockStructure::Rectangular;
        matmul(self.view_mut(), part, how, a.0, whole, b.0, whole, factor, Par::Seq);
    }

    /// The entry of a symmetric matrix.
    pub fn symmetric(&self, i: usize, j: usize) -> f64 {
        self.column(i.min(j))[i.max(j)]
    }

    /// The matrix whose entries are `entry(i, j)`.
    pub fn from_fn(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        for j in 0..columns {
            matrix.column_mut(j).iter_mut().enumerate().for_each(|(i, to)| *to = entry(i, j));
        }
        matrix
    }
}
