use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::elementary::from_bits;
use super::ziggurat::ZIGGURAT;
use super::{LANES, Lanes, Pack};

/// Eight xoshiro256++ generators side by side. Making one costs about as much as a few draws, so a
/// block of work can have its own, keyed by one word of an ordinary generator.
#[derive(Clone, Debug)]
pub struct LaneRng<S: Simd> {
    state: [u64x8<S>; 4],
    /// For the few normal draws that take more than one word.
    spare: SplitMix,
}

impl<S: Simd> LaneRng<S> {
    /// The generators of `key`, which SplitMix64 expands. The key should itself be random.
    #[inline(always)]
    pub fn new(simd: S, key: u64) -> Self {
        let (mut spare, mut words) = (SplitMix(key), [[0; LANES]; 4]);
        for word in words.as_flattened_mut() {
            *word = spare.word();
        }
        let [a, b, c, d] = words;
        let state = [
            u64x8::load_array(simd, a),
            u64x8::load_array(simd, b),
            u64x8::load_array(simd, c),
            u64x8::load_array(simd, d),
        ];
        Self { state, spare }
    }

    #[inline(always)]
    fn word(&mut self) -> u64x8<S> {
        let [a, b, c, d] = self.state;
        let sum = a + d;
        let word = ((sum << 23) | (sum >> 41)) + a;
        let (c, d) = (c ^ a, d ^ b);
        self.state = [a ^ d, b ^ c, c ^ (b << 17), (d << 45) | (d >> 19)];
        word
    }

    /// Uniform draws strictly between 0 and 1, on a grid of 2⁵² points.
    #[inline(always)]
    pub fn uniform(&mut self) -> Lanes<S> {
        from_bits((self.word() >> 12) | 1f64.to_bits()) - BELOW_ONE
    }

    /// Fills `packs` with standard normal draws.
    #[inline(always)]
    pub fn fill_normal(&mut self, packs: &mut [Pack]) {
        let (simd, ziggurat) = (self.state[0].simd, &*ZIGGURAT);
        // Two loops, so that no call in the second moves the generator out of its registers.
        let mut in_registers = self.clone();
        for pack in &mut *packs {
            *pack = from_bits(in_registers.word()).pack();
        }
        *self = in_registers;
        for pack in packs {
            ziggurat.words_to_normals(simd, pack, &mut self.spare);
        }
    }
}

/// Taken from a number in [1, 2), it leaves one strictly between 0 and 1.
const BELOW_ONE: f64 = 1.0 - f64::EPSILON / 2.0;

/// The generator SplitMix64.
#[derive(Clone, Debug)]
pub(super) struct SplitMix(pub u64);

impl SplitMix {
    #[inline(always)]
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }

    pub fn uniform(&mut self) -> f64 {
        f64::from_bits((self.word() >> 12) | 1f64.to_bits()) - BELOW_ONE
    }
}

/// The finaliser of SplitMix64: a bijection in which every bit depends on every other.
#[inline(always)]
pub fn mix(word: u64) -> u64 {
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::special::{Side, normal_tail};
    use crate::vectorize;

    fn normals(key: u64, packs: usize) -> Vec<f64> {
        let mut packs = vec![[0.0; LANES]; packs];
        vectorize!(simd => LaneRng::new(simd, mix(key)).fill_normal(&mut packs));
        packs.into_flattened()
    }

    /// Only one draw in 400 is settled by rejection, so a fault there takes many draws to show.
    #[test]
    fn normals_follow_their_law_far_into_the_tails() {
        const KEYS: usize = 40_000;
        const PACKS: usize = 128;
        const BINS: usize = 40;
        const WIDTH: f64 = 0.25;
        let mut counts = [0.0; BINS];
        for x in (1..=KEYS).flat_map(|key| normals(key as u64, PACKS)) {
            counts[((x / WIDTH + (BINS / 2) as f64) as usize).min(BINS - 1)] += 1.0;
        }
        let below = |bin| match bin {
            0 => 0.0,
            BINS => 1.0,
            _ => normal_tail((bin as f64 - (BINS / 2) as f64) * WIDTH).probability(Side::Lower),
        };
        for (bin, count) in counts.into_iter().enumerate() {
            let expected = (below(bin + 1) - below(bin)) * (KEYS * PACKS * LANES) as f64;
            assert!((count - expected).abs() < 4.5 * expected.sqrt(), "{count} for {expected}");
        }
    }

    #[test]
    fn normals_are_uncorrelated() {
        let draws = normals(1, 100_000);
        let count = draws.len() as f64;
        for lag in [1, LANES, 2 * LANES] {
            let pairs = || draws.iter().zip(&draws[lag..]);
            assert!(pairs().map(|(a, b)| a * b).sum::<f64>().abs() < 4.5 * count.sqrt());
            let squares = pairs().map(|(a, b)| (a * a - 1.0) * (b * b - 1.0)).sum::<f64>();
            assert!(squares.abs() < 9.0 * count.sqrt());
        }
    }
}
