//! One file's settings, header and rows.

use std::collections::{BTreeMap, HashMap};

use csv::{ReaderBuilder, StringRecord};
use posterity_core::{Error, Result};

use super::FORMAT;

pub(super) struct File {
    pub name: String,
    /// The first value of each `key = value` in the comments.
    pub settings: HashMap<String, String>,
    pub header: Vec<String>,
    pub header_line: usize,
    /// The rows after warm-up, one after another.
    pub values: Vec<f64>,
    pub lines: Vec<usize>,
    pub warnings: Vec<String>,
    delimiter: char,
    /// The labels of chains that are named and not numbered.
    labels: Vec<String>,
    /// The first word in each column that has any, with its line.
    words: BTreeMap<usize, (String, usize)>,
}

/// Whether `heading` is that of a column that tells chains apart.
pub(super) fn is_chain(heading: &str) -> bool {
    ["chain", ".chain", "chain__"].iter().any(|name| name.eq_ignore_ascii_case(heading))
}

/// Whether `word` is a number like `1,234.5`, whose column holds draws and must not pass for text.
fn has_grouped_digits(word: &str) -> bool {
    let is_mark = |c: char| c.is_whitespace() || ",.'’".contains(c);
    let groups = word.trim_prefix('-').split(is_mark);
    groups.clone().nth(1).is_some_and(|group| group.len() == 3)
        && groups.flat_map(str::chars).all(|c| c.is_ascii_digit())
}

impl File {
    pub fn new(name: &str, bytes: &[u8]) -> Result<Self> {
        let mut file = Self {
            name: name.into(),
            settings: HashMap::new(),
            header: Vec::new(),
            header_line: 0,
            values: Vec::new(),
            lines: Vec::new(),
            warnings: Vec::new(),
            delimiter: ',',
            labels: Vec::new(),
            words: BTreeMap::new(),
        };
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed {
            let line = 1 + text.lines().take_while(|line| !line.contains('\u{fffd}')).count();
            return Err(file.fault(line, &format!("this is not {} text", encoding.name())));
        }
        let unified = text.contains('\r').then(|| text.replace("\r\n", "\n").replace('\r', "\n"));
        let text = unified.as_deref().unwrap_or(&text);

        let (mut adapted, mut last_cell_above) = (false, 0);
        let mut lines = (1..).zip(text.split_inclusive('\n')).peekable();
        while let Some((number, whole)) = lines.next() {
            let line = whole.trim_end_matches('\n');
            if let Some(comment) = line.strip_prefix('#').filter(|_| !file.is_spoilt_row(line)) {
                if comment.trim() == "Adaptation terminated"
                    && !std::mem::replace(&mut adapted, true)
                {
                    file.drop_first(usize::MAX);
                }
                file.note_setting(comment);
            } else if line.chars().all(|c| c.is_whitespace() || c == file.delimiter) {
            } else if file.header_line == 0 {
                file.read_header(line, number)?;
            } else if file.lines.is_empty() && file.follows_title(line) {
                let title = file.header_line;
                file.warnings.push(format!("{name}, line {title}: this was skipped as a title."));
                file.read_header(line, number)?;
            } else {
                let last_cell = line.rsplit(file.delimiter).next().map_or(0, str::len);
                // A sampler ends every line, so without that end its last number may be short of digits.
                let is_cut = lines.peek().is_none()
                    && !file.lines.is_empty()
                    && (line.split(file.delimiter).count() < file.header.len()
                        || (line == whole
                            && (last_cell == 0 || file.is_stan())
                            && last_cell < last_cell_above));
                last_cell_above = last_cell;
                if is_cut {
                    file.warnings.push(format!(
                        "{name}, line {number}: the last line is cut off, and was dropped."
                    ));
                } else {
                    file.read_row(line, number)?;
                }
            }
        }
        for (column, (word, line)) in std::mem::take(&mut file.words) {
            if file.is_stan()
                || has_grouped_digits(&word)
                || (0..file.lines.len()).any(|row| !file.row(row)[column].is_nan())
            {
                let message =
                    format!("`{word}` in column `{}` is not a number", file.header[column]);
                return Err(file.fault(line, &message));
            }
            let heading = std::mem::take(&mut file.header[column]);
            file.warnings.push(format!("{name}: the column `{heading}` is text, and was skipped."));
        }
        file.check_settings()?;
        let is_saved = matches!(file.setting("save_warmup"), Some("1" | "true"));
        if !adapted && is_saved && file.setting("algorithm") != Some("fixed_param") {
            let count = |key, default: usize| {
                file.setting(key).and_then(|value| value.parse().ok()).unwrap_or(default)
            };
            file.drop_first(count("num_warmup", 0).div_ceil(count("thin", 1).max(1)));
        }
        if file.lines.is_empty() {
            let when = if is_saved { " after warm-up" } else { "" };
            return Err(Error::Invalid(format!("{name} holds no draws{when}")));
        }
        Ok(file)
    }

    pub fn fault(&self, line: usize, message: &str) -> Error {
        Error::Invalid(format!("{}, line {line}: {message}", self.name))
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    pub fn column(&self, heading: &str) -> Option<usize> {
        self.header.iter().position(|other| other == heading)
    }

    /// Whether headings follow Stan's conventions.
    pub fn is_stan(&self) -> bool {
        self.column("lp__").is_some() || self.setting("method").is_some()
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.header.len()..][..self.header.len()]
    }

