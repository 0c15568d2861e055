//! Metropolis-Hastings moves on whole features, which reach what single flips cannot.

use posterity_core::{ChainRng, Result};
use posterity_distributions::Categorical;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::search::FEW_ROWS;
use super::weights::ln_density;
use super::{Design, FeaturePoint};
use crate::buffet::{harmonic, ln_pattern};

pub(super) struct Moves<'a> {
    pub design: Design,
    point: &'a FeaturePoint,
    ln_posterior: f64,
    rng: &'a mut ChainRng,
}

fn ln_posterior(design: &Design, point: &FeaturePoint) -> Result<f64> {
    let fit = design.fit(point.weight_ratio)?;
    Ok(fit.ln_likelihood(&point.noise_variances) + design.ln_prior(point.concentration))
}

fn combined(left: &[bool], right: &[bool], operation: fn(bool, bool) -> bool) -> Vec<bool> {
    left.iter().zip(right).map(|(&a, &b)| operation(a, b)).collect()
}

/// The design with one feature swapped for its exclusive or with another, or with the offset.
/// Features that were nested or disjoint span the same space afterwards.
pub(super) fn recombined(design: &Design, with_offset: bool, rng: &mut ChainRng) -> Option<Design> {
    let count = design.count();
    let [k, other] = match with_offset {
        true if count > 0 => [rng.random_range(1..=count), 0],
        _ => pair(count, rng)?,
    };
    let column = combined(&design.columns[k], &design.columns[other], |a, b| a ^ b);
    column.contains(&true).then(|| design.replacing(&[k], &[&column]))
}

/// Two different features, as columns of the design.
fn pair(count: usize, rng: &mut ChainRng) -> Option<[usize; 2]> {
    let first = (count > 1).then(|| rng.random_range(0..count))?;
    Some([first + 1, (first + rng.random_range(1..count)) % count + 1])
}

impl<'a> Moves<'a> {
    pub fn new(design: Design, point: &'a FeaturePoint, rng: &'a mut ChainRng) -> Result<Self> {
        Ok(Self { ln_posterior: ln_posterior(&design, point)?, design, point, rng })
    }

    /// One move of a random kind. Each kind is as likely as its reverse.
    pub fn propose(&mut self) -> Result<()> {
        match self.rng.random_range(0..20) {
            // These two visit every row of a feature, and among many rows are hardly ever accepted.
            0 | 1 if self.rng.random_range(0..self.design.rows()) >= FEW_ROWS => Ok(()),
            0 => self.split(),
            1 => self.merge(),
            2..4 => self.give_birth(),
            4..6 => self.kill(),
            kind => match recombined(&self.design, kind >= 12, self.rng) {
                Some(design) => self.decide(design, 0.0),
                None => Ok(()),
            },
        }
    }

    fn decide(&mut self, design: Design, ln_hastings: f64) -> Result<()> {
        let there = ln_posterior(&design, self.point)?;
        if self.rng.random::<f64>().ln() < there - self.ln_posterior + ln_hastings {
            (self.design, self.ln_posterior) = (design, there);
        }
        Ok(())
    }

    /// The log of the chance of proposing `column` over that of picking it from `count` features.
    fn ln_birth_odds(column: &[bool], count: usize) -> f64 {
        ln_pattern(column) - harmonic(column.len()).ln() + (count as f64).ln()
    }

    /// Proposes a feature from the prior.
    fn give_birth(&mut self) -> Result<()> {
        let rows = self.design.rows();
        let mut left = self.rng.random::<f64>() * harmonic(rows);
        let is_reached = |size: &usize| {
            left -= (*size as f64).recip();
            left < 0.0
        };
        let size = (1..rows).find(is_reached).unwrap_or(rows);
        let mut column = vec![false; rows];
        rand::seq::index::sample(self.rng, rows, size)
            .into_iter()
            .for_each(|row| column[row] = true);
        let ln_odds = Self::ln_birth_odds(&column, self.design.count() + 1);
        self.decide(self.design.replacing(&[], &[&column]), -ln_odds)
    }

    fn kill(&mut self) -> Result<()> {
        let count @ 1.. = self.design.count() else { return Ok(()) };
        let k = self.rng.random_range(1..=count);
        let ln_odds = Self::ln_birth_odds(&self.design.columns[k], count);
        self.decide(self.design.replacing(&[k], &[]), ln_odds)
    }

    fn split(&mut self) -> Result<()> {
        let count @ 1.. = self.design.count() else { return Ok(()) };
        let k = self.rng.random_range(1..=count);
        let ([left, right], ln_chance) = self.allocate(&self.design.clone(), k, None)?;
        if !left.contains(&true) || !right.contains(&true) {
            return Ok(());
        }
        self.decide(
            self.design.replacing(&[k], &[&left, &right]),
            -ln_chance - (count as f64).ln_1p(),
        )
    }

