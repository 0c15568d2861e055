use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

/// `work` on each item, in order, using at most `threads` threads of which the caller's is one.
pub fn map<I: Send, O: Send>(
    items: impl ExactSizeIterator<Item = I> + Send,
    threads: usize,
    work: impl Fn(I) -> O + Sync,
) -> Vec<O> {
    let threads = threads.min(items.len());
    let queue = Mutex::new(items.enumerate());
    let next = || queue.lock().expect("no work runs under the lock").next();
    let drain = || std::iter::from_fn(next).map(|(i, item)| (i, work(item))).collect::<Vec<_>>();
    let mut done = thread::scope(|scope| {
        // The others take the share of a thread that the system refuses.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, drain).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut done = drain();
        for other in others {
            done.extend(other.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        done
    });
    done.sort_unstable_by_key(|&(i, _)| i);
    done.into_iter().map(|(_, output)| output).collect()
}

/// A count of elapsed intervals. Reading it costs far less than reading the clock, which can take
/// as long as a whole step.
#[derive(Default)]
pub(crate) struct Ticks(AtomicUsize);

impl Ticks {
    #[inline]
    pub fn count(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    /// Ticks once every `interval`, if there is one, for as long as `work` runs.
    pub fn during<T>(&self, interval: Option<Duration>, work: impl FnOnce() -> T) -> T {
        let Some(interval) = interval else {
            return work();
        };
        thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                    self.0.fetch_add(1, Ordering::Relaxed);
                }
            });
            work()
        })
    }
}
