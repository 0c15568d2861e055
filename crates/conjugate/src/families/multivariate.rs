use d::{Cholesky, Multivariate, MultivariateNormal, MultivariateT};
use ndarray::{Array1, Array2, ArrayView2};

use super::*;

fn products(stats: &Scatter, dim: usize) -> Array2<f64> {
    Array2::from_shape_fn((dim, dim), |(i, j)| stats.products[i * dim + j])
}

/// The mean of the observations, less `x`.
fn beyond(stats: &Scatter, x: &[f64]) -> Vec<f64> {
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
        check_length("a row of `noise_covariance`", noise_covariance.ncols(), prior.dim())?;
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
            check_length("the prior's mean", prior.dim(), self.noise.dim())?;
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
            check(Domain::Positive, stats.count, "their number").map_err(still_improper)?;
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

/// Normal vectors whose mean and covariance have a normal-inverse-Wishart prior. Adding, removing
/// and predicting take time quadratic in the dimension.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NormalInverseWishart {
    prior: Prior<d::NormalInverseWishart>,
    dim: usize,
}

impl NormalInverseWishart {
    /// Under this prior.
    pub fn new(prior: d::NormalInverseWishart) -> Self {
        Self { dim: prior.dim(), prior: Prior::Proper(prior) }
    }

    /// Under the improper prior that is flat in the mean and the covariance.
    pub fn flat(dim: usize) -> Self {
        Self { prior: Prior::Flat, dim }
    }

    /// Under the improper independence Jeffreys prior, `det(covariance)^(-(dim + 1) / 2)`.
    pub fn jeffreys(dim: usize) -> Self {
        Self { prior: Prior::Jeffreys, dim }
    }

    /// The posterior's weight and degrees of freedom.
    fn sizes(&self, stats: &Scatter) -> (f64, f64) {
        match &self.prior {
            Prior::Proper(prior) => {
                (prior.weight() + stats.count, prior.covariance().degrees() + stats.count)
            }
            Prior::Flat => (stats.count, stats.count - (self.dim + 2) as f64),
            Prior::Jeffreys => (stats.count, stats.count - 1.0),
        }
    }

    /// The posterior's location, less `x`.
    fn location_less(&self, stats: &Scatter, x: &[f64]) -> Vec<f64> {
        let Prior::Proper(prior) = &self.prior else { return beyond(stats, x) };
        let (share, at) = (prior.weight() / self.sizes(stats).0, prior.location());
        let mixed = |i: usize| share * (at[i] - x[i]) + (1.0 - share) * stats.beyond(i, x[i]);
        (0..self.dim).map(mixed).collect()
    }

    /// The factor of the posterior's scale, from scratch.
    fn factor(&self, stats: &Scatter) -> Result<Cholesky> {
        let scatter = products(stats, self.dim);
        let Prior::Proper(prior) = &self.prior else {
            return Cholesky::new(scatter.view(), "the scatter").map_err(still_improper);
        };
        let mut factor =
            Cholesky::new((scatter + prior.covariance().scale()).view(), "the posterior's scale")?;
        let pull = prior.weight() * (stats.count / self.sizes(stats).0);
        match factor.update(pull, &mut beyond(stats, prior.location())) {
            true => Ok(factor),
            false => Err(Error::Numerical("the data are too far from the prior's location".into())),
        }
    }

    fn cached<'a>(&self, stats: &'a Scatter) -> Result<std::borrow::Cow<'a, Cholesky>> {
        use std::borrow::Cow::{Borrowed, Owned};
        stats
            .factor
            .as_ref()
            .map_or_else(|| self.factor(stats).map(Owned), |factor| Ok(Borrowed(factor)))
    }
}

impl Conjugate for NormalInverseWishart {
    type Obs = [f64];
    type Stats = Scatter;

    fn check(&self, obs: &[f64]) -> Result<()> {
        scatter::check_point(obs, self.dim)
    }

