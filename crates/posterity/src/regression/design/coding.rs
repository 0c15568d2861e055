//! Which columns a formula's terms become. It is learnt from the fitted rows, and reused on new ones.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use ndarray::{Array2, ShapeBuilder};
use posterity_core::{Error, Result};

use super::frame::{Frame, Kept, Reading};
use super::response::is_count;
use super::{GroupRows, Rows};
use crate::regression::Formula;
use crate::regression::formula::{Expression, Terms, Variable};
use crate::regression::suggest::unknown;
use crate::regression::table::truth;

pub(super) const MAX_COLUMNS: usize = 2000;
const MAX_VARYING_COLUMNS: usize = 50;
const MAX_CELLS: usize = 500_000_000;

/// Text with more levels than this, most of them in one row only, is no predictor.
const MANY_LEVELS: usize = 50;

#[derive(Clone, Debug)]
pub(in crate::regression) struct Coding {
    /// The variables in use by their position in the formula, with the levels of categorical ones.
    variables: BTreeMap<usize, (Variable, Option<Vec<String>>)>,
    offsets: Vec<Expression>,
    trials: Option<Expression>,
    pub fixed: Vec<Product>,
    pub groups: Vec<Group>,
}

/// A column of a design matrix: a product of numeric variables and indicators of levels.
#[derive(Clone, Debug)]
pub(in crate::regression) struct Product {
    pub name: String,
    /// The name of its term, without levels.
    pub term: String,
    factors: Vec<(usize, Option<usize>)>,
}

impl Product {
    pub fn is_intercept(&self) -> bool {
        self.factors.is_empty()
    }
}

/// Columns whose coefficients vary together over the levels of a grouping factor.
#[derive(Clone, Debug)]
pub(in crate::regression) struct Group {
    pub name: String,
    pub columns: Vec<Product>,
    /// Each level's label in every column of `by`.
    pub levels: Vec<Vec<String>>,
    by: Vec<String>,
}

impl Group {
    /// The pairs of columns that have a correlation.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        (0..self.columns.len()).flat_map(|j| (0..j).map(move |i| (i, j)))
    }

    pub fn sd_names(&self) -> Vec<String> {
        self.columns.iter().map(|column| format!("sd({}|{})", column.name, self.name)).collect()
    }

    pub fn correlation_names(&self) -> Vec<String> {
        let name = |(i, j): (usize, usize)| {
            format!("cor({},{}|{})", self.columns[i].name, self.columns[j].name, self.name)
        };
        self.pairs().map(name).collect()
    }

    /// Column after column, and level after level in each.
    pub fn effect_names(&self) -> impl Iterator<Item = String> {
        self.columns.iter().flat_map(|column| {
            self.levels
                .iter()
                .map(|level| format!("{}|{}[{}]", column.name, self.name, level.join(":")))
        })
    }
}

impl Coding {
    pub(super) fn learn(
        formula: &Formula,
        frame: &Frame,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut variables = BTreeMap::new();
        for index in formula.variables_in_use() {
            let mut variable = formula.variables[index].clone();
            let values = frame.variable(index, &mut variable)?;
            check_variation(&variable, &values, formula.fixed.intercept)?;
            let labels = match values {
                Kept::Numbers(_) => None,
                Kept::Levels { labels, .. } => Some(labels),
            };
            warnings.extend(labels.as_ref().and_then(|labels| lookalikes(variable.name(), labels)));
            variables.insert(index, (variable, labels));
        }
        let (offsets, trials) = (formula.offsets.clone(), formula.trials.clone());
        let mut coding = Self { variables, offsets, trials, fixed: Vec::new(), groups: Vec::new() };
        coding.fixed = coding.expand(&formula.fixed, MAX_COLUMNS)?;
        if coding.fixed.len() * frame.kept.len() > MAX_CELLS {
            return Err(Error::Invalid(format!(
                "the design matrix would have more than {MAX_CELLS} cells"
            )));
        }
        let mut varying = HashSet::new();
        for grouped in &formula.groups {
            let name = grouped.by.join(":");
            let levels = combinations(frame, &grouped.by).0;
            if levels.len() < 2 {
                return Err(Error::Invalid(format!(
                    "the grouping factor `{name}` has only one level"
                )));
            }
            warnings.extend(lookalikes(
                &name,
                &levels.iter().map(|level| level.join(":")).collect::<Vec<_>>(),
            ));
            let columns = coding.expand(&grouped.terms, MAX_VARYING_COLUMNS)?;
            if let Some(column) =
                columns.iter().find(|column| !varying.insert((name.clone(), column.name.clone())))
            {
                return Err(Error::Invalid(format!(
                    "`{}` varies by `{name}` in two terms; a term has an intercept unless it starts with `0 +`",
                    column.name
                )));
            }
            for columns in columns.chunks(if grouped.is_correlated { columns.len() } else { 1 }) {
                let (name, levels, by) = (name.clone(), levels.clone(), grouped.by.clone());
                coding.groups.push(Group { name, columns: columns.to_vec(), levels, by });
            }
        }
        if coding.fixed.is_empty() && coding.groups.is_empty() {
            return Err(Error::Invalid("the formula has no term to estimate".into()));
        }
        Ok(coding)
    }

