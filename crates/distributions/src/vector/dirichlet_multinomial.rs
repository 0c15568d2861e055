use ndarray::Array2;
use posterity_core::Result;
use posterity_math::special::{ln_poisson_mass, ln_ratio};
use rand::Rng;
use rand::distr::Distribution;
use serde::Serialize;

use crate::formula::load_through_new;
use crate::{BetaBinomial, Dirichlet, Domain, Multivariate, Univariate, checks, variates};

/// Multinomial counts whose probabilities are Dirichlet.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DirichletMultinomial {
    trials: f64,
    #[serde(flatten)]
    shares: Dirichlet,
}

load_through_new!(DirichletMultinomial { trials: f64, concentrations: Vec<f64> });

impl DirichletMultinomial {
    /// From two or more positive concentrations.
    pub fn new(trials: f64, concentrations: impl Into<Vec<f64>>) -> Result<Self> {
        let name = || "`trials` of the Dirichlet-multinomial distribution".into();
        let shares = Dirichlet::new(concentrations)?;
        if shares.dim() < 2 {
            return Err(posterity_core::Error::out_of_range(
                "the number of categories",
                1.0,
                "2 or more",
            ));
        }
        Ok(Self { trials: Domain::Count.check(trials, name)?, shares })
    }

    /// The number of trials.
    pub fn trials(&self) -> f64 {
        self.trials
    }

    /// The concentration of each category.
    pub fn concentrations(&self) -> &[f64] {
        self.shares.concentrations()
    }

    /// The mean.
    pub fn mean(&self) -> Vec<f64> {
        self.shares.mean().iter().map(|p| self.trials * p).collect()
    }

    /// The covariance.
    pub fn covariance(&self) -> Array2<f64> {
        self.shares.covariance() * (self.trials * (self.trials + self.shares.total()))
    }

    /// Counts of highest probability.
    pub fn mode(&self) -> Vec<f64> {
        // One more count multiplies the mass by 1 + (concentration - 1) / (count + 1), which ranks
        // the categories as a multinomial's are. Without a gain, the least loss takes all.
        let all = self.concentrations();
        let mut gains: Vec<f64> = all.iter().map(|alpha| (alpha - 1.0).max(0.0)).collect();
        let largest = (0..all.len()).fold(0, |best, k| if all[k] > all[best] { k } else { best });
        if gains[largest] == 0.0 {
            gains[largest] = 1.0;
        }
        let trial = crate::Categorical::from_weights(&gains).expect("a gain is positive");
        crate::Multinomial::repeating(self.trials, trial).expect("the trials are a count").mode()
    }

    /// The distribution of each count.
    pub fn marginals(&self) -> Vec<BetaBinomial> {
        let count =
            |share: crate::Beta| BetaBinomial::unchecked(self.trials, share.alpha(), share.beta());
        self.shares.marginals().into_iter().flatten().map(count).collect()
    }

    /// The entropy in nats.
    pub fn entropy(&self) -> f64 {
        let part = |count: &BetaBinomial| count.expectation(&|x| self.part(count.alpha(), x));
        self.part(self.shares.total(), self.trials) - self.marginals().iter().map(part).sum::<f64>()
    }

    /// The counts are independent negative binomials, given their sum. This is the log mass of one,
    /// as a binomial of Poisson counts so that nothing cancels.
    fn part(&self, concentration: f64, count: f64) -> f64 {
        let (total, pooled) = (self.shares.total(), concentration + count);
        let unit = pooled / (total + self.trials);
        ln_poisson_mass(concentration, unit * total) + ln_poisson_mass(count, unit * self.trials)
            - ln_poisson_mass(pooled, pooled)
            + ln_ratio(concentration, pooled)
    }
}

impl Multivariate for DirichletMultinomial {
    fn dim(&self) -> usize {
        self.shares.dim()
    }

    fn ln_density(&self, x: &[f64]) -> Result<f64> {
        checks::point(x, self.dim())?;
        if !super::are_counts_of(x, self.trials) {
            return Ok(f64::NEG_INFINITY);
        }
        let parts = self.concentrations().iter().zip(x).map(|(&alpha, &n)| self.part(alpha, n));
        Ok((parts.sum::<f64>() - self.part(self.shares.total(), self.trials)).min(0.0))
    }
}

impl Distribution<Vec<f64>> for DirichletMultinomial {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Vec<f64> {
        variates::multinomial(self.trials, self.shares.sample(rng), rng)
    }
}
