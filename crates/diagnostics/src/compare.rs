use std::fmt;

use posterity_core::{Error, Result};
use serde::Serialize;

use crate::Elpd;
use crate::loo::standard_error_of_sum;
use crate::text::Table;

/// Models of the same observations, from the best predictor down. It prints as a table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Comparison(Vec<Ranked>);

/// One model of a [`Comparison`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ranked {
    /// The model's name.
    pub name: String,
    /// Its expected log predictive density.
    pub elpd: f64,
    /// The standard error of that.
    pub se: f64,
    /// Its effective number of parameters.
    pub p: f64,
    /// Its `elpd` less the best model's.
    pub difference: f64,
    /// The standard error of the difference, which is paired by observation.
    pub difference_se: f64,
    /// Its share in the mixture that predicts best (Yao, Vehtari, Simpson and Gelman, 2018).
    pub weight: f64,
}

impl Comparison {
    /// Ranks named models, whose observations must be the same and in the same order.
    pub fn of(models: &[(&str, &Elpd)]) -> Result<Self> {
        let mut models = models.to_vec();
        models.sort_by(|a, b| b.1.elpd.total_cmp(&a.1.elpd));
        let Some(&(best_name, best)) = models.first() else {
            return Err(Error::Invalid("there is no model to compare".into()));
        };
        if let Some((name, other)) =
            models.iter().find(|(_, other)| other.pointwise.len() != best.pointwise.len())
        {
            return Err(Error::Shape(format!(
                "`{best_name}` has {} observations and `{name}` has {}; fit both to the same rows",
                best.pointwise.len(),
                other.pointwise.len()
            )));
        }
        let weights =
            stack(&models.iter().map(|(_, model)| &model.pointwise[..]).collect::<Vec<_>>());
        let ranked = models.iter().zip(weights).map(|(&(name, model), weight)| {
            let differences: Vec<f64> =
                model.pointwise.iter().zip(&best.pointwise).map(|(a, b)| a - b).collect();
            Ranked {
                name: name.into(),
                elpd: model.elpd,
                se: model.se,
                p: model.p,
                difference: model.elpd - best.elpd,
                difference_se: standard_error_of_sum(&differences),
                weight,
            }
        });
        Ok(Self(ranked.collect()))
    }

    /// The models, best first.
    pub fn models(&self) -> &[Ranked] {
        &self.0
    }
}

/// Maximises the mixture's log score, which is concave, by moving weight from the model with the
/// least slope to the one with the greatest until the slopes agree.
fn stack(pointwise: &[&[f64]]) -> Vec<f64> {
    const ROUNDS: usize = 2000;
    let (count, observations) = (pointwise.len(), pointwise[0].len());
    let top: Vec<f64> = (0..observations)
        .map(|i| pointwise.iter().map(|model| model[i]).fold(f64::MIN, f64::max))
        .collect();
    let densities: Vec<Vec<f64>> = pointwise
        .iter()
        .map(|model| model.iter().zip(&top).map(|(value, top)| (value - top).exp()).collect())
        .collect();
    let mut weights = vec![1.0 / count as f64; count];
    for _ in 0..ROUNDS {
        let mixture: Vec<f64> = (0..observations)
            .map(|i| densities.iter().zip(&weights).map(|(model, w)| w * model[i]).sum())
            .collect();
        let slopes: Vec<f64> = densities
            .iter()
            .map(|model| model.iter().zip(&mixture).map(|(p, m)| p / m).sum())
            .collect();
        let by_slope = |a: &usize, b: &usize| slopes[*a].total_cmp(&slopes[*b]);
        let gainer = (0..count).max_by(by_slope).unwrap_or(0);
        let loser = (0..count).filter(|&k| weights[k] > 0.0).min_by(by_slope).unwrap_or(0);
        if slopes[gainer] - slopes[loser] < 1e-9 * observations as f64 {
            break;
        }
        let still_gains = |amount: f64| {
            let changes =
                densities[gainer].iter().zip(&densities[loser]).map(|(gain, loss)| gain - loss);
            changes
                .zip(&mixture)
                .map(|(change, m)| change / (m + amount * change).max(0.0))
                .sum::<f64>()
                > 0.0
        };
        let (mut low, mut high) = (0.0, weights[loser]);
        if !still_gains(high) {
            for _ in 0..40 {
                let middle = f64::midpoint(low, high);
                if still_gains(middle) { low = middle } else { high = middle }
            }
        }
        weights[gainer] += high;
        weights[loser] -= high;
    }
    weights
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(["", "elpd", "se", "p", "difference", "se", "weight"]);
        for model in &self.0 {
            let [elpd, se, p, difference, difference_se] =
                [model.elpd, model.se, model.p, model.difference, model.difference_se]
                    .map(|x| format!("{x:.1}"));
            table.push([
                model.name.clone(),
                elpd,
                se,
                p,
                difference,
                difference_se,
                format!("{:.2}", model.weight),
            ]);
        }
        table.fmt(f)
    }
}
