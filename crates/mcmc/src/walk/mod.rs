//! Metropolis samplers on vectors that need only the density.

mod adaptive;
mod coordinates;
mod ensemble;
mod independence;
mod random_walk;
mod tempering;

pub use adaptive::{AdaptiveMetropolis, AdaptiveMetropolisState};
pub use ensemble::{Ensemble, EnsembleMove, EnsembleState};
pub use independence::{Independence, IndependenceState};
pub use random_walk::{RandomWalk, RandomWalkState};
pub use tempering::{Tempering, TemperingState};
