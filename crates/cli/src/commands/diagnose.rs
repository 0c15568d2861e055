use std::path::PathBuf;

use clap::Args;
use posterity::Result;
use posterity::diagnostics::files::{self, Loaded};
use posterity::diagnostics::text::{Table, UNDEFINED, list};
use posterity::diagnostics::{Elpd, Sensitivity, Summary, Verdict, thin};
use posterity::plot::Report;

use crate::input::read_bytes;
use crate::outcome::Outcome;
use crate::report::ReportFile;

const EXAMPLES: &str = "\
Examples:
  posterity diagnose output_1.csv output_2.csv output_3.csv output_4.csv
  posterity diagnose draws.csv --burn-in 500 --report fit.html";

/// Summarise and check the draws of any sampler
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Diagnose {
    /// CmdStan's CSV files, or plain CSV with one chain a file or a `chain` column; a folder stands
    /// for the files in it, and `-` for standard input
    #[arg(value_name = "CHAIN.csv", required = true)]
    files: Vec<PathBuf>,
    /// Drop this many draws from the start of each chain
    #[arg(long, value_name = "N", default_value_t = 0)]
    burn_in: usize,
    /// Keep one draw in this many
    #[arg(long, value_name = "N", default_value_t = 1)]
    thin: usize,
    /// Measure how much the prior matters, from the columns `lprior` and `log_lik`
    #[arg(long)]
    sensitivity: bool,
    #[command(flatten)]
    report: ReportFile,
}

impl Diagnose {
    pub fn run(self) -> Result<Outcome> {
        let Loaded { mut draws, mut warnings, .. } = match &self.files[..] {
            [path] if path == "-" => files::from_bytes("standard input", &read_bytes(path)?)?,
            paths => files::read(paths)?,
        };
        if (self.burn_in, self.thin) != (0, 1) {
            draws = thin(&draws, self.burn_in, self.thin)?;
        }
        let summary = Summary::of(&draws);
        let verdict = Verdict::of(&draws, &summary);

        let mut outcome = Outcome::default();
        outcome.variables(&summary, |_| true);
        if self.sensitivity {
            add_sensitivity(&mut outcome, &Sensitivity::from_columns(&draws)?);
        }
        let loo = Elpd::loo_of(&draws).unwrap_or_else(|error| {
            warnings.push(format!("LOO is undefined: {error}."));
            outcome.key("loo", ());
            None
        });
        outcome.warn(&warnings);
        if let Some(loo) = &loo {
            outcome.loo(loo);
        }
        outcome.verdict(&verdict);

        let title = list(
            self.files
                .iter()
                .map(|path| path.file_name().unwrap_or(path.as_os_str()).display().to_string()),
        );
        self.report.write(
            &Report::new(&title, &draws, &summary, &verdict).warnings(warnings).loo(loo.as_ref()),
        )?;
        Ok(outcome)
    }
}

fn add_sensitivity(outcome: &mut Outcome, variables: &[Sensitivity]) {
    let mut table = Table::new(["Sensitivity", "prior", "likelihood", ""]);
    for variable in variables {
        let [prior, likelihood] =
            [variable.prior, variable.likelihood].map(|figure| format!("{figure:.3}"));
        table.push([
            variable.name.clone(),
            prior,
            likelihood,
            variable.diagnosis().unwrap_or(UNDEFINED).into(),
        ]);
    }
    outcome.paragraph(table).key("sensitivity", variables);
}
