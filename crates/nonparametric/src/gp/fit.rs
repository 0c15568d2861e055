//! A Gaussian process that has seen data.

use std::fmt;

use ndarray::{Array2, Axis, aview1};
use posterity_core::rand::RngExt;
use posterity_core::{ChainRng, Error, Result};
use posterity_math::linalg::symmetric_eigen;
use rand_distr::StandardNormal;

use super::mean::Trend;
use super::model::check_noise;
use super::points::{Inputs, Points, check_size};
use super::problem::{Plan, Problem, Solved};
use super::solver::{Data, Solver};
use super::{Kernel, Solution};

/// The normal law of the process at one point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Predicted {
    /// The mean.
    pub mean: f64,
    /// The standard deviation of the function.
    pub latent_sd: f64,
    /// The standard deviation of an observation, with its noise.
    pub observation_sd: f64,
}

/// The posterior of a regression, at one value of the hyperparameters.
#[derive(Clone)]
pub struct GpFit {
    pub(super) solved: Solved,
    pub(super) trend: Trend,
}

impl GpFit {
    /// The log evidence; with inducing points, a lower bound on it.
    pub fn ln_evidence(&self) -> f64 {
        self.solved.ln_evidence
    }

    /// The name and value of each hyperparameter, whether learnt or given.
    pub fn hyperparameters(&self) -> Vec<(&str, f64)> {
        self.solved.hyperparameters()
    }

    /// The value of the hyperparameter `name`.
    pub fn get(&self, name: &str) -> Result<f64> {
        let all = self.hyperparameters();
        let unknown = || Error::unknown("hyperparameter", name, all.iter().map(|entry| entry.0));
        all.iter().find(|entry| entry.0 == name).map(|entry| entry.1).ok_or_else(unknown)
    }

    /// The kernel, with every hyperparameter set.
    pub fn kernel(&self) -> Kernel {
        self.solved.problem.kernel.with_values(&self.solved.values)
    }

    /// Whether the search for hyperparameters, if there was one, reached a maximum.
    pub fn converged(&self) -> bool {
        self.solved.is_converged
    }

    /// The share of each point's variance that was added to it, to keep the covariance positive
    /// definite. It is usually zero.
    pub fn jitter(&self) -> f64 {
        self.solved.jitter
    }

    /// The method that was used.
    pub fn solution(&self) -> Solution {
        match &self.solved.solver {
            Solver::Inducing(solver) => Solution::Inducing(solver.points.len()),
            Solver::StateSpace(_) => Solution::StateSpace,
            _ => Solution::Dense,
        }
    }

