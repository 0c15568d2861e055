//! The normal-inverse-Wishart family.

mod batch;
mod learning;

use d::{Cholesky, Multivariate, MultivariateNormal, MultivariateT};
use posterity_core::{BATCH, check};

use super::multivariate::{beyond, products};
use super::*;

/// What the family caches in its statistics.
#[derive(Clone, Debug)]
pub(super) struct Cache {
    /// The factor of the posterior's scale.
    factor: Cholesky,
    location: Vec<f64>,
    /// At the squared distance `q`, the log predictive density is `ln_peak + power ln(1 + slope q)`.
    /// The first of each pair is for a new observation, and the second for one that is left out.
    ln_peaks: [f64; 2],
    powers: [f64; 2],
    slopes: [f64; 2],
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
    fn location_less(&self, stats: &Scatter, x: impl Fn(usize) -> f64, output: &mut [f64]) {
        let prior = self.prior.as_proper();
        let share = prior.map_or(0.0, |prior| prior.weight() / self.sizes(stats).0);
        for (i, output) in output.iter_mut().enumerate() {
            let of_prior = prior.map_or(0.0, |prior| prior.location()[i] - x(i));
            *output = share * of_prior + (1.0 - share) * stats.beyond(i, x(i));
        }
    }

    /// The log predictive density at the location of a posterior with these sizes.
    fn ln_peak(&self, (weight, degrees): (f64, f64), ln_determinant: f64) -> f64 {
        let degrees = degrees - (self.dim - 1) as f64;
        let spread = (1.0 + weight.recip()) / degrees;
        MultivariateT::ln_peak(degrees, self.dim)
            - 0.5 * (ln_determinant + self.dim as f64 * spread.ln())
    }

    /// Caches `factor` and what follows from it. `location` is only room.
    fn store(&self, stats: &mut Scatter, factor: Cholesky, mut location: Vec<f64>) {
        location.resize(self.dim, 0.0);
        self.location_less(stats, |_| 0.0, &mut location);
        let ((weight, degrees), ln_determinant) = (self.sizes(stats), factor.ln_determinant());
        let ln_peaks = [0.0, stats.count.min(1.0)]
            .map(|fewer| self.ln_peak((weight - fewer, degrees - fewer), ln_determinant));
        let powers = [-0.5 * (degrees + 1.0), 0.5 * (degrees - 1.0)];
        let slopes = [weight / (weight + 1.0), weight / (1.0 - weight)];
        stats.cache = Some(Cache { factor, location, ln_peaks, powers, slopes });
    }

    /// Builds the cache from scratch. An improper prior has none.
    fn rebuild(&self, stats: &mut Scatter) -> Result<()> {
        let room = stats.cache.take().map(|cache| cache.location).unwrap_or_default();
        if self.prior.as_proper().is_some() {
            self.store(stats, self.factor(stats)?, room);
        }
        Ok(())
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
        let cache = stats.cache.as_ref();
        cache.map_or_else(|| self.factor(stats).map(Owned), |cache| Ok(Borrowed(&cache.factor)))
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
        if let Prior::Proper(prior) = &self.prior {
            check::length("the prior's location", prior.dim(), self.dim)?;
        }
        self.rebuild(stats)
    }

    fn empty(&self) -> Scatter {
        let mut stats = Scatter::new(self.dim);
        if let Prior::Proper(prior) = &self.prior {
            self.store(&mut stats, prior.covariance().factor().clone(), Vec::new());
        }
        stats
    }

    // Where a rebuild fails here or below, the next use of the statistics reports it.
    fn add_weighted(&self, stats: &mut Scatter, obs: &[f64], weight: f64) {
        let before = self.sizes(stats).0;
        let pull = weight * (before / (before + weight));
        let updated = stats.cache.take().and_then(|mut cache| {
            self.location_less(stats, |i| obs[i], &mut cache.location);
            cache.factor.update(pull, &mut cache.location).then_some(cache)
        });
        stats.add(obs, weight);
        match updated {
            Some(cache) => self.store(stats, cache.factor, cache.location),
            None => _ = self.rebuild(stats),
        }
    }

    fn summarise<'a>(&self, observations: impl Iterator<Item = &'a [f64]>) -> Scatter {
        let Some(mut stats) = batch::scatter(observations) else { return self.empty() };
        _ = self.rebuild(&mut stats);
        stats
    }

    fn merge(&self, stats: &mut Scatter, other: &Scatter) {
        stats.merge(other);
        _ = self.rebuild(stats);
    }

    fn ln_predictive(&self, stats: &Scatter, obs: &[f64]) -> Result<f64> {
        let (factor, (weight, all_degrees)) = (self.cached(stats)?, self.sizes(stats));
        let degrees = all_degrees - (self.dim - 1) as f64;
        check_in(Domain::Positive, degrees, "the degrees of freedom").map_err(still_improper)?;
        let distance = batch::with_room(self.dim, |gap| {
            self.location_less(stats, |i| obs[i], gap);
            factor.whiten(gap) * degrees / (1.0 + weight.recip())
        });
        let ln_peak = stats.cache.as_ref().map_or_else(
            || self.ln_peak((weight, all_degrees), factor.ln_determinant()),
            |cache| cache.ln_peaks[0],
        );
        Ok(ln_peak + MultivariateT::ln_fall(degrees, self.dim, distance))
    }

    fn ln_predictives(
        &self,
        clusters: &[Scatter],
        batch: &[&[f64]; BATCH],
        members: &[usize; BATCH],
        output: &mut [[f64; BATCH]],
    ) -> Result<()> {
        if batch::ln_predictives(clusters, batch, members, output) {
            return Ok(());
        }
        for (k, (stats, output)) in clusters.iter().zip(output).enumerate() {
            for i in (0..BATCH).filter(|&i| output[i].is_nan()).collect::<Vec<_>>() {
                output[i] = match members[i] == k {
                    true => self.ln_predictive_without(stats, batch[i])?,
                    false => self.ln_predictive(stats, batch[i])?,
                };
            }
        }
        Ok(())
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
        let mut location = vec![0.0; self.dim];
        self.location_less(stats, |_| 0.0, &mut location);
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

    fn ln_likelihoods(
        &self,
        normals: &[MultivariateNormal],
        batch: &[&[f64]; BATCH],
        output: &mut [[f64; BATCH]],
    ) -> Result<()> {
        batch::ln_likelihoods(normals, batch, output);
        Ok(())
    }
}
