//! The log of draws: one little-endian record a draw. A record is the kept values (`f64`), then the
//! log density, acceptance, step size and energy (`f64`), the gradient evaluations, NaN rejections
//! and depth (`u32`), and a byte of flags.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crc32fast::Hasher;
use posterity_core::{Error, Orbit, Result, Transition};
use serde::{Deserialize, Serialize};

use super::refused;

const REPORT_BYTES: usize = 4 * 8 + 3 * 4 + 1;
const BUFFER_BYTES: usize = 1 << 16;

/// The start of a log: how many draws, and the CRC-32 of their records.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Mark {
    draws: u64,
    checksum: u32,
}

/// Appends draws to a log.
pub(super) struct Writer {
    file: File,
    path: PathBuf,
    written: Mark,
    /// Where the written records end. A failed write may have left bytes beyond it.
    offset: u64,
    buffer: Vec<u8>,
    buffered: u64,
}

impl Writer {
    /// Goes on from `mark`, over whatever follows it.
    pub fn new(file: File, path: PathBuf, width: usize, mark: Mark) -> Self {
        let offset = mark.draws * record_bytes(width) as u64;
        Self { file, path, written: mark, offset, buffer: Vec::new(), buffered: 0 }
    }

    pub fn push(&mut self, values: &[f64], transition: &Transition) -> Result<()> {
        self.buffer.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        encode(transition, &mut self.buffer);
        self.buffered += 1;
        if self.buffer.len() < BUFFER_BYTES { Ok(()) } else { self.write() }
    }

    /// Puts every draw on the disk.
    pub fn sync(&mut self) -> Result<Mark> {
        self.write()?;
        if self.offset > 0 {
            self.file.sync_data().map_err(Error::io(&self.path))?;
        }
        Ok(self.written)
    }

    fn write(&mut self) -> Result<()> {
        let placed = self.file.seek(SeekFrom::Start(self.offset));
        placed.and_then(|_| self.file.write_all(&self.buffer)).map_err(Error::io(&self.path))?;
        let mut checksum = Hasher::new_with_initial(self.written.checksum);
        checksum.update(&self.buffer);
        let draws = self.written.draws + std::mem::take(&mut self.buffered);
        self.written = Mark { draws, checksum: checksum.finalize() };
        self.offset += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }
}

/// Verifies the log up to each of the ascending `marks`, and hands `take` each draw with the index
/// of the first mark that covers it. Bytes beyond the last mark are from an unfinished save.
pub(super) fn read(
    file: &File,
    path: &Path,
    width: usize,
    marks: &[Mark],
    mut take: impl FnMut(usize, &[f64], &Transition),
) -> Result<()> {
    let mut record = vec![0; record_bytes(width)];
    let held = file.metadata().map_err(Error::io(path))?.len() / record.len() as u64;
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, file);
    let (mut values, mut checksum, mut done) = (vec![0.0; width], Hasher::new(), 0);
    for (part, mark) in marks.iter().enumerate() {
        if held < mark.draws {
            let counts = format!("it holds {held} of {} draws", mark.draws);
            return Err(refused(path, format!("the checkpoint is truncated: {counts}")));
        }
        for _ in done..mark.draws {
            reader.read_exact(&mut record).map_err(Error::io(path))?;
            checksum.update(&record);
            let mut rest = &record[..];
            values.fill_with(|| f64::from_le_bytes(next(&mut rest)));
            take(part, &values, &decode(rest));
        }
        if checksum.clone().finalize() != mark.checksum {
            return Err(refused(path, "the checkpoint was altered: its checksum does not match"));
        }
        done = mark.draws;
    }
    Ok(())
}

fn record_bytes(width: usize) -> usize {
    8 * width + REPORT_BYTES
}

fn encode(transition: &Transition, bytes: &mut Vec<u8>) {
    // Every field is named, so that a new one cannot be left out of the format unnoticed.
    let Transition {
        ln_density,
        acceptance,
        gradient_evaluations,
        nan_rejections,
        divergent,
        orbit,
    } = *transition;
    let Orbit { step_size, energy, depth, truncated } = orbit.unwrap_or_default();
    for real in [ln_density.unwrap_or(0.0), acceptance.unwrap_or(0.0), step_size, energy] {
        bytes.extend(real.to_le_bytes());
    }
    for count in [gradient_evaluations, nan_rejections, depth] {
        bytes.extend(count.to_le_bytes());
    }
    let flags = [ln_density.is_some(), acceptance.is_some(), orbit.is_some(), divergent, truncated];
    bytes.push(flags.into_iter().zip(0..).map(|(flag, bit)| u8::from(flag) << bit).sum());
}

fn decode(mut bytes: &[u8]) -> Transition {
    let [ln_density, acceptance, step_size, energy] =
        std::array::from_fn(|_| f64::from_le_bytes(next(&mut bytes)));
    let [gradient_evaluations, nan_rejections, depth] =
        std::array::from_fn(|_| u32::from_le_bytes(next(&mut bytes)));
    let [has_density, has_acceptance, has_orbit, divergent, truncated] =
        std::array::from_fn(|bit| bytes[0] >> bit & 1 == 1);
    Transition {
        ln_density: has_density.then_some(ln_density),
        acceptance: has_acceptance.then_some(acceptance),
        gradient_evaluations,
        nan_rejections,
        divergent,
        orbit: has_orbit.then_some(Orbit { step_size, energy, depth, truncated }),
    }
}

fn next<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let (first, rest) = bytes.split_first_chunk().expect("records have a fixed length");
    *bytes = rest;
    *first
}
