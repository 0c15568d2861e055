//! The options that settle how a data file is read.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use clap::{Args, ValueEnum};
use posterity::regression::{DateOrder, DecimalMark, Exact, ReadOptions, Table};
use posterity::{Error, Result};

#[derive(Args)]
#[command(next_help_heading = "Reading (all inferred unless the file is ambiguous)")]
pub struct Input {
    /// The character between cells, or `tab`
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark
    #[arg(long, value_name = "MARK")]
    decimal: Option<Mark>,
    /// How to read 01/02/2024
    #[arg(long, value_name = "ORDER")]
    dates: Option<Order>,
    /// The number of lines above the header
    #[arg(long, value_name = "N")]
    skip: Option<usize>,
    /// The text encoding, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    DayFirst,
    MonthFirst,
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("expected one ASCII character, or `tab`"),
    }
}

/// The contents of the file `path`, or of standard input for `-`.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map_err(Error::io(path))?;
    Ok(bytes)
}

fn open(path: &Path) -> Result<Box<dyn Read>> {
    Ok(if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(Error::io(path))?)
    })
}

/// A file that can be read several times. What comes through a pipe is first kept on disk.
fn open_for_rereading(path: &Path) -> Result<File> {
    if path != "-" && path.is_file() {
        return File::open(path).map_err(Error::io(path));
    }
    let mut copy = tempfile::tempfile().map_err(Error::io(&std::env::temp_dir()))?;
    io::copy(&mut open(path)?, &mut copy).map_err(Error::io(path))?;
    Ok(copy)
}

/// Says which file an error is about.
pub fn about(path: &Path) -> impl Fn(Error) -> Error {
    move |error| Error::Invalid(format!("{}: {error}", path.display()))
}

impl Input {
    /// Reads the data that a model is fitted to.
    pub fn read(&self, path: &Path) -> Result<Table> {
        Table::from_reader(open(path)?, &self.options(self.skip)).map_err(about(path))
    }

    /// Reads a further file, which need not have the first one's title.
    pub fn read_new(&self, path: &Path) -> Result<Table> {
        Table::from_reader(open(path)?, &self.options(None)).map_err(about(path))
    }

    /// Fits `formula` to the data as they are read.
    pub fn read_exact(&self, formula: &str, path: &Path) -> Result<Exact> {
        Exact::read(formula, open_for_rereading(path)?, &self.options(self.skip))
            .map_err(about(path))
    }

    fn options(&self, skip: Option<usize>) -> ReadOptions {
        ReadOptions {
            delimiter: self.delimiter,
            decimal: self.decimal.map(|mark| match mark {
                Mark::Point => DecimalMark::Point,
                Mark::Comma => DecimalMark::Comma,
            }),
            dates: self.dates.map(|order| match order {
                Order::DayFirst => DateOrder::DayFirst,
                Order::MonthFirst => DateOrder::MonthFirst,
            }),
            skip,
            encoding: self.encoding.clone(),
        }
    }
}
