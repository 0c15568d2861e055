//! Tests that cross crates, in one binary so that they link once.

mod clustering;
mod defaults;
mod discrete;
mod finite;
mod gibbs;
mod jumps;
mod kernels;
mod killed;
mod large_data;
mod nuts;
mod one_runner;
mod stored;
