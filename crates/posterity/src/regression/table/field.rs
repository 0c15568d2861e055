//! What the cells of one column mean.

use std::borrow::Cow;
use std::collections::HashMap;

use posterity_core::{Error, Result};
use unicode_normalization::UnicodeNormalization;

use super::{Cells, DateOrder, DecimalMark, Table, date, number};

/// `cell` without the spaces and quotes around it, and with its accents composed.
pub(super) fn clean(cell: &str) -> Cow<'_, str> {
    let cell = trim(cell);
    if cell.is_ascii() { cell.into() } else { cell.nfc().collect::<String>().into() }
}

fn trim(cell: &str) -> &str {
    if let [first, .., last] | [first @ last] = cell.as_bytes()
        && *first > b'"'
        && (b'#'..0x80).contains(last)
        && first.is_ascii()
    {
        return cell;
    }
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}');
    // A quote after a space is not one to a CSV reader.
    cell.strip_circumfix('"', '"').map_or(cell, str::trim)
}

fn is_missing(cell: &str) -> bool {
    ["", "na", "nan", "n/a", "#n/a", "<na>", "null"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(cell))
}

/// The trimmed cell, unless it stands for a missing value.
#[inline]
pub(super) fn present(cell: &str) -> Option<&str> {
    let cell = trim(cell);
    (cell.ends_with(|c: char| c.is_ascii_digit()) || !is_missing(cell)).then_some(cell)
}

/// What a yes-or-no word says.
pub(in crate::regression) fn truth(cell: &str) -> Option<bool> {
    let is_any = |words: [&str; 2]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    if is_any(["true", "yes"]) { Some(true) } else { is_any(["false", "no"]).then_some(false) }
}

/// The categories of a column, in sorted order, and each row's.
#[derive(Clone, Debug)]
pub(in crate::regression) struct Levels {
    pub labels: Vec<String>,
    pub codes: Vec<Option<usize>>,
}

impl Levels {
    /// Whether the levels are words for no and yes.
    fn are_logical(&self) -> bool {
        self.labels.iter().all(|label| truth(label).is_some())
    }

    /// Sorts levels by `key`, and merges those that get the same key and label.
    fn arrange(self, relabelled: Vec<(f64, String)>) -> Self {
        let mut order: Vec<usize> = (0..relabelled.len()).collect();
        order.sort_by(|&a, &b| {
            relabelled[a].0.total_cmp(&relabelled[b].0).then(relabelled[a].1.cmp(&relabelled[b].1))
        });
        let (mut labels, mut moved) = (Vec::<String>::new(), vec![0; order.len()]);
        for old in order {
            if labels.last() != Some(&relabelled[old].1) {
                labels.push(relabelled[old].1.clone());
            }
            moved[old] = labels.len() - 1;
        }
        Self { labels, codes: self.codes.into_iter().map(|code| Some(moved[code?])).collect() }
    }
}

/// A column as what it most plainly is. A missing number is NaN.
#[derive(Clone, Debug)]
pub(in crate::regression) enum Values {
    Numbers(Vec<f64>),
    Levels(Levels),
}

/// One column of a table.
pub(in crate::regression) struct Field<'a> {
    table: &'a Table,
    index: usize,
}

impl<'a> Field<'a> {
    pub(super) fn new(table: &'a Table, index: usize) -> Self {
        Self { table, index }
    }

    /// The trimmed cells of a text column; none for a missing one.
    fn cells(&self) -> impl Iterator<Item = Option<&'a str>> + use<'a> {
        self.table.cells(self.index).map(present)
    }

    fn fault(&self, row: usize, complaint: &str) -> Error {
        let cell: String = self.cells().nth(row).flatten().unwrap_or("").chars().take(60).collect();
        let (name, place) = (&self.table.names[self.index], self.table.place(row));
        Error::Invalid(format!("column `{name}` has `{cell}` in {place}, {complaint}"))
    }

    fn parse_all(&self, parse: impl Fn(&str) -> Option<f64>) -> Option<Vec<f64>> {
        let mut values = Vec::with_capacity(self.table.rows);
        for cell in self.cells() {
            values.push(cell.map_or(Some(f64::NAN), &parse)?);
        }
        Some(values)
    }

