//! The metric that best whitens a window of draws and their gradients together, in the sense of
//! Fisher divergence (Seyboldt, Carlson and Carpenter, arXiv 2603.18845).
//!
//! Its covariance `C` solves `C Cov(g) C = Cov(x)`, which is exact for a Gaussian target as soon as
//! the draws span the space.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, concatenate, s};
use posterity_core::Result;
use posterity_math::linalg::symmetric_eigen;

use super::Metric;

/// A direction is worth its cost when its variance is off by more than this factor.
const CUTOFF: f64 = 2.0;

/// Draws and gradients, a row each, centred and brought to the same variance in each coordinate.
pub(super) struct Scaled {
    scale: Array1<f64>,
    draws: Array2<f64>,
    gradients: Array2<f64>,
}

impl Scaled {
    /// A coordinate that has not moved keeps its `previous` scale.
    pub fn new(draws: ArrayView2<f64>, gradients: ArrayView2<f64>, previous: &[f64]) -> Self {
        let (mut draws, mut gradients) = (centred(draws), centred(gradients));
        let (spread, steepness) = (column_norms(draws.view()), column_norms(gradients.view()));
        let root_count = (draws.nrows() as f64).sqrt();
        let scale = Array1::from_shape_fn(previous.len(), |i| {
            // A constant gradient says nothing about the scale, and then the draws alone decide.
            let candidates =
                [(spread[i] / steepness[i]).sqrt(), previous[i].max(spread[i] / root_count)];
            candidates.into_iter().find(|scale| scale.is_normal()).unwrap_or(previous[i])
        });
        draws /= &scale;
        gradients *= &scale;
        Self { scale, draws, gradients }
    }

    pub fn diagonal(&self) -> Metric {
        Metric::diagonal(&self.scale.to_vec())
    }

    /// Corrects every direction that the window spans.
    pub fn dense(&self) -> Result<Metric> {
        let (variances, directions) =
            spectrum(self.draws.view(), self.gradients.view(), usize::MAX)?;
        Ok(self.metric(&directions, variances.into_iter().enumerate()))
    }

    /// Finds up to `2 * rank` directions in the first draws, and corrects those that the other
    /// draws confirm to be worth it.
    pub fn low_rank(&self, rank: usize) -> Result<Metric> {
        let split = self.draws.nrows() * 2 / 3;
        let part = |rows| (centred(self.draws.slice(rows)), centred(self.gradients.slice(rows)));
        let ((draws, gradients), (held_draws, held_gradients)) =
            (part(s![..split, ..]), part(s![split.., ..]));
        let (variances, directions) = spectrum(draws.view(), gradients.view(), rank)?;
        let held_out = column_norms(held_draws.dot(&directions).view())
            / column_norms(held_gradients.dot(&directions).view());
        let confirmed =
            variances.into_iter().zip(held_out).enumerate().filter_map(|(k, (found, held_out))| {
                if found > CUTOFF && held_out > CUTOFF {
                    Some((k, found.min(held_out)))
                } else {
                    (found < 1.0 / CUTOFF && held_out < 1.0 / CUTOFF)
                        .then_some((k, found.max(held_out)))
                }
            });
        Ok(self.metric(&directions, confirmed))
    }

    fn metric(
        &self,
        directions: &Array2<f64>,
        variances: impl Iterator<Item = (usize, f64)>,
    ) -> Metric {
        let (kept, stretches): (Vec<usize>, Vec<f64>) =
            variances.map(|(k, variance)| (k, variance.sqrt())).unzip();
        Metric::stretched(
            &self.scale.to_vec(),
            directions.select(Axis(1), &kept).view(),
            &stretches,
        )
    }
}

fn centred(rows: ArrayView2<f64>) -> Array2<f64> {
    // Measuring from the first row makes a constant column exactly zero.
    let mut rows = &rows - &rows.row(0);
    rows -= &(rows.sum_axis(Axis(0)) / rows.nrows() as f64);
    rows
}

