//! What a mixture says of new observations.

use ndarray::Array2;
use posterity_core::{BATCH, Error, Result};
use posterity_math::Real;
use posterity_math::sums::ln_sum_exp;

use super::{Clusters, Family, Mixture, MixturePoint, Observations, STRANGERS};
use crate::partitions::renumbered;

/// The distribution of a new observation, given one partition or averaged over several.
#[derive(Clone)]
pub struct Predictive<F: Family> {
    parts: Vec<Part<F>>,
}

/// The clusters of one partition, and last a new one.
#[derive(Clone)]
struct Part<F: Family> {
    family: F,
    stats: Vec<F::Stats>,
    ln_weights: Vec<f64>,
}

impl<F: Family> Mixture<F> {
    /// The posterior predictive distribution, averaged over `points`.
    pub fn predictive(&self, points: &[MixturePoint<F>]) -> Result<Predictive<F>> {
        if points.is_empty() {
            return Err(Error::Invalid(
                "a predictive distribution needs at least one point".into(),
            ));
        }
        Ok(Predictive {
            parts: points.iter().map(|point| self.part(point)).collect::<Result<_>>()?,
        })
    }

    /// The predictive distribution given the partition `labels`, with what was learnt taken from
    /// `point`. Its clusters are in the order of their labels.
    pub fn predictive_given(
        &self,
        labels: &[usize],
        point: &MixturePoint<F>,
    ) -> Result<Predictive<F>> {
        let (process, family) = (point.process, point.family.clone());
        self.predictive(&[MixturePoint { labels: renumbered(labels), process, family }])
    }

    fn part(&self, point: &MixturePoint<F>) -> Result<Part<F>> {
        self.check(point)?;
        let MixturePoint { labels, process, family } = point;
        let mut clusters = Clusters::new(family, &self.data, labels);
        let weights = clusters.sizes().into_iter().map(|size| size as f64 - process.discount());
        let total = self.rows() as f64 + process.concentration();
        let ln_weights = weights
            .chain([process.opening(clusters.len())])
            .map(|weight| (weight / total).ln())
            .collect();
        clusters.stats.push(family.empty());
        Ok(Part { family: family.clone(), stats: clusters.stats, ln_weights })
    }
}

impl<F: Family> Part<F> {
    /// Hands `visit` each row's log joint density with each cluster.
    fn each_row(
        &self,
        data: &Observations<F::Obs>,
        mut visit: impl FnMut(usize, &[f64]),
    ) -> Result<()> {
        let (mut scores, mut joint) =
            (vec![[0.0; BATCH]; self.stats.len()], self.ln_weights.clone());
        for first in (0..data.len()).step_by(BATCH) {
            self.family.ln_predictives(&self.stats, &data.batch(first), &STRANGERS, &mut scores)?;
            for (lane, row) in (first..data.len()).take(BATCH).enumerate() {
                for ((joint, score), ln_weight) in
                    joint.iter_mut().zip(&scores).zip(&self.ln_weights)
                {
                    *joint = score[lane] + ln_weight;
                }
                visit(row, &joint);
            }
        }
        Ok(())
    }
}

impl<F: Family> Predictive<F> {
    /// The log density of each observation.
    pub fn ln_densities<'a>(
        &self,
        observations: impl IntoIterator<Item = &'a F::Obs>,
    ) -> Result<Vec<f64>>
    where
        F::Obs: 'a,
    {
        let data = Observations::new(observations, |obs| self.parts[0].family.check(obs))?;
        let (mut totals, ln_count) =
            (vec![f64::NEG_INFINITY; data.len()], (self.parts.len() as f64).ln());
        for part in &self.parts {
            part.each_row(&data, |row, joint| {
                totals[row] = totals[row].ln_add_exp(ln_sum_exp(joint) - ln_count);
            })?;
        }
        Ok(totals)
    }

    /// Each observation's probability of joining each cluster and, last, of starting a new one.
    /// It needs a predictive of one partition, as [`Mixture::predictive_given`] makes.
    pub fn memberships<'a>(
        &self,
        observations: impl IntoIterator<Item = &'a F::Obs>,
    ) -> Result<Array2<f64>>
    where
        F::Obs: 'a,
    {
        let part = self.only_part()?;
        let data = Observations::new(observations, |obs| part.family.check(obs))?;
        let mut chances = Array2::zeros((data.len(), part.stats.len()));
        part.each_row(&data, |row, joint| {
            let total = ln_sum_exp(joint);
            chances
                .row_mut(row)
                .iter_mut()
                .zip(joint)
                .for_each(|(to, joint)| *to = (joint - total).exp());
        })?;
        Ok(chances)
    }

    /// The likeliest of the existing clusters for each observation. It too needs one partition.
    pub fn labels<'a>(
        &self,
        observations: impl IntoIterator<Item = &'a F::Obs>,
    ) -> Result<Vec<usize>>
    where
        F::Obs: 'a,
    {
        let part = self.only_part()?;
        let data = Observations::new(observations, |obs| part.family.check(obs))?;
        let mut labels = Vec::with_capacity(data.len());
        part.each_row(&data, |_, joint| {
            labels.extend((0..joint.len() - 1).max_by(|&a, &b| joint[a].total_cmp(&joint[b])));
        })?;
        Ok(labels)
    }

    /// The same predictive of one partition, with only the clusters `order` and in that order.
    pub fn select(&self, order: &[usize]) -> Result<Self> {
        let Part { family, stats, ln_weights } = self.only_part()?;
        let fresh = stats.len() - 1;
        if order.is_empty() || order.iter().any(|&k| k >= fresh) {
            return Err(Error::Invalid(format!("{order:?} is no choice among {fresh} clusters")));
        }
        let (stats, mut ln_weights): (_, Vec<f64>) =
            order.iter().chain([&fresh]).map(|&k| (stats[k].clone(), ln_weights[k])).unzip();
        let total = ln_sum_exp(&ln_weights);
        ln_weights.iter_mut().for_each(|ln_weight| *ln_weight -= total);
        Ok(Self { parts: vec![Part { family: family.clone(), stats, ln_weights }] })
    }

    fn only_part(&self) -> Result<&Part<F>> {
        match &self.parts[..] {
            [part] => Ok(part),
            _ => Err(Error::Invalid("labels mean nothing across partitions; choose one".into())),
        }
    }
}
