//! Builds and runs the validation suite.

use std::path::PathBuf;
use std::process::Command;

use crate::{Result, bench, plugin, shell};

#[derive(clap::Args)]
pub struct Arguments {
    /// Check only this sampler or method; may be repeated
    #[arg(long, value_name = "NAME")]
    sampler: Vec<String>,
    /// Settings of that sampler, as a JSON object
    #[arg(long, value_name = "JSON", requires = "sampler")]
    settings: Option<String>,
    /// Check the samplers of the crate in this folder, in place of Posterity's own
    #[arg(long, value_name = "DIR")]
    plugin: Option<PathBuf>,
    /// Sixteen times the work, which finds errors a quarter the size
    #[arg(long)]
    full: bool,
    /// The seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Show that the checks catch deliberately broken samplers
    #[arg(long, conflicts_with_all = ["sampler", "plugin"])]
    self_test: bool,
    /// Fit the models of a posteriordb folder and compare them with its reference moments
    #[arg(long, value_name = "DIR")]
    #[arg(conflicts_with_all = ["sampler", "plugin", "full", "seed", "self_test"])]
    posteriordb: Option<PathBuf>,
    /// Print one JSON object in place of the table
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result {
    let Arguments { sampler, settings, plugin, full, seed, self_test, posteriordb, json } =
        arguments;
    let mut command = match (plugin, posteriordb) {
        (Some(folder), _) => plugin::validator(folder)?,
        (_, Some(_)) => bench::posteriordb(),
        _ => own_validator(),
    };
    command.arg("--").args(posteriordb);
    command.args(sampler.iter().map(|name| format!("--sampler={name}")));
    command.args(settings.iter().map(|settings| format!("--settings={settings}")));
    command.args(seed.map(|seed| format!("--seed={seed}")));
    let flags = [(full, "--full"), (self_test, "--self-test"), (json, "--json")];
    shell::run(command.args(flags.into_iter().filter_map(|(&on, flag)| on.then_some(flag))))
}

/// `cargo run` for the binary that links every method. The development profile is optimised, and
/// keeps the debug assertions.
pub fn own_validator() -> Command {
    let mut command = shell::cargo("run");
    // Naming the package would change the dependencies' features, and build them a second time.
    command.args(["--bin", "validate"]);
    command
}
