//! Draws as files: CmdStan's CSV, one chain a file, and plain CSV with a column for each variable.
//!
//! ```no_run
//! use posterity_diagnostics::{Summary, files};
//!
//! let loaded = files::read(&["output_1.csv", "output_2.csv"])?;
//! println!("{}", Summary::of(&loaded.draws));
//! files::write(&loaded.draws, "copy", 1)?;
//! # Ok::<(), posterity_core::Error>(())
//! ```

mod assemble;
mod names;
mod parse;
mod reports;
mod write;

use std::path::{Path, PathBuf};

use posterity_core::{Draws, Error, Result};

pub use write::{chain_path, write, write_chain};

/// The version of what Posterity adds to CmdStan's format.
const FORMAT: u32 = 1;

/// Draws from files, and what was left out in reading them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The draws, without warm-up.
    pub draws: Draws,
    /// What was dropped, with the file and line.
    pub warnings: Vec<String>,
}

/// Reads the chains in `paths`. A folder stands for the CSV files in it.
pub fn read(paths: &[impl AsRef<Path>]) -> Result<Loaded> {
    let mut files = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        for path in if path.is_dir() { list(path)? } else { vec![path.into()] } {
            let bytes = std::fs::read(&path).map_err(Error::io(&path))?;
            files.push(parse::File::new(&path.display().to_string(), &bytes)?);
        }
    }
    assemble::assemble(files)
}

/// Reads the contents of one file, which messages call `name`.
pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Loaded> {
    assemble::assemble(vec![parse::File::new(name, bytes)?])
}

/// The CSV files of `folder`, with `chain-2` before `chain-10`.
fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(Error::io(folder))?;
    paths.retain(|path| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"))
    });
    paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    if paths.is_empty() {
        return Err(Error::Invalid(format!("{} holds no CSV file", folder.display())));
    }
    Ok(paths)
}
