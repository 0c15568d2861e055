//! The options of every subcommand that runs chains.

use std::path::{Path, PathBuf};

use clap::Args;
use posterity::core::registry::{self, AnyTarget, Settings};
use posterity::core::{DEFAULT_SEED, Minibatch, Sampler, Split, Target};
use posterity::diagnostics::files;
use posterity::runner::Checkpoint;
use posterity::{Draws, Error, Fit, FitBuilder, Result};
use posterity_core::check;

use crate::interrupt::Interrupt;
use crate::progress::Bar;

#[derive(Args)]
#[command(next_help_heading = "Sampling")]
pub struct Sampling {
    /// A sampler (`posterity samplers` lists them); for `regress` also smc, laplace, advi,
    /// pathfinder, map, mle or exact
    #[arg(long, value_name = "M", default_value = "nuts")]
    pub method: String,
    /// The method's settings, such as '{"max_depth": 12}'
    #[arg(long, value_name = "JSON", value_parser = str::parse::<Settings>)]
    settings: Option<Settings>,
    /// The seed, which fixes the result
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    pub seed: u64,
    /// The number of chains
    #[arg(long, value_name = "N", default_value_t = 4)]
    chains: usize,
    /// Run only this chain, from 1, and never extend it
    #[arg(long, value_name = "N")]
    chain_id: Option<usize>,
    /// Keep exactly this many draws a chain [default: until they are trusted]
    #[arg(long, value_name = "N")]
    draws: Option<usize>,
    /// The number of warm-up steps [default: the sampler's own]
    #[arg(long, value_name = "N")]
    pub warmup: Option<usize>,
    /// Take this many steps for each draw that is kept
    #[arg(long, value_name = "N", default_value_t = 1)]
    thin: usize,
    /// The most threads to use [default: one a core]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
    /// Write each chain's draws to this folder, in CmdStan's CSV format, with a checkpoint
    #[arg(long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Go on from the checkpoint in that folder, if it has one
    #[arg(long, requires = "output", conflicts_with = "overwrite")]
    resume: bool,
    /// Replace the draws of an earlier run in that folder
    #[arg(long, requires = "output")]
    overwrite: bool,
}

/// The draws of a single chain, which cannot tell when a whole run has enough.
const CHAIN_ID_DRAWS: usize = 1000;

impl Sampling {
    /// Runs the sampler that `--method` names, and returns its declared bias too.
    pub fn fit<T>(&self, target: &T) -> Result<(Fit, f64)>
    where
        T: Minibatch + Split + Clone + Send + Sync + 'static,
    {
        let settings = self.settings.as_ref().unwrap_or(&Settings::Null);
        let sampler = registry::find(&self.method)?.configure(settings)?;
        let target = AnyTarget::of(target.clone()).minibatch().split().build();
        Ok((self.run(&target, &sampler, None)?.0, sampler.bias()))
    }

    /// Runs a method that has no chains and no checkpoint. An earlier run in `--output` is refused
    /// at once, or stands until this one has succeeded.
    pub fn without_chains<R>(&self, method: impl FnOnce() -> Result<R>) -> Result<R> {
        if self.chain_id.is_some() || self.thin != 1 {
            let method = &self.method;
            return Err(Error::Invalid(format!(
                "`{method}` has no chains for `--chain-id` or `--thin`"
            )));
        }
        check::count("the number of threads", self.threads.unwrap_or(1), 1..)?;
        let claim = |now: bool| {
            self.output.iter().filter(|_| now).try_for_each(|folder| self.claim(folder, false))
        };
        claim(!self.overwrite)?;
        // With nothing to save, a signal ends the process at once.
        drop(Interrupt::catch()?);
        let result = method()?;
        claim(self.overwrite).map(|()| result)
    }

    /// The draws of all chains together, if `--draws` sets them.
    pub fn total_draws(&self) -> Option<usize> {
        self.draws.map(|draws| draws.saturating_mul(self.chains))
    }

    /// The settings of a sampler that is not in the registry.
    pub fn settings<S: Default + serde::de::DeserializeOwned>(&self) -> Result<S> {
        let given = self.settings.as_ref().map(|given| given.to_string());
        given
            .map_or(Ok(S::default()), |text| serde_json::from_str(&text))
            .map_err(|error| Error::Invalid(format!("`--settings`: {error}")))
    }

