#![doc = include_str!("../README.md")]
//!
//! Each module is a crate that can also be used alone.

pub mod clustering;
mod fit;
pub mod regression;

pub use clustering::cluster;
pub use fit::{Fit, FitBuilder, fit};
pub use posterity_core::{Draws, Error, Result};
#[cfg(feature = "mpi")]
pub use posterity_mpi as mpi;
#[doc(inline)]
pub use posterity_nonparametric as nonparametric;
pub use {
    ndarray, posterity_conjugate as conjugate, posterity_core as core,
    posterity_diagnostics as diagnostics, posterity_distributions as distributions,
    posterity_mcmc as mcmc, posterity_model as model, posterity_plot as plot,
    posterity_runner as runner, posterity_smc as smc, posterity_variational as variational,
};

/// What writing a model needs.
pub mod prelude {
    pub use posterity_core::Density;
    pub use posterity_model::laws::*;
    pub use posterity_model::{Builder, Expr, Model, Real};
}
