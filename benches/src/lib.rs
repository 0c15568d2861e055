//! The harness of `cargo xtask bench SUITE`. Each suite is one binary under `src/bin`.
//!
//! ```no_run
//! use posterity_benches::{Case, Group, Python, Result, Suite, seconds_per_call};
//!
//! fn main() -> Result {
//!     let python = Python::with("sorting", &["numpy==2.6.*"])?;
//!     let mut suite = Suite::start();
//!     suite.case("a million values", Group::Headline, || {
//!         let values: Vec<u32> = (0..1_000_000).rev().collect();
//!         let ours = seconds_per_call(|| values.clone().sort_unstable());
//!         let numpy: f64 = python.call("sorting.py", &values)?;
//!         Ok(Case::cost("ms", 1e3 * ours).peer("NumPy", 1e3 * numpy))
//!     })?;
//!     suite.finish()
//! }
//! ```

mod peers;
#[cfg(feature = "posteriordb")]
mod posteriors;
mod report;
#[cfg(feature = "gradients")]
mod stan;
mod timing;

pub use peers::{CmdStan, Python, bracketed, peers_folder};
#[cfg(feature = "posteriordb")]
pub use posteriors::{Data, Posterior, Reference};
pub use report::{Case, Group, Suite};
#[cfg(feature = "gradients")]
pub use stan::{Foreign, Program, Stan, Stanli};
pub use timing::{cpu_seconds, geometric_mean, median, peak_bytes, seconds_per_call};

/// The result of a benchmark.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
