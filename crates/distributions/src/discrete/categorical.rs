use posterity_core::{Error, Result};
use serde::Serialize;

use super::*;
use crate::Domain;
use crate::checks::{each, is_one};
use crate::formula::load_through_new;

/// A choice among categories that are numbered from zero.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Categorical {
    probabilities: Vec<f64>,
    #[serde(skip)]
    ln_probabilities: Vec<f64>,
    /// The probability up to and including each category, and above it.
    #[serde(skip)]
    tails: Vec<(f64, f64)>,
}

load_through_new!(Categorical { probabilities: Vec<f64> });

impl Categorical {
    /// From probabilities that add up to one, within 10⁻⁸.
    pub fn new(probabilities: impl Into<Vec<f64>>) -> Result<Self> {
        let probabilities = probabilities.into();
        each(&probabilities, Domain::Probability, "probabilities")?;
        let total: f64 = probabilities.iter().sum();
        if !is_one(total) {
            return Err(Error::out_of_range("the sum of the probabilities", total, "1"));
        }
        // A sum within rounding of one is left alone, so that a stored member loads unchanged.
        let exact = (total - 1.0).abs() <= probabilities.len() as f64 * f64::EPSILON;
        Ok(Self::normalised(probabilities, if exact { 1.0 } else { total }))
    }

    /// With probabilities proportional to `weights`.
    pub fn from_weights(weights: &[f64]) -> Result<Self> {
        each(weights, Domain::NonNegative, "weights")?;
        let largest = weights.iter().copied().fold(0.0, f64::max);
        Domain::Positive.check(largest, || "the largest weight".into())?;
        let relative: Vec<f64> = weights.iter().map(|weight| weight / largest).collect();
        let total = relative.iter().sum();
        Ok(Self::normalised(relative, total))
    }

    /// With probabilities proportional to `exp(logits)`. A logit may be `-inf`.
    pub fn from_logits(logits: &[f64]) -> Result<Self> {
        if let Some(i) = logits.iter().position(|logit| logit.is_nan() || *logit == f64::INFINITY) {
            return Err(Error::out_of_range(format!("logits[{}]", i + 1), logits[i], "below inf"));
        }
        let largest = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        Domain::Finite.check(largest, || "the largest logit".into())?;
        let weights: Vec<f64> = logits.iter().map(|logit| (logit - largest).exp()).collect();
        let ln_total = weights.iter().sum::<f64>().ln();
        let ln_probabilities = logits.iter().map(|logit| logit - largest - ln_total).collect();
        Ok(Self { ln_probabilities, ..Self::from_weights(&weights)? })
    }

    fn normalised(mut probabilities: Vec<f64>, total: f64) -> Self {
        probabilities.iter_mut().for_each(|probability| *probability /= total);
        let mut tails = vec![(0.0, 0.0); probabilities.len()];
        let (mut below, mut above) = (0.0, 0.0);
        for (up, down) in (0..tails.len()).zip((0..tails.len()).rev()) {
            below += probabilities[up];
            (tails[up].0, tails[down].1) = (below, above);
            above += probabilities[down];
        }
        let ln_probabilities = probabilities.iter().map(|probability| probability.ln()).collect();
        Self { probabilities, ln_probabilities, tails }
    }

    /// The probability of each category.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    /// Their logarithms.
    pub fn ln_probabilities(&self) -> &[f64] {
        &self.ln_probabilities
    }

    /// One draw, as an index.
    pub fn draw_index<R: rand::Rng + ?Sized>(&self, rng: &mut R) -> usize {
        let level = variates::uniform(rng) * self.tails[self.tails.len() - 1].0;
        self.tails.partition_point(|&(below, _)| below < level)
    }
}

draws!(Categorical, |d, rng| d.draw_index(rng) as f64);

impl Univariate for Categorical {
    fn bounds(&self) -> Support<f64> {
        Support::between(0.0, (self.probabilities.len() - 1) as f64).whole()
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        match self.ln_probabilities.get(x as usize) {
            Some(&ln) if (x as usize) as f64 == x => ln,
            _ if x.is_nan() => x,
            _ => f64::NEG_INFINITY,
        }
    }

    fn interior_tail(&self, x: f64) -> Tail {
        let (below, above) = self.tails[x as usize];
        if below <= above { Tail::new(Lower, below) } else { Tail::new(Upper, above) }
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        inversion::search(self, tail, 0.0)
    }

    fn moments(&self) -> Moments {
        Moments::integrated(self, 5.0)
    }

    fn mode(&self) -> f64 {
        let p = &self.probabilities;
        (0..p.len()).fold(0, |best, i| if p[i] > p[best] { i } else { best }) as f64
    }

    fn expectation(&self, function: &dyn Fn(f64) -> f64) -> f64 {
        let possible = self.probabilities.iter().enumerate().filter(|&(_, &p)| p > 0.0);
        possible.map(|(i, p)| p * function(i as f64)).sum()
    }
}

divergence!(Categorical, |p, q| {
    let term = |(i, &share): (usize, &f64)| {
        repeated(share, p.ln_probabilities[i] - q.ln_density(i as f64))
    };
    p.probabilities.iter().enumerate().map(term).sum::<f64>().max(0.0)
});
