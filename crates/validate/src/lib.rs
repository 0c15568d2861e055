//! The correctness suite behind `cargo xtask validate`.
//!
//! A sampler is enrolled by being registered. A plugin runs the suite from its own test:
//!
//! ```no_run
//! posterity_validate::Suite::new().only("my-sampler").run()?.assert_passed();
//! # Ok::<(), posterity_core::Error>(())
//! ```
//!
//! Any other method enrols the [`Checks`] that hold it against exact answers:
//!
//! ```
//! use posterity_core::rand::RngExt;
//! use posterity_validate::{Checks, Method, Suite, enrol};
//!
//! enrol! { Method::new("dice", dice) }
//!
//! fn dice(checks: &mut Checks) {
//!     checks.exact("closed form", 1e-12, || Ok([("mean", (1..=6).sum::<i32>() as f64 / 6.0, 3.5)]));
//!     checks.means("throws", [("mean", 3.5)], 100_000, |rng, values| {
//!         values[0] = rng.random_range(1..=6).into();
//!         Ok(())
//!     });
//! }
//!
//! Suite::new().only("dice").run()?.assert_passed();
//! # Ok::<(), posterity_core::Error>(())
//! ```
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
pub use report::{Mixing, Outcome, Report};
pub use significance::FALSE_ALARM_RATE;
pub use suite::{Method, Suite};
