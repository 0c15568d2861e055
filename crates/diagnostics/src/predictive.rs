use ndarray::{ArrayView2, aview2};
use posterity_core::{Error, Result};
use posterity_math::sums::{mean, range, rescale, variance};
use serde::Serialize;

use crate::text::Precision;
use crate::{Undefined, quantile};

/// A statistic of the data beside its values in data that the fitted model simulated.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PredictiveCheck {
    /// The statistic's name.
    pub statistic: String,
    /// Its value in the data.
    pub observed: f64,
    /// Its 5% quantile over the simulations.
    pub q5: f64,
    /// Its 95% quantile over the simulations.
    pub q95: f64,
    /// The share of simulations with a larger value, ties counting half. Near 0 or 1, the model
    /// does not reproduce this feature of the data.
    pub p_value: f64,
}

impl PredictiveCheck {
    /// The headings of [`cells`](Self::cells).
    pub const HEADINGS: [&str; 5] = ["Statistic", "data", "simulated 5%", "95%", "p"];

    /// The name and the figures as they are printed.
    pub fn cells(&self) -> [String; 5] {
        let precision = Precision::for_spread(
            self.q95.max(self.observed) - self.q5.min(self.observed),
            self.observed,
        );
        let [observed, q5, q95] =
            [self.observed, self.q5, self.q95].map(|value| precision.format(value));
        [self.statistic.clone(), observed, q5, q95, format!("{:.2}", self.p_value)]
    }

    /// Checks `statistic`. `replicated` is indexed by simulation and observation.
    pub fn new(
        name: &str,
        observed: &[f64],
        replicated: ArrayView2<f64>,
        statistic: impl Fn(&[f64]) -> f64,
    ) -> Result<Self> {
        if replicated.ncols() != observed.len() {
            return Err(Error::Shape(format!(
                "{} observations, but {} in each simulation",
                observed.len(),
                replicated.ncols()
            )));
        }
        let value = statistic(observed);
        if !value.is_finite() {
            return Err(Error::out_of_range(format!("the observed {name}"), value, "finite"));
        }
        let simulated: Vec<[f64; 1]> =
            replicated.outer_iter().map(|row| [statistic(&row.to_vec())]).collect();
        let above = |&[x]: &[f64; 1]| if x == value { 0.5 } else { f64::from(x > value) };
        Ok(Self {
            statistic: name.into(),
            observed: value,
            q5: quantile(aview2(&simulated).t(), 0.05)?,
            q95: quantile(aview2(&simulated).t(), 0.95)?,
            p_value: simulated.iter().map(above).sum::<f64>() / simulated.len() as f64,
        })
    }

    /// Checks the mean, the standard deviation, the least and the greatest value; and the share of
    /// zeros if the data have any.
    pub fn usual(observed: &[f64], replicated: ArrayView2<f64>) -> Result<Vec<Self>> {
        type Statistic = (&'static str, fn(&[f64]) -> f64);
        const STATISTICS: [Statistic; 5] = [
            ("mean", mean),
            ("sd", |values| {
                let mut values = values.to_vec();
                rescale(&mut values) * variance(&values).sqrt()
            }),
            ("min", |values| range(values).0),
            ("max", |values| range(values).1),
            ("share of zeros", |values| {
                values.iter().filter(|&&x| x == 0.0).count() as f64 / values.len() as f64
            }),
        ];
        Undefined::check(observed, observed.len())?;
        let count = if observed.contains(&0.0) { 5 } else { 4 };
        STATISTICS[..count]
            .iter()
            .map(|(name, statistic)| Self::new(name, observed, replicated, statistic))
            .collect()
    }
}
