//! One pass over the particles: gather, move and weigh, a block at a time.

use std::marker::PhantomData;

use posterity_math::simd::{Buffer, LANES, Lanes, Pack, Simd, for_each_weight, mix};
use posterity_math::vectorize;
use posterity_runner::map_on_threads;

use super::cloud::{Cloud, Mass, load, reweighted};
use super::proposal::{Proposal, follow_dynamics};
use crate::StateSpace;
use crate::state_space::BlockNoise;

/// The packs of a block, which fit in the first cache. Each block has its own random numbers, and
/// their sums are added in order, so no result depends on the threads.
const BLOCK: usize = 128;

/// The particles that are worth starting a thread for.
const PER_THREAD: usize = 50_000;

/// What the blocks of one step share.
pub(super) struct Sweep<'a, M: StateSpace<D>, P, const D: usize> {
    pub model: &'a M,
    pub time: usize,
    pub observation: Option<&'a M::Observation>,
    pub from: &'a Cloud<D>,
    /// Whom each particle descends from, padding included, if they were resampled.
    pub ancestors: Option<&'a [usize]>,
    /// Added to every log weight.
    pub offset: f64,
    pub key: u64,
    pub proposal: PhantomData<fn() -> P>,
}

struct Block<'a, const D: usize> {
    index: usize,
    states: [&'a mut [Pack]; D],
    ln_weights: &'a mut [Pack],
}

impl<M: StateSpace<D>, P: Proposal<M, D>, const D: usize> Sweep<'_, M, P, D> {
    pub fn run(&self, to: &mut Cloud<D>, threads: usize) {
        let threads = threads.min(to.len() / PER_THREAD);
        let mut states = to.states.each_mut().map(|numbers| numbers.packs_mut().chunks_mut(BLOCK));
        let blocks = to.ln_weights.packs_mut().chunks_mut(BLOCK).enumerate();
        let blocks = blocks.map(|(index, ln_weights)| {
            let states = states.each_mut().map(|blocks| blocks.next().expect("equal lengths"));
            Block { index, states, ln_weights }
        });
        let work = |block| vectorize!(simd => self.advance(simd, block));
        let total = if threads > 1 {
            map_on_threads(blocks, threads, work).into_iter().reduce(Mass::plus)
        } else {
            blocks.map(work).reduce(Mass::plus)
        };
        to.mass = total.unwrap_or(Mass::NONE);
    }

    #[inline(always)]
    fn advance<S: Simd>(&self, simd: S, block: Block<D>) -> Mass {
        let Block { index, mut states, ln_weights } = block;
        let Self { model, time, observation, offset, .. } = *self;
        let packs = index * BLOCK..index * BLOCK + ln_weights.len();
        let key = mix(self.key.wrapping_add(index as u64));
        let noise = &mut BlockNoise::new(simd, key, packs.len());
        let previous = self.from.states.each_ref().map(|numbers| &numbers.packs()[packs.clone()]);
        let carried = &self.from.ln_weights.packs()[packs.clone()];
        if let Some(ancestors) = self.ancestors {
            let ancestors = &ancestors[packs.start * LANES..packs.end * LANES];
            for (to, from) in states.iter_mut().zip(&self.from.states) {
                let from = &**from;
                for (pack, ancestors) in to.iter_mut().zip(ancestors.as_chunks::<LANES>().0) {
                    for (value, &ancestor) in pack.iter_mut().zip(ancestors) {
                        *value = from[ancestor];
                    }
                }
            }
        }
        let mut sum = Lanes::splat(simd, 0.0);
        for (i, (pack, &carried)) in ln_weights.iter_mut().zip(carried).enumerate() {
            let before = match self.ancestors {
                Some(_) => load(simd, &states, i),
                None => load(simd, &previous, i),
            };
            let ln_weight = match (self.ancestors, observation) {
                (None, _) => Lanes::new(simd, carried) + offset,
                (Some(_), Some(y)) => -P::ln_look_ahead(model, time, before, y) + offset,
                (Some(_), None) => Lanes::splat(simd, offset),
            };
            let before = (time > 0).then_some(before);
            let (state, change) = match observation {
                Some(y) => P::advance(model, time, before, y, noise),
                None => (follow_dynamics(model, time, before, noise), Lanes::splat(simd, 0.0)),
            };
            for (packs, number) in states.iter_mut().zip(state) {
                (packs[i], sum) = (number.pack(), sum + number);
            }
            *pack = reweighted(ln_weight, change).pack();
        }
        // A state that is not finite must not keep a weight unnoticed.
        let is_finite = sum.all_within(f64::MIN, f64::MAX);
        for packs in states.iter().filter(|_| !is_finite) {
            for (pack, &number) in ln_weights.iter_mut().zip(&**packs) {
                *pack = reweighted(Lanes::new(simd, *pack), Lanes::new(simd, number) * 0.0).pack();
            }
        }
        let filled = self.from.len() - (packs.end - 1) * LANES;
        if let Some(last) = ln_weights.last_mut().filter(|_| filled < LANES) {
            *last = Lanes::new(simd, *last).first(filled, f64::NEG_INFINITY).pack();
        }
        Mass::of(simd, ln_weights)
    }
}

/// Writes the log weights of `cloud` with the look-ahead added, and sums them.
pub(super) fn look_ahead<M: StateSpace<D>, P: Proposal<M, D>, const D: usize>(
    (model, time, observation): (&M, usize, &M::Observation),
    cloud: &Cloud<D>,
    ln_weights: &mut Buffer,
) -> Mass {
    let (states, packs) = (cloud.states.each_ref().map(Buffer::packs), ln_weights.packs_mut());
    vectorize!(simd => {
        for (index, (pack, &own)) in packs.iter_mut().zip(cloud.ln_weights.packs()).enumerate() {
            let change = P::ln_look_ahead(model, time, load(simd, &states, index), observation);
            *pack = reweighted(Lanes::new(simd, own), change).pack();
        }
        Mass::of(simd, packs)
    })
}

/// Writes `e^(ln_weight - top)` to `weights`.
pub(super) fn exponentiate(ln_weights: &Buffer, top: f64, weights: &mut Buffer) {
    vectorize!(simd => {
        let weights = weights.packs_mut();
        for_each_weight(simd, ln_weights.packs(), top, #[inline(always)] |index, weight| {
            weights[index] = weight.pack();
        });
    });
}

/// The sums of `ln_weights`, added in the order in which a sweep adds them.
pub(crate) fn total_mass(ln_weights: &Buffer) -> Mass {
    let blocks = ln_weights.packs().chunks(BLOCK);
    let masses = blocks.map(|block| vectorize!(simd => Mass::of(simd, block)));
    masses.reduce(Mass::plus).unwrap_or(Mass::NONE)
}
