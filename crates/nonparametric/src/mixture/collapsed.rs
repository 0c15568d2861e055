//! Collapsed Gibbs sampling (Neal, 2000, algorithm 3).
//!
//! Most rows stay where they are. So eight are scored at once, each as if left out of its cluster,
//! and only a row that moves costs two rank-one updates and a second look at the rows after it.

use posterity_core::{BATCH, ChainRng, Result, Sampler, Transition, Warmup};
use posterity_math::simd::{Lanes, Pack};
use posterity_math::{Real, vectorize};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::choose::choose;
use super::{Clusters, Family, Mixture, MixturePoint, Observations, split_merge};
use crate::ChineseRestaurant;
use crate::partitions::close_gaps;

/// The default sampler of a [`Mixture`]. A step updates what is learnt, proposes to split and merge
/// clusters, and then draws each row's cluster given all the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Collapsed {
    /// The number of proposals to split or merge in a step. With none it is plain Gibbs sampling,
    /// in warm-up too, which seldom finds a cluster that it did not start with.
    pub proposals: usize,
}

impl Default for Collapsed {
    fn default() -> Self {
        Self { proposals: split_merge::DEFAULT_PROPOSALS }
    }
}

impl<F: Family> Sampler<Mixture<F>> for Collapsed {
    type State = ();

    fn start(
        &self,
        target: &mut Mixture<F>,
        point: &MixturePoint<F>,
        _: &mut ChainRng,
    ) -> Result<()> {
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
        sweep(&target.data, point, clusters, rng)?;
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

/// The clusters during a sweep. Some slots are empty, and a new cluster opens in `vacant`.
struct Slots<'a, F: Family> {
    family: &'a F,
    process: ChineseRestaurant,
    stats: Vec<F::Stats>,
    sizes: Vec<usize>,
    occupied: usize,
    vacant: usize,
    scores: Vec<Pack>,
    factors: Vec<Pack>,
}

impl<F: Family> Slots<'_, F> {
    /// Makes `vacant` an empty slot, if need be a new one.
    fn find_vacancy(&mut self) {
        self.vacant = self.sizes.iter().position(|&size| size == 0).unwrap_or(self.sizes.len());
        if self.vacant == self.sizes.len() {
            self.stats.push(self.family.empty());
            self.sizes.push(0);
        }
        self.scores.resize(self.sizes.len(), [0.0; BATCH]);
        self.factors.resize(self.sizes.len(), [0.0; BATCH]);
    }

    fn score(
        &mut self,
        slots: std::ops::Range<usize>,
        batch: &[&F::Obs; BATCH],
        labels: &[usize; BATCH],
    ) -> Result<()> {
        // A row that is alone cannot choose its own slot, so it need not be left out.
        let members = labels
            .map(|k| if self.sizes[k] > 1 { k.wrapping_sub(slots.start) } else { usize::MAX });
        self.family.ln_predictives(
            &self.stats[slots.clone()],
            batch,
            &members,
            &mut self.scores[slots],
        )
    }

    /// Each row's next slot, given that the others stay. One that is alone and stays so keeps its own.
    fn decide(&mut self, labels: &[usize; BATCH], uniforms: Pack) -> Result<[usize; BATCH]> {
        let Self { process, sizes, scores, factors, vacant, .. } = self;
        let is_alone = labels.map(|k| sizes[k] == 1);
        let openings = [0, 1].map(|fewer| process.opening(self.occupied - fewer));
        let chosen = vectorize!(simd => {
            let mut offsets = Lanes::new(simd, labels.map(|k| k as u32 as f64));
            for (&size, factor) in sizes.iter().zip(&mut *factors) {
                let size = Lanes::splat(simd, size as u32 as f64);
                let others = offsets.abs().if_positive(size, size - 1.0);
                *factor = others.if_positive(others - process.discount(), others).pack();
                offsets = offsets - 1.0;
            }
            factors[*vacant] = is_alone.map(|is_alone| openings[usize::from(is_alone)]);
            choose(simd, scores, factors, uniforms)
        })?;
        Ok(std::array::from_fn(|i| {
            if is_alone[i] && chosen[i] == *vacant { labels[i] } else { chosen[i] }
        }))
    }

    fn transfer(&mut self, obs: &F::Obs, from: usize, to: usize) {
        self.family.add(&mut self.stats[to], obs);
        self.sizes[to] += 1;
        self.sizes[from] -= 1;
        if self.sizes[from] == 0 {
            self.stats[from] = self.family.empty();
            self.occupied -= 1;
        } else {
            self.family.remove(&mut self.stats[from], obs);
        }
        if to == self.vacant {
            self.occupied += 1;
            self.find_vacancy();
        }
    }
}

fn sweep<F: Family>(
    data: &Observations<F::Obs>,
    MixturePoint { labels, process, family }: &mut MixturePoint<F>,
    clusters: Clusters<F>,
    rng: &mut ChainRng,
) -> Result<()> {
    let mut slots = Slots {
        family,
        process: *process,
        sizes: clusters.sizes(),
        occupied: clusters.len(),
        stats: clusters.stats,
        vacant: 0,
        scores: Vec::new(),
        factors: Vec::new(),
    };
    slots.find_vacancy();
    for (first, labels) in (0..).step_by(BATCH).zip(labels.chunks_mut(BATCH)) {
        let (batch, uniforms) = (data.batch(first), std::array::from_fn(|_| rng.random()));
        let lanes =
            |labels: &[u32]| std::array::from_fn(|i| labels[i.min(labels.len() - 1)] as usize);
        let (mut current, mut settled) = (lanes(labels), 0);
        slots.score(0..slots.sizes.len(), &batch, &current)?;
        while settled < labels.len() {
            let next = slots.decide(&current, uniforms)?;
            let Some(lane) = (settled..labels.len()).find(|&i| next[i] != current[i]) else {
                break;
            };
            let (from, to, vacant) = (current[lane], next[lane], slots.vacant);
            slots.transfer(batch[lane], from, to);
            labels[lane] = to as u32;
            (current, settled) = (lanes(labels), lane + 1);
            for k in [from, to].into_iter().chain((to == vacant).then_some(slots.vacant)) {
                slots.score(k..k + 1, &batch, &current)?;
            }
        }
    }
    if slots.sizes[..slots.occupied].contains(&0) {
        close_gaps(labels, slots.sizes.len());
    }
    Ok(())
}
