//! The features as the design of a regression, whose sums give the likelihood of a whole matrix.

use std::sync::Arc;

use ndarray::{Array1, Array2};
use posterity_core::Result;
use posterity_distributions::InverseGamma;
use posterity_math::linalg::Cholesky;
use posterity_math::special::LN_SQRT_2PI;
use posterity_math::sums::dot;

use super::OFFSET_SPREAD;
use super::weights::Weights;
use crate::buffet::ln_pattern;

/// Column 0 is the offset's, which every row has, and the features follow.
#[derive(Clone)]
pub(super) struct Design {
    pub values: Arc<Array2<f64>>,
    pub columns: Vec<Arc<[bool]>>,
    /// How many rows have both of two columns.
    pub shared: Vec<Vec<f64>>,
    /// For each column, the sum of the rows that have it.
    sums: Vec<Array1<f64>>,
    squares: Array1<f64>,
}

/// A design at one weight ratio.
pub(super) struct Fit {
    rows: f64,
    precision: Cholesky,
    /// The sums whitened by the precision, by data column.
    whitened: Array2<f64>,
    /// For each data column, its squares that the features leave unexplained.
    pub residuals: Vec<f64>,
    /// The log determinant of a data column's covariance over its noise variance.
    ln_determinant: f64,
}

fn by_columns(values: &Array2<f64>) -> impl Iterator<Item = &[f64]> {
    values.columns().into_iter().map(|column| column.to_slice().expect("stored by columns"))
}

impl Design {
    pub fn new(values: Arc<Array2<f64>>, features: &[Vec<bool>]) -> Self {
        let squares = by_columns(&values).map(|column| dot(column, column)).collect();
        let mut design =
            Self { values, columns: Vec::new(), shared: Vec::new(), sums: Vec::new(), squares };
        design.push(&vec![true; design.rows()]);
        features.iter().for_each(|feature| design.push(feature));
        design
    }

    pub fn rows(&self) -> usize {
        self.values.nrows()
    }

    /// The number of features.
    pub fn count(&self) -> usize {
        self.columns.len() - 1
    }

    pub fn features(&self) -> Vec<Vec<bool>> {
        self.columns[1..].iter().map(|column| column.to_vec()).collect()
    }

    pub fn push(&mut self, column: &[bool]) {
        self.columns.push(column.into());
        let both = |other: &Arc<[bool]>| {
            other.iter().zip(column).map(|(a, b)| u32::from(a & b)).sum::<u32>()
        };
        let shared: Vec<f64> = self.columns.iter().map(|other| both(other).into()).collect();
        self.shared.iter_mut().zip(&shared).for_each(|(line, &count)| line.push(count));
        self.shared.push(shared);
        let mask: Vec<f64> = column.iter().map(|&has| has.into()).collect();
        self.sums.push(by_columns(&self.values).map(|values| dot(values, &mask)).collect());
    }

    pub fn by_columns(&self) -> Vec<&[f64]> {
        by_columns(&self.values).collect()
    }

    /// This design with the columns `removed` replaced by `added`.
    pub fn replacing(&self, removed: &[usize], added: &[&[bool]]) -> Self {
        let mut design = self.clone();
        for k in (1..self.columns.len()).rev().filter(|k| removed.contains(k)) {
            design.columns.remove(k);
            design.sums.remove(k);
            design.shared.remove(k);
            design.shared.iter_mut().for_each(|line| _ = line.remove(k));
        }
        added.iter().for_each(|column| design.push(column));
        design
    }

    /// The log of the prior density of the features as a set, up to a term in the concentration.
    pub fn ln_prior(&self, concentration: f64) -> f64 {
        self.columns[1..].iter().map(|column| concentration.ln() + ln_pattern(column)).sum()
    }

    pub fn fit(&self, ratio: f64) -> Result<Fit> {
        let size = self.columns.len();
        let spread = |k: usize| if k == 0 { OFFSET_SPREAD * ratio } else { ratio };
        let entry = |(i, j): (usize, usize)| {
            self.shared[i][j] + if i == j { spread(i).recip() } else { 0.0 }
        };
        let precision = Cholesky::new(
            Array2::from_shape_fn((size, size), entry).view(),
            "the weights' precision",
        )?;
        let mut whitened =
            Array2::from_shape_fn((self.squares.len(), size), |(j, k)| self.sums[k][j]);
        let lines = whitened.as_slice_mut().expect("a new array").chunks_mut(size);
        let residuals = lines
            .zip(&self.squares)
            .map(|(sums, all)| (all - precision.whiten(sums)).max(0.0))
            .collect();
        let ln_determinant =
            precision.ln_determinant() + (0..size).map(|k| spread(k).ln()).sum::<f64>();
        Ok(Fit { rows: self.rows() as f64, precision, whitened, residuals, ln_determinant })
    }
}

impl Fit {
    pub fn ln_likelihood(&self, noise_variances: &[f64]) -> f64 {
        let of_column = |(residual, variance): (&f64, &f64)| {
            -0.5 * (self.ln_determinant + residual / variance + self.rows * variance.ln())
                - self.rows * LN_SQRT_2PI
        };
        self.residuals.iter().zip(noise_variances).map(of_column).sum()
    }

    /// The posterior of each column's noise variance.
    pub fn noise(&self, prior: &InverseGamma) -> Result<Vec<InverseGamma>> {
        let [shape, scale] = prior.parameters();
        let of_column =
            |residual: &f64| InverseGamma::new(shape + 0.5 * self.rows, scale + 0.5 * residual);
        self.residuals.iter().map(of_column).collect()
    }

    /// The log likelihood with the noise integrated out, up to a constant.
    pub fn ln_evidence(&self, prior: &InverseGamma) -> Result<f64> {
        let of_column = |[shape, scale]: [f64; 2]| -0.5 * self.ln_determinant - shape * scale.ln();
        Ok(self.noise(prior)?.iter().map(|posterior| of_column(posterior.parameters())).sum())
    }

    pub fn weights(mut self) -> Weights {
        let lines =
            self.whitened.as_slice_mut().expect("a new array").chunks_mut(self.precision.dim());
        lines.for_each(|line| self.precision.solve_transposed(line));
        Weights::new(&self.precision.inverse(), self.whitened.t())
    }
}
