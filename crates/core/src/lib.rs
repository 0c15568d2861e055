//! The contract between the Posterity crates.
//!
//! A [`Target`] is a distribution to explore, a [`Sampler`] moves a point through it, and every
//! method hands back [`Draws`]. A sampler plugin needs this crate and no other.
//!
//! ```
//! use posterity_core::{Density, check_gradient};
//!
//! let mut target = Density::with_gradient(1, |x, gradient| {
//!     gradient[0] = -x[0];
//!     -0.5 * x[0] * x[0]
//! });
//! check_gradient(&mut target, &[0.3])?;
//! # Ok::<(), posterity_core::Error>(())
//! ```

mod closure;
mod compose;
mod conjugate;
mod discrete;
mod draws;
mod error;
mod gradient_check;
#[cfg(feature = "registry")]
pub mod registry;
mod rng;
mod sampler;
mod target;

pub use closure::Density;
pub use compose::{Block, OnBlock};
pub use conjugate::{Conjugate, DrawParameter};
pub use discrete::{Discrete, MixedPoint};
pub use draws::{Column, Draws, Origin, Role};
pub use error::{Error, Result};
pub use gradient_check::check_gradient;
pub use rng::{ChainRng, DEFAULT_SEED};
pub use sampler::{Memory, Orbit, Sampler, Transition, Warmup};
pub use target::{GaussianPrior, Gradient, LogDensity, Split, Target, find_start};
pub use {rand, serde};
