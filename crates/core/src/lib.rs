#![doc = include_str!("../README.md")]

pub mod check;
mod closure;
mod compose;
mod conjugate;
mod cores;
mod discrete;
mod draws;
mod error;
mod gradient_check;
mod minibatch;
#[cfg(feature = "registry")]
pub mod registry;
mod rng;
mod sampler;
mod target;

pub use closure::Density;
pub use compose::{Block, OnBlock};
pub use conjugate::{BATCH, Conjugate, DrawParameter, LearnPrior};
pub use cores::cores;
pub use discrete::{Discrete, MixedPoint};
pub use draws::{Column, Draws, Origin, Role};
pub use error::{Error, Result};
pub use gradient_check::check_gradient;
pub use minibatch::{Anchor, Minibatch};
pub use rng::{ChainRng, DEFAULT_SEED};
pub use sampler::{Memory, Orbit, Population, Sampler, Transition, Warmup};
pub use target::{GaussianPrior, Gradient, LogDensity, Objective, Split, Target, find_start};
pub use {ndarray, rand, serde};
