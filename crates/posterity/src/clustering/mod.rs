//! Clusters in rows of measurements, with their number and shapes learnt.
//!
//! ```
//! use posterity::ndarray::Array2;
//!
//! let wobble = |i: usize, j: usize| ((i * i + 7 * j * i) as f64).sin() + (i as f64 * 0.7 + j as f64).cos();
//! let data = Array2::from_shape_fn((60, 2), |(i, j)| wobble(i, j) + if i < 40 { 0.0 } else { 20.0 });
//! let clustering = posterity::cluster(data.view())?;
//! assert_eq!(clustering.labels(), [vec![0; 40], vec![1; 20]].concat());
//! # Ok::<(), posterity::Error>(())
//! ```

mod coordinates;
mod measurements;

use coordinates::Coordinates;
pub use measurements::{Measurements, Profile};
use ndarray::{Array2, ArrayView2};
use posterity_conjugate::NormalInverseWishart;
use posterity_core::{Error, Result};
use posterity_distributions::{self as d, Gamma};
use posterity_nonparametric::{
    ChineseRestaurant, Collapsed, Keep, KeepState, Loss, Mixture, MixturePoint, Partitions,
    Predictive,
};

use crate::{Fit, FitBuilder};

type Target = Mixture<NormalInverseWishart>;
type Point = MixturePoint<NormalInverseWishart>;

/// The hyperprior's mean for a cluster's variance over that of the clusters' means.
const WEIGHT: f64 = 0.05;

/// Clusters the rows of `data` by a Dirichlet process mixture of normals, with every default. A fit
/// that fails its checks is an [`Error::Untrusted`].
pub fn cluster(data: ArrayView2<f64>) -> Result<Clustering> {
    let clustering = GaussianClusters::new(data)?.fit(|fit| fit)?;
    Ok(Clustering { fit: clustering.fit.if_trusted()?, ..clustering })
}

/// A mixture of normals, each with its own full covariance. The prior's scale is learnt from the
/// clusters, and no column's unit or origin matters.
#[derive(Clone)]
pub struct GaussianClusters {
    coordinates: Coordinates,
    /// The rows in those coordinates, without the dither that the mixture's have.
    rows: Vec<f64>,
    mixture: Target,
}

impl GaussianClusters {
    /// A Dirichlet process mixture, whose concentration has a Gamma(1, 1) prior.
    pub fn new(data: ArrayView2<f64>) -> Result<Self> {
        let model = Self::under(data, ChineseRestaurant::new(1.0)?)?;
        Ok(Self { mixture: model.mixture.learn_concentration(Gamma::new(1.0, 1.0)?)?, ..model })
    }

    /// A mixture of `components`, with a flat prior on their weights.
    pub fn finite(data: ArrayView2<f64>, components: usize) -> Result<Self> {
        Self::under(data, ChineseRestaurant::finite(components, 1.0)?)
    }

    /// A mixture under any fixed prior on partitions, such as a Pitman-Yor process.
    pub fn under(data: ArrayView2<f64>, process: ChineseRestaurant) -> Result<Self> {
        let coordinates = Coordinates::of(data)?;
        let (rows, dim) = (coordinates.standardised(data)?, coordinates.dim());
        let prior = d::NormalInverseWishart::new(
            vec![0.0; dim],
            WEIGHT,
            dim as f64 + 2.0,
            Array2::eye(dim).view(),
        )?;
        let family = NormalInverseWishart::new(prior);
        let mixture = Mixture::new(family, process, coordinates.dithered(&rows)?.chunks(dim))?
            .learn_prior()?;
        Ok(Self { coordinates, rows, mixture })
    }

    /// The columns, from 0, that are left out because they are constant or follow from earlier ones.
    pub fn redundant_columns(&self) -> Vec<usize> {
        self.coordinates.redundant()
    }

    /// The target, for a sampler of your choice.
    pub fn mixture(&self) -> &Mixture<NormalInverseWishart> {
        &self.mixture
    }

    /// The draws to [judge first](FitBuilder::first_draws). With many rows a step is dear, and
    /// clear clusters give nearly independent draws.
    pub fn first_draws(&self) -> usize {
        if self.mixture.rows() > 2000 { 250 } else { 1000 }
    }

