use std::num::NonZero;
use std::sync::Mutex;
use std::thread;

use ndarray::{Array2, Array3};
use posterity_core::{
    ChainRng, Column, DEFAULT_SEED, Draws, Error, Origin, Result, Sampler, Target,
};

use crate::chain::Chain;
use crate::{Cancel, Progress};

const MAX_CHAINS: usize = 10_000;

/// The settings of a run: by default four chains, on as many threads as there are cores.
#[must_use]
pub struct Run<'a, T, S> {
    target: &'a T,
    sampler: &'a S,
    chains: usize,
    warmup: Option<usize>,
    seed: u64,
    threads: Option<usize>,
    progress: Option<Box<dyn Fn(Progress) + Sync + 'a>>,
    cancel: Cancel,
}

impl<'a, T, S> Run<'a, T, S>
where
    T: Target<Point: Send> + Clone + Send,
    S: Sampler<T, State: Send> + Sync,
{
    /// A run of `sampler` on `target`.
    pub fn new(target: &'a T, sampler: &'a S) -> Self {
        Self {
            target,
            sampler,
            chains: 4,
            warmup: None,
            seed: DEFAULT_SEED,
            threads: None,
            progress: None,
            cancel: Cancel::default(),
        }
    }

    /// The number of chains, from 1 to 10,000.
    pub fn chains(self, chains: usize) -> Self {
        Self { chains, ..self }
    }

    /// The number of warm-up steps, in place of the sampler's own choice.
    pub fn warmup(self, steps: usize) -> Self {
        Self { warmup: Some(steps), ..self }
    }

    /// The seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The most threads to use.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Calls `progress` after every step, on the chain's thread.
    pub fn on_progress(self, progress: impl Fn(Progress) + Sync + 'a) -> Self {
        Self { progress: Some(Box::new(progress)), ..self }
    }

    /// Ends the run with [`Error::Cancelled`] once `cancel` is set.
    pub fn cancel_with(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Warms up, then keeps `draws` from each chain.
    pub fn sample(self, draws: usize) -> Result<Draws> {
        let mut chains = self.start()?;
        chains.extend_to(draws)?;
        chains.draws()
    }

    /// Checks the settings and finds each chain's start, but takes no step.
    pub fn start(self) -> Result<Chains<'a, T, S>> {
        if !(1..=MAX_CHAINS).contains(&self.chains) {
            return Err(Error::out_of_range(
                "the number of chains",
                self.chains as f64,
                format!("from 1 to {MAX_CHAINS}"),
            ));
        }
        if self.threads == Some(0) {
            return Err(Error::out_of_range("the number of threads", 0.0, "at least 1"));
        }
        let chains = (0..self.chains)
            .map(|index| {
                Chain::start(self.target.clone(), self.sampler, ChainRng::new(self.seed, index))
            })
            .collect::<Result<_>>()?;
        let warmup = self.warmup.unwrap_or_else(|| self.sampler.default_warmup(self.target));
        Ok(Chains { columns: self.target.columns(), run: self, chains, warmup })
    }
}

/// Started chains, which can be extended any number of times.
pub struct Chains<'a, T: Target, S: Sampler<T>> {
    run: Run<'a, T, S>,
    chains: Vec<Chain<T, S>>,
    columns: Vec<Column>,
    warmup: usize,
}

impl<T, S> Chains<'_, T, S>
where
    T: Target<Point: Send> + Clone + Send,
    S: Sampler<T, State: Send> + Sync,
{
    /// Runs until each chain has finished warm-up and kept `draws` in all.
    pub fn extend_to(&mut self, draws: usize) -> Result<()> {
        let Run { sampler, progress, cancel, threads, .. } = &self.run;
        let (warmup, width) = (self.warmup, self.columns.len());
        let total = warmup.saturating_add(draws);
        let threads = threads
            .unwrap_or_else(|| thread::available_parallelism().map_or(1, NonZero::get))
            .min(self.chains.len());
        let queue = Mutex::new(self.chains.iter_mut().zip(1..));
        let next = || queue.lock().expect("no chain runs under the lock").next();
        let work = || {
            while let Some((chain, number)) = next() {
                while chain.steps < total {
                    if cancel.is_cancelled() {
                        return Err(Error::Cancelled);
                    }
                    chain
                        .advance(sampler, warmup, width)
                        .map_err(|error| Error::Chain { chain: number, source: Box::new(error) })?;
                    if let Some(progress) = progress {
                        progress(Progress {
                            chain: number,
                            done: chain.steps,
                            total,
                            warming_up: chain.steps <= warmup,
                        });
                    }
                }
            }
            Ok(())
        };
        thread::scope(|scope| {
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let joined = others
                .into_iter()
                .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            joined.fold(work(), Result::and)
        })
    }

    /// The draws so far, cut to the length of the shortest chain.
    pub fn draws(&self) -> Result<Draws> {
        let (chains, width) = (self.chains.len(), self.columns.len());
        let length = self.chains.iter().map(|chain| chain.transitions.len()).min().unwrap_or(0);
        let kept: Vec<&[f64]> =
            self.chains.iter().map(|chain| &chain.values[..length * width]).collect();
        let values =
            Array3::from_shape_vec((chains, length, width), kept.concat()).expect("equal lengths");
        let transitions = Array2::from_shape_fn((chains, length), |(chain, draw)| {
            self.chains[chain].transitions[draw]
        });
        let draws = Draws::new(
            self.columns.clone(),
            values,
            Origin::MarkovChain { transitions: Some(transitions) },
        )?;
        Ok(draws.with_gradient_evaluations(
            self.chains.iter().map(|chain| chain.gradient_evaluations).sum(),
        ))
    }
}
