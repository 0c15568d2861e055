//! Model formulas in the style of lme4.

mod expression;
mod parser;
mod terms;
mod tokens;

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use posterity_core::{Error, Result};

pub(super) use expression::{Expression, Spread};
pub(super) use tokens::{Token, Tokens};

use super::Table;

/// A parsed formula, such as `y ~ a * b + log(x) + (1 + x | g)`.
///
/// ```
/// use posterity::regression::Formula;
///
/// let formula: Formula = "y ~ a * b - 1 + (1 | school / class)".parse()?;
/// assert_eq!(formula.to_string(), "y ~ 0 + a + b + a:b + (1 | school) + (1 | school:class)");
/// # Ok::<(), posterity::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    pub(super) variables: Vec<Variable>,
    pub(super) response: Expression,
    pub(super) trials: Option<Expression>,
    pub(super) fixed: Terms,
    pub(super) offsets: Vec<Expression>,
    pub(super) groups: Vec<Grouped>,
}

/// Something with a value in each row.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Variable {
    /// A column, numeric or categorical as its cells are.
    Column(String),
    /// A column taken as categories.
    Factor(String),
    /// A function of numeric columns, with its name.
    Computed(String, Expression),
}

impl Variable {
    pub fn name(&self) -> &str {
        let (Self::Column(name) | Self::Factor(name) | Self::Computed(name, _)) = self;
        name
    }
}

/// A product of variables: their positions in the formula's list, ascending.
pub(super) type Term = Vec<usize>;

/// A linear predictor's terms, by degree.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Terms {
    pub intercept: bool,
    pub terms: Vec<Term>,
}

/// Terms whose coefficients vary by the levels of some columns.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Grouped {
    pub terms: Terms,
    pub by: Vec<String>,
    pub is_correlated: bool,
}

impl Formula {
    /// Parses `text`, in which `.` stands for each column of `table` that is not in the response.
    pub fn with_columns(text: &str, table: &Table) -> Result<Self> {
        parser::parse(text, Some(table.names()))
    }

    /// What stands left of the `~`, without the trials.
    pub fn response(&self) -> String {
        self.response.to_string()
    }

    /// The positions of the variables that some term still has, ascending.
    pub(super) fn variables_in_use(&self) -> BTreeSet<usize> {
        let grouped = self.groups.iter().map(|group| &group.terms);
        grouped
            .chain([&self.fixed])
            .flat_map(|terms| terms.terms.iter().flatten())
            .copied()
            .collect()
    }

    /// The columns that it reads.
    pub(super) fn columns(&self) -> BTreeSet<&str> {
        let variables =
            self.variables_in_use().into_iter().flat_map(|index| match &self.variables[index] {
                Variable::Column(name) | Variable::Factor(name) => vec![name.as_str()],
                Variable::Computed(_, expression) => expression.columns(),
            });
        let others = self.offsets.iter().chain(&self.trials).chain([&self.response]);
        let groups = self.groups.iter().flat_map(|group| &group.by).map(String::as_str);
        variables.chain(others.flat_map(Expression::columns)).chain(groups).collect()
    }

    /// For each expression in use, [`Expression::next_to_learn`].
    pub(super) fn next_to_learn(&mut self) -> Vec<&mut Expression> {
        let in_use = self.variables_in_use();
        let computed =
            self.variables.iter_mut().zip(0..).filter_map(|(variable, index)| match variable {
                Variable::Computed(_, expression) if in_use.contains(&index) => Some(expression),
                _ => None,
            });
        let all = computed.chain(&mut self.offsets).chain([&mut self.response]);
        all.filter_map(Expression::next_to_learn).collect()
    }

    fn describe(&self, terms: &Terms) -> Vec<String> {
        let variable = |&index: &usize| match &self.variables[index] {
            Variable::Column(name) => tokens::quoted(name),
            Variable::Factor(name) => format!("factor({})", tokens::quoted(name)),
            Variable::Computed(name, _) => name.clone(),
        };
        let products =
            terms.terms.iter().map(|term| term.iter().map(variable).collect::<Vec<_>>().join(":"));
        std::iter::once(u8::from(terms.intercept).to_string()).chain(products).collect()
    }
}

impl FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parser::parse(text, None)
    }
}

/// The formula with every abbreviation written out.
impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = self.describe(&self.fixed);
        if self.fixed.intercept && parts.len() > 1 {
            parts.remove(0);
        }
        parts.extend(self.offsets.iter().map(|offset| format!("offset({offset})")));
        parts.extend(self.groups.iter().map(|group| {
            let by: Vec<String> = group.by.iter().map(|name| tokens::quoted(name)).collect();
            let bar = if group.is_correlated { "|" } else { "||" };
            format!("({} {bar} {})", self.describe(&group.terms).join(" + "), by.join(":"))
        }));
        write!(f, "{}", self.response.as_operand())?;
        if let Some(trials) = &self.trials {
            write!(f, " / {}", trials.as_operand())?;
        }
        write!(f, " ~ {}", parts.join(" + "))
    }
}
