//! A conditional sampler (Ge, Chen, Wan and Ghahramani, 2015). Given the clusters' weights and
//! parameters and a slice variable for each row, the rows are independent.

use posterity_core::{
    BATCH, ChainRng, DrawParameter, Error, Result, Sampler, Transition, Warmup, check,
};
use posterity_distributions::Dirichlet;
use posterity_math::simd::Lanes;
use posterity_math::{Real, vectorize};
use posterity_runner::map_on_threads;
use rand::distr::Open01;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::choose::choose;
use super::{Clusters, Family, Mixture, MixturePoint, Observation, Observations, split_merge};
use crate::ChineseRestaurant;
use crate::partitions::close_gaps;

/// Each block of rows has its own generator, so the number of threads changes nothing.
const BLOCK: usize = 4096;
/// A slice variable lies below the lesser of this and its cluster's weight. All heavier clusters
/// are then open to every row, which mixes as well as having no slices.
const CEILING: f64 = 0.01;
const MOST_STICKS: usize = 1_000_000;

/// A sampler of a [`Mixture`] that draws all rows' clusters at once, on several threads. It is
/// exact, with no truncation, and makes the same proposals to split and merge as
/// [`Collapsed`](super::Collapsed). It mixes more slowly among clusters of a few rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Slice {
    /// The number of proposals to split or merge in a step.
    pub proposals: usize,
    /// The most threads that one chain uses. It changes no result, so it is not stored.
    #[serde(skip_serializing)]
    pub threads: usize,
}

impl Default for Slice {
    fn default() -> Self {
        Self { proposals: split_merge::DEFAULT_PROPOSALS, threads: posterity_core::cores() }
    }
}

impl<F> Sampler<Mixture<F>> for Slice
where
    F: Family + DrawParameter<Parameter: Sync> + Sync,
    <F::Obs as Observation>::Element: Send + Sync,
{
    type State = ();

    fn start(
        &self,
        target: &mut Mixture<F>,
        point: &MixturePoint<F>,
        _: &mut ChainRng,
    ) -> Result<()> {
        check::count("`threads`", self.threads, 1..)?;
        split_merge::check(self.proposals)?;
        target.check(point)
    }

    fn step(
        &self,
        target: &mut Mixture<F>,
        point: &mut MixturePoint<F>,
        (): &mut (),
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let mut clusters = target.learn(point, rng)?;
        split_merge::propose(&target.data, point, &mut clusters, self.proposals, rng)?;
        let (offer, slices) = Offer::draw(point, clusters, rng)?;
        let (family, data) = (&point.family, &target.data);
        let blocks = point.labels.chunks_mut(BLOCK).zip(slices.chunks(BLOCK)).enumerate();
        let blocks: Vec<_> = blocks.map(|block| (block, rng.next_u64())).collect();
        map_on_threads(blocks.into_iter(), self.threads, |((index, (labels, slices)), seed)| {
            offer.assign(family, (data, index * BLOCK), slices, labels, &mut ChainRng::new(seed, 0))
        })
        .into_iter()
        .collect::<Result<()>>()?;
        close_gaps(&mut point.labels, offer.weights.len());
        Ok(Transition::default())
    }

    fn refresh(&self, _: &mut Mixture<F>, _: &MixturePoint<F>, (): &mut ()) -> Result<()> {
        Ok(())
    }

    fn adapt(
        &self,
        target: &mut Mixture<F>,
        point: &mut MixturePoint<F>,
        (): &mut (),
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        if self.proposals == 0 { Ok(()) } else { split_merge::search(&target.data, point, at, rng) }
    }

    fn default_warmup(&self, target: &Mixture<F>) -> usize {
        split_merge::warmup(target.rows())
    }
}

/// Every component that some row may choose, the heaviest first.
struct Offer<F: DrawParameter> {
    weights: Vec<f64>,
    parameters: Vec<F::Parameter>,
}

