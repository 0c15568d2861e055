//! Mixtures whose components are not conjugate (Neal, 2000, algorithm 8).

use posterity_core::{ChainRng, Column, Error, Result, Sampler, Target, Transition, check};
use posterity_distributions::{Categorical, Gamma};
use rand::RngExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::choose::no_cluster;
use super::{FIRST_CLUSTERS, Observation, Observations, PartitionPrior};
use crate::ChineseRestaurant;
use crate::partitions::{close_gaps, members_of, sizes_of};

const MOST_REPEATS: usize = 10_000;

/// A prior and a likelihood for one cluster of a [`GeneralMixture`].
pub trait Component {
    /// One observation.
    type Obs: Observation + ?Sized;
    /// The parameter of one cluster.
    type Parameter: Clone + Serialize + DeserializeOwned;

    /// One draw from the prior.
    fn draw_prior(&self, rng: &mut ChainRng) -> Self::Parameter;

    /// The log density of the prior, up to a constant.
    fn ln_prior(&self, parameter: &Self::Parameter) -> f64;

    /// The log density of `obs`. It is not asked for where the prior is zero.
    fn ln_likelihood(&self, parameter: &Self::Parameter, obs: &Self::Obs) -> f64;

    /// A symmetric random step. `size` is about the posterior's sd over the sd that one observation
    /// would leave, so the step should be that many times the latter.
    fn propose(&self, from: &Self::Parameter, size: f64, rng: &mut ChainRng) -> Self::Parameter;
}

/// The posterior over partitions and parameters of a mixture of any [`Component`]. Its columns are
/// those of a [`Mixture`](super::Mixture), with `ln_likelihood` taken at the parameters.
pub struct GeneralMixture<C: Component> {
    component: C,
    prior: PartitionPrior,
    data: Observations<C::Obs>,
}

impl<C: Component + Clone> Clone for GeneralMixture<C> {
    fn clone(&self) -> Self {
        Self { component: self.component.clone(), prior: self.prior, data: self.data.clone() }
    }
}

/// One state of a [`GeneralMixture`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GeneralPoint<P> {
    labels: Vec<u32>,
    process: ChineseRestaurant,
    parameters: Vec<P>,
}

impl<P> GeneralPoint<P> {
    /// Each row's cluster, from 0 without gaps, in no particular order.
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// Each cluster's parameter.
    pub fn parameters(&self) -> &[P] {
        &self.parameters
    }
}

impl<C: Component> GeneralMixture<C> {
    /// Clusters like `component`, shared among `observations` as `process` says.
    pub fn new<'a>(
        component: C,
        process: ChineseRestaurant,
        observations: impl IntoIterator<Item = &'a C::Obs>,
    ) -> Result<Self>
    where
        C::Obs: 'a,
    {
        let typical = component.draw_prior(&mut ChainRng::new(0, 0));
        let data =
            Observations::new(observations, |obs| match component.ln_likelihood(&typical, obs) {
                value if value.is_nan() => Err(Error::Invalid("the log likelihood is NaN".into())),
                _ => Ok(()),
            })?;
        Ok(Self { component, prior: PartitionPrior::fixed(process), data })
    }

    /// Learns the concentration, under this prior.
    pub fn learn_concentration(self, prior: Gamma) -> Result<Self> {
        Ok(Self { prior: self.prior.learning(prior)?, ..self })
    }

    /// An exact draw that ignores the data.
    pub fn draw_prior(&self, rng: &mut ChainRng) -> Result<GeneralPoint<C::Parameter>> {
        let (process, labels) = self.prior.draw(self.data.len(), rng)?;
        let parameters = sizes_of(&labels).iter().map(|_| self.component.draw_prior(rng)).collect();
        Ok(GeneralPoint { labels, process, parameters })
    }

    fn ln_likelihood(&self, parameter: &C::Parameter, rows: &[u32]) -> f64 {
        self.data.select(rows).map(|obs| self.component.ln_likelihood(parameter, obs)).sum()
    }

    fn ln_likelihoods(&self, point: &GeneralPoint<C::Parameter>) -> Vec<f64> {
        let clusters = point.parameters.iter().zip(members_of(&point.labels));
        clusters.map(|(parameter, rows)| self.ln_likelihood(parameter, &rows)).collect()
    }

    fn check(&self, point: &GeneralPoint<C::Parameter>) -> Result<()> {
        self.prior.check(&point.labels, self.data.len())?;
        match (point.parameters.len(), sizes_of(&point.labels).len()) {
            (found, wanted) if found == wanted => Ok(()),
            (found, wanted) => {
                Err(Error::Shape(format!("{found} parameters of {wanted} clusters")))
            }
        }
    }
}

impl<C: Component> Target for GeneralMixture<C> {
    type Point = GeneralPoint<C::Parameter>;

