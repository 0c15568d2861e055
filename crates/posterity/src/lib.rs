//! Bayesian inference: write a model, and get a checked posterior.
//!
//! ```
//! use posterity::prelude::*;
//!
//! let heights = [171.0, 168.5, 180.2, 175.1, 166.0, 177.3];
//! let model = Model::build(|m| {
//!     let mean = m.param("mean", normal(170.0, 20.0));
//!     let sd = m.param("sd", half_normal(10.0));
//!     m.observe("height", &heights, normal(mean, sd));
//! })?;
//! let fit = posterity::fit(&model).seed(1).run()?;
//! assert!((fit.summary().get("mean")?.mean - 173.0).abs() < 0.5);
//! # Ok::<(), posterity::Error>(())
//! ```
//!
//! Each module is a crate that can also be used alone.

mod fit;
pub mod regression;

pub use fit::{Fit, FitBuilder, fit};
pub use posterity_core::{Draws, Error, Result};
pub use {
    ndarray, posterity_conjugate as conjugate, posterity_core as core,
    posterity_diagnostics as diagnostics, posterity_distributions as distributions,
    posterity_mcmc as mcmc, posterity_model as model, posterity_plot as plot,
    posterity_runner as runner,
};

/// What writing a model needs.
pub mod prelude {
    pub use posterity_core::Density;
    pub use posterity_model::laws::*;
    pub use posterity_model::{Builder, Expr, Model, Real};
}
