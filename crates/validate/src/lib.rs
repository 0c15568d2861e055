#![doc = include_str!("../README.md")]
//!
//! To count allocations this crate sets the global allocator, so it belongs among the
//! dev-dependencies.

mod checks;
mod command;
mod faults;
mod kernel;
mod reference;
mod report;
mod significance;
mod suite;

pub use checks::Checks;
pub use command::main;
pub use posterity_core::registry::submit as enrol;
pub use posterity_core::{Error, Result, rand};
pub use report::{Mixing, Outcome, Report};
pub use significance::FALSE_ALARM_RATE;
pub use suite::{Method, Suite};
