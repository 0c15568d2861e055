//! Markov kernels. Each is a [`Sampler`](posterity_core::Sampler), run by `posterity-runner`.
//!
//! ```
//! use posterity_core::Density;
//! use posterity_mcmc::Nuts;
//! use posterity_runner::Run;
//!
//! let target = Density::new(1, |x| -0.5 * (x[0] - 3.0).powi(2));
//! let draws = Run::new(&target, &Nuts::default()).seed(1).sample(1000)?;
//! assert!((draws.get("x[1]")?.mean().unwrap() - 3.0).abs() < 0.1);
//! # Ok::<(), posterity_core::Error>(())
//! ```

mod accept;
mod estimate;
pub mod finite;
mod gibbs;
mod hamiltonian;
mod hmc;
pub mod jump;
mod lower;
mod metropolis;
mod nuts;
mod slice;
mod space;
mod walk;

pub use estimate::{Estimate, Importance, importance_sampling, monte_carlo};
pub use gibbs::{Conditional, Enumerate, Gibbs, GibbsState, Within};
pub use hamiltonian::MetricChoice;
pub use hmc::{Hmc, HmcState, Mala};
pub use metropolis::{Metropolis, MetropolisState};
pub use nuts::{Nuts, NutsState};
pub use slice::*;
pub use space::{Space, Weighted};
pub use walk::*;
