//! Distributions that need linear algebra. Each holds its matrix as a Cholesky factor.

mod lkj;
mod normal;
mod normal_inverse_wishart;
mod student_t;
mod wishart;

pub use lkj::Lkj;
use ndarray::{Array2, ArrayView2};
pub use normal::MultivariateNormal;
pub use normal_inverse_wishart::NormalInverseWishart;
use posterity_core::{Result, check};
use posterity_math::Real;
pub use posterity_math::linalg::Cholesky;
use posterity_math::special::{self, LN_SQRT_2PI};
use rand::Rng;
use rand::distr::Distribution;
use serde::Serialize;
pub use student_t::MultivariateT;
pub use wishart::{InverseWishart, Wishart};

use crate::formula::{divergence, load_through_new};
use crate::{Domain, Multivariate, Univariate, checks, variates};

/// The factor of a value, or `None` if it is symmetric but not positive definite.
fn factor_of(x: ArrayView2<f64>, dim: usize) -> Result<Option<Cholesky>> {
    check::length("a row of the value", x.ncols(), dim)?;
    Cholesky::if_definite(x, "x")
}

/// Checks a centre against its matrix.
fn centre(values: Vec<f64>, name: &str, factor: &Cholesky) -> Result<Vec<f64>> {
    checks::each(&values, Domain::Finite, name)?;
    check::length(format!("`{name}`"), values.len(), factor.dim())?;
    Ok(values)
}

/// `centre + multiple × L z` for a standard normal `z`.
fn scattered<R: Rng + ?Sized>(
    centre: &[f64],
    factor: &Cholesky,
    multiple: f64,
    rng: &mut R,
) -> Vec<f64> {
    let mut x: Vec<f64> = centre.iter().map(|_| variates::normal(rng)).collect();
    factor.colour(&mut x);
    x.iter_mut().zip(centre).for_each(|(x, centre)| *x = centre + multiple * *x);
    x
}

/// The squared distance of `x` from `centre` in the metric of `factor`; infinite if `x` is.
#[inline]
fn squared_distance(x: &[f64], centre: &[f64], factor: &Cholesky) -> Result<f64> {
    checks::point(x, centre.len())?;
    let distance = factor.squared_distance(x, centre);
    Ok(if distance.is_nan() { f64::INFINITY } else { distance })
}