    fn merge(&mut self) -> Result<()> {
        let count = self.design.count();
        let Some(pair) = pair(count, self.rng) else { return Ok(()) };
        let [left, right] = pair.map(|k| self.design.columns[k].clone());
        let merged = self.design.replacing(&pair, &[&combined(&left, &right, |a, b| a | b)]);
        let (_, ln_chance) = self.allocate(&merged, count - 1, Some([&left, &right]))?;
        self.decide(merged, ln_chance + (count as f64).ln())
    }

    /// Gives each row of feature `k` in turn one of two new features or both, at random or as
    /// `given`. It returns those features, and the log probability of choosing them.
    fn allocate(
        &mut self,
        design: &Design,
        k: usize,
        given: Option<[&[bool]; 2]>,
    ) -> Result<([Vec<bool>; 2], f64)> {
        const OPTIONS: [[bool; 2]; 3] = [[true, false], [true, true], [false, true]];
        let (others, ratio) = (design.replacing(&[k], &[]), self.point.weight_ratio);
        let mut rows: Vec<usize> =
            (0..design.rows()).filter(|&row| design.columns[k][row]).collect();
        rows.shuffle(self.rng);
        let (mut weights, left) = (others.fit(ratio)?.weights(), others.columns.len());
        (0..2).for_each(|_| weights.grow(ratio));
        let take = |weights: &mut super::weights::Weights, row: usize| {
            weights.take(design.values.row(row).iter().copied(), |k| {
                k < left && others.columns[k][row]
            });
        };
        for &row in &rows {
            take(&mut weights, row);
            weights.count(-1.0);
        }
        let precisions = self.point.precisions();
        let (mut columns, mut ln_chance) = ([(); 2].map(|()| vec![false; design.rows()]), 0.0);
        let mut times = [1f64; 3];
        for &row in &rows {
            take(&mut weights, row);
            let mut logits = times.map(f64::ln);
            for (logit, flip) in logits.iter_mut().zip([left, left + 1, left]) {
                weights.flip(flip);
                *logit += ln_density(weights.misfit(None, &precisions), precisions.len());
            }
            let options = Categorical::from_logits(&logits)?;
            let as_given = given
                .and_then(|given| OPTIONS.iter().position(|&has| has == given.map(|c| c[row])));
            let option = as_given.unwrap_or_else(|| options.draw_index(self.rng));
            ln_chance += options.ln_probabilities()[option];
            times[option] += 1.0;
            for (side, has) in OPTIONS[option].into_iter().enumerate() {
                columns[side][row] = has;
                if weights.has[left + side] != has {
                    weights.flip(left + side);
                }
            }
            weights.count(1.0);
        }
        Ok((columns, ln_chance))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use ndarray::Array2;

    use super::*;
    use crate::IndianBuffet;

    /// In a whole step, the sweep that follows would hide most of an error in these moves.
    #[test]
    fn the_moves_alone_give_the_exact_posterior() -> Result<()> {
        const STEPS: usize = 300_000;
        let point = FeaturePoint {
            features: Vec::new(),
            concentration: 0.8,
            weight_ratio: 1.5,
            noise_variances: vec![0.5, 1.0],
            imputed: Vec::new(),
        };
        let values = ndarray::array![[1.5, -0.7, 1.1], [0.2, 2.0, -1.0]].reversed_axes();
        let rng = &mut ChainRng::new(1, 0);
        let (mut moves, mut visits) =
            (Moves::new(Design::new(values.into(), &[]), &point, rng)?, HashMap::new());
        for _ in 0..STEPS {
            (0..2).try_for_each(|_| moves.propose())?;
            let mut features = moves.design.features();
            features.sort();
            if features.len() <= 2 {
                *visits.entry(features).or_insert(0.0) += 1.0;
            }
        }
        let joint = |features: &Vec<Vec<bool>>| -> Result<f64> {
            let matrix = Array2::from_shape_fn((3, features.len()), |(row, k)| features[k][row]);
            let fit = Design::new(moves.design.values.clone(), features).fit(point.weight_ratio)?;
            Ok((IndianBuffet::new(0.8)?.ln_probability(matrix.view())
                + fit.ln_likelihood(&point.noise_variances))
            .exp())
        };
        let (seen, total) =
            (visits.values().sum::<f64>(), visits.keys().map(joint).sum::<Result<f64>>()?);
        let gaps = visits
            .iter()
            .map(|(features, times)| Ok((times / seen - joint(features)? / total).abs() / 2.0));
        let distance = gaps.sum::<Result<f64>>()?;
        // Independent draws of the 36 classes would be about 0.005 away.
        assert!(visits.len() == 36 && distance < 0.015, "{} classes, {distance}", visits.len());
        Ok(())
    }
}
