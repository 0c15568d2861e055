//! The posterior of the features' weights, which takes in or gives back a row in time that does not
//! depend on the number of rows (Doshi-Velez and Ghahramani, 2009).

use ndarray::{Array2, ArrayView2};
use posterity_math::Real;

pub(super) struct Weights {
    /// Over the noise variance, so all data columns share it.
    pub covariance: Vec<Vec<f64>>,
    /// By column of the design, then of the data.
    pub means: Vec<Vec<f64>>,
    /// Which columns of the design the row at hand has.
    pub has: Vec<bool>,
    /// The covariance times `has`.
    pull: Vec<f64>,
    /// The row less its predictive mean.
    pub residual: Vec<f64>,
    /// The row's predictive variance over the noise's.
    pub spread: f64,
}

fn add_scaled(to: &mut [f64], factor: f64, from: &[f64]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to += factor * from);
}

impl Weights {
    pub fn new(covariance: &Array2<f64>, means: ArrayView2<f64>) -> Self {
        let lines =
            |matrix: ArrayView2<f64>| matrix.rows().into_iter().map(|line| line.to_vec()).collect();
        Self {
            covariance: lines(covariance.view()),
            means: lines(means),
            has: vec![false; means.nrows()],
            pull: vec![0.0; means.nrows()],
            residual: vec![0.0; means.ncols()],
            spread: 1.0,
        }
    }

    /// Adds a feature that no row has, whose weights have this prior variance over the noise's.
    pub fn grow(&mut self, ratio: f64) {
        self.covariance.iter_mut().for_each(|line| line.push(0.0));
        self.covariance.push(self.has.iter().map(|_| 0.0).chain([ratio]).collect());
        self.means.push(vec![0.0; self.residual.len()]);
        self.has.push(false);
        self.pull.push(0.0);
    }

    /// Takes in hand a row with these values, which has the columns that `has` says.
    pub fn take(&mut self, values: impl IntoIterator<Item = f64>, has: impl Fn(usize) -> bool) {
        self.residual.iter_mut().zip(values).for_each(|(to, value)| *to = value);
        self.has.fill(false);
        self.pull.fill(0.0);
        self.spread = 1.0;
        (0..self.has.len()).filter(|&k| has(k)).for_each(|k| self.flip(k));
    }

    fn sign(&self, k: usize) -> f64 {
        if self.has[k] { -1.0 } else { 1.0 }
    }

    fn spread_flipped(&self, k: usize) -> f64 {
        self.spread + 2.0 * self.sign(k) * self.pull[k] + self.covariance[k][k]
    }

    /// Gives column `k` to the row, or takes it away.
    pub fn flip(&mut self, k: usize) {
        let sign = self.sign(k);
        self.spread = self.spread_flipped(k);
        add_scaled(&mut self.pull, sign, &self.covariance[k]);
        add_scaled(&mut self.residual, -sign, &self.means[k]);
        self.has[k] ^= true;
    }

    /// The row's spread and sum of squared residuals, weighted by `precisions`: as they are, or as
    /// they would be after a flip.
    pub fn misfit(&self, flip: Option<usize>, precisions: &[f64]) -> (f64, f64) {
        let (spread, sign) =
            flip.map_or((self.spread, 0.0), |k| (self.spread_flipped(k), self.sign(k)));
        let terms = self.residual.iter().zip(&self.means[flip.unwrap_or(0)]).zip(precisions);
        (
            spread,
            terms.map(|((gap, mean), precision)| (gap - sign * mean).powi(2) * precision).sum(),
        )
    }

    /// Counts the row at hand `times` more: 1 to take it in, and -1 to give it back. It stays in hand.
    pub fn count(&mut self, times: f64) {
        let shrink = (1.0 + times * (self.spread - 1.0)).recip();
        for (k, &pull) in self.pull.iter().enumerate() {
            add_scaled(&mut self.covariance[k], -times * shrink * pull, &self.pull);
            add_scaled(&mut self.means[k], times * shrink * pull, &self.residual);
        }
        self.pull.iter_mut().chain(&mut self.residual).for_each(|entry| *entry *= shrink);
        self.spread = 1.0 + (self.spread - 1.0) * shrink;
    }
}

/// The log predictive density of `observed` values with this [`misfit`](Weights::misfit), up to a
/// constant.
#[inline(always)]
pub(super) fn ln_density<T: Real>((spread, squares): (T, T), observed: usize) -> T {
    (spread.ln() * observed as f64 + squares / spread) * -0.5
}
