//! The project's own commands. They shell out to cargo, so that this crate builds in seconds.

mod bench;
mod ci;
mod manual;
mod metadata;
mod outside;
mod plugin;
mod shell;
mod tidy;
mod validate;

use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Checks, validates and benchmarks Posterity.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every check that continuous integration runs
    Ci,
    /// Check that each crate depends only on earlier layers, and the links of the manual
    Tidy,
    /// Use each crate and the command from outside, as packages and from git
    Outside,
    /// Hold samplers and other methods against exact answers
    Validate(validate::Arguments),
    /// Time Posterity beside its peers
    Bench(bench::Arguments),
    /// Write a small working sampler as a crate of its own
    NewSampler(plugin::NewSampler),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Ci => ci::run(),
        Task::Tidy => tidy::run(),
        Task::Outside => outside::run(),
        Task::Validate(arguments) => validate::run(&arguments),
        Task::Bench(arguments) => bench::run(&arguments),
        Task::NewSampler(arguments) => plugin::create(&arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
