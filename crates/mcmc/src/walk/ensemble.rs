use posterity_core::registry::{self, Entry};
use posterity_core::{ChainRng, LogDensity, Memory, Result, Sampler, Transition, Warmup, check};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::coordinates::{BEST_WIDTH, Coordinates, SCOUTING_SWEEPS};
use crate::accept::{Tally, standing_at};

/// The most numbers that the walkers of one chain may hold.
const MAX_NUMBERS: usize = 10_000_000;

/// The first walker's proposals for each one of another walker.
const LEAD: usize = 11;

/// An ensemble of walkers that propose from one another's positions, registered as `ensemble`. No
/// linear change of coordinates affects it, so it needs no tuning.
///
/// The draw is the first walker, so after warm-up it gets most of the proposals. Each of its moves
/// leaves the target invariant wherever the others stand. It therefore mixes about as fast as the
/// whole ensemble would, and the diagnostics see all of its autocorrelation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ensemble {
    /// The number of walkers, at least `dim + 2`. By default `4 dim + 4`.
    pub walkers: Option<usize>,
    /// How they move.
    pub moves: EnsembleMove,
}

registry::submit! { Entry::new::<Ensemble, dyn LogDensity>("ensemble") }

/// How a walker of an [`Ensemble`] proposes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EnsembleMove {
    /// Along the difference of two others (ter Braak, 2006). One move in twenty takes the whole
    /// difference, which can cross between modes.
    #[default]
    Differential,
    /// Towards or away from one other (Goodman and Weare, 2010).
    Stretch,
}

/// The state of one chain of [`Ensemble`].
#[derive(Debug, Serialize, Deserialize)]
pub struct EnsembleState {
    walkers: Vec<Vec<f64>>,
    ln_densities: Vec<f64>,
    proposal: Vec<f64>,
}

impl EnsembleMove {
    /// Writes a proposal for walker `i`, and returns the log of its Hastings factor.
    #[inline]
    fn propose(self, walkers: &[Vec<f64>], i: usize, to: &mut [f64], rng: &mut ChainRng) -> f64 {
        let (count, dim) = (walkers.len(), to.len() as f64);
        let first = rng.random_range(1..count);
        let other = |offset: usize| &walkers[(i + offset) % count];
        let (head, factor, ln_hastings) = match self {
            Self::Differential => {
                let second = rng.random_range(1..count - 1);
                let usual = BEST_WIDTH / (2.0 * dim).sqrt() * rng.random_range(0.7..1.3);
                let factor = if rng.random_bool(0.05) { 1.0 } else { usual };
                (other(second + usize::from(second >= first)), factor, 0.0)
            }
            Self::Stretch => {
                let stretch = 0.5 * (1.0 + rng.random::<f64>()).powi(2);
                (&walkers[i], stretch - 1.0, (dim - 1.0) * stretch.ln())
            }
        };
        for (((to, x), head), tail) in to.iter_mut().zip(&walkers[i]).zip(head).zip(other(first)) {
            *to = x + factor * (head - tail);
        }
        ln_hastings
    }

    /// One Metropolis-Hastings step of walker `i`.
    #[inline]
    fn offer<T: LogDensity + ?Sized>(
        self,
        target: &mut T,
        EnsembleState { walkers, ln_densities, proposal }: &mut EnsembleState,
        i: usize,
        tally: &mut Tally,
        rng: &mut ChainRng,
    ) -> Result<()> {
        let ln_hastings = self.propose(walkers, i, proposal, rng);
        let proposed = tally.screen(target.ln_density(proposal)?);
        if tally.decide(proposed - ln_densities[i] + ln_hastings, rng).0 {
            std::mem::swap(&mut walkers[i], proposal);
            ln_densities[i] = proposed;
        }
        Ok(())
    }
}

impl<T: LogDensity + ?Sized> Sampler<T> for Ensemble {
    type State = EnsembleState;

    fn start(&self, target: &mut T, x: &Vec<f64>, rng: &mut ChainRng) -> Result<EnsembleState> {
        let mut ln_density = standing_at(target, x)?;
        let count = self.walkers.unwrap_or(4 * x.len() + 4);
        let (least, most) = (x.len() + 2, MAX_NUMBERS / x.len());
        let expected = format!("from {least} to {most} in {} dimensions", x.len());
        check::that("walkers", count as f64, (least..=most).contains(&count), expected)?;

        // A walk from the start scatters the others at the target's own scale.
        let (mut walkers, mut ln_densities) = (vec![x.clone()], vec![ln_density]);
        let (mut scout, mut coordinates) = (x.clone(), Coordinates::new(x.len()));
        for i in 1..count {
            let sweeps = if i == 1 { SCOUTING_SWEEPS } else { 10 };
            coordinates.scout(
                |x| target.ln_density(x),
                (&mut scout, &mut ln_density),
                sweeps,
                rng,
            )?;
            walkers.push(scout.clone());
            ln_densities.push(ln_density);
        }
        Ok(EnsembleState { walkers, ln_densities, proposal: scout })
    }

    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut EnsembleState,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let (mut tally, count) = (Tally::default(), state.walkers.len());
        // A walker forgets its place in about three proposals a dimension, so a longer step would
        // only thin the chain.
        for _ in 0..x.len().div_ceil(LEAD) {
            for i in std::iter::repeat_n(0, LEAD).chain([rng.random_range(1..count)]) {
                self.moves.offer(target, state, i, &mut tally, rng)?;
            }
        }
        x.copy_from_slice(&state.walkers[0]);
        Ok(tally.report(Some(state.ln_densities[0])))
    }

    fn refresh(&self, target: &mut T, x: &Vec<f64>, state: &mut EnsembleState) -> Result<()> {
        state.ln_densities[0] = standing_at(target, x)?;
        state.walkers[0].copy_from_slice(x);
        for (walker, ln_density) in state.walkers.iter().zip(&mut state.ln_densities).skip(1) {
            *ln_density = Tally::default().screen(target.ln_density(walker)?);
        }
        Ok(())
    }

    fn adapt(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut EnsembleState,
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        // The start may lie so far out that steps of the ensemble's size would never bring it in.
        if at.done == 1 {
            let first = (&mut x[..], &mut state.ln_densities[0]);
            let mut coordinates = Coordinates::new(first.0.len());
            coordinates.scout(|x| target.ln_density(x), first, SCOUTING_SWEEPS, rng)?;
            state.walkers[0].copy_from_slice(x);
        }
        // The others must reach the target too, or they would propose at the wrong scale.
        let mut others = 1..state.walkers.len();
        others.try_for_each(|i| self.moves.offer(target, state, i, &mut Tally::default(), rng))
    }

    fn memory(&self) -> Memory {
        Memory::Population
    }
}
