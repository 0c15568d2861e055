//! A collapsed Gibbs sweep written on rv.

use posterity::core::ChainRng;
use rv::data::{DataOrSuffStat, MvGaussianSuffStat};
use rv::dist::{MvGaussian, NormalInvWishart};
use rv::misc::ln_gammafn;
use rv::nalgebra::{DMatrix, DVector};
use rv::traits::{ConjugatePrior, SuffStat};

use rand::RngExt;

/// rv's own predictive takes a determinant for each row and cluster. So each cluster keeps its
/// posterior's Student's t instead, which is several times faster.
#[derive(Clone)]
struct Cluster {
    stats: MvGaussianSuffStat,
    location: DVector<f64>,
    factor: DMatrix<f64>,
    slope: f64,
    power: f64,
    ln_peak: f64,
}

impl Cluster {
    fn new(prior: &NormalInvWishart, stats: MvGaussianSuffStat) -> Self {
        let posterior = prior.posterior(DataOrSuffStat::<_, MvGaussian>::SuffStat(&stats));
        let factor = posterior.scale().clone().cholesky().expect("a definite scale").unpack();
        let (half_dim, power) = (0.5 * prior.ndims() as f64, 0.5 * (posterior.df() + 1) as f64);
        let slope = posterior.k() / (posterior.k() + 1.0);
        let ln_peak =
            ln_gammafn(power) - ln_gammafn(power - half_dim) - factor.diagonal().product().ln()
                + half_dim * (slope / std::f64::consts::PI).ln()
                + (stats.n().max(1) as f64).ln();
        Self { stats, location: posterior.mu().clone(), factor, slope, power, ln_peak }
    }

    /// With the log of its size.
    fn ln_predictive(&self, row: &DVector<f64>, gap: &mut DVector<f64>) -> f64 {
        row.sub_to(&self.location, gap);
        self.factor.solve_lower_triangular_unchecked_mut(gap);
        self.ln_peak - self.power * (self.slope * gap.norm_squared()).ln_1p()
    }
}

pub struct Chain {
    prior: NormalInvWishart,
    rows: Vec<DVector<f64>>,
    labels: Vec<usize>,
    /// The last is empty.
    clusters: Vec<Cluster>,
}

impl Chain {
    pub fn new(
        values: &[f64],
        dim: usize,
        (weight, scale): (f64, f64),
        labels: Vec<usize>,
    ) -> Self {
        let prior = NormalInvWishart::new_unchecked(
            DVector::zeros(dim),
            weight,
            dim + 2,
            DMatrix::identity(dim, dim) * scale,
        );
        let rows: Vec<_> = values.chunks(dim).map(DVector::from_column_slice).collect();
        let mut stats =
            vec![MvGaussianSuffStat::new(dim); labels.iter().max().map_or(0, |last| last + 2)];
        rows.iter().zip(&labels).for_each(|(row, &k)| stats[k].observe(row));
        let clusters = stats.into_iter().map(|stats| Cluster::new(&prior, stats)).collect();
        Self { prior, rows, labels, clusters }
    }

    /// With a concentration of 1. A row that stays restores its cluster without another factorisation.
    pub fn sweep(&mut self, rng: &mut ChainRng) {
        let Self { prior, rows, labels, clusters } = self;
        let (mut gap, mut weights) = (rows[0].clone(), Vec::new());
        for (i, row) in rows.iter().enumerate() {
            let (own, mut stats) = (labels[i], clusters[labels[i]].stats.clone());
            stats.forget(row);
            let before = std::mem::replace(&mut clusters[own], Cluster::new(prior, stats));
            weights.clear();
            weights.extend(clusters.iter().map(|cluster| cluster.ln_predictive(row, &mut gap)));
            let is_alone = clusters[own].stats.n() == 0;
            let options = weights.len() - usize::from(is_alone);
            let (highest, mut total) = (weights.iter().copied().fold(f64::MIN, f64::max), 0.0);
            for weight in &mut weights[..options] {
                total += (*weight - highest).exp();
                *weight = total;
            }
            let level = total * rng.random::<f64>();
            let chosen = weights[..options].partition_point(|&sum| sum <= level);
            if chosen == own {
                clusters[own] = before;
                continue;
            }
            if chosen + 1 == clusters.len() {
                clusters.push(clusters[chosen].clone());
            }
            let mut stats = clusters[chosen].stats.clone();
            stats.observe(row);
            (clusters[chosen], labels[i]) = (Cluster::new(prior, stats), chosen);
            if is_alone {
                clusters.remove(own);
                labels.iter_mut().for_each(|label| *label -= usize::from(*label > own));
            }
        }
    }

    pub fn labels(&self) -> &[usize] {
        &self.labels
    }
}