    /// What is worth knowing of this fit, in whole sentences.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if !self.converged() {
            warnings.push(
                "The search for hyperparameters did not converge. Try a simpler kernel.".into(),
            );
        }
        let (learnt, count) = (self.solved.problem.free().len(), self.solved.problem.data.len());
        if count < 4 * learnt {
            warnings.push(format!(
                "{learnt} hyperparameters were learnt from only {count} points, so predictions may be far too confident. Try a simpler kernel."
            ));
        }
        match &self.solved.solver {
            Solver::Inducing(solver) if solver.unexplained > 0.01 => warnings.push(format!(
                "The inducing points miss a variance of {:.0}% of the noise's, so the fit may be too smooth. Use more.",
                100.0 * solver.unexplained
            )),
            Solver::Inducing(_) => {}
            _ if self.jitter() > 0.0 => warnings.push(format!(
                "The noise is next to none, so a jitter of {:e} of the variance was added.",
                self.jitter()
            )),
            _ => {}
        }
        warnings
    }

    /// The law at each of `x` on its own, in memory that is linear in their number.
    pub fn predict(&self, x: &(impl Inputs + ?Sized)) -> Result<Vec<Predicted>> {
        let (new, noise_sd) =
            (self.solved.points(x.matrix())?, self.solved.at().noise_variance().sqrt());
        let predicted = |([mean, latent_sd], trend): ([f64; 2], f64)| Predicted {
            mean: mean + trend,
            latent_sd,
            observation_sd: latent_sd.hypot(noise_sd),
        };
        Ok(self
            .solved
            .predict(&new)?
            .into_iter()
            .zip(self.trend.at(&new)?)
            .map(predicted)
            .collect())
    }

    /// The covariance of the function between each pair of `x`.
    pub fn covariance(&self, x: &(impl Inputs + ?Sized)) -> Result<Array2<f64>> {
        let Solved { problem, solver, .. } = &self.solved;
        let new = self.solved.points(x.matrix())?;
        let basis = match self.solution() {
            Solution::Dense => problem.data.len(),
            Solution::Inducing(count) => count,
            Solution::StateSpace => 1,
        };
        self.check_memory("the covariance", new.len(), 4 * new.len() + basis)?;
        Ok(solver.covariance(self.solved.at(), &problem.data, &new))
    }

    /// Joint draws of the function at `x`, a row for each.
    pub fn draw(&self, x: &(impl Inputs + ?Sized), draws: usize, seed: u64) -> Result<Array2<f64>> {
        let means: Vec<f64> = self.predict(x)?.iter().map(|at| at.mean).collect();
        self.check_memory("the draws", means.len(), draws.saturating_mul(2))?;
        // Close points have a singular covariance, which eigenvectors take without any jitter.
        let (variances, mut root) = symmetric_eigen(self.covariance(x)?.view())?;
        root *= &aview1(&variances).mapv(|variance| variance.max(0.0).sqrt());
        let rng = &mut ChainRng::new(seed, 0);
        let noise = Array2::from_shape_simple_fn((draws, means.len()), || {
            rng.sample::<f64, _>(StandardNormal)
        });
        Ok(noise.dot(&root.t()) + aview1(&means))
    }

    fn check_memory(&self, what: &str, points: usize, numbers_each: usize) -> Result<()> {
        let (needed, limit) =
            (8.0 * points as f64 * numbers_each as f64, self.solved.problem.memory_limit as f64);
        (needed <= limit).ok_or_else(|| {
            let (needed, limit) = (needed / 1e9, limit / 1e9);
            Error::Invalid(format!(
                "{what} at {points} points would need {needed:.1} GB, above the limit of {limit:.1} GB"
            ))
        })
    }

    /// The law at each point of the data given all the others, in closed form. The hyperparameters
    /// and an estimated mean stay as they are.
    pub fn leave_one_out(&self) -> Result<Vec<Predicted>> {
        let (at, data) = (self.solved.at(), &self.solved.problem.data);
        let moments =
            self.solved.solver.leave_one_out(at, data, self.solved.problem.threads).into_iter();
        let predicted = |(i, ([mean, variance], trend)): (usize, ([f64; 2], f64))| Predicted {
            mean: mean + trend,
            latent_sd: (variance - at.noise_variance() * data.noise_ratio(i)).max(0.0).sqrt(),
            observation_sd: variance.sqrt(),
        };
        Ok(moments.zip(self.trend.at(&data.points)?).enumerate().map(predicted).collect())
    }

    /// Conditions on one more point, whose noise is that of a new observation unless `noise_sd`
    /// says otherwise. The hyperparameters, the mean and any inducing points stay. A dense fit takes
    /// quadratic time, and the others linear. After an error nothing has changed.
    pub fn append(&mut self, x: &[f64], y: f64, noise_sd: Option<f64>) -> Result<()> {
        let Solved { problem: old, solver, values, jitter, is_converged, .. } = &self.solved;
        let new = self.solved.points(aview1(x).insert_axis(Axis(0)))?;
        check_size(y, || "y".into())?;
        let (count, mut values) = (old.data.len(), values.clone());
        let entry = |i: usize, k: usize| if i < count { old.data.points.input(k)[i] } else { x[k] };
        let mut data = Data {
            points: Points::from_fn(count + 1, x.len(), entry),
            targets: [&old.data.targets[..], &[y - self.trend.at(&new)?[0]]].concat(),
            noise_ratios: None,
        };
        if noise_sd.is_some() || old.data.noise_ratios.is_some() {
            let usual = values.last_mut().expect("the noise");
            let own = check_noise(noise_sd.unwrap_or(*usual), "the noise sd".into())?;
            // Noise is held as ratios to the usual one, which cannot then be zero.
            let share = f64::from(*usual > 0.0);
            *usual = if *usual > 0.0 { *usual } else { own };
            let ratio = if own > 0.0 { (own / *usual).powi(2) } else { 0.0 };
            data.noise_ratios =
                Some((0..count).map(|i| share * old.data.noise_ratio(i)).chain([ratio]).collect());
        }
        let plan = match solver {
            Solver::Inducing(solver) => Plan::Given(solver.points.clone()),
            _ => old.plan.clone(),
        };
        let problem =
            Problem { kernel: old.kernel.clone(), data, plan, pinned: Vec::new(), ..*old };
        problem.check()?;
        let at = super::kernel::At { values: &values, ..self.solved.at() };
        let bordered = if let Solver::Dense(dense) = solver {
            dense.bordered(at, &problem.data)
        } else {
            None
        };
        let (jitter, is_converged) = (*jitter, *is_converged);
        self.solved = match bordered {
            Some((dense, ln_evidence)) => Solved {
                problem,
                solver: Solver::Dense(dense),
                values,
                jitter,
                ln_evidence,
                is_converged,
            },
            None => {
                let solver = problem.solver(&values, 0);
                Solved { is_converged, ..problem.condition(solver, values, jitter)? }
            }
        };
        Ok(())
    }
}

impl fmt::Debug for GpFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "GpFit({}; {} points; {})",
            self.kernel(),
            self.solved.problem.data.len(),
            self.solution()
        )
    }
}