    /// Runs `sampler`, and returns its last state in each chain too.
    pub fn run<T, S>(
        &self,
        target: &T,
        sampler: &S,
        first_draws: Option<usize>,
    ) -> Result<(Fit, Vec<S::State>)>
    where
        T: Target<Point: Send> + Clone + Send,
        S: Sampler<T, State: Send> + serde::Serialize + Sync,
    {
        let configured = || {
            let mut fit = FitBuilder::new(target, sampler).seed(self.seed).thin(self.thin);
            fit = match self.chain_id {
                Some(id) => fit.with_run(|run| run.chain_id(id)).draws(CHAIN_ID_DRAWS),
                None => fit.chains(self.chains),
            };
            if let Some(draws) = first_draws {
                fit = fit.first_draws(draws);
            }
            if let Some(draws) = self.draws {
                fit = fit.draws(draws);
            }
            if let Some(steps) = self.warmup {
                fit = fit.warmup(steps);
            }
            if let Some(threads) = self.threads {
                fit = fit.threads(threads);
            }
            fit
        };
        let mut fit = configured();
        if let Some(bar) = Bar::new(self.chain_id.map_or(self.chains, |_| 1)) {
            fit = fit.on_progress(move |progress| bar.update(progress));
        }
        if let Some(folder) = &self.output {
            if self.overwrite {
                // Whatever would be refused is refused while the old run still stands.
                configured().warmup(0).draws(self.draws.unwrap_or(1).min(1)).run_unchecked()?;
            }
            self.claim(folder, self.resume)?;
            fit = fit.checkpoint(folder);
        }
        let interrupt = Interrupt::catch()?;
        let outcome = fit.cancel_with(&interrupt.cancel()).run_with_states();
        if let (Err(Error::Cancelled | Error::Chain { .. }), Some(folder)) =
            (&outcome, &self.output)
        {
            let hint =
                format!("add `--resume` to go on from the checkpoint in {}", folder.display());
            crate::outcome::complain("note", &hint);
        }
        outcome
    }

    /// Refuses a folder that holds another run, before any time is spent, or clears it if told to.
    /// The other chains of a run that is split into jobs are none of this job's business.
    fn claim(&self, folder: &Path, resume: bool) -> Result<()> {
        let checkpoint = Checkpoint::new(folder);
        let is_ours = |id: &usize| self.chain_id.is_none_or(|own| own == *id);
        let saved: Vec<usize> = checkpoint.chains()?.into_iter().filter(is_ours).collect();
        let mut written = written_chains(folder)?.into_iter().filter(is_ours);
        if self.overwrite {
            return saved.into_iter().chain(written).try_for_each(|id| {
                checkpoint.remove(id)?;
                // A run with fewer chains would otherwise leave some to pass for its own.
                let draws = files::chain_path(folder, id);
                _ = std::fs::remove_file(folder.join(format!("chain-{id}_config.json")));
                if draws.exists() {
                    std::fs::remove_file(&draws).map_err(Error::io(&draws))
                } else {
                    Ok(())
                }
            });
        }
        let (place, advice) = if !resume && !saved.is_empty() {
            (folder.to_owned(), "go on with `--resume` and the same method")
        } else if let Some(id) = written.find(|id| !saved.contains(id)) {
            (files::chain_path(folder, id), "choose another folder")
        } else {
            return Ok(());
        };
        Err(Error::Invalid(format!(
            "{} is from an earlier run; {advice}, or replace it with `--overwrite`",
            place.display()
        )))
    }

    /// The threads that each chain may have to itself.
    pub fn threads_per_chain(&self) -> usize {
        let chains = self.chain_id.map_or(self.chains, |_| 1);
        (self.threads.unwrap_or_else(posterity::core::cores) / chains.max(1)).max(1)
    }

    /// Writes `draws` if `--output` asks for them.
    pub fn save(&self, draws: &Draws) -> Result<()> {
        let Some(folder) = &self.output else { return Ok(()) };
        files::write(draws, folder, self.chain_id.unwrap_or(1))
    }
}

/// The numbers of the files `chain-N.csv` in `folder`, which is created if need be.
fn written_chains(folder: &Path) -> Result<Vec<usize>> {
    let id = |entry: std::fs::DirEntry| {
        entry.file_name().to_str()?.strip_circumfix("chain-", ".csv")?.parse().ok()
    };
    let entries = std::fs::create_dir_all(folder).and_then(|()| folder.read_dir());
    let mut ids: Vec<usize> =
        entries.map_err(Error::io(folder))?.flatten().filter_map(id).collect();
    ids.sort_unstable();
    Ok(ids)
}
