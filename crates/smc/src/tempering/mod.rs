//! The SMC sampler.

mod island;
mod schedule;
mod tempered;

use ndarray::{Array1, Array2, Array3};
use posterity_core::{
    ChainRng, DEFAULT_SEED, Draws, Error, LogDensity, Origin, Result, Sampler, Split, Warmup, check,
};
use posterity_math::sums::ln_sum_exp;
use posterity_runner::{Cancel, map_on_threads};

use crate::filter::MAX_NUMBERS;
use crate::{MAX_PARTICLES, Resampling, threads_or_cores};
use island::{Island, Moves, Tally};
pub use tempered::Tempered;

const MOST_STAGES: usize = 10_000;

/// An SMC sampler: particles go from the prior to the posterior as the likelihood's power rises,
/// and their weights give the evidence. Any sampler can move them.
///
/// At each stage the power rises as far as keeps half the effective sample size, and the sampler is
/// tuned. The particles live on islands that share this schedule and tuning and nothing
/// else, so the spread between islands measures the error, however slowly the sampler mixes. By
/// default it is waste-free (Dau and Chopin, 2022): few particles are resampled, and every point of
/// the chains from them is kept.
#[must_use]
pub struct Smc<'a, T, S> {
    target: &'a T,
    sampler: &'a S,
    particles: usize,
    islands: usize,
    chain_length: usize,
    steps: Option<usize>,
    ess_share: f64,
    resampling: Resampling,
    warmup: Option<usize>,
    seed: u64,
    threads: Option<usize>,
    cancel: Cancel,
    progress: Option<Progress<'a>>,
}

type Progress<'a> = Box<dyn Fn(&Stage) + 'a>;

/// The report on one power of the likelihood.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stage {
    /// The power, or inverse temperature. The last is 1.
    pub power: f64,
    /// The effective sample size on reaching it, as a share of the particles with any likelihood.
    pub ess_share: f64,
    /// The sampler's steps for each particle.
    pub steps: usize,
    /// Their mean acceptance, if the sampler can reject.
    pub acceptance: Option<f64>,
    /// How many of them diverged.
    pub divergences: usize,
}

/// What [`Smc`] finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SmcFit {
    /// The weighted particles, with each island as a chain.
    pub draws: Draws,
    /// The log of the marginal likelihood.
    pub ln_evidence: f64,
    /// Its standard error.
    pub ln_evidence_se: f64,
    /// The stages, in order.
    pub stages: Vec<Stage>,
    /// How many points were rejected, or given no weight, because their density was NaN.
    pub nan_rejections: u64,
}

