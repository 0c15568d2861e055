//! The ranks of a job, and how they agree that it goes on or has failed.

use std::cell::OnceCell;
use std::ops::Range;

use mpi::Threading;
use mpi::datatype::PartitionMut;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use posterity_core::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Starts MPI, runs `job` on every rank, and ends MPI. A process can do that once.
///
/// An error or a panic on one rank is returned on all of them, when they next meet.
pub fn run<R>(job: impl FnOnce(&Ranks) -> Result<R>) -> Result<R> {
    let (universe, threading) = mpi::initialize_with_threading(Threading::Serialized)
        .ok_or_else(|| Error::Invalid("MPI has already been started in this process".into()))?;
    if threading < Threading::Serialized {
        return Err(Error::Invalid(
            "this MPI library cannot be called from several threads".into(),
        ));
    }
    let ranks = Ranks { world: universe.world(), failure: OnceCell::new() };
    let outcome = Error::catch_panic(|| job(&ranks));
    ranks.agree(outcome, || Word::Finished).map(|(result, _)| result)
}

/// The processes of a job. All must call [`merge`](Self::merge) and [`lead`](Self::lead) in the
/// same order.
pub struct Ranks {
    pub(crate) world: SimpleCommunicator,
    /// Once all ranks know of a failure, they meet no more.
    failure: OnceCell<String>,
}

/// What a rank says when they meet.
#[derive(Serialize, Deserialize)]
pub(crate) enum Word {
    Value(Vec<u8>),
    Failed(String),
    Finished,
}

impl Ranks {
    /// This process, from 0.
    pub fn rank(&self) -> usize {
        self.world.rank() as usize
    }

    /// The number of processes.
    pub fn count(&self) -> usize {
        self.world.size() as usize
    }

    /// This rank's part of `0..rows`.
    pub fn share(&self, rows: usize) -> Range<usize> {
        let start = |rank: usize| (rows as u128 * rank as u128 / self.count() as u128) as usize;
        start(self.rank())..start(self.rank() + 1)
    }

    /// Merges the values of all ranks, such as their sufficient statistics, in the order of the
    /// ranks. Each gets the same result.
    pub fn merge<T: Serialize + DeserializeOwned>(
        &self,
        own: &T,
        mut merge: impl FnMut(&mut T, &T) -> Result<()>,
    ) -> Result<T> {
        let mut all = self.gather(own)?.into_iter();
        let first = all.next().expect("a job has a rank");
        all.try_fold(first, |mut merged, next| merge(&mut merged, &next).map(|()| merged))
    }

    pub(crate) fn gather<T: Serialize + DeserializeOwned>(&self, own: &T) -> Result<Vec<T>> {
        let bytes = encode(own)?;
        self.agree(Ok(()), || Word::Value(bytes))?.1.iter().map(|bytes| decode(bytes)).collect()
    }

    /// Meets the other ranks. Returns `outcome` and their values if all is well with all of them.
    pub(crate) fn agree<R>(
        &self,
        outcome: Result<R>,
        word: impl FnOnce() -> Word,
    ) -> Result<(R, Vec<Vec<u8>>)> {
        let mut values = Vec::new();
        if self.failure.get().is_none() {
            let own =
                outcome.as_ref().map_or_else(|error| Word::Failed(error.to_string()), |_| word());
            let (mut failed, mut finished) = (None, None);
            for (rank, word) in self.exchange(&own)?.into_iter().enumerate() {
                match word {
                    Word::Value(bytes) => values.push(bytes),
                    Word::Failed(reason) => {
                        failed = failed.or(Some(format!("rank {rank}: {reason}")))
                    }
                    Word::Finished => finished = Some(rank),
                }
            }
            let early = finished.filter(|_| !values.is_empty());
            let early =
                early.map(|rank| format!("rank {rank} finished while others waited for it"));
            if let Some(reason) = failed.or(early) {
                self.failure.get_or_init(|| reason);
            }
        }
        match (outcome?, self.failure.get()) {
            (_, Some(reason)) => Err(Error::Invalid(reason.clone())),
            (result, None) => Ok((result, values)),
        }
    }

    fn exchange(&self, own: &Word) -> Result<Vec<Word>> {
        let (bytes, mut lengths) = (encode(own)?, vec![0u64; self.count()]);
        self.world.all_gather_into(&(bytes.len() as u64), &mut lengths[..]);
        let total: u64 = lengths.iter().sum();
        if total > i32::MAX as u64 {
            // Every rank sees the same total, so all of them stop here.
            return Err(Error::out_of_range("the bytes to merge", total as f64, "below 2 GiB"));
        }
        let lengths: Vec<i32> = lengths.into_iter().map(|length| length as i32).collect();
        let starts =
            lengths.iter().scan(0, |end, length| Some(std::mem::replace(end, *end + length)));
        let (starts, mut all): (Vec<i32>, _) = (starts.collect(), vec![0u8; total as usize]);
        let mut parts = PartitionMut::new(&mut all[..], &lengths[..], &starts[..]);
        self.world.all_gather_varcount_into(&bytes[..], &mut parts);
        starts.into_iter().map(|start| decode(&all[start as usize..])).collect()
    }
}

fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let written = ciborium::into_writer(value, &mut bytes);
    written
        .map(|()| bytes)
        .map_err(|error| Error::Invalid(format!("a value cannot be sent: {error}")))
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    ciborium::from_reader(bytes)
        .map_err(|error| Error::Invalid(format!("another rank sent something else: {error}")))
}
