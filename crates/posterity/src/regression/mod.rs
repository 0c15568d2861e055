//! Regression from a formula and a table.
//!
//! ```
//! use posterity::regression::{Family, Regression, Table};
//!
//! let table = Table::new()
//!     .with_numbers("dose", [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])?
//!     .with_numbers("growth", [1.1, 2.9, 5.2, 6.8, 9.1, 11.2, 12.8, 15.1])?;
//! let regression = Regression::from_formula("growth ~ dose", &table, Family::Gaussian)?;
//! let fit = posterity::fit(&regression).run()?;
//! assert!((fit.summary().get("dose")?.mean - 2.0).abs() < 0.02);
//!
//! let new = Table::new().with_numbers("dose", [10.0])?;
//! let predictions = regression.predict(fit.draws(), &new, 1)?;
//! assert!((predictions[0].mean - 21.0).abs() < 0.1);
//! # Ok::<(), posterity::Error>(())
//! ```

mod design;
mod exact;
mod family;
mod formula;
mod gp;
mod model;
mod predict;
mod prior;
mod suggest;
mod table;

pub use design::{Design, Rows};
pub use exact::Exact;
pub use family::Family;
pub use formula::Formula;
pub use gp::GpRegression;
pub use model::Regression;
pub use predict::Prediction;
pub use prior::{Prior, PriorInUse};
pub use table::{DateOrder, DecimalMark, ReadOptions, Table};
