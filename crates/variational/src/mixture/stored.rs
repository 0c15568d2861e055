//! A mixture as it is stored.

use std::fs;
use std::path::Path;

use posterity_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::component::Component;
use super::units::Units;
use super::{Kind, Mixture};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    posterity_mixture: Version,
    method: Kind,
    units: Units,
    components: Vec<Component>,
    total_weight: f64,
    trace: Vec<f64>,
    restarts: Vec<f64>,
    converged: bool,
}

/// Checked as soon as it is read, so that a later format is refused as such.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "u32")]
struct Version(u32);

impl TryFrom<u32> for Version {
    type Error = Error;

    fn try_from(version: u32) -> Result<Self> {
        if version == FORMAT {
            return Ok(Self(version));
        }
        Err(Error::Invalid(format!(
            "the mixture is in format {version}, but this release reads format {FORMAT}"
        )))
    }
}

impl From<Mixture> for Stored {
    fn from(mixture: Mixture) -> Self {
        let Mixture { kind, units, components, total_weight, trace, restarts, converged } = mixture;
        let posterity_mixture = Version(FORMAT);
        Self {
            posterity_mixture,
            method: kind,
            units,
            components,
            total_weight,
            trace,
            restarts,
            converged,
        }
    }
}

impl TryFrom<Stored> for Mixture {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        let Stored {
            method: kind,
            units,
            components,
            total_weight,
            trace,
            restarts,
            converged,
            ..
        } = stored;
        let dim = units.dim();
        let fits = |own: &Component| {
            own.is_valid(dim) && own.uncertainty.is_some() == (kind == Kind::Variational)
        };
        let fault = if dim == 0
            || units.scales.len() != dim
            || !units.scales.iter().all(|&scale| scale > 0.0)
        {
            "its units need a centre and a positive scale for each column".into()
        } else if let Some(k) = components.iter().position(|own| !fits(own)) {
            format!("component {} has a wrong size or a number out of range", k + 1)
        } else if (components.iter().map(|own| own.weight).sum::<f64>() - 1.0).abs() > 1e-9 {
            "its weights do not sum to 1".into()
        } else if trace.is_empty() || total_weight <= 0.0 {
            "it has no objective, or no rows".into()
        } else {
            return Ok(Self { kind, units, components, total_weight, trace, restarts, converged });
        };
        Err(Error::Invalid(format!("the mixture is damaged: {fault}")))
    }
}

impl Mixture {
    /// Writes it to a JSON file, from which it loads to the same bits.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let text =
            serde_json::to_string(self).map_err(|error| Error::Invalid(error.to_string()))?;
        fs::write(path, text + "\n").map_err(Error::io(path))
    }

    /// Reads and checks what [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(Error::io(path))?;
        serde_json::from_slice(&bytes)
            .map_err(|error| Error::Invalid(format!("{}: {error}", path.display())))
    }
}
