//! Probability distributions.

mod family;
mod normal;

pub use family::{Domain, Family, Support};
pub use normal::Normal;
