//! The stored form of a fit.

use ndarray::{Array2, ArrayView2};
use posterity_core::{Error, Result, check};
use serde::{Deserialize, Serialize};

use super::kernel::Shape;
use super::mean::{Plane, Trend};
use super::model::check_noise;
use super::points::Points;
use super::problem::Solved;
use super::solver::Solver;
use super::{Gp, GpFit, Kernel, Mean, Method, Noise};

const VERSION: u32 = 1;

/// A [`GpFit`] for serde: its data and hyperparameters, from which loading factorises afresh.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedGp {
    version: u32,
    kernel: String,
    input_names: Vec<String>,
    mean: Plane,
    noise_sd: f64,
    /// Each point's noise variance over the square of `noise_sd`.
    noise_ratios: Option<Vec<f64>>,
    jitter: f64,
    is_converged: bool,
    method: SavedMethod,
    memory_limit: u64,
    /// By rows.
    inputs: Vec<f64>,
    /// The targets less the mean.
    residuals: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum SavedMethod {
    Dense,
    StateSpace,
    /// The inducing points, by rows.
    Inducing(Vec<f64>),
}

fn by_rows(points: &Points) -> Vec<f64> {
    (0..points.len()).flat_map(|i| points.row(i)).collect()
}

fn matrix(values: &[f64], dim: usize) -> Result<Array2<f64>> {
    let rows = values.len().checked_div(dim).filter(|rows| rows * dim == values.len());
    let view = rows.and_then(|rows| ArrayView2::from_shape((rows, dim), values).ok());
    let fault =
        || Error::Shape(format!("{} stored numbers are not points of {dim} inputs", values.len()));
    view.map(|view| view.to_owned()).ok_or_else(fault)
}

impl GpFit {
    /// What [`load`](Self::load) needs. A function of your own, as kernel or mean, cannot be stored.
    pub fn save(&self) -> Result<SavedGp> {
        let Solved { problem, solver, values, jitter, is_converged, .. } = &self.solved;
        let is_custom = problem.kernel.factors.iter().any(|f| matches!(f.shape, Shape::Custom(_)));
        let (Trend::Plane(mean), false) = (&self.trend, is_custom) else {
            return Err(Error::Invalid(
                "a fit with a custom kernel or mean function cannot be stored".into(),
            ));
        };
        Ok(SavedGp {
            version: VERSION,
            kernel: self.kernel().to_string(),
            input_names: problem.kernel.input_names.clone(),
            mean: mean.clone(),
            noise_sd: values[values.len() - 1],
            noise_ratios: problem.data.noise_ratios.clone(),
            jitter: *jitter,
            is_converged: *is_converged,
            method: match solver {
                Solver::Inducing(solver) => SavedMethod::Inducing(by_rows(&solver.points)),
                Solver::StateSpace(_) => SavedMethod::StateSpace,
                _ => SavedMethod::Dense,
            },
            memory_limit: problem.memory_limit as u64,
            inputs: by_rows(&problem.data.points),
            residuals: problem.data.targets.clone(),
        })
    }

    /// The fit that was saved. Everything in it is checked as new input is.
    pub fn load(saved: &SavedGp) -> Result<Self> {
        check::version(saved.version, VERSION)?;
        let (dim, count) = (saved.input_names.len(), saved.residuals.len());
        let ratios = saved.noise_ratios.as_ref();
        if ![0, dim].contains(&saved.mean.slopes.len())
            || ratios.is_some_and(|all| all.len() != count)
        {
            return Err(Error::Shape(
                "the stored mean or noise does not fit the stored data".into(),
            ));
        }
        for &value in ratios.into_iter().flatten().chain([&saved.jitter]) {
            check_noise(value, "a stored noise ratio or jitter".into())?;
        }
        let gp = Gp::new(saved.kernel.parse::<Kernel>()?)
            .mean(Mean::Zero)
            .noise(Noise::Sd(saved.noise_sd));
        let gp = gp.input_names(&saved.input_names).method(match &saved.method {
            SavedMethod::Dense => Method::Dense,
            SavedMethod::StateSpace => Method::Exact,
            SavedMethod::Inducing(points) => Method::InducingAt(matrix(points, dim)?),
        });
        let gp = gp.memory_limit(saved.memory_limit.try_into().unwrap_or(usize::MAX));
        let (mut problem, _) =
            gp.regression(matrix(&saved.inputs, dim)?.view(), &saved.residuals)?;
        if let Some(free) = problem.kernel.hypers.iter().find(|hyper| hyper.is_free) {
            return Err(Error::Invalid(format!("the stored kernel does not set `{}`", free.name)));
        }
        problem.data.noise_ratios = ratios.cloned();
        let (trend, values) = (Trend::Plane(saved.mean.clone()), problem.kernel.values());
        trend.at(&problem.data.points)?;
        let solver = problem.solver(&values, 0);
        let solved = problem.condition(solver, values, saved.jitter)?;
        Ok(Self { solved: Solved { is_converged: saved.is_converged, ..solved }, trend })
    }
}
