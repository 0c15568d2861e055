//! The options of every subcommand that runs chains.

use std::path::{Path, PathBuf};

use clap::Args;
use posterity::core::{DEFAULT_SEED, Gradient};
use posterity::diagnostics::files;
use posterity::{Draws, Error, Fit, Result};

use crate::progress::Bar;

#[derive(Args)]
#[command(next_help_heading = "Sampling")]
pub struct Sampling {
    /// The seed, which fixes the result
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    pub seed: u64,
    /// The number of chains
    #[arg(long, value_name = "N", default_value_t = 4)]
    chains: usize,
    /// Keep exactly this many draws a chain [default: until they are trusted]
    #[arg(long, value_name = "N")]
    draws: Option<usize>,
    /// The number of warm-up steps [default: the sampler's own]
    #[arg(long, value_name = "N")]
    warmup: Option<usize>,
    /// The most threads to use [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Write each chain's draws to this folder, in CmdStan's CSV format
    #[arg(long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Replace the draws of an earlier run in that folder
    #[arg(long, requires = "output")]
    overwrite: bool,
}

impl Sampling {
    /// Runs the chains, with a progress bar on a terminal.
    pub fn fit<T: Gradient + Clone + Send>(&self, target: &T) -> Result<Fit> {
        self.claim_output()?;
        let mut fit = posterity::fit(target).seed(self.seed).chains(self.chains);
        if let Some(draws) = self.draws {
            fit = fit.draws(draws);
        }
        if let Some(steps) = self.warmup {
            fit = fit.warmup(steps);
        }
        if let Some(threads) = self.threads {
            fit = fit.threads(threads);
        }
        if let Some(bar) = Bar::new(self.chains) {
            fit = fit.on_progress(move |progress| bar.update(progress));
        }
        fit.run_unchecked()
    }

    /// Refuses a folder that holds another run, before any time is spent.
    fn claim_output(&self) -> Result<()> {
        let Some(folder) = &self.output else { return Ok(()) };
        std::fs::create_dir_all(folder).map_err(at(folder))?;
        match chain_files(folder)?.first() {
            Some(path) if !self.overwrite => Err(Error::Invalid(format!(
                "{} is from an earlier run; choose another folder, or replace it with `--overwrite`",
                path.display()
            ))),
            _ => Ok(()),
        }
    }

    /// Writes `draws` if `--output` asks for them.
    pub fn save(&self, draws: &Draws) -> Result<()> {
        let Some(folder) = &self.output else { return Ok(()) };
        files::write(draws, folder, 1)?;
        // An earlier run with more chains would otherwise pass for part of this one.
        for stale in (draws.chains() + 1..)
            .map(|id| files::chain_path(folder, id))
            .take_while(|path| path.exists())
        {
            std::fs::remove_file(&stale).map_err(at(&stale))?;
            _ = std::fs::remove_file(
                stale.with_extension("").to_string_lossy().into_owned() + "_config.json",
            );
        }
        Ok(())
    }
}

/// The files `chain-N.csv` in `folder`.
fn chain_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_chain = |path: &PathBuf| {
        let id = path
            .file_name()
            .and_then(|name| name.to_str()?.strip_prefix("chain-")?.strip_suffix(".csv"));
        id.is_some_and(|id| id.parse::<usize>().is_ok())
    };
    let mut paths: Vec<PathBuf> = folder
        .read_dir()
        .map_err(at(folder))?
        .flatten()
        .map(|entry| entry.path())
        .filter(is_chain)
        .collect();
    paths.sort();
    Ok(paths)
}

pub fn at(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |source| Error::Io { path: path.into(), source }
}
