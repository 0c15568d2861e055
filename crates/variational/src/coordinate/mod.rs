//! Mean-field variational inference by coordinate ascent, and three models that use it.
//!
//! ```
//! use posterity_distributions::NormalGamma;
//! use posterity_variational::coordinate::{Ascent, NormalSample};
//!
//! let prior = NormalGamma::new(0.0, 0.01, 1.0, 1.0)?;
//! let fit = Ascent::default().run(NormalSample::new(&[4.1, 5.3, 4.8, 5.9], prior)?)?;
//! assert!(fit.converged() && fit.trace().is_sorted());
//! # Ok::<(), posterity_variational::Error>(())
//! ```

mod ard;
mod design;
mod logistic;
mod normal;

pub use ard::ArdRegression;
pub use logistic::LogisticRegression;
pub use normal::NormalSample;
use posterity_core::{ChainRng, Column, Draws, Error, Result, check};

use crate::pool::Pool;

/// A model with an approximate posterior that is a product of factors.
pub trait Factors {
    /// The number of factors.
    fn count(&self) -> usize;

    /// Replaces a factor, counted from 0, by the best one given the others.
    fn update(&mut self, factor: usize) -> Result<()>;

    /// The evidence lower bound.
    fn elbo(&self) -> f64;

    /// The names of what [`draw`](Self::draw) writes.
    fn columns(&self) -> Vec<Column>;

    /// Writes a draw to `row`, and returns the log of the joint density over the approximation's.
    fn draw(&self, rng: &mut ChainRng, row: &mut [f64]) -> Result<f64>;
}

/// The settings of coordinate ascent.
#[derive(Clone, Copy, Debug)]
pub struct Ascent {
    /// It has converged when, at the rate at which gains are shrinking, less than this is left to
    /// gain; 10⁻⁸ by default.
    pub tolerance: f64,
    /// The budget of sweeps over all factors; 10,000 by default.
    pub max_sweeps: usize,
}

impl Default for Ascent {
    fn default() -> Self {
        Self { tolerance: 1e-8, max_sweeps: 10_000 }
    }
}

impl Ascent {
    /// Updates the factors in turn. An ELBO that falls shows a mistake in them, and is an error.
    pub fn run<F: Factors>(&self, mut factors: F) -> Result<Ascended<F>> {
        check::positive("the tolerance", self.tolerance)?;
        check::count("the most sweeps", self.max_sweeps, 1..)?;
        let (mut trace, mut converged) = (Vec::new(), false);
        while !converged && trace.len() < self.max_sweeps {
            (0..factors.count()).try_for_each(|factor| factors.update(factor))?;
            let (elbo, sweep) = (factors.elbo(), trace.len() + 1);
            if !elbo.is_finite() {
                return Err(Error::Numerical(format!("the ELBO is {elbo} after sweep {sweep}")));
            }
            if let Some(last) = trace.last().filter(|&&last| elbo < last - 1e-6 - 1e-9 * elbo.abs())
            {
                return Err(Error::Numerical(format!(
                    "the ELBO fell from {last} to {elbo} in sweep {sweep}"
                )));
            }
            if let [.., earlier, last] = trace[..] {
                let (before, gain): (f64, f64) = (last - earlier, elbo - last);
                converged = gain <= 0.0 || gain * before <= self.tolerance * (before - gain);
            }
            trace.push(elbo);
        }
        Ok(Ascended { factors, trace, converged })
    }
}

/// The end of a coordinate ascent.
#[derive(Clone, Debug)]
pub struct Ascended<F> {
    factors: F,
    trace: Vec<f64>,
    converged: bool,
}

impl<F: Factors> Ascended<F> {
    /// The fitted factors.
    pub fn factors(&self) -> &F {
        &self.factors
    }

    /// The evidence lower bound.
    pub fn elbo(&self) -> f64 {
        self.trace[self.trace.len() - 1]
    }

    /// The ELBO after each sweep.
    pub fn trace(&self) -> &[f64] {
        &self.trace
    }

    /// Whether the ELBO had stopped rising.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// `count` independent draws from the approximation as it is, with their log ratios.
    pub fn draws(&self, count: usize, seed: u64) -> Result<Draws> {
        self.pool(count, &mut ChainRng::new(seed, 0))?.into_draws()
    }

    /// The same draws, corrected by Pareto-smoothed importance resampling.
    pub fn resampled(&self, count: usize, seed: u64) -> Result<Draws> {
        let mut rng = ChainRng::new(seed, 0);
        self.pool(count, &mut rng)?.resample(&mut rng)
    }

    fn pool(&self, count: usize, rng: &mut ChainRng) -> Result<Pool> {
        let mut pool = Pool::new(self.factors.columns(), count, self.converged)?;
        (0..count).try_for_each(|_| pool.push(|row| self.factors.draw(rng, row)))?;
        Ok(pool)
    }
}

/// The mean of the logarithm of a gamma variable.
fn mean_ln(law: &posterity_distributions::Gamma) -> f64 {
    posterity_math::special::digamma(law.shape()) - law.rate().ln()
}
