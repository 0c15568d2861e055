#![cfg_attr(feature = "mpi", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "mpi"), doc = "This crate is empty without its feature `mpi`.")]
#![cfg(feature = "mpi")]

mod ranks;
mod sharded;

pub use posterity_core::{Error, Result};
pub use ranks::{Ranks, run};
pub use sharded::Sharded;
