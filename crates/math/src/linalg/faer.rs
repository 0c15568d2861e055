//! The default back end, in pure Rust. `None` means that a decomposition failed.

use faer::{Mat, MatRef, Side};
use ndarray::{Array2, ArrayView2, ShapeBuilder};

fn to_faer(matrix: ArrayView2<f64>) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[[i, j]])
}

fn from_faer(matrix: MatRef<f64>) -> Array2<f64> {
    Array2::from_shape_fn((matrix.nrows(), matrix.ncols()).f(), |(i, j)| matrix[(i, j)])
}

pub(super) fn symmetric_eigen(matrix: ArrayView2<f64>) -> Option<(Vec<f64>, Array2<f64>)> {
    let eigen = to_faer(matrix).self_adjoint_eigen(Side::Lower).ok()?;
    Some((eigen.S().column_vector().iter().copied().collect(), from_faer(eigen.U())))
}

pub(super) fn cholesky(matrix: ArrayView2<f64>) -> Option<Array2<f64>> {
    Some(from_faer(to_faer(matrix).llt(Side::Lower).ok()?.L()))
}
