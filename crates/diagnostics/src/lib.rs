//! Diagnostics for the draws of any sampler.
//!
//! The functions on one variable take a plain array indexed by chain and draw. [`Summary`] and
//! [`Verdict`] take [`Draws`](posterity_core::Draws) and choose their checks by how those were
//! made. A figure that cannot be computed is [`Undefined`], never a reassuring number.
//!
//! ```
//! use ndarray::Array2;
//!
//! let drifting = Array2::from_shape_fn((4, 100), |(_, draw)| draw as f64);
//! assert!(posterity_diagnostics::rhat(drifting.view())? > 1.5);
//! # Ok::<(), posterity_diagnostics::Undefined>(())
//! ```

mod chain;
mod columns;
mod compare;
pub mod files;
mod halves;
mod health;
mod loo;
mod order;
mod predictive;
mod sensitivity;
mod summary;
mod sums;
pub mod text;
mod undefined;
mod variable;
mod verdict;
mod weighted;

pub use chain::{acceptance_rate, autocorrelation, geweke, rhat_classic, thin};
pub use compare::{Comparison, Ranked};
pub use health::{AcceptanceBand, Health};
pub use loo::{Elpd, Psis, psis};
pub use predictive::PredictiveCheck;
pub use sensitivity::Sensitivity;
pub use summary::{Row, Summary};
pub use undefined::Undefined;
pub use variable::{
    ess_bulk, ess_mean, ess_quantile, ess_tail, hdi, mcse_mean, mcse_quantile, mcse_sd, quantile,
    ranks, rhat, rhat_split,
};
pub use verdict::Verdict;
