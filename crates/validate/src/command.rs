use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use posterity_core::DEFAULT_SEED;
use posterity_core::registry::Settings;

use crate::Suite;

/// Holds samplers and other methods against exact answers.
#[derive(Parser)]
#[command(bin_name = "cargo xtask validate")]
struct Arguments {
    /// Check only this sampler or method; may be repeated
    #[arg(long, value_name = "NAME")]
    sampler: Vec<String>,
    /// Settings of that sampler, as a JSON object
    #[arg(long, value_name = "JSON", requires = "sampler", value_parser = str::parse::<Settings>)]
    settings: Option<Settings>,
    /// Sixteen times the work, which finds errors a quarter the size
    #[arg(long)]
    full: bool,
    /// The seed
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// Show that the checks catch deliberately broken samplers
    #[arg(long, conflicts_with = "sampler")]
    self_test: bool,
    /// Print one JSON object in place of the table
    #[arg(long)]
    json: bool,
}

/// The whole command, for a binary that links samplers and methods. It exits with 1 if a check
/// fails, and with 2 if the arguments are wrong.
pub fn main() -> ExitCode {
    let Arguments { sampler, settings, full, seed, self_test, json } = Arguments::parse();
    let suite = Suite::new().settings(settings.unwrap_or_default()).full(full).seed(seed);
    let suite = sampler.into_iter().fold(suite, Suite::only);
    match if self_test { suite.self_test() } else { suite.run() } {
        Ok(report) => {
            let text =
                if json { serde_json::json!(report).to_string() } else { report.to_string() };
            // A reader that has gone away, such as `head`, does not change the verdict.
            let _ = writeln!(io::stdout(), "{text}");
            ExitCode::from(u8::from(!report.passed()))
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
