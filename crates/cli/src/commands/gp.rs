use std::path::PathBuf;

use clap::Args;
use posterity::Result;
use posterity::core::DEFAULT_SEED;
use posterity::diagnostics::text::{Precision, Table, printable};
use posterity::nonparametric::gp::{self, Kernel, Method, Noise, Solution};
use posterity::plot::Page;
use posterity::regression::{Design, Family, Formula, GpRegression};
use serde_json::{Map, Value};

use super::regress::add_predictions;
use crate::input::{Input, about};
use crate::interrupt::Interrupt;
use crate::outcome::Outcome;
use crate::report::ReportFile;

const EXAMPLES: &str = "\
Kernels: rbf, matern12, matern32, matern52, rational-quadratic, periodic, linear, constant, white.
What is given in brackets is held, and the rest is learnt. Dates count in days.

Examples:
  posterity gp 'body_mass_g ~ flipper_length_mm + bill_depth_mm' penguins.csv
  posterity gp 'co2 ~ date' co2.csv --kernel 'matern52 + periodic * rbf' --report co2.html
  posterity gp 'sales ~ day' shop.csv --kernel 'matern32 + periodic(period=7)' --predict next.csv";

/// Fit a smooth function, as a Gaussian process, to a CSV file
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Gp {
    /// The response and the inputs: 'y ~ a + log(b)'
    formula: String,
    /// The data, with a header; `-` is standard input
    #[arg(value_name = "DATA.csv")]
    data: PathBuf,
    /// Kernels joined by + and *
    #[arg(long, value_name = "K", default_value = "matern52")]
    kernel: String,
    /// The standard deviation of the noise [default: learnt]
    #[arg(long, value_name = "SD", allow_negative_numbers = true)]
    noise_sd: Option<f64>,
    /// Approximate with at most this many inducing points [default: by the size of the data]
    #[arg(long, value_name = "N")]
    inducing: Option<usize>,
    /// Never approximate
    #[arg(long, conflicts_with = "inducing")]
    exact: bool,
    /// The number of starts of the search for hyperparameters
    #[arg(long, value_name = "N", default_value_t = 6)]
    restarts: usize,
    /// The seed, which fixes the result
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// The most threads to use [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Predict a new observation for each row of this file
    #[arg(long, value_name = "NEW.csv")]
    predict: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFile,
    #[command(flatten)]
    input: Input,
}

impl Gp {
    pub fn run(self) -> Result<Outcome> {
        let kernel: Kernel = self.kernel.parse()?;
        let table = self.input.read(&self.data)?;
        let formula = Formula::with_columns(&self.formula, &table)?;
        let design = Design::new(&formula, &table, Family::Gaussian)?;
        let names = design.names().into_iter();
        let dates: Vec<String> =
            names.filter(|name| table.holds_dates(name)).map(String::from).collect();
        drop(table);
        // A fault in the new rows should not wait for the fit.
        let new = self.predict.as_deref().map(|path| -> Result<_> {
            let table = self.input.read_new(path)?;
            design.code(&table).map_err(about(path))?;
            Ok(table)
        });
        let new = new.transpose()?;

        let regression =
            GpRegression::new(design, self.process(kernel.clone(), &Interrupt::catch()?))?;
        let (design, fit) = (regression.design(), regression.fit());
        let (used, dropped) = (design.rows_used(), design.rows_dropped());
        let (method, evidence) = match fit.solution() {
            Solution::Dense => ("dense", "Log evidence"),
            Solution::StateSpace => ("state-space", "Log evidence"),
            _ => ("inducing-points", "Lower bound on the log evidence"),
        };
        let unit = if dates.is_empty() { "" } else { "; dates count in days" };
        let setting =
            format!("{kernel}, {used} rows ({dropped} dropped), {}{unit}", fit.solution());
        let evidence = format!("{evidence}: {:.2}.", fit.ln_evidence());
        let values = fit.hyperparameters().into_iter();
        let cells: Vec<_> = values
            .clone()
            .map(|(name, x)| [name.into(), Precision::significant(x, 5).format(x)])
            .collect();
        let mut table = Table::new(["Hyperparameter", "value"]);
        cells.iter().for_each(|row| table.push(row.clone()));
        let warnings = [design.warnings(), &fit.warnings()].concat();

        let mut outcome = Outcome::default();
        outcome
            .paragraph(format!("{}\n{setting}", printable(formula.to_string())))
            .paragraph(table)
            .paragraph(&evidence)
            .key(
                "hyperparameters",
                values.map(|(name, x)| (name.into(), Value::from(x))).collect::<Map<_, _>>(),
            )
            .key("ln_evidence", fit.ln_evidence())
            .key("method", method)
            .key("kernel", fit.kernel().to_string())
            .key("jitter", fit.jitter())
            .key("rows_used", used)
            .key("rows_dropped", dropped)
            .warn(&warnings)
            .trusted(fit.converged());
        if let Some(new) = new {
            add_predictions(outcome.warn(new.warnings()), &regression.predict(&new)?);
        }
        if self.report.is_wanted() {
            let verdict = if fit.converged() { "Converged" } else { "Not converged" };
            let plots = regression.plots(|name| dates.iter().any(|date| date == name))?;
            let caption = "The mean, and the band that holds 90% of new observations. Any other inputs \
                           are at their medians, and the data are moved to match.";
            let values: Vec<String> = cells.iter().map(|row| row.join(" = ")).collect();
            let page = Page::new(&formula.to_string())
                .section(
                    verdict,
                    &format!("{setting}. {evidence} {}", warnings.join(" ")),
                    Vec::new(),
                )
                .section("Fit", caption, plots)
                .section("Hyperparameters", &values.join("; "), Vec::new());
            self.report.write(&page)?;
        }
        Ok(outcome)
    }

    fn process(&self, kernel: Kernel, interrupt: &Interrupt) -> gp::Gp {
        let usual = if self.exact { Method::Exact } else { Method::BySize };
        gp::Gp::new(kernel)
            .method(self.inducing.map_or(usual, Method::Inducing))
            .noise(self.noise_sd.map_or(Noise::Learnt, Noise::Sd))
            .restarts(self.restarts)
            .threads(self.threads.unwrap_or_else(posterity_core::cores))
            .seed(self.seed)
            .cancel_with(&interrupt.cancel())
    }
}
