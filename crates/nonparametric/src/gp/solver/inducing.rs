//! Titsias's (2009) bound on the evidence, from inducing points. The data pass through in blocks.
//!
//! With `L Lᵀ` the covariance of the inducing points, `A = L⁻¹ K_uf` and `y` have each point's
//! entries divided by its noise sd, and `B = I + A Aᵀ`.

use std::ops::Range;

use posterity_math::linalg::Matrix;
use posterity_math::simd::add_scaled;
use posterity_math::special::LN_SQRT_2PI;
use posterity_math::sums::dot;
use posterity_math::vectorize;
use posterity_runner::map_on_threads;

use super::projection::{Projection, blocks};
use super::{Data, Moments};
use crate::gp::kernel::At;
use crate::gp::points::Points;

#[derive(Clone, Debug, Default)]
pub(in crate::gp) struct Inducing {
    pub points: Points,
    /// The mean variance that the inducing points leave at the data, over the noise variance.
    pub unexplained: f64,
    factor: Matrix,
    /// The factor of `B`.
    inner: Matrix,
    /// `L⁻ᵀ B⁻¹ A y`.
    weights: Matrix,
}

/// Over some of the data: `A Aᵀ`, `A y`, `yᵀ y`, and the variance that the inducing points leave.
struct Sums {
    scatter: Matrix,
    mean: Matrix,
    squares: f64,
    trace: f64,
}