    /// Each row joins whichever of some parameters from the prior suits it best.
    fn initial_point(&mut self, rng: &mut ChainRng) -> Result<Self::Point> {
        let Self { component, data, prior: PartitionPrior { process, .. } } = &*self;
        let count = process.components().unwrap_or(usize::MAX).min(FIRST_CLUSTERS);
        let drawn: Vec<_> = (0..count).map(|_| component.draw_prior(rng)).collect();
        let best = |row| {
            let scores = drawn.iter().map(|drawn| component.ln_likelihood(drawn, data.get(row)));
            scores.zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |best| best.1)
        };
        let mut labels: Vec<u32> = (0..data.len()).map(best).collect();
        let parameters = close_gaps(&mut labels, count).iter().map(|&k| drawn[k].clone()).collect();
        Ok(GeneralPoint { labels, process: *process, parameters })
    }

    fn columns(&self) -> Vec<Column> {
        self.prior.columns()
    }

    fn record(&mut self, point: &Self::Point, row: &mut [f64]) -> Result<()> {
        self.prior.record(
            &point.process,
            &sizes_of(&point.labels),
            self.ln_likelihoods(point),
            row,
        );
        Ok(())
    }

    fn fingerprint(&mut self, point: &Self::Point) -> Result<Vec<f64>> {
        self.check(point)?;
        let ln_priors = point.parameters.iter().map(|each| self.component.ln_prior(each)).collect();
        Ok([self.ln_likelihoods(point), ln_priors, self.prior.fingerprint()].concat())
    }
}

/// The sampler of a [`GeneralMixture`]. Each row chooses among the clusters and some fresh draws
/// from the prior, and then each cluster's parameter takes Metropolis steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Auxiliary {
    /// The number of fresh draws offered to a row; 3 by default. A vague prior needs more.
    pub candidates: usize,
    /// The number of Metropolis steps for each parameter; 5 by default.
    pub moves: usize,
}

impl Default for Auxiliary {
    fn default() -> Self {
        Self { candidates: 3, moves: 5 }
    }
}

impl Auxiliary {
    fn sweep<C: Component>(
        &self,
        GeneralMixture { component, data, .. }: &GeneralMixture<C>,
        GeneralPoint { labels, process, parameters }: &mut GeneralPoint<C::Parameter>,
        rng: &mut ChainRng,
    ) -> Result<()> {
        let (mut sizes, mut fresh, mut logits) = (sizes_of(labels), Vec::new(), Vec::new());
        for (row, label) in labels.iter_mut().enumerate() {
            let own = *label as usize;
            sizes[own] -= 1;
            fresh.clear();
            fresh.extend((sizes[own] == 0).then(|| parameters[own].clone()));
            fresh.resize_with(self.candidates, || component.draw_prior(rng));
            let opening = process.opening(sizes.iter().filter(|&&size| size > 0).count());
            let weights = (sizes.iter())
                .map(|&size| if size == 0 { 0.0 } else { size as f64 - process.discount() })
                .chain(std::iter::repeat(opening / self.candidates as f64));
            logits.clear();
            logits.extend(parameters.iter().chain(&fresh).zip(weights).map(
                |(parameter, weight)| {
                    weight.ln() + component.ln_likelihood(parameter, data.get(row))
                },
            ));
            let mut k =
                Categorical::from_logits(&logits).map_err(|_| no_cluster())?.draw_index(rng);
            if let Some(candidate) = k.checked_sub(sizes.len()) {
                k = sizes.iter().position(|&size| size == 0).unwrap_or(sizes.len());
                sizes.resize(sizes.len().max(k + 1), 0);
                parameters.resize(sizes.len(), fresh[candidate].clone());
                parameters[k] = fresh.swap_remove(candidate);
            }
            sizes[k] += 1;
            *label = k as u32;
        }
        *parameters =
            close_gaps(labels, sizes.len()).iter().map(|&k| parameters[k].clone()).collect();
        Ok(())
    }
}

impl<C: Component> Sampler<GeneralMixture<C>> for Auxiliary {
    type State = ();

    fn start(
        &self,
        target: &mut GeneralMixture<C>,
        point: &GeneralPoint<C::Parameter>,
        _: &mut ChainRng,
    ) -> Result<()> {
        check::count("`candidates`", self.candidates, 1..=MOST_REPEATS)?;
        check::count("`moves`", self.moves, 1..=MOST_REPEATS)?;
        target.check(point)
    }

    fn step(
        &self,
        target: &mut GeneralMixture<C>,
        point: &mut GeneralPoint<C::Parameter>,
        (): &mut (),
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        self.sweep(target, point, rng)?;
        let mut report = Transition::default();
        for (parameter, rows) in point.parameters.iter_mut().zip(members_of(&point.labels)) {
            let ln_density = |parameter: &C::Parameter| match target.component.ln_prior(parameter) {
                f64::NEG_INFINITY => f64::NEG_INFINITY,
                ln_prior => ln_prior + target.ln_likelihood(parameter, &rows),
            };
            let mut here = ln_density(parameter);
            for _ in 0..self.moves {
                // A range of sizes forgives a step that is several times too long or short.
                let size = rng.random_range(-1.5..2.0f64).exp() / (rows.len() as f64).sqrt();
                let proposal = target.component.propose(parameter, size, rng);
                let there = ln_density(&proposal);
                report.nan_rejections += u32::from(there.is_nan());
                if rng.random::<f64>().ln() < there - here {
                    (*parameter, here) = (proposal, there);
                }
            }
        }
        target.prior.update(
            &mut point.process,
            (point.labels.len(), point.parameters.len()),
            rng,
        )?;
        Ok(report)
    }

    fn refresh(
        &self,
        _: &mut GeneralMixture<C>,
        _: &GeneralPoint<C::Parameter>,
        (): &mut (),
    ) -> Result<()> {
        Ok(())
    }
}
