//! Covariance matrices and their derivatives, a tile at a time. No derivative is ever stored.

use posterity_math::linalg::Matrix;
use posterity_math::simd::{LANES, Pack};

use super::factor::{Pairs, TILE};
use super::{Bound, Shape, Tree};
use crate::gp::points::Points;

/// A kernel at some values of its hyperparameters. The last value of a model is its noise sd.
#[derive(Clone, Copy)]
pub(in crate::gp) struct At<'a> {
    pub kernel: &'a Bound,
    pub values: &'a [f64],
    /// The share of itself that is added to the diagonal of a matrix that will be factorised.
    pub jitter: f64,
}

fn combine(output: &mut [Pack], other: &[Pack], operation: impl Fn(f64, f64) -> f64) {
    let pairs = output.as_flattened_mut().iter_mut().zip(other.as_flattened());
    pairs.for_each(|(to, &from)| *to = operation(*to, from));
}

impl At<'_> {
    fn tile(self, tree: &Tree<usize>, pairs: Pairs, output: &mut [Pack]) {
        let members = match tree {
            &Tree::Leaf(index) => {
                return self.kernel.factors[index].values(self.values, pairs, output);
            }
            Tree::Sum(members) | Tree::Product(members) => members,
        };
        self.tile(&members[0], pairs, output);
        let other = &mut [[0.0; LANES]; TILE][..output.len()];
        for member in &members[1..] {
            self.tile(member, pairs, other);
            match tree {
                Tree::Sum(_) => combine(output, other, |a, b| a + b),
                _ => combine(output, other, |a, b| a * b),
            }
        }
    }

    fn contract_tile(
        self,
        tree: &Tree<usize>,
        pairs: Pairs,
        weights: &[Pack],
        gradient: &mut [f64],
    ) {
        match tree {
            &Tree::Leaf(index) => {
                self.kernel.factors[index].contract(self.values, pairs, weights, gradient);
            }
            Tree::Sum(terms) => {
                terms.iter().for_each(|term| self.contract_tile(term, pairs, weights, gradient));
            }
            Tree::Product(factors) => {
                let mut values = vec![[[0.0; LANES]; TILE]; factors.len()];
                for (factor, values) in factors.iter().zip(&mut values) {
                    self.tile(factor, pairs, &mut values[..weights.len()]);
                }
                for (i, factor) in factors.iter().enumerate() {
                    let own = &mut [[0.0; LANES]; TILE][..weights.len()];
                    own.copy_from_slice(weights);
                    for others in values[..i].iter().chain(&values[i + 1..]) {
                        combine(own, others, |a, b| a * b);
                    }
                    self.contract_tile(factor, pairs, own, gradient);
                }
            }
        }
    }

    fn run(self, pairs: Pairs, output: &mut [Pack]) {
        for (first, output) in (pairs.first..).step_by(TILE).zip(output.chunks_mut(TILE)) {
            self.tile(&self.kernel.tree, Pairs { first, ..pairs }, output);
        }
    }

    fn contract_run(self, pairs: Pairs, weights: &[Pack], gradient: &mut [f64]) {
        for (first, weights) in (pairs.first..).step_by(TILE).zip(weights.chunks(TILE)) {
            self.contract_tile(&self.kernel.tree, Pairs { first, ..pairs }, weights, gradient);
        }
    }

    /// Writes the covariance of `points` with the `other` point, which is none of them.
    pub fn column(self, points: &Points, other: &[f64], output: &mut [Pack]) {
        self.run(Pairs { points, first: 0, other, same: None }, output);
    }

    /// Writes the covariance of `points`, by rows, with those of `others` in `range`.
    pub fn cross(
        self,
        points: &Points,
        others: &Points,
        range: std::ops::Range<usize>,
        output: &mut Matrix,
    ) {
        output.reshape(points.len(), range.len());
        for (j, other) in range.enumerate() {
            self.column(points, &others.row(other), output.packs_mut(j));
        }
    }

    /// Writes the symmetric covariance of `points`, with the jitter.
    pub fn gram(self, points: &Points, output: &mut Matrix) {
        output.reshape(points.len(), points.len());
        for j in 0..points.len() {
            let pairs = Pairs { points, first: j / LANES, other: &points.row(j), same: Some(j) };
            self.run(pairs, &mut output.packs_mut(j)[pairs.first..]);
            output.column_mut(j)[j] *= 1.0 + self.jitter;
        }
    }

    /// Adds to `gradient` that of the sum of `weights` times a [`column`](Self::column).
    pub fn contract_column(
        self,
        points: &Points,
        other: &[f64],
        weights: &mut [Pack],
        gradient: &mut [f64],
    ) {
        weights.as_flattened_mut()[points.len()..].fill(0.0);
        self.contract_run(Pairs { points, first: 0, other, same: None }, weights, gradient);
    }

    /// Adds to `gradient` that of half the sum of the symmetric `weights` times the
    /// [`gram`](Self::gram) matrix. `finish(j, column)` first rewrites each column of the weights
    /// from the diagonal down, while it is in the cache. The weights are spoilt.
    pub fn contract_gram(
        self,
        points: &Points,
        weights: &mut Matrix,
        gradient: &mut [f64],
        mut finish: impl FnMut(usize, &mut [f64]),
    ) {
        for j in 0..points.len() {
            let pairs = Pairs { points, first: j / LANES, other: &points.row(j), same: Some(j) };
            finish(j, &mut weights.column_mut(j)[j..]);
            let flat = weights.packs_mut(j).as_flattened_mut();
            flat[pairs.first * LANES..j].fill(0.0);
            flat[points.len()..].fill(0.0);
            flat[j] *= 0.5 * (1.0 + self.jitter);
            self.contract_run(pairs, &weights.packs_mut(j)[pairs.first..], gradient);
        }
    }

    fn is_stationary(self) -> bool {
        let moves = |shape: &Shape| matches!(shape, Shape::Linear | Shape::Custom(_));
        !self.kernel.factors.iter().any(|factor| moves(&factor.shape))
    }

    /// The variance at each of `points`.
    pub fn diagonal(self, points: &Points) -> Vec<f64> {
        let at = |j: usize| {
            let mut pack = [[0.0; LANES]];
            self.run(
                Pairs { points, first: j / LANES, other: &points.row(j), same: Some(j) },
                &mut pack,
            );
            pack[0][j % LANES]
        };
        if self.is_stationary() && points.len() > 0 {
            return vec![at(0); points.len()];
        }
        (0..points.len()).map(at).collect()
    }

    /// Adds to `gradient` that of the sum of the variance at each point `j` times `weight(j)`.
    pub fn contract_diagonal(
        self,
        points: &Points,
        weight: impl Fn(usize) -> f64,
        gradient: &mut [f64],
    ) {
        let mut at = |j: usize, weight: f64| {
            let mut pack = [[0.0; LANES]];
            pack[0][j % LANES] = weight;
            let pairs = Pairs { points, first: j / LANES, other: &points.row(j), same: Some(j) };
            self.contract_run(pairs, &pack, gradient);
        };
        if self.is_stationary() {
            return at(0, (0..points.len()).map(weight).sum());
        }
        (0..points.len()).for_each(|j| at(j, weight(j)));
    }

    pub fn noise_variance(self) -> f64 {
        self.values[self.values.len() - 1].powi(2)
    }
}
