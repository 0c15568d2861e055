use std::path::PathBuf;

use clap::Args;
use posterity::Result;
use posterity::diagnostics::{Elpd, Summary, Verdict, files, thin};

use crate::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  posterity diagnose output_1.csv output_2.csv output_3.csv output_4.csv
  posterity diagnose draws.csv --burn-in 500 --report fit.html";

/// Summarise and check the draws of any sampler
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Diagnose {
    /// CmdStan's CSV files, or plain CSV with one chain a file or a `chain` column; a folder stands
    /// for the files in it
    #[arg(value_name = "CHAIN.csv", required = true)]
    files: Vec<PathBuf>,
    /// Drop this many draws from the start of each chain
    #[arg(long, value_name = "N", default_value_t = 0)]
    burn_in: usize,
    /// Keep one draw in this many
    #[arg(long, value_name = "N", default_value_t = 1)]
    thin: usize,
}

impl Diagnose {
    pub fn run(self) -> Result<Outcome> {
        let loaded = files::read(&self.files)?;
        let mut draws = loaded.draws;
        if (self.burn_in, self.thin) != (0, 1) {
            draws = thin(&draws, self.burn_in, self.thin)?;
        }
        let summary = Summary::of(&draws);
        let verdict = Verdict::of(&draws, &summary);

        let mut outcome = Outcome::default();
        outcome.warn(loaded.warnings).variables(&summary, |_| true);
        match Elpd::loo_of(&draws) {
            Ok(Some(loo)) => _ = outcome.loo(&loo),
            Ok(None) => {}
            Err(error) => _ = outcome.key("loo", ()).warn([format!("LOO is undefined: {error}.")]),
        }
        outcome.verdict(&verdict);
        Ok(outcome)
    }
}
