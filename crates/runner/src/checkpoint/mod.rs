//! A checkpoint has two files a chain: a log to which draws are appended, and a small header,
//! replaced atomically, that holds the chain's state and vouches for a part of the log.

mod header;
mod identity;
mod log;
mod store;

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ciborium::Value;
use posterity_core::{Draws, Error, Result};
use serde::Serialize;

use crate::kept::Kept;
use header::Header;
pub(crate) use identity::Identity;
pub(crate) use store::{Saved, Store};

/// A folder in which a run is saved, for [`Run::checkpoint`](crate::Run::checkpoint).
///
/// A resumed run equals an unbroken one bit for bit, and asking for more draws extends a finished
/// one. A checkpoint that is damaged, or comes from other data or settings, is refused and left as
/// it is. Chains that run as separate jobs may share a folder.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    folder: PathBuf,
    pub(crate) interval: Duration,
    pub(crate) label: String,
}

impl Checkpoint {
    /// A checkpoint in `folder`, which is created if need be. It is saved every two seconds.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), interval: Duration::from_secs(2), label: String::new() }
    }

    /// The time between saves, of which less than a millisecond counts as one.
    #[must_use]
    pub fn every(self, interval: Duration) -> Self {
        Self { interval: interval.max(Duration::from_millis(1)), ..self }
    }

    /// Text that must be the same for a run to resume, such as the version of its data.
    #[must_use]
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    /// The chains that the folder holds, counted from 1.
    pub fn chains(&self) -> Result<Vec<usize>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>),
        };
        let number = |entry: &fs::DirEntry| {
            let name = entry.file_name();
            name.to_str()?.strip_circumfix("chain-", ".checkpoint")?.parse().ok()
        };
        let mut chains: Vec<_> =
            entries.map_err(Error::io(&self.folder))?.iter().filter_map(number).collect();
        chains.sort_unstable();
        Ok(chains)
    }

    /// The saved draws of each chain, by its number. Neither the target nor the sampler is needed.
    pub fn draws(&self) -> Result<BTreeMap<usize, Draws>> {
        let read = |chain| {
            let (header_path, log_path) = self.paths(chain);
            let header = Header::read(&header_path)?;
            let (columns, mut kept) = (&header.identity.columns, Kept::default());
            let file = File::open(&log_path).map_err(Error::io(&log_path))?;
            log::read(&file, &log_path, columns.len(), &[header.finished], |_, values, report| {
                kept.push(values, report);
            })?;
            Ok((chain, Kept::join(&[&kept], kept.len(), columns, header.warmup_gradients)?))
        };
        self.chains()?.into_iter().map(read).collect()
    }

    /// Deletes what is saved of one chain, so that it starts afresh. A running chain is refused.
    pub fn remove(&self, chain: usize) -> Result<()> {
        let (header_path, log_path) = self.paths(chain);
        let _log = File::open(&log_path).ok().map(|log| lock(log, &log_path)).transpose()?;
        [header_path, log_path].iter().try_for_each(|path| match fs::remove_file(path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::io(path)(error)),
            _ => Ok(()),
        })
    }

    /// The header and the log of one chain.
    fn paths(&self, chain: usize) -> (PathBuf, PathBuf) {
        let path = |extension| self.folder.join(format!("chain-{chain}.{extension}"));
        (path("checkpoint"), path("draws"))
    }
}

pub(crate) fn to_value<T: Serialize>(value: &T) -> Result<Value> {
    Value::serialized(value).map_err(unsaveable)
}

/// Claims a chain for as long as its `log` stays open.
fn lock(log: File, path: &Path) -> Result<File> {
    match log.try_lock() {
        Err(TryLockError::WouldBlock) => Err(refused(path, "another run is using this chain")),
        // Many cluster file systems have no locks, and are where checkpoints matter most.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(log),
    }
}

fn unsaveable(error: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the run cannot be saved: {error}"))
}

fn refused(path: &Path, reason: impl Into<String>) -> Error {
    Error::Checkpoint { path: path.into(), reason: reason.into() }
}
