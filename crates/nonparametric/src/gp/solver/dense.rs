//! Exact regression by a Cholesky factor of the whole covariance.

use posterity_math::linalg::Matrix;
use posterity_math::special::LN_SQRT_2PI;
use posterity_math::sums::dot;

use super::projection::Projection;
use super::{Data, Moments, left_out};
use crate::gp::kernel::At;

#[derive(Clone, Debug, Default)]
pub(in crate::gp) struct Dense {
    factor: Matrix,
    /// `K⁻¹ y`.
    weights: Matrix,
    /// Only a gradient needs this second matrix.
    scratch: Matrix,
}

impl Dense {
    pub fn evaluate(
        &mut self,
        at: At,
        data: &Data,
        gradient: Option<&mut [f64]>,
        threads: usize,
    ) -> Option<f64> {
        let noise = |i| at.noise_variance() * data.noise_ratio(i);
        at.gram(&data.points, &mut self.factor);
        (0..data.len()).for_each(|i| self.factor.column_mut(i)[i] += noise(i));
        let ln_evidence = self.factor.factorise(threads).then(|| self.solve(data))?;
        if let Some(gradient) = gradient {
            self.factor.invert(&mut self.scratch, threads);
            let (weights, mut by_noise) = (self.weights.column(0), 0.0);
            at.contract_gram(&data.points, &mut self.factor, gradient, |j, column| {
                for (entry, weight) in column.iter_mut().zip(&weights[j..]) {
                    *entry = weight * weights[j] - *entry;
                }
                by_noise += column[0] * noise(j);
            });
            gradient[gradient.len() - 1] += by_noise;
        }
        Some(ln_evidence)
    }

    fn solve(&mut self, data: &Data) -> f64 {
        self.weights = Matrix::from_fn(data.len(), 1, |i, _| data.targets[i]);
        self.factor.solve(&mut self.weights);
        let squares = dot(self.weights.column(0), self.weights.column(0));
        self.factor.solve_transposed(&mut self.weights);
        -0.5 * squares - self.factor.ln_determinant() - data.len() as f64 * LN_SQRT_2PI
    }

    /// The solver for `data`, whose last point is new, by one more row of the factor.
    pub fn bordered(&self, at: At, data: &Data) -> Option<(Self, f64)> {
        let last = data.len() - 1;
        let mut whole = Matrix::default();
        at.cross(&data.points, &data.points, last..last + 1, &mut whole);
        let mut row = Matrix::from_fn(last, 1, |i, _| whole.column(0)[i]);
        self.factor.solve(&mut row);
        let variance = at.diagonal(&data.points.select(&[last]))[0] * (1.0 + at.jitter)
            + at.noise_variance() * data.noise_ratio(last);
        let pivot = variance - dot(row.column(0), row.column(0));
        (pivot > 2.0 * data.len() as f64 * f64::EPSILON * variance).then(|| {
            let mut factor = Matrix::zeros(last + 1, last + 1);
            for (j, &entry) in row.column(0).iter().enumerate() {
                factor.column_mut(j)[j..last].copy_from_slice(&self.factor.column(j)[j..]);
                factor.column_mut(j)[last] = entry;
            }
            factor.column_mut(last)[last] = pivot.sqrt();
            let mut solver = Self { factor, ..Self::default() };
            let ln_evidence = solver.solve(data);
            (solver, ln_evidence)
        })
    }

    pub(super) fn projection<'a>(&'a self, data: &'a Data) -> Projection<'a> {
        let (basis, weights) = (&data.points, self.weights.column(0));
        Projection { basis, weights, scales: None, factor: &self.factor, inner: None }
    }

    pub fn leave_one_out(&self, data: &Data, threads: usize) -> Vec<Moments> {
        let mut inverse = Matrix::default();
        self.factor.invert_factor(&mut inverse, threads);
        let precision = |j: usize| dot(&inverse.column(j)[j..], &inverse.column(j)[j..]);
        let weights = self.weights.column(0);
        (0..data.len()).map(|j| left_out(data.targets[j], weights[j], precision(j))).collect()
    }
}