    fn drop_first(&mut self, rows: usize) {
        let rows = rows.min(self.lines.len());
        self.lines.drain(..rows);
        self.values.drain(..rows * self.header.len());
    }

    fn note_setting(&mut self, comment: &str) {
        if let Some((key, value)) = comment.split_once('=') {
            let value = value.trim().trim_end_matches("(Default)").trim_end();
            self.settings.entry(key.trim().into()).or_insert_with(|| value.into());
        }
    }

    fn check_settings(&self) -> Result<()> {
        let name = &self.name;
        if let Some(format) =
            self.setting("posterity_format").filter(|format| *format != FORMAT.to_string())
        {
            return Err(Error::Invalid(format!(
                "{name} has format {format}, which needs a newer Posterity"
            )));
        }
        match self.setting("method") {
            Some(method @ ("optimize" | "variational" | "pathfinder" | "laplace")) => {
                Err(Error::Invalid(format!(
                    "{name} comes from CmdStan's `{method}`, whose rows are no Markov chain and cannot be checked as one"
                )))
            }
            _ => Ok(()),
        }
    }

    fn cells(&self, line: &str) -> StringRecord {
        let mut reader = ReaderBuilder::new()
            .has_headers(false)
            .delimiter(self.delimiter as u8)
            .from_reader(line.as_bytes());
        reader.records().flatten().next().unwrap_or_default()
    }

    /// Whether `line` is no comment but a row that starts with a spreadsheet's error, like `#N/A`.
    fn is_spoilt_row(&self, line: &str) -> bool {
        let mut cells = line.split(self.delimiter);
        let is_error = |cell: &str| !cell.contains(|c: char| c.is_lowercase() || c.is_whitespace());
        cells.next().is_some_and(|cell| is_error(cell) && cell.contains(char::is_uppercase))
            && 1 + cells.count() == self.header.len()
    }

    /// Whether `line` is all names, and has more of them than what was taken for the header.
    fn follows_title(&self, line: &str) -> bool {
        let cells = || {
            line.split([',', ';', '\t'])
                .map(|cell| cell.trim().trim_matches('"'))
                .filter(|cell| !cell.is_empty())
        };
        cells().all(|cell| cell.parse::<f64>().is_err())
            && cells().count() > self.header.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn read_header(&mut self, line: &str, number: usize) -> Result<()> {
        self.header.clear();
        self.delimiter = ['\t', ';'].into_iter().find(|&c| line.contains(c)).unwrap_or(',');
        self.header_line = number;
        for cell in &self.cells(line) {
            let cell = cell.trim().trim_matches('"');
            // Some writers leave the comma of `L[2,1]` unquoted.
            match self.header.last_mut() {
                Some(last) if last.rfind('[') > last.rfind(']') => *last = format!("{last},{cell}"),
                _ => self.header.push(cell.into()),
            }
        }
        if self.header.iter().all(|cell| cell.parse::<f64>().is_ok_and(|value| value.is_finite()))
            && line.contains('.')
        {
            return Err(
                self.fault(number, "these are numbers, but the first line must name the variables")
            );
        }
        Ok(())
    }

    fn read_row(&mut self, line: &str, number: usize) -> Result<()> {
        let start = self.values.len();
        let is_plain = self.labels.is_empty()
            && line
                .split(self.delimiter)
                .all(|cell| cell.parse().map(|value| self.values.push(value)).is_ok());
        let (mut count, width) = (self.values.len() - start, self.header.len());
        if !is_plain {
            self.values.truncate(start);
            let quoted = line.contains('"').then(|| self.cells(line));
            let cells: Vec<&str> = quoted.as_ref().map_or_else(
                || line.split(self.delimiter).collect(),
                |cells| cells.iter().collect(),
            );
            count = cells.len();
            for (column, cell) in cells.into_iter().enumerate().filter(|_| count == width) {
                let value = self.read_cell(cell.trim(), column, number);
                self.values.push(value);
            }
        }
        if count != width {
            return Err(self.fault(
                number,
                &format!("{count} cells, but the header on line {} has {width}", self.header_line),
            ));
        }
        self.lines.push(number);
        Ok(())
    }

    fn read_cell(&mut self, cell: &str, column: usize, line: usize) -> f64 {
        let heading = &self.header[column];
        // Draws are never written with thousands grouped, so a comma is a decimal mark.
        let number = cell.parse().or_else(|_| cell.replace(',', ".").parse());
        match (number, cell.to_ascii_lowercase().as_str()) {
            (Ok(value), _) => value,
            (_, "" | "na") => f64::NAN,
            (_, word @ ("true" | "false")) => f64::from(word == "true"),
            _ if heading.is_empty() => f64::NAN,
            _ if is_chain(heading) && self.labels.len() < 10_000 => {
                let known = self.labels.iter().position(|label| label == cell);
                self.labels.extend(known.is_none().then(|| cell.to_owned()));
                0.5 + known.unwrap_or(self.labels.len() - 1) as f64
            }
            _ => {
                self.words.entry(column).or_insert_with(|| (cell.chars().take(40).collect(), line));
                f64::NAN
            }
        }
    }
}