    /// The reading that succeeds, unless both do and differ.
    fn only(&self, readings: [Option<Vec<f64>>; 2], complaint: &str) -> Result<Option<Vec<f64>>> {
        if let [Some(first), Some(second)] = &readings
            && let Some(row) =
                first.iter().zip(second).position(|(a, b)| a.to_bits() != b.to_bits())
        {
            return Err(self.fault(row, complaint));
        }
        Ok(readings.into_iter().flatten().next())
    }

    fn plain_numbers(&self) -> Result<Option<Vec<f64>>> {
        use DecimalMark::{Comma, Point};
        let with = |mark| self.parse_all(|cell| number::parse(cell, mark));
        if let Cells::Numbers(values) = &self.table.columns[self.index] {
            return Ok(Some(values.clone()));
        }
        if let Some(mark) = self.table.options.decimal {
            return Ok(with(mark));
        }
        if self.table.usual_mark == Some(Comma) {
            return Ok(with(Comma).or_else(|| with(Point)));
        }
        let with_point = with(Point);
        let is_settled = self.table.usual_mark.is_some()
            || !self.cells().flatten().any(|cell| cell.contains(','));
        if with_point.is_some() && is_settled {
            return Ok(with_point);
        }
        let complaint = "whose comma may be a decimal mark or group thousands; use `--decimal comma` or `--decimal point`";
        self.only([with_point, with(Comma)], complaint)
    }

    fn dates(&self) -> Result<Option<Vec<f64>>> {
        let with = |order| self.parse_all(|cell| date::parse(cell, order));
        if let Some(order) = self.table.options.dates {
            return Ok(with(order));
        }
        let complaint = "which may start with the day or the month; use `--dates day-first` or `--dates month-first`";
        self.only([DateOrder::DayFirst, DateOrder::MonthFirst].map(with), complaint)
    }

    pub fn holds_dates(&self) -> bool {
        matches!(self.plain_numbers(), Ok(None)) && matches!(self.dates(), Ok(Some(_)))
    }

    /// Numbers and dates as numbers, and words as levels. A mixture is refused.
    pub fn values(&self) -> Result<Values> {
        let Some(numbers) =
            self.plain_numbers()?.map_or_else(|| self.dates(), |numbers| Ok(Some(numbers)))?
        else {
            let levels = self.levels()?;
            self.refuse_mixture(&levels)?;
            return Ok(Values::Levels(levels));
        };
        if let Some(row) = numbers.iter().position(|value| value.is_infinite()) {
            let name = format!("`{}` in {}", self.table.names[self.index], self.table.place(row));
            return Err(Error::out_of_range(name, numbers[row], "finite"));
        }
        Ok(Values::Numbers(numbers))
    }

    pub fn numbers(&self) -> Result<Vec<f64>> {
        match self.values()? {
            Values::Numbers(numbers) => Ok(numbers),
            Values::Levels(levels) if levels.are_logical() => {
                let value = |code: usize| f64::from(truth(&levels.labels[code]) == Some(true));
                Ok(levels.codes.iter().map(|code| code.map_or(f64::NAN, value)).collect())
            }
            Values::Levels(_) => {
                let is_word = |cell: &str| number::parse(cell, DecimalMark::Point).is_none();
                let row = self.cells().position(|cell| cell.is_some_and(is_word)).unwrap_or(0);
                Err(self.fault(row, "where a number is needed"))
            }
        }
    }

