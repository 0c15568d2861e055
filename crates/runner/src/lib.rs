//! The one loop that runs every Posterity sampler: chains, warm-up, threads, progress,
//! cancellation and checkpoints.
//!
//! Chain *i* uses stream *i* of the seed and its own clone of the target, so neither the number of
//! threads, nor running chains as separate jobs, nor stopping and resuming changes a bit of the
//! result.

mod chain;
mod chains;
mod checkpoint;
mod kept;
mod plan;
mod run;
mod sink;
mod threads;
mod watch;

pub use chains::Chains;
pub use checkpoint::Checkpoint;
pub use run::Run;
pub use sink::{Draw, Sink, SinkStart};
pub use watch::{Cancel, Progress};
