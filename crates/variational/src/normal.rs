//! The normal distributions that approximate a target. Points are rows.

use std::f64::consts::TAU;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use posterity_core::ChainRng;
use posterity_math::Real;
use posterity_math::linalg::Cholesky;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::tails::Tails;

/// The law of `mean + scales ∘ (W z)` for standard `z`.
#[derive(Clone, Debug)]
pub(crate) struct Normal {
    pub mean: Array1<f64>,
    /// About the standard deviation of each coordinate, given all others.
    pub scales: Array1<f64>,
    pub mixing: Mixing,
}

/// The matrix `W`.
#[derive(Clone, Debug)]
pub(crate) enum Mixing {
    Identity,
    Dense {
        matrix: Array2<f64>,
        ln_determinant: f64,
    },
    /// `factor` within the span of the orthonormal rows of `basis`, and the identity outside it.
    LowRank {
        basis: Array2<f64>,
        factor: Cholesky,
    },
}

/// Applies `matrix` to the part of each row that lies in the span of `basis`.
fn within(basis: &Array2<f64>, matrix: ArrayView2<f64>, rows: ArrayView2<f64>) -> Array2<f64> {
    let part = rows.dot(&basis.t());
    (part.dot(&matrix.t()) - part).dot(basis) + rows
}

impl Normal {
    pub fn dim(&self) -> usize {
        self.mean.len()
    }

    /// How far from the mean each row of standard scores lies.
    pub fn offsets(&self, scores: ArrayView2<f64>) -> Array2<f64> {
        let mixed = match &self.mixing {
            Mixing::Identity => scores.to_owned(),
            Mixing::Dense { matrix, .. } => scores.dot(&matrix.t()),
            Mixing::LowRank { basis, factor } => within(basis, factor.lower().view(), scores),
        };
        mixed * &self.scales
    }

    pub fn points(&self, scores: ArrayView2<f64>) -> Array2<f64> {
        self.offsets(scores) + &self.mean
    }

    /// Turns gradients with respect to a point into gradients with respect to its scores.
    pub fn pull_back(&self, gradients: ArrayView2<f64>) -> Array2<f64> {
        let scaled = &gradients * &self.scales;
        match &self.mixing {
            Mixing::Identity => scaled,
            Mixing::Dense { matrix, .. } => scaled.dot(matrix),
            Mixing::LowRank { basis, factor } => within(basis, factor.lower().t(), scaled.view()),
        }
    }

    /// `ln |det W|`.
    pub fn ln_mixing(&self) -> f64 {
        match &self.mixing {
            Mixing::Identity => 0.0,
            Mixing::Dense { ln_determinant, .. } => *ln_determinant,
            Mixing::LowRank { factor, .. } => 0.5 * factor.ln_determinant(),
        }
    }

    /// The negative of the log density at the mean.
    pub fn ln_normaliser(&self) -> f64 {
        let ln_scales: f64 = self.scales.iter().map(|scale| scale.ln()).sum();
        self.ln_mixing() + ln_scales + 0.5 * self.dim() as f64 * TAU.ln()
    }

    pub fn entropy(&self) -> f64 {
        self.ln_normaliser() + 0.5 * self.dim() as f64
    }

    /// The log density at the points that have these `scores`.
    pub fn ln_densities(&self, scores: ArrayView2<f64>, tails: Tails) -> Array1<f64> {
        tails.ln_kernels(scores) - self.ln_normaliser()
    }

    /// The inverse of [`points`](Self::points), which only the parts of a mixture need.
    pub fn scores(&self, points: ArrayView2<f64>) -> Array2<f64> {
        let scaled = (&points - &self.mean) / &self.scales;
        match &self.mixing {
            Mixing::Identity => scaled,
            Mixing::LowRank { basis, factor } => {
                within(basis, factor.inverse_factor().lower().view(), scaled.view())
            }
            Mixing::Dense { .. } => unreachable!("a dense normal is never mixed with others"),
        }
    }

    pub fn covariance(&self) -> Array2<f64> {
        let root = self.offsets(Array2::eye(self.dim()).view());
        root.t().dot(&root)
    }
}

/// The log density at each of `points` of a mixture of shares and normals.
pub(crate) fn ln_mixture(
    parts: &[(f64, Normal)],
    points: ArrayView2<f64>,
    tails: Tails,
) -> Array1<f64> {
    let mut sums = Array1::from_elem(points.nrows(), f64::NEG_INFINITY);
    for (share, part) in parts {
        let terms = part.ln_densities(part.scores(points).view(), tails) + share.ln();
        sums.zip_mut_with(&terms, |sum, &term| *sum = sum.ln_add_exp(term));
    }
    sums
}

pub(crate) fn standard_scores(rows: usize, dim: usize, rng: &mut ChainRng) -> Array2<f64> {
    Array2::from_shape_simple_fn((rows, dim), || rng.sample(StandardNormal))
}

/// An orthonormal basis, as rows, of the span of `vectors`, which have length `dim`.
pub(crate) fn orthonormal<'a>(
    vectors: impl ExactSizeIterator<Item = ArrayView1<'a, f64>>,
    dim: usize,
) -> Array2<f64> {
    let (mut basis, mut rank) = (Array2::zeros((vectors.len().min(dim), dim)), 0);
    for vector in vectors {
        if rank == dim {
            break;
        }
        let (earlier, mut rest) = basis.view_mut().split_at(Axis(0), rank);
        let mut row = rest.row_mut(0);
        row.assign(&vector);
        let whole = row.dot(&row).sqrt();
        let mut length = whole;
        // A second sweep removes what the first left by rounding, if that can matter.
        for _ in 0..2 {
            for other in earlier.outer_iter() {
                let overlap = row.dot(&other);
                row.scaled_add(-overlap, &other);
            }
            length = row.dot(&row).sqrt();
            if length > 1e-3 * whole {
                break;
            }
        }
        if length > 1e-8 * whole {
            row /= length;
            rank += 1;
        }
    }
    basis.slice_move(s![..rank, ..])
}

/// A vector as a matrix of one row.
pub(crate) fn as_row(vector: &[f64]) -> ArrayView2<'_, f64> {
    ArrayView1::from(vector).insert_axis(Axis(0))
}
