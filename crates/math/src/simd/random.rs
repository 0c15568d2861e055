use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u64x8};

use super::{LANES, Lanes};
use crate::Real;

/// Eight xoshiro256++ generators side by side. Making one costs about as much as a few draws, so a
/// block of work can have its own, keyed by one word of an ordinary generator.
#[derive(Clone, Debug)]
pub struct LaneRng<S: Simd> {
    state: [u64x8<S>; 4],
    spare_normal: Option<Lanes<S>>,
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
        Self { state, spare_normal: None }
    }

    /// Uniform draws strictly between 0 and 1, on a grid of 2⁵² points.
    #[inline(always)]
    pub fn uniform(&mut self) -> Lanes<S> {
        let [a, b, c, d] = self.state;
        let sum = a + d;
        let word = ((sum << 23) | (sum >> 41)) + a;
        let (c, d) = (c ^ a, d ^ b);
        self.state = [a ^ d, b ^ c, c ^ (b << 17), (d << 45) | (d >> 19)];
        let one_to_two = ((word >> 12) | 1f64.to_bits()).bitcast::<f64x8<S>>();
        Lanes(one_to_two) - (1.0 - f64::EPSILON / 2.0)
    }

    /// Standard normal draws, made two at a time by the Box-Muller transform.
    #[inline(always)]
    pub fn normal(&mut self) -> Lanes<S> {
        if let Some(spare) = self.spare_normal.take() {
            return spare;
        }
        let radius = (self.uniform().ln() * -2.0).sqrt();
        let (sine, cosine) = self.uniform().sin_cos_of_turns();
        self.spare_normal = Some(radius * sine);
        radius * cosine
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
    use std::f64::consts::TAU;

    use super::*;
    use crate::special::{Side, normal_tail};
    use crate::vectorize;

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
    fn normals_follow_their_law_and_are_uncorrelated() {
        let mut draws = Vec::new();
        vectorize!(simd => {
            let mut rng = LaneRng::new(simd, mix(1));
            for _ in 0..100_000 {
                draws.extend(rng.normal().pack());
            }
        });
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
