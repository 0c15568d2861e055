//! A model with data that can be simulated: logistic regression on five points. It is conjugate to
//! nothing, yet small enough for exact posterior draws by rejection.

use std::ops::Range;

use posterity_core::registry::AnyTarget;
use posterity_core::{ChainRng, GaussianPrior, Gradient, LogDensity, Minibatch, Result, Split};
use rand::RngExt;
use rand_distr::StandardNormal;

const INPUTS: [f64; 5] = [-1.5, -0.5, 0.25, 1.0, 2.0];
const PRIOR_MEAN: [f64; 2] = [-0.3, 0.5];
const PRIOR_SD: f64 = 1.5;

#[derive(Clone, Debug, Default)]
pub(super) struct Logistic {
    outcomes: [bool; INPUTS.len()],
    pub evaluations: u64,
}

/// The model inside `target`.
pub(super) fn inside(target: &mut AnyTarget) -> &mut Logistic {
    target.downcast_mut().expect("made by `Logistic::erase`")
}

fn probability(beta: &[f64], input: f64) -> f64 {
    (1.0 + (-beta[0] - beta[1] * input).exp()).recip()
}

pub(super) fn prior_draw(rng: &mut ChainRng) -> [f64; 2] {
    PRIOR_MEAN.map(|mean| mean + PRIOR_SD * rng.sample::<f64, _>(StandardNormal))
}

impl Logistic {
    pub fn erase(self) -> AnyTarget {
        AnyTarget::of(self).minibatch().gaussian_prior().build()
    }

    /// Replaces the data by a draw given `beta`, and returns their sufficient statistics.
    pub fn draw_data(&mut self, beta: &[f64], rng: &mut ChainRng) -> Vec<f64> {
        self.outcomes = INPUTS.map(|input| rng.random_bool(probability(beta, input)));
        let successes = || INPUTS.iter().zip(self.outcomes).filter(|&(_, outcome)| outcome);
        vec![successes().count() as f64, successes().map(|(input, _)| input).sum()]
    }

    /// Draws from the prior until a draw reproduces the data.
    pub fn posterior_draw(&self, rng: &mut ChainRng) -> Vec<f64> {
        loop {
            let beta = prior_draw(rng);
            let mut data = INPUTS.iter().zip(self.outcomes);
            if data.all(|(&input, outcome)| rng.random_bool(probability(&beta, input)) == outcome) {
                return beta.into();
            }
        }
    }

    /// The log density and its gradient, with the likelihood of `rows` scaled up to that of all.
    fn estimate(&mut self, rows: Range<usize>, beta: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let weight = (INPUTS.len() / rows.len()) as f64;
        let (ln_likelihood, slopes) = self.fit(rows, beta);
        for i in 0..2 {
            gradient[i] = weight * slopes[i] - (beta[i] - PRIOR_MEAN[i]) / (PRIOR_SD * PRIOR_SD);
        }
        Ok(weight * ln_likelihood + self.ln_prior(beta)?)
    }

    /// The log likelihood of `rows` and its gradient.
    fn fit(&mut self, rows: Range<usize>, beta: &[f64]) -> (f64, [f64; 2]) {
        self.evaluations += 1;
        let (mut likelihood, mut gradient) = (1.0, [0.0; 2]);
        for (&input, &outcome) in INPUTS[rows.clone()].iter().zip(&self.outcomes[rows]) {
            let sign = if outcome { 1.0 } else { -1.0 };
            let chance = probability(&[sign * beta[0], sign * beta[1]], input);
            likelihood *= chance;
            gradient[0] += sign * (1.0 - chance);
            gradient[1] += sign * (1.0 - chance) * input;
        }
        (f64::ln(likelihood), gradient)
    }
}

impl LogDensity for Logistic {
    fn dim(&self) -> usize {
        2
    }

    fn ln_density(&mut self, beta: &[f64]) -> Result<f64> {
        self.ln_density_and_gradient(beta, &mut [0.0; 2])
    }
}

impl Gradient for Logistic {
    fn ln_density_and_gradient(&mut self, beta: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.estimate(0..INPUTS.len(), beta, gradient)
    }
}

impl Minibatch for Logistic {
    fn batches(&self) -> usize {
        INPUTS.len()
    }

    fn batch_estimate(&mut self, batch: usize, beta: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.estimate(batch..batch + 1, beta, gradient)
    }
}

impl Split for Logistic {
    fn ln_prior(&mut self, beta: &[f64]) -> Result<f64> {
        let squares: f64 = beta.iter().zip(PRIOR_MEAN).map(|(b, mean)| (b - mean).powi(2)).sum();
        let variance = PRIOR_SD * PRIOR_SD;
        Ok(-0.5 * squares / variance - (std::f64::consts::TAU * variance).ln())
    }

    fn ln_likelihood(&mut self, beta: &[f64]) -> Result<f64> {
        Ok(self.fit(0..INPUTS.len(), beta).0)
    }

    fn draw_prior(&mut self, rng: &mut ChainRng, beta: &mut [f64]) -> Result<()> {
        beta.copy_from_slice(&prior_draw(rng));
        Ok(())
    }
}

impl GaussianPrior for Logistic {
    fn prior_mean(&self) -> &[f64] {
        &PRIOR_MEAN
    }
}
