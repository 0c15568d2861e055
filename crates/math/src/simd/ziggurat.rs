//! Exact normal draws from random words (Marsaglia and Tsang, 2000).
//!
//! Layers of equal area cover the bell. A word's low bits choose a layer, and its high bits a
//! point across it. Nearly every point is also within the layer above, and so under the bell.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2};
use std::hint::black_box;
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u64x8};

use super::elementary::from_bits;
use super::random::SplitMix;
use super::{LANES, Lanes, Pack};

/// So many that only one pack in fifty has a lane to settle, and few enough for the first cache.
const LAYERS: usize = 2048;

/// Where the lowest layer gives way to the tail. With this value the highest ends at the peak.
const TAIL: f64 = 4.216_370_409_511_896;

#[derive(Debug)]
pub(super) struct Ziggurat {
    /// Half the width of each layer, from the lowest, which is stretched to stand for the tail.
    edges: [f64; LAYERS + 1],
    /// The height of each layer's floor.
    floors: [f64; LAYERS + 1],
}

pub(super) static ZIGGURAT: LazyLock<Ziggurat> = LazyLock::new(|| {
    let area = TAIL * bell(TAIL) + FRAC_PI_2.sqrt() * libm::erfc(TAIL * FRAC_1_SQRT_2);
    let (mut edges, mut floors) = ([0.0; LAYERS + 1], [1.0; LAYERS + 1]);
    (edges[0], floors[0]) = (area / bell(TAIL), 0.0);
    for layer in 1..LAYERS {
        floors[layer] = floors[layer - 1] + area / edges[layer - 1];
        edges[layer] = (-2.0 * floors[layer].ln()).sqrt();
    }
    Ziggurat { edges, floors }
});

fn bell(x: f64) -> f64 {
    (-0.5 * x * x).exp()
}

impl Ziggurat {
    /// Replaces each word of `pack`, which holds their bits, by a standard normal draw.
    #[inline(always)]
    pub fn words_to_normals<S: Simd>(&self, simd: S, pack: &mut Pack, spare: &mut SplitMix) {
        let words = u64x8::load_array(simd, pack.map(f64::to_bits));
        let mut pairs = [[0.0; 2]; LANES];
        // The hint has each word read from memory again, which is quicker than out of a vector.
        for (pair, word) in pairs.iter_mut().zip(black_box(&*pack)) {
            pair.copy_from_slice(&self.edges[word.to_bits() as usize % LAYERS..][..2]);
        }
        let (low, high) = pairs.as_flattened().split_at(LANES);
        let (edges, edges_above) =
            f64x8::from_slice(simd, low).deinterleave(f64x8::from_slice(simd, high));
        let points = (from_bits((words >> 12) | 2f64.to_bits()) - 3.0) * Lanes(edges);
        let is_inside = points.0.abs().simd_lt(edges_above);
        if is_inside.all_true() {
            *pack = points.pack();
        } else {
            self.settle(pack, points.pack(), (!is_inside).to_bitmask(), spare);
        }
    }

    /// Replaces `words` by `points`, finishing the draws whose bits are set in `doubtful`.
    #[cold]
    #[inline(never)]
    fn settle(&self, words: &mut Pack, mut points: Pack, mut doubtful: u64, spare: &mut SplitMix) {
        while doubtful != 0 {
            let lane = doubtful.trailing_zeros() as usize;
            points[lane] = self.normal(words[lane].to_bits(), spare);
            doubtful &= doubtful - 1;
        }
        *words = points;
    }

    /// The draw that starts with `word`, and takes any more that it needs from `spare`.
    #[inline(always)]
    fn normal(&self, mut word: u64, spare: &mut SplitMix) -> f64 {
        loop {
            let layer = word as usize % LAYERS;
            let x = (f64::from_bits((word >> 12) | 2f64.to_bits()) - 3.0) * self.edges[layer];
            if x.abs() < self.edges[layer + 1] {
                return x;
            }
            if layer == 0 {
                return tail(spare).copysign(x);
            }
            let (floor, ceiling) = (self.floors[layer], self.floors[layer + 1]);
            if floor + spare.uniform() * (ceiling - floor) < bell(x) {
                return x;
            }
            word = spare.word();
        }
    }
}

/// A normal draw beyond [`TAIL`], by rejection from an exponential.
fn tail(spare: &mut SplitMix) -> f64 {
    loop {
        let excess = -spare.uniform().ln() / TAIL;
        if spare.uniform() < bell(excess) {
            return TAIL + excess;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::special::{Side, normal_tail};
    use crate::vectorize;

    #[test]
    fn the_layers_have_equal_areas_up_to_the_peak() {
        let Ziggurat { edges, floors } = &*ZIGGURAT;
        let area = |layer: usize| edges[layer] * (floors[layer + 1] - floors[layer]);
        assert!((1..LAYERS).all(|layer| (area(layer) / area(0) - 1.0).abs() < 1e-10));
        assert!((edges[1] - TAIL).abs() < 1e-14);
    }

    #[test]
    fn vectors_give_the_draws_of_single_words() {
        let (mut source, mut spares) = (SplitMix(1), [SplitMix(2), SplitMix(2)]);
        for _ in 0..5000 {
            let words: [u64; LANES] = std::array::from_fn(|_| source.word());
            let mut pack = words.map(f64::from_bits);
            vectorize!(simd => ZIGGURAT.words_to_normals(simd, &mut pack, &mut spares[0]));
            assert_eq!(pack, words.map(|word| ZIGGURAT.normal(word, &mut spares[1])));
        }
    }

    #[test]
    fn the_tail_follows_the_normal_law() {
        let spare = &mut SplitMix(1);
        let draws: Vec<f64> = (0..200_000).map(|_| tail(spare)).collect();
        let above = |z| normal_tail(z).probability(Side::Upper);
        for z in [4.3, 4.5, 5.0, 5.7] {
            let expected = above(z) / above(TAIL) * draws.len() as f64;
            let count = draws.iter().filter(|&&x| x > z).count() as f64;
            assert!((count - expected).abs() < 4.5 * expected.sqrt(), "{count} for {expected}");
        }
    }
}
