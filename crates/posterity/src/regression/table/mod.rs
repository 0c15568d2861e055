//! Named columns of data. A file's cells stay text until a column is used, so a fault in a column
//! that nobody asks for costs nothing.

mod date;
mod field;
mod layout;
mod number;
mod read;
mod selection;
mod text;

use posterity_core::{Error, Result};

pub use date::DateOrder;
pub(super) use field::{Field, Levels, Values, truth};
pub use number::DecimalMark;
pub use read::ReadOptions;
pub(super) use read::Reader;
pub(super) use selection::{Selection, Witnesses};

use super::suggest::unknown;

/// Named columns of equal length, read from a file or given in code.
///
/// ```
/// use posterity::regression::Table;
///
/// let table: Table = "height;site\n1,62;north\n1,75;south".parse()?;
/// let table = table.with_numbers("age", [31.0, 47.0])?;
/// assert_eq!(table.numbers("height")?, [1.62, 1.75]);
/// # Ok::<(), posterity::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Table {
    names: Vec<String>,
    columns: Vec<Cells>,
    /// All text cells end to end, and where each ends.
    text: String,
    ends: Vec<u32>,
    rows: usize,
    /// Where each row is in the file, if there was one.
    places: Vec<Place>,
    /// The rows above the header, with their lines.
    titles: Vec<(usize, Vec<String>)>,
    options: ReadOptions,
    /// What the file as a whole says of `1,234` and `1.234`.
    usual_mark: Option<DecimalMark>,
}

/// Both count from 1.
#[derive(Clone, Copy, Debug)]
struct Place {
    row: usize,
    line: usize,
}

#[derive(Clone, Debug)]
enum Cells {
    Numbers(Vec<f64>),
    /// Which of the table's text cells is in the first row, and how far apart the rows are.
    Text {
        first: usize,
        stride: usize,
    },
}

impl Table {
    /// A table without columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column of numbers, in which NaN is a missing value.
    pub fn with_numbers(self, name: &str, values: impl IntoIterator<Item = f64>) -> Result<Self> {
        let values: Vec<f64> = values.into_iter().collect();
        self.with(name, values.len(), Cells::Numbers(values))
    }

    /// Adds a column of text, which is understood as a file's cells would be.
    pub fn with_text(
        mut self,
        name: &str,
        cells: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self> {
        let first = self.ends.len();
        for cell in cells {
            self.text.push_str(cell.as_ref());
            self.ends.push(end_at(self.text.len())?);
        }
        let rows = self.ends.len() - first;
        self.with(name, rows, Cells::Text { first, stride: 1 })
    }

    fn with(mut self, name: &str, rows: usize, cells: Cells) -> Result<Self> {
        let name = field::clean(name).into_owned();
        if self.names.contains(&name) {
            return Err(Error::Duplicate { kind: "column", name });
        }
        if !self.columns.is_empty() && rows != self.rows {
            return Err(Error::Shape(format!(
                "`{name}` has {rows} rows, but the table has {}",
                self.rows
            )));
        }
        self.rows = rows;
        self.names.push(name);
        self.columns.push(cells);
        Ok(self)
    }

    /// The cells of a text column, and none of a numeric one.
    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        let (first, stride, rows) = match self.columns[column] {
            Cells::Text { first, stride } => (first, stride, self.rows),
            Cells::Numbers(_) => (0, 0, 0),
        };
        (0..rows).map(move |row| self.cell(first + row * stride))
    }

    #[inline]
    fn cell(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[index] as usize]
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The column `name` as numbers. A missing value is NaN, true and false are 1 and 0, and a date
    /// is its days since 1970.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        self.field(name)?.numbers()
    }

    /// Whether the column `name` holds categories, not numbers or dates.
    pub(crate) fn is_text(&self, name: &str) -> Result<bool> {
        Ok(matches!(self.field(name)?.values()?, Values::Levels(_)))
    }

    /// Whether there is a column `name`, and it holds dates.
    pub fn holds_dates(&self, name: &str) -> bool {
        self.field(name).is_ok_and(|field| field.holds_dates())
    }

    /// What was passed over in reading the file.
    pub fn warnings(&self) -> Vec<String> {
        let note = |(line, _): &(usize, _)| {
            format!("The text down to line {line} was skipped as a title.")
        };
        self.titles.last().map(note).into_iter().collect()
    }

    /// The column `name`, or else the only one that differs from it in letter case alone.
    pub(super) fn field(&self, name: &str) -> Result<Field<'_>> {
        Ok(Field::new(self, self.position(name)?))
    }

    fn position(&self, name: &str) -> Result<usize> {
        let wanted = field::clean(name);
        let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.names.len()).filter(|&index| same(&self.names[index])).collect()
        };
        let found = match matching(&|other| other == wanted)[..] {
            [index] => Some(index),
            [] => match matching(&|other| other.to_lowercase() == wanted.to_lowercase())[..] {
                [index] => Some(index),
                _ => None,
            },
            _ => return Err(Error::Duplicate { kind: "column", name: name.into() }),
        };
        found.ok_or_else(|| self.unknown_column(&wanted))
    }

    fn unknown_column(&self, name: &str) -> Error {
        let row_in = |column| {
            self.cells(column)
                .take(self.places.len().min(layout::SAMPLE))
                .position(|cell| cell.trim() == name)
        };
        let above = self.titles.iter().find(|(_, cells)| cells.iter().any(|cell| cell == name));
        let below = (0..self.columns.len()).filter_map(row_in).min();
        match above.map(|title| title.0).or(below.map(|row| self.places[row].line)) {
            Some(line) => Error::Unknown {
                kind: "column",
                name: name.into(),
                hint: format!(
                    "line {line} has that name; if it is the header, use `--skip {}`",
                    line - 1
                ),
            },
            None => unknown(
                "column",
                name,
                self.names.iter().map(String::as_str).filter(|name| !name.is_empty()),
            ),
        }
    }

    /// Where a message says that `row`, counted from 0, is.
    pub(super) fn place(&self, row: usize) -> String {
        match self.places.get(row) {
            Some(Place { row, line }) => format!("row {row} (line {line})"),
            None => format!("row {}", row + 1),
        }
    }
}

fn end_at(byte: usize) -> Result<u32> {
    byte.try_into()
        .map_err(|_| Error::Invalid("a table cannot hold more than 4 GiB of text".into()))
}
