#![doc = include_str!("../README.md")]

mod builder;
mod centring;
mod compile;
mod compiled;
mod expr;
mod graph;
pub mod laws;
mod mixed;
mod model;
mod operations;
mod program;
mod recording;
mod shares;
mod simulate;
mod space;
mod statements;

pub use builder::Builder;
pub use expr::{Expr, Number, Operand, Shape};
pub use mixed::MixedModel;
pub use model::Model;
pub use operations::Operation;
pub use posterity_core::{Error, Gradient, LogDensity, Result};
pub use posterity_math::Real;
