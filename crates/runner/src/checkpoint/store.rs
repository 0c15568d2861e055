use std::fs::{self, File};
use std::path::PathBuf;

use ciborium::Value;
use posterity_core::{Error, Result, Target, Transition};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::header::{Header, Probe};
use super::log::{self, Mark, Writer};
use super::{Checkpoint, Identity, lock, refused, unsaveable};
use crate::chain::Cursor;
use crate::kept::Kept;
use crate::plan::Plan;

/// The files of one chain.
pub(crate) struct Store<T> {
    identity: Identity,
    header_path: PathBuf,
    log_path: PathBuf,
    /// The target as the run received it. Probes use clones of this, so that saving cannot disturb
    /// the chain's own.
    target: T,
    log: Option<Writer>,
    last: Option<Header>,
}

/// A chain as it was saved.
pub(crate) struct Saved<P, S> {
    pub cursor: Cursor<P, S>,
    pub tuning: Vec<f64>,
    pub kept: Kept,
}

impl<T: Target + Clone> Store<T> {
    pub fn new(checkpoint: &Checkpoint, identity: Identity, target: T) -> Self {
        let (header_path, log_path) = checkpoint.paths(identity.chain);
        Self { identity, header_path, log_path, target, log: None, last: None }
    }

    /// Reads and verifies the chain, if it was saved. Changes no file.
    pub fn load<S: DeserializeOwned>(&mut self, plan: &Plan) -> Result<Option<Saved<T::Point, S>>> {
        let path = &self.header_path;
        if !path.try_exists().map_err(Error::io(path))? {
            if fs::metadata(&self.log_path).is_ok_and(|log| log.len() > 0) {
                return Err(refused(path, "the checkpoint is missing, though its draws are there"));
            }
            return Ok(None);
        }
        let file = self.lock_log(false)?;
        let header = Header::read(path)?;
        let foreign = |how| refused(path, format!("the checkpoint is from another run: {how}"));
        if let Some(difference) = header.identity.difference(&self.identity) {
            return Err(foreign(difference));
        }
        let bytes = header.cursor.as_bytes().map_or(&[][..], Vec::as_slice);
        let cursor: Cursor<T::Point, S> = ciborium::from_reader(bytes)
            .map_err(|error| foreign(format!("its state does not fit the sampler ({error})")))?;
        match Error::catch_panic(|| self.probe(&cursor.point, &header.tuning)) {
            Ok(probe) if probe.agrees_with(&header.probe) => {}
            Ok(_) => return Err(foreign("the data or the model has changed".into())),
            Err(error) => return Err(foreign(format!("the model fails at its point ({error})"))),
        }

        let (width, mut kept) = (plan.columns.len(), Kept::default());
        let marks = [header.resumable, header.finished];
        log::read(&file, &self.log_path, width, &marks, |part, values, transition| {
            if part == 0 && plan.in_memory {
                kept.push(values, transition);
            }
        })?;
        self.log = Some(Writer::new(file, self.log_path.clone(), width, header.resumable));
        Ok(Some(Saved { cursor, tuning: header.tuning, kept }))
    }

    pub fn push(&mut self, values: &[f64], transition: &Transition) -> Result<()> {
        self.log()?.push(values, transition)
    }

    /// Saves the draws, and then the header that vouches for them.
    pub fn save<S: Serialize>(
        &mut self,
        cursor: &Cursor<T::Point, S>,
        tuning: Vec<f64>,
    ) -> Result<()> {
        let mark = self.log()?.sync()?;
        let mut bytes = Vec::new();
        ciborium::into_writer(cursor, &mut bytes).map_err(unsaveable)?;
        let header = Header {
            identity: self.identity.clone(),
            resumable: mark,
            finished: mark,
            warmup_gradients: cursor.warmup_gradients,
            probe: self.probe(&cursor.point, &tuning)?,
            tuning,
            cursor: Value::Bytes(bytes),
        };
        header.write(&self.header_path)?;
        self.last = Some(header);
        Ok(())
    }

    /// Saves the draws of a failed chain, which will resume from the save before.
    pub fn save_draws(&mut self, warmup_gradients: u64) -> Result<()> {
        let finished = self.log()?.sync()?;
        let Some(last) = self.last.take() else {
            return Ok(());
        };
        Header { finished, warmup_gradients, ..last }.write(&self.header_path)
    }

    fn log(&mut self) -> Result<&mut Writer> {
        match self.log {
            Some(ref mut log) => Ok(log),
            None => {
                let folder = self.log_path.parent().expect("joined to a folder");
                fs::create_dir_all(folder).map_err(Error::io(folder))?;
                let (file, width) = (self.lock_log(true)?, self.identity.columns.len());
                let log = Writer::new(file, self.log_path.clone(), width, Mark::default());
                Ok(self.log.insert(log))
            }
        }
    }

    fn lock_log(&self, create: bool) -> Result<File> {
        let path = &self.log_path;
        let file = File::options().read(true).write(true).create(create).truncate(false).open(path);
        lock(file.map_err(Error::io(path))?, path)
    }

    fn probe(&self, point: &T::Point, tuning: &[f64]) -> Result<Probe> {
        let mut target = self.target.clone();
        target.load_tuning(tuning)?;
        let fingerprint = target.fingerprint(point)?;
        let mut row = vec![0.0; target.columns().len()];
        target.record(point, &mut row)?;
        Ok(Probe { fingerprint, row })
    }
}
