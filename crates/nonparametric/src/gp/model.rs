//! The settings of a Gaussian process.

use ndarray::Array2;
use posterity_core::{DEFAULT_SEED, Error, Result, check};
use posterity_math::sums::dot;
use posterity_runner::Cancel;

use super::kernel::{Bound, Hyper, Role, Scales};
use super::mean::Trend;
use super::points::{self, Inputs, Points, check_size};
use super::problem::Problem;
use super::solver::Data;
use super::{Evidence, GpClassifier, GpFit, Kernel, Mean, learn};

/// The noise on the targets.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Noise {
    /// One level for all, learnt with the kernel's hyperparameters as `noise_sd`.
    #[default]
    Learnt,
    /// This standard deviation, which may be zero.
    Sd(f64),
    /// This variance, which may be zero.
    Variance(f64),
    /// A standard deviation for each point. A new observation has their root mean square.
    SdPerPoint(Vec<f64>),
}

/// How to condition on the data.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Method {
    /// In linear time for a sum of Matérn and constant parts on one input, and otherwise densely.
    #[default]
    Exact,
    /// As `Exact`, but with 256 inducing points where a dense fit would have more than 4,000 points.
    BySize,
    /// Densely, in cubic time and quadratic memory.
    Dense,
    /// With at most this many inducing points, chosen from the data.
    Inducing(usize),
    /// With these inducing points, a row for each.
    InducingAt(Array2<f64>),
}

/// A Gaussian process, before it has seen data.
#[derive(Clone, Debug)]
#[must_use]
pub struct Gp {
    kernel: Kernel,
    mean: Mean,
    noise: Noise,
    method: Method,
    input_names: Option<Vec<String>>,
    starts: Vec<(String, f64)>,
    memory_limit: usize,
    threads: usize,
    pub(super) restarts: usize,
    pub(super) seed: u64,
    pub(super) cancel: Cancel,
}

impl Gp {
    /// A process with this kernel, about the average of the targets, with noise to be learnt.
    pub fn new(kernel: impl Into<Kernel>) -> Self {
        Self {
            kernel: kernel.into(),
            mean: Mean::Average,
            noise: Noise::Learnt,
            method: Method::Exact,
            input_names: None,
            starts: Vec::new(),
            memory_limit: 8_000_000_000u64.try_into().unwrap_or(usize::MAX),
            threads: posterity_core::cores(),
            restarts: 6,
            seed: DEFAULT_SEED,
            cancel: Cancel::default(),
        }
    }

    /// The mean function.
    pub fn mean(self, mean: Mean) -> Self {
        Self { mean, ..self }
    }

    /// The noise.
    pub fn noise(self, noise: Noise) -> Self {
        Self { noise, ..self }
    }

