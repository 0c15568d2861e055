//! Builds and runs the validation suite.

use std::path::PathBuf;

use crate::{Result, bench, shell};

#[derive(clap::Args)]
pub struct Arguments {
    /// Fit the models of a posteriordb folder and compare them with its reference moments
    #[arg(long, value_name = "DIR")]
    pub posteriordb: PathBuf,
    /// Print one JSON object in place of the table
    #[arg(long)]
    pub json: bool,
}

pub fn run(arguments: &Arguments) -> Result {
    let json = arguments.json.then_some("--json");
    shell::run(bench::binary(bench::POSTERIORDB).arg("--").arg(&arguments.posteriordb).args(json))
}
