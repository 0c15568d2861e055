use ciborium::Value;
use posterity_core::{ChainRng, DEFAULT_SEED, Draws, Error, Result, Sampler, Target, check};
use serde::Serialize;

use crate::chain::{Chain, Start};
use crate::checkpoint::{Identity, Store, to_value};
use crate::plan::Plan;
use crate::{Cancel, Chains, Checkpoint, Progress, Sink, SinkStart, threads};

const MAX_CHAINS: usize = 10_000;

type OpenSink<'a, P> = Box<dyn FnMut(SinkStart) -> Result<Box<dyn Sink<P> + 'a>> + 'a>;
type Settings<S> = fn(&S) -> Result<Value>;

/// The settings of a run: by default four chains, on as many threads as there are cores.
#[must_use]
pub struct Run<'a, T: Target, S> {
    target: &'a T,
    pub(crate) sampler: &'a S,
    chains: usize,
    first_chain: usize,
    warmup: Option<usize>,
    seed: u64,
    threads: Option<usize>,
    thin: usize,
    variables: Option<Vec<String>>,
    start: Option<Box<Start<'a, T>>>,
    sink: Option<OpenSink<'a, T::Point>>,
    pub(crate) checkpoint: Option<(Checkpoint, Settings<S>)>,
    pub(crate) progress: Option<Box<dyn Fn(Progress) + Sync + 'a>>,
    pub(crate) cancel: Cancel,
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
            first_chain: 1,
            warmup: None,
            seed: DEFAULT_SEED,
            threads: None,
            thin: 1,
            variables: None,
            start: None,
            sink: None,
            checkpoint: None,
            progress: None,
            cancel: Cancel::default(),
        }
    }

    /// The number of chains, from 1 to 10,000.
    pub fn chains(self, chains: usize) -> Self {
        Self { chains, ..self }
    }

    /// Runs only chain `id`, from 1, exactly as a run of many chains would.
    pub fn chain_id(self, id: usize) -> Self {
        Self { chains: 1, first_chain: id, ..self }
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

    /// Takes `steps` steps for each draw that is kept. The draw's report covers them all.
    pub fn thin(self, steps: usize) -> Self {
        Self { thin: steps, ..self }
    }

    /// Keeps only these variables, each a column such as `beta[2]` or a whole array such as `beta`.
    pub fn keep(self, variables: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { variables: Some(variables.into_iter().map(Into::into).collect()), ..self }
    }

    /// Starts each new chain at the point that `start` returns, in place of the target's own choice.
    /// It is given the chain's copy of the target and the chain's generator.
    pub fn start_with(
        self,
        start: impl Fn(&mut T, &mut ChainRng) -> Result<T::Point> + Sync + 'a,
    ) -> Self {
        Self { start: Some(Box::new(start)), ..self }
    }

    /// Hands each chain's draws to the sink that `open` makes for it.
    pub fn sink<K: Sink<T::Point> + 'a>(
        self,
        mut open: impl FnMut(SinkStart) -> Result<K> + 'a,
    ) -> Self {
        Self { sink: Some(Box::new(move |start| Ok(Box::new(open(start)?)))), ..self }
    }

    /// Saves the run as it goes, and resumes any chain that `checkpoint` already holds.
    pub fn checkpoint(self, checkpoint: Checkpoint) -> Self
    where
        S: Serialize,
    {
        Self { checkpoint: Some((checkpoint, to_value::<S>)), ..self }
    }

    /// Calls `progress` after every step, on the chain's thread.
    pub fn on_progress(self, progress: impl Fn(Progress) + Sync + 'a) -> Self {
        Self { progress: Some(Box::new(progress)), ..self }
    }

    /// Once `cancel` is set, saves any checkpoint and ends the run with [`Error::Cancelled`].
    pub fn cancel_with(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Warms up, then keeps `draws` from each chain.
    pub fn sample(self, draws: usize) -> Result<Draws> {
        let mut chains = self.start()?;
        chains.extend_to(draws)?;
        chains.draws()
    }

    /// Like [`sample`](Self::sample), but the draws go only to the sink and the checkpoint, so
    /// memory does not grow with their number.
    pub fn stream(self, draws: usize) -> Result<()> {
        if self.sink.is_none() && self.checkpoint.is_none() {
            return Err(Error::Invalid("streamed draws need a sink or a checkpoint".into()));
        }
        self.open(false)?.extend_to(draws)
    }

    /// Checks the settings and finds each chain's start or checkpoint, but takes no step.
    pub fn start(self) -> Result<Chains<'a, T, S>> {
        self.open(true)
    }

    fn open(mut self, in_memory: bool) -> Result<Chains<'a, T, S>> {
        let threads = self.threads.unwrap_or_else(posterity_core::cores);
        check::count("the number of chains", self.chains, 1..=MAX_CHAINS)?;
        check::count("the chain id", self.first_chain, 1..=MAX_CHAINS)?;
        check::count("the number of threads", threads, 1..)?;
        check::count("thin", self.thin, 1..)?;
        let (sampler, all) = (self.sampler, self.target.columns());
        let full_width = all.len();
        let (columns, places) = Plan::select(all, self.variables.as_deref())?;
        let warmup = self.warmup.unwrap_or_else(|| sampler.default_warmup(self.target));
        let plan = Plan { warmup, thin: self.thin, columns, places, full_width, in_memory };

        let numbered = (1..).zip(ChainRng::streams(self.seed)).skip(self.first_chain - 1);
        // Threads that no chain takes help with the chains' gradients.
        let mut target = self.target.clone();
        target.set_threads((threads / self.chains).max(1));
        let parts = numbered
            .take(self.chains)
            .map(|(number, rng)| Ok((number, target.clone(), rng, self.store(number, &plan)?)))
            .collect::<Result<Vec<_>>>()?;
        let start = self.start.as_deref().unwrap_or(&T::initial_point);
        let chains = threads::map(parts.into_iter(), threads, |(number, target, rng, store)| {
            Error::catch_panic(|| Chain::open(number, target, sampler, &plan, rng, store, start))
        });
        // Nothing is written until every chain is known to be sound.
        let mut chains = chains.into_iter().collect::<Result<Vec<_>>>()?;
        for chain in &mut chains {
            Error::catch_panic(|| chain.save())?;
            let resumed_after = plan.draws_in(chain.cursor.steps);
            let start = SinkStart { chain: chain.number, columns: &plan.columns, resumed_after };
            chain.sink = self.sink.as_mut().map(|open| open(start)).transpose()?;
        }
        Ok(Chains { run: self, chains, plan, threads, wanted: 0 })
    }

    fn store(&self, chain: usize, plan: &Plan) -> Result<Option<Store<T>>> {
        let Some((checkpoint, settings)) = &self.checkpoint else {
            return Ok(None);
        };
        let identity = Identity {
            chain,
            seed: self.seed,
            warmup: plan.warmup,
            thin: plan.thin,
            label: checkpoint.label.clone(),
            sampler: settings(self.sampler)?,
            columns: plan.columns.clone(),
        };
        Ok(Some(Store::new(checkpoint, identity, self.target.clone())))
    }
}
