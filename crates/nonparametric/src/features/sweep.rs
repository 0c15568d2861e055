//! One pass over the rows, each of which draws its features and missing values given all others.

use posterity_core::{ChainRng, Result};
use posterity_distributions::Normal;
use posterity_math::simd::{LANES, LaneRng};
use posterity_math::{Real, vectorize};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::screen::{Screen, Standing};
use super::weights::{Weights, ln_density};
use super::{Design, FeaturePoint, LatentFeatures};
use crate::buffet::{ones, poisson};

/// Each row is offered a Poisson number of features of its own, with at least this mean. Under the
/// prior's, an outlier among many rows would wait thousands of sweeps for one.
const LEAST_OFFER: f64 = 0.03;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Choice {
    Random,
    /// No feature is born, and a missing value is given its mean.
    Likeliest,
}

struct Sweep<'a> {
    design: &'a Design,
    weights: Weights,
    columns: Vec<Vec<bool>>,
    /// For each column of the design, how many rows have it, any row at hand aside. Where that is
    /// none, the column is free for a new feature.
    counts: Vec<usize>,
    /// Zero where the row at hand misses a value.
    precisions: Vec<f64>,
    observed: usize,
    /// The missing values still to come, and where they are.
    imputed: &'a mut [f64],
    missing: &'a [(usize, usize)],
    /// For each feature that is still to be proposed, its row, in descending order.
    births: Vec<usize>,
    screen: Screen,
    order: Vec<usize>,
    /// For each feature of a row's own.
    ln_prior_over_offer: f64,
    ratio: f64,
    choice: Choice,
    rng: &'a mut ChainRng,
}

