//! A kernel, data and a method: the evidence as a function of the hyperparameters.

use std::fmt;

use posterity_core::rand::seq::SliceRandom;
use posterity_core::{ChainRng, Error, Result, check};

use super::Method;
use super::kernel::{At, Bound};
use super::points::{self, Points};
use super::solver::{Data, Dense, Inducing, Laplace, Solver, StateSpace};

/// The jitter of a search, which must not jump between one step and the next.
pub(super) const SEARCH_JITTER: f64 = 1e-10;
/// How many are chosen where none were asked for.
pub(super) const INDUCING_POINTS: usize = 256;
const JITTERS: [f64; 5] = [0.0, SEARCH_JITTER, 1e-8, 1e-6, 1e-4];

/// The method that a fit has used. It prints in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Solution {
    /// Exact, by a Cholesky factor.
    Dense,
    /// Exact, by a Kalman filter.
    StateSpace,
    /// Approximate, with this many inducing points. The evidence is a lower bound.
    Inducing(usize),
}

impl fmt::Display for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dense => f.write_str("exact, by a dense factorisation"),
            Self::StateSpace => f.write_str("exact, by a state-space filter"),
            Self::Inducing(count) => write!(f, "approximate, with {count} inducing points"),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Plan {
    Dense,
    StateSpace,
    Choose(usize),
    Given(Points),
    Laplace,
}

#[derive(Clone, Debug)]
pub(super) struct Problem {
    /// Its last hyperparameter is the noise sd.
    pub kernel: Bound,
    pub data: Data,
    pub plan: Plan,
    /// Hyperparameters whose start the user has set.
    pub pinned: Vec<(usize, f64)>,
    pub memory_limit: usize,
    pub threads: usize,
}

/// At most `count` of `len` rows, at random and in order.
pub(super) fn sample_rows(len: usize, count: usize, rng: &mut ChainRng) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..len).collect();
    let mut chosen = rows.partial_shuffle(rng, count).0.to_vec();
    chosen.sort_unstable();
    chosen
}

impl Problem {
    pub fn new(
        kernel: Bound,
        data: Data,
        method: Option<Method>,
        memory_limit: usize,
        threads: usize,
    ) -> Result<Self> {
        const MOST_DENSE: usize = 4000;

        let plan = match method {
            None => Plan::Laplace,
            Some(Method::Exact | Method::BySize) if StateSpace::suits(&kernel, &data) => {
                Plan::StateSpace
            }
            Some(Method::BySize) if data.len() > MOST_DENSE => Plan::Choose(INDUCING_POINTS),
            Some(Method::Exact | Method::BySize | Method::Dense) => Plan::Dense,
            Some(Method::Inducing(count)) => Plan::Choose(count.min(data.len())),
            Some(Method::InducingAt(at)) => {
                points::check(at.view(), data.points.dim())?;
                Plan::Given(Points::new(at.view()))
            }
        };
        let problem = Self { kernel, data, plan, pinned: Vec::new(), memory_limit, threads };
        problem.check().map(|()| problem)
    }

    pub fn check(&self) -> Result<()> {
        const FEWER: &str = "use fewer inducing points";
        check::count("the number of threads", self.threads, 1..)?;
        let count = self.data.len();
        let (size, matrices, advice) = match &self.plan {
            Plan::StateSpace => return Ok(()),
            Plan::Dense => {
                (count, 2.0, "use inducing points, or Matérn kernels if there is one input")
            }
            Plan::Laplace => (count, 3.0, "classify a sample of them"),
            &Plan::Choose(size) => (size, 12.0, FEWER),
            Plan::Given(points) => (points.len(), 8.0, FEWER),
        };
        check::count("the number of inducing points", size, 1..)?;
        let noise_sd = self.kernel.hypers[self.kernel.hypers.len() - 1].value;
        if advice == FEWER && (0..count).any(|i| noise_sd * self.data.noise_ratio(i) == 0.0) {
            return Err(Error::Invalid(
                "inducing points need noise above zero at every point".into(),
            ));
        }
        let (needed, limit) = (8.0 * matrices * (size as f64).powi(2), self.memory_limit as f64);
        if needed > limit {
            return Err(Error::Invalid(format!(
                "the matrices of {size} points need {:.1} GB, above the limit of {:.1} GB; {advice}",
                needed / 1e9,
                limit / 1e9
            )));
        }
        Ok(())
    }

