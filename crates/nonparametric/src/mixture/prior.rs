//! What every mixture does with its partition, whatever the components.

use posterity_core::{ChainRng, Column, Error, Result};
use posterity_distributions::Gamma;

use crate::ChineseRestaurant;

/// The prior on the partition, and any on its concentration.
#[derive(Clone, Copy)]
pub(super) struct PartitionPrior {
    pub process: ChineseRestaurant,
    pub concentration: Option<Gamma>,
}

impl PartitionPrior {
    pub fn fixed(process: ChineseRestaurant) -> Self {
        Self { process, concentration: None }
    }

    pub fn learning(self, prior: Gamma) -> Result<Self> {
        self.process.check_learnable()?;
        Ok(Self { concentration: Some(prior), ..self })
    }

    /// A Gibbs step for the concentration, if it is learnt.
    pub fn update(
        &self,
        process: &mut ChineseRestaurant,
        rows_and_clusters: (usize, usize),
        rng: &mut ChainRng,
    ) -> Result<()> {
        self.concentration.map_or(Ok(()), |prior| process.learn(&prior, rows_and_clusters, rng))
    }

    /// A process, and the labels of a partition from it.
    pub fn draw(&self, rows: usize, rng: &mut ChainRng) -> Result<(ChineseRestaurant, Vec<u32>)> {
        let mut process = self.process;
        self.update(&mut process, (0, 0), rng)?;
        Ok((process, process.draw(rows, rng).into_iter().map(|label| label as u32).collect()))
    }

    /// The columns that [`record`](Self::record) writes. None depends on the order of the labels.
    pub fn columns(&self) -> Vec<Column> {
        let of_sizes = ["clusters", "pairs_together", "ln_likelihood"].map(Column::derived);
        let learnt = self.concentration.map(|_| Column::parameter("concentration"));
        of_sizes.into_iter().chain(learnt).collect()
    }

    /// Fills the start of `row`, given each cluster's size and log likelihood, and returns the rest.
    pub fn record<'a>(
        &self,
        process: &ChineseRestaurant,
        sizes: &[usize],
        mut ln_likelihoods: Vec<f64>,
        row: &'a mut [f64],
    ) -> &'a mut [f64] {
        // Rounding must not tell apart chains that only number their clusters differently.
        ln_likelihoods.sort_by(f64::total_cmp);
        let pairs = |size: usize| size as u64 * (size as u64 - 1);
        let together: u64 = sizes.iter().map(|&size| pairs(size)).sum();
        row[0] = sizes.len() as f64;
        row[1] = together as f64 / pairs(sizes.iter().sum()).max(1) as f64;
        row[2] = ln_likelihoods.iter().sum();
        if self.concentration.is_none() {
            return &mut row[3..];
        }
        row[3] = process.concentration();
        &mut row[4..]
    }

    pub fn fingerprint(&self) -> Vec<f64> {
        let learnt = self.concentration.iter().flat_map(|prior| prior.parameters());
        [self.process.concentration(), self.process.discount()].into_iter().chain(learnt).collect()
    }

    /// Refuses labels that are not one a row, from 0 without gaps, and as few as the prior allows.
    pub fn check(&self, labels: &[u32], rows: usize) -> Result<()> {
        if labels.len() != rows {
            return Err(Error::Shape(format!("{} labels for {rows} rows", labels.len())));
        }
        let clusters = crate::partitions::count_clusters(labels)?;
        match self.process.components().filter(|&most| clusters > most) {
            Some(most) => Err(Error::Invalid(format!("{clusters} clusters of {most} components"))),
            None => Ok(()),
        }
    }
}