/// `design` is that of `point`, whose own features are ignored and then replaced.
pub(super) fn sweep(
    model: &LatentFeatures,
    point: &mut FeaturePoint,
    design: &Design,
    choice: Choice,
    rng: &mut ChainRng,
) -> Result<()> {
    let (rows, precisions) = (model.rows(), point.precisions());
    let rate = point.concentration / rows as f64;
    let offered = if choice == Choice::Random { rate.max(LEAST_OFFER) } else { 1.0 };
    let proposed = if choice == Choice::Random { poisson(offered * rows as f64, rng) } else { 0 };
    let mut births: Vec<usize> = (0..proposed).map(|_| rng.random_range(0..rows)).collect();
    births.sort_unstable_by(|a, b| b.cmp(a));
    let key = (choice == Choice::Random).then(|| rng.next_u64());
    let mut sweep = Sweep {
        design,
        weights: design.fit(point.weight_ratio)?.weights(),
        columns: design.columns.iter().map(|column| column.to_vec()).collect(),
        counts: design.columns.iter().map(|column| ones(column)).collect(),
        precisions: precisions.clone(),
        observed: 0,
        imputed: &mut point.imputed,
        missing: &model.missing,
        births,
        screen: Screen::default(),
        order: Vec::new(),
        ln_prior_over_offer: rate.ln() - offered.ln(),
        ratio: point.weight_ratio,
        choice,
        rng,
    };
    let (values, normal, mut first) = (&design.by_columns(), Normal::new(0.0, 1.0)?, 0);
    vectorize!(simd => {
        let mut lanes = key.map(#[inline(always)] |key| LaneRng::new(simd, key));
        while first < rows {
            let Sweep { weights, columns, counts, missing, births, screen, .. } = &mut sweep;
            let standing = Standing { weights, columns, counts, values, precisions: &precisions };
            let due = missing.first().map_or(rows, |gap| gap.0).min(*births.last().unwrap_or(&rows));
            let lane = screen.unchanged(simd, &standing, first, &mut lanes).min(due - first);
            first += lane;
            if lane < LANES && first < rows {
                sweep.visit(first, lane, &precisions, normal);
                first += 1;
            }
        }
    });
    let kept = sweep.columns.into_iter().zip(sweep.counts).skip(1).filter(|(_, count)| *count > 0);
    point.features = kept.map(|(column, _)| column).collect();
    Ok(())
}

impl Sweep<'_> {
    /// Updates `row`, whose random numbers are in `lane` of the screen.
    #[inline(never)]
    fn visit(&mut self, row: usize, lane: usize, precisions: &[f64], normal: Normal) {
        let count = self.missing.iter().take_while(|gap| gap.0 == row).count();
        let gaps = self.missing.split_off(..count).expect("they were counted");
        let imputed = self.imputed.split_off_mut(..count).expect("one for each gap");
        self.precisions.copy_from_slice(precisions);
        gaps.iter().for_each(|&(_, j)| self.precisions[j] = 0.0);
        self.observed = precisions.len() - count;

        self.weights.take(self.design.values.row(row).iter().copied(), |k| self.columns[k][row]);
        self.count(false);
        let here = self.draw_features(lane);
        let wanted = std::iter::from_fn(|| self.births.pop_if(|due| *due == row)).count();
        self.replace_own_features(wanted, here);
        for (&(_, j), imputed) in gaps.iter().zip(imputed) {
            let sd = (self.weights.spread / precisions[j]).sqrt();
            let residual =
                if self.choice == Choice::Random { sd * self.rng.sample(normal) } else { 0.0 };
            *imputed += residual - std::mem::replace(&mut self.weights.residual[j], residual);
        }
        self.count(true);
        self.columns.resize_with(self.counts.len(), || vec![false; self.design.rows()]);
        self.columns.iter_mut().zip(&self.weights.has).for_each(|(column, &has)| column[row] = has);
    }

    /// Takes in the row at hand, or gives it back.
    fn count(&mut self, is_in: bool) {
        self.weights.count(if is_in { 1.0 } else { -1.0 });
        for (count, _) in self.counts.iter_mut().zip(&self.weights.has).filter(|(_, has)| **has) {
            *count = if is_in { *count + 1 } else { *count - 1 };
        }
    }

    /// Draws the features that other rows have, and returns the row's log density afterwards.
    fn draw_features(&mut self, lane: usize) -> f64 {
        // New features stand last, so a fixed order would depend on the chain's past and be biased.
        self.order.clear();
        self.order.extend((1..self.counts.len()).filter(|&k| self.counts[k] > 0));
        self.order.shuffle(self.rng);
        let mut here = ln_density(self.weights.misfit(None, &self.precisions), self.observed);
        for &k in &self.order {
            let there = ln_density(self.weights.misfit(Some(k), &self.precisions), self.observed);
            let odds = self.counts[k] as f64 / (self.design.rows() - self.counts[k]) as f64;
            let (against, uniform) = (
                if self.weights.has[k] { odds } else { odds.recip() },
                self.screen.uniforms[k][lane],
            );
            if Real::ln(against * uniform / uniform.complement()) < there - here {
                self.weights.flip(k);
                here = there;
            }
        }
        here
    }

    /// Proposes that the row has `wanted` features that no other has. Their weights are unknown, so
    /// each only adds to its variance.
    fn replace_own_features(&mut self, wanted: usize, here: f64) {
        let is_own = |&k: &usize| self.counts[k] == 0 && self.weights.has[k];
        let own = (1..self.counts.len()).filter(is_own).count();
        if wanted == own {
            return;
        }
        let (spread, squares) = self.weights.misfit(None, &self.precisions);
        let more = wanted as f64 - own as f64;
        let there = ln_density((spread + more * self.ratio, squares), self.observed);
        let bar = if self.choice == Choice::Random { self.rng.random::<f64>().ln() } else { 0.0 };
        if bar >= there - here + more * self.ln_prior_over_offer {
            return;
        }
        while self.counts.iter().filter(|&&count| count == 0).count() < wanted {
            self.weights.grow(self.ratio);
            self.counts.push(0);
        }
        for (place, k) in (1..self.counts.len()).filter(|&k| self.counts[k] == 0).enumerate() {
            if self.weights.has[k] != (place < wanted) {
                self.weights.flip(k);
            }
        }
    }
}
