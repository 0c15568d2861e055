use posterity_core::registry::{self, Entry};
use posterity_core::{ChainRng, LogDensity, Memory, Result, Sampler, Transition, Warmup, check};
use serde::{Deserialize, Serialize};

use super::coordinates::{BEST_WIDTH, Coordinates, SCOUTING_SWEEPS};
use crate::accept::{Tally, standing_at};

/// Parallel tempering, registered as `tempering`, for targets with separate modes.
///
/// Rung β follows the target to the power β times a wide normal to the power 1 - β, which is proper
/// however heavy the target's tails are. A step sweeps every rung by Metropolis, one coordinate at a
/// time, then offers swaps to the even or the odd pairs in turn. Warm-up spaces the rungs so that all
/// swaps are refused equally often (Syed, Bouchard-Côté, Deligiannidis and Doucet, 2022).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tempering {
    /// The number of rungs, from 2 to 1,000. By default it grows with the root of the dimension.
    pub rungs: Option<usize>,
    /// How many times wider than a mode the normal is, from 2 to 10⁶. Modes that are several times
    /// further apart than this are not found.
    pub reach: f64,
}

registry::submit! { Entry::new::<Tempering, dyn LogDensity>("tempering") }

impl Default for Tempering {
    fn default() -> Self {
        Self { rungs: None, reach: 30.0 }
    }
}

/// The state of one chain of [`Tempering`].
#[derive(Debug, Serialize, Deserialize)]
pub struct TemperingState {
    /// From β = 1 down.
    rungs: Vec<Rung>,
    wide: Wide,
    odd_pairs: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Rung {
    beta: f64,
    x: Vec<f64>,
    /// The rung's own, tempered.
    ln_density: f64,
    coordinates: Coordinates,
    /// The chance that the last swap with the next rung was refused, and the sum of those chances.
    refusal: f64,
    refusals: f64,
}

/// The wide normal.
#[derive(Debug, Serialize, Deserialize)]
struct Wide {
    centre: Vec<f64>,
    inverse_sds: Vec<f64>,
}

impl Wide {
    fn around(rung: &Rung, reach: f64) -> Self {
        let inverse_sds = rung.coordinates.widths.iter().map(|width| BEST_WIDTH / (reach * width));
        Self { centre: rung.x.clone(), inverse_sds: inverse_sds.collect() }
    }

    #[inline]
    fn ln_density(&self, x: &[f64]) -> f64 {
        let each = x.iter().zip(&self.centre).zip(&self.inverse_sds);
        -0.5 * each.map(|((x, centre), inverse)| ((x - centre) * inverse).powi(2)).sum::<f64>()
    }

    #[inline]
    fn temper(&self, beta: f64, ln_target: f64, x: &[f64]) -> f64 {
        if beta == 1.0 { ln_target } else { beta * ln_target + (1.0 - beta) * self.ln_density(x) }
    }

    /// The target's own log density at a rung's point.
    fn untemper(&self, Rung { beta, x, ln_density, .. }: &Rung) -> f64 {
        (ln_density - self.temper(*beta, 0.0, x)) / beta
    }
}

impl TemperingState {
    fn swap(&mut self, rng: &mut ChainRng) {
        let wide = &self.wide;
        for [cold, hot] in self.rungs[usize::from(self.odd_pairs)..].as_chunks_mut().0 {
            let cooled = wide.temper(cold.beta, wide.untemper(hot), &hot.x);
            let heated = wide.temper(hot.beta, wide.untemper(cold), &cold.x);
            let ln_ratio = cooled + heated - cold.ln_density - hot.ln_density;
            let (accepted, probability) = Tally::default().decide(ln_ratio, rng);
            cold.refusal = 1.0 - probability;
            if accepted {
                std::mem::swap(&mut cold.x, &mut hot.x);
                (cold.ln_density, hot.ln_density) = (cooled, heated);
            }
        }
        self.odd_pairs = !self.odd_pairs;
    }

