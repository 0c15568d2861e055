use std::f64::consts::FRAC_PI_2;

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::elementary::{bits, from_bits, ordinary_ln, small_sin_cos};
use super::{LANES, Lanes, Pack};
use crate::Real;

/// Eight xoshiro256++ generators side by side. Making one costs about as much as a few draws, so a
/// block of work can have its own, keyed by one word of an ordinary generator.
#[derive(Clone, Debug)]
pub struct LaneRng<S: Simd> {
    state: [u64x8<S>; 4],
}

impl<S: Simd> LaneRng<S> {
    /// The generators of `key`, which SplitMix64 expands. The key should itself be random.
    #[inline(always)]
    pub fn new(simd: S, key: u64) -> Self {
        let mut words = [[0; LANES]; 4];
        for (index, word) in (1u64..).zip(words.as_flattened_mut()) {
            *word = mix(key.wrapping_add(index.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        }
        let [a, b, c, d] = words;
        let state = [
            u64x8::load_array(simd, a),
            u64x8::load_array(simd, b),
            u64x8::load_array(simd, c),
            u64x8::load_array(simd, d),
        ];
        Self { state }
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
        uniform_of(self.word())
    }

    /// Fills `pairs` with standard normal draws, by the Box-Muller transform.
    #[inline(always)]
    pub fn fill_normal(&mut self, pairs: &mut [[Pack; 2]]) {
        // Three short loops, because the processor overlaps little of one long one.
        let simd = self.state[0].simd;
        let mut in_registers = self.clone();
        for pack in pairs.as_flattened_mut() {
            *pack = from_bits(in_registers.word()).pack();
        }
        *self = in_registers;
        for [radius, _] in pairs.iter_mut() {
            let uniform = uniform_of(bits(Lanes::new(simd, *radius)));
            *radius = (ordinary_ln(uniform, uniform.constant(0.0)) * -2.0).sqrt().pack();
        }
        for pair in pairs {
            let (radius, word) = (Lanes::new(simd, pair[0]), bits(Lanes::new(simd, pair[1])));
            // The angle covers a quarter of the circle. Two bits that it leaves choose which.
            let (sine, cosine) = small_sin_cos((uniform_of(word) - 0.5) * FRAC_PI_2);
            let (x, y) = (bits(radius * cosine) ^ (word << 63), bits(radius * sine));
            let swap = (word & 2).simd_eq(0);
            *pair = [from_bits(swap.select(y, x)).pack(), from_bits(swap.select(x, y)).pack()];
        }
    }
}

/// The uniform draw that the top 52 bits of `word` give.
#[inline(always)]
fn uniform_of<S: Simd>(word: u64x8<S>) -> Lanes<S> {
    from_bits((word >> 12) | 1f64.to_bits()) - (1.0 - f64::EPSILON / 2.0)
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
    use std::f64::consts::TAU;

    use super::*;
    use crate::special::{Side, normal_tail};
    use crate::vectorize;

    fn normal_pairs(count: usize) -> Vec<[Pack; 2]> {
        let mut pairs = vec![[[0.0; LANES]; 2]; count];
        vectorize!(simd => LaneRng::new(simd, mix(1)).fill_normal(&mut pairs));
        pairs
    }

    #[test]
    fn turns_match_the_scalar_functions() {
        for i in -4000..4000 {
            let turns = f64::from(i) / 1024.0 + 1e-4 * f64::from(i % 3);
            let (sine, cosine) = vectorize!(simd => {
                let (sine, cosine) = Lanes::splat(simd, turns).sin_cos_of_turns();
                (sine.pack()[0], cosine.pack()[0])
            });
            let exact = (TAU * (turns - turns.round())).sin_cos();
            assert!((sine - exact.0).abs() < 1e-15 && (cosine - exact.1).abs() < 1e-15, "{turns}");
        }
    }

    #[test]
    fn pairs_of_normals_point_in_every_direction_alike() {
        const SECTORS: usize = 32;
        let mut counts = [0.0; SECTORS];
        for [x, y] in normal_pairs(50_000) {
            for (x, y) in x.into_iter().zip(y) {
                counts[((y.atan2(x) / TAU + 0.5) * SECTORS as f64) as usize] += 1.0;
            }
        }
        let expected = counts.iter().sum::<f64>() / SECTORS as f64;
        assert!(counts.iter().all(|n| (n - expected).abs() < 4.5 * expected.sqrt()), "{counts:?}");
    }

    #[test]
    fn normals_follow_their_law_and_are_uncorrelated() {
        let draws = normal_pairs(50_000).into_flattened().into_flattened();
        let count = draws.len() as f64;
        for lag in [1, LANES, 2 * LANES] {
            let pairs = || draws.iter().zip(&draws[lag..]);
            assert!(pairs().map(|(a, b)| a * b).sum::<f64>().abs() < 4.5 * count.sqrt());
            let squares = pairs().map(|(a, b)| (a * a - 1.0) * (b * b - 1.0)).sum::<f64>();
            assert!(squares.abs() < 9.0 * count.sqrt());
        }
        for z in [-3.5, -2.0, -0.7, 0.0, 0.3, 1.0, 3.0] {
            let below = draws.iter().filter(|&&x| x < z).count();
            let exact = normal_tail(z).probability(Side::Lower);
            let error = (exact * (1.0 - exact) / count).sqrt();
            assert!((below as f64 / count - exact).abs() < 4.5 * error, "{z}");
        }
    }
}
