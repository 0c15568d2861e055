//! The distributions between prior and posterior.

use posterity_core::{ChainRng, Column, GaussianPrior, Gradient, LogDensity, Result, Split};

/// The prior times a power of the likelihood: what the move of an [`Smc`](crate::Smc) samples.
#[derive(Clone, Debug)]
pub struct Tempered<T> {
    pub(super) target: T,
    pub(super) power: f64,
    /// The last point that was evaluated, which is often the one that a step ends at.
    latest: Vec<f64>,
    latest_ln_likelihood: f64,
    prior_gradient: Vec<f64>,
}

impl<T: Split> Tempered<T> {
    pub(super) fn new(mut target: T) -> Self {
        // The islands use the threads.
        target.limit_threads(1);
        let (latest, prior_gradient) = (vec![f64::NAN; target.dim()], vec![0.0; target.dim()]);
        Self { target, power: 0.0, latest, latest_ln_likelihood: f64::NAN, prior_gradient }
    }

    /// The log of the whole likelihood.
    pub(super) fn untempered(&mut self, x: &[f64]) -> Result<f64> {
        if x == self.latest { Ok(self.latest_ln_likelihood) } else { self.target.ln_likelihood(x) }
    }

    fn join(&mut self, x: &[f64], ln_prior: f64, ln_likelihood: f64) -> f64 {
        self.latest.copy_from_slice(x);
        self.latest_ln_likelihood = ln_likelihood;
        ln_prior + self.power * ln_likelihood
    }
}

impl<T: Split> LogDensity for Tempered<T> {
    fn dim(&self) -> usize {
        self.target.dim()
    }

    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        let ln_prior = self.target.ln_prior(x)?;
        if !ln_prior.is_finite() {
            return Ok(ln_prior);
        }
        let ln_likelihood = self.target.ln_likelihood(x)?;
        Ok(self.join(x, ln_prior, ln_likelihood))
    }

    fn outputs(&self) -> Vec<Column> {
        self.target.outputs()
    }

    fn constrain(&mut self, x: &[f64], row: &mut [f64]) -> Result<()> {
        self.target.constrain(x, row)
    }
}

impl<T: Split + Gradient> Gradient for Tempered<T> {
    fn ln_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let ln_prior = self.target.ln_prior_and_gradient(x, &mut self.prior_gradient)?;
        if !ln_prior.is_finite() {
            return Ok(ln_prior);
        }
        let ln_density = self.target.ln_density_and_gradient(x, gradient)?;
        for (slope, prior) in gradient.iter_mut().zip(&self.prior_gradient) {
            *slope = prior + self.power * (*slope - prior);
        }
        Ok(self.join(x, ln_prior, ln_density - ln_prior))
    }
}

impl<T: Split> Split for Tempered<T> {
    fn ln_prior(&mut self, x: &[f64]) -> Result<f64> {
        self.target.ln_prior(x)
    }

    fn ln_likelihood(&mut self, x: &[f64]) -> Result<f64> {
        let ln_likelihood = self.target.ln_likelihood(x)?;
        Ok(self.join(x, 0.0, ln_likelihood))
    }

    fn draw_prior(&mut self, rng: &mut ChainRng, x: &mut [f64]) -> Result<()> {
        self.target.draw_prior(rng, x)
    }
}

impl<T: GaussianPrior> GaussianPrior for Tempered<T> {
    fn prior_mean(&self) -> &[f64] {
        self.target.prior_mean()
    }
}
