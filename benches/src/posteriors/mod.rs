//! The benchmark posteriors, written against the public API.

mod data;
mod posteriordb;
mod simulated;

use std::fs;
use std::path::{Path, PathBuf};

pub use data::Data;
use posterity::model::{Builder, Model};

use crate::{Group, Result};

type Describe = fn(&Builder, &Data);

/// A model with its data.
pub struct Posterior {
    /// The name of its reference moments and its Stan programs.
    pub name: &'static str,
    /// Whether the defaults were tuned on it.
    pub group: Group,
    /// The data, under the names that the Stan programs use.
    pub data: Data,
    describe: Describe,
}

/// The moments of one variable, from a long run.
#[derive(serde::Deserialize)]
pub struct Reference {
    /// Its name.
    pub variable: String,
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation.
    pub sd: f64,
    /// The Monte Carlo error of the mean.
    pub mcse_mean: f64,
    /// That of the standard deviation.
    pub mcse_sd: f64,
}

impl Posterior {
    /// The twelve posteriors of posteriordb, whose checkout is at `folder`.
    pub fn from_posteriordb(folder: &Path) -> Result<Vec<Self>> {
        let load = |&(name, data, describe): &(_, &str, _)| {
            Ok(Self {
                name,
                group: Group::Headline,
                data: Data::from_posteriordb(folder, data)?,
                describe,
            })
        };
        posteriordb::MODELS.iter().map(load).collect()
    }

    /// The twelve, from the checkout that `POSTERIORDB` names, and six on simulated data.
    pub fn all() -> Result<Vec<Self>> {
        let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/posteriordb");
        let folder = std::env::var_os("POSTERIORDB").map_or_else(beside, PathBuf::from);
        let mut all = Self::from_posteriordb(&folder)
            .map_err(|error| format!("{error}; set POSTERIORDB to a checkout of posteriordb"))?;
        all.extend(simulated::MODELS.map(|(name, simulate, describe)| Self {
            name,
            group: Group::Untuned,
            data: simulated::data(simulate),
            describe,
        }));
        Ok(all)
    }

    /// Data for the Stan programs called `name`, where our side is not a model written here.
    pub fn for_peers(name: &'static str, data: &serde_json::Value) -> Self {
        Self { name, group: Group::Headline, data: Data::new(data), describe: |_, _| {} }
    }

    /// Its reference moments.
    pub fn reference(&self) -> Result<Vec<Reference>> {
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("reference/{}.csv", self.name));
        Ok(csv::Reader::from_path(path)?.deserialize().collect::<csv::Result<_>>()?)
    }

    /// The name and the text of `peers/stan/NAME.stan` and of each `NAME-VARIANT.stan`.
    pub fn stan_sources(&self) -> Result<Vec<(String, String)>> {
        let mut sources = Vec::new();
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("peers/stan"))? {
            let path = entry?.path();
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            if stem.split('-').next() == Some(self.name) {
                sources.push((stem.to_string(), fs::read_to_string(&path)?));
            }
        }
        sources.sort();
        Ok(sources)
    }

    /// Builds the model.
    pub fn model(&self) -> Result<Model> {
        Ok(Model::build(|m| (self.describe)(m, &self.data))?)
    }
}
