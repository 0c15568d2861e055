//! Priors and likelihoods. Each takes numbers, data or expressions as its parameters; a scalar
//! serves every element.
//!
//! The formulas are those of `posterity-distributions`, with their normalising constants.

mod flat;
mod law;
mod mixture;
mod multivariate;
mod ordered;
mod univariate;

pub use flat::{Flat, flat};
pub use law::Law;
pub(crate) use law::{BoundLaw, Rule};
pub use mixture::mixture;
pub use multivariate::{dirichlet, lkj_cholesky};
pub use univariate::*;
