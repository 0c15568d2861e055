//! Priors and likelihoods. Each takes numbers, data or expressions as its parameters; a scalar
//! serves every element.
//!
//! The formulas are those of `posterity-distributions`, with their normalising constants.

mod categories;
mod flat;
mod interval;
mod law;
mod matrices;
mod mixture;
mod multivariate;
mod ordered;
mod partial;
#[cfg(test)]
mod tests;
mod univariate;

pub use categories::*;
pub use flat::{Flat, flat};
pub use law::Law;
pub(crate) use law::{BoundLaw, Rule};
pub use matrices::*;
pub use mixture::mixture;
pub use multivariate::*;
pub use univariate::*;
