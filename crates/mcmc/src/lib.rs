#![doc = include_str!("../README.md")]

mod accept;
mod estimate;
pub mod finite;
mod gibbs;
mod hamiltonian;
mod hmc;
pub mod jump;

mod metropolis;
mod nuts;
mod slice;
mod space;
mod stochastic;
mod walk;

pub use estimate::{Estimate, Importance, importance_sampling, monte_carlo};
pub use gibbs::{Conditional, Enumerate, Gibbs, GibbsState, Within};
pub use hamiltonian::MetricChoice;
pub use hmc::{Hmc, HmcState, Mala};
pub use metropolis::{Metropolis, MetropolisState};
pub use nuts::{Nuts, NutsState};
pub use posterity_core::{Density, Error, Result};
pub use posterity_runner::Run;
pub use slice::*;
pub use space::{Space, Weighted};
pub use stochastic::{Sghmc, SghmcState};
pub use walk::*;
