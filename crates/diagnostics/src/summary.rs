use std::fmt;

use posterity_core::{Column, Draws, Error, Origin, Result, Role};
use serde::Serialize;

use crate::Undefined;
use crate::columns::for_each_column;
use crate::text::{Precision, Table, UNDEFINED};
use crate::variable::Variable;
use crate::weighted::Weights;

/// The summary of one variable. A diagnostic is `None` where it is [`undefined`](Self::undefined)
/// or does not apply: only Markov chains have an R-hat. The estimates are NaN if a draw is not
/// finite.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The variable's name.
    pub name: String,
    /// What kind of quantity it is.
    #[serde(skip)]
    pub role: Role,
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub sd: f64,
    /// The 5% quantile.
    pub q5: f64,
    /// The median.
    pub q50: f64,
    /// The 95% quantile.
    pub q95: f64,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: Option<f64>,
    /// The Monte Carlo standard error of the standard deviation.
    pub mcse_sd: Option<f64>,
    /// The bulk effective sample size; for particles, at most that of the weights.
    pub ess_bulk: Option<f64>,
    /// The tail effective sample size.
    pub ess_tail: Option<f64>,
    /// The rank-normalised split R-hat.
    pub rhat: Option<f64>,
    /// Why diagnostics that apply are missing.
    #[serde(skip)]
    pub undefined: Option<Undefined>,
}

impl Row {
    /// A row without figures, for a method that has its own to fill in.
    pub fn new(column: &Column) -> Self {
        Self {
            name: column.name.clone(),
            role: column.role,
            mean: f64::NAN,
            sd: f64::NAN,
            q5: f64::NAN,
            q50: f64::NAN,
            q95: f64::NAN,
            mcse_mean: None,
            mcse_sd: None,
            ess_bulk: None,
            ess_tail: None,
            rhat: None,
            undefined: None,
        }
    }

    /// The lesser of the bulk and tail effective sample sizes.
    pub fn ess(&self) -> Option<f64> {
        self.ess_bulk.into_iter().chain(self.ess_tail).reduce(f64::min)
    }

    /// `inflation` multiplies the Monte Carlo errors of independent draws.
    fn fill(
        &mut self,
        variable: &mut Variable,
        draws: &Draws,
        inflation: f64,
    ) -> Result<(), Undefined> {
        (self.mean, self.sd) = variable.mean_and_sd();
        [self.q5, self.q50, self.q95] = [0.05, 0.5, 0.95].map(|p| variable.quantile(p));
        let is_chain = matches!(draws.origin(), Origin::MarkovChain { .. });
        self.mcse_sd = Some(variable.mcse_sd(is_chain)? * inflation);
        if is_chain {
            let (rhat, ess_bulk) = variable.rhat_and_ess_bulk()?;
            (self.rhat, self.ess_bulk) = (Some(rhat), Some(ess_bulk));
            self.ess_tail = Some(variable.ess_tail()?);
            self.mcse_mean = Some(self.sd / variable.ess_mean()?.sqrt());
            return Ok(());
        }
        let count = (draws.chains() * draws.draws_per_chain()) as f64;
        self.mcse_mean = Some(self.sd / count.sqrt() * inflation);
        if *draws.origin() == Origin::Exact {
            (self.ess_bulk, self.ess_tail) = (Some(count), Some(count));
        }
        Ok(())
    }

    /// The headings of [`cells`](Self::cells).
    pub const HEADINGS: [&str; 10] =
        ["", "mean", "sd", "5%", "50%", "95%", "mcse", "ess_bulk", "ess_tail", "rhat"];

    /// The name and the figures as they are printed: to the third digit of the standard deviation,
    /// whatever the unit.
    pub fn cells(&self) -> [String; 10] {
        let precision = Precision::for_spread(self.sd, self.mean);
        let fixed = |figure: Option<f64>, decimals: usize| {
            figure.map_or(UNDEFINED.into(), |figure| format!("{figure:.decimals$}"))
        };
        let mcse = self.mcse_mean.unwrap_or(f64::NAN);
        [
            self.name.clone(),
            precision.format(self.mean),
            precision.format(self.sd),
            precision.format(self.q5),
            precision.format(self.q50),
            precision.format(self.q95),
            Precision::significant(mcse, 2).format(mcse),
            fixed(self.ess_bulk.map(f64::floor), 0),
            fixed(self.ess_tail.map(f64::floor), 0),
            fixed(self.rhat, 3),
        ]
    }
}

/// Estimates and diagnostics of every variable. It prints as a table, and can be collected from rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Summary {
    rows: Vec<Row>,
}

impl Summary {
    /// Summarises each column of `draws`. Particles are weighted; an approximation is taken as it is.
    pub fn of(draws: &Draws) -> Self {
        let mut rows: Vec<Row> = draws.columns().iter().map(Row::new).collect();
        let mut variable = Variable::default();
        let mut weights = match draws.origin() {
            Origin::Particles { ln_weights, .. } => Some(Weights::new(ln_weights.view())),
            _ => None,
        };
        let inflation = match draws.origin() {
            Origin::Resampled { ln_ratios, .. } => {
                Weights::new(ln_ratios.view()).map_or(f64::NAN, |weights| weights.inflation())
            }
            _ => 1.0,
        };
        let Ok(()) = for_each_column::<!>(draws.values(), |index, values| {
            let row = &mut rows[index];
            let filled = match &mut weights {
                Some(Ok(weights)) => weights.summarise(values, row),
                Some(Err(reason)) => Err(*reason),
                None => variable
                    .load(values, draws.draws_per_chain())
                    .and_then(|()| row.fill(&mut variable, draws, inflation)),
            };
            row.undefined = filled.err();
            Ok(())
        });
        Self { rows }
    }

    /// The rows, in the order of the columns.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The row of the variable `name`.
    pub fn get(&self, name: &str) -> Result<&Row> {
        let names = self.rows.iter().map(|row| row.name.as_str());
        self.rows
            .iter()
            .find(|row| row.name == name)
            .ok_or_else(|| Error::unknown("variable", name, names))
    }
}

impl FromIterator<Row> for Summary {
    fn from_iter<I: IntoIterator<Item = Row>>(rows: I) -> Self {
        Self { rows: rows.into_iter().collect() }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(Row::HEADINGS);
        self.rows.iter().for_each(|row| table.push(row.cells()));
        table.fmt(f)
    }
}
