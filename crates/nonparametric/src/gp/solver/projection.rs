//! Prediction from the covariance with a set of points, which three of the solvers share.

use std::ops::Range;

use posterity_math::linalg::Matrix;
use posterity_math::sums::dot;

use super::Moments;
use crate::gp::kernel::At;
use crate::gp::points::Points;

/// How many points are taken at once, which bounds the memory.
const BLOCK: usize = 256;

pub(super) fn blocks(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(BLOCK).map(move |start| start..len.min(start + BLOCK))
}

/// With `k` a point's covariance with the `basis`, its mean is `k · weights`. Its variance falls by
/// `|a|²` for `a = factor⁻¹ (scales ∘ k)`, and rises again by `|inner⁻¹ a|²`.
pub(super) struct Projection<'a> {
    pub basis: &'a Points,
    pub weights: &'a [f64],
    pub scales: Option<&'a [f64]>,
    pub factor: &'a Matrix,
    pub inner: Option<&'a Matrix>,
}

impl Projection<'_> {
    fn whiten(&self, cross: &mut Matrix, columns: usize) {
        for (j, scales) in (0..columns).filter_map(|j| Some((j, self.scales?))) {
            cross.column_mut(j).iter_mut().zip(scales).for_each(|(entry, scale)| *entry *= scale);
        }
        self.factor.solve(cross);
    }

    /// Each point's mean, the variance that the basis leaves, and that which `inner` adds.
    pub fn parts(&self, at: At, new: &Points) -> Vec<[f64; 3]> {
        let mut parts: Vec<_> =
            at.diagonal(new).into_iter().map(|prior| [0.0, prior, 0.0]).collect();
        let mut cross = Matrix::default();
        let square = |cross: &Matrix, j| dot(cross.column(j), cross.column(j));
        for block in blocks(new.len()) {
            at.cross(self.basis, new, block.clone(), &mut cross);
            let parts = &mut parts[block];
            (0..parts.len()).for_each(|j| parts[j][0] = dot(cross.column(j), self.weights));
            self.whiten(&mut cross, parts.len());
            (0..parts.len()).for_each(|j| parts[j][1] -= square(&cross, j));
            if let Some(inner) = self.inner {
                inner.solve(&mut cross);
                (0..parts.len()).for_each(|j| parts[j][2] = square(&cross, j));
            }
        }
        parts
    }

    pub fn predict(&self, at: At, new: &Points) -> Vec<Moments> {
        self.parts(at, new).into_iter().map(|[mean, left, added]| [mean, left + added]).collect()
    }

    pub fn covariance(&self, at: At, new: &Points) -> Matrix {
        let (mut covariance, mut cross) = Default::default();
        At { jitter: 0.0, ..at }.gram(new, &mut covariance);
        at.cross(self.basis, new, 0..new.len(), &mut cross);
        self.whiten(&mut cross, new.len());
        covariance.add_symmetric_product(-1.0, cross.transposed(), cross.plain());
        if let Some(inner) = self.inner {
            inner.solve(&mut cross);
            covariance.add_symmetric_product(1.0, cross.transposed(), cross.plain());
        }
        covariance
    }
}
