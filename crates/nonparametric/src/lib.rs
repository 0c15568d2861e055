#![doc = include_str!("../README.md")]
//!
//! | Model | Samplers | Results |
//! |---|---|---|
//! | [`Mixture`] of any [`Conjugate`](posterity_core::Conjugate) family | [`Collapsed`], [`Slice`] | [`Partitions`], [`Predictive`] |
//! | [`GeneralMixture`] of any [`Component`] | [`Auxiliary`] | [`Partitions`] |
//! | [`LatentFeatures`] | [`FeatureGibbs`] | [`Features`] |
//!
//! Each goes through the common [`Run`]. Wrap the sampler in [`Keep`] to have whole points back.

mod buffet;
mod dirichlet_process;
mod features;
#[cfg(feature = "gp")]
pub mod gp;
mod keep;
mod mixture;
mod partitions;
mod restaurant;

pub use buffet::IndianBuffet;
pub use dirichlet_process::{DirichletProcess, RandomMeasure};
pub use features::{FeatureGibbs, FeaturePoint, FeaturePriors, Features, LatentFeatures};
pub use keep::{Keep, KeepState};
pub use mixture::{
    Auxiliary, Collapsed, Component, Family, GeneralMixture, GeneralPoint, Mixture, MixturePoint,
    Observation, Predictive, Slice,
};
pub use partitions::{Loss, Partitions, adjusted_rand_index};
pub use posterity_core::{ChainRng, Error, Result};
pub use posterity_distributions as distributions;
pub use posterity_runner::Run;
pub use restaurant::ChineseRestaurant;
