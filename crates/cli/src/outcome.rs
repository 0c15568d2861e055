//! What a subcommand hands back, and how that becomes output and an exit status.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use posterity::Error;
use posterity::diagnostics::text::printable;
use posterity::diagnostics::{Elpd, Row, Summary, Verdict};
use posterity_core::Role;
use serde::Serialize;
use serde_json::{Map, Value};

const BAD_INPUT: u8 = 2;
const UNTRUSTED: u8 = 3;
pub const INTERRUPTED: u8 = 130;

/// A result in both of its forms: paragraphs of text, and the keys of a JSON object.
#[derive(Default)]
pub struct Outcome {
    paragraphs: Vec<String>,
    keys: Map<String, Value>,
    warnings: Vec<String>,
    trusted: Option<bool>,
}

impl Outcome {
    /// Adds a paragraph or a table to the text.
    pub fn paragraph(&mut self, text: impl Display) -> &mut Self {
        self.paragraphs.push(text.to_string());
        self
    }

    /// Adds a key to the JSON. A number that is not finite becomes `null`.
    pub fn key(&mut self, name: &str, value: impl Serialize) -> &mut Self {
        self.keys.insert(name.into(), serde_json::to_value(value).expect("results have text keys"));
        self
    }

    /// Adds sentences for standard error and the key `warnings`.
    pub fn warn(&mut self, warnings: impl IntoIterator<Item: Display>) -> &mut Self {
        self.warnings.extend(warnings.into_iter().map(|warning| warning.to_string()));
        self
    }

    /// Adds the paragraphs, keys and warnings of `other`.
    pub fn append(&mut self, mut other: Self) -> &mut Self {
        self.paragraphs.append(&mut other.paragraphs);
        self.keys.append(&mut other.keys);

        self.warn(other.warnings)
    }

    /// Sets the key `trusted` and the exit status.
    pub fn trusted(&mut self, trusted: bool) -> &mut Self {
        self.trusted = Some(trusted);
        self
    }

    /// Lists every variable in the JSON, and those that are `shown` in the table.
    pub fn variables(&mut self, summary: &Summary, shown: impl Fn(&Row) -> bool) -> &mut Self {
        let is_shown = |row: &&Row| row.role != Role::LnLikelihood && shown(row);
        let table: Summary = summary.rows().iter().filter(is_shown).cloned().collect();
        self.paragraph(table).key("variables", summary)
    }

    /// States the verdict, with its reasons and notes as warnings.
    pub fn verdict(&mut self, verdict: &Verdict) -> &mut Self {
        self.warn(verdict.reasons()).warn(verdict.notes());

        self.key("divergences", verdict.divergences())
            .trusted(verdict.is_trusted())
            .paragraph(verdict)
    }

    /// States a leave-one-out estimate.
    pub fn loo(&mut self, loo: &Elpd) -> &mut Self {
        self.key("loo", loo).warn(loo.warning()).paragraph(loo)
    }

    pub fn print(mut self, as_json: bool) -> ExitCode {
        let text = if as_json {
            if let Some(trusted) = self.trusted {
                let warnings = self.warnings.clone();
                self.key("trusted", trusted).key("warnings", warnings);
            }
            Value::Object(self.keys).to_string()
        } else {
            self.paragraphs.join("\n\n")
        };
        match writeln!(io::stdout().lock(), "{text}") {
            // A reader such as `head` has all that it wanted.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                return report_error(&Error::Io { path: "standard output".into(), source: error });
            }
            _ => {}
        }
        self.warnings.into_iter().for_each(|warning| complain("warning", &warning));
        if self.trusted == Some(false) { UNTRUSTED.into() } else { ExitCode::SUCCESS }
    }
}

/// Nothing more can be done if standard error is closed.
pub fn complain(label: &str, message: &str) {
    let lines: Vec<String> = message.lines().map(|line| printable(line.into())).collect();
    _ = writeln!(io::stderr(), "{label}: {}", lines.join("\n"));
}

pub fn report_error(error: &Error) -> ExitCode {
    complain("error", &error.to_string());
    if matches!(error, Error::Cancelled) { INTERRUPTED } else { BAD_INPUT }.into()
}
