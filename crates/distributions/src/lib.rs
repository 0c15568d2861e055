//! Probability distributions.
#![allow(dead_code)]

mod continuous;
mod discrete;
mod family;
mod formula;
mod variates;

pub use continuous::*;
pub use discrete::*;
pub use family::{Domain, Family, Support};