impl<'a, T, S> Smc<'a, T, S>
where
    T: Split + Clone + Send,
    S: Sampler<Tempered<T>> + Sync,
{
    /// A run on `target`, with `sampler` as the move.
    pub fn new(target: &'a T, sampler: &'a S) -> Self {
        Self {
            target,
            sampler,
            particles: 8000,
            islands: 16,
            chain_length: 20,
            steps: None,
            ess_share: 0.5,
            resampling: Resampling::Systematic,
            warmup: None,
            seed: DEFAULT_SEED,
            threads: None,
            cancel: Cancel::default(),
            progress: None,
        }
    }

    /// The number of particles, 8,000 by default. It is rounded up to whole chains on each island.
    pub fn particles(self, particles: usize) -> Self {
        Self { particles, ..self }
    }

    /// The number of islands, from 2 to 10,000; 16 by default. The standard error has one degree of
    /// freedom fewer.
    pub fn islands(self, islands: usize) -> Self {
        Self { islands, ..self }
    }

    /// How many particles are kept from each chain; 20 by default. With 1 this is the standard
    /// sampler, which resamples every particle and keeps only where its moves end.
    pub fn chain_length(self, chain_length: usize) -> Self {
        Self { chain_length, ..self }
    }

    /// The sampler's steps for each particle. By default they follow how fast the chains mix, up to
    /// 100; chains shorter than 10 cannot show that, and take 10.
    pub fn steps(self, steps: usize) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// The share of the effective sample size that each rise in the power keeps, from 0.01 to 0.99.
    pub fn ess_share(self, ess_share: f64) -> Self {
        Self { ess_share, ..self }
    }

    /// The resampling scheme.
    pub fn resampling(self, resampling: Resampling) -> Self {
        Self { resampling, ..self }
    }

    /// The steps of warm-up at each stage, in place of the sampler's own choice, which may be to
    /// learn from the particles.
    pub fn warmup(self, steps: usize) -> Self {
        Self { warmup: Some(steps), ..self }
    }

    /// The seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The most threads to use. They change no bit of the result.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Once `cancel` is set, ends the run with [`Error::Cancelled`].
    pub fn cancel_with(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Calls `progress` after each stage.
    pub fn on_progress(self, progress: impl Fn(&Stage) + 'a) -> Self {
        Self { progress: Some(Box::new(progress)), ..self }
    }

    /// Runs from the prior to the posterior.
    pub fn run(self) -> Result<SmcFit> {
        let (size, threads) = (self.island_size()?, threads_or_cores(self.threads)?);
        let mut streams = ChainRng::streams(self.seed);
        let mut rng = streams.next().expect("the streams never end");
        let parts: Vec<_> =
            streams.take(self.islands).map(|rng| (self.target.clone(), rng)).collect();
        let drawn = map_on_threads(parts.into_iter(), threads, |(target, rng)| {
            Error::catch_panic(|| Island::from_prior(target, size, rng))
        });
        let (mut islands, tallies): (Vec<_>, Vec<_>) = drawn.into_iter().collect::<Result<_>>()?;
        let mut total = Tally::default();
        tallies.iter().for_each(|tally| total.add(tally));

        let (length, is_measurable) = (self.chain_length, self.chain_length >= 10);
        let steps = self.steps.unwrap_or(if is_measurable { 1 } else { 10 });
        let mut moves = Moves { length, steps, resampling: self.resampling };
        let (mut pilot, mut stages) = (Tempered::new(self.target.clone()), Vec::new());
        while pilot.power < 1.0 {
            if stages.len() == MOST_STAGES {
                let power = pilot.power;
                let message = format!("the power is only {power:e} after {MOST_STAGES} stages");
                return Err(Error::Numerical(message));
            }
            let (start, ess_share) = self.raise(&mut pilot, &islands, &mut rng)?;
            let tuned = Error::catch_panic(|| {
                self.tune(&mut pilot, &islands, start, &mut total, &mut rng)
            })?;
            let (sampler, cancel, power) = (self.sampler, &self.cancel, pilot.power);
            let tallies = map_on_threads(islands.iter_mut().enumerate(), threads, |(i, island)| {
                if cancel.is_cancelled() {
                    return Err(Error::Cancelled);
                }
                let state = ciborium::from_reader(&tuned[i % 2][..]).map_err(uncopied)?;
                Error::catch_panic(|| island.advance(power, (sampler, state), moves))
            });
            let mut tally = Tally::default();
            tallies.into_iter().try_for_each(|own| own.map(|own| tally.add(&own)))?;
            total.add(&tally);

            let acceptance = (tally.judged > 0).then(|| tally.acceptance / tally.judged as f64);
            let (steps, divergences) = (moves.steps, tally.divergences);
            let stage = Stage { power, ess_share, steps, acceptance, divergences };
            self.progress.iter().for_each(|progress| progress(&stage));
            stages.push(stage);
            if self.steps.is_none() && is_measurable {
                let mut distances = vec![[0.0; 2]; pilot.dim() + 1];
                let alive = islands.iter().filter(|island| island.is_alive());
                alive.for_each(|island| island.add_distances(length, &mut distances));
                moves.steps = schedule::next_steps(steps, &distances);
            }
        }
        gather(islands, stages, &total)
    }

    fn island_size(&self) -> Result<usize> {
        let width = self.target.dim().max(self.target.outputs().len());
        check::count("the number of parameters", self.target.dim(), 1..)?;
        check::count("the number of islands", self.islands, 2..=10_000)?;
        let most = MAX_PARTICLES.min(MAX_NUMBERS / width);
        check::count("the number of particles", self.particles, 1..=most)?;
        check::count("the chain length", self.chain_length, 1..=most / self.islands)?;
        check::count("the number of steps", self.steps.unwrap_or(1), 1..)?;
        if !(0.01..=0.99).contains(&self.ess_share) {
            return Err(Error::out_of_range("ess_share", self.ess_share, "from 0.01 to 0.99"));
        }
        self.sampler.memory().allow_in_block().map_err(|_| {
            Error::Invalid("a sampler with a population of its own cannot move particles".into())
        })?;
        Ok(self.particles.div_ceil(self.islands).next_multiple_of(self.chain_length))
    }

    /// Sets the pilot's power to the next, and gives a particle drawn for that power and the share
    /// of the effective sample size that is left.
    fn raise(
        &self,
        pilot: &mut Tempered<T>,
        islands: &[Island<T>],
        rng: &mut ChainRng,
    ) -> Result<(Vec<f64>, f64)> {
        let particles = islands.iter().filter(|island| island.is_alive()).flat_map(|island| {
            island.points.chunks(island.target.dim()).zip(island.ln_likelihoods.iter().copied())
        });
        let (points, mut values): (Vec<&[f64]>, Vec<f64>) =
            particles.filter(|(_, value)| *value != f64::NEG_INFINITY).unzip();
        if let Some(&value) = values.iter().find(|value| !value.is_finite()) {
            return Err(Error::out_of_range("the log likelihood of a particle", value, "finite"));
        }
        if values.is_empty() {
            let reason = "the likelihood is zero or NaN at every draw from the prior";
            return Err(Error::NoStart(reason.into()));
        }
        let most = 1.0 - pilot.power;
        let (rise, ess_share) = schedule::next_rise(&values, most, self.ess_share);
        pilot.power =
            if rise == most { 1.0 } else { (pilot.power + rise).max(pilot.power.next_up()) };
        values.iter_mut().for_each(|value| *value *= rise);
        Ok((points[Resampling::Multinomial.draw(&values, 1, rng)?[0]].to_vec(), ess_share))
    }

    /// The sampler's state for the even islands and for the odd, serialised: that is how a state is
    /// copied. Each half learns from the other's particles, since a move that is fitted to the
    /// particles that it moves biases the evidence.
    fn tune(
        &self,
        pilot: &mut Tempered<T>,
        islands: &[Island<T>],
        mut x: Vec<f64>,
        tally: &mut Tally,
        rng: &mut ChainRng,
    ) -> Result<[Vec<u8>; 2]> {
        let mut learn_from = |first: usize| -> Result<Option<Vec<u8>>> {
            let mut population = island::weighted(islands[first..].iter().step_by(2), pilot.power);
            let mut state = self.sampler.start(pilot, &x, rng)?;
            self.sampler.learn(&mut population, &mut state)?.then(|| copy(&state)).transpose()
        };
        if self.warmup.is_none()
            && let Some(even) = learn_from(1)?
            && let Some(odd) = learn_from(0)?
        {
            return Ok([even, odd]);
        }

        let total = self.warmup.unwrap_or_else(|| self.sampler.default_warmup(pilot));
        let mut state = self.sampler.start(pilot, &x, rng)?;
        for done in 1..=total {
            if self.cancel.is_cancelled() {
                return Err(Error::Cancelled);
            }
            tally.note(&self.sampler.step(pilot, &mut x, &mut state, rng)?);
            self.sampler.adapt(pilot, &mut x, &mut state, Warmup { done, total }, rng)?;
        }
        Ok([copy(&state)?, copy(&state)?])
    }
}

fn copy(state: &impl serde::Serialize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    ciborium::into_writer(state, &mut bytes).map_err(uncopied)?;
    Ok(bytes)
}

fn uncopied(error: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the sampler's state does not survive serde: {error}"))
}

fn gather<T: Split>(
    mut islands: Vec<Island<T>>,
    stages: Vec<Stage>,
    tally: &Tally,
) -> Result<SmcFit> {
    let (columns, dim) = (islands[0].target.outputs(), islands[0].target.dim());
    let (count, size) = (islands.len(), islands[0].ln_likelihoods.len());
    let mut values = Array3::zeros((count, size, columns.len()));
    for (island, mut rows) in islands.iter_mut().zip(values.outer_iter_mut()) {
        // The points of an island without weight may be outside the support.
        let points = island.points.chunks(dim).take(if island.is_alive() { size } else { 0 });
        for (x, mut row) in points.zip(rows.outer_iter_mut()) {
            island.target.constrain(x, row.as_slice_mut().expect("by rows"))?;
        }
    }
    let own: Vec<f64> = islands.iter().map(|island| island.ln_evidence).collect();
    let ln_evidence = ln_sum_exp(&own) - (count as f64).ln();
    let ratios: Array1<f64> = own.iter().map(|own| (own - ln_evidence).exp()).collect();
    let ln_weights = Array2::from_shape_fn((count, size), |(i, _)| own[i] - ln_evidence);
    // Near the prior a move may diverge in places where the posterior has no mass.
    let divergences = stages.last().map_or(0, |stage| stage.divergences);
    let mut draws = Draws::new(columns, values, Origin::Particles { ln_weights, divergences })?;
    if tally.gradients > 0 {
        draws = draws.with_gradient_evaluations(tally.gradients);
    }
    let ln_evidence_se = ratios.std(1.0) / (count as f64).sqrt();
    Ok(SmcFit { draws, ln_evidence, ln_evidence_se, stages, nan_rejections: tally.nan_rejections })
}
