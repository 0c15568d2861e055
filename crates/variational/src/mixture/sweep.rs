//! The E-step that EM and variational Bayes share: one pass that shares each row out among the
//! components and sums their moments, with no table of responsibilities.

use std::ops::Range;

use ndarray::{Array1, Array2, Axis, aview1};
use posterity_math::simd::{Buffer, LANES, Lanes, Pack, Simd};
use posterity_math::{Real, vectorize};
use posterity_runner::map_on_threads;

use super::kernels::{BLOCK, Bell, add_products, add_squares, place, share_out, weigh, weigh_row};
use super::rows::{PACKS, Rows, Strip, TILE_ROWS, strips, strips_mut};

/// The weighted moments of one component's rows.
#[derive(Clone, Debug)]
pub(super) struct Moments {
    pub count: f64,
    pub mean: Array1<f64>,
    /// The sum of products about the mean: a square, or only its diagonal as one row.
    pub scatter: Array2<f64>,
}

impl Moments {
    pub fn scale(&mut self, multiple: f64) {
        self.count *= multiple;
        self.scatter *= multiple;
    }

    pub fn absorb(&mut self, other: &Self) {
        let total = self.count + other.count;
        if other.count > 0.0 {
            let gap = &other.mean - &self.mean;
            self.scatter += &other.scatter;
            add_outer(&mut self.scatter, self.count * (other.count / total), &gap);
            self.mean.scaled_add(other.count / total, &gap);
            self.count = total;
        }
    }

    /// From what a kernel summed about `centre`.
    fn from_sums(sums: &[Pack], centre: &[f64], is_dense: bool) -> Self {
        let (dim, total) = (centre.len(), |at: usize| sums[at].iter().sum::<f64>());
        let count = total(0);
        let first = |j: usize| total(if is_dense { place(j + 1, 0) } else { 1 + 2 * j });
        let shift =
            Array1::from_shape_fn(dim, |j| if count > 0.0 { first(j) / count } else { 0.0 });
        let mut scatter = Array2::zeros((if is_dense { dim } else { 1 }, dim));
        for i in 0..dim {
            if !is_dense {
                scatter[[0, i]] = total(2 + 2 * i);
            }
            for j in (0..=i).filter(|_| is_dense) {
                let product = total(place(i + 1, j + 1));
                (scatter[[i, j]], scatter[[j, i]]) = (product, product);
            }
        }
        add_outer(&mut scatter, -count, &shift);
        Self { count, mean: shift + aview1(centre), scatter }
    }
}

/// Adds `weight × vector vectorᵀ` to a scatter of either shape.
pub(super) fn add_outer(scatter: &mut Array2<f64>, weight: f64, vector: &Array1<f64>) {
    let is_dense = scatter.nrows() > 1;
    for (mut row, own) in scatter.axis_iter_mut(Axis(0)).zip(vector) {
        row.zip_mut_with(vector, |sum, x| *sum += weight * (x * if is_dense { own } else { x }));
    }
}

/// Passes over rows.
#[derive(Clone, Copy)]
pub(super) struct Sweeper<'a> {
    pub rows: &'a Rows,
    pub is_dense: bool,
    pub threads: usize,
}

