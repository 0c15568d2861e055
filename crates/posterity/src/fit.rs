//! The one call that joins starts, sampler and verdict.

use std::fmt;
use std::path::PathBuf;
use std::sync::LazyLock;

use posterity_core::serde::Serialize;
use posterity_core::{ChainRng, Draws, Error, Gradient, Result, Sampler, Target, check};
use posterity_diagnostics::{Row, Summary, Verdict};
use posterity_math::special::{Side, Tail, normal_quantile};
use posterity_mcmc::Nuts;
use posterity_runner::{Cancel, Checkpoint, Progress, Run};
use posterity_variational::Estimate;

/// The draws a chain keeps before they are first judged.
const FIRST_DRAWS: usize = 1000;
const DEFAULT_TARGET_ESS: f64 = 400.0;
/// By default a run may grow to this many times what it starts with, or needs at the least.
const BUDGET_FACTOR: usize = 64;
/// It does not grow by default past this many numbers in a chain, which is 1 GiB.
const MOST_NUMBERS: usize = 1 << 27;

/// Fits `target` with the default sampler, and goes on until the draws can be trusted.
pub fn fit<T: Gradient + Clone + Send>(target: &T) -> FitBuilder<'_, T> {
    static NUTS: LazyLock<Nuts> = LazyLock::new(Nuts::default);
    FitBuilder::new(target, &NUTS)
}

/// The settings of a fit.
///
/// Four chains keep 1,000 draws each. If R-hat is above 1.01 or an effective sample size is short,
/// they are extended, up to a budget. Nothing depends on a clock, so a seed fixes the result.
#[must_use]
pub struct FitBuilder<'a, T: Target, S = Nuts> {
    run: Run<'a, T, S>,
    draws: Option<usize>,
    first_draws: usize,
    max_draws: Option<usize>,
    target_ess: f64,
}

