//! Weighted particles in memory, and sums over their weights.

use std::ops::Deref;

use posterity_core::ChainRng;
use posterity_core::rand::RngExt;
use posterity_math::simd::{Buffer, LANES, Lanes, Pack, Simd, for_each_weight};
use posterity_math::{Real, vectorize};

use crate::StateDensity;

/// Sums of weights, as multiples of `e^top`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mass {
    pub top: f64,
    pub sum: f64,
    squares: f64,
}

impl Mass {
    pub const NONE: Self = Self { top: f64::MIN, sum: 0.0, squares: 0.0 };

    /// The sums are NaN if a log weight is NaN or `+inf`.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, ln_weights: &[Pack]) -> Self {
        let mut top = Lanes::splat(simd, f64::MIN);
        for &pack in ln_weights {
            top = top.larger(Lanes::new(simd, pack));
        }
        let top = top.largest();
        let [mut sum, mut squares] = [Lanes::splat(simd, 0.0); 2];
        for_each_weight(
            simd,
            ln_weights,
            top,
            #[inline(always)]
            |_, weight| {
                (sum, squares) = (sum + weight, weight.times_plus(weight, squares));
            },
        );
        Self { top, sum: sum.sum(), squares: squares.sum() }
    }

    pub fn plus(self, other: Self) -> Self {
        let (high, low) = if self.top > other.top { (self, other) } else { (other, self) };
        let share = (low.top - high.top).exp();
        Self {
            top: high.top,
            sum: high.sum + share * low.sum,
            squares: high.squares + share * share * low.squares,
        }
    }

    pub fn ln_total(self) -> f64 {
        self.top + self.sum.ln()
    }

    pub fn effective_size(self) -> f64 {
        self.sum * self.sum / self.squares
    }
}

/// Particles, as an array for each number of the state. Padding has no weight.
#[derive(Debug)]
pub(crate) struct Cloud<const D: usize> {
    pub states: [Buffer; D],
    pub ln_weights: Buffer,
    pub mass: Mass,
}

// A buffer's own clone would give the padding weight.
impl<const D: usize> Clone for Cloud<D> {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.len());
        copy.copy_from(self);
        copy
    }
}

/// Pack `index` of each of `states`.
#[inline(always)]
pub(crate) fn load<S: Simd, const D: usize>(
    simd: S,
    states: &[impl Deref<Target = [Pack]>; D],
    index: usize,
) -> [Lanes<S>; D] {
    let mut lanes = [Lanes::splat(simd, 0.0); D];
    for (lanes, packs) in lanes.iter_mut().zip(states) {
        *lanes = Lanes::new(simd, packs[index]);
    }
    lanes
}

/// `ln_weight + change`, but no weight where there was none: such a particle may hold anything.
#[inline(always)]
pub(crate) fn reweighted<T: Real>(ln_weight: T, change: T) -> T {
    // Selecting the sum instead would compile to a masked store, which is slow on AVX2.
    ln_weight + (ln_weight + f64::MAX).if_positive(change, change.constant(0.0))
}

impl<const D: usize> Cloud<D> {
    /// Equal weights on zeros.
    pub fn new(count: usize) -> Self {
        let states = std::array::from_fn(|_| Buffer::zeros(count));
        let mut cloud = Self { states, ln_weights: Buffer::zeros(count), mass: Mass::NONE };
        cloud.level();
        cloud
    }

    pub fn len(&self) -> usize {
        self.ln_weights.len()
    }

    /// Makes the weights equal.
    pub fn level(&mut self) {
        let count = self.len();
        self.ln_weights.fill(0.0);
        self.ln_weights.packs_mut().as_flattened_mut()[count..].fill(f64::NEG_INFINITY);
        self.mass = Mass { top: 0.0, sum: count as f64, squares: count as f64 };
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.states.iter_mut().zip(&other.states).for_each(|(to, from)| to.copy_from(from));
        self.ln_weights.copy_from(&other.ln_weights);
        self.mass = other.mass;
    }

    pub fn state(&self, particle: usize) -> [f64; D] {
        self.states.each_ref().map(|numbers| numbers[particle])
    }

    /// The weighted mean of the gap between number `k` of the state and `centre`, or of its square.
    pub fn moment(&self, k: usize, centre: f64, squared: bool) -> f64 {
        let ln_total = self.mass.ln_total();
        vectorize!(simd => {
            let mut sum = Lanes::splat(simd, 0.0);
            for (&x, &ln_weight) in self.states[k].packs().iter().zip(self.ln_weights.packs()) {
                let weight = (Lanes::new(simd, ln_weight) - ln_total).exp();
                let gap = Lanes::new(simd, x) - centre;
                let term = weight * if squared { gap * gap } else { gap };
                sum = sum + weight.if_positive(term, weight);
            }
            sum.sum()
        })
    }

    /// Draws a particle by its weight, times its chance of moving to the state that `next` gives
    /// for a time. It is `None` if those products are all zero, or one is NaN or infinite.
    pub fn draw_before<M: StateDensity<D>>(
        &self,
        model: &M,
        next: Option<(usize, [f64; D])>,
        scratch: &mut Buffer,
        rng: &mut ChainRng,
    ) -> Option<usize> {
        let (states, weights) = (self.states.each_ref().map(Buffer::packs), scratch.packs_mut());
        let uniform: f64 = rng.random();
        vectorize!(simd => {
            let mut top = Lanes::splat(simd, f64::MIN);
            for (index, (pack, &own)) in weights.iter_mut().zip(self.ln_weights.packs()).enumerate() {
                let mut ln_weight = Lanes::new(simd, own);
                if let Some((time, state)) = next {
                    let mut spread = [ln_weight; D];
                    for (lanes, value) in spread.iter_mut().zip(state) {
                        *lanes = Lanes::splat(simd, value);
                    }
                    let change = model.ln_transition(time, load(simd, &states, index), spread);
                    ln_weight = reweighted(ln_weight, change);
                }
                (*pack, top) = (ln_weight.pack(), top.larger(ln_weight));
            }
            // Each lane accumulates its own particles, so a lane is chosen, and then a place in it.
            let (top, mut sums) = (top.largest(), Lanes::splat(simd, 0.0));
            for pack in weights.iter_mut() {
                sums = sums + (Lanes::new(simd, *pack) - top).exp();
                *pack = sums.pack();
            }
            let (mut rest, sums) = (uniform * sums.sum(), sums.pack());
            let mut lane = sums.iter().position(|&sum| sum > 0.0).filter(|_| rest.is_finite())?;
            for later in lane + 1..LANES {
                if rest >= sums[lane] && sums[later] > 0.0 {
                    (rest, lane) = (rest - sums[lane], later);
                }
            }
            let rest = rest.min(sums[lane].next_down());
            Some(weights.partition_point(|pack| pack[lane] <= rest) * LANES + lane)
        })
    }
}
