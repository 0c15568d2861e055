use ndarray::{ArrayView2, Axis};
use posterity_core::{Column, Draws, Error, Result, Role};
use posterity_math::sums::rescale;
use serde::Serialize;

use crate::columns::for_each_column;
use crate::order::{Entry, Sorter};
use crate::{Undefined, psis};

/// The power that a density is raised to, and its inverse.
const POWER: f64 = 1.01;

/// How much one variable's posterior moves when the prior or the likelihood is raised to a power
/// near 1 (Kallioinen, Paananen, Bürkner and Vehtari, 2024). Nothing is fitted again.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sensitivity {
    /// The variable's name.
    pub name: String,
    /// The cumulative Jensen-Shannon distance moved for each doubling of the prior's power.
    pub prior: f64,
    /// The same for the likelihood.
    pub likelihood: f64,
}

impl Sensitivity {
    /// From here up a variable counts as sensitive.
    pub const THRESHOLD: f64 = 0.05;

    /// The sensitivity of each variable of `draws` that varies, given the log prior and the summed
    /// log likelihood by chain and draw. In a hierarchy, pass only the top level's prior.
    pub fn of(
        draws: &Draws,
        ln_prior: ArrayView2<f64>,
        ln_likelihood: ArrayView2<f64>,
    ) -> Result<Vec<Self>> {
        crate::loo::efficiency(draws)?;
        let shape = (draws.chains(), draws.draws_per_chain());
        let reweight = |ln_density: ArrayView2<f64>| -> Result<Vec<Vec<f64>>> {
            if ln_density.dim() != shape {
                return Err(Error::Shape(format!(
                    "{shape:?} draws, but {:?} log densities",
                    ln_density.dim()
                )));
            }
            let weights = |power: f64| {
                let ratios: Vec<f64> =
                    ln_density.iter().map(|value| (power - 1.0) * value).collect();
                Ok(psis(&ratios, 1.0)?.ln_weights.into_iter().map(f64::exp).collect())
            };
            [POWER, POWER.recip()].into_iter().map(weights).collect()
        };
        let (prior, likelihood) = (reweight(ln_prior)?, reweight(ln_likelihood)?);
        let (mut sorter, mut sorted, mut found) = (Sorter::default(), Vec::new(), Vec::new());
        for_each_column::<Error>(draws.values(), |index, values| {
            let column = &draws.columns()[index];
            if column.role == Role::LnLikelihood || Undefined::check(values, shape.1).is_err() {
                return Ok(());
            }
            rescale(values);
            sorter.sort(values, &mut sorted);
            let slope = |both: &[Vec<f64>]| {
                both.iter().map(|weights| distance(&sorted, weights)).sum::<f64>()
                    / (2.0 * POWER.log2())
            };
            if sorted[0].0 < sorted[sorted.len() - 1].0 {
                found.push(Self {
                    name: column.name.clone(),
                    prior: slope(&prior),
                    likelihood: slope(&likelihood),
                });
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// [`of`](Self::of) for draws that hold the log prior as `lprior`, beside their log likelihoods.
    pub fn from_columns(draws: &Draws) -> Result<Vec<Self>> {
        let is_term = |&(_, column): &(usize, &Column)| column.role == Role::LnLikelihood;
        let terms: Vec<usize> =
            draws.columns().iter().enumerate().filter(is_term).map(|(index, _)| index).collect();
        let ln_prior = draws.get("lprior").ok().filter(|_| !terms.is_empty()).ok_or_else(|| {
            Error::Invalid(
                "power scaling needs the log prior in a column `lprior`, and `log_lik` columns"
                    .into(),
            )
        })?;
        let total =
            draws.values().map_axis(Axis(2), |row| terms.iter().map(|&index| row[index]).sum());
        let mut found = Self::of(draws, ln_prior, total.view())?;
        found.retain(|variable| variable.name != "lprior");
        Ok(found)
    }

    /// What the two figures suggest, if the prior matters.
    pub fn diagnosis(&self) -> Option<&'static str> {
        (self.prior >= Self::THRESHOLD).then_some(if self.likelihood >= Self::THRESHOLD {
            "the prior and the data may conflict"
        } else {
            "the prior is strong and the data are weak"
        })
    }
}

/// The cumulative Jensen-Shannon distance between the draws with equal and with given weights: the
/// larger of those by distribution function and by survival function.
fn distance(sorted: &[Entry], weights: &[f64]) -> f64 {
    let (mut divergences, mut masses, mut cumulative) = ([0.0; 2], [0.0; 2], 0.0);
    for (index, pair) in sorted.windows(2).enumerate() {
        cumulative += weights[pair[0].1];
        let (width, plain) = (pair[1].0 - pair[0].0, (index + 1) as f64 / sorted.len() as f64);
        for (side, (p, q)) in
            [(plain, cumulative), (1.0 - plain, 1.0 - cumulative)].into_iter().enumerate()
        {
            let part = |x: f64| if x > 0.0 { x * (2.0 * x / (p + q)).log2() } else { 0.0 };
            divergences[side] += width * (part(p) + part(q));
            masses[side] += width * (p + q);
        }
    }
    (divergences[0] / masses[0]).max(divergences[1] / masses[1]).max(0.0).sqrt()
}
