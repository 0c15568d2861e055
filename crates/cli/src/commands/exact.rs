//! `regress --method exact`.

use posterity::diagnostics::text::printable;
use posterity::regression::{Design, Exact, Table};
use posterity::{Error, Result};

use super::regress::add_predictions;
use crate::outcome::Outcome;

/// `options` are those that need draws or another prior, each with whether it was given.
pub fn run(design: &Design, new: Option<&Table>, options: &[(&str, bool)]) -> Result<Outcome> {
    if let Some((option, _)) = options.iter().find(|(_, given)| *given) {
        return Err(Error::Invalid(format!(
            "`--method exact` has a fixed prior and makes no draws, so it cannot take `{option}`"
        )));
    }
    let exact = Exact::new(design)?;
    let (used, dropped) = (design.rows_used(), design.rows_dropped());
    let mut outcome = Outcome::default();
    outcome
        .paragraph(format!(
            "{}\ngaussian family, {used} rows ({dropped} dropped), exact under the prior 1/σ²",
            printable(design.formula().to_string())
        ))
        .key("rows_used", used)
        .key("rows_dropped", dropped)
        .key("divergences", 0)
        .warn(design.warnings())
        .variables(&exact.summary()?, |_| true)
        .trusted(true);
    if let Some(table) = new {
        add_predictions(outcome.warn(table.warnings()), &exact.predict(table)?);
    }
    Ok(outcome)
}