    /// How new rows' variables must be read to match.
    pub(super) fn readings(&self) -> Vec<Reading> {
        let count = self.variables.keys().last().map_or(0, |last| last + 1);
        let is_categorical =
            |index| self.variables.get(&index).is_some_and(|(_, labels)| labels.is_some());
        (0..count)
            .map(|index| if is_categorical(index) { Reading::Levels } else { Reading::Numbers })
            .collect()
    }

    /// A factor loses its first level where the term without that factor stands in for it.
    fn expand(&self, terms: &Terms, limit: usize) -> Result<Vec<Product>> {
        let unit = Product { name: String::new(), term: String::new(), factors: Vec::new() };
        let mut columns = Vec::new();
        let mut spanned: HashSet<Vec<usize>> = HashSet::new();
        if terms.intercept {
            columns.push(Product {
                name: "Intercept".into(),
                term: "Intercept".into(),
                ..unit.clone()
            });
            spanned.insert(Vec::new());
        }
        for term in &terms.terms {
            let mut products = vec![unit.clone()];
            for &index in term {
                let (variable, labels) = &self.variables[&index];
                let name = variable.name();
                let parts: Vec<(String, Option<usize>)> = match labels {
                    None => vec![(name.into(), None)],
                    Some(labels) => {
                        let rest = term.iter().copied().filter(|&other| other != index).collect();
                        let first = usize::from(!spanned.insert(rest));
                        (first..labels.len())
                            .map(|level| (format!("{name}[{}]", labels[level]), Some(level)))
                            .collect()
                    }
                };
                if columns.len() + products.len() * parts.len() > limit {
                    return Err(Error::Invalid(format!(
                        "with `{name}` the terms make more than {limit} columns; a factor with many levels belongs in a group term such as `(1 | {name})`"
                    )));
                }
                let join = |start: &str, end: &str| {
                    if start.is_empty() { end.into() } else { format!("{start}:{end}") }
                };
                let extend = |product: &Product, (part, level): &(String, Option<usize>)| Product {
                    name: join(&product.name, part),
                    term: join(&product.term, name),
                    factors: [&product.factors[..], &[(index, *level)]].concat(),
                };
                products = parts
                    .iter()
                    .flat_map(|part| products.iter().map(move |product| extend(product, part)))
                    .collect();
            }
            columns.extend(products);
            spanned.insert(term.clone());
        }
        Ok(columns)
    }

    pub(super) fn apply(&mut self, frame: &Frame) -> Result<Rows> {
        let rows = frame.kept.len();
        let mut values = HashMap::new();
        for (&index, (variable, known)) in &mut self.variables {
            let mut kept = frame.variable(index, variable)?;
            if let (Kept::Levels { labels, codes }, Some(known)) = (&mut kept, known) {
                recode(variable.name(), labels, codes, known, frame)?;
            }
            values.insert(index, kept);
        }
        let groups = self.groups.iter().map(|group| {
            let (found, codes) = combinations(frame, &group.by);
            let known: HashMap<&Vec<String>, usize> = group.levels.iter().zip(0..).collect();
            let mut unseen = group.levels.len()..;
            let moved: Vec<usize> = found
                .iter()
                .filter_map(|level| known.get(level).copied().or_else(|| unseen.next()))
                .collect();
            let levels = codes.into_iter().map(|code| moved[code]).collect();
            Ok(GroupRows { levels, columns: multiply(&group.columns, &values, frame)? })
        });
        let mut offset = None;
        for expression in &mut self.offsets {
            let sum: &mut Vec<f64> = offset.get_or_insert_with(|| vec![0.0; rows]);
            sum.iter_mut().zip(frame.evaluate(expression)?).for_each(|(sum, value)| *sum += value);
        }
        let trials = self.trials.as_mut().map(|trials| frame.evaluate(trials)).transpose()?;
        if let Some((row, &count)) =
            trials.iter().flatten().enumerate().find(|(_, count)| !is_count(**count))
        {
            let name = format!("the number of trials in {}", frame.place(row));
            return Err(Error::out_of_range(name, count, "a whole number from 0 to 2⁵³"));
        }
        Ok(Rows {
            kept: frame.kept.clone(),
            dropped: frame.table.rows() - rows,
            fixed: multiply(&self.fixed, &values, frame)?,
            offset,
            trials,
            groups: groups.collect::<Result<_>>()?,
        })
    }
}

