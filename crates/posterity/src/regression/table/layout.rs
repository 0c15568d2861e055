//! Finds a file's delimiter and header.

use std::collections::BTreeMap;

use csv::{Reader, ReaderBuilder, StringRecord};
use posterity_core::{Error, Result};

use super::{DecimalMark, ReadOptions, number};

/// The number of rows from which the layout is judged.
pub(super) const SAMPLE: usize = 100;

/// The length of the first `count` lines.
pub(super) fn bytes_of_lines(text: &str, count: usize) -> usize {
    text.split_inclusive('\n').take(count).map(str::len).sum()
}

/// The rows of a text that are not blank, with their line numbers.
pub(super) struct Records<'a> {
    text: &'a str,
    reader: Reader<&'a [u8]>,
    skipped: usize,
    /// The line and the first byte of the latest row, if a cell of it spans lines.
    spanning: Option<(usize, usize)>,
}

impl<'a> Records<'a> {
    /// The rows of `text`, which comes after `skipped` lines.
    pub fn new(text: &'a str, skipped: usize, delimiter: u8) -> Self {
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(text.as_bytes());
        Self { text, reader, skipped, spanning: None }
    }

    /// Reads a row into `record`, and returns its line.
    pub fn next(&mut self, record: &mut StringRecord) -> Option<usize> {
        // Text in memory, split at ASCII into rows of any length, cannot fail to be read.
        while self.reader.read_record(record).ok()? {
            if record.as_slice().trim_start().is_empty() {
                continue;
            }
            let start = record.position()?;
            let byte = start.byte() as usize;
            let blank_lines =
                self.text.as_bytes()[byte..].iter().take_while(|&&byte| byte == b'\n').count();
            let line = self.skipped + start.line() as usize + blank_lines;
            self.spanning =
                (self.is_spent() && record.as_slice().contains('\n')).then_some((line, byte));
            return Some(line);
        }
        None
    }

    /// Whether the latest row reaches the end of the text.
    pub fn is_spent(&self) -> bool {
        self.used().0 == self.text.len()
    }

    /// The bytes and the lines, skipped ones included, up to the end of the latest row.
    pub fn used(&self) -> (usize, usize) {
        let end = self.reader.position();
        (end.byte() as usize, self.skipped + end.line() as usize - 1)
    }

    /// An open quote would silently take the rest of the file for one cell.
    pub fn check_quotes(&self) -> Result<()> {
        match self.spanning {
            Some((line, byte)) if self.text[byte..].matches('"').count() % 2 == 1 => {
                Err(Error::Invalid(format!("a quote on line {line} is never closed")))
            }
            _ => Ok(()),
        }
    }

    fn sample(mut self) -> Vec<(usize, StringRecord)> {
        let mut record = StringRecord::new();
        std::iter::from_fn(|| Some((self.next(&mut record)?, record.clone())))
            .take(SAMPLE)
            .collect()
    }
}

pub(super) struct Layout {
    pub delimiter: u8,
    pub titles: Vec<(usize, Vec<String>)>,
    pub header: StringRecord,
    pub header_line: usize,
    /// The first rows of data.
    pub sample: Vec<StringRecord>,
    /// The usual number of cells in a row.
    pub width: usize,
}

impl Layout {
    pub fn of(text: &str, options: &ReadOptions) -> Result<Self> {
        // Excel reads and writes a first line such as `sep=;`.
        let declared = match text.lines().next().unwrap_or("").trim_matches('"').as_bytes() {
            [b's', b'e', b'p', b'=', delimiter] => Some(*delimiter),
            _ => None,
        };
        let skipped = options.skip.unwrap_or(usize::from(declared.is_some()));
        let text = &text[bytes_of_lines(text, skipped)..];
        let sample = |delimiter| Records::new(text, skipped, delimiter).sample();
        let delimiter = options.delimiter.or(declared).unwrap_or_else(|| {
            // The last of equals wins: commas occur inside cells far more often than tabs do.
            let regularity = |&delimiter: &u8| match usual_width(&sample(delimiter)) {
                (0 | 1, _) => usize::from(delimiter == b','),
                (_, rows) => 2 * rows,
            };
            b"|,;\t".iter().copied().max_by_key(regularity).unwrap_or(b',')
        });
        if !delimiter.is_ascii() || b"\"\n\r".contains(&delimiter) {
            return Err(Error::Invalid(format!(
                "{:?} cannot be the delimiter",
                char::from(delimiter)
            )));
        }
        let mut rows = sample(delimiter);
        if rows.is_empty() {
            let place = if skipped > 0 { format!(" below line {skipped}") } else { String::new() };
            return Err(Error::Invalid(format!("the file is empty{place}")));
        }
        let width = usual_width(&rows).0;
        let position = if options.skip.is_some() { 0 } else { find_header(&rows, width) };
        let sample = rows.drain(position + 1..).map(|(_, record)| record).collect();
        let (header_line, header) = rows.remove(position);
        let cells =
            |record: StringRecord| record.iter().map(|cell| cell.trim().to_owned()).collect();
        let titles = rows.into_iter().map(|(line, record)| (line, cells(record))).collect();
        Ok(Self { delimiter, titles, header, header_line, sample, width })
    }
}

/// The commonest number of cells in a row, and how many rows have it.
fn usual_width(rows: &[(usize, StringRecord)]) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    for (_, record) in rows {
        *counts.entry(record.len()).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or((0, 0))
}

/// The first row that has a name for every column in use. The first column may go without, as the
/// row labels of R and pandas do.
fn find_header(rows: &[(usize, StringRecord)], width: usize) -> usize {
    let has =
        |record: &StringRecord, k: usize| record.get(k).is_some_and(|cell| !cell.trim().is_empty());
    let in_use: Vec<usize> = (1..width)
        .filter(|&k| 2 * rows.iter().filter(|(_, record)| has(record, k)).count() > rows.len())
        .collect();
    let named = |record: &StringRecord| in_use.iter().filter(|&&k| has(record, k)).count();
    let full = rows.iter().position(|(_, record)| named(record) == in_use.len()).unwrap_or(0);
    let has_number = |record: &StringRecord| {
        record.iter().any(|cell| {
            [DecimalMark::Point, DecimalMark::Comma]
                .iter()
                .any(|&mark| number::parse(cell.trim(), mark).is_some())
        })
    };
    // A row of numbers right below a row of words is data under a header with gaps.
    match full.checked_sub(1) {
        Some(above)
            if has_number(&rows[full].1)
                && !has_number(&rows[above].1)
                && rows[above].0 + 1 == rows[full].0 =>
        {
            above
        }
        _ => full,
    }
}
