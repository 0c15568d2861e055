use d::{Cholesky, Multivariate, MultivariateNormal};
use ndarray::{Array1, Array2, ArrayView2};
use posterity_core::check;

use super::*;

pub(super) fn products(stats: &Scatter, dim: usize) -> Array2<f64> {
    Array2::from_shape_fn((dim, dim), |(i, j)| stats.products[i * dim + j])
}

/// The mean of the observations, less `x`.
pub(super) fn beyond(stats: &Scatter, x: &[f64]) -> Vec<f64> {
    x.iter().enumerate().map(|(i, &x)| stats.beyond(i, x)).collect()
}

/// Normal vectors with a known covariance, whose mean has a normal prior.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NormalKnownCovariance {
    prior: Prior<MultivariateNormal>,
    noise: Cholesky,
}

impl NormalKnownCovariance {
    /// Under this prior on the mean.
    pub fn new(prior: MultivariateNormal, noise_covariance: ArrayView2<f64>) -> Result<Self> {
        check::length("a row of `noise_covariance`", noise_covariance.ncols(), prior.dim())?;
        Ok(Self { prior: Prior::Proper(prior), ..Self::flat(noise_covariance)? })
    }

    /// Under the improper flat prior, which is also the Jeffreys prior.
    pub fn flat(noise_covariance: ArrayView2<f64>) -> Result<Self> {
        Ok(Self { prior: Prior::Flat, noise: Cholesky::new(noise_covariance, "noise_covariance")? })
    }
}

impl Conjugate for NormalKnownCovariance {
    type Obs = [f64];
    type Stats = Scatter;

    fn check(&self, obs: &[f64]) -> Result<()> {
        scatter::check_point(obs, self.noise.dim())
    }

    fn refresh(&self, stats: &mut Scatter) -> Result<()> {
        if let Prior::Proper(prior) = &self.prior {
            check::length("the prior's mean", prior.dim(), self.noise.dim())?;
        }
        stats.check(self.noise.dim())
    }

    fn empty(&self) -> Scatter {
        Scatter::new(self.noise.dim())
    }

    fn add_weighted(&self, stats: &mut Scatter, obs: &[f64], weight: f64) {
        stats.add(obs, weight);
    }

    fn merge(&self, stats: &mut Scatter, other: &Scatter) {
        stats.merge(other);
    }

    fn ln_predictive(&self, stats: &Scatter, obs: &[f64]) -> Result<f64> {
        self.predictive(stats)?.ln_density(obs)
    }

    fn ln_marginal(&self, stats: &Scatter) -> Result<f64> {
        let (prior, count, dim) = (self.prior.proper()?, stats.count, self.noise.dim());
        // `count` times the covariance of the observations' mean.
        let spread =
            Cholesky::new((prior.covariance() * count + self.noise.matrix()).view(), "the spread")?;
        let squares = (self.noise.inverse() * products(stats, dim)).sum()
            + count * spread.whiten(&mut beyond(stats, prior.mean()));
        let ln_determinants = (count - 1.0) * self.noise.ln_determinant() + spread.ln_determinant();
        Ok(-0.5 * (squares + ln_determinants) - count * dim as f64 * LN_SQRT_2PI)
    }
}

impl ClosedForm for NormalKnownCovariance {
    type Distribution = MultivariateNormal;
    type Predictive = MultivariateNormal;
    type Estimate = Vec<f64>;

    fn distribution(&self, stats: &Scatter) -> Result<MultivariateNormal> {
        let Prior::Proper(prior) = &self.prior else {
            check_in(Domain::Positive, stats.count, "their number").map_err(still_improper)?;
            return MultivariateNormal::from_factor(
                stats.mean(),
                self.noise.scaled(stats.count.sqrt().recip()),
            );
        };
        let of_data = self.noise.inverse() * stats.count;
        let covariance =
            Cholesky::new((prior.factor().inverse() + &of_data).view(), "the precision")?.inverse();
        let moved = covariance.dot(&of_data.dot(&Array1::from(beyond(stats, prior.mean()))));
        MultivariateNormal::new((moved + ndarray::aview1(prior.mean())).to_vec(), covariance.view())
    }

    fn predictive(&self, stats: &Scatter) -> Result<MultivariateNormal> {
        let mean = self.distribution(stats)?;
        MultivariateNormal::new(mean.mean(), (mean.covariance() + self.noise.matrix()).view())
    }

    fn mle(&self, stats: &Scatter) -> Option<Vec<f64>> {
        (stats.count > 0.0).then(|| stats.mean())
    }

    fn mode(distribution: MultivariateNormal) -> Option<Vec<f64>> {
        Some(distribution.mean().to_vec())
    }
}

impl DrawParameter for NormalKnownCovariance {
    type Parameter = MultivariateNormal;

    fn draw_parameter(&self, stats: &Scatter, rng: &mut ChainRng) -> Result<MultivariateNormal> {
        MultivariateNormal::from_factor(rng.sample(self.distribution(stats)?), self.noise.clone())
    }

    fn ln_likelihood(&self, normal: &MultivariateNormal, obs: &[f64]) -> Result<f64> {
        normal.ln_density(obs)
    }
}
