//! k-means from k-means++ seeds, to start a mixture.

use ndarray::ArrayView2;
use posterity_core::rand::{Rng, RngExt};

use crate::simd::{Buffer, LANES, Lanes, Pack, Simd};
use crate::{Real, vectorize};

const MOST_ROUNDS: usize = 30;

/// Rows to be clustered. Each column is scaled to the same spread, so its unit does not matter.
#[derive(Clone, Debug)]
pub struct KMeans {
    dim: usize,
    /// For each pack of rows, a pack of each column.
    packs: Buffer,
    weights: Buffer,
}

impl KMeans {
    /// Takes finite rows and, if they are not all 1, their weights, one for each row.
    pub fn new(data: ArrayView2<f64>, weights: Option<&[f64]>) -> Self {
        let (rows, dim) = data.dim();
        let weights = weights.map_or_else(|| Buffer::from(&vec![1.0; rows][..]), Buffer::from);
        let total: f64 = weights.iter().sum();
        let mut packs = Buffer::zeros(rows.next_multiple_of(LANES) * dim.max(1));
        for (j, column) in data.columns().into_iter().enumerate() {
            let column = column.to_vec();
            let pairs = || column.iter().zip(&*weights).map(|(x, weight)| (x, weight / total));
            let mean: f64 = pairs().map(|(x, share)| share * x).sum();
            let reach = column.iter().fold(f64::MIN_POSITIVE, |most, x| most.max((x - mean).abs()));
            let variance: f64 =
                pairs().map(|(x, share)| share * ((x - mean) / reach).powi(2)).sum();
            let sd = (reach * variance.sqrt()).max(f64::MIN_POSITIVE);
            for (i, x) in column.iter().enumerate() {
                packs[(i / LANES * dim + j) * LANES + i % LANES] = (x - mean) / sd;
            }
        }
        Self { dim: dim.max(1), packs, weights }
    }

    /// The cluster of each row, numbered from 0 without gaps. There are fewer than `count` clusters
    /// if there are fewer distinct rows of positive weight.
    pub fn labels(&self, count: usize, rng: &mut (impl Rng + ?Sized)) -> Vec<usize> {
        let mut centres = self.seeds(count, &mut || rng.random());
        let mut labels = self.nearest(&centres);
        let (mut sizes, _) = self.totals(&labels, centres.len());
        for _ in 0..MOST_ROUNDS {
            let (_, sums) = self.totals(&labels, centres.len());
            for ((centre, sum), size) in centres.iter_mut().zip(sums).zip(&sizes) {
                *centre = sum.iter().map(|sum| sum / size).collect();
            }
            let next = self.nearest(&centres);
            sizes.fill(0.0);
            next.iter().zip(&*self.weights).for_each(|(&label, weight)| sizes[label] += weight);
            if sizes.contains(&0.0) {
                break;
            }
            let changes = labels.iter().zip(&next).filter(|(old, new)| old != new).count();
            labels = next;
            if changes * 500 < labels.len() {
                break;
            }
        }
        labels
    }

    fn row(&self, i: usize) -> impl Iterator<Item = f64> {
        self.packs.packs()[i / LANES * self.dim..][..self.dim]
            .iter()
            .map(move |pack| pack[i % LANES])
    }

    /// The weight of each cluster, and the weighted sum of its rows.
    fn totals(&self, labels: &[usize], count: usize) -> (Vec<f64>, Vec<Vec<f64>>) {
        let (mut sizes, mut sums) = (vec![0.0; count], vec![vec![0.0; self.dim]; count]);
        for (i, (&label, weight)) in
            labels.iter().zip(&*self.weights).enumerate().filter(|_| count > 0)
        {
            sizes[label] += weight;
            sums[label].iter_mut().zip(self.row(i)).for_each(|(sum, x)| *sum += weight * x);
        }
        (sizes, sums)
    }

