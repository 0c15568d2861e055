//! The tails that an approximation is drawn with.
//!
//! A posterior that is at all skewed has, on one side, a heavier tail than its best normal. The
//! ratios there grow without bound, and Pareto k is high however close the fit. Student's t bounds
//! them, and costs about a tenth of the effective draws at most.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use posterity_core::ChainRng;
use posterity_math::special::ln_rising;
use rand::RngExt;
use rand_distr::ChiSquared;

use crate::normal::standard_scores;

#[derive(Clone, Copy)]
pub(crate) enum Tails {
    Normal,
    Heavy,
}

/// These grow with the dimension, so that the draws stay in the shell where a normal's lie.
fn degrees(dim: usize) -> f64 {
    4.0 + 2.0 * dim as f64
}

impl Tails {
    pub fn scores(self, rows: usize, dim: usize, rng: &mut ChainRng) -> Array2<f64> {
        let mut scores = standard_scores(rows, dim, rng);
        if let Self::Heavy = self {
            let squares = ChiSquared::new(degrees(dim)).expect("the degrees are positive");
            for mut row in scores.rows_mut() {
                row *= (degrees(dim) / rng.sample(squares)).sqrt();
            }
        }
        scores
    }

    /// The log density of each row of `scores`, less that of a standard normal at its mean.
    pub fn ln_kernels(self, scores: ArrayView2<f64>) -> Array1<f64> {
        let squares = scores.map_axis(Axis(1), |z| z.dot(&z));
        let (degrees, half_dim) = (degrees(scores.ncols()), 0.5 * scores.ncols() as f64);
        match self {
            Self::Normal => squares * -0.5,
            Self::Heavy => {
                let ln_peak = ln_rising(0.5 * degrees, half_dim) - half_dim * (0.5 * degrees).ln();
                squares.mapv(|x| ln_peak - (0.5 * degrees + half_dim) * (x / degrees).ln_1p())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ratios_of_a_normal_to_heavy_draws_average_one_and_keep_most_draws() {
        for dim in [1, 2, 7, 100] {
            let scores = Tails::Heavy.scores(20_000, dim, &mut ChainRng::new(1, 0));
            let [normal, heavy] =
                [Tails::Normal, Tails::Heavy].map(|t| t.ln_kernels(scores.view()));
            let ratios = (normal - heavy).exp();
            let (mean, sd) = (ratios.mean().unwrap(), ratios.std(1.0));
            assert!((mean - 1.0).abs() < 4.0 * sd / 20_000f64.sqrt() && sd < 0.33, "{mean} {sd}");
        }
    }
}
