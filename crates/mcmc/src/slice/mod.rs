//! Slice samplers, which never reject.

mod elliptical;
mod univariate;

pub use elliptical::{EllipticalSlice, EllipticalSliceState};
pub use univariate::{Expansion, Slice, SliceState};
