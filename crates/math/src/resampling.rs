//! Resampling: drawing equally weighted indices from weighted ones.
//!
//! ```
//! use posterity_core::ChainRng;
//! use posterity_math::resampling::Resampling;
//!
//! let ln_weights = [-1000.0, f64::NEG_INFINITY, -1000.0];
//! let chosen = Resampling::Systematic.draw(&ln_weights, 4, &mut ChainRng::new(1, 0))?;
//! assert_eq!(chosen, [0, 0, 2, 2]);
//! # Ok::<(), posterity_core::Error>(())
//! ```

use std::hint::select_unpredictable;

use posterity_core::rand::Rng;
use posterity_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::simd::{LANES, LaneRng};
use crate::{Real, vectorize};

/// A resampling scheme. Under each, an index is drawn as often as its weight says, on average.
/// Indices come out in ascending order, and one without weight never does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Resampling {
    /// Evenly spaced points with one random offset: the fastest, and usually the least noisy.
    #[default]
    Systematic,
    /// One independent point in each of as many equal strata.
    Stratified,
    /// The whole part of each expected count, and the rest multinomially.
    Residual,
    /// Independent draws.
    Multinomial,
}

impl Resampling {
    /// Every scheme.
    pub const ALL: [Self; 4] =
        [Self::Systematic, Self::Stratified, Self::Residual, Self::Multinomial];

    /// Draws `count` indices of `ln_weights`, which need not be normalised. A weight that is NaN
    /// or infinite is an error, and so are weights that are all zero.
    pub fn draw(self, ln_weights: &[f64], count: usize, rng: &mut impl Rng) -> Result<Vec<usize>> {
        if let Some(i) = ln_weights.iter().position(|ln| ln.is_nan() || *ln == f64::INFINITY) {
            let name = format!("the log weight of particle {}", i + 1);
            return Err(Error::out_of_range(name, ln_weights[i], "finite or -inf"));
        }
        let top = ln_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        if top == f64::NEG_INFINITY {
            return Err(Error::Numerical("no particle has any weight".into()));
        }
        let weights: Vec<f64> = ln_weights.iter().map(|ln| (ln - top).exp()).collect();
        let mut chosen = vec![0; count];
        self.fill(&weights, weights.iter().sum(), &mut chosen, &mut Vec::new(), rng);
        Ok(chosen)
    }

    /// The core of [`draw`](Self::draw), for a loop that checks its own weights and keeps its own
    /// memory. `weights` are not logarithms; they are finite, and `total` is their positive sum.
    pub fn fill(
        self,
        weights: &[f64],
        total: f64,
        chosen: &mut [usize],
        scratch: &mut Vec<f64>,
        rng: &mut impl Rng,
    ) {
        // Rounding may leave the last point beyond the sum; it then goes to the last with weight.
        let last = weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0);
        let (weights, count) = (&weights[..=last], chosen.len());
        let (scale, mut reached) = (count as f64 / total, 0.0);
        match self {
            Self::Systematic => systematic(weights, scale, chosen, rng.next_u64()),
            Self::Stratified => {
                uniforms(count + 1, scratch, rng);
                spread(weights, chosen, |weight| {
                    reached += weight * scale;
                    let whole = (reached as i64).min(count as i64);
                    whole as usize + usize::from(scratch[whole as usize] < reached - whole as f64)
                });
            }
            Self::Residual | Self::Multinomial => {
                let split = |weight: f64| {
                    let expected = weight * scale;
                    let whole = if self == Self::Residual { expected as i64 } else { 0 };
                    (whole as usize, expected - whole as f64)
                };
                let left = count.saturating_sub(weights.iter().map(|&w| split(w).0).sum());
                sorted_uniforms(left, scratch, rng);
                let (mut certain, mut passed) = (0, 0);
                spread(weights, chosen, |weight| {
                    let (whole, fraction) = split(weight);
                    (certain, reached) = (certain + whole, reached + fraction);
                    passed += scratch[passed..].iter().take_while(|&&at| at < reached).count();
                    certain + passed
                });
            }
        }
    }
}

/// Systematic resampling, where `scale` turns a weight into its expected count.
fn systematic(weights: &[f64], scale: f64, chosen: &mut [usize], word: u64) {
    // The running sum is in fixed point, which is quicker to add and to truncate. Adding `rounder`
    // to a count leaves it in the low bits, to about the last place of a sum of floats.
    vectorize!(_simd => {
        let whole_bits = (2 * chosen.len()).next_power_of_two().ilog2();
        let (rounder, places) = ((1u64 << whole_bits) as f64, 52 - whole_bits);
        let mut reached = word >> (64 - places);
        spread(weights, chosen, #[inline(always)] move |weight| {
            let expected = (weight * scale + rounder).to_bits().wrapping_sub(rounder.to_bits());
            reached = reached.wrapping_add(expected);
            (reached >> places) as usize
        });
    });
}

