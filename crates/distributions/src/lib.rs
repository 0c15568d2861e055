#![doc = include_str!("../README.md")]
//!
//! Distributions of one number implement [`Univariate`], those of a vector [`Multivariate`], and
//! all of them rand's `Distribution`. Constructors and serde check parameters alike.
//!
//! Without the `multivariate` feature, which brings the normal, t, Wishart and LKJ families of
//! vectors and matrices, no linear algebra is built:
//!
//! ```toml
//! posterity-distributions = { version = "0.1", default-features = false }
//! ```

mod checks;
mod continuous;
mod discrete;
mod evaluation;
mod family;
mod fit;
mod formula;
mod integrals;
mod intervals;
mod inversion;
#[cfg(feature = "multivariate")]
mod matrix;
mod mixture;
mod moments;
mod truncated;
mod univariate;
mod variates;
mod vector;

pub use continuous::*;
pub use discrete::*;
pub use family::{Domain, Family, Support};
pub use fit::MaximumLikelihood;
#[cfg(feature = "multivariate")]
pub use matrix::*;
pub use mixture::Mixture;
pub use moments::Moments;
pub use posterity_core::{Error, Result};
pub use posterity_math::special::{Side, Tail};
pub use truncated::Truncated;
pub use univariate::{AnyUnivariate, KullbackLeibler, Univariate};
pub use vector::*;