fn check_variation(variable: &Variable, values: &Kept, has_intercept: bool) -> Result<()> {
    let name = variable.name();
    Err(Error::Invalid(match values {
        Kept::Numbers(numbers)
            if numbers.iter().all(|&x| x == numbers[0]) && (has_intercept || numbers[0] == 0.0) =>
        {
            format!(
                "`{name}` is {} in every row used, so its effect cannot be estimated",
                numbers[0]
            )
        }
        Kept::Levels { labels, .. } if labels.len() == 1 => {
            format!(
                "`{name}` is `{}` in every row used, so its effect cannot be estimated",
                labels[0]
            )
        }
        Kept::Levels { labels, codes }
            if matches!(variable, Variable::Column(_))
                && labels.len() > MANY_LEVELS
                && 2 * labels.len() > codes.len() =>
        {
            format!(
                "column `{name}` is text, such as `{}`, with {} different values in {} rows; if they are categories, write `(1 | {name})` or `factor({name})`",
                labels[0],
                labels.len(),
                codes.len()
            )
        }
        _ => return Ok(()),
    }))
}

/// A warning about two levels that are probably one, typed twice.
fn lookalikes(name: &str, labels: &[String]) -> Option<String> {
    use unicode_normalization::UnicodeNormalization;
    let mut seen = HashMap::new();
    labels.iter().find_map(|label| {
        let plain: String =
            label.nfkc().flat_map(char::to_lowercase).filter(|c| !c.is_whitespace()).collect();
        let other = seen.insert(plain.trim_end_matches('.').to_owned(), label)?;
        Some(format!(
            "`{name}` has the levels `{other}` and `{label}`, which look alike but are kept apart."
        ))
    })
}

/// Renumbers `codes` from positions in `labels` to positions in `known`.
fn recode(
    name: &str,
    labels: &[String],
    codes: &mut [usize],
    known: &[String],
    frame: &Frame,
) -> Result<()> {
    let positions: HashMap<&String, usize> = known.iter().zip(0..).collect();
    let same_truth = |label: &str| {
        known.iter().position(|other| truth(label).is_some() && truth(other) == truth(label))
    };
    let moved: Vec<Option<usize>> = labels
        .iter()
        .map(|label| positions.get(label).copied().or_else(|| same_truth(label)))
        .collect();
    for (row, code) in codes.iter_mut().enumerate() {
        *code = moved[*code].ok_or_else(|| {
            let error = unknown("level", &labels[*code], known.iter().map(String::as_str));
            Error::Invalid(format!("column `{name}`, {}: {error}", frame.place(row)))
        })?;
    }
    Ok(())
}

/// The combinations of levels that occur in the columns `by`, sorted, and each row's.
fn combinations(frame: &Frame, by: &[String]) -> (Vec<Vec<String>>, Vec<usize>) {
    let (mut levels, mut rows) = (vec![Vec::new()], vec![0; frame.kept.len()]);
    for name in by {
        let Kept::Levels { labels, codes } = frame.column(name, Reading::Levels) else {
            unreachable!("the column was read as levels")
        };
        if let [only] = &levels[..] {
            (levels, rows) =
                (labels.into_iter().map(|label| [&only[..], &[label]].concat()).collect(), codes);
            continue;
        }
        let pairs: BTreeSet<(usize, usize)> =
            rows.iter().copied().zip(codes.iter().copied()).collect();
        let positions: HashMap<(usize, usize), usize> = pairs.iter().copied().zip(0..).collect();
        rows.iter_mut().zip(codes).for_each(|(row, code)| *row = positions[&(*row, code)]);
        levels = pairs
            .iter()
            .map(|&(outer, inner)| [&levels[outer][..], &labels[inner..=inner]].concat())
            .collect();
    }
    (levels, rows)
}

/// The design matrix, stored by columns.
fn multiply(
    columns: &[Product],
    values: &HashMap<usize, Kept>,
    frame: &Frame,
) -> Result<Array2<f64>> {
    let mut matrix = Array2::<f64>::ones((frame.kept.len(), columns.len()).f());
    for (mut column, product) in matrix.columns_mut().into_iter().zip(columns) {
        let cells = column.as_slice_mut().expect("stored by columns");
        for (index, level) in &product.factors {
            match &values[index] {
                Kept::Numbers(numbers) => {
                    cells.iter_mut().zip(numbers).for_each(|(cell, x)| *cell *= x)
                }
                Kept::Levels { codes, .. } => {
                    cells
                        .iter_mut()
                        .zip(codes)
                        .for_each(|(cell, &code)| *cell *= f64::from(Some(code) == *level));
                }
            }
        }
        if let Some(row) = cells.iter().position(|cell| !cell.is_finite()) {
            return Err(Error::out_of_range(
                format!("`{}` in {}", product.name, frame.place(row)),
                cells[row],
                "finite",
            ));
        }
    }
    Ok(matrix)
}
