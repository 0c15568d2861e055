mod exact;
mod method;

use std::collections::HashSet;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use posterity::core::Origin;
use posterity::diagnostics::PredictiveCheck;
use posterity::diagnostics::text::{Precision, Table as TextTable, printable};
use posterity::plot::Report;
use posterity::regression::{Design, Family, Formula, Prediction, Prior, Regression};
use posterity::{Draws, Error, Fit, Result};

use self::method::Inference;
use crate::input::{Input, about};
use crate::outcome::Outcome;
use crate::report::ReportFile;
use crate::sampling::Sampling;

const EXAMPLES: &str = "\
Examples:
  posterity regress 'body_mass_g ~ flipper_length_mm * species + (1 | island)' penguins.csv
  posterity regress 'sex ~ bill_depth_mm + species' penguins.csv --family bernoulli
  posterity regress 'claims ~ age + offset(log(years))' policies.csv --family poisson --loo
  posterity regress 'cured / treated ~ dose + (1 + dose | clinic)' trial.csv --family binomial
  posterity regress 'y ~ x' data.csv --prior 'x=normal(0, 0.5)' --predict new.csv --json
  posterity regress 'y ~ x' data.csv --method smc      # with the evidence";

/// Files with more log likelihoods than this would take gigabytes.
const MOST_LN_LIKELIHOODS: usize = 100_000_000;

/// Fit a regression, given as a formula, to a CSV file
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Regress {
    /// As in lme4: 'y ~ a * b + log(x) + (1 + x | g)'
    formula: String,
    /// The data, with a header; `-` is standard input
    #[arg(value_name = "DATA.csv")]
    data: PathBuf,
    /// The distribution of the response
    #[arg(long, value_name = "F", default_value = "gaussian", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Family::ALL.map(Family::name)).try_map(|name| name.parse::<Family>()))]
    family: Family,
    /// A prior in place of the default, such as 'x=normal(0, 1)' or 'sigma=exponential(2)'
    #[arg(long, value_name = "TERM=DIST")]
    prior: Vec<String>,
    /// Predict a new observation for each row of this file
    #[arg(long, value_name = "NEW.csv")]
    predict: Option<PathBuf>,
    /// Estimate predictive accuracy by leave-one-out cross-validation
    #[arg(long)]
    loo: bool,
    /// Compare statistics of the data with those of data simulated from the fit
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    report: ReportFile,
    /// List each group's effects in the table too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    input: Input,
}

impl Regress {
    pub fn run(self) -> Result<Outcome> {
        method::check(&self.sampling.method)?;
        let has_priors = self.sampling.method != "mle";
        if !has_priors && !self.prior.is_empty() {
            return Err(Error::Invalid("`--method mle` takes no `--prior`; `map` does".into()));
        }
        if self.sampling.method == "exact" {
            return self.run_exact();
        }
        let priors = self.prior.iter().map(|text| text.parse()).collect::<Result<Vec<Prior>>>()?;
        let table = self.input.read(&self.data)?;
        let design =
            Design::new(&Formula::with_columns(&self.formula, &table)?, &table, self.family)?;
        drop(table);
        // A fault in the new rows should not wait for the fit.
        let new = self.predict.as_deref().map(|path| -> Result<_> {
            let table = self.input.read_new(path)?;
            design.code(&table).map_err(about(path))?;
            Ok(table)
        });
        let new = new.transpose()?;

        let regression = Regression::new(design, &priors)?;
        let Inference { description, fit, details } = method::infer(&regression, &self.sampling)?;
        let (draws, design) = (fit.draws(), regression.design());

        let mut outcome = Outcome::default();
        let dropped = Some(design.rows_dropped())
            .filter(|&count| count > 0)
            .map(|count| format!(" ({count} dropped)"));
        outcome
            .paragraph(format!(
                "{}\n{} family, {} rows{}, {description}",
                printable(design.formula().to_string()),
                self.family,
                design.rows_used(),
                dropped.unwrap_or_default(),
            ))
            .key("rows_used", design.rows_used())
            .key("rows_dropped", design.rows_dropped())
            .key("gradient_evaluations", draws.gradient_evaluations())
            .warn(regression.warnings());
        if has_priors {
            add_priors(&mut outcome, &regression);
        }

        let folded = if self.all { 0 } else { regression.group_effects() };
        let shown: HashSet<&String> = regression.names().iter().rev().skip(folded).collect();
        outcome.variables(fit.summary(), |row| shown.contains(&row.name));
        if folded > 0 {
            outcome.paragraph(format!("{folded} group effects are not shown; `--all` lists them."));
        }
        outcome.append(details);
        self.save(&regression, draws, &mut outcome)?;
        if let Some(table) = &new {
            add_predictions(
                outcome.warn(table.warnings()),
                &regression.predict(draws, table, self.sampling.seed)?,
            );
        }
        self.examine(&regression, &fit, &mut outcome)?;
        outcome.verdict(fit.verdict());
        Ok(outcome)
    }

