#![doc = include_str!("../README.md")]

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
pub use posterity_core::{self as core, Error, Result};
pub use run::Run;
pub use sink::{Draw, Sink, SinkStart};
pub use threads::map as map_on_threads;
pub use watch::{Cancel, Progress};
