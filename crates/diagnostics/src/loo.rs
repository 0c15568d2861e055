//! Predictive accuracy on unseen data (Vehtari, Gelman and Gabry, 2017).

use std::fmt;

use ndarray::{ArrayView3, s};
use posterity_core::{Draws, Error, Origin, Result, Role};
use posterity_math::pareto::{self, RELIABLE_K};
use posterity_math::sums::{ln_sum_exp, mean, mean_of};
use serde::Serialize;

use crate::Undefined;
use crate::columns::for_each_column;
use crate::text::list;
use crate::variable::Variable;
use crate::weighted::Weights;

/// Pareto-smoothed importance weights.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Psis {
    /// The log weights, normalised.
    pub ln_weights: Vec<f64>,
    /// The shape of the ratios' tail. Above 0.7 the weights are unreliable.
    pub k: f64,
}

/// Smooths importance ratios. `efficiency` is the draws' effective sample size over their number.
pub fn psis(ln_ratios: &[f64], efficiency: f64) -> Result<Psis> {
    let mut ln_weights = ln_ratios.to_vec();
    let k = pareto::smooth(&mut ln_weights, efficiency)?;
    let total = ln_sum_exp(&ln_weights);
    ln_weights.iter_mut().for_each(|weight| *weight -= total);
    Ok(Psis { ln_weights, k })
}

/// An estimate of the expected log predictive density of new observations. Higher is better.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Elpd {
    /// The estimate, summed over observations.
    pub elpd: f64,
    /// Its standard error.
    pub se: f64,
    /// The effective number of parameters.
    pub p: f64,
    /// The largest Pareto k; none for WAIC.
    pub max_k: Option<f64>,
    /// Each observation's part of the estimate.
    #[serde(skip)]
    pub pointwise: Vec<f64>,
    /// Each observation's Pareto k; empty for WAIC.
    #[serde(skip)]
    pub pareto_k: Vec<f64>,
    #[serde(skip)]
    warning: Option<String>,
}

/// Gathers an [`Elpd`] one observation after another.
#[derive(Default)]
struct Gatherer {
    pointwise: Vec<f64>,
    penalties: Vec<f64>,
    pareto_k: Vec<f64>,
    ln_weights: Vec<f64>,
    draws: usize,
}

impl Gatherer {
    /// The log of the observation's mean likelihood.
    fn fit(&mut self, ln_likelihood: &[f64], length: usize) -> Result<f64> {
        Undefined::check(ln_likelihood, length).map_err(|reason| {
            let observation = self.pointwise.len() + 1;
            Error::Invalid(format!(
                "the log likelihood of observation {observation} cannot be used: {reason}"
            ))
        })?;
        self.draws = ln_likelihood.len();
        Ok(ln_sum_exp(ln_likelihood) - (self.draws as f64).ln())
    }

    fn leave_out(
        &mut self,
        ln_likelihood: &mut [f64],
        length: usize,
        efficiency: f64,
    ) -> Result<()> {
        let fit = self.fit(ln_likelihood, length)?;
        self.ln_weights.clear();
        self.ln_weights.extend(ln_likelihood.iter().map(|value| -value));
        self.pareto_k.push(pareto::smooth(&mut self.ln_weights, efficiency)?);
        ln_likelihood.iter_mut().zip(&self.ln_weights).for_each(|(value, weight)| *value += weight);
        let elpd = ln_sum_exp(ln_likelihood) - ln_sum_exp(&self.ln_weights);
        self.pointwise.push(elpd);
        self.penalties.push(fit - elpd);
        Ok(())
    }

    fn finish(self) -> Result<Elpd> {
        if self.pointwise.is_empty() {
            return Err(Error::Invalid("there is no log likelihood of any observation".into()));
        }
        let above = |values: &[f64], limit: f64| {
            let found: Vec<String> = (1..)
                .zip(values)
                .filter(|(_, x)| **x > limit)
                .map(|(at, x)| format!("{at} ({x:.2})"))
                .collect();
            (!found.is_empty()).then(|| list(found.into_iter()))
        };
        let warning = if self.pareto_k.is_empty() {
            above(&self.penalties, 0.4).map(|found| {
                format!("The log likelihood's variance is above 0.4 for observation {found}, so WAIC is unreliable. Use LOO.")
            })
        } else {
            // Few draws cannot make up for even a moderately heavy tail.
            let limit = (1.0 - (self.draws as f64).log10().recip()).clamp(0.0, RELIABLE_K);
            above(&self.pareto_k, limit).map(|found| {
                format!("Pareto k is above {limit:.2} for observation {found}, so LOO is unreliable. Check for outliers, or use a family with heavier tails.")
            })
        };
        Ok(Elpd {
            elpd: self.pointwise.iter().sum(),
            se: standard_error_of_sum(&self.pointwise),
            p: self.penalties.iter().sum(),
            max_k: self.pareto_k.iter().copied().reduce(f64::max),
            pointwise: self.pointwise,
            pareto_k: self.pareto_k,
            warning,
        })
    }
}

fn plain_variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    mean_of(values, |value| (value - centre).powi(2))
}

pub(crate) fn standard_error_of_sum(terms: &[f64]) -> f64 {
    (terms.len() as f64 * plain_variance(terms)).sqrt()
}

