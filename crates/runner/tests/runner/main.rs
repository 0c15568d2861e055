//! The runner, on a sampler simple enough to leave the runner as the only suspect.

mod checkpoint;
mod failure;
mod output;
mod toy;
