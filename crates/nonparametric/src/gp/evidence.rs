//! The hyperparameters as a target for samplers.

use posterity_core::rand::RngExt;
use posterity_core::{
    ChainRng, Column, Error, GaussianPrior, Gradient, LogDensity, Result, Split, check,
};
use posterity_math::special::LN_SQRT_2PI;
use rand_distr::StandardNormal;

use super::mean::Trend;
use super::problem::{Problem, SEARCH_JITTER};
use super::solver::Solver;
use super::{Gp, GpFit, starts};

/// The posterior of the free hyperparameters, made by [`Gp::evidence`]. A point holds their
/// logarithms, and draws hold the values themselves.
///
/// Each has a log-normal prior, by default with a log sd of 2 about its first start, which is on
/// the data's scale. Where the covariance is singular, a jitter of 10⁻¹⁰ is tried before the point
/// is rejected.
#[derive(Clone)]
pub struct Evidence {
    problem: Problem,
    solver: Solver,
    trend: Trend,
    /// The point that chains start near, and how near.
    start: Vec<f64>,
    steps: Vec<f64>,
    prior_means: Vec<f64>,
    prior_sds: Vec<f64>,
}

impl Evidence {
    pub(super) fn new(gp: &Gp, problem: Problem, trend: Trend) -> Result<Self> {
        let values = starts::spread(&problem, 1, &mut ChainRng::new(gp.seed, 0)).remove(0);
        let start: Vec<f64> = problem.free().into_iter().map(|i| values[i].ln()).collect();
        let (solver, steps) =
            (problem.solver(&values, gp.seed), starts::natural_steps(&problem, &values));
        let (prior_means, prior_sds) = (start.clone(), vec![2.0; start.len()]);
        Ok(Self { problem, solver, trend, start, steps, prior_means, prior_sds })
    }

    /// Gives the hyperparameter `name` a log-normal prior.
    pub fn prior(mut self, name: &str, median: f64, log_sd: f64) -> Result<Self> {
        let place = self.problem.position(name)?;
        for (what, value) in [("median", median), ("log sd", log_sd)] {
            check::positive(format_args!("the prior's {what} of {name}"), value)?;
        }
        (self.prior_means[place], self.prior_sds[place]) = (median.ln(), log_sd);
        Ok(self)
    }

    /// The log evidence at `x`, without the prior, and its gradient.
    pub fn ln_evidence_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.check(gradient)?;
        self.evaluate(x, Some(gradient))
    }

    /// The fit at these values of the free hyperparameters, such as one draw.
    pub fn fit_at(&self, values: &[f64]) -> Result<GpFit> {
        self.check(values)?;
        let mut all = self.problem.kernel.values();
        for (i, &value) in self.problem.free().into_iter().zip(values) {
            check::positive(&self.problem.kernel.hypers[i].name, value)?;
            all[i] = value;
        }
        let solved = self.problem.clone().condition(self.solver.clone(), all, 0.0)?;
        Ok(GpFit { solved, trend: self.trend.clone() })
    }

    fn check(&self, x: &[f64]) -> Result<()> {
        let (length, dim) = (x.len(), self.dim());
        let fault = || Error::Shape(format!("{length} values for {dim} free hyperparameters"));
        (length == dim).ok_or_else(fault)
    }

    fn evaluate(&mut self, x: &[f64], mut gradient: Option<&mut [f64]>) -> Result<f64> {
        self.check(x)?;
        let mut values = self.problem.kernel.values();
        self.problem.free().into_iter().zip(x).for_each(|(i, x)| values[i] = x.exp());
        let mut at = |jitter| {
            self.problem.evaluate(&mut self.solver, &values, jitter, gradient.as_deref_mut())
        };
        let value = at(0.0);
        Ok(if value.is_finite() { value } else { at(SEARCH_JITTER) })
    }

    fn scores(&self, x: &[f64]) -> impl Iterator<Item = (f64, f64)> {
        let priors = self.prior_means.iter().zip(&self.prior_sds);
        x.iter().zip(priors).map(|(x, (mean, &sd))| ((x - mean) / sd, sd))
    }
}

impl LogDensity for Evidence {
    fn dim(&self) -> usize {
        self.start.len()
    }

    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        Ok(self.ln_prior(x)? + self.evaluate(x, None)?)
    }

    fn outputs(&self) -> Vec<Column> {
        let hypers = &self.problem.kernel.hypers;
        self.problem.free().into_iter().map(|i| Column::parameter(&hypers[i].name)).collect()
    }

    fn constrain(&mut self, x: &[f64], row: &mut [f64]) -> Result<()> {
        row.iter_mut().zip(x).for_each(|(value, x)| *value = x.exp());
        Ok(())
    }

    fn limit_threads(&mut self, threads: usize) {
        self.problem.threads = threads.max(1);
    }

    fn starting_point(&mut self, rng: &mut ChainRng) -> Result<Vec<f64>> {
        let near = self.start.iter().zip(&self.steps);
        Ok(near.map(|(x, step)| x + step * rng.random_range(-1.0..1.0)).collect())
    }
}

impl Gradient for Evidence {
    fn ln_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let value = self.ln_evidence_and_gradient(x, gradient)? + self.ln_prior(x)?;
        gradient
            .iter_mut()
            .zip(self.scores(x))
            .for_each(|(slope, (score, sd))| *slope -= score / sd);
        Ok(value)
    }
}

impl Split for Evidence {
    fn ln_prior(&mut self, x: &[f64]) -> Result<f64> {
        self.check(x)?;
        Ok(self.scores(x).map(|(score, sd)| -0.5 * score * score - sd.ln() - LN_SQRT_2PI).sum())
    }

    fn ln_likelihood(&mut self, x: &[f64]) -> Result<f64> {
        self.evaluate(x, None)
    }

    fn draw_prior(&mut self, rng: &mut ChainRng, x: &mut [f64]) -> Result<()> {
        for (x, (mean, sd)) in x.iter_mut().zip(self.prior_means.iter().zip(&self.prior_sds)) {
            *x = mean + sd * rng.sample::<f64, _>(StandardNormal);
        }
        Ok(())
    }
}

impl GaussianPrior for Evidence {
    fn prior_mean(&self) -> &[f64] {
        &self.prior_means
    }
}
