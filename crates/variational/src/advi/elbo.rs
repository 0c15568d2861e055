//! The ELBO on fixed draws, as a smooth function of the parameters of a normal distribution.

use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, s};
use posterity_core::{ChainRng, Error, Result};
use posterity_math::lbfgs::{Lbfgs, Maximum};
use posterity_math::linalg::Cholesky;

use crate::normal::{Mixing, Normal, as_row, orthonormal, standard_scores};

/// Scores of which each stands for itself and its opposite. Their odd moments are therefore exact,
/// and so is their covariance within each run of `block` coordinates. So the quadratic part of a
/// log density adds no noise.
pub(crate) fn matched_scores(
    pairs: usize,
    dim: usize,
    block: usize,
    rng: &mut ChainRng,
) -> Array2<f64> {
    let mut scores = Array2::zeros((pairs, dim));
    for mut columns in scores.axis_chunks_iter_mut(Axis(1), block.min(pairs)) {
        // Draws that are dependent but for rounding are very rare, and are drawn again.
        let basis = std::iter::repeat_with(|| {
            orthonormal(standard_scores(columns.ncols(), pairs, rng).outer_iter(), pairs)
        })
        .find(|basis| basis.nrows() == columns.ncols());
        columns.assign(&(basis.expect("endless").t().to_owned() * (pairs as f64).sqrt()));
    }
    scores
}

/// Normal distributions by their difference from `base`, in units in which the ELBO has about unit
/// curvature. The parameters are the scores of the mean, the log of each change of scale, and for
/// full rank the strict lower triangle of a factor, by rows.
pub(crate) struct Family {
    pub base: Normal,
    pub is_full_rank: bool,
}

impl Family {
    pub fn parameter_count(&self) -> usize {
        let dim = self.base.dim();
        2 * dim + if self.is_full_rank { dim * (dim - 1) / 2 } else { 0 }
    }

    pub fn member(&self, parameters: &[f64]) -> Normal {
        let (base, dim) = (&self.base, self.base.dim());
        let (shift, ln_stretch) = (&parameters[..dim], aview1(&parameters[dim..2 * dim]));
        let (mean, stretch) = (base.points(as_row(shift)).row(0).to_owned(), ln_stretch.exp());
        if !self.is_full_rank {
            return Normal { mean, scales: stretch * &base.scales, mixing: Mixing::Identity };
        }
        let below = |i: usize, j: usize| parameters[2 * dim + i * (i - 1) / 2 + j];
        let factor = Cholesky::from_fn(dim, |i, j| if i == j { stretch[i] } else { below(i, j) });
        let matrix = (base.offsets(factor.lower().t()) / &base.scales).reversed_axes();
        let ln_determinant = base.ln_mixing() + ln_stretch.sum();
        Normal {
            mean,
            scales: base.scales.clone(),
            mixing: Mixing::Dense { matrix, ln_determinant },
        }
    }

    /// Maximises the ELBO from `start`, which is first narrowed until no draw lies where the density
    /// is zero. Also returns the gain. `ln_density` is told which pair of draws it is asked about.
    pub fn maximise(
        &self,
        lbfgs: &Lbfgs,
        ln_density: &mut impl FnMut(usize, &[f64], &mut [f64]) -> Result<f64>,
        scores: ArrayView2<f64>,
        start: &mut [f64],
    ) -> Result<(Maximum, f64)> {
        const MOST_HALVINGS: usize = 30;
        let (dim, mut first) = (self.base.dim(), None);
        for _ in 0..MOST_HALVINGS {
            let elbo = |parameters: &[f64], gradient: &mut [f64]| {
                let value = self.elbo(ln_density, scores, parameters, gradient)?;
                first.get_or_insert(value);
                Ok(value)
            };
            match lbfgs.maximise(elbo, start) {
                Err(Error::NoStart(_)) => {
                    start[dim..2 * dim].iter_mut().for_each(|ln| *ln -= 2f64.ln())
                }
                outcome => {
                    let top = outcome?;
                    let gain = first.map_or(f64::INFINITY, |first| top.value - first);
                    return Ok((top, gain));
                }
            }
        }
        Err(Error::Numerical(
            "the ELBO is not finite however narrow the approximation: the density is zero or undefined beside its peak".into(),
        ))
    }

    /// The ELBO and its gradient.
    fn elbo(
        &self,
        ln_density: &mut impl FnMut(usize, &[f64], &mut [f64]) -> Result<f64>,
        scores: ArrayView2<f64>,
        parameters: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64> {
        let (normal, (pairs, dim)) = (self.member(parameters), scores.dim());
        // Each row gives way to half the difference of the gradients at its two points.
        let mut rows = normal.offsets(scores);
        if !rows.is_standard_layout() {
            rows = rows.as_standard_layout().into_owned();
        }
        let [mut x, mut ahead, mut behind, mut mean_slope] = [(); 4].map(|()| vec![0.0; dim]);
        let (mean, share) = (normal.mean.to_vec(), 0.5 / pairs as f64);
        // Summed as differences, which keeps the digits of a large log density.
        let (mut first, mut total) = (None, 0.0);
        for (pair, row) in rows.as_slice_mut().expect("made so").chunks_mut(dim).enumerate() {
            for (sign, slopes) in [(1.0, &mut ahead), (-1.0, &mut behind)] {
                x.iter_mut()
                    .zip(&mean)
                    .zip(&*row)
                    .for_each(|((x, mean), by)| *x = mean + sign * by);
                let value = ln_density(pair, &x, slopes)?;
                if !value.is_finite() {
                    return Ok(f64::NEG_INFINITY);
                }
                total += value - *first.get_or_insert(value);
            }
            for (((sum, row), ahead), behind) in
                mean_slope.iter_mut().zip(row).zip(&ahead).zip(&behind)
            {
                *sum += share * (ahead + behind);
                *row = share * (ahead - behind);
            }
        }

        let mut gradient = ndarray::aview_mut1(gradient);
        gradient.slice_mut(s![..dim]).assign(&self.base.pull_back(as_row(&mean_slope)).row(0));
        let by_stretch: Array1<f64> = if self.is_full_rank {
            let by_factor = self.base.pull_back(scores.t().dot(&rows).view());
            let below = (0..dim).flat_map(|i| (0..i).map(move |j| (j, i)));
            gradient.iter_mut().skip(2 * dim).zip(below).for_each(|(to, at)| *to = by_factor[at]);
            aview1(&parameters[dim..2 * dim]).exp() * by_factor.diag()
        } else {
            (rows * scores).sum_axis(Axis(0)) * &normal.scales
        };
        gradient.slice_mut(s![dim..2 * dim]).assign(&(by_stretch + 1.0));
        Ok(first.unwrap_or(0.0) + share * total + normal.entropy())
    }
}
