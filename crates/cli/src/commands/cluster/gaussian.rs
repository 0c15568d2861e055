//! The models that are fitted by optimisation: EM and variational Bayes.

use std::path::PathBuf;

use clap::Args;
use posterity::clustering::Measurements;
use posterity::diagnostics::Verdict;
use posterity::variational::mixture::{Covariance, Fitting, Mixture, em, variational};
use posterity::{Error, Result};
use serde_json::json;

use super::found::{Found, Prediction};
use super::{Cluster, Model};

/// Without `--components`, variational Bayes starts with this many, and doubles them while most are used.
const FIRST_COMPONENTS: usize = 16;
const MOST_COMPONENTS: usize = 128;

#[derive(Args)]
#[command(next_help_heading = "EM and variational Bayes")]
pub struct Options {
    /// For `em`: full, tied, diagonal or spherical [default: full]
    #[arg(long, value_name = "KIND", value_parser = covariance)]
    covariance: Option<Covariance>,
    /// The number of starts, of which the best is kept [default: 4]
    #[arg(long, value_name = "N")]
    restarts: Option<usize>,
    /// Write the fitted mixture to this file
    #[arg(long, value_name = "FILE.json", value_parser = destination)]
    save: Option<PathBuf>,
}

fn covariance(text: &str) -> serde_json::Result<Covariance> {
    serde_json::from_value(text.into())
}

fn destination(text: &str) -> Result<PathBuf, &'static str> {
    let is_in_use = std::fs::metadata(text).is_ok_and(|file| file.len() > 0);
    if is_in_use && Mixture::load(text).is_err() {
        return Err("this file exists and holds no mixture, so it will not be replaced");
    }
    Ok(text.into())
}

impl Options {
    /// Refuses options that `model` would ignore.
    pub fn check(&self, model: Model) -> Result<()> {
        let is_sampled = matches!(model, Model::Dp | Model::Gibbs);
        if self.covariance.is_some() && model != Model::Em {
            return Err(Error::Invalid("`--covariance` needs `--model em`".into()));
        }
        if is_sampled && (self.restarts.is_some() || self.save.is_some()) {
            let rule = "`--restarts` and `--save` need `--model em` or `--model variational`";
            return Err(Error::Invalid(rule.into()));
        }
        Ok(())
    }
}

pub fn fit(command: &Cluster, data: &Measurements, new: Option<&Measurements>) -> Result<Found> {
    if command.sampling.output.is_some() {
        return Err(Error::Invalid(
            "this model has no draws for `--output`; use `--save` or `--labels`".into(),
        ));
    }
    let (description, mixture) = mixture(command, data)?;
    command.gaussian.save.as_ref().map_or(Ok(()), |path| mixture.save(path))?;

    // A component that is no row's likeliest is numbered after those that are.
    let own = mixture.labels(data.values())?;
    let mut order: Vec<usize> = (0..mixture.weights().len()).collect();
    order.sort_by_cached_key(|component| !own.contains(component));
    let [fitted, predictions] = [Some(data), new]
        .map(|rows| rows.map_or(Ok(Vec::new()), |rows| predict(&mixture, &order, rows)));
    let fitted = fitted?;

    let (weights, means, covariances) = (mixture.weights(), mixture.means(), mixture.covariances());
    let component = |&k: &usize| {
        let covariance: Vec<_> = covariances[k].outer_iter().map(|row| row.to_vec()).collect();
        json!({ "weight": weights[k], "mean": means.row(k).to_vec(), "covariance": covariance })
    };
    let (objective, mut keys) =
        (mixture.objective(), vec![("components", order.iter().map(component).collect())]);
    let remark = if let Some(bic) = mixture.bic() {
        keys.extend([("ln_likelihood", objective.into()), ("bic", bic.into())]);
        format!("Log likelihood {objective:.2}, BIC {bic:.2}.")
    } else {
        keys.push(("elbo", objective.into()));
        format!("ELBO {objective:.2}.")
    };
    let verdict = Verdict::of_optimiser(mixture.converged());
    Ok(Found {
        description,
        labels: fitted.iter().map(|row| row.label).collect(),
        confidence: fitted.iter().map(|row| row.probability).collect(),
        predictions: predictions?,
        remarks: vec![remark, verdict.to_string()],
        keys,
        warnings: verdict.reasons().to_vec(),
        trusted: verdict.is_trusted(),
        fit: None,
    })
}

fn mixture(command: &Cluster, data: &Measurements) -> Result<(String, Mixture)> {
    if command.model == Model::Em {
        let (count, covariance) = (command.required_components()?, command.gaussian.covariance);
        let fitting = configured(command, em(data.values(), count))
            .covariance(covariance.unwrap_or_default());
        return Ok((format!("Mixture of {count} normals by EM"), fitting.run()?));
    }
    let mut count = command.components.unwrap_or(FIRST_COMPONENTS);
    loop {
        let mixture = configured(command, variational(data.values(), count)).run()?;
        let is_full =
            mixture.labels(data.values())?.into_iter().any(|label| 4 * label >= 3 * count);
        if command.components.is_some() || !is_full || count >= MOST_COMPONENTS {
            return Ok((format!("Variational mixture of up to {count} normals"), mixture));
        }
        count *= 2;
    }
}

fn configured<'a, M: Default>(command: &Cluster, mut fitting: Fitting<'a, M>) -> Fitting<'a, M> {
    if let Some(restarts) = command.gaussian.restarts {
        fitting = fitting.restarts(restarts);
    }
    if let Some(threads) = command.sampling.threads {
        fitting = fitting.threads(threads);
    }
    fitting.seed(command.sampling.seed)
}

/// Labels are places in `order`.
fn predict(mixture: &Mixture, order: &[usize], rows: &Measurements) -> Result<Vec<Prediction>> {
    let (labels, chances) = (mixture.labels(rows.values())?, mixture.probabilities(rows.values())?);
    let rows = labels.into_iter().zip(mixture.ln_densities(rows.values())?).zip(chances.rows());
    let place = |component| order.iter().position(|&k| k == component).unwrap_or_default();
    Ok(rows
        .map(|((k, ln_density), chances)| Prediction {
            label: place(k),
            probability: chances[k],
            ln_density,
        })
        .collect())
}
