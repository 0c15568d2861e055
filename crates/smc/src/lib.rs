#![doc = include_str!("../README.md")]
//!
//! | To | Use |
//! |---|---|
//! | find the evidence, or sample a posterior with several modes | [`Smc`] |
//! | track a hidden state as observations arrive | [`StateSpace`] and [`Filter`] |
//! | draw whole paths of that state | [`Filter::smooth`] |
//! | learn the parameters of such a model | [`PseudoMarginal`], [`PathPosterior`] |
//! | solve a linear Gaussian model exactly | [`Kalman`] |

use posterity_core::check;

mod filter;
mod kalman;
mod mcmc;
mod state_space;
mod tempering;

pub use filter::{
    Auxiliary, Bootstrap, Filter, FilterBuilder, FilterState, Guided, MAX_PARTICLES, Proposal,
};
pub use kalman::{Kalman, KalmanState, LinearGaussian, StateEstimate};
pub use mcmc::{
    AncestorSampling, AncestorSamplingState, GivenPath, PathPoint, PathPosterior, PseudoMarginal,
};
pub use posterity_core::{Error, Result};
pub use posterity_math::Real;
pub use posterity_math::resampling::Resampling;
pub use state_space::{Guide, LookAhead, Noise, StateDensity, StateSpace, ln_normal};
pub use tempering::{Smc, SmcFit, Stage, Tempered};

/// The version of the stored forms of this crate.
const VERSION: u32 = 1;

/// `threads`, or else one for each core.
fn threads_or_cores(threads: Option<usize>) -> Result<usize> {
    let threads = threads.unwrap_or_else(posterity_core::cores);
    check::count("the number of threads", threads, 1..).map(|()| threads)
}