    /// Each seed is the best of a few rows drawn in proportion to their weighted squared distance
    /// from the seeds so far (Arthur and Vassilvitskii, 2007).
    fn seeds(&self, count: usize, uniform: &mut dyn FnMut() -> f64) -> Vec<Vec<f64>> {
        let trials = 2 + (count as f64).ln() as usize;
        let (mut seeds, mut odds) = (Vec::new(), self.weights.clone());
        let (mut trial, mut best) = (odds.clone(), odds.clone());
        let mut total: f64 = odds.iter().sum();
        while seeds.len() < count && total > 0.0 {
            let (mut least, mut seed) = (f64::INFINITY, Vec::new());
            for _ in 0..if seeds.is_empty() { 1 } else { trials } {
                let mut left = uniform() * total;
                let reached = odds.iter().position(|odds| {
                    left -= odds;
                    left < 0.0
                });
                let row = reached.or_else(|| odds.iter().rposition(|&odds| odds > 0.0));
                let candidate: Vec<f64> = self.row(row.unwrap_or(0)).collect();
                let earlier = (!seeds.is_empty()).then_some(&odds);
                let potential = self.odds_with(&candidate, earlier, &mut trial);
                if potential < least || seed.is_empty() {
                    (least, seed) = (potential, candidate);
                    std::mem::swap(&mut trial, &mut best);
                }
            }
            std::mem::swap(&mut odds, &mut best);
            total = least;
            seeds.push(seed);
        }
        seeds
    }

    /// Writes the lesser of `earlier` and each weighted squared distance, and returns their sum.
    fn odds_with(&self, centre: &[f64], earlier: Option<&Buffer>, odds: &mut Buffer) -> f64 {
        vectorize!(simd => {
            let mut total = Lanes::splat(simd, 0.0);
            for (at, rows) in self.packs.packs().chunks(self.dim).enumerate() {
                let mut new = distance(simd, rows, centre) * Lanes::new(simd, self.weights.packs()[at]);
                if let Some(earlier) = earlier {
                    let old = Lanes::new(simd, earlier.packs()[at]);
                    new = (new - old).if_positive(old, new);
                }
                odds.packs_mut()[at] = new.pack();
                total = total + new;
            }
            total.sum()
        })
    }

    fn nearest(&self, centres: &[Vec<f64>]) -> Vec<usize> {
        let mut labels = Vec::with_capacity(self.weights.len() + LANES);
        vectorize!(simd => for rows in self.packs.packs().chunks(self.dim) {
            let (mut least, mut label) = (Lanes::splat(simd, f64::MAX), Lanes::splat(simd, 0.0));
            for (k, centre) in centres.iter().enumerate() {
                let new = distance(simd, rows, centre);
                label = (least - new).if_positive(label.constant(k as f64), label);
                least = (least - new).if_positive(new, least);
            }
            labels.extend(label.pack().map(|label| label as usize));
        });
        labels.truncate(self.weights.len());
        labels
    }
}

#[inline(always)]
fn distance<S: Simd>(simd: S, rows: &[Pack], centre: &[f64]) -> Lanes<S> {
    let mut sum = Lanes::splat(simd, 0.0);
    for (column, &centre) in rows.iter().zip(centre) {
        let gap = Lanes::new(simd, *column) - centre;
        sum = gap.times_plus(gap, sum);
    }
    sum
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};
    use posterity_core::ChainRng;

    use super::*;

    #[test]
    fn separate_groups_are_found_in_any_units() {
        let data = Array2::from_shape_fn((61, 2), |(i, j)| {
            let centre = [[0.0, 0.0], [10.0, 0.0], [0.0, 10.0]][i % 3][j];
            (centre + ((i * i + j) as f64).sin()) * [1e-200, 1e200][j]
        });
        for mut rng in ChainRng::streams(1).take(10) {
            let labels = KMeans::new(data.view(), None).labels(3, &mut rng);
            assert!((0..61).all(|i| labels[i] == labels[i % 3]));
            assert_eq!(labels[..3].iter().map(|label| 1 << label).sum::<u32>(), 7);
        }
    }

    #[test]
    fn ties_and_rows_without_weight_make_no_cluster() {
        let data = array![[1.0], [1.0], [2.0], [2.0], [9.0]];
        let kmeans = KMeans::new(data.view(), Some(&[1.0, 1.0, 1.0, 1.0, 0.0]));
        let labels = kmeans.labels(4, &mut ChainRng::new(1, 0));
        assert!(labels == [0, 0, 1, 1, 1] || labels == [1, 1, 0, 0, 0]);
    }
}
