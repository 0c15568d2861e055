//! Measures how the rest of the model acts on each element of a hierarchy.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Conditional, Hierarchy};
use crate::program::Machine;

/// At most this many of the recent points are probed.
const MOST_PROBES: usize = 32;
/// How many of its own standard deviations the data may pull an element from its prior.
const LARGEST_PULL: f64 = 6.0;

/// What choosing q and b needs of a model.
pub(crate) struct Recentring<'a> {
    pub hierarchies: &'a [Hierarchy],
    /// Computes the three nodes of each hierarchy.
    pub nodes: &'a mut Machine,
    /// Computes the gradient with respect to each hierarchy's nudges.
    pub slopes: &'a mut Machine,
    pub tuning: &'a [f64],
}

impl Recentring<'_> {
    /// Better tuning for the region of `points`, and those points in its coordinates.
    pub fn improve(&mut self, points: &[f64], dim: usize) -> Option<(Vec<f64>, Vec<f64>)> {
        let count = points.len() / dim;
        let rounds = 1 << count.min(MOST_PROBES).ilog2();
        let probes: Vec<&[f64]> =
            points.rchunks(dim).step_by(count / rounds).take(rounds).collect();
        let mut tuning = self.tuning.to_vec();
        for (index, hierarchy) in self.hierarchies.iter().enumerate() {
            self.measure(index, &probes, &mut tuning[hierarchy.tuning.clone()]);
        }
        let mut moved = points.to_vec();
        for point in moved.chunks_mut(dim) {
            self.nodes.run(point);
            for (index, hierarchy) in self.hierarchies.iter().enumerate() {
                let (precisions, slopes) =
                    tuning[hierarchy.tuning.clone()].split_at(hierarchy.position.len());
                for ((i, score), [location, scale, deviation]) in point[hierarchy.position.clone()]
                    .iter_mut()
                    .enumerate()
                    .zip(self.elements(index))
                {
                    *score = Conditional::new(location, scale, precisions[i], slopes[i])
                        .score(deviation);
                }
            }
        }
        moved.iter().chain(&tuning).all(|value| value.is_finite()).then_some((tuning, moved))
    }

    /// μ, σ and θ - μ of each element, at the point that was run last.
    fn elements(&self, hierarchy: usize) -> impl Iterator<Item = [f64; 3]> {
        let outputs: [&[f64]; 3] = std::array::from_fn(|k| self.nodes.output(3 * hierarchy + k));
        (0..outputs[2].len()).map(move |i| outputs.map(|values| values[i.min(values.len() - 1)]))
    }

    /// Replaces one hierarchy's q and b with their means over `probes`.
    fn measure(&mut self, index: usize, probes: &[&[f64]], tuning: &mut [f64]) {
        let hierarchy = &self.hierarchies[index];
        let (len, share) = (hierarchy.position.len(), 1.0 / probes.len() as f64);
        let (precisions, slopes) = tuning.split_at_mut(len);
        let mut means = vec![Means::default(); len];
        let mut nudged = self.tuning.to_vec();
        for (round, point) in probes.iter().enumerate() {
            self.nodes.run(point);
            let width = |([_, scale, _], &precision): ([f64; 3], _)| {
                Conditional::new(0.0, scale, precision, 0.0).width
            };
            let step =
                1e-4 * self.elements(index).zip(&*precisions).map(width).sum::<f64>() / len as f64;
            // All elements move at once. Their signs are rows of a Hadamard matrix, scrambled, so
            // that their effects on one another cancel over the rounds.
            let odd =
                |i: usize| (i & round).count_ones() + FxBuildHasher.hash_one(i * i).count_ones();
            let nudge = |i: usize| if odd(i).is_multiple_of(2) { step } else { -step };
            self.slopes.run(point);
            let before = self.slopes.output(index).to_vec();
            nudged[hierarchy.nudges()]
                .iter_mut()
                .enumerate()
                .for_each(|(i, place)| *place = nudge(i));
            self.slopes.tune(&nudged);
            self.slopes.run(point);
            self.slopes.tune(self.tuning);
            for ((i, mean), [location, scale, deviation]) in
                means.iter_mut().enumerate().zip(self.elements(index))
            {
                mean.precision += share * (before[i] - self.slopes.output(index)[i]) / nudge(i);
                mean.slope += share * before[i];
                mean.location += share * location;
                mean.variance += share * scale * scale;
                mean.deviation += share * deviation;
            }
        }
        for (i, mean) in means.iter().enumerate() {
            let precision = mean.precision.max(0.0);
            let limit = LARGEST_PULL * (precision * (1.0 + precision * mean.variance)).sqrt();
            precisions[i] = precision;
            slopes[i] = precision * mean.location
                + (mean.slope + precision * mean.deviation).max(-limit).min(limit);
        }
    }
}

#[derive(Clone, Default)]
struct Means {
    precision: f64,
    slope: f64,
    location: f64,
    variance: f64,
    deviation: f64,
}
