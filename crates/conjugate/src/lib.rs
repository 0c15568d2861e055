//! Posteriors in closed form, from statistics that stream, merge and store.
//!
//! ```
//! use posterity_conjugate::{BetaBernoulli, Posterior};
//!
//! let mut coin = Posterior::new(BetaBernoulli::flat())?;
//! coin.extend(&[true, true, false, true, true])?;
//! assert_eq!(coin.mle()?, 0.8);
//! assert_eq!(coin.predictive()?.probability(), 5.0 / 7.0);
//! # Ok::<(), posterity_conjugate::Error>(())
//! ```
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
pub use posterity_core::{Conjugate, DrawParameter, Error, Result};
pub use posterity_distributions as distributions;
pub use shrinkage::Shrinkage;