    /// The method.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Names the inputs, so that a length is `rbf.length[age]` in place of `rbf.length[1]`.
    pub fn input_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { input_names: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Starts every search for the hyperparameter `name` at `value`.
    pub fn starting_at(mut self, name: &str, value: f64) -> Self {
        self.starts.push((name.into(), value));
        self
    }

    /// The number of starts of the search for hyperparameters, from 1 to 1,000; 6 by default.
    /// Above 1, two more are made for each of several parts that have a length to learn.
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// The most bytes that matrices may take; 8 GB by default. A fit that needs more is refused.
    pub fn memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// The most threads to use; all cores by default. It changes no bit of the result.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The seed of the starts, and of the samples that a large fit begins with.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Once `cancel` is set, ends a search with [`Error::Cancelled`].
    pub fn cancel_with(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Learns the hyperparameters that are not given, and conditions on the data.
    pub fn fit(&self, x: &(impl Inputs + ?Sized), y: &[f64]) -> Result<GpFit> {
        let (problem, trend) = self.regression(x.matrix(), y)?;
        Ok(GpFit { solved: learn::solve(self, problem)?, trend })
    }

    /// The posterior of the hyperparameters that are not given, as a target for any sampler.
    pub fn evidence(&self, x: &(impl Inputs + ?Sized), y: &[f64]) -> Result<Evidence> {
        let (problem, trend) = self.regression(x.matrix(), y)?;
        // A run gives its threads to the chains.
        Evidence::new(self, Problem { threads: 1, ..problem }, trend)
    }

    /// As [`fit`](Self::fit) for labels, whose log odds are the process, by Laplace's approximation.
    /// The mean is zero, there is no noise, and the method is dense.
    pub fn classify(&self, x: &(impl Inputs + ?Sized), labels: &[bool]) -> Result<GpClassifier> {
        /// The variance of log odds that leave most labels clear.
        const VARIANCE: f64 = 4.0;
        if !matches!(
            (&self.mean, &self.noise, &self.method),
            (Mean::Average | Mean::Zero, Noise::Learnt, Method::Exact | Method::Dense)
        ) {
            return Err(Error::Invalid(
                "a classifier takes no mean, noise or inducing points".into(),
            ));
        }
        let targets: Vec<f64> = labels.iter().map(|&label| label.into()).collect();
        let data = Data { points: checked(x.matrix(), &targets)?, targets, noise_ratios: None };
        let mut problem = self.problem(data, VARIANCE, Some(0.0), None)?;
        problem.kernel.hypers.last_mut().into_iter().for_each(|noise| noise.is_shown = false);
        Ok(GpClassifier(learn::solve(self, problem)?))
    }

    pub(super) fn regression(
        &self,
        x: ndarray::ArrayView2<f64>,
        y: &[f64],
    ) -> Result<(Problem, Trend)> {
        let points = checked(x, y)?;
        let trend = self.mean.settle(&points, y)?;
        let targets: Vec<f64> =
            y.iter().zip(trend.at(&points)?).map(|(y, mean)| y - mean).collect();
        let (noise_sd, noise_ratios) = match &self.noise {
            Noise::Learnt => (None, None),
            &Noise::Sd(sd) => (Some(check_noise(sd, "the noise sd".into())?), None),
            &Noise::Variance(own) => {
                (Some(check_noise(own, "the noise variance".into())?.sqrt()), None)
            }
            Noise::SdPerPoint(sds) if sds.len() != y.len() => {
                return Err(Error::Shape(format!(
                    "{} noise sds for {} targets",
                    sds.len(),
                    y.len()
                )));
            }
            Noise::SdPerPoint(sds) => {
                for (i, &sd) in
                    sds.iter().enumerate().filter(|(_, sd)| !(0.0..=1e140).contains(*sd))
                {
                    check_noise(sd, format!("the noise sd of point {}", i + 1))?;
                }
                let typical = (dot(sds, sds) / sds.len() as f64).sqrt();
                let ratios =
                    (typical > 0.0).then(|| sds.iter().map(|sd| (sd / typical).powi(2)).collect());
                (Some(typical), ratios)
            }
        };
        let variance = dot(&targets, &targets) / y.len() as f64;
        let is_flat = variance < 1e-280 || variance.sqrt() < 4.0 * f64::EPSILON * y[0].abs();
        let data = Data { points, targets, noise_ratios };
        let variance = if is_flat { 1.0 } else { variance };
        let problem = self.problem(data, variance, noise_sd, Some(self.method.clone()))?;
        if let Some(&free) = problem.free().first().filter(|_| is_flat) {
            return Err(Error::Invalid(format!(
                "`{}` cannot be learnt: the targets never leave the mean",
                problem.kernel.hypers[free].name
            )));
        }
        Ok((problem, trend))
    }

    /// Without a `method` it is a classification.
    fn problem(
        &self,
        data: Data,
        variance: f64,
        noise_sd: Option<f64>,
        method: Option<Method>,
    ) -> Result<Problem> {
        let scales = Scales::new(&data.points, variance, self.input_names.as_deref())?;
        let mut kernel = Bound::new(&self.kernel, &scales)?;
        kernel.hypers.push(Hyper {
            name: Role::NoiseSd.name().into(),
            role: Role::NoiseSd,
            value: noise_sd.unwrap_or(0.3 * variance.sqrt()),
            is_free: noise_sd.is_none(),
            is_shown: true,
            place: (usize::MAX, 0),
        });
        let mut problem = Problem::new(kernel, data, method, self.memory_limit, self.threads)?;
        for (name, value) in &self.starts {
            let index = problem.free()[problem.position(name)?];
            check::positive(name, *value)?;
            problem.pinned.push((index, *value));
        }
        Ok(problem)
    }
}

pub(super) fn check_noise(value: f64, name: String) -> Result<f64> {
    if value < 0.0 {
        return Err(Error::out_of_range(name, value, "at least 0"));
    }
    check_size(value, || name).map(|()| value)
}

fn checked(x: ndarray::ArrayView2<f64>, y: &[f64]) -> Result<Points> {
    if x.nrows() != y.len() {
        return Err(Error::Shape(format!("{} points for {} targets", x.nrows(), y.len())));
    }
    if y.is_empty() {
        return Err(Error::Invalid("a Gaussian process needs at least one point".into()));
    }
    points::check(x, x.ncols())?;
    y.iter().enumerate().try_for_each(|(i, &y)| check_size(y, || format!("y[{}]", i + 1)))?;
    Ok(Points::new(x))
}
