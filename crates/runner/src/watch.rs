use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// How far one chain has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The chain, from 1.
    pub chain: usize,
    /// Steps taken, warm-up included.
    pub done: usize,
    /// Steps planned so far, warm-up included.
    pub total: usize,
    /// Whether the last step was part of warm-up.
    pub warming_up: bool,
}

/// Stops a run from another thread. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

/// A flag that something else sets, such as a signal handler.
impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }
}

impl Cancel {
    /// Asks every chain to stop after its current step.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