/// Gives each index its run of `chosen`. `end` takes each weight in turn and says where its run
/// ends. Marking the starts and then carrying them on needs no unpredictable branch.
#[inline(always)]
fn spread(weights: &[f64], chosen: &mut [usize], mut end: impl FnMut(f64) -> usize) {
    chosen.fill(0);
    let mut start = 0;
    let mut mark = |index: usize, end: usize| {
        if let Some(first) = chosen.get_mut(std::mem::replace(&mut start, end)) {
            *first = index;
        }
    };
    // By packs, so that the arithmetic of `end` can be done on vectors.
    let (packs, rest) = weights.as_chunks::<LANES>();
    for (first, pack) in (0..).step_by(LANES).zip(packs) {
        let mut ends = [0; LANES];
        for (to, &weight) in ends.iter_mut().zip(pack) {
            *to = end(weight);
        }
        for (lane, end) in ends.into_iter().enumerate() {
            mark(first + lane, end);
        }
    }
    for (index, &weight) in (packs.len() * LANES..).zip(rest) {
        mark(index, end(weight));
    }
    let mut latest = 0;
    for index in chosen {
        // Marks ascend, so this is their running maximum; but `max` would compile to a branch.
        latest = select_unpredictable(*index == 0, latest, *index);
        *index = latest;
    }
}

fn uniforms(count: usize, values: &mut Vec<f64>, rng: &mut impl Rng) {
    values.resize(count.next_multiple_of(LANES), 0.0);
    let key = rng.next_u64();
    vectorize!(simd => {
        let mut rng = LaneRng::new(simd, key);
        for pack in values.as_chunks_mut().0 {
            *pack = rng.uniform().pack();
        }
    });
}

/// `count` independent points between 0 and `count`, in order, from exponential spacings.
fn sorted_uniforms(count: usize, values: &mut Vec<f64>, rng: &mut impl Rng) {
    uniforms(count + 1, values, rng);
    vectorize!(simd => for pack in values.as_chunks_mut().0 {
        *pack = crate::simd::Lanes::new(simd, *pack).ln().pack();
    });
    let mut sum = 0.0;
    for value in &mut values[..=count] {
        sum -= *value;
        *value = sum;
    }
    values.truncate(count);
    let scale = count as f64 / sum;
    values.iter_mut().for_each(|value| *value *= scale);
}

#[cfg(test)]
mod tests {

    use posterity_core::ChainRng;
    use posterity_core::rand::{RngExt, TryRng};

    use super::*;

    struct Constant(u64);

    impl TryRng for Constant {
        type Error = !;

        fn try_next_u32(&mut self) -> Result<u32, !> {
            Ok(self.0 as u32)
        }

        fn try_next_u64(&mut self) -> Result<u64, !> {
            Ok(self.0)
        }

        fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), !> {
            bytes.fill(self.0 as u8);
            Ok(())
        }
    }

    #[test]
    fn extreme_uniforms_never_choose_a_weightless_index() {
        for (scheme, word) in Resampling::ALL.into_iter().flat_map(|s| [(s, 0), (s, u64::MAX)]) {
            for empty in [0, 4, 10] {
                let (mut weights, mut chosen) = ([0.1; 11], [0; 11]);
                weights[empty] = 0.0;
                scheme.fill(&weights, 1.0, &mut chosen, &mut Vec::new(), &mut Constant(word));
                assert!(chosen.iter().all(|&i| i != empty && i < 11), "{scheme:?} {chosen:?}");
            }
        }
    }

    #[test]
    fn systematic_counts_are_the_expected_ones_rounded_either_way() {
        let rng = &mut ChainRng::new(1, 0);
        for (length, count) in [(1, 1), (8, 64), (9, 3), (64, 63), (1001, 1024), (70_001, 300_000)]
        {
            let weights: Vec<f64> = (0..length).map(|_| rng.random::<f64>().powi(9)).collect();
            let (total, mut chosen) = (weights.iter().sum(), vec![0; count]);
            Resampling::Systematic.fill(&weights, total, &mut chosen, &mut Vec::new(), rng);
            let mut expected = 0.0;
            for (index, weight) in weights.iter().enumerate() {
                expected += weight / total * count as f64;
                let drawn = chosen.partition_point(|&i| i <= index);
                assert!((drawn as f64 - expected).abs() < 1.0, "{index} of {length}");
            }
        }
    }

    #[test]
    fn weights_that_are_nan_or_all_zero_are_errors() {
        let draw = |ln: &[f64]| Resampling::Systematic.draw(ln, 3, &mut ChainRng::new(1, 0));
        assert!(draw(&[0.0, f64::NAN, 0.0]).unwrap_err().to_string().contains("particle 2 is NaN"));
        assert!(draw(&[f64::NEG_INFINITY; 3]).is_err() && draw(&[]).is_err());
    }

    #[test]
    fn every_scheme_draws_in_proportion_to_the_weights() {
        const ROUNDS: usize = 20_000;
        let weights = [0.0, 0.31, 0.02, 0.0, 0.5, 0.17, 0.0];
        let rng = &mut ChainRng::new(1, 0);
        for (scheme, count) in Resampling::ALL.into_iter().flat_map(|s| [(s, 1), (s, 5), (s, 19)]) {
            let mut shares = [0.0; 7];
            for _ in 0..ROUNDS {
                let chosen = scheme.draw(&weights.map(f64::ln), count, rng).unwrap();
                assert!(chosen.is_sorted());
                chosen.iter().for_each(|&i| shares[i] += 1.0 / (ROUNDS * count) as f64);
            }
            for (share, weight) in shares.into_iter().zip(weights) {
                let error = (weight * (1.0 - weight) / (ROUNDS * count) as f64).sqrt();
                assert!((share - weight).abs() <= 4.5 * error, "{scheme:?} {count} {shares:?}");
            }
        }
    }
}
