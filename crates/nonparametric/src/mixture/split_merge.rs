//! Metropolis-Hastings moves that split one cluster or merge two, by sequential allocation (Dahl,
//! 2003).
//!
//! Clusters are chosen evenly, not through their rows, so small ones get as many proposals as large
//! ones. A merge takes its second cluster by how well that predicts a row of the first. Rows are allocated in growing rounds with the two sides' statistics held fixed in each,
//! which lets the family score them in batches.

use posterity_core::{BATCH, ChainRng, Error, Result, Warmup, check};
use posterity_distributions::Categorical;
use posterity_math::simd::Lanes;
use posterity_math::sums::ln_sum_exp;
use posterity_math::{Real, vectorize};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::{Clusters, Family, MixturePoint, Observations, STRANGERS};

pub(super) const DEFAULT_PROPOSALS: usize = 8;
const MOST_PROPOSALS: usize = 100_000;
/// Most merges are refused without a look at any row, so they can be tried more often than splits.
const SPLIT_SHARE: f64 = 0.25;
/// The power of a cluster's predictive weight in the choice of a partner. Below 1, it gives some
/// chance to more than the nearest.
const PULL: f64 = 0.5;
/// Up to this many rows are added to statistics one by one, and more are summarised first.
const FEW_ROWS: usize = 16;

pub(super) fn check(proposals: usize) -> Result<()> {
    check::count("`proposals`", proposals, ..=MOST_PROPOSALS)
}

/// With many rows, nearly every good split is accepted at the first try.
pub(super) fn warmup(rows: usize) -> usize {
    if rows > 5000 { 100 } else { 200 }
}

/// Makes `count` proposals, each of which leaves the posterior invariant.
pub(super) fn propose<F: Family>(
    data: &Observations<F::Obs>,
    point: &mut MixturePoint<F>,
    clusters: &mut Clusters<F>,
    count: usize,
    rng: &mut ChainRng,
) -> Result<()> {
    let mut moves = Moves { data, point, clusters, rng };
    (0..count).try_for_each(|_| match moves.rng.random_bool(SPLIT_SHARE) {
        true => moves.split(),
        false => moves.merge(Division::Proposed),
    })
}

/// Looks hard for the main mode, during the first half of warm-up. Its merges are not reversible:
/// two halves of one cluster are so unlikely to be proposed again that an exact move keeps them.
pub(super) fn search<F: Family>(
    data: &Observations<F::Obs>,
    point: &mut MixturePoint<F>,
    at: Warmup,
    rng: &mut ChainRng,
) -> Result<()> {
    if 2 * at.done > at.total {
        return Ok(());
    }
    let clusters = &mut Clusters::new(&point.family, data, &point.labels);
    let count = clusters.len();
    let mut moves = Moves { data, point, clusters, rng };
    (0..count).try_for_each(|_| moves.merge(Division::Ideal))?;
    (0..count.div_ceil(2)).try_for_each(|_| moves.split())
}

struct Moves<'a, F: Family> {
    data: &'a Observations<F::Obs>,
    point: &'a mut MixturePoint<F>,
    clusters: &'a mut Clusters<F>,
    rng: &'a mut ChainRng,
}

/// How a merge judges the chance of the division that it undoes.
#[derive(Clone, Copy)]
enum Division {
    /// As a split would propose it, which is exact.
    Proposed,
    /// As if the two clusters' parameters were known.
    Ideal,
}

/// Two clusters in the making.
struct Sides<F: Family> {
    members: [Vec<u32>; 2],
    stats: [F::Stats; 2],
    /// The log probability of the allocations so far.
    ln_probability: f64,
}

