#![doc = include_str!("../README.md")]

mod advi;
mod approximation;
pub mod coordinate;
pub mod mixture;
mod mode;
mod narrowness;
mod normal;
mod pathfinder;
mod pool;
mod probe;
mod settle;
mod tails;

pub use advi::{Advi, advi};
pub use approximation::Approximation;
pub use mode::{Estimate, Estimated, Estimator, Laplace, laplace, map, mle};
pub use ndarray;
pub use pathfinder::{Pathfinder, pathfinder};
pub use posterity_core::{Density, Error, Result};
pub use posterity_distributions as distributions;
