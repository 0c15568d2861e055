use posterity_core::Result;

use super::{Family, Observations};
use crate::partitions::members_of;

/// The rows and statistics of each cluster. They are built afresh from the labels in every step, so
/// rounding errors do not pile up, and a point holds nothing that could go stale.
pub(super) struct Clusters<F: Family> {
    pub members: Vec<Vec<u32>>,
    pub stats: Vec<F::Stats>,
}

impl<F: Family> Clusters<F> {
    pub fn new(family: &F, data: &Observations<F::Obs>, labels: &[u32]) -> Self {
        let members = members_of(labels);
        let stats = members.iter().map(|rows| family.summarise(data.select(rows))).collect();
        Self { members, stats }
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.members.iter().map(Vec::len).collect()
    }

    pub fn ln_marginals(&self, family: &F) -> Result<Vec<f64>> {
        self.stats.iter().map(|stats| family.ln_marginal(stats)).collect()
    }

    pub fn push(&mut self, members: Vec<u32>, stats: F::Stats, labels: &mut [u32]) {
        self.members.push(members);
        self.stats.push(stats);
        self.label(self.len() - 1, labels);
    }

    /// Takes out cluster `k`, whose place the last one takes.
    pub fn remove(&mut self, k: usize, labels: &mut [u32]) -> Vec<u32> {
        self.stats.swap_remove(k);
        let members = self.members.swap_remove(k);
        self.label(k, labels);
        members
    }

    fn label(&self, k: usize, labels: &mut [u32]) {
        self.members.get(k).into_iter().flatten().for_each(|&row| labels[row as usize] = k as u32);
    }
}