impl<F: Family + DrawParameter> Offer<F> {
    /// The offer, and each row's slice variable.
    fn draw(
        MixturePoint { labels, process, family }: &MixturePoint<F>,
        clusters: Clusters<F>,
        rng: &mut ChainRng,
    ) -> Result<(Self, Vec<f64>)> {
        let (mut weights, rest) = occupied_weights(process, &clusters.sizes(), rng)?;
        let slice = |&k: &u32| weights[k as usize].min(CEILING) * rng.sample::<f64, _>(Open01);
        let slices: Vec<f64> = labels.iter().map(slice).collect();
        let lowest = slices.iter().copied().fold(1.0, f64::min);
        break_sticks(process, &mut weights, rest, lowest, rng)?;

        let mut order: Vec<usize> = (0..weights.len()).filter(|&k| weights[k] > lowest).collect();
        order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        let empty = family.empty();
        let draw = |&k: &usize| family.draw_parameter(clusters.stats.get(k).unwrap_or(&empty), rng);
        let parameters = order.iter().map(draw).collect::<Result<_>>()?;
        Ok((Self { weights: order.iter().map(|&k| weights[k]).collect(), parameters }, slices))
    }

    /// Draws the `labels` of the rows from `first` on, as places in the offer.
    fn assign(
        &self,
        family: &F,
        (data, first): (&Observations<F::Obs>, usize),
        slices: &[f64],
        labels: &mut [u32],
        rng: &mut ChainRng,
    ) -> Result<()> {
        let mut scores = vec![[0.0; BATCH]; self.weights.len()];
        let mut factors = scores.clone();
        let batches = labels.chunks_mut(BATCH).zip(slices.chunks(BATCH));
        for (first, (labels, slices)) in (first..).step_by(BATCH).zip(batches) {
            let lowest = slices.iter().copied().fold(1.0, f64::min);
            let open = self.weights.partition_point(|&weight| weight > lowest);
            let (scores, factors) = (&mut scores[..open], &mut factors[..open]);
            family.ln_likelihoods(&self.parameters[..open], &data.batch(first), scores)?;
            let uniforms = std::array::from_fn(|_| rng.random());
            let chosen = vectorize!(simd => {
                let slices = Lanes::padded(simd, slices, slices[slices.len() - 1]);
                for (&weight, factor) in self.weights.iter().zip(&mut *factors) {
                    let [open, closed] = [slices.constant(weight.max(CEILING)), slices.constant(0.0)];
                    *factor = (-slices + weight).if_positive(open, closed).pack();
                }
                choose(simd, scores, factors, uniforms)
            })?;
            labels.iter_mut().zip(chosen).for_each(|(label, k)| *label = k as u32);
        }
        Ok(())
    }
}

/// The weights of clusters of these sizes, and that of all other components.
fn occupied_weights(
    process: &ChineseRestaurant,
    sizes: &[usize],
    rng: &mut ChainRng,
) -> Result<(Vec<f64>, f64)> {
    let shapes = sizes.iter().map(|&size| size as f64 - process.discount());
    let shapes: Vec<f64> =
        shapes.chain([process.opening(sizes.len())]).filter(|&x| x > 0.0).collect();
    let mut weights =
        if shapes.len() == 1 { vec![1.0] } else { rng.sample(Dirichlet::new(shapes)?) };
    let rest = weights.drain(sizes.len()..).sum();
    Ok((weights, rest))
}

/// Adds weights of empty components until `rest` cannot hide one above `lowest`.
fn break_sticks(
    process: &ChineseRestaurant,
    weights: &mut Vec<f64>,
    mut rest: f64,
    lowest: f64,
    rng: &mut ChainRng,
) -> Result<()> {
    while rest > lowest {
        if weights.len() > MOST_STICKS {
            return Err(Error::Invalid(format!(
                "a concentration of {} with a discount of {} needs over a million components in \
                 the slice sampler; use the collapsed one",
                process.concentration(),
                process.discount()
            )));
        }
        weights.push(process.break_stick(weights.len(), &mut rest, rng));
    }
    Ok(())
}
