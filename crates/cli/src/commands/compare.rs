use std::path::PathBuf;

use clap::Args;
use posterity::diagnostics::{Comparison, Elpd, Summary, Verdict, files};
use posterity::{Error, Result};

use crate::outcome::Outcome;

const EXAMPLE: &str = "\
Example:
  posterity regress 'y ~ x' data.csv --loo --output small
  posterity regress 'y ~ x + z' data.csv --loo --output large
  posterity compare small large";

/// Rank fits to the same rows by how well they predict (PSIS-LOO)
#[derive(Args)]
#[command(after_help = EXAMPLE)]
pub struct Compare {
    /// For each fit, a folder or one file of draws with `log_lik` columns
    #[arg(value_name = "FIT", required = true, num_args = 2..)]
    fits: Vec<PathBuf>,
}

impl Compare {
    pub fn run(self) -> Result<Outcome> {
        let (mut outcome, mut models, mut trusted) = (Outcome::default(), Vec::new(), true);
        for path in &self.fits {
            let (name, loaded) = (path.display().to_string(), files::read(&[path])?);
            let loo = Elpd::loo_of(&loaded.draws)?.ok_or_else(|| {
                Error::Invalid(format!(
                    "{name} has no `log_lik` columns; `regress --loo --output` writes them"
                ))
            })?;
            let verdict = Verdict::of(&loaded.draws, &Summary::of(&loaded.draws));
            let faults = verdict.reasons().iter().map(String::as_str).chain(loo.warning());
            outcome.warn(loaded.warnings).warn(faults.map(|fault| format!("{name}: {fault}")));
            trusted &= verdict.is_trusted();
            models.push((name, loo));
        }
        let models: Vec<_> = models.iter().map(|(name, loo)| (name.as_str(), loo)).collect();
        let comparison = Comparison::of(&models)?;
        outcome.paragraph(&comparison).key("models", comparison).trusted(trusted);
        Ok(outcome)
    }
}
