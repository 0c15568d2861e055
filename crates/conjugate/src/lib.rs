#![doc = include_str!("../README.md")]
//!
//! Without the `multivariate` feature, which brings normal vectors and linear regression, no linear
//! algebra is built:
//!
//! ```toml
//! posterity-conjugate = { version = "0.1", default-features = false }
//! ```

mod arms;
mod families;
#[cfg(feature = "multivariate")]
mod linear;
mod posterior;
mod shrinkage;

pub use arms::{Arm, compare_arms};
pub use families::*;
#[cfg(feature = "multivariate")]
pub use linear::*;
pub use posterior::{ClosedForm, Posterior};
pub use posterity_core::{Conjugate, DrawParameter, Error, LearnPrior, Result};
pub use posterity_distributions as distributions;
pub use shrinkage::Shrinkage;