    /// Runs the default sampler, with the settings that `configure` makes: `|fit| fit.seed(2)`.
    /// You must then read the [verdict](Fit::verdict).
    pub fn fit(
        &self,
        configure: impl for<'a> FnOnce(
            FitBuilder<'a, Target, Keep<Collapsed>>,
        ) -> FitBuilder<'a, Target, Keep<Collapsed>>,
    ) -> Result<Clustering> {
        let sampler = Keep::for_rows(Collapsed::default(), self.mixture.rows());
        let (fit, states) =
            configure(FitBuilder::new(&self.mixture, &sampler).first_draws(self.first_draws()))
                .run_with_states()?;
        self.conclude(fit, KeepState::points(states))
    }

    /// The result of any run on [`mixture`](Self::mixture) that kept these `points`.
    pub fn conclude(&self, fit: Fit, points: Vec<Point>) -> Result<Clustering> {
        let partitions = Partitions::new(points.iter().map(Point::labels))?;
        let best = partitions.best(Loss::default());
        let clear = clear_clusters(&best, &partitions.confidence(&best)?);
        let best =
            self.mixture.predictive_given(&best, &points[points.len() - 1])?.select(&clear)?;
        // Labelling the data as new rows would be gives equal rows equal labels.
        let mut labels = best.labels(self.rows.chunks(self.coordinates.dim()))?;
        let mut sizes = vec![0usize; labels.iter().max().map_or(0, |last| last + 1)];
        labels.iter().for_each(|&label| sizes[label] += 1);
        let mut order: Vec<usize> = (0..sizes.len()).filter(|&k| sizes[k] > 0).collect();
        order.sort_by_key(|&k| std::cmp::Reverse(sizes[k]));
        labels
            .iter_mut()
            .for_each(|label| *label = order.iter().position(|k| k == label).unwrap_or(0));
        Ok(Clustering {
            confidence: partitions.confidence(&labels)?,
            best: best.select(&order)?,
            coordinates: self.coordinates.clone(),
            mixture: self.mixture.clone(),
            clusters: order.len(),
            labels,
            points,
            fit,
        })
    }
}

/// One best partition, and the posterior behind it.
#[derive(Clone)]
pub struct Clustering {
    labels: Vec<usize>,
    clusters: usize,
    confidence: Vec<f64>,
    fit: Fit,
    points: Vec<Point>,
    best: Predictive<NormalInverseWishart>,
    coordinates: Coordinates,
    mixture: Target,
}

impl std::fmt::Debug for Clustering {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Clustering({} clusters of {} rows)", self.clusters, self.labels.len())
    }
}

impl Clustering {
    /// Each row's likeliest cluster, of those in the partition with the least expected variation of
    /// information. They count from 0, the largest cluster first. Among many rows, one or two are
    /// a cluster only if that is 99% sure.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// The number of different labels.
    pub fn clusters(&self) -> usize {
        self.clusters
    }

    /// For each row, the posterior probability of its label; see [`Partitions::confidence`].
    pub fn confidence(&self) -> &[f64] {
        &self.confidence
    }

    /// The posterior probability of each number of clusters, from 0. It counts the passing clusters
    /// of a row or two, so it lies above [`clusters`](Self::clusters).
    pub fn cluster_counts(&self) -> Vec<f64> {
        let counts =
            self.fit.draws().get("clusters").map(|counts| counts.to_owned()).unwrap_or_default();
        let mut chances =
            vec![0.0; counts.iter().fold(0.0, |most, &count| count.max(most)) as usize + 1];
        counts.iter().for_each(|&count| chances[count as usize] += 1.0);
        chances.into_iter().map(|times| times / counts.len() as f64).collect()
    }

    /// The draws of quantities that ignore the order of labels, and the verdict on them.
    pub fn fit(&self) -> &Fit {
        &self.fit
    }

    /// The partitions that were kept, for co-clustering or another loss.
    pub fn partitions(&self) -> Result<Partitions<'_>> {
        Partitions::new(self.points.iter().map(Point::labels))
    }

    /// The label of each new row.
    pub fn predict(&self, rows: ArrayView2<f64>) -> Result<Vec<usize>> {
        self.best.labels(self.coordinates.standardised(rows)?.chunks(self.coordinates.dim()))
    }

    /// Each new row's probability of each label and, last, of a cluster not seen yet.
    pub fn memberships(&self, rows: ArrayView2<f64>) -> Result<Array2<f64>> {
        self.best.memberships(self.coordinates.standardised(rows)?.chunks(self.coordinates.dim()))
    }

    /// The log posterior predictive density of each new row, in the units of the columns in use.
    pub fn ln_densities(&self, rows: ArrayView2<f64>) -> Result<Vec<f64>> {
        let rows = self.coordinates.standardised(rows)?;
        let standard = self
            .mixture
            .predictive(&self.points)?
            .ln_densities(rows.chunks(self.coordinates.dim()))?;
        Ok(standard
            .into_iter()
            .map(|ln_density| ln_density - self.coordinates.ln_volume())
            .collect())
    }
}

/// The labels, but for those of a stray row or two that may yet belong with the others.
fn clear_clusters(labels: &[usize], confidence: &[f64]) -> Vec<usize> {
    let mut clusters = vec![(0, 0.0); labels.iter().max().map_or(0, |last| last + 1)];
    for (&label, sure) in labels.iter().zip(confidence) {
        clusters[label] = (clusters[label].0 + 1, clusters[label].1 + sure);
    }
    let is_stray = |(size, sure): (usize, f64)| {
        size < 3 && 50 * size < labels.len() && sure < 0.99 * size as f64
    };
    (0..clusters.len()).filter(|&k| k == 0 || !is_stray(clusters[k])).collect()
}

fn nothing_varies(rows: usize) -> Error {
    Error::Invalid(format!(
        "no column varies over the {rows} row(s), so there is nothing to cluster"
    ))
}
