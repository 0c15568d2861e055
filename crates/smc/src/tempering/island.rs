//! One population of the sampler, which is resampled and moved apart from the others.

use posterity_core::{ChainRng, LogDensity, Result, Sampler, Split};
use posterity_math::sums::ln_sum_exp;

use super::Tempered;
use crate::Resampling;

/// How each stage's particles are made.
#[derive(Clone, Copy)]
pub(super) struct Moves {
    /// The particles that are kept from each chain.
    pub length: usize,
    /// The sampler's steps before each.
    pub steps: usize,
    pub resampling: Resampling,
}

/// What the moves of a stage report.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub acceptance: f64,
    pub judged: usize,
    pub divergences: usize,
    pub nan_rejections: u64,
    pub gradients: u64,
}

impl Tally {
    pub fn note(&mut self, transition: &posterity_core::Transition) {
        self.acceptance += transition.acceptance.unwrap_or(0.0);
        self.judged += usize::from(transition.acceptance.is_some());
        self.divergences += usize::from(transition.divergent);
        self.nan_rejections += u64::from(transition.nan_rejections);
        self.gradients += u64::from(transition.gradient_evaluations);
    }

    pub fn add(&mut self, other: &Self) {
        self.acceptance += other.acceptance;
        self.judged += other.judged;
        self.divergences += other.divergences;
        self.nan_rejections += other.nan_rejections;
        self.gradients += other.gradients;
    }
}

/// Equally weighted particles, chain after chain.
#[repr(align(128))]
pub(super) struct Island<T> {
    pub target: Tempered<T>,
    pub rng: ChainRng,
    pub points: Vec<f64>,
    pub ln_likelihoods: Vec<f64>,
    /// The log of this island's estimate of the normalising constant so far.
    pub ln_evidence: f64,
}

impl<T: Split> Island<T> {
    /// Draws from the prior. A draw whose likelihood is NaN gets no weight, and is counted.
    pub fn from_prior(target: T, count: usize, mut rng: ChainRng) -> Result<(Self, Tally)> {
        let mut tempered = Tempered::new(target);
        let target = &mut tempered.target;
        let (mut points, mut tally) = (vec![0.0; count * target.dim()], Tally::default());
        let mut ln_likelihoods = Vec::with_capacity(count);
        for x in points.chunks_mut(target.dim()) {
            target.draw_prior(&mut rng, x)?;
            // Rounding can put a draw on the edge of the support.
            let is_inside = target.ln_prior(x)?.is_finite();
            let value = if is_inside { target.ln_likelihood(x)? } else { f64::NEG_INFINITY };
            tally.nan_rejections += u64::from(value.is_nan());
            ln_likelihoods.push(if value.is_nan() { f64::NEG_INFINITY } else { value });
        }
        Ok((Self { target: tempered, rng, points, ln_likelihoods, ln_evidence: 0.0 }, tally))
    }

    pub fn is_alive(&self) -> bool {
        self.ln_evidence > f64::NEG_INFINITY
    }

    /// Weighs the particles for `power`, resamples some, and runs a chain from each.
    pub fn advance<S: Sampler<Tempered<T>>>(
        &mut self,
        power: f64,
        (sampler, mut state): (&S, S::State),
        Moves { length, steps, resampling }: Moves,
    ) -> Result<Tally> {
        let Self { target, rng, points, ln_likelihoods, ln_evidence } = self;
        let (dim, count, mut tally) = (target.dim(), ln_likelihoods.len(), Tally::default());
        let ln_weights: Vec<f64> =
            ln_likelihoods.iter().map(|value| value * (power - target.power)).collect();
        *ln_evidence += ln_sum_exp(&ln_weights) - (count as f64).ln();
        if *ln_evidence == f64::NEG_INFINITY {
            return Ok(tally);
        }
        target.power = power;
        let starts: Vec<_> = (resampling.draw(&ln_weights, count / length, rng)?.into_iter())
            .map(|i| (points[i * dim..][..dim].to_vec(), ln_likelihoods[i]))
            .collect();
        let chains = points.chunks_mut(dim * length).zip(ln_likelihoods.chunks_mut(length));
        let mut before = vec![0.0; dim];
        for ((mut x, mut ln_likelihood), (points, ln_likelihoods)) in starts.into_iter().zip(chains)
        {
            sampler.refresh(target, &x, &mut state)?;
            for (kept, kept_ln_likelihood) in points.chunks_mut(dim).zip(ln_likelihoods) {
                before.copy_from_slice(&x);
                for _ in 0..steps {
                    tally.note(&sampler.step(target, &mut x, &mut state, rng)?);
                }
                if x != before {
                    ln_likelihood = target.untempered(&x)?;
                }
                kept.copy_from_slice(&x);
                *kept_ln_likelihood = ln_likelihood;
            }
        }
        Ok(tally)
    }

    /// For each coordinate and then the log likelihood, adds up squared distances: of neighbours in
    /// a chain, and of particles half a chain apart.
    pub fn add_distances(&self, length: usize, distances: &mut [[f64; 2]]) {
        let (coordinates, likelihood) = distances.split_at_mut(self.target.dim());
        for (values, sums) in [(&self.points, coordinates), (&self.ln_likelihoods, likelihood)] {
            let width = sums.len();
            for chain in values.chunks(length * width) {
                for (i, here) in chain.chunks(width).take(length / 2).enumerate() {
                    for (k, sums) in sums.iter_mut().enumerate() {
                        sums[0] += (chain[(i + 1) * width + k] - here[k]).powi(2);
                        sums[1] += (chain[(i + length / 2) * width + k] - here[k]).powi(2);
                    }
                }
            }
        }
    }
}

/// The particles of `islands` that have any weight at `power`, with that weight.
pub(super) fn weighted<'a, T: Split + 'a>(
    islands: impl Iterator<Item = &'a Island<T>> + Clone,
    power: f64,
) -> impl Iterator<Item = (&'a [f64], f64)> {
    let particles = islands.filter(|island| island.is_alive()).flat_map(move |island| {
        let ln_weights =
            island.ln_likelihoods.iter().map(move |ln| ln * (power - island.target.power));
        island.points.chunks(island.target.dim()).zip(ln_weights)
    });
    let top = particles.clone().fold(f64::MIN, |top, (_, ln_weight)| top.max(ln_weight));
    particles
        .map(move |(x, ln_weight)| (x, (ln_weight - top).exp()))
        .filter(|(_, weight)| *weight > 0.0)
}