impl<'a, T, S> FitBuilder<'a, T, S>
where
    T: Target<Point: Send> + Clone + Send,
    S: Sampler<T, State: Send> + Sync,
{
    /// A fit with a sampler of your choice.
    pub fn new(target: &'a T, sampler: &'a S) -> Self {
        Self {
            run: Run::new(target, sampler),
            draws: None,
            first_draws: FIRST_DRAWS,
            max_draws: None,
            target_ess: DEFAULT_TARGET_ESS,
        }
    }

    /// Changes any setting of the underlying [`Run`].
    pub fn with_run(self, change: impl FnOnce(Run<'a, T, S>) -> Run<'a, T, S>) -> Self {
        Self { run: change(self.run), ..self }
    }

    /// The seed.
    pub fn seed(self, seed: u64) -> Self {
        self.with_run(|run| run.seed(seed))
    }

    /// The number of chains.
    pub fn chains(self, chains: usize) -> Self {
        self.with_run(|run| run.chains(chains))
    }

    /// The most threads to use.
    pub fn threads(self, threads: usize) -> Self {
        self.with_run(|run| run.threads(threads))
    }

    /// The number of warm-up steps, in place of the sampler's own choice.
    pub fn warmup(self, steps: usize) -> Self {
        self.with_run(|run| run.warmup(steps))
    }

    /// Takes `steps` steps for each draw that is kept.
    pub fn thin(self, steps: usize) -> Self {
        self.with_run(|run| run.thin(steps))
    }

    /// Keeps, and judges, only these columns or arrays.
    pub fn keep(self, variables: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with_run(|run| run.keep(variables))
    }

    /// Starts each chain where `start` says, such as at a draw from Pathfinder.
    pub fn start_with(
        self,
        start: impl Fn(&mut T, &mut ChainRng) -> Result<T::Point> + Sync + 'a,
    ) -> Self {
        self.with_run(|run| run.start_with(start))
    }

    /// Saves the fit in `folder` as it goes, and resumes what is already there. See [`Checkpoint`].
    pub fn checkpoint(self, folder: impl Into<PathBuf>) -> Self
    where
        S: Serialize,
    {
        self.with_run(|run| run.checkpoint(Checkpoint::new(folder)))
    }

    /// Calls `progress` after every step, on the chain's thread.
    pub fn on_progress(self, progress: impl Fn(Progress) + Sync + 'a) -> Self {
        self.with_run(|run| run.on_progress(progress))
    }

    /// Ends the fit with [`Error::Cancelled`] once `cancel` is set.
    pub fn cancel_with(self, cancel: &Cancel) -> Self {
        self.with_run(|run| run.cancel_with(cancel))
    }

    /// Keeps exactly this many draws a chain, and never extends the run.
    pub fn draws(self, draws: usize) -> Self {
        Self { draws: Some(draws), ..self }
    }

    /// How many draws a chain keeps before they are first judged; 1,000 by default.
    pub fn first_draws(self, first_draws: usize) -> Self {
        Self { first_draws, ..self }
    }

    /// The bulk and tail effective sample size that every variable must reach; 400 by default.
    pub fn target_ess(self, target_ess: f64) -> Self {
        Self { target_ess, ..self }
    }

    /// The most draws a chain may keep. By default it is 64 times 1,000 or the target ESS,
    /// whichever is larger, but no more than fill 1 GiB.
    pub fn max_draws(self, max_draws: usize) -> Self {
        Self { max_draws: Some(max_draws), ..self }
    }

    /// Runs the fit. Draws that fail their checks come back inside [`Error::Untrusted`].
    pub fn run(self) -> Result<Fit> {
        self.run_unchecked()?.if_trusted()
    }

    /// Runs the fit and returns it whatever its [`verdict`](Fit::verdict), which you must then read.
    pub fn run_unchecked(self) -> Result<Fit> {
        Ok(self.run_with_states()?.0)
    }

    /// As [`run_unchecked`](Self::run_unchecked), with the sampler's last state in each chain.
    pub fn run_with_states(self) -> Result<(Fit, Vec<S::State>)> {
        let Self { run, draws, first_draws, max_draws, target_ess } = self;
        if !(1.0..=1e9).contains(&target_ess) {
            return Err(Error::out_of_range("the target ESS", target_ess, "from 1 to 1e9"));
        }
        let mut length = draws.unwrap_or(first_draws.min(max_draws.unwrap_or(usize::MAX)));
        check::count("the number of draws", length, 1..)?;
        let mut chains = run.start()?;
        loop {
            chains.extend_to(length)?;
            let fit = Fit::judged(chains.draws()?, target_ess);
            let default_budget = (BUDGET_FACTOR * FIRST_DRAWS.max(target_ess as usize))
                .min(MOST_NUMBERS / fit.draws.columns().len().max(1));
            match next_length(
                &fit.verdict,
                length,
                draws.or(max_draws).unwrap_or(default_budget),
                target_ess,
            ) {
                Some(next) => length = next,
                None => return Ok((fit, chains.into_states())),
            }
        }
    }
}

/// How many draws a chain should have next, unless the run is over.
fn next_length(verdict: &Verdict, length: usize, budget: usize, target_ess: f64) -> Option<usize> {
    if !verdict.needs_only_more_draws() || length >= budget {
        return None;
    }
    let shortfall = verdict.min_ess().map_or(f64::INFINITY, |ess| target_ess / ess);
    // A short run can understate what a longer one will give, but a long one that is on course to
    // miss by far is not worth its time.
    if length >= 4 * FIRST_DRAWS && shortfall * length as f64 > 3.0 * budget as f64 {
        return None;
    }
    let growth = (1.2 * shortfall).clamp(1.5, 4.0);
    Some(((growth * length as f64) as usize).next_multiple_of(100).min(budget))
}

/// Draws with their summary and verdict. It prints as a table followed by the verdict.
#[derive(Clone, Debug)]
pub struct Fit {
    draws: Draws,
    summary: Summary,
    verdict: Verdict,
}

impl Fit {
    fn judged(draws: Draws, target_ess: f64) -> Self {
        let summary = Summary::of(&draws);
        Self { verdict: Verdict::with_ess_target(&draws, &summary, target_ess), summary, draws }
    }

    pub(crate) fn if_trusted(self) -> Result<Self> {
        if self.verdict.is_trusted() {
            return Ok(self);
        }
        let reasons = self.verdict.reasons().to_vec();
        Err(Error::Untrusted { reasons, draws: Box::new(self.draws) })
    }

    /// A point estimate as a fit. Each `mean` and median is the estimate, `sd` is its standard
    /// error, and the verdict is the optimiser's. Its `draws` carry those errors into predictions.
    pub fn of_estimate<T: Gradient + Clone>(estimate: &Estimate<T>, draws: usize) -> Result<Self> {
        let reach = normal_quantile(Tail::new(Side::Upper, 0.05));
        let rows = estimate.variables().iter().map(|variable| {
            let (mut row, value) = (Row::new(&variable.column), variable.value);
            row.sd = variable.standard_error.unwrap_or(f64::NAN);
            (row.mean, row.q5, row.q50, row.q95) =
                (value, value - reach * row.sd, value, value + reach * row.sd);
            row
        });
        let verdict = Verdict::of_optimiser(estimate.converged());
        Ok(Self { draws: estimate.draws(draws)?, summary: rows.collect(), verdict })
    }

    /// The draws.
    pub fn draws(&self) -> &Draws {
        &self.draws
    }

    /// Gives up the draws.
    pub fn into_draws(self) -> Draws {
        self.draws
    }

    /// The mean, sd, quantiles and diagnostics of each variable.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Whether the draws can be trusted, and why not.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }
}

/// Judges draws from any source, such as those inside [`Error::Untrusted`].
impl From<Draws> for Fit {
    fn from(draws: Draws) -> Self {
        Self::judged(draws, DEFAULT_TARGET_ESS)
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.summary, self.verdict)
    }
}
