//! Dense decompositions. The choice of back end stays inside this module.

use faer::{Mat, MatRef, Side};
use ndarray::{Array2, ArrayView2, ShapeBuilder};
use posterity_core::{Error, Result};

fn to_faer(matrix: ArrayView2<f64>) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[[i, j]])
}

fn from_faer(matrix: MatRef<f64>) -> Array2<f64> {
    Array2::from_shape_fn((matrix.nrows(), matrix.ncols()).f(), |(i, j)| matrix[(i, j)])
}

/// The eigenvalues of a symmetric matrix in ascending order, and its eigenvectors as columns.
pub fn symmetric_eigen(matrix: ArrayView2<f64>) -> Result<(Vec<f64>, Array2<f64>)> {
    if let Some(((i, j), &value)) = matrix.indexed_iter().find(|(_, value)| !value.is_finite()) {
        return Err(Error::out_of_range(format!("matrix[{},{}]", i + 1, j + 1), value, "finite"));
    }
    let eigen = to_faer(matrix)
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| Error::Numerical("an eigendecomposition did not converge".into()))?;
    Ok((eigen.S().column_vector().iter().copied().collect(), from_faer(eigen.U())))
}
