use posterity_core::{Draws, Error, Result, Sampler, Target};

use crate::Run;
use crate::chain::{Chain, Errand};
use crate::kept::Kept;
use crate::plan::Plan;
use crate::threads::{self, Ticks};

/// Started chains, which can be extended any number of times.
pub struct Chains<'a, T: Target, S: Sampler<T>> {
    pub(crate) run: Run<'a, T, S>,
    pub(crate) chains: Vec<Chain<'a, T, S>>,
    pub(crate) plan: Plan,
    pub(crate) threads: usize,
    /// The most draws that were asked for. A resumed chain may hold more.
    pub(crate) wanted: usize,
}

impl<T, S> Chains<'_, T, S>
where
    T: Target<Point: Send> + Clone + Send,
    S: Sampler<T, State: Send> + Sync,
{
    /// Runs until each chain has finished warm-up and kept `draws` in all.
    ///
    /// An error or panic ends only its own chain. Once the others are done, the first is returned
    /// as an [`Error::Chain`] that holds every finished draw.
    pub fn extend_to(&mut self, draws: usize) -> Result<()> {
        let Self { run, chains, plan, threads, wanted } = self;
        if plan.in_memory {
            chains
                .iter_mut()
                .try_for_each(|chain| chain.kept.reserve(draws, plan.columns.len()))?;
        }
        *wanted = draws.max(*wanted);
        let ticks = &Ticks::default();
        let (sampler, cancel, progress) = (run.sampler, &run.cancel, run.progress.as_deref());
        let errand = Errand { sampler, plan, draws, cancel, progress, ticks };
        let interval = run.checkpoint.as_ref().map(|(checkpoint, _)| checkpoint.interval);
        let ends = ticks.during(interval, || {
            threads::map(chains.iter_mut(), *threads, |chain| (chain.number, chain.run(&errand)))
        });
        if let Some((chain, error)) = ends.into_iter().find_map(|(n, end)| Some((n, end.err()?))) {
            return Err(Error::Chain { chain, source: error.into(), finished: self.each_chain()? });
        }
        let unfinished = chains.iter().any(|chain| chain.cursor.steps < plan.steps_for(draws));
        if unfinished { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// The draws so far, cut to the length of the shortest chain and to the most that
    /// [`extend_to`](Self::extend_to) has asked for. A resumed run therefore sees, after each call,
    /// what an unbroken one saw.
    pub fn draws(&self) -> Result<Draws> {
        let kept: Vec<&Kept> = self.chains.iter().map(|chain| &chain.kept).collect();
        let length = kept.iter().map(|kept| kept.len()).fold(self.wanted, usize::min);
        let gradients = self.chains.iter().map(|chain| chain.cursor.warmup_gradients).sum();
        Kept::join(&kept, length, &self.plan.columns, gradients)
    }

    /// Ends the run, and gives up the sampler's state in each chain.
    pub fn into_states(self) -> Vec<S::State> {
        self.chains.into_iter().map(|chain| chain.cursor.state).collect()
    }

    /// All draws of each chain, however many it has.
    pub fn each_chain(&self) -> Result<Vec<Draws>> {
        let alone = |Chain { kept, cursor, .. }: &Chain<T, S>| {
            Kept::join(&[kept], kept.len(), &self.plan.columns, cursor.warmup_gradients)
        };
        self.chains.iter().map(alone).collect()
    }
}
