//! Pathfinder (Zhang, Carpenter, Gelman and Vehtari, 2022).

mod path;

pub(crate) use path::{Path, elbo};
use posterity_core::{ChainRng, DEFAULT_SEED, Gradient, Result, check};

use crate::Approximation;
use crate::mode::{HESSIAN_IS_CHEAP, MOST_RESTARTS, inspect};
use crate::narrowness::is_too_narrow;
use crate::normal::standard_scores;
use crate::probe::Probe;
use crate::settle::settle;

/// The normal distributions that L-BFGS pictures on its way to a mode, of which each path keeps
/// the one with the highest ELBO. Paths are mixed in proportion to the exponential of that.
pub fn pathfinder<T: Gradient + Clone>(target: &T) -> Pathfinder<'_, T> {
    Pathfinder { target, seed: DEFAULT_SEED, paths: 4, history: None }
}

/// The settings of [`pathfinder`].
#[derive(Debug)]
#[must_use]
pub struct Pathfinder<'a, T> {
    target: &'a T,
    seed: u64,
    paths: usize,
    history: Option<usize>,
}

impl<T: Gradient + Clone> Pathfinder<'_, T> {
    /// The seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of paths, each from a random start; 4 by default.
    pub fn paths(self, paths: usize) -> Self {
        Self { paths, ..self }
    }

    /// How many steps shape each covariance. By default that is enough for a dense one in up to 50
    /// dimensions, and 10 in more.
    pub fn history(self, steps: usize) -> Self {
        Self { history: Some(steps), ..self }
    }

    /// Fits it.
    pub fn run(self) -> Result<Approximation<T>> {
        /// A path with less than this share of the best one's mass is dropped.
        const LEAST_SHARE: f64 = 1e-3;
        let (mut probe, mut rng) = (Probe::new(self.target, None)?, ChainRng::new(self.seed, 0));
        let paths = explore(&mut probe, self.paths, self.history, &mut rng)?;
        if self.target.dim() <= HESSIAN_IS_CHEAP {
            inspect(&mut probe, &paths[0].top)?;
        }
        let (ln_evidence, converged) = (paths[0].elbo, paths[0].converged);
        let mut parts: Vec<_> =
            paths.into_iter().map(|path| ((path.elbo - ln_evidence).exp(), path.normal)).collect();
        parts.retain(|(share, _)| *share >= LEAST_SHARE);
        let total: f64 = parts.iter().map(|(share, _)| share).sum();
        parts.iter_mut().for_each(|(share, _)| *share /= total);
        let is_too_narrow = is_too_narrow(&mut probe, &parts, &mut rng)?;
        Ok(Approximation { probe, parts, ln_evidence, converged, is_too_narrow, rng })
    }
}

/// Settles the target's coordinates and follows `count` paths. Returns those that found anything,
/// from the best to the worst.
pub(crate) fn explore<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    count: usize,
    history: Option<usize>,
    rng: &mut ChainRng,
) -> Result<Vec<Path>> {
    /// How many pairs of opposite draws estimate an ELBO.
    const PAIRS: usize = 12;
    check::count("the number of paths", count, 1..=MOST_RESTARTS)?;
    let dim = probe.target.dim();
    let history = history.unwrap_or(default_history(dim));
    check::count("the history", history, 1..=1000)?;
    let mut first = Some(settle(probe, rng)?);
    // The same for every candidate, so that noise cancels when they are compared.
    let scores = standard_scores(PAIRS, dim, rng);
    let mut paths = Vec::new();
    for _ in 0..count {
        let start = first.take().map_or_else(|| probe.target.starting_point(rng), Ok)?;
        paths.extend(Path::follow(probe, &start, history, scores.view())?);
    }
    if paths.is_empty() {
        return Err(Path::none_found());
    }
    paths.sort_by(|a, b| b.elbo.total_cmp(&a.elbo));
    Ok(paths)
}

pub(crate) fn default_history(dim: usize) -> usize {
    if dim <= 50 { 2 * dim + 6 } else { 10 }
}
