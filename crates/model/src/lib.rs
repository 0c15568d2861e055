//! Write a Bayesian model in Rust, and get its transforms, gradient and names.
//!
//! The closure runs once and records a graph of array operations. The graph is differentiated and
//! optimised, then replayed over preallocated memory with vector instructions.
//!
//! ```
//! use posterity_core::{Gradient, LogDensity};
//! use posterity_model::Model;
//! use posterity_model::laws::{half_normal, normal};
//!
//! let (x, y) = ([1.0, 2.0, 3.0], [2.1, 3.9, 6.2]);
//! let mut model = Model::build(|m| {
//!     let slope = m.param("slope", normal(0.0, 5.0));
//!     let noise = m.param("noise", half_normal(1.0));
//!     m.observe("y", &y, normal(slope * &x, noise));
//! })?;
//! let mut gradient = vec![0.0; model.dim()];
//! model.ln_density_and_gradient(&[0.0, 0.0], &mut gradient)?;
//! assert!((gradient[0] - 28.5).abs() < 1e-12);
//! # Ok::<(), posterity_core::Error>(())
//! ```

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
mod simulate;
mod space;
mod statements;

pub use builder::Builder;
pub use expr::{Expr, Number, Operand, Shape};
pub use mixed::MixedModel;
pub use model::Model;
pub use operations::Operation;
pub use posterity_math::Real;
