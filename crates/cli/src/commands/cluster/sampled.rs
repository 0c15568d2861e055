//! The models that are fitted by MCMC.

use posterity::clustering::{Clustering, GaussianClusters, Measurements};
use posterity::diagnostics::text::list;
use posterity::nonparametric::{Collapsed, Keep, KeepState, Slice};
use posterity::{Error, Result};
use serde_json::json;

use super::found::{Found, Prediction};
use super::{Cluster, Model};
use crate::sampling::Sampling;

pub fn fit(command: &Cluster, data: &Measurements, new: Option<&Measurements>) -> Result<Found> {
    let (description, model) = match (command.model, command.components) {
        (Model::Dp, None) => {
            ("Dirichlet process mixture".into(), GaussianClusters::new(data.values())?)
        }
        (Model::Dp, Some(_)) => {
            let advice =
                "`dp` learns the number of clusters; give `--components` with `--model gibbs`";
            return Err(Error::Invalid(advice.into()));
        }
        _ => {
            let count = command.required_components()?;
            (format!("Mixture of {count} normals"), GaussianClusters::finite(data.values(), count)?)
        }
    };
    let clustering = sample(&model, &command.sampling)?;
    command.sampling.save(clustering.fit().draws())?;

    let redundant = model.redundant_columns().into_iter().map(|j| format!("`{}`", data.names()[j]));
    let warning = (redundant.len() > 0)
        .then(|| format!("Left out {}: constant, or fixed by the other columns.", list(redundant)));
    let counts: Vec<_> =
        (0..).zip(clustering.cluster_counts()).filter(|(_, chance)| *chance > 0.0).collect();
    let likely = counts.iter().filter(|(_, chance)| *chance >= 0.01);
    let likely: Vec<_> = likely.map(|(count, chance)| format!("{count}: {chance:.2}")).collect();
    let counts: Vec<_> = counts
        .iter()
        .map(|(count, chance)| json!({ "clusters": count, "probability": chance }))
        .collect();
    Ok(Found {
        description,
        labels: clustering.labels().to_vec(),
        confidence: clustering.confidence().to_vec(),
        predictions: new.map_or(Ok(Vec::new()), |new| predict(&clustering, new))?,
        remarks: vec![format!(
            "Posterior of the number of clusters, however small: {}",
            likely.join(", ")
        )],
        keys: vec![("cluster_counts", counts.into())],
        warnings: warning.into_iter().collect(),
        trusted: clustering.fit().verdict().is_trusted(),
        fit: Some(clustering.fit().clone()),
    })
}

fn sample(model: &GaussianClusters, sampling: &Sampling) -> Result<Clustering> {
    let (mixture, rows) = (model.mixture(), model.mixture().rows());
    let first = Some(model.first_draws());
    let (fit, states) = match sampling.method.as_str() {
        "collapsed" => sampling.run(
            mixture,
            &Keep::for_rows(sampling.settings::<Collapsed>()?, rows),
            first,
        )?,
        "slice" => {
            let slice = Slice { threads: sampling.threads_per_chain(), ..sampling.settings()? };
            sampling.run(mixture, &Keep::for_rows(slice, rows), first)?
        }
        other => return Err(Error::unknown("method", other, ["collapsed", "slice"])),
    };
    model.conclude(fit, KeepState::points(states))
}

fn predict(clustering: &Clustering, new: &Measurements) -> Result<Vec<Prediction>> {
    let (labels, chances) =
        (clustering.predict(new.values())?, clustering.memberships(new.values())?);
    let rows = labels.into_iter().zip(clustering.ln_densities(new.values())?).zip(chances.rows());
    Ok(rows
        .map(|((label, ln_density), chances)| Prediction {
            label,
            probability: chances[label],
            ln_density,
        })
        .collect())
}