impl Sweeper<'_> {
    /// The weighted sum over `tiles` of the log of the sum of `bells`, and each one's moments.
    pub fn sweep(&self, bells: &[Bell], tiles: Range<usize>) -> (f64, Vec<Moments>) {
        /// About a millisecond of work, in products.
        const CHUNK_WORK: usize = 20_000_000;
        let dim = self.rows.dim;
        let work = TILE_ROWS * bells.len() * (30 + dim * if self.is_dense { dim } else { 4 });
        // The chunks do not depend on the number of threads, so neither does any bit of the result.
        let chunks = (tiles.len() / (CHUNK_WORK / work).max(64)).clamp(1, 64);
        let bound = |chunk: usize| tiles.start + chunk * tiles.len() / chunks;
        let parts = map_on_threads(0..chunks, self.threads, |chunk| {
            self.sweep_chunk(bells, bound(chunk)..bound(chunk + 1))
        });
        let joined = parts.into_iter().reduce(|(total, mut moments), (more, others)| {
            moments.iter_mut().zip(&others).for_each(|(own, other)| own.absorb(other));
            (total + more, moments)
        });
        joined.expect("there is a chunk")
    }

    fn sweep_chunk(&self, bells: &[Bell], tiles: Range<usize>) -> (f64, Vec<Moments>) {
        let mut sums = Sums::new(bells.iter().map(|bell| &bell.mean[..]).collect(), self.is_dense);
        let (mut roots, mut ln_totals) = (Buffer::zeros(bells.len() * TILE_ROWS), Strip::default());
        let roots = strips_mut(&mut roots);
        let total = vectorize!(simd => {
            let mut total = Lanes::splat(simd, 0.0);
            for index in tiles {
                let (columns, weights) = self.rows.tile(index);
                for (bell, distances) in bells.iter().zip(roots.iter_mut()) {
                    bell.distances(simd, columns, distances);
                }
                share_out(simd, bells, roots, weights, &mut ln_totals);
                for t in 0..PACKS {
                    total = Lanes::new(simd, ln_totals[t]).times_plus(Lanes::new(simd, weights[t]), total);
                }
                sums.add(simd, columns, roots);
            }
            total.sum()
        });
        (total, sums.finish())
    }

    /// The moments of `count` components that own the first rows as `labels` says.
    pub fn of_labels(&self, labels: &[usize], count: usize) -> Vec<Moments> {
        let mut roots = Buffer::zeros(count * TILE_ROWS);
        let roots = strips_mut(&mut roots);
        let mut about = |centres: Vec<&[f64]>| {
            let mut sums = Sums::new(centres, self.is_dense);
            for (index, labels) in labels.chunks(TILE_ROWS).enumerate() {
                let (columns, weights) = self.rows.tile(index);
                roots.fill(Strip::default());
                for (i, &label) in labels.iter().enumerate() {
                    roots[label][i / LANES][i % LANES] = weights[i / LANES][i % LANES].sqrt();
                }
                vectorize!(simd => sums.add(simd, columns, roots));
            }
            sums.finish()
        };
        // The second pass is about the means, where nothing cancels.
        let rough = about(vec![&vec![0.0; self.rows.dim]; count]);
        about(rough.iter().map(|moments| moments.mean.as_slice().expect("owned")).collect())
    }
}

/// Each component's running sums, about a centre near its mean.
struct Sums<'a> {
    centres: Vec<&'a [f64]>,
    is_dense: bool,
    /// The packs of one component.
    stride: usize,
    sums: Buffer,
    scratch: Buffer,
    /// For wide data, each component's tile of gathered rows and how many it holds.
    gathered: Vec<(Buffer, usize)>,
}

/// From this many columns the products of a row cost far more than moving it, so the few rows of a
/// tile that a component has any share in are gathered into a tile of its own.
const WIDE: usize = 32;

impl<'a> Sums<'a> {
    fn new(centres: Vec<&'a [f64]>, is_dense: bool) -> Self {
        let dim = centres[0].len();
        let side = (dim + 1).next_multiple_of(BLOCK);
        let stride = if is_dense { place(side, 0) } else { 1 + 2 * dim };
        let sums = Buffer::zeros(centres.len() * stride * LANES);
        let scratch = Buffer::zeros(side * TILE_ROWS);
        let gatherers = if is_dense && dim >= WIDE { centres.len() } else { 0 };
        let gathered = (0..gatherers).map(|_| (scratch.clone(), 0)).collect();
        Self { centres, is_dense, stride, sums, scratch, gathered }
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, columns: &[Strip], roots: &[Strip]) {
        let all = self.sums.packs_mut().chunks_exact_mut(self.stride);
        for (k, ((sums, centre), roots)) in all.zip(&self.centres).zip(roots).enumerate() {
            let shared =
                roots.as_flattened().iter().copied().enumerate().filter(|own| own.1 != 0.0);
            match self.gathered.get_mut(k) {
                Some((tile, held)) if shared.clone().count() <= TILE_ROWS / 2 => {
                    for row in shared {
                        weigh_row(columns, centre, row, strips_mut(tile), *held);
                        *held = (*held + 1) % TILE_ROWS;
                        if *held == 0 {
                            add_products(simd, strips(tile), sums);
                        }
                    }
                }
                _ if self.is_dense => {
                    weigh(simd, columns, centre, roots, strips_mut(&mut self.scratch));
                    add_products(simd, strips(&self.scratch), sums);
                }
                _ => add_squares(simd, columns, centre, roots, sums),
            }
        }
    }

    fn finish(mut self) -> Vec<Moments> {
        let all = self.sums.packs_mut().chunks_exact_mut(self.stride);
        for (sums, (tile, held)) in all.zip(&mut self.gathered) {
            tile.chunks_mut(TILE_ROWS).for_each(|strip| strip[*held..].fill(0.0));
            vectorize!(simd => add_products(simd, strips(tile), sums));
        }
        let all = self.sums.packs().chunks_exact(self.stride).zip(&self.centres);
        all.map(|(sums, centre)| Moments::from_sums(sums, centre, self.is_dense)).collect()
    }
}