    /// The positions of the hyperparameters that are learnt.
    pub fn free(&self) -> Vec<usize> {
        (0..self.kernel.hypers.len()).filter(|&i| self.kernel.hypers[i].is_free).collect()
    }

    /// The place of `name` among those.
    pub fn position(&self, name: &str) -> Result<usize> {
        let names = || self.free().into_iter().map(|i| self.kernel.hypers[i].name.as_str());
        let unknown = || Error::unknown("free hyperparameter", name, names());
        names().position(|known| known == name).ok_or_else(unknown)
    }

    /// Inducing points, if any are to be chosen, suit these `values`.
    pub fn solver(&self, values: &[f64], seed: u64) -> Solver {
        const CANDIDATES: usize = 10_000;
        match &self.plan {
            Plan::Dense => Solver::Dense(Dense::default()),
            Plan::Laplace => Solver::Laplace(Laplace::default()),
            Plan::StateSpace => Solver::StateSpace(StateSpace::new(&self.kernel, &self.data)),
            Plan::Given(points) => Solver::Inducing(Inducing::at(points.clone())),
            &Plan::Choose(count) => {
                let rng = &mut ChainRng::new(seed, 1);
                let rows = sample_rows(self.data.len(), CANDIDATES.max(4 * count), rng);
                let at = At { kernel: &self.kernel, values, jitter: 0.0 };
                Solver::Inducing(Inducing::chosen(at, &self.data.points.select(&rows), count))
            }
        }
    }

    /// The log evidence, or `-inf` where it cannot be computed. `gradient` is by the logarithm of
    /// each free hyperparameter.
    pub fn evaluate(
        &self,
        solver: &mut Solver,
        values: &[f64],
        jitter: f64,
        gradient: Option<&mut [f64]>,
    ) -> f64 {
        let (at, mut all) = (At { kernel: &self.kernel, values, jitter }, vec![0.0; values.len()]);
        let value =
            solver.evaluate(at, &self.data, gradient.is_some().then_some(&mut all), self.threads);
        gradient.into_iter().flatten().zip(self.free()).for_each(|(slope, i)| *slope = all[i]);
        value.filter(|_| all.iter().all(|slope| slope.is_finite())).unwrap_or(f64::NEG_INFINITY)
    }

    /// Conditions on the data with the smallest jitter, from `least` up, that works.
    pub fn condition(self, mut solver: Solver, values: Vec<f64>, least: f64) -> Result<Solved> {
        for jitter in JITTERS.into_iter().filter(|&jitter| jitter >= least) {
            let ln_evidence = self.evaluate(&mut solver, &values, jitter, None);
            if ln_evidence.is_finite() {
                return Ok(Solved {
                    problem: self,
                    solver,
                    values,
                    jitter,
                    ln_evidence,
                    is_converged: true,
                });
            }
        }
        Err(Error::Numerical(format!(
            "the covariance of `{}` overflows, or is not positive definite even with a jitter of 1e-4",
            self.kernel.with_values(&values)
        )))
    }
}

/// A problem at settled hyperparameters, ready to predict.
#[derive(Clone, Debug)]
pub(super) struct Solved {
    pub problem: Problem,
    pub solver: Solver,
    pub values: Vec<f64>,
    pub jitter: f64,
    pub ln_evidence: f64,
    pub is_converged: bool,
}

impl Solved {
    pub fn at(&self) -> At<'_> {
        At { kernel: &self.problem.kernel, values: &self.values, jitter: self.jitter }
    }

    pub fn hyperparameters(&self) -> Vec<(&str, f64)> {
        let all = self.problem.kernel.hypers.iter().zip(&self.values);
        all.filter(|(hyper, _)| hyper.is_shown)
            .map(|(hyper, &value)| (&*hyper.name, value))
            .collect()
    }

    pub fn points(&self, x: ndarray::ArrayView2<f64>) -> Result<Points> {
        points::check(x, self.problem.data.points.dim()).map(|()| Points::new(x))
    }

    /// The mean and standard deviation of the latent function, less its trend.
    pub fn predict(&self, new: &Points) -> Result<Vec<[f64; 2]>> {
        let moments = self.solver.predict(self.at(), &self.problem.data, new);
        if let Some(i) = moments.iter().position(|[mean, variance]| !(mean + variance).is_finite())
        {
            return Err(Error::Numerical(format!(
                "the kernel is not finite at new point {}",
                i + 1
            )));
        }
        Ok(moments.into_iter().map(|[mean, variance]| [mean, variance.max(0.0).sqrt()]).collect())
    }
}
