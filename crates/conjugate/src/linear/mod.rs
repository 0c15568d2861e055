//! Bayesian linear regression. Nothing here forms `XᵀX`: data and priors are rows of a QR
//! decomposition.

mod data;
mod evidence;
mod posterior;

pub use data::LinearData;
pub use evidence::{Hyperpriors, Tuned};
pub use posterior::{LeastSquares, LinearPosterior};
