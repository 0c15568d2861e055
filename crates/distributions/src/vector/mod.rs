//! Distributions of vectors that need no linear algebra.

mod dirichlet;
mod dirichlet_multinomial;
mod multinomial;
mod normal_gamma;

pub use dirichlet::Dirichlet;
pub use dirichlet_multinomial::DirichletMultinomial;
pub use multinomial::Multinomial;
use ndarray::{Array2, ArrayView2};
pub use normal_gamma::NormalGamma;
use posterity_core::{Error, Result};

use crate::Domain;

/// A distribution of vectors of one length.
pub trait Multivariate {
    /// The length of a value.
    fn dim(&self) -> usize;

    /// The log density, which is `-inf` outside the support. A wrong length or a NaN is an error.
    fn ln_density(&self, x: &[f64]) -> Result<f64>;

    /// The log density of each row.
    fn ln_densities(&self, rows: ArrayView2<f64>) -> Result<Vec<f64>> {
        let rows = rows.as_standard_layout();
        let at = |(i, row): (usize, ndarray::ArrayView1<f64>)| {
            self.ln_density(row.as_slice().unwrap_or_default()).map_err(|error| match error {
                Error::OutOfRange { name, value, expected } => {
                    Error::out_of_range(format!("{name} of row {}", i + 1), value, expected)
                }
                other => other,
            })
        };
        rows.rows().into_iter().enumerate().map(at).collect()
    }
}

/// `multiple × (diag(p) - p pᵀ)`.
fn share_covariance(p: &[f64], multiple: f64) -> Array2<f64> {
    Array2::from_shape_fn((p.len(), p.len()), |(i, j)| multiple * p[i] * (f64::from(i == j) - p[j]))
}

fn are_counts_of(x: &[f64], trials: f64) -> bool {
    x.iter().all(|&count| Domain::Count.contains(count)) && x.iter().sum::<f64>() == trials
}
