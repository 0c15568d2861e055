//! From text to cells.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use csv::StringRecord;
use posterity_core::{Error, Result};

use super::field::clean;
use super::layout::{Layout, Records, SAMPLE, bytes_of_lines};
use super::text::Text;
use super::{Cells, DateOrder, DecimalMark, Place, Table, end_at, number};

/// Settles what a file leaves ambiguous. By default everything is inferred.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The character between cells.
    pub delimiter: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// How to read `01/02/2024`.
    pub dates: Option<DateOrder>,
    /// The number of lines above the header.
    pub skip: Option<usize>,
    /// The text encoding, such as `windows-1252`, of a file that is not UTF-8 and has no byte-order mark.
    pub encoding: Option<String>,
}

/// The bytes that are read at a time, which stay in the cache while they are split.
const BLOCK: usize = 1 << 18;
/// The most bytes in one row, or in the rows from which the layout is judged.
const MOST_PENDING: usize = 1 << 28;

/// Reads the rows of a file, a block at a time.
pub(in crate::regression) struct Reader<R> {
    text: Text<R>,
    delimiter: u8,
    /// The columns, and no rows.
    blank: Table,
    /// The rows read so far, once the header is behind.
    rows: Option<usize>,
}

impl<R: Read> Reader<R> {
    pub fn new(source: R, options: &ReadOptions) -> Result<Self> {
        let mut text = Text::new(source, options.encoding.as_deref().unwrap_or("utf-8"))?;
        let lines = options.skip.unwrap_or(0).saturating_add(2 * SAMPLE);
        while !text.is_at_end
            && text.pending.len() < MOST_PENDING
            && text.pending.lines().nth(lines).is_none()
        {
            text.extend(BLOCK.max(text.pending.len()))?;
        }
        let layout = Layout::of(&text.pending, options)?;
        let mut names: Vec<_> = layout.header.iter().map(|name| clean(name).into_owned()).collect();
        while names.len() > layout.width && names.last().is_some_and(String::is_empty) {
            names.pop();
        }
        let stride = names.len();
        let blank = Table {
            names,
            columns: (0..stride).map(|first| Cells::Text { first, stride }).collect(),
            titles: layout.titles,
            options: options.clone(),
            usual_mark: number::usual_mark(layout.sample.iter().flatten(), layout.delimiter),
            ..Table::default()
        };
        text.lines_used = layout.header_line - 1;
        text.pending.drain(..bytes_of_lines(&text.pending, text.lines_used));
        Ok(Self { text, delimiter: layout.delimiter, blank, rows: None })
    }

    /// A table with the file's columns and no rows.
    pub fn blank(&self) -> Table {
        self.blank.clone()
    }

    /// Adds some rows to `table`, which began [`blank`](Self::blank). Returns whether more follow.
    pub fn read_into(&mut self, table: &mut Table) -> Result<bool> {
        let Self { text, delimiter, rows, .. } = self;
        text.extend(BLOCK.max(text.pending.len()))?;
        let mut records = Records::new(&text.pending, text.lines_used, *delimiter);
        let (mut record, width) = (StringRecord::new(), table.names.len());
        let mut used = (0, text.lines_used);
        while let Some(line) = records.next(&mut record) {
            // The last row waits for the next block, which may hold more of it.
            if records.is_spent() && !text.is_at_end {
                break;
            }
            used = records.used();
            let Some(rows) = rows else {
                *rows = Some(0);
                continue;
            };
            check_width(&record, width, line, &records)?;
            let start = table.text.len();
            let end = |index| record.range(index).expect("the width was checked").end;
            table.text.push_str(&record.as_slice()[..end(width - 1)]);
            end_at(table.text.len())?;
            table.ends.extend((0..width).map(|index| (start + end(index)) as u32));
            *rows += 1;
            table.places.push(Place { row: *rows, line });
        }
        table.rows = table.places.len();
        if text.is_at_end || text.pending.len() - used.0 > MOST_PENDING {
            records.check_quotes()?;
        }
        text.pending.drain(..used.0);
        text.lines_used = used.1;
        if text.pending.len() > MOST_PENDING {
            let line = used.1 + 1;
            return Err(Error::Invalid(format!("no row ends in the 256 MiB from line {line} on")));
        }
        if text.is_at_end {
            if rows.unwrap_or(0) == 0 {
                return Err(Error::Invalid("the file has a header but no rows".into()));
            }
            table.refuse_totals()?;
        }
        Ok(!text.is_at_end)
    }
}

impl Table {
    /// Reads a file of delimited text with a header.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).map_err(Error::io(path))?;
        Self::from_reader(file, &ReadOptions::default())
    }

    /// Reads the contents of such a file.
    pub fn from_reader(source: impl Read, options: &ReadOptions) -> Result<Self> {
        let mut reader = Reader::new(source, options)?;
        let mut table = reader.blank();
        while reader.read_into(&mut table)? {}
        Ok(table)
    }

    /// A row of sums would pass for an observation wherever its label's column goes unused.
    fn refuse_totals(&self) -> Result<()> {
        let Some(last) = self.rows.checked_sub(1) else { return Ok(()) };
        for column in 0..self.columns.len() {
            let cell = self.cells(column).nth(last).unwrap_or("").trim();
            let label = cell.trim_end_matches(':').to_lowercase();
            let is_total = matches!(label.as_str(), "total" | "totals" | "grand total" | "sum");
            if is_total && self.cells(column).take(last).all(|other| other.trim() != cell) {
                return Err(Error::Invalid(format!(
                    "line {} is labelled `{cell}`, so it looks like a row of totals; delete it, or rename it if it is an observation",
                    self.places[last].line
                )));
            }
        }
        Ok(())
    }
}

impl FromStr for Table {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_reader(text.as_bytes(), &ReadOptions::default())
    }
}

fn check_width(record: &StringRecord, width: usize, line: usize, records: &Records) -> Result<()> {
    let count = record.len();
    if count == width
        || (count > width && record.iter().skip(width).all(|cell| cell.trim().is_empty()))
    {
        return Ok(());
    }
    records.check_quotes()?;
    let start: String = record[0].chars().take(20).collect();
    let cause = if count < width {
        "it may be cut off, or be a note that is no part of the table"
    } else {
        "a cell that holds the delimiter, as a decimal comma does, needs quotes; `--delimiter` names another"
    };
    Err(Error::Invalid(format!(
        "line {line}, which starts with `{start}`, has {count} cells, but the header has {width}; {cause}"
    )))
}
