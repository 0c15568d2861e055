//! Dense decompositions. The choice of back end stays inside this module: faer, or with the
//! `lapack` feature the system's LAPACK.

mod cholesky;
#[cfg_attr(not(feature = "lapack"), path = "faer.rs")]
#[cfg_attr(feature = "lapack", path = "lapack.rs")]
mod engine;
mod matrix;

pub use cholesky::Cholesky;
pub use matrix::{Matrix, Operand};
use ndarray::{Array2, ArrayView2};
use posterity_core::{Error, Result};

/// Refuses a matrix with an entry that is not finite, which it calls `name[i,j]`.
pub fn check_finite(matrix: ArrayView2<f64>, name: &str) -> Result<()> {
    match matrix.indexed_iter().find(|(_, value)| !value.is_finite()) {
        Some(((i, j), &value)) => {
            Err(Error::out_of_range(format!("{name}[{},{}]", i + 1, j + 1), value, "finite"))
        }
        None => Ok(()),
    }
}

fn check_square(matrix: ArrayView2<f64>, name: &str) -> Result<()> {
    let (rows, columns) = matrix.dim();
    if rows != columns {
        return Err(Error::Shape(format!("{name} is {rows} × {columns}, but must be square")));
    }
    check_finite(matrix, name)
}

/// The eigenvalues of a symmetric matrix in ascending order, and its eigenvectors as columns.
pub fn symmetric_eigen(matrix: ArrayView2<f64>) -> Result<(Vec<f64>, Array2<f64>)> {
    check_square(matrix, "matrix")?;
    if matrix.is_empty() {
        return Ok(Default::default());
    }
    engine::symmetric_eigen(matrix)
        .ok_or_else(|| Error::Numerical("an eigendecomposition did not converge".into()))
}
