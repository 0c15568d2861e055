#![doc = include_str!("../README.md")]

pub mod kalman;
#[cfg(feature = "kmeans")]
pub mod kmeans;
#[cfg(feature = "lbfgs")]
pub mod lbfgs;
#[cfg(feature = "linalg")]
pub mod linalg;
pub mod pareto;
pub mod qr;
pub mod quadrature;
mod real;
pub mod resampling;
pub mod roots;
pub mod simd;
pub mod special;
pub mod sums;

pub use real::{Function, Real};
