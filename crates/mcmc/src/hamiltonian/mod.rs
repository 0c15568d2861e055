//! What gradient samplers share: the metric, the integrator, and their tuning.
//!
//! Momenta live in whitened coordinates, where they are standard normal.

mod climb;
mod estimate;
mod integrator;
mod metric;
mod step_size;
mod tuner;

pub(crate) use integrator::{GradientFn, Integrator, Phase, Position, Refinement, Step};
pub(crate) use metric::Metric;
pub(crate) use step_size::StepSizeSearch;
pub use tuner::MetricChoice;
pub(crate) use tuner::Tuner;

/// The rise in energy at which the integrator is said to have diverged.
pub(crate) const DIVERGENCE: f64 = 1000.0;