fn add(to: &mut [f64], more: &[f64]) {
    to.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

impl Sums {
    fn plus(mut self, other: Self) -> Self {
        for j in 0..self.scatter.rows() {
            add(&mut self.scatter.column_mut(j)[j..], &other.scatter.column(j)[j..]);
        }
        add(self.mean.column_mut(0), other.mean.column(0));
        Self { squares: self.squares + other.squares, trace: self.trace + other.trace, ..self }
    }
}

impl Inducing {
    pub fn at(points: Points) -> Self {
        Self { points, ..Self::default() }
    }

    /// Up to `count` of the `candidates`, each the one with most variance given those before it.
    /// There are fewer if those leave none but rounding.
    pub fn chosen(at: At, candidates: &Points, count: usize) -> Self {
        let mut left = at.diagonal(candidates);
        let least = 1e-9 * left.iter().copied().fold(0.0, f64::max);
        let (count, mut chosen) = (count.min(left.len()), Vec::new());
        let (mut factor, mut column) =
            (Matrix::zeros(left.len(), count), Matrix::zeros(left.len(), 1));
        for k in 0..count {
            let pivot = (0..left.len()).max_by(|&a, &b| left[a].total_cmp(&left[b])).unwrap_or(0);
            if k > 0 && left[pivot] <= least {
                break;
            }
            at.column(candidates, &candidates.row(pivot), column.packs_mut(0));
            vectorize!(simd => for j in 0..k {
                let share = -factor.column(j)[pivot];
                add_scaled(simd, column.packs_mut(0), share, factor.packs_mut(j));
            });
            let scale = left[pivot].sqrt().recip();
            for ((entry, shared), left) in
                factor.column_mut(k).iter_mut().zip(column.column(0)).zip(&mut left)
            {
                *entry = shared * scale;
                *left -= *entry * *entry;
            }
            left[pivot] = 0.0;
            chosen.push(pivot);
        }
        Self::at(candidates.select(&chosen))
    }

    /// Writes a block of `A`.
    fn whiten(
        &self,
        at: At,
        data: &Data,
        block: Range<usize>,
        scales: &[f64],
        output: &mut Matrix,
    ) {
        at.cross(&self.points, &data.points, block.clone(), output);
        for (j, scale) in scales[block].iter().enumerate() {
            output.column_mut(j).iter_mut().for_each(|entry| *entry *= scale);
        }
        self.factor.solve(output);
    }

    /// The blocks of the data in runs, each for one thread. They do not depend on the number of
    /// threads, so neither does any bit of a sum. Each run holds a matrix, so large ones get few.
    fn runs(&self, data: &Data) -> Vec<Vec<Range<usize>>> {
        let (all, most) =
            (blocks(data.len()).collect::<Vec<_>>(), (4096 / self.points.len()).pow(2));
        all.chunks(all.len().div_ceil(most.clamp(1, 16)).max(2)).map(<[_]>::to_vec).collect()
    }

    fn sums(
        &self,
        at: At,
        data: &Data,
        run: &[Range<usize>],
        scales: &[f64],
        variances: &[f64],
    ) -> Sums {
        let (size, mut whitened) = (self.points.len(), Matrix::default());
        let (scatter, mean) = (Matrix::zeros(size, size), Matrix::zeros(size, 1));
        let mut sums = Sums { scatter, mean, squares: 0.0, trace: 0.0 };
        for block in run {
            self.whiten(at, data, block.clone(), scales, &mut whitened);
            sums.scatter.add_symmetric_product(1.0, whitened.plain(), whitened.transposed());
            for (j, i) in block.clone().enumerate() {
                let (y, column) = (data.targets[i] * scales[i], whitened.column(j));
                sums.mean.column_mut(0).iter_mut().zip(column).for_each(|(sum, a)| *sum += a * y);
                sums.squares += y * y;
                sums.trace += variances[i] * scales[i] * scales[i] - dot(column, column);
            }
        }
        sums
    }

    pub fn evaluate(
        &mut self,
        at: At,
        data: &Data,
        gradient: Option<&mut [f64]>,
        threads: usize,
    ) -> Option<f64> {
        let (size, count) = (self.points.len(), data.len() as f64);
        let scales: Vec<f64> = (0..data.len())
            .map(|i| (at.noise_variance() * data.noise_ratio(i)).sqrt().recip())
            .collect();
        at.gram(&self.points, &mut self.factor);
        self.factor.factorise(threads).then_some(())?;

        let (variances, runs) = (at.diagonal(&data.points), self.runs(data));
        let parts = map_on_threads(runs.iter(), threads, |run| {
            self.sums(at, data, run, &scales, &variances)
        });
        let Sums { scatter, mut mean, mut squares, trace } =
            parts.into_iter().reduce(Sums::plus)?;
        let identity = |i: usize, j: usize| f64::from(i == j);
        self.inner = Matrix::from_fn(size, size, |i, j| scatter.symmetric(i, j) + identity(i, j));
        self.inner.factorise(threads).then_some(())?;
        self.inner.solve(&mut mean);
        squares -= dot(mean.column(0), mean.column(0));
        self.inner.solve_transposed(&mut mean);
        self.weights = mean.clone();
        self.factor.solve_transposed(&mut self.weights);
        self.unexplained = trace.max(0.0) / count;
        let bound = scales.iter().map(|scale| scale.ln()).sum::<f64>()
            - (count * LN_SQRT_2PI + self.inner.ln_determinant() + 0.5 * (squares + trace));
        let Some(gradient) = gradient else { return Some(bound) };

        // The bound's derivative by A is (I - B⁻¹) A + w rᵀ, for w = B⁻¹ A y and the residuals r.
        let (w, mut inverse) = (mean.column(0), self.inner.clone());
        inverse.invert(&mut Matrix::default(), threads);
        let mut pull = Matrix::from_fn(size, size, |i, j| identity(i, j) - inverse.symmetric(i, j));
        let shrinkage: f64 = (0..size).map(|j| pull.column(j)[j]).sum();
        let mut by_gram = Matrix::from_fn(size, size, |i, j| {
            pull.column(j)[i] - scatter.symmetric(i, j) - w[i] * w[j]
        });
        self.factor.solve_transposed(&mut by_gram);
        let mut by_gram = Matrix::from_fn(size, size, |i, j| by_gram.column(i)[j]);
        self.factor.solve_transposed(&mut by_gram);
        at.contract_gram(&self.points, &mut by_gram, gradient, |_, _| ());

        self.factor.solve_transposed(&mut pull);
        let by_runs = map_on_threads(runs.iter(), threads, |run| {
            let (mut whitened, mut by_cross) = <(Matrix, Matrix)>::default();
            let mut own = vec![0.0; at.values.len()];
            for block in run {
                self.whiten(at, data, block.clone(), &scales, &mut whitened);
                by_cross.set_product(pull.plain(), whitened.plain());
                for (j, i) in block.clone().enumerate() {
                    let residual = data.targets[i] * scales[i] - dot(whitened.column(j), w);
                    for (entry, weight) in
                        by_cross.column_mut(j).iter_mut().zip(self.weights.column(0))
                    {
                        *entry = (*entry + weight * residual) * scales[i];
                    }
                    at.contract_column(
                        &self.points,
                        &data.points.row(i),
                        by_cross.packs_mut(j),
                        &mut own,
                    );
                }
            }
            own
        });
        by_runs.iter().for_each(|own| add(gradient, own));
        at.contract_diagonal(&data.points, |i| -0.5 * scales[i] * scales[i], gradient);
        gradient[gradient.len() - 1] += squares + trace + shrinkage - dot(w, w) - count;
        Some(bound)
    }

    pub(super) fn projection(&self) -> Projection<'_> {
        let (basis, weights) = (&self.points, self.weights.column(0));
        Projection { basis, weights, scales: None, factor: &self.factor, inner: Some(&self.inner) }
    }

    /// The inducing points stay, and the law of their values loses one observation.
    pub fn leave_one_out(&self, at: At, data: &Data) -> Vec<Moments> {
        let left_out = |(i, [mean, left, projected]): (usize, [f64; 3])| {
            let (y, noise) = (data.targets[i], at.noise_variance() * data.noise_ratio(i));
            let kept = 1.0 - projected / noise;
            [y - (y - mean) / kept, noise / kept + left]
        };
        self.projection().parts(at, &data.points).into_iter().enumerate().map(left_out).collect()
    }
}
