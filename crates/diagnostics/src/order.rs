//! Sorting, quantiles and normal scores.

use std::f64::consts::SQRT_2;
use std::hint::select_unpredictable;

use posterity_math::sums::range;
use statrs::function::erf::erfc_inv;

/// A value and its position before sorting.
pub(crate) type Entry = (f64, usize);

/// Sorts finite values whose differences do not overflow, and keeps its buffers.
#[derive(Default)]
pub(crate) struct Sorter {
    keys: Vec<u64>,
    spare: Vec<u64>,
    counts: [Vec<u32>; 2],
}

impl Sorter {
    /// Two counting passes order the values by their place on a grid that is much finer than their
    /// spacing. The few that share a cell are then compared.
    pub fn sort(&mut self, values: &[f64], sorted: &mut Vec<Entry>) {
        const POSITION_BITS: u32 = 32;
        let by_value = |a: &Entry, b: &Entry| a.0.total_cmp(&b.0);
        sorted.clear();
        if values.len() < 64 || u32::try_from(values.len()).is_err() {
            sorted.extend(values.iter().copied().zip(0..));
            return sorted.sort_unstable_by(by_value);
        }
        let bits = (values.len().ilog2() / 2 + 5).min(15);
        let digit = |key: u64, pass: u32| {
            (key >> (POSITION_BITS + pass * bits)) as usize & ((1 << bits) - 1)
        };
        let (low, high) = range(values);
        let cells = f64::from((1 << (2 * bits)) - 1) / (high - low);
        self.keys.clear();
        self.keys.extend(values.iter().enumerate().map(|(position, value)| {
            u64::from(((value - low) * cells) as u32) << POSITION_BITS | position as u64
        }));
        self.spare.resize(values.len(), 0);
        for counts in &mut self.counts {
            counts.clear();
            counts.resize(1 << bits, 0);
        }
        let [fine, coarse] = &mut self.counts;
        for &key in &self.keys {
            fine[digit(key, 0)] += 1;
            coarse[digit(key, 1)] += 1;
        }
        for (pass, counts) in (0..).zip(&mut self.counts) {
            let mut start = 0;
            for count in counts.iter_mut() {
                start += std::mem::replace(count, start);
            }
            for &key in &self.keys {
                let next = &mut counts[digit(key, pass)];
                self.spare[*next as usize] = key;
                *next += 1;
            }
            std::mem::swap(&mut self.keys, &mut self.spare);
        }
        sorted.extend(self.keys.iter().map(|&key| key as u32 as usize).map(|at| (values[at], at)));
        let mut at = 1;
        while at < sorted.len() {
            if sorted[at].0 < sorted[at - 1].0 {
                let cell = self.keys[at] >> POSITION_BITS;
                let shares = |key: &&u64| *key >> POSITION_BITS == cell;
                let start = at - self.keys[..at].iter().rev().take_while(shares).count();
                at += self.keys[at..].iter().take_while(shares).count();
                sorted[start..at].sort_unstable_by(by_value);
            }
            at += 1;
        }
    }
}

/// The quantile of sorted values, interpolated linearly (Hyndman and Fan's type 7).
pub(crate) fn quantile(sorted: &[Entry], probability: f64) -> f64 {
    let place = probability * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[place as usize].0, sorted[place.ceil() as usize].0);
    below + place.fract() * (above - below)
}

/// Writes the distances of an even number of `sorted` values from their median to `folded`, in ascending order.
pub(crate) fn fold(sorted: &[Entry], folded: &mut Vec<Entry>) {
    let count = sorted.len();
    let median = (sorted[(count - 1) / 2].0 + sorted[count / 2].0) / 2.0;
    folded.resize(count, (0.0, 0));
    let entry = |at: usize| ((sorted[at].0 - median).abs(), sorted[at].1);
    // Two merges, one inwards from the ends and one outwards from the middle, overlap their waits.
    let (mut low, mut high) = (0, count - 1);
    let (mut left, mut right) = (count / 2, count / 2);
    let (near, far) = folded.split_at_mut(count / 2);
    for (near, far) in near.iter_mut().zip(far.iter_mut().rev()) {
        let takes_low = median - sorted[low].0 > sorted[high].0 - median;
        *far = entry(select_unpredictable(takes_low, low, high));
        low += usize::from(takes_low);
        high -= usize::from(!takes_low);
        let takes_left = median - sorted[left - 1].0 <= sorted[right].0 - median;
        *near = entry(select_unpredictable(takes_left, left - 1, right));
        left -= usize::from(takes_left);
        right += usize::from(!takes_left);
    }
}

/// Blom's normal scores of ranks, kept for the next variable with as many draws.
#[derive(Default)]
pub(crate) struct NormalScores(Vec<f64>);

impl NormalScores {
    /// Writes each entry's score to its position of `scores`. Ties share their mean rank.
    pub fn assign(&mut self, sorted: &[Entry], scores: &mut [f64]) {
        let count = sorted.len();
        let score = |rank: f64| -SQRT_2 * erfc_inv(2.0 * (rank + 0.625) / (count as f64 + 0.25));
        if self.0.len() != count {
            self.0 = vec![0.0; count];
            for rank in 0..count / 2 {
                self.0[rank] = score(rank as f64);
                self.0[count - 1 - rank] = -self.0[rank];
            }
        }
        let mut first = 0;
        for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
            let middle = first + ties.len() / 2;
            let shared =
                if ties.len() % 2 == 1 { self.0[middle] } else { score(middle as f64 - 0.5) };
            for &(_, position) in ties {
                scores[position] = shared;
            }
            first += ties.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use posterity_core::ChainRng;
    use rand::RngExt;

    use super::*;

    #[test]
    fn folding_keeps_every_draw_once_among_ties() {
        let (mut rng, mut sorted, mut folded) = (ChainRng::new(2, 0), Vec::new(), Vec::new());
        for round in 1..2000 {
            let values: Vec<f64> =
                (0..2 + 2 * (round % 9)).map(|_| rng.random_range(-2..round % 5).into()).collect();
            Sorter::default().sort(&values, &mut sorted);
            fold(&sorted, &mut folded);
            assert!(folded.is_sorted_by_key(|entry| entry.0));
            folded.sort_by_key(|entry| entry.1);
            assert!(folded.iter().map(|entry| entry.1).eq(0..values.len()), "{values:?}");
        }
    }

    #[test]
    fn sorting_agrees_with_the_standard_library_on_any_spread() {
        let (mut rng, mut sorter, mut sorted) =
            (ChainRng::new(1, 0), Sorter::default(), Vec::new());
        let shapes: [fn(f64) -> f64; 5] = [
            |u| u,
            |u| (3.1 * u - 1.55).tan(),
            |u| (-300.0 * u).exp(),
            |u| (5.0 * u).floor(),
            |_| 0.1,
        ];
        for (shape, count) in shapes.iter().flat_map(|f| [1, 63, 64, 1001, 20_000].map(|n| (f, n)))
        {
            let mut values: Vec<f64> = (0..count).map(|_| shape(rng.random())).collect();
            sorter.sort(&values, &mut sorted);
            assert!(sorted.iter().all(|&(value, position)| values[position] == value));
            values.sort_by(f64::total_cmp);
            assert!(sorted.iter().map(|entry| entry.0).eq(values));
        }
    }
}
