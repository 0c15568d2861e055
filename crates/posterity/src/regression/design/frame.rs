//! The columns that a formula uses, each read once, and the rows in which all have a value.

use std::collections::BTreeMap;

use posterity_core::{Error, Result};
use posterity_diagnostics::text::list;

use super::coding::Coding;
use crate::regression::formula::{Expression, Variable};
use crate::regression::table::{Levels, Values};
use crate::regression::{Formula, Table};

/// How a column is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reading {
    AsItIs,
    Numbers,
    Levels,
}

pub(super) struct Frame<'a> {
    pub table: &'a Table,
    pub kept: Vec<usize>,
    columns: BTreeMap<(&'a str, Reading), Values>,
    /// How each of the formula's plain columns was read.
    readings: Vec<Reading>,
    pub missing: Missing,
}

/// How many values each column misses, where it misses any.
#[derive(Default)]
pub(super) struct Missing(pub BTreeMap<String, usize>);

impl Missing {
    fn list(&self) -> String {
        list(self.0.iter().map(|(name, count)| format!("{name} ({count})")))
    }

    pub fn note(&self, used: usize, dropped: usize) -> Option<String> {
        let rows = used + dropped;
        (dropped > 0).then(|| {
            format!("Dropped {dropped} of {rows} rows for missing values in {}.", self.list())
        })
    }
}

impl<'a> Frame<'a> {
    pub fn to_fit(formula: &'a Formula, table: &'a Table) -> Result<Self> {
        let frame =
            Self::with_response(formula, table, vec![Reading::AsItIs; formula.variables.len()])?;
        if frame.kept.is_empty() {
            return Err(Error::Invalid(match table.rows() {
                0 => "the table has no rows".into(),
                _ => format!(
                    "every row misses a value; they are missing in {}",
                    frame.missing.list()
                ),
            }));
        }
        Ok(frame)
    }

    pub fn with_response(
        formula: &'a Formula,
        table: &'a Table,
        readings: Vec<Reading>,
    ) -> Result<Self> {
        let response = match &formula.response {
            Expression::Column(name) => vec![(name.as_str(), Reading::AsItIs)],
            computed => numeric(computed).collect(),
        };
        Self::new(formula, table, response, readings)
    }

    pub fn to_predict(formula: &'a Formula, coding: &Coding, table: &'a Table) -> Result<Self> {
        Self::new(formula, table, Vec::new(), coding.readings())
    }

    fn new(
        formula: &'a Formula,
        table: &'a Table,
        mut wanted: Vec<(&'a str, Reading)>,
        readings: Vec<Reading>,
    ) -> Result<Self> {
        for index in formula.variables_in_use() {
            match &formula.variables[index] {
                Variable::Column(name) => wanted.push((name, readings[index])),
                Variable::Factor(name) => wanted.push((name, Reading::Levels)),
                Variable::Computed(_, expression) => wanted.extend(numeric(expression)),
            }
        }
        wanted.extend(formula.offsets.iter().chain(&formula.trials).flat_map(numeric));
        wanted.extend(
            formula
                .groups
                .iter()
                .flat_map(|group| &group.by)
                .map(|name| (name.as_str(), Reading::Levels)),
        );

        let (mut columns, mut missing) = (BTreeMap::new(), BTreeMap::new());
        let mut is_complete = vec![true; table.rows()];
        for (name, reading) in wanted {
            if columns.contains_key(&(name, reading)) {
                continue;
            }
            let field = table.field(name)?;
            let values = match reading {
                Reading::AsItIs => field.values()?,
                Reading::Numbers => Values::Numbers(field.numbers()?),
                Reading::Levels => Values::Levels(field.levels()?),
            };
            let gaps: Vec<usize> = match &values {
                Values::Numbers(numbers) => {
                    (0..numbers.len()).filter(|&row| numbers[row].is_nan()).collect()
                }
                Values::Levels(levels) => {
                    (0..levels.codes.len()).filter(|&row| levels.codes[row].is_none()).collect()
                }
            };
            gaps.iter().for_each(|&row| is_complete[row] = false);
            missing.extend((!gaps.is_empty()).then(|| (name.to_owned(), gaps.len())));
            columns.insert((name, reading), values);
        }
        let kept = (0..table.rows()).filter(|&row| is_complete[row]).collect();
        Ok(Self { table, kept, columns, readings, missing: Missing(missing) })
    }

    /// Where a message says that the complete row `row` is.
    pub fn place(&self, row: usize) -> String {
        self.table.place(self.kept[row])
    }

    /// The complete rows of a column. Levels that none of them has are gone.
    pub fn column(&self, name: &str, reading: Reading) -> Kept {
        match &self.columns[&(name, reading)] {
            Values::Numbers(numbers) => {
                Kept::Numbers(self.kept.iter().map(|&row| numbers[row]).collect())
            }
            Values::Levels(Levels { labels, codes }) => {
                let codes: Vec<usize> = self.kept.iter().filter_map(|&row| codes[row]).collect();
                let mut moved = vec![None; labels.len()];
                codes.iter().for_each(|&code| moved[code] = Some(0));
                moved.iter_mut().flatten().enumerate().for_each(|(new, slot)| *slot = new);
                let labels = labels
                    .iter()
                    .zip(&moved)
                    .filter(|(_, new)| new.is_some())
                    .map(|(label, _)| label.clone());
                Kept::Levels {
                    labels: labels.collect(),
                    codes: codes.iter().filter_map(|&code| moved[code]).collect(),
                }
            }
        }
    }

    /// The values of the formula's variable `index`.
    pub fn variable(&self, index: usize, variable: &mut Variable) -> Result<Kept> {
        Ok(match variable {
            Variable::Column(name) => self.column(name, self.readings[index]),
            Variable::Factor(name) => self.column(name, Reading::Levels),
            Variable::Computed(_, expression) => Kept::Numbers(self.evaluate(expression)?),
        })
    }

    /// The values of `expression`, which must be finite.
    pub fn evaluate(&self, expression: &mut Expression) -> Result<Vec<f64>> {
        let numbers = |name: &str| match self.column(name, Reading::Numbers) {
            Kept::Numbers(numbers) => numbers,
            Kept::Levels { .. } => unreachable!("the column was read as numbers"),
        };
        let values = expression.evaluate(self.kept.len(), &|name| Ok(numbers(name)))?;
        let Some(row) = values.iter().position(|value| !value.is_finite()) else {
            return Ok(values);
        };
        let inputs = list(
            expression.columns().into_iter().map(|name| format!("{name} = {}", numbers(name)[row])),
        );
        let name = format!("`{expression}` in {}, where {inputs},", self.place(row));
        Err(Error::out_of_range(name, values[row], "finite"))
    }
}

/// A column over the complete rows.
pub(super) enum Kept {
    Numbers(Vec<f64>),
    Levels { labels: Vec<String>, codes: Vec<usize> },
}

fn numeric(expression: &Expression) -> impl Iterator<Item = (&str, Reading)> {
    expression.columns().into_iter().map(|name| (name, Reading::Numbers))
}
