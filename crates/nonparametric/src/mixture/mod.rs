//! Mixtures under any [`ChineseRestaurant`].

mod auxiliary;
mod choose;
mod clusters;
mod collapsed;
mod observations;
mod predictive;
mod prior;
mod slice;
mod split_merge;
mod start;

pub use auxiliary::{Auxiliary, Component, GeneralMixture, GeneralPoint};
use clusters::Clusters;
pub use collapsed::Collapsed;
pub use observations::Observation;
use observations::Observations;
use posterity_core::{BATCH, ChainRng, Column, Conjugate, LearnPrior, Result, Target};
use posterity_distributions::Gamma;
pub use predictive::Predictive;
use prior::PartitionPrior;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use slice::Slice;

use crate::ChineseRestaurant;

/// For [`Conjugate::ln_predictives`]: no observation belongs to any of the clusters.
const STRANGERS: [usize; BATCH] = [usize::MAX; BATCH];
/// A chain starts with up to this many clusters. Too many are more easily mended than too few.
const FIRST_CLUSTERS: usize = 32;

/// What a [`Mixture`] needs of a family. Every [`Conjugate`] that can be stored has it.
pub trait Family: Conjugate<Obs: Observation> + Clone + Serialize + DeserializeOwned {}

impl<F: Conjugate<Obs: Observation> + Clone + Serialize + DeserializeOwned> Family for F {}

/// The methods of [`LearnPrior`], so that only a mixture that learns needs that trait.
#[derive(Clone)]
#[expect(clippy::type_complexity)]
struct Learner<F: Conjugate> {
    hyperparameters: fn(&F) -> Result<Vec<(&'static str, f64)>>,
    next_prior: fn(&F, &F, &[F::Stats], &mut ChainRng) -> Result<F>,
}

/// The posterior over partitions of data from a mixture, whose components' parameters integrate out.
///
/// Its columns ignore the order of labels: `clusters`, the share of `pairs_together`, the
/// `ln_likelihood` of the partition, and whatever is learnt.
///
/// ```
/// use posterity_conjugate::GammaPoisson;
/// use posterity_nonparametric::distributions::Gamma;
/// use posterity_nonparametric::*;
///
/// let counts = [1, 0, 2, 1, 48, 55, 51, 44].map(|count| (count, 1.0));
/// let family = GammaPoisson::new(Gamma::new(1.0, 0.05)?);
/// let mixture = Mixture::new(family, ChineseRestaurant::new(1.0)?, &counts)?
///     .learn_concentration(Gamma::new(1.0, 1.0)?)?
///     .learn_prior()?;
/// let sampler = Keep::new(Collapsed::default(), 100);
/// let (_draws, points) = Keep::sample(Run::new(&mixture, &sampler), 500)?;
/// let best = Partitions::new(points.iter().map(MixturePoint::labels))?.best(Loss::default());
/// assert_eq!(best, [0, 0, 0, 0, 1, 1, 1, 1]);
/// # Ok::<(), Error>(())
/// ```
pub struct Mixture<F: Family> {
    family: F,
    prior: PartitionPrior,
    data: Observations<F::Obs>,
    learner: Option<Learner<F>>,
}

impl<F: Family> Clone for Mixture<F> {
    fn clone(&self) -> Self {
        let (family, data, learner) =
            (self.family.clone(), self.data.clone(), self.learner.clone());
        Self { family, prior: self.prior, data, learner }
    }
}

/// One state of a [`Mixture`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MixturePoint<F> {
    labels: Vec<u32>,
    process: ChineseRestaurant,
    family: F,
}

impl<F> MixturePoint<F> {
    /// Each row's cluster, from 0 without gaps, in no particular order.
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// The components' prior.
    pub fn family(&self) -> &F {
        &self.family
    }
}

