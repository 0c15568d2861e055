use std::path::PathBuf;

use clap::Args;
use posterity::{Error, Result};

/// The option `--report`.
#[derive(Args)]
pub struct ReportFile {
    /// Write the verdict, the estimates and plots as one HTML page
    #[arg(long = "report", value_name = "FILE.html", value_parser = destination)]
    path: Option<PathBuf>,
}

/// Refuses, before any work is done, a name that a slip of the shell could have made of an input.
fn destination(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_html = path
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm"));
    if path.is_file() && !is_html && path.metadata().is_ok_and(|file| file.len() > 0) {
        return Err("this file exists and is not HTML, so it will not be replaced");
    }
    Ok(path)
}

impl ReportFile {
    pub fn is_wanted(&self) -> bool {
        self.path.is_some()
    }

    /// Writes `report` if it is wanted, and makes its folder.
    pub fn write(&self, report: &impl std::fmt::Display) -> Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        folder.and_then(|()| std::fs::write(path, report.to_string())).map_err(Error::io(path))
    }
}
