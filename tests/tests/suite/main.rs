//! Tests that cross crates, in one binary so that they link once.

mod defaults;
mod discrete;
mod finite;
mod jumps;
mod kernels;
mod killed;
mod nuts;
mod one_runner;
mod stored;