impl<F: Family> Moves<'_, F> {
    fn split(&mut self) -> Result<()> {
        let count = self.clusters.len();
        let k = self.rng.random_range(0..count);
        if self.clusters.members[k].len() < 2 || self.point.process.opening(count) == 0.0 {
            return Ok(());
        }
        let mut rows = self.clusters.members[k].clone();
        rows.shuffle(self.rng);
        let Sides { members, stats, ln_probability } =
            self.allocate(&rows, None, f64::NEG_INFINITY)?;
        let sizes = members.each_ref().map(Vec::len);
        let ln_ratio =
            self.ln_split_odds(&self.clusters.stats[k], stats.each_ref(), sizes, count)?;
        let mut ln_pulls = self.ln_pulls(rows[0], &self.clusters.stats, self.clusters.sizes())?;
        ln_pulls[k] = self.ln_pulls(rows[0], &stats[1..], [sizes[1]])?[0];
        let ln_partner = ln_pulls[k] - ln_sum_exp(&ln_pulls);
        if self.rng.random::<f64>().ln() < ln_ratio + ln_partner - ln_probability {
            self.clusters.remove(k, &mut self.point.labels);
            for (members, stats) in members.into_iter().zip(stats) {
                self.clusters.push(members, stats, &mut self.point.labels);
            }
        }
        Ok(())
    }

    fn merge(&mut self, division: Division) -> Result<()> {
        let count = self.clusters.len();
        if count < 2 {
            return Ok(());
        }
        let first = self.rng.random_range(0..count);
        let anchor = self.rng.random_range(0..self.clusters.members[first].len());
        let row = self.clusters.members[first][anchor];
        let mut ln_pulls = self.ln_pulls(row, &self.clusters.stats, self.clusters.sizes())?;
        ln_pulls[first] = f64::NEG_INFINITY;
        // There may be no other cluster that could hold the row.
        let Ok(partners) = Categorical::from_logits(&ln_pulls) else { return Ok(()) };
        let pair = [first, partners.draw_index(self.rng)];
        let stats = pair.map(|k| &self.clusters.stats[k]);
        let mut whole = stats[0].clone();
        self.point.family.merge(&mut whole, stats[1]);
        let sizes = pair.map(|k| self.clusters.members[k].len());
        let needed = self.rng.random::<f64>().ln()
            + self.ln_split_odds(&whole, stats, sizes, count - 1)?
            + partners.ln_probabilities()[pair[1]];
        let ln_division = match division {
            _ if needed >= 0.0 => return Ok(()),
            Division::Proposed => self.ln_reverse_split(pair, anchor, needed)?,
            Division::Ideal => self.ln_responsibilities(pair, needed)?,
        };
        if ln_division > needed {
            let labels = &mut self.point.labels;
            let mut members = self.clusters.remove(pair[0].max(pair[1]), labels);
            members.extend(self.clusters.remove(pair[0].min(pair[1]), labels));
            self.clusters.push(members, whole, labels);
        }
        Ok(())
    }

    /// The log weight of each cluster as the partner of the one that holds `row`.
    fn ln_pulls(
        &self,
        row: u32,
        stats: &[F::Stats],
        sizes: impl IntoIterator<Item = usize>,
    ) -> Result<Vec<f64>> {
        let mut scores = vec![[0.0; BATCH]; stats.len()];
        self.point.family.ln_predictives(
            stats,
            &self.data.batch_of(&[row]),
            &STRANGERS,
            &mut scores,
        )?;
        Ok(scores
            .iter()
            .zip(sizes)
            .map(|(score, size)| PULL * (score[0] + (size as f64).ln()))
            .collect())
    }

    /// The log of the acceptance ratio of a split from `before` clusters, but for the chances of the
    /// allocations and of the partner in the reverse merge.
    fn ln_split_odds(
        &self,
        whole: &F::Stats,
        parts: [&F::Stats; 2],
        [left, right]: [usize; 2],
        before: usize,
    ) -> Result<f64> {
        let MixturePoint { family, process, .. } = &*self.point;
        let term =
            |stats, size| Ok::<_, Error>(family.ln_marginal(stats)? + process.ln_growth(size));
        let gain = term(parts[0], left)? + term(parts[1], right)? - term(whole, left + right)?;
        let [left, right, count] = [left, right, before].map(|count| count as f64);
        // The chance of picking the move, a cluster and the two first rows, back over forth.
        let picks = (1.0 - SPLIT_SHARE) / SPLIT_SHARE * count / (count + 1.0)
            * ((left + right) * (left + right - 1.0) / (left * right));
        Ok(gain + picks.ln() + process.opening(before).ln())
    }

    /// The log probability that a split which starts from member `anchor` of the first cluster
    /// divides the rows as they are. Like the next function, it may stop once that is below `least`.
    fn ln_reverse_split(&mut self, pair: [usize; 2], anchor: usize, least: f64) -> Result<f64> {
        let mut rows = pair.map(|k| self.clusters.members[k].as_slice()).concat();
        let other = self.rng.random_range(self.clusters.members[pair[0]].len()..rows.len());
        rows.swap(0, anchor);
        rows.swap(1, other);
        rows[2..].shuffle(self.rng);
        Ok(self.allocate(&rows, Some(pair[1] as u32), least)?.ln_probability)
    }

    /// The probability of the division if the two clusters' parameters were known.
    fn ln_responsibilities(&mut self, pair: [usize; 2], least: f64) -> Result<f64> {
        let stats = pair.map(|k| self.clusters.stats[k].clone());
        let members = pair.map(|k| self.clusters.members[k].clone());
        let (rows, mut sides) = (members.concat(), Sides { members, stats, ln_probability: 0.0 });
        self.round(&mut sides, &rows, Some(pair[1] as u32), least)?;
        Ok(sides.ln_probability)
    }

    /// Starts a side from each of the first two rows, and allocates the others.
    fn allocate(&mut self, rows: &[u32], right: Option<u32>, least: f64) -> Result<Sides<F>> {
        let members = [vec![rows[0]], vec![rows[1]]];
        let stats = [0, 1].map(|side| {
            let mut stats = self.point.family.empty();
            self.point.family.add(&mut stats, self.data.get(rows[side] as usize));
            stats
        });
        let (mut sides, mut done) = (Sides { members, stats, ln_probability: 0.0 }, 2);
        while done < rows.len() && sides.ln_probability >= least {
            let end = rows.len().min(done + done / 2);
            let before = sides.members.each_ref().map(Vec::len);
            self.round(&mut sides, &rows[done..end], right, least)?;
            for ((members, stats), before) in sides.members.iter().zip(&mut sides.stats).zip(before)
            {
                let (family, added) = (&self.point.family, self.data.select(&members[before..]));
                match members.len() - before <= FEW_ROWS {
                    true => added.for_each(|obs| family.add(stats, obs)),
                    false => family.merge(stats, &family.summarise(added)),
                }
            }
            done = end;
        }
        Ok(sides)
    }

    /// Sends `rows` to the sides without changing their statistics: at random, or to the second
    /// side if they have the label `right`.
    fn round(
        &mut self,
        sides: &mut Sides<F>,
        rows: &[u32],
        right: Option<u32>,
        least: f64,
    ) -> Result<()> {
        let Self { data, point: MixturePoint { labels, process, family }, rng, .. } = self;
        let weights = sides.members.each_ref().map(|rows| rows.len() as f64 - process.discount());
        let (ln_prior_odds, mut scores) = ((weights[1] / weights[0]).ln(), [[0.0; BATCH]; 2]);
        for rows in rows.chunks(BATCH) {
            family.ln_predictives(&sides.stats, &data.batch_of(rows), &STRANGERS, &mut scores)?;
            let [chances, ln_left, ln_right] = vectorize!(simd => {
                let ln_odds = Lanes::new(simd, scores[1]).gap(Lanes::new(simd, scores[0])) + ln_prior_odds;
                let ln_likelier = -(-ln_odds.abs()).exp().ln_1p();
                let ln_right = ln_odds.if_positive(ln_likelier, ln_likelier + ln_odds);
                let ln_left = ln_odds.if_positive(ln_likelier - ln_odds, ln_likelier);
                [ln_odds.sigmoid().pack(), ln_left.pack(), ln_right.pack()]
            });
            for (lane, &row) in rows.iter().enumerate() {
                let is_right = match right {
                    Some(right) => labels[row as usize] == right,
                    None => rng.random::<f64>() < chances[lane],
                };
                sides.members[usize::from(is_right)].push(row);
                sides.ln_probability += [ln_left[lane], ln_right[lane]][usize::from(is_right)];
            }
            if sides.ln_probability < least {
                break;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use posterity_conjugate::GammaPoisson;
    use posterity_core::Conjugate;
    use posterity_distributions::Gamma;

    use super::*;
    use crate::{ChineseRestaurant, Mixture};

    /// In a whole step, the sweep that follows would hide most of an error in these moves.
    #[test]
    fn the_moves_alone_give_the_exact_posterior() -> Result<()> {
        const STEPS: usize = 100_000;
        let (family, rng) = (GammaPoisson::new(Gamma::new(2.0, 0.5)?), &mut ChainRng::new(1, 0));
        let counts = [0, 2, 3, 6, 9].map(|count| (count, 1.0));
        let mixture =
            Mixture::new(family.clone(), ChineseRestaurant::pitman_yor(0.6, 0.3)?, &counts)?;
        let mut point = mixture.draw_prior(rng)?;
        let clusters = &mut Clusters::new(&family, &mixture.data, &point.labels);
        let mut visits = HashMap::new();
        for _ in 0..STEPS {
            propose(&mixture.data, &mut point, clusters, 8, rng)?;
            let firsts =
                point.labels.iter().map(|k| point.labels.iter().position(|other| other == k));
            let ln_marginals = clusters.stats.iter().map(|stats| family.ln_marginal(stats));
            let ln_joint = ln_marginals.sum::<Result<f64>>()?
                + point.process.ln_probability_of_sizes(&clusters.sizes());
            visits.entry(firsts.collect::<Vec<_>>()).or_insert((0.0, ln_joint.exp())).0 +=
                1.0 / STEPS as f64;
        }
        let total: f64 = visits.values().map(|visit| visit.1).sum();
        let distance: f64 =
            visits.values().map(|(seen, joint)| (seen - joint / total).abs() / 2.0).sum();
        // Independent draws of the 52 partitions would be at most 0.009 away on average.
        assert!(visits.len() == 52 && distance < 0.015, "{} partitions, {distance}", visits.len());
        Ok(())
    }
}
