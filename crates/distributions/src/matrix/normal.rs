use super::*;
use crate::Normal;

/// The normal distribution of a vector.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MultivariateNormal {
    mean: Vec<f64>,
    factor: Cholesky,
    #[serde(skip)]
    peak: f64,
}

load_through_new!(MultivariateNormal::from_factor { mean: Vec<f64>, factor: Cholesky });

impl MultivariateNormal {
    /// From a positive definite covariance.
    pub fn new(mean: impl Into<Vec<f64>>, covariance: ArrayView2<f64>) -> Result<Self> {
        Self::from_factor(mean, Cholesky::new(covariance, "covariance")?)
    }

    /// From the Cholesky factor of the covariance.
    pub fn from_factor(mean: impl Into<Vec<f64>>, factor: Cholesky) -> Result<Self> {
        Ok(Self::unchecked(centre(mean.into(), "mean", &factor)?, factor))
    }

    pub(super) fn unchecked(mean: Vec<f64>, factor: Cholesky) -> Self {
        let peak = -0.5 * factor.ln_determinant() - mean.len() as f64 * LN_SQRT_2PI;
        Self { mean, factor, peak }
    }

    /// The mean, which is also the mode.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The covariance.
    pub fn covariance(&self) -> Array2<f64> {
        self.factor.matrix()
    }

    /// The Cholesky factor of the covariance.
    pub fn factor(&self) -> &Cholesky {
        &self.factor
    }

    /// The distribution of each element.
    pub fn marginals(&self) -> Vec<Normal> {
        let sd = |i: usize| posterity_math::sums::norm(self.factor.row(i));
        (0..self.dim()).map(|i| Normal::unchecked(self.mean[i], sd(i))).collect()
    }

    /// The entropy in nats.
    pub fn entropy(&self) -> f64 {
        0.5 * self.dim() as f64 - self.peak
    }
}

impl Multivariate for MultivariateNormal {
    fn dim(&self) -> usize {
        self.mean.len()
    }

    #[inline]
    fn ln_density(&self, x: &[f64]) -> Result<f64> {
        Ok(self.peak - 0.5 * squared_distance(x, &self.mean, &self.factor)?)
    }
}

impl Distribution<Vec<f64>> for MultivariateNormal {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Vec<f64> {
        scattered(&self.mean, &self.factor, 1.0, rng)
    }
}

divergence!(MultivariateNormal, |p, q| {
    if p.dim() != q.dim() {
        return f64::INFINITY;
    }
    let relative = q.factor.solve_factor(&p.factor);
    let of_spread = relative.trace() - p.dim() as f64 - relative.ln_determinant();
    0.5 * (of_spread.max(0.0) + q.factor.squared_distance(&p.mean, &q.mean))
});
