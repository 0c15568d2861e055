//! Ctrl-C, and the signal with which a scheduler ends a job.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use posterity::runner::Cancel;
use posterity::{Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::outcome::INTERRUPTED;

/// While this lives, a first signal only cancels the run, so that it can save itself. A second one
/// ends the process at once, as does any signal later on.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn catch() -> Result<Self> {
        let seen = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_shutdown(signal, INTERRUPTED.into(), seen.clone())
                .and_then(|_| flag::register(signal, seen.clone()))
                .map_err(|source| Error::Io { path: "the signal handler".into(), source })?;
        }
        Ok(Self(seen))
    }

    pub fn cancel(&self) -> Cancel {
        self.0.clone().into()
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
