//! From a formula and a table to numbers.

mod coding;
mod frame;
mod response;
mod stream;

use ndarray::{Array2, ArrayView2};
use posterity_core::{Error, Result};

use self::coding::Coding;
pub(super) use self::coding::Group;
use self::frame::Frame;
pub(super) use self::stream::{Chunk, Stream};
use super::{Family, Formula, Table};

/// The response and the design matrices of a regression, over the rows that miss no value.
///
/// ```
/// use posterity::regression::{Design, Family};
///
/// let table = "y,x,g\n1,2,a\n2,4,b\n3,NA,b\n5,7,a".parse()?;
/// let design = Design::new(&"y ~ x + g".parse()?, &table, Family::Gaussian)?;
/// assert_eq!(design.names(), ["Intercept", "x", "g[b]"]);
/// assert_eq!(design.matrix().row(1).to_vec(), [1.0, 4.0, 1.0]);
/// assert_eq!(design.rows_dropped(), 1);
/// # Ok::<(), posterity::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Design {
    pub(super) formula: Formula,
    pub(super) family: Family,
    pub(super) coding: Coding,
    pub(super) rows: Rows,
    response: Vec<f64>,
    warnings: Vec<String>,
}

/// The predictors of a table's complete rows.
#[derive(Clone, Debug)]
pub struct Rows {
    pub(super) kept: Vec<usize>,
    pub(super) dropped: usize,
    pub(super) fixed: Array2<f64>,
    pub(super) offset: Option<Vec<f64>>,
    pub(super) trials: Option<Vec<f64>>,
    pub(super) groups: Vec<GroupRows>,
}

#[derive(Clone, Debug)]
pub(super) struct GroupRows {
    /// Each row's level. Those that the fit has not seen are numbered on from the last that it has.
    pub levels: Vec<usize>,
    /// The columns whose coefficients vary.
    pub columns: Array2<f64>,
}

impl Rows {
    pub(super) fn trials_of(&self, row: usize) -> Option<f64> {
        self.trials.as_ref().map(|trials| trials[row])
    }

    /// The design matrix of the terms that do not vary by group.
    pub fn matrix(&self) -> ArrayView2<'_, f64> {
        self.fixed.view()
    }

    /// The sum of the offsets, if the formula has any.
    pub fn offset(&self) -> Option<&[f64]> {
        self.offset.as_deref()
    }

    /// Each row's position in the table, from 0.
    pub fn positions(&self) -> &[usize] {
        &self.kept
    }
}

impl Design {
    /// Codes `table` by `formula`, and checks the response against `family`.
    pub fn new(formula: &Formula, table: &Table, family: Family) -> Result<Self> {
        if formula.trials.is_some() && family != Family::Binomial {
            return Err(Error::Invalid(
                "`successes / trials` needs the binomial family; to model a ratio, write `I(a / b)`".into(),
            ));
        }
        let frame = Frame::to_fit(formula, table)?;
        let mut warnings = table.warnings();
        let mut coding = Coding::learn(formula, &frame, &mut warnings)?;
        let rows = coding.apply(&frame)?;
        let response =
            response::read(formula, &frame, family, rows.trials.as_deref(), &mut warnings)?;
        warnings.extend(frame.missing.note(response.len(), rows.dropped));
        Ok(Self { formula: formula.clone(), family, coding, rows, response, warnings })
    }

    /// Codes new rows, which need no response, with the levels and constants of the fitted ones.
    pub fn code(&self, table: &Table) -> Result<Rows> {
        self.coding.clone().apply(&Frame::to_predict(&self.formula, &self.coding, table)?)
    }

    /// The formula.
    pub fn formula(&self) -> &Formula {
        &self.formula
    }

    /// The family.
    pub fn family(&self) -> Family {
        self.family
    }

    /// The names of the columns of [`matrix`](Self::matrix).
    pub fn names(&self) -> Vec<&str> {
        self.coding.fixed.iter().map(|column| column.name.as_str()).collect()
    }

    /// The design matrix of the terms that do not vary by group, with the intercept first.
    pub fn matrix(&self) -> ArrayView2<'_, f64> {
        self.rows.matrix()
    }

    /// The response.
    pub fn response(&self) -> &[f64] {
        &self.response
    }

    /// The sum of the offsets, if the formula has any.
    pub fn offset(&self) -> Option<&[f64]> {
        self.rows.offset()
    }

    /// Whether the formula has a term such as `(1 | g)`.
    pub fn has_groups(&self) -> bool {
        !self.rows.groups.is_empty()
    }

    /// The number of complete rows.
    pub fn rows_used(&self) -> usize {
        self.response.len()
    }

    /// The number of rows that miss a value in a column of the formula.
    pub fn rows_dropped(&self) -> usize {
        self.rows.dropped
    }

    /// What was dropped, assumed or suspicious, in whole sentences.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
