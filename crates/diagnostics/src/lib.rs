#![doc = include_str!("../README.md")]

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

pub mod text;
mod undefined;
mod variable;
mod verdict;
mod weighted;

pub use chain::{acceptance_rate, autocorrelation, geweke, rhat_classic, thin};
pub use compare::{Comparison, Ranked};
pub use health::{AcceptanceBand, Health};
pub use loo::{Elpd, Psis, psis};
pub use ndarray;
pub use posterity_core::{Draws, Error, Result};
pub use predictive::PredictiveCheck;
pub use sensitivity::Sensitivity;
pub use summary::{Row, Summary};
pub use undefined::Undefined;
pub use variable::{
    ess_bulk, ess_mean, ess_quantile, ess_tail, hdi, mcse_mean, mcse_quantile, mcse_sd, quantile,
    ranks, rhat, rhat_split,
};
pub use verdict::Verdict;
pub use weighted::resample;
