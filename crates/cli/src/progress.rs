use std::collections::BTreeMap;
use std::io::{IsTerminal, stderr};
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use posterity::runner::Progress;

/// One bar for all chains, which is cleared when it is dropped.
pub struct Bar {
    bar: ProgressBar,
    chains: usize,
    done: Mutex<BTreeMap<usize, usize>>,
}

impl Bar {
    /// None unless standard error is a terminal.
    pub fn new(chains: usize) -> Option<Self> {
        let style =
            ProgressStyle::with_template("{msg:10} [{bar:40}] {pos}/{len} steps, {elapsed}")
                .expect("a valid template");
        let bar = ProgressBar::no_length()
            .with_style(style.progress_chars("=> "))
            .with_finish(ProgressFinish::AndClear);
        stderr().is_terminal().then(|| Self { bar, chains, done: Mutex::default() })
    }

    pub fn update(&self, progress: Progress) {
        // A step of a small model takes less time than a lock does.
        if !progress.done.is_multiple_of(16) && progress.done != progress.total {
            return;
        }
        let Ok(mut done) = self.done.lock() else { return };
        done.insert(progress.chain, progress.done);
        self.bar.update(|state| {
            state.set_len(self.chains.saturating_mul(progress.total) as u64);
            state.set_pos(done.values().sum::<usize>() as u64);
        });
        self.bar.set_message(if progress.warming_up { "Warming up" } else { "Sampling" });
    }
}
