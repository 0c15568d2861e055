//! What `cargo metadata` says of a workspace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Result, shell};

#[derive(Deserialize)]
pub struct Metadata {
    pub packages: Vec<Package>,
    pub target_directory: PathBuf,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub manifest_path: PathBuf,
    pub dependencies: Vec<Dependency>,
    pub features: BTreeMap<String, Vec<String>>,
    pub targets: Vec<BuildTarget>,
}

#[derive(Deserialize)]
pub struct Dependency {
    pub name: String,
    /// `dev`, `build`, or none for an ordinary dependency.
    pub kind: Option<String>,
}

#[derive(Deserialize)]
pub struct BuildTarget {
    pub name: String,
    pub kind: Vec<String>,
}

impl Metadata {
    /// The members of the workspace that holds `folder`.
    pub fn of(folder: &Path) -> Result<Self> {
        let mut command = shell::cargo_on(folder, "metadata");
        Ok(serde_json::from_str(&shell::output(
            command.args(["--no-deps", "--format-version=1"]),
        )?)?)
    }

    /// The package whose manifest is in `folder`.
    pub fn package_in(&self, folder: &Path) -> Result<&Package> {
        let manifest = folder.join("Cargo.toml");
        let found = self.packages.iter().find(|package| package.manifest_path == manifest);
        Ok(found.ok_or_else(|| format!("{} describes no package", manifest.display()))?)
    }
}

impl Package {
    /// The names of the targets of one kind, such as `bin`.
    pub fn targets(&self, kind: &str) -> Vec<&str> {
        let matching = self.targets.iter().filter(|target| target.kind.iter().any(|k| k == kind));
        matching.map(|target| target.name.as_str()).collect()
    }
}
