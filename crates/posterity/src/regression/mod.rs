//! Regression from a formula and a table.

#[allow(dead_code)]
mod design;
mod family;
mod formula;
mod suggest;
mod table;

pub use design::{Design, Rows};
pub use family::Family;
pub use formula::Formula;
pub use table::{DateOrder, DecimalMark, ReadOptions, Table};