    fn run_exact(&self) -> Result<Outcome> {
        exact::refuse(&[
            ("--family", self.family != Family::Gaussian),
            ("--prior", !self.prior.is_empty()),
            ("--loo", self.loo),
            ("--check", self.check),
            ("--report", self.report.is_wanted()),
            ("--output", self.sampling.output.is_some()),
        ])?;
        let new = self
            .predict
            .as_deref()
            .map(|path| self.input.read_new(path).map(|table| (path, table)));
        let new = new.transpose()?;
        exact::outcome(&self.input.read_exact(&self.formula, &self.data)?, new)
    }

    /// Writes the draws, with each row's log likelihood under `--loo`.
    fn save(&self, regression: &Regression, draws: &Draws, outcome: &mut Outcome) -> Result<()> {
        if self.loo && self.sampling.output.is_some() {
            let count = regression.design().rows_used() * draws.chains() * draws.draws_per_chain();
            if count <= MOST_LN_LIKELIHOODS {
                return self.sampling.save(&regression.with_ln_likelihoods(draws)?);
            }
            outcome.warn(["The files have no `log_lik` columns, which would take gigabytes."]);
        }
        self.sampling.save(draws)
    }

    /// Does what `--check`, `--loo` and `--report` ask for.
    fn examine(&self, regression: &Regression, fit: &Fit, outcome: &mut Outcome) -> Result<()> {
        let (design, draws) = (regression.design(), fit.draws());
        let title = design.formula().to_string();
        let mut report = Report::new(&title, draws, fit.summary(), fit.verdict());
        if self.check || self.report.is_wanted() {
            let count = (10_000_000 / design.rows_used()).clamp(100, 1000);
            let replicated = regression.replicate(draws, count, self.sampling.seed)?;
            if self.check {
                add_checks(outcome, &PredictiveCheck::usual(design.response(), replicated.view())?);
            }
            report = report.predictive(
                &design.formula().response(),
                design.response(),
                replicated.view(),
            )?;
        }
        // Draws around a point estimate, or from a hopeless approximation, are not the posterior's.
        let has_loo = self.loo && !matches!(draws.origin(), Origin::Approximation { .. });
        outcome.warn(
            (self.loo && !has_loo)
                .then_some("`--loo` needs draws from the posterior, so it is left out."),
        );
        let loo = has_loo.then(|| regression.loo(draws)).transpose()?;
        if let Some(loo) = &loo {
            outcome.loo(loo);
        }
        let heading = format!("Priors ({} family, {} rows)", self.family, design.rows_used());
        report = report.warnings(regression.warnings()).loo(loo.as_ref());
        if self.sampling.method != "mle" {
            report = report.list(&heading, regression.priors());
        }
        self.report.write(&report)
    }
}

fn add_priors(outcome: &mut Outcome, regression: &Regression) {
    let lines = regression.priors().iter().map(|prior| printable(format!("  {prior}")));
    outcome
        .paragraph(lines.fold("Priors".to_owned(), |text, line| text + "\n" + &line))
        .key("priors", regression.priors());
}

fn add_checks(outcome: &mut Outcome, checks: &[PredictiveCheck]) {
    let mut table = TextTable::new(PredictiveCheck::HEADINGS);
    checks.iter().for_each(|check| table.push(check.cells()));
    outcome.paragraph(table).key("checks", checks);
}

pub fn add_predictions(outcome: &mut Outcome, predictions: &[Prediction]) {
    let mut table = TextTable::new(["Predicted row", "mean", "sd", "5%", "95%"]);
    for (row, prediction) in (1..).zip(predictions) {
        let precision = Precision::for_spread(prediction.sd, prediction.mean);
        let [mean, sd, q5, q95] = [prediction.mean, prediction.sd, prediction.q5, prediction.q95]
            .map(|x| precision.format(x));
        table.push([format!("{row}"), mean, sd, q5, q95]);
    }
    let missing = predictions.iter().filter(|prediction| prediction.mean.is_nan()).count();
    let warning = (missing > 0).then(|| {
        format!("{missing} of {} new rows miss a value, and have no prediction.", predictions.len())
    });
    outcome.paragraph(table).key("predictions", predictions).warn(warning);
}