    fn refresh(&self, stats: &mut Scatter) -> Result<()> {
        stats.check(self.dim)?;
        stats.factor = None;
        if let Prior::Proper(prior) = &self.prior {
            check_length("the prior's location", prior.dim(), self.dim)?;
            stats.factor = Some(self.factor(stats)?);
        }
        Ok(())
    }

    fn empty(&self) -> Scatter {
        let mut stats = Scatter::new(self.dim);
        stats.factor = self.prior.proper().ok().map(|prior| prior.covariance().factor().clone());
        stats
    }

    fn add_weighted(&self, stats: &mut Scatter, obs: &[f64], weight: f64) {
        let (before, mut gap) = (self.sizes(stats).0, self.location_less(stats, obs));
        let pull = weight * (before / (before + weight));
        let updated = stats.factor.as_mut().is_some_and(|factor| factor.update(pull, &mut gap));
        stats.add(obs, weight);
        if !updated && matches!(self.prior, Prior::Proper(_)) {
            stats.factor = self.factor(stats).ok();
        }
    }

    fn merge(&self, stats: &mut Scatter, other: &Scatter) {
        stats.merge(other);
        stats.factor = stats.factor.take().and_then(|_| self.factor(stats).ok());
    }

    fn ln_predictive(&self, stats: &Scatter, obs: &[f64]) -> Result<f64> {
        let (factor, (weight, degrees)) = (self.cached(stats)?, self.sizes(stats));
        let degrees = degrees - (self.dim - 1) as f64;
        check(Domain::Positive, degrees, "the degrees of freedom").map_err(still_improper)?;
        let spread = (1.0 + weight.recip()) / degrees;
        let distance = factor.whiten(&mut self.location_less(stats, obs)) / spread;
        Ok(MultivariateT::ln_peak(degrees, self.dim)
            + MultivariateT::ln_fall(degrees, self.dim, distance)
            - 0.5 * (factor.ln_determinant() + self.dim as f64 * spread.ln()))
    }

    fn ln_marginal(&self, stats: &Scatter) -> Result<f64> {
        let (prior, count) = (self.prior.proper()?, stats.count);
        let (degrees, before) =
            (prior.covariance().degrees(), prior.covariance().factor().ln_determinant());
        let gammas: f64 =
            (0..self.dim).map(|i| ln_rising(0.5 * (degrees - i as f64), 0.5 * count)).sum();
        let per_element = count * std::f64::consts::PI.ln() + (count / prior.weight()).ln_1p();
        let after = self.cached(stats)?.ln_determinant();
        Ok(gammas
            + 0.5 * (degrees * (before - after) - count * after - self.dim as f64 * per_element))
    }
}

impl ClosedForm for NormalInverseWishart {
    type Distribution = d::NormalInverseWishart;
    type Predictive = MultivariateT;
    type Estimate = MultivariateNormal;

    fn distribution(&self, stats: &Scatter) -> Result<d::NormalInverseWishart> {
        let (weight, degrees) = self.sizes(stats);
        let covariance = d::InverseWishart::from_factor(degrees, self.cached(stats)?.into_owned());
        let location = self.location_less(stats, &vec![0.0; self.dim]);
        d::NormalInverseWishart::from_parts(location, weight, covariance.map_err(still_improper)?)
    }

    fn predictive(&self, stats: &Scatter) -> Result<MultivariateT> {
        self.distribution(stats)?.predictive()
    }

    fn mle(&self, stats: &Scatter) -> Option<MultivariateNormal> {
        MultivariateNormal::new(stats.mean(), (products(stats, self.dim) / stats.count).view()).ok()
    }

    fn mode(distribution: d::NormalInverseWishart) -> Option<MultivariateNormal> {
        Some(distribution.mode())
    }
}

impl DrawParameter for NormalInverseWishart {
    type Parameter = MultivariateNormal;

    fn draw_parameter(&self, stats: &Scatter, rng: &mut ChainRng) -> Result<MultivariateNormal> {
        Ok(rng.sample(self.distribution(stats)?))
    }

    fn ln_likelihood(&self, normal: &MultivariateNormal, obs: &[f64]) -> Result<f64> {
        normal.ln_density(obs)
    }
}
