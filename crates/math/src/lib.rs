//! Numerics that several Posterity methods share.
//!
//! A formula written once over [`Real`] runs on an `f64`, on [`simd::Lanes`] with instructions
//! chosen at run time, and on the expressions of a model.
//!
//! ```
//! use posterity_math::Real;
//!
//! fn ln_logistic_density<T: Real>(x: T) -> T {
//!     x - x.softplus() * 2.0
//! }
//! assert_eq!(ln_logistic_density(0.0), 0.25f64.ln());
//! ```

#[cfg(feature = "linalg")]
pub mod linalg;
pub mod pareto;
pub mod quadrature;
mod real;
pub mod roots;
pub mod simd;
pub mod special;

pub use real::{Function, Real};
