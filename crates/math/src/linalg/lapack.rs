//! The back end on the system's LAPACK. `None` means that a decomposition failed.

use ndarray::{Array2, ArrayView2, ShapeBuilder};
use ndarray_linalg::{CholeskyInto, EighInto, UPLO};

/// In LAPACK's own order, so that "lower" means the same to it as to us.
fn by_columns(matrix: ArrayView2<f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.dim().f(), |at| matrix[at])
}

pub(super) fn symmetric_eigen(matrix: ArrayView2<f64>) -> Option<(Vec<f64>, Array2<f64>)> {
    let (values, vectors) = by_columns(matrix).eigh_into(UPLO::Lower).ok()?;
    Some((values.to_vec(), vectors))
}

pub(super) fn cholesky(matrix: ArrayView2<f64>) -> Option<Array2<f64>> {
    by_columns(matrix).cholesky_into(UPLO::Lower).ok()
}
