//! SVG plots of draws, and one self-contained HTML [`Report`].
//!
//! A plot's size does not grow with the number of draws, and names stay text whatever they hold.
//! Draws are indexed by chain and draw.
//!
//! ```
//! let draws = ndarray::Array2::from_shape_fn((2, 100), |(chain, draw)| ((chain + draw * draw) as f64).sin());
//! let svg = posterity_plot::trace("theta", draws.view())?;
//! assert!(svg.to_string().starts_with("<svg"));
//! # Ok::<(), posterity_core::Error>(())
//! ```

mod axis;
mod canvas;
mod chains;
mod densities;
mod forest;
mod report;
mod scatter;
mod smooth;

pub use canvas::Svg;
pub use chains::{autocorrelation, rank, trace};
pub use densities::{density, energy, predictive_check};
pub use forest::forest;
pub use report::Report;
pub use scatter::{pair, pareto_k};
