//! The one loop that runs every Posterity sampler: chains, warm-up, threads, progress and
//! cancellation.
//!
//! Chain *i* uses stream *i* of the seed and its own clone of the target, so the number of threads
//! changes no bit of the result.

mod chain;
mod run;
mod watch;

pub use run::{Chains, Run};
pub use watch::{Cancel, Progress};
