//! The `posterity` command as a function, so that a binary with a sampler plugin linked in is the
//! whole command:
//!
//! ```no_run
//! # use posterity as my_sampler;
//! use my_sampler as _;
//!
//! fn main() -> std::process::ExitCode {
//!     posterity_cli::main()
//! }
//! ```

mod commands;
mod input;
mod interrupt;
mod measured;
mod outcome;
mod progress;
mod report;
mod sampling;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;

const AFTER_HELP: &str = "\
Examples:
  posterity regress 'body_mass_g ~ flipper_length_mm + species' penguins.csv
  posterity diagnose output_*.csv --report fit.html

Exit status: 0 done; 2 bad arguments or data; 3 the result is printed but failed its checks;
130 interrupted.";

/// Bayesian inference from CSV files
#[derive(Parser)]
#[command(name = "posterity", version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object in place of the tables
    #[arg(long, global = true)]
    json: bool,
}

/// Runs the command on this process's arguments, and returns its exit status.
pub fn main() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    match command.run() {
        Ok(outcome) => outcome.print(json),
        Err(error) => outcome::report_error(&error),
    }
}
