//! Builds and runs one binary of `benches/`.

use std::ffi::OsString;
use std::process::Command;

use crate::metadata::Metadata;
use crate::{Result, shell};

#[derive(clap::Args)]
pub struct Arguments {
    /// The suite; without one, the suites are listed
    suite: Option<String>,
    /// Passed to the suite: --json, --only TEXT, --install-only
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// The one binary of `benches/` that times nothing.
const POSTERIORDB: &str = "posteriordb";

pub fn run(Arguments { suite, arguments }: &Arguments) -> Result {
    let metadata = Metadata::of(shell::root())?;
    let package = metadata.package_in(&shell::root().join("benches"))?;
    let mut suites = package.targets("bin");
    suites.retain(|&name| name != POSTERIORDB);
    let Some(suite) = suite else {
        println!("{}", suites.join("\n"));
        return Ok(());
    };
    if !suites.contains(&suite.as_str()) {
        return Err(format!("unknown suite `{suite}`; known: {}", suites.join(", ")).into());
    }
    let mut command = binary(suite);
    if package.features.contains_key(suite) {
        command.args(["--features", suite]);
    }
    shell::run(command.arg("--").args(arguments))
}

/// `cargo run` for the comparison with posteriordb's reference moments.
pub fn posteriordb() -> Command {
    let mut command = binary(POSTERIORDB);
    command.args(["--features", POSTERIORDB]);
    command
}

/// `cargo run` for the release build of one binary of `benches/`.
fn binary(name: &str) -> Command {
    let mut command = shell::cargo("run");
    command.args(["--release", "--package", "posterity-benches", "--bin", name]);
    command
}