fn column_norms(rows: ArrayView2<f64>) -> Array1<f64> {
    rows.fold_axis(Axis(0), 0.0, |sum, value| sum + value * value).mapv(f64::sqrt)
}

/// The variances and directions of the estimated covariance, within the `rank` widest directions
/// of the draws and the `rank` steepest of the gradients.
fn spectrum(
    draws: ArrayView2<f64>,
    gradients: ArrayView2<f64>,
    rank: usize,
) -> Result<(Vec<f64>, Array2<f64>)> {
    let (count, dim) = draws.dim();
    if dim <= 2 * rank.min(count) {
        return whole_spectrum(draws, gradients);
    }
    let leading = concatenate![Axis(1), row_basis(draws, rank)?, row_basis(gradients, rank)?];
    let basis = row_basis(leading.t(), usize::MAX)?;
    let (variances, directions) =
        whole_spectrum(draws.dot(&basis).view(), gradients.dot(&basis).view())?;
    Ok((variances, basis.dot(&directions)))
}

/// Orthonormal columns that span the `rank` leading directions of `rows`.
fn row_basis(rows: ArrayView2<f64>, rank: usize) -> Result<Array2<f64>> {
    let (squares, vectors) = symmetric_eigen(rows.dot(&rows.t()).view())?;
    let floor = 1e-9 * squares.last().copied().unwrap_or(0.0);
    let kept: Vec<usize> =
        (0..squares.len()).rev().take_while(|&k| squares[k] > floor).take(rank).collect();
    let lengths: Array1<f64> = kept.iter().map(|&k| squares[k].sqrt()).collect();
    Ok(rows.t().dot(&(vectors.select(Axis(1), &kept) / lengths)))
}

fn whole_spectrum(
    draws: ArrayView2<f64>,
    gradients: ArrayView2<f64>,
) -> Result<(Vec<f64>, Array2<f64>)> {
    let dim = draws.ncols();
    let (mut spread, mut steepness) = (draws.t().dot(&draws), gradients.t().dot(&gradients));
    // The same ridge on both leaves a direction that the window never saw at its diagonal scale.
    let ridge = 1e-7 * spread.diag().sum().min(steepness.diag().sum()) / dim as f64;
    if !ridge.is_normal() {
        return Ok((Vec::new(), Array2::zeros((dim, 0))));
    }
    spread.diag_mut().mapv_inplace(|value| value + ridge);
    steepness.diag_mut().mapv_inplace(|value| value + ridge);

    // With steepness = R Rᵀ, the solution is R⁻ᵀ (Rᵀ spread R)^½ R⁻¹.
    let (values, vectors) = symmetric_eigen(steepness.view())?;
    let roots = ArrayView1::from(&values).mapv(|value| value.max(ridge).sqrt());
    let root = &vectors * &roots;
    let (values, inner) = symmetric_eigen(root.t().dot(&spread).dot(&root).view())?;
    let half = (vectors / roots).dot(
        &(inner * ArrayView1::from(&values).mapv(|value| value.max(ridge * ridge).sqrt().sqrt())),
    );
    let (variances, directions) = symmetric_eigen(half.dot(&half.t()).view())?;
    Ok((variances.into_iter().map(|variance| variance.max(1e-12)).collect(), directions))
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_gaussian_is_recovered_from_any_points_that_span_it() {
        let covariance = array![[2.0, 1.0], [1.0, 1.0]];
        let precision = array![[1.0, -1.0], [-1.0, 2.0]];
        let draws = centred(array![[5.0, 1.0], [4.0, -3.0], [9.0, 0.5]].view());
        let (variances, directions) =
            whole_spectrum(draws.view(), (-draws.dot(&precision)).view()).unwrap();
        let estimate = (&directions * &Array1::from(variances)).dot(&directions.t());
        assert!((estimate - covariance).iter().all(|error| error.abs() < 1e-5));
    }
}
