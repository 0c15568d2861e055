//! `regress --method exact`.

use std::path::Path;

use posterity::diagnostics::text::printable;
use posterity::regression::{Exact, Table};
use posterity::{Error, Result};

use super::add_predictions;
use crate::input::about;
use crate::outcome::Outcome;

/// Refuses the `options` that need draws or another model, each with whether it was given.
pub fn refuse(options: &[(&str, bool)]) -> Result<()> {
    match options.iter().find(|(_, given)| *given) {
        None => Ok(()),
        Some((option, _)) => Err(Error::Invalid(format!(
            "`--method exact` has the gaussian family, a fixed prior and no draws, so it cannot take `{option}`"
        ))),
    }
}

pub fn outcome(exact: &Exact, new: Option<(&Path, Table)>) -> Result<Outcome> {
    let (used, dropped) = (exact.rows_used(), exact.rows_dropped());
    let mut outcome = Outcome::default();
    outcome
        .paragraph(format!(
            "{}\ngaussian family, {used} rows ({dropped} dropped), exact under the prior 1/σ²",
            printable(exact.formula().to_string())
        ))
        .key("rows_used", used)
        .key("rows_dropped", dropped)
        .key("divergences", 0)
        .warn(exact.warnings())
        .variables(&exact.summary()?, |_| true)
        .trusted(true);
    if let Some((path, table)) = new {
        add_predictions(
            outcome.warn(table.warnings()),
            &exact.predict(&table).map_err(about(path))?,
        );
    }
    Ok(outcome)
}