    /// Stray words among numbers, or units on them, must not turn a column into categories.
    fn refuse_mixture(&self, levels: &Levels) -> Result<()> {
        let Table { options, usual_mark, .. } = self.table;
        let mark = options.decimal.or(*usual_mark).unwrap_or(DecimalMark::Point);
        let count = |holds: &dyn Fn(&str) -> bool| {
            let holding: Vec<bool> = levels.labels.iter().map(|label| holds(label)).collect();
            let rows = levels.codes.iter().flatten().filter(|&&code| holding[code]).count();
            let distinct = holding.iter().filter(|&&holds| holds).count();
            let is_most = 2 * rows >= levels.codes.iter().flatten().count()
                || (distinct > 10 && 2 * distinct > holding.len());
            let stray =
                levels.codes.iter().position(|code| code.is_some_and(|code| !holding[code]));
            is_most.then_some((rows, stray.unwrap_or(0)))
        };
        let is_number = |cell: &str| number::parse(cell, mark).is_some();
        let dates = [DateOrder::DayFirst, DateOrder::MonthFirst]
            .into_iter()
            .filter(|&order| options.dates.is_none_or(|given| given == order));
        let name = &self.table.names[self.index];
        let advice = format!("correct or empty the cell, or write `factor({name})` for categories");
        if let Some((_, row)) = count(&is_number) {
            return Err(self.fault(row, &format!("among numbers; {advice}")));
        }
        if let Some((_, row)) =
            dates.filter_map(|order| count(&|cell| date::parse(cell, order).is_some())).max()
        {
            return Err(self.fault(row, &format!("among dates; {advice}")));
        }
        let has_unit = |cell: &str| {
            let bare = cell.trim_matches(|c: char| "%$€£¥ \u{a0}".contains(c));
            let measure = cell.trim_end_matches(|c: char| c.is_alphabetic() || " °/".contains(c));
            is_number(bare) || (levels.labels.len() > 12 && is_number(measure))
        };
        if count(&has_unit).is_some() {
            let row = self
                .cells()
                .position(|cell| cell.is_some_and(|cell| has_unit(cell) && !is_number(cell)));
            let complaint = format!(
                "a number with a unit; remove the units, or write `factor({name})` for categories"
            );
            return Err(self.fault(row.unwrap_or(0), &complaint));
        }
        Ok(())
    }

    /// The distinct cells. Numbers and dates sort by value, whatever their spelling.
    pub fn levels(&self) -> Result<Levels> {
        let raw = match &self.table.columns[self.index] {
            Cells::Text { .. } => distinct(self.cells()),
            Cells::Numbers(values) => {
                let cells: Vec<_> =
                    values.iter().map(|x| (!x.is_nan()).then(|| x.to_string())).collect();
                distinct(cells.iter().map(Option::as_deref))
            }
        };
        // Reading each level once is much cheaper than reading each row.
        let Table { options, usual_mark, .. } = self.table;
        let table = Table { options: options.clone(), usual_mark: *usual_mark, ..Table::new() }
            .with_text("", &raw.labels)?;
        let field = Field::new(&table, 0);
        let labels = raw.labels.iter();
        let relabelled = if let Ok(Some(numbers)) = field.plain_numbers() {
            // An identifier keeps its leading zeros, and digits beyond those of an f64.
            let label = |(cell, value): (&String, f64)| {
                let is_identifier =
                    cell.bytes().all(|byte| byte.is_ascii_alphanumeric()) && !cell.is_empty();
                (value + 0.0, if is_identifier { cell.clone() } else { (value + 0.0).to_string() })
            };
            labels.zip(numbers).map(label).collect()
        } else if let Ok(Some(days)) = field.dates() {
            days.into_iter().map(|days| (days, date::label(days))).collect()
        } else if raw.are_logical() {
            let spelling =
                |value| raw.labels.iter().filter(|label| truth(label) == value).max().cloned();
            labels
                .map(|label| {
                    (
                        f64::from(truth(label) == Some(true)),
                        spelling(truth(label)).unwrap_or_default(),
                    )
                })
                .collect()
        } else {
            labels.map(|label| (0.0, clean(label).into_owned())).collect()
        };
        Ok(raw.arrange(relabelled))
    }
}

/// Levels in order of appearance.
fn distinct<'a>(cells: impl Iterator<Item = Option<&'a str>>) -> Levels {
    let (mut labels, mut known) = (Vec::new(), HashMap::new());
    let mut code = |cell: &'a str| {
        *known.entry(cell).or_insert_with(|| {
            labels.push(cell.to_owned());
            labels.len() - 1
        })
    };
    let codes = cells.map(|cell| cell.map(&mut code)).collect();
    Levels { labels, codes }
}
