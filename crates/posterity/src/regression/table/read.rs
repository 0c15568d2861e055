//! From bytes to cells.

use std::borrow::Cow;
use std::path::Path;
use std::str::FromStr;

use csv::StringRecord;
use encoding_rs::Encoding;
use posterity_core::{Error, Result};

use super::field::clean;
use super::layout::{Layout, Records};
use super::{Cells, DateOrder, DecimalMark, Table, end_at, number};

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

impl Table {
    /// Reads a file of delimited text with a header.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes =
            std::fs::read(path).map_err(|source| Error::Io { path: path.into(), source })?;
        Self::from_bytes(&bytes, &ReadOptions::default())
    }

    /// Reads the contents of such a file.
    pub fn from_bytes(bytes: &[u8], options: &ReadOptions) -> Result<Self> {
        let text = decode(bytes, options.encoding.as_deref().unwrap_or("utf-8"))?;
        let layout = Layout::of(&text, options)?;
        let mut table = Self {
            names: layout.header.iter().map(|name| clean(name).into_owned()).collect(),
            text: String::with_capacity(text.len()),
            titles: layout.titles,
            options: options.clone(),
            usual_mark: number::usual_mark(layout.sample.iter().flatten(), layout.delimiter),
            ..Self::default()
        };
        while table.names.len() > layout.width && table.names.last().is_some_and(String::is_empty) {
            table.names.pop();
        }
        let width = table.names.len();
        let mut records = Records::after_line(&text, layout.header_line - 1, layout.delimiter);
        let mut record = StringRecord::new();
        records.next(&mut record);
        while let Some(line) = records.next(&mut record) {
            check_width(&record, width, line, &records)?;
            let start = table.text.len();
            let end = |index| record.range(index).expect("the width was checked").end;
            table.text.push_str(&record.as_slice()[..end(width - 1)]);
            end_at(table.text.len())?;
            table.ends.extend((0..width).map(|index| (start + end(index)) as u32));
            table.lines.push(line);
        }
        records.check_quotes()?;
        table.rows = table.lines.len();
        table.columns = (0..width).map(|first| Cells::Text { first, stride: width }).collect();
        if table.rows == 0 {
            return Err(Error::Invalid("the file has a header but no rows".into()));
        }
        table.refuse_totals()?;
        Ok(table)
    }

    /// A row of sums would pass for an observation wherever its label's column goes unused.
    fn refuse_totals(&self) -> Result<()> {
        let last = self.rows - 1;
        for column in 0..self.columns.len() {
            let cell = self.cells(column).nth(last).unwrap_or("").trim();
            let label = cell.trim_end_matches(':').to_lowercase();
            let is_total = matches!(label.as_str(), "total" | "totals" | "grand total" | "sum");
            if is_total && self.cells(column).take(last).all(|other| other.trim() != cell) {
                return Err(Error::Invalid(format!(
                    "line {} is labelled `{cell}`, so it looks like a row of totals; delete it, or rename it if it is an observation",
                    self.lines[last]
                )));
            }
        }
        Ok(())
    }
}

impl FromStr for Table {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_bytes(text.as_bytes(), &ReadOptions::default())
    }
}

/// The text, with every kind of line end as a line feed.
fn decode<'a>(bytes: &'a [u8], label: &str) -> Result<Cow<'a, str>> {
    let encoding = Encoding::for_label(label.as_bytes()).ok_or_else(|| {
        Error::unknown("encoding", label, ["utf-8", "utf-16", "windows-1252", "shift_jis", "…"])
    })?;
    let (mut text, encoding, is_malformed) = encoding.decode(bytes);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    if is_malformed {
        let line =
            1 + text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count();
        return Err(Error::Invalid(format!(
            "line {line} is not {} text; save the file as CSV in UTF-8, or name its encoding, as in `--encoding windows-1252`",
            encoding.name()
        )));
    }
    Ok(text)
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
