//! Data laid out for the vector kernels.

use ndarray::ArrayView2;
use posterity_core::{Error, Result};
use posterity_math::simd::{Buffer, LANES, Pack};

use super::units::Units;

/// The packs of one column of a tile.
pub(super) const PACKS: usize = 8;
pub(super) const TILE_ROWS: usize = PACKS * LANES;

/// One number for each row of a tile.
pub(super) type Strip = [Pack; PACKS];

pub(super) fn strips(buffer: &Buffer) -> &[Strip] {
    buffer.packs().as_chunks().0
}

pub(super) fn strips_mut(buffer: &mut Buffer) -> &mut [Strip] {
    buffer.packs_mut().as_chunks_mut().0
}

/// Standardised rows in tiles that fit the cache. The last is padded with rows of no weight.
#[derive(Debug)]
pub(super) struct Rows {
    pub dim: usize,
    pub count: usize,
    /// For each tile, a strip of each column and then one of weights.
    values: Buffer,
}

impl Rows {
    /// The rows of `data` that `order` lists.
    pub fn new(
        data: ArrayView2<f64>,
        weights: Option<&[f64]>,
        order: impl ExactSizeIterator<Item = usize>,
        units: &Units,
    ) -> Result<Self> {
        let (dim, count) = (units.dim(), order.len());
        if data.ncols() != dim {
            return Err(Error::Shape(format!("{} columns for a mixture of {dim}", data.ncols())));
        }
        let mut values = Buffer::zeros(count.next_multiple_of(TILE_ROWS) * (dim + 1));
        for (at, i) in order.enumerate() {
            let cells = &mut values[at / TILE_ROWS * TILE_ROWS * (dim + 1) + at % TILE_ROWS..];
            for (j, &value) in data.row(i).iter().enumerate() {
                cells[j * TILE_ROWS] = units.standardise(value, i, j)?;
            }
            cells[dim * TILE_ROWS] = weights.map_or(1.0, |weights| weights[i]);
        }
        Ok(Self { dim, count, values })
    }

    pub fn tiles(&self) -> usize {
        self.count.div_ceil(TILE_ROWS)
    }

    /// The columns of a tile, and its weights.
    #[inline(always)]
    pub fn tile(&self, index: usize) -> (&[Strip], &Strip) {
        let all = &strips(&self.values)[index * (self.dim + 1)..];
        (&all[..self.dim], &all[self.dim])
    }

    /// The total weight of some tiles.
    pub fn weight(&self, tiles: std::ops::Range<usize>) -> f64 {
        tiles.map(|index| self.tile(index).1.as_flattened().iter().sum::<f64>()).sum()
    }
}
