use ndarray::Array2;
use posterity_core::Result;
use posterity_math::special::{ln_poisson_mass, stirling_remainder};
use rand::Rng;
use rand::distr::Distribution;
use serde::Serialize;

use crate::formula::{divergence, load_through_new, repeated};
use crate::{Binomial, Categorical, Domain, Multivariate, Univariate, checks, variates};

/// How often each category occurs in independent trials.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Multinomial {
    trials: f64,
    #[serde(flatten)]
    trial: Categorical,
}

load_through_new!(Multinomial { trials: f64, probabilities: Vec<f64> });

impl Multinomial {
    /// From probabilities that add up to one.
    pub fn new(trials: f64, probabilities: impl Into<Vec<f64>>) -> Result<Self> {
        Self::repeating(trials, Categorical::new(probabilities)?)
    }

    /// With probabilities proportional to `exp(logits)`.
    pub fn from_logits(trials: f64, logits: &[f64]) -> Result<Self> {
        Self::repeating(trials, Categorical::from_logits(logits)?)
    }

    pub(crate) fn repeating(trials: f64, trial: Categorical) -> Result<Self> {
        Domain::Count.check(trials, || "`trials` of the multinomial distribution".into())?;
        Ok(Self { trials, trial })
    }

    /// The number of trials.
    pub fn trials(&self) -> f64 {
        self.trials
    }

    /// The probability of each category.
    pub fn probabilities(&self) -> &[f64] {
        self.trial.probabilities()
    }

    /// The mean.
    pub fn mean(&self) -> Vec<f64> {
        self.probabilities().iter().map(|p| self.trials * p).collect()
    }

    /// The covariance.
    pub fn covariance(&self) -> Array2<f64> {
        super::share_covariance(self.probabilities(), self.trials)
    }

    /// Counts of highest probability.
    pub fn mode(&self) -> Vec<f64> {
        // No mode is below the mean's floor, and each spare trial goes where it gains most.
        let p = self.probabilities();
        let mut counts: Vec<f64> = self.mean().into_iter().map(f64::floor).collect();
        let bid = |k: usize, count: f64| ((p[k] / (count + 1.0)).to_bits(), k);
        let mut bids: std::collections::BinaryHeap<_> =
            counts.iter().enumerate().map(|(k, &count)| bid(k, count)).collect();
        let spare = (self.trials - counts.iter().sum::<f64>()) as usize;
        for _ in 0..spare.min(p.len()) {
            let Some((_, k)) = bids.pop() else { break };
            counts[k] += 1.0;
            bids.push(bid(k, counts[k]));
        }
        counts
    }

    /// The distribution of each count.
    pub fn marginals(&self) -> Vec<Binomial> {
        self.probabilities().iter().map(|&p| Binomial::unchecked(self.trials, p)).collect()
    }

    /// The entropy in nats.
    pub fn entropy(&self) -> f64 {
        let part = |count: &Binomial| {
            count.expectation(&|x| ln_poisson_mass(x, self.trials * count.probability()))
        };
        -self.marginals().iter().map(part).sum::<f64>() - stirling_remainder(self.trials)
    }
}

impl Multivariate for Multinomial {
    fn dim(&self) -> usize {
        self.probabilities().len()
    }

    /// Independent Poisson counts, given their sum.
    fn ln_density(&self, x: &[f64]) -> Result<f64> {
        checks::point(x, self.dim())?;
        if !super::are_counts_of(x, self.trials) {
            return Ok(f64::NEG_INFINITY);
        }
        let part = |k: usize| match self.probabilities()[k] {
            // A logit may be too low for its probability to be written.
            p if p < 1e-300 => {
                repeated(x[k], self.trial.ln_probabilities()[k])
                    + ln_poisson_mass(x[k], self.trials)
                    + self.trials
            }
            p => ln_poisson_mass(x[k], self.trials * p),
        };
        Ok(((0..x.len()).map(part).sum::<f64>() + stirling_remainder(self.trials)).min(0.0))
    }
}

impl Distribution<Vec<f64>> for Multinomial {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Vec<f64> {
        variates::multinomial(self.trials, self.probabilities().to_vec(), rng)
    }
}

divergence!(Multinomial, |p, q| {
    let alike = p.trials == q.trials && p.dim() == q.dim();
    if alike { repeated(p.trials, p.trial.kl_divergence(&q.trial)) } else { f64::INFINITY }
});