impl<F: Family> Mixture<F> {
    /// Components from `family`, shared among `observations` as `process` says. Vectors of equal
    /// length are given as `values.chunks(length)`.
    pub fn new<'a>(
        family: F,
        process: ChineseRestaurant,
        observations: impl IntoIterator<Item = &'a F::Obs>,
    ) -> Result<Self>
    where
        F::Obs: 'a,
    {
        family.ln_marginal(&family.empty())?;
        let data = Observations::new(observations, |obs| family.check(obs))?;
        Ok(Self { family, prior: PartitionPrior::fixed(process), data, learner: None })
    }

    /// Learns the concentration, under this prior.
    pub fn learn_concentration(self, prior: Gamma) -> Result<Self> {
        Ok(Self { prior: self.prior.learning(prior)?, ..self })
    }

    /// Learns the components' prior, under the family's hyperprior about the one given.
    pub fn learn_prior(self) -> Result<Self>
    where
        F: LearnPrior,
    {
        self.family.hyperparameters()?;
        let learner = Learner { hyperparameters: F::hyperparameters, next_prior: F::next_prior };
        Ok(Self { learner: Some(learner), ..self })
    }

    /// The same model of other observations.
    pub fn with_data<'a>(&self, observations: impl IntoIterator<Item = &'a F::Obs>) -> Result<Self>
    where
        F::Obs: 'a,
    {
        let data = Observations::new(observations, |obs| self.family.check(obs))?;
        Ok(Self { data, ..self.clone() })
    }

    /// The number of observations.
    pub fn rows(&self) -> usize {
        self.data.len()
    }

    /// An exact draw that ignores the data.
    pub fn draw_prior(&self, rng: &mut ChainRng) -> Result<MixturePoint<F>> {
        let (process, labels) = self.prior.draw(self.rows(), rng)?;
        let family = match &self.learner {
            Some(learner) => (learner.next_prior)(&self.family, &self.family, &[], rng)?,
            None => self.family.clone(),
        };
        Ok(MixturePoint { labels, process, family })
    }

    /// The clusters of `point`, after a step for whatever is learnt.
    fn learn(&self, point: &mut MixturePoint<F>, rng: &mut ChainRng) -> Result<Clusters<F>> {
        let mut clusters = Clusters::new(&point.family, &self.data, &point.labels);
        self.prior.update(&mut point.process, (self.rows(), clusters.len()), rng)?;
        if let Some(learner) = &self.learner {
            point.family = (learner.next_prior)(&point.family, &self.family, &clusters.stats, rng)?;
            clusters.stats.iter_mut().try_for_each(|stats| point.family.refresh(stats))?;
        }
        Ok(clusters)
    }

    fn hyperparameters(&self, family: &F) -> Result<Vec<(&'static str, f64)>> {
        self.learner.as_ref().map_or(Ok(Vec::new()), |learner| (learner.hyperparameters)(family))
    }

    fn check(&self, point: &MixturePoint<F>) -> Result<()> {
        self.prior.check(&point.labels, self.rows())?;
        point.family.refresh(&mut point.family.empty())?;
        point.family.check(self.data.get(0))
    }
}

impl<F: Family> Target for Mixture<F> {
    type Point = MixturePoint<F>;

    fn initial_point(&mut self, rng: &mut ChainRng) -> Result<Self::Point> {
        start::initial_point(self, rng)
    }

    fn columns(&self) -> Vec<Column> {
        let learnt = self.hyperparameters(&self.family).into_iter().flatten();
        self.prior
            .columns()
            .into_iter()
            .chain(learnt.map(|(name, _)| Column::parameter(name)))
            .collect()
    }

    fn record(&mut self, point: &Self::Point, row: &mut [f64]) -> Result<()> {
        let clusters = Clusters::new(&point.family, &self.data, &point.labels);
        let ln_marginals = clusters.ln_marginals(&point.family)?;
        let rest = self.prior.record(&point.process, &clusters.sizes(), ln_marginals, row);
        rest.iter_mut()
            .zip(self.hyperparameters(&point.family)?)
            .for_each(|(to, from)| *to = from.1);
        Ok(())
    }

    fn fingerprint(&mut self, point: &Self::Point) -> Result<Vec<f64>> {
        self.check(point)?;
        let clusters = Clusters::new(&self.family, &self.data, &point.labels);
        Ok([clusters.ln_marginals(&self.family)?, self.prior.fingerprint()].concat())
    }
}