    /// Puts the inner rungs at equal steps of the summed refusals, by interpolating ln β.
    fn respace(&mut self) {
        let pairs = self.rungs.len() - 1;
        let ln_betas: Vec<f64> = self.rungs.iter().map(|rung| rung.beta.ln()).collect();
        // The constant keeps a pair that was never refused from being merged.
        let barriers: Vec<f64> =
            self.rungs[..pairs].iter().map(|rung| rung.refusals + 1.0).collect();
        let (share, mut pair, mut left) = (barriers.iter().sum::<f64>() / pairs as f64, 0, 0.0);
        for rung in &mut self.rungs[1..pairs] {
            left += share;
            while left > barriers[pair] && pair + 1 < pairs {
                left -= barriers[pair];
                pair += 1;
            }
            let gap = ln_betas[pair + 1] - ln_betas[pair];
            let beta = (ln_betas[pair] + gap * left / barriers[pair]).exp();
            rung.coordinates
                .widths
                .iter_mut()
                .for_each(|width| *width *= (rung.beta / beta).sqrt());
            rung.coordinates.loosen();
            rung.beta = beta;
        }
        self.rungs.iter_mut().for_each(|rung| rung.refusals = 0.0);
    }
}

impl<T: LogDensity + ?Sized> Sampler<T> for Tempering {
    type State = TemperingState;

    fn start(&self, target: &mut T, x: &Vec<f64>, rng: &mut ChainRng) -> Result<TemperingState> {
        check::that("reach", self.reach, (2.0..=1e6).contains(&self.reach), "from 2 to 1e6")?;
        // About twice the number of refusals that a normal target gives along the whole ladder.
        let usual = 2 + (1.5 * self.reach.ln() * (x.len() as f64).sqrt()) as usize;
        let count = self.rungs.unwrap_or(usual.min(1000));
        check::count("rungs", count, 2..=1000)?;

        let (ln_density, coordinates) = (standing_at(target, x)?, Coordinates::new(x.len()));
        let mut scout =
            Rung { beta: 1.0, x: x.clone(), ln_density, coordinates, refusal: 0.0, refusals: 0.0 };
        let place = (&mut scout.x[..], &mut scout.ln_density);
        scout.coordinates.scout(|x| target.ln_density(x), place, 2 * SCOUTING_SWEEPS, rng)?;
        let rung = |i: usize| {
            let widening = self.reach.powf(i as f64 / (count - 1) as f64);
            let mut rung = Rung { beta: widening.powi(-2), ..scout.clone() };
            rung.coordinates.widths.iter_mut().for_each(|width| *width *= widening);
            rung.coordinates.loosen();
            rung
        };
        let (rungs, wide) = ((0..count).map(rung).collect(), Wide::around(&scout, self.reach));
        let mut state = TemperingState { rungs, wide, odd_pairs: false };
        self.refresh(target, x, &mut state).map(|()| state)
    }

    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut TemperingState,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let mut tally = Tally::default();
        for Rung { beta, x, ln_density, coordinates, .. } in &mut state.rungs {
            let tempered = |x: &[f64]| Ok(state.wide.temper(*beta, target.ln_density(x)?, x));
            coordinates.sweep(tempered, (x, ln_density), &mut tally, rng)?;
        }
        state.swap(rng);
        x.copy_from_slice(&state.rungs[0].x);
        Ok(tally.report(Some(state.rungs[0].ln_density)))
    }

    fn refresh(&self, target: &mut T, x: &Vec<f64>, state: &mut TemperingState) -> Result<()> {
        state.rungs[0].ln_density = standing_at(target, x)?;
        state.rungs[0].x.copy_from_slice(x);
        for Rung { beta, x, ln_density, .. } in &mut state.rungs[1..] {
            let ln_target = Tally::default().screen(target.ln_density(x)?);
            *ln_density = state.wide.temper(*beta, ln_target, x);
        }
        Ok(())
    }

    fn adapt(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut TemperingState,
        at: Warmup,
        _: &mut ChainRng,
    ) -> Result<()> {
        for rung in &mut state.rungs {
            rung.coordinates.tune();
            rung.refusals += rung.refusal;
        }
        // Each round is twice as long as the one before, and the last half tunes only the widths.
        if at.done >= 32 && (1..usize::BITS).any(|halvings| at.total >> halvings == at.done) {
            state.respace();
            if at.done < at.total / 2 {
                state.wide = Wide::around(&state.rungs[0], self.reach);
            }
            self.refresh(target, x, state)?;
        }
        Ok(())
    }

    fn memory(&self) -> Memory {
        Memory::Population
    }
}