impl Elpd {
    /// Leave-one-out cross-validation by Pareto-smoothed importance sampling, from log likelihoods
    /// indexed by chain, draw and observation. `efficiency` is the draws' effective sample size over
    /// their number: 1 for independent draws.
    pub fn loo(ln_likelihood: ArrayView3<f64>, efficiency: f64) -> Result<Self> {
        let (mut gatherer, length) = (Gatherer::default(), ln_likelihood.dim().1);
        for_each_column(ln_likelihood, |_, values| gatherer.leave_out(values, length, efficiency))?;
        gatherer.finish()
    }

    /// [`loo`](Self::loo) from the log likelihood columns of `draws`; none if it has none.
    /// Observations are in the order of their indices, wherever their columns stand.
    pub fn loo_of(draws: &Draws) -> Result<Option<Self>> {
        let runs = runs(draws, |role| role == Role::LnLikelihood);
        if runs.is_empty() {
            return Ok(None);
        }
        let (mut gatherer, efficiency) = (Gatherer::default(), efficiency(draws)?);
        for run in runs {
            for_each_column(run, |_, values| {
                gatherer.leave_out(values, draws.draws_per_chain(), efficiency)
            })?;
        }
        let order = observation_order(draws);
        for values in [&mut gatherer.pointwise, &mut gatherer.penalties, &mut gatherer.pareto_k] {
            *values = order.iter().map(|&place| values[place]).collect();
        }
        gatherer.finish().map(Some)
    }

    /// [`loo`](Self::loo) without storing all log likelihoods: `fill` writes those of one of the
    /// `observations` under each of `draws`, chain after chain.
    pub fn loo_with(
        draws: &Draws,
        observations: usize,
        mut fill: impl FnMut(usize, &mut [f64]),
    ) -> Result<Self> {
        let (mut gatherer, efficiency) = (Gatherer::default(), efficiency(draws)?);
        let mut values = vec![0.0; draws.chains() * draws.draws_per_chain()];
        for observation in 0..observations {
            fill(observation, &mut values);
            gatherer.leave_out(&mut values, draws.draws_per_chain(), efficiency)?;
        }
        gatherer.finish()
    }

    /// The widely applicable information criterion (Watanabe, 2010), on the same scale.
    pub fn waic(ln_likelihood: ArrayView3<f64>) -> Result<Self> {
        let mut gatherer = Gatherer::default();
        for_each_column::<Error>(ln_likelihood, |_, values| {
            let (fit, penalty) =
                (gatherer.fit(values, ln_likelihood.dim().1)?, plain_variance(values));
            gatherer.pointwise.push(fit - penalty);
            gatherer.penalties.push(penalty);
            Ok(())
        })?;
        gatherer.finish()
    }

    /// Why the estimate is unreliable, if it is.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }
}

/// The places of the log likelihood columns, sorted by array and then by index, the last slowest.
fn observation_order(draws: &Draws) -> Vec<usize> {
    let columns = draws.columns().iter().filter(|column| column.role == Role::LnLikelihood);
    let keys = columns.enumerate().map(|(place, column)| {
        let (array, indices) = column.name.split_once(['[', '.']).unwrap_or_default();
        let indices = indices.rsplit([',', '.', ']']).filter_map(|index| index.parse().ok());
        (array, indices.collect::<Vec<usize>>(), place)
    });
    let mut keys: Vec<_> = keys.collect();
    keys.sort_unstable();
    keys.into_iter().map(|(.., place)| place).collect()
}

/// The stretches of adjacent columns whose role is `wanted`.
fn runs(draws: &Draws, wanted: impl Fn(Role) -> bool) -> Vec<ArrayView3<'_, f64>> {
    let mut end = 0;
    let runs = draws.columns().chunk_by(|a, b| a.role == b.role).filter_map(|run| {
        end += run.len();
        wanted(run[0].role).then(|| draws.values().slice_move(s![.., .., end - run.len()..end]))
    });
    runs.collect()
}

/// The mean over the variables of the mean's effective sample size, as a share of the draws.
pub(crate) fn efficiency(draws: &Draws) -> Result<f64> {
    match draws.origin() {
        Origin::MarkovChain { .. } if draws.chains() > 1 => {}
        Origin::MarkovChain { .. } | Origin::Exact => return Ok(1.0),
        Origin::Resampled { ln_ratios, .. } => {
            return Ok(
                Weights::new(ln_ratios.view()).map_or(1.0, |weights| weights.inflation().powi(-2))
            );
        }
        _ => {
            return Err(Error::Invalid(
                "reweighting needs unweighted draws from the posterior itself".into(),
            ));
        }
    }
    let (mut variable, mut shares) = (Variable::default(), Vec::new());
    for run in runs(draws, |role| role != Role::LnLikelihood) {
        let Ok(()) = for_each_column::<!>(run, |_, values| {
            let ess =
                variable.load(values, draws.draws_per_chain()).and_then(|()| variable.ess_mean());
            shares.push(ess.map_or(1.0, |ess| ess / values.len() as f64));
            Ok(())
        });
    }
    Ok(if shares.is_empty() { 1.0 } else { mean(&shares) })
}

impl fmt::Display for Elpd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.max_k.is_some() { "LOO" } else { "WAIC" };
        write!(
            f,
            "{name}: elpd {:.1} (se {:.1}), {:.1} effective parameters",
            self.elpd, self.se, self.p
        )?;
        self.max_k.map_or(Ok(()), |k| write!(f, ", largest Pareto k {k:.2}"))?;
        f.write_str(".")
    }
}
