//! The header file: [`MAGIC`], the version (`u32`), the length of the body (`u64`), the body as
//! CBOR, and the CRC-32 of all that (`u32`). Integers are little-endian.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use ciborium::Value;
use posterity_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::log::Mark;
use super::{Identity, refused, unsaveable};

const MAGIC: &[u8] = b"posterity checkpoint\n";
/// Covers the header and the log.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub identity: Identity,
    /// The draws that lead up to `cursor`.
    pub resumable: Mark,
    /// All sound draws. After a failure they reach beyond `cursor`.
    pub finished: Mark,
    pub warmup_gradients: u64,
    pub tuning: Vec<f64>,
    pub probe: Probe,
    /// The CBOR of the chain's cursor, as a byte string, which a reader of draws can pass over.
    pub cursor: Value,
}

/// What the target gives at the saved point.
#[derive(Serialize, Deserialize)]
pub(super) struct Probe {
    pub fingerprint: Vec<f64>,
    pub row: Vec<f64>,
}

impl Probe {
    /// Allows for rounding, which differs between processors and between releases.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let close = |a: &[f64], b: &[f64], relative: f64, absolute: f64| {
            let close = |(a, b): (&f64, &f64)| {
                let within = (a - b).abs() <= relative * a.abs().min(b.abs()) + absolute;
                within || a == b || (a.is_nan() && b.is_nan())
            };
            a.len() == b.len() && a.iter().zip(b).all(close)
        };
        // A log density has no unit, and may be near zero by cancellation.
        close(&self.fingerprint, &other.fingerprint, 1e-12, 1e-9)
            && close(&self.row, &other.row, 1e-9, 0.0)
    }
}

impl Header {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).map_err(Error::io(path))?;
        if !bytes.starts_with(MAGIC) && !MAGIC.starts_with(&bytes) {
            return Err(refused(path, "this is not a checkpoint, or its start was altered"));
        }
        let truncated = || refused(path, "the checkpoint is truncated");
        let rest = bytes.get(MAGIC.len()..).ok_or_else(truncated)?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(truncated)?;
        let (length, rest) = rest.split_first_chunk().ok_or_else(truncated)?;
        let (body, checksum) = rest.split_last_chunk().ok_or_else(truncated)?;
        if (body.len() as u64) < u64::from_le_bytes(*length) {
            return Err(truncated());
        }
        if crc32fast::hash(&bytes[..bytes.len() - checksum.len()]) != u32::from_le_bytes(*checksum)
        {
            return Err(refused(path, "the checkpoint was altered: its checksum does not match"));
        }
        match u32::from_le_bytes(*version) {
            VERSION => ciborium::from_reader(body)
                .map_err(|error| refused(path, format!("the checkpoint is malformed: {error}"))),
            version => Err(refused(
                path,
                format!("the checkpoint has format {version}, and this release reads {VERSION}"),
            )),
        }
    }

    /// Replaces the file at `path` in one step, so that a crash leaves the old or the new.
    pub fn write(&self, path: &Path) -> Result<()> {
        let mut body = Vec::new();
        ciborium::into_writer(self, &mut body).map_err(unsaveable)?;
        let length = (body.len() as u64).to_le_bytes();
        let mut bytes = [MAGIC, &VERSION.to_le_bytes(), &length, &body].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());

        let partial = path.with_extension("partial");
        let replace = || -> io::Result<()> {
            let mut file = File::create(&partial)?;
            file.write_all(&bytes)?;
            file.sync_data()?;
            fs::rename(&partial, path)
        };
        replace().map_err(|error| {
            let _ = fs::remove_file(&partial);
            Error::io(path)(error)
        })
    }
}
