//! The layering of the crates, and the upkeep of the manual.

use crate::metadata::Metadata;
use crate::{Result, manual, shell};

/// A crate may depend only on crates of earlier rows, so no method depends on another.
const LAYERS: &[&[&str]] = &[
    &["core"],
    &["math"],
    &["distributions", "runner"],
    &["model", "conjugate", "mcmc", "smc", "variational", "nonparametric", "diagnostics"],
    &["plot", "validate", "mpi"],
    &["posterity"],
    &["cli"],
];

pub fn run() -> Result {
    let crates = shell::root().join("crates");
    let mut faults = manual::faults()?;
    for package in Metadata::of(shell::root())?.packages {
        if package.manifest_path.starts_with(&crates) {
            let needed = package.dependencies.iter().filter(|d| d.kind.as_deref() != Some("dev"));
            faults.extend(misplaced(&package.name, needed.map(|needed| needed.name.as_str())));
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}

fn layer(package: &str) -> Option<usize> {
    let name = package.strip_prefix("posterity-").or((package == "posterity").then_some(package))?;
    LAYERS.iter().position(|layer| layer.contains(&name))
}

fn misplaced<'a>(package: &str, dependencies: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let Some(own) = layer(package) else {
        return vec![format!("{package} belongs to no layer; add it to {}", file!())];
    };
    dependencies
        .into_iter()
        .filter(|name| name.starts_with("posterity") && layer(name).is_none_or(|at| at >= own))
        .map(|name| format!("{package} depends on {name}, which is not in an earlier layer"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_earlier_layers_may_be_used() {
        assert!(misplaced("posterity-mcmc", ["posterity-core", "serde"]).is_empty());
        for forbidden in ["posterity-model", "posterity", "posterity-tests"] {
            assert_eq!(misplaced("posterity-mcmc", [forbidden]).len(), 1, "{forbidden}");
        }
        assert_eq!(misplaced("posterity-new", []).len(), 1);
    }
}
