//! Gathers and scatters. Sorted or regular indices become runs, which use vector instructions and
//! spare a scatter from waiting on its own last store.

use posterity_math::simd::{LANES, Lanes, Simd};

use super::TILE;
use crate::graph::Shared;

/// Runs that are shorter than this on average are slower than single elements.
const SHORTEST_MEAN_RUN: usize = 8;

pub(super) struct IndexPlan {
    indices: Shared<u32>,
    /// The length of the vector that the indices point into.
    pub indexed_len: usize,
    /// The runs of each tile, or nothing for irregular indices.
    tiles: Vec<Vec<Run>>,
}

/// `len` indices from `index` on, which repeat or count up.
#[derive(Clone, Copy)]
struct Run {
    index: usize,
    len: usize,
    repeats: bool,
}

impl IndexPlan {
    pub fn new(indices: &Shared<u32>, indexed_len: usize) -> Self {
        let mut tiles: Vec<Vec<Run>> = indices.chunks(TILE).map(runs).collect();
        if tiles.iter().map(Vec::len).sum::<usize>() * SHORTEST_MEAN_RUN > indices.len() {
            tiles = Vec::new();
        }
        Self { indices: indices.clone(), indexed_len, tiles }
    }

    pub fn len(&self) -> usize {
        self.indices.len()
    }

    /// Fills the tile that starts at element `first`.
    #[inline(always)]
    pub fn gather(&self, first: usize, source: &[f64], mut tile: &mut [f64]) {
        let Some(runs) = self.tiles.get(first / TILE) else {
            return tile
                .iter_mut()
                .zip(&self.indices[first..])
                .for_each(|(out, &index)| *out = source[index as usize]);
        };
        for run in runs {
            let out = tile.split_off_mut(..run.len).expect("runs fill the tile");
            if run.repeats {
                out.fill(source[run.index])
            } else {
                out.copy_from_slice(&source[run.index..][..run.len])
            }
        }
    }

    /// Adds the tile that starts at element `first` to `sums`.
    #[inline(always)]
    pub fn scatter<S: Simd>(&self, simd: S, first: usize, mut tile: &[f64], sums: &mut [f64]) {
        let Some(runs) = self.tiles.get(first / TILE) else {
            return tile
                .iter()
                .zip(&self.indices[first..])
                .for_each(|(value, &index)| sums[index as usize] += value);
        };
        for run in runs {
            let (packs, rest) =
                tile.split_off(..run.len).expect("runs fill the tile").as_chunks::<LANES>();
            if run.repeats {
                let mut sum = Lanes::splat(simd, 0.0);
                for pack in packs {
                    sum = sum + Lanes::new(simd, *pack);
                }
                sums[run.index] += sum.sum() + rest.iter().sum::<f64>();
            } else {
                let (sum_packs, sum_rest) = sums[run.index..][..run.len].as_chunks_mut();
                for (sum, pack) in sum_packs.iter_mut().zip(packs) {
                    *sum = (Lanes::new(simd, *sum) + Lanes::new(simd, *pack)).pack();
                }
                sum_rest.iter_mut().zip(rest).for_each(|(sum, value)| *sum += value);
            }
        }
    }
}

fn runs(mut indices: &[u32]) -> Vec<Run> {
    let mut runs = Vec::new();
    while let Some(&index) = indices.first() {
        let repeats = indices.get(1) == Some(&index);
        let len = indices
            .iter()
            .zip(0..)
            .take_while(|&(&next, i)| next == index + if repeats { 0 } else { i })
            .count();
        runs.push(Run { index: index as usize, len, repeats });
        indices = &indices[len..];
    }
    runs
}
