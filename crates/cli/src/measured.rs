//! The data of `cluster` and `features`: some numeric columns of one file.

use std::path::PathBuf;

use clap::Args;
use posterity::Result;
use posterity::clustering::Measurements;
use posterity::diagnostics::text::{list, printable};

use crate::input::{Input, about};
use crate::outcome::Outcome;

#[derive(Args)]
pub struct Measured {
    /// The data, with a header; `-` is standard input
    #[arg(value_name = "DATA.csv")]
    data: PathBuf,
    /// The columns to use [default: those with numbers, but for identifiers and codes]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
}

impl Measured {
    /// Every row, with NaN where a value is missing.
    pub fn read(&self, input: &Input) -> Result<Measurements> {
        let table = input.read(&self.data)?;
        let chosen = match self.columns[..] {
            [] => Measurements::numeric(&table),
            _ => Measurements::named(&table, &self.columns),
        };
        chosen.map_err(about(&self.data))
    }

    pub fn title(&self, what: &str) -> String {
        format!("{what} in {}", self.data.file_name().unwrap_or_default().display())
    }
}

/// An outcome that opens with `model` and the data that it was fitted to.
pub fn opening(model: &str, data: &Measurements) -> Outcome {
    let (rows, dropped) = (data.rows().len(), data.rows_dropped());
    let aside = if dropped > 0 { format!(" ({dropped} dropped)") } else { String::new() };
    let names = printable(list(data.names().iter().cloned()));
    let mut outcome = Outcome::default();
    outcome
        .paragraph(format!("{model}, {rows} rows{aside} of {names}"))
        .key("rows_used", rows)
        .key("rows_dropped", dropped)
        .key("columns", data.names())
        .warn(data.warnings());
    outcome
}
