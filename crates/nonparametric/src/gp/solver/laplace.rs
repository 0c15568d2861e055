//! Binary classification: a normal approximation at the mode of the latent log odds.
//!
//! With `W` the likelihood's curvature there, all goes through `B = I + W^½ K W^½`, which is well
//! conditioned even where `K` is singular (Rasmussen and Williams, 2006, chapters 3 and 5).

use ndarray::{Array1, aview1};
use posterity_math::Real;
use posterity_math::linalg::Matrix;
use posterity_math::sums::dot;

use super::Data;
use super::projection::Projection;
use crate::gp::kernel::At;

const MOST_STEPS: usize = 200;

#[derive(Clone, Debug, Default)]
pub(in crate::gp) struct Laplace {
    /// The factor of `B`.
    factor: Matrix,
    /// `K⁻¹ f` at the mode `f`.
    weights: Vec<f64>,
    /// `W^½`.
    roots: Vec<f64>,
}

/// A symmetric matrix times a vector.
fn times(matrix: &Matrix, vector: &Array1<f64>) -> Array1<f64> {
    let mut product = Array1::zeros(vector.len());
    for (j, &entry) in vector.iter().enumerate() {
        let (column, below) = (&matrix.column(j)[j..], ndarray::s![j + 1..]);
        product[j] += column[0] * entry + aview1(&column[1..]).dot(&vector.slice(below));
        product.slice_mut(below).scaled_add(entry, &aview1(&column[1..]));
    }
    product
}

impl Laplace {
    /// `v - W^½ B⁻¹ W^½ K v`, which is `(I + W K)⁻¹ v`.
    fn damp(&self, gram: &Matrix, vector: Array1<f64>) -> Array1<f64> {
        let spread = times(gram, &vector);
        let mut solved = Matrix::from_fn(vector.len(), 1, |i, _| self.roots[i] * spread[i]);
        self.factor.solve(&mut solved);
        self.factor.solve_transposed(&mut solved);
        vector - &aview1(solved.column(0)) * &aview1(&self.roots)
    }

    pub fn evaluate(
        &mut self,
        at: At,
        data: &Data,
        gradient: Option<&mut [f64]>,
        threads: usize,
    ) -> Option<f64> {
        let (count, labels, mut gram) = (data.len(), aview1(&data.targets), Matrix::default());
        at.gram(&data.points, &mut gram);
        let height = |weights: &Array1<f64>, latent: &Array1<f64>| {
            let terms = latent.iter().zip(labels).map(|(f, y)| ((1.0 - 2.0 * y) * f).softplus());
            -0.5 * weights.dot(latent) - terms.sum::<f64>()
        };
        let (mut weights, mut latent) = (Array1::zeros(count), Array1::<f64>::zeros(count));
        self.factor.reshape(count, count);
        for step in 0.. {
            self.roots = latent.iter().map(|f| (f.sigmoid() * (-f).sigmoid()).sqrt()).collect();
            for (j, root) in self.roots.iter().enumerate() {
                let entries = gram.column(j)[j..].iter().zip(&self.roots[j..]);
                let column = &mut self.factor.column_mut(j)[j..];
                column.iter_mut().zip(entries).for_each(|(to, (k, other))| *to = root * k * other);
                column[0] += 1.0;
            }
            (step < MOST_STEPS && self.factor.factorise(threads)).then_some(())?;
            let slope = &labels - &latent.mapv(Real::sigmoid) - &weights;
            let change = self.damp(&gram, slope.clone());
            let shift = times(&gram, &change);
            // Newton's step promises half of this.
            let promise = slope.dot(&shift);
            if promise < 1e-18 * count as f64 {
                break;
            }
            let (before, mut share) = (height(&weights, &latent), 1.0);
            let trial = |share: f64| (&weights + &change * share, &latent + &shift * share);
            while promise > 1e-6
                && share > 1e-9
                && !matches!(trial(share), (a, f) if height(&a, &f) > before)
            {
                share *= 0.5;
            }
            (weights, latent) = trial(share);
        }
        let ln_evidence = height(&weights, &latent) - self.factor.ln_determinant();
        self.weights = weights.to_vec();
        let Some(gradient) = gradient else { return Some(ln_evidence) };

        // The mode moves with the hyperparameters, and changes the determinant through W.
        let mut inverse = Matrix::default();
        self.factor.invert_factor(&mut inverse, threads);
        let by_mode = |j: usize| {
            let diagonal = dot(&inverse.column(j)[j..], &inverse.column(j)[j..]);
            (1.0 - diagonal) * (latent[j].sigmoid() - 0.5)
        };
        let pull = self.damp(&gram, (0..count).map(by_mode).collect());
        drop(gram);
        self.factor.invert(&mut inverse, threads);
        let roots = &self.roots;
        at.contract_gram(&data.points, &mut self.factor, gradient, |j, column| {
            for (i, entry) in (j..).zip(column) {
                *entry = (weights[i] + pull[i]) * weights[j] + weights[i] * pull[j]
                    - roots[i] * *entry * roots[j];
            }
        });
        Some(ln_evidence)
    }

    pub(super) fn projection<'a>(&'a self, data: &'a Data) -> Projection<'a> {
        let (basis, scales) = (&data.points, Some(&self.roots[..]));
        Projection { basis, weights: &self.weights, scales, factor: &self.factor, inner: None }
    }
}
