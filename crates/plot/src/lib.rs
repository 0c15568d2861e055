#![doc = include_str!("../README.md")]

mod axis;
mod band;
mod canvas;
mod chains;
mod densities;
mod forest;
mod groups;
mod report;
mod scatter;
mod smooth;

pub use band::band;
pub use canvas::Svg;
pub use chains::{autocorrelation, rank, trace};
pub use densities::{density, energy, predictive_check};
pub use forest::forest;
pub use groups::{clusters, heat_map};
pub use ndarray;
pub use posterity_core::{Error, Result};
pub use report::{Page, Report};
pub use scatter::{pair, pareto_k};
