//! The numeric columns of a table, as a matrix.

use ndarray::{Array2, ArrayView2, Axis};
use posterity_core::{Error, Result};
use posterity_diagnostics::text::list;
use posterity_math::sums::Scale;
use serde::Serialize;

use super::coordinates::{LEAST_LEVELS, levels};
use crate::regression::Table;

/// Named columns of numbers from a [`Table`], in which NaN is a missing value.
#[derive(Clone, Debug)]
pub struct Measurements {
    names: Vec<String>,
    values: Array2<f64>,
    rows: Vec<usize>,
    dropped: usize,
    warnings: Vec<String>,
}

/// The rows that have one label.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// Their number.
    pub size: usize,
    /// Their mean in each column.
    pub means: Vec<f64>,
    /// Their root mean squared deviation in each column.
    pub sds: Vec<f64>,
}

impl Measurements {
    /// The columns `names`.
    pub fn named(table: &Table, names: &[impl AsRef<str>]) -> Result<Self> {
        let mut columns: Vec<(String, Vec<f64>)> = Vec::new();
        for name in names.iter().map(AsRef::as_ref) {
            if columns.iter().any(|column| column.0 == name) {
                return Err(Error::Duplicate { kind: "column", name: name.into() });
            }
            columns.push((name.into(), table.numbers(name)?));
        }
        Self::from_columns(table, columns, Vec::new())
    }

    /// Every column of numbers. So long as others remain, that leaves out row numbers, identifiers,
    /// and codes: columns that repeat fewer than five values.
    pub fn numeric(table: &Table) -> Result<Self> {
        let (mut columns, mut left_out) = (Vec::new(), Vec::new());
        for name in table.names() {
            match table.is_text(name)? {
                true => left_out.push(format!("`{name}` (text)")),
                false => columns.push((name.clone(), table.numbers(name)?)),
            }
        }
        type Test = fn(&str, &[f64]) -> bool;
        let kinds: [(&str, Test); 3] =
            [("empty", is_empty), ("an identifier", is_identifier), ("a code", is_code)];
        for (kind, test) in kinds {
            let (odd, plain): (Vec<_>, Vec<_>) =
                columns.into_iter().partition(|(name, values)| test(name, values));
            columns = if plain.is_empty() {
                odd
            } else {
                left_out.extend(odd.iter().map(|(name, _)| format!("`{name}` ({kind})")));
                plain
            };
        }
        let note =
            (!left_out.is_empty()).then(|| format!("Left out {}.", list(left_out.into_iter())));
        Self::from_columns(table, columns, note.into_iter().collect())
    }

    fn from_columns(
        table: &Table,
        columns: Vec<(String, Vec<f64>)>,
        notes: Vec<String>,
    ) -> Result<Self> {
        if table.rows() == 0 {
            return Err(Error::Invalid("the table has no rows".into()));
        }
        if columns.is_empty() {
            return Err(Error::Invalid("there is no column of numbers".into()));
        }
        Ok(Self {
            values: Array2::from_shape_fn((table.rows(), columns.len()), |(i, j)| columns[j].1[i]),
            names: columns.into_iter().map(|column| column.0).collect(),
            rows: (0..table.rows()).collect(),
            dropped: 0,
            warnings: [table.warnings(), notes].concat(),
        })
    }

    /// Drops the rows that miss a value.
    pub fn complete(mut self) -> Result<Self> {
        let is_whole = |&i: &usize| !self.values.row(i).iter().any(|value| value.is_nan());
        let (all, kept) =
            (self.rows.len(), (0..self.rows.len()).filter(is_whole).collect::<Vec<_>>());
        if kept.len() == all {
            return Ok(self);
        }
        let gaps = self
            .values
            .columns()
            .into_iter()
            .map(|column| column.iter().filter(|x| x.is_nan()).count());
        let gappy = self.names.iter().zip(gaps).filter(|(_, gaps)| *gaps > 0);
        let places = list(
            gappy.map(|(name, gaps)| format!("{name} ({gaps})")).collect::<Vec<_>>().into_iter(),
        );
        if kept.is_empty() {
            return Err(Error::Invalid(format!(
                "every row misses a value; they are missing in {places}"
            )));
        }
        self.dropped += all - kept.len();
        self.warnings.push(format!(
            "Dropped {} of {all} rows for missing values in {places}.",
            self.dropped
        ));
        self.values = self.values.select(Axis(0), &kept);
        self.rows = kept.into_iter().map(|i| self.rows[i]).collect();
        Ok(self)
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The values, by row and column.
    pub fn values(&self) -> ArrayView2<'_, f64> {
        self.values.view()
    }

    /// Where each row is in the table, from 0.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// How many of the table's rows were dropped.
    pub fn rows_dropped(&self) -> usize {
        self.dropped
    }

    /// What was left out, in whole sentences.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The profile of each label from 0 to the highest, given one label a row.
    pub fn profiles(&self, labels: &[usize]) -> Result<Vec<Profile>> {
        if labels.len() != self.rows.len() || labels.iter().any(|&label| label >= labels.len()) {
            return Err(Error::Shape(format!(
                "each of {} rows needs a label below that",
                self.rows.len()
            )));
        }
        let mut members = vec![Vec::new(); labels.iter().max().map_or(0, |last| last + 1)];
        labels.iter().enumerate().for_each(|(row, &label)| members[label].push(row));
        let profile = |rows: &Vec<usize>| {
            let scales = (0..self.names.len())
                .map(|j| Scale::of(rows.iter().map(|&i| &self.values[[i, j]])));
            let (means, sds) = scales.map(|scale| (scale.centre, scale.spread)).unzip();
            Profile { size: rows.len(), means, sds }
        };
        Ok(members.iter().map(profile).collect())
    }
}

fn is_empty(_: &str, values: &[f64]) -> bool {
    values.iter().all(|value| value.is_nan())
}

fn is_identifier(name: &str, values: &[f64]) -> bool {
    let counts_from =
        |first: u32| values.iter().zip(first..).all(|(&value, row)| value == f64::from(row));
    let name = name.to_lowercase();
    ["", "id", "index", "unnamed: 0"].contains(&name.as_str())
        || name.ends_with("_id")
        || (values.len() >= 10 && (counts_from(0) || counts_from(1)))
}

fn is_code(_: &str, values: &[f64]) -> bool {
    let count = levels(values.to_vec()).len();
    (2..LEAST_LEVELS).contains(&count) && values.len() >= 10 * count
}
