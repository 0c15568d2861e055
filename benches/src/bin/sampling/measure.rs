//! The measure: four chains of 1,000 draws after each tool's default warm-up; the smallest bulk or
//! tail effective sample size of any parameter, over the CPU seconds; the median of three seeds.

use posterity::Draws;
use posterity::core::{ChainRng, Column, Gradient, Origin, Sampler, Target, Warmup};
use posterity::diagnostics::{ess_bulk, ess_tail, rhat};
use posterity::mcmc::Nuts;

use posterity::ndarray::Array3;
use posterity_benches::{Case, Result, median};

pub const CHAINS: usize = 4;
pub const DRAWS: usize = 1000;
const SEEDS: u64 = 3;
/// A run with a larger R-hat has not converged.
const RHAT_LIMIT: f64 = 1.05;
/// More than the tail ESS that any sampler reaches on its worst parameter.
const BEST_POSSIBLE_ESS: f64 = 1.1 * (CHAINS * DRAWS) as f64;
/// The CPU seconds that a peer gets while none has converged.
const FIRST_LIMIT: f64 = 120.0;

/// A peer that is this many times behind another on the first seed gets no more seeds.
const HOPELESS: f64 = 3.0;

pub struct Sampled {
    pub draws: Draws,
    pub seconds: f64,
}

impl Sampled {
    /// From `values` by chain, draw and name.
    pub fn from_values(names: &[String], values: Vec<f64>, seconds: f64) -> Result<Self> {
        let values = Array3::from_shape_vec((CHAINS, DRAWS, names.len()), values)?;
        let origin = Origin::MarkovChain { transitions: None };
        Ok(Self {
            draws: Draws::new(names.iter().map(Column::parameter).collect(), values, origin)?,
            seconds,
        })
    }
}

/// Our figure on one posterior, and the peers' as they come in.
pub struct Race {
    pub parameters: Vec<String>,
    case: Case,
    best_peer: Option<f64>,
    remarks: Vec<String>,
    seeds: u64,
}

enum Outcome {
    Rate(f64),
    Unconverged,
    /// It used so much time that no ESS could have made it the best.
    Stopped,
}

impl Race {
    /// `sample` takes a seed and a limit in CPU seconds, and gives nothing if it hits the limit.
    pub fn new(
        parameters: Vec<String>,
        sample: impl FnMut(u64, f64) -> Result<Option<Sampled>>,
    ) -> Result<Self> {
        let Outcome::Rate(ours) = measure(&parameters, None, SEEDS, sample)? else {
            return Err("our sampler did not converge".into());
        };
        Ok(Self::with_rate(parameters, ours, SEEDS))
    }

    /// A race against a figure of ours that was measured elsewhere, over an odd number of `seeds`.
    pub fn with_rate(parameters: Vec<String>, ours: f64, seeds: u64) -> Self {
        Self {
            parameters,
            case: Case::rate("draws/s", ours),
            best_peer: None,
            remarks: Vec::new(),
            seeds,
        }
    }

    pub fn enter(
        &mut self,
        name: String,
        sample: impl FnMut(u64, f64) -> Result<Option<Sampled>>,
    ) -> Result {
        match measure(&self.parameters, self.best_peer, self.seeds, sample)? {
            Outcome::Rate(rate) => {
                self.best_peer = Some(self.best_peer.map_or(rate, |best| best.max(rate)));
                self.case = self.case.clone().peer(name, rate);
            }
            Outcome::Unconverged => self.remarks.push(format!("{name} did not converge")),
            Outcome::Stopped => self.remarks.push(format!("{name} too slow to win")),
        }
        Ok(())
    }

    pub fn has_valid_peer(&self) -> bool {
        self.best_peer.is_some()
    }

    pub fn finish(self) -> Case {
        if self.remarks.is_empty() { self.case } else { self.case.note(self.remarks.join("; ")) }
    }
}

fn measure(
    parameters: &[String],
    best: Option<f64>,
    seeds: u64,
    mut sample: impl FnMut(u64, f64) -> Result<Option<Sampled>>,
) -> Result<Outcome> {
    let mut rates = Vec::new();
    for seed in 1..=seeds {
        let Some(Sampled { draws, seconds }) =
            sample(seed, best.map_or(FIRST_LIMIT, |best| BEST_POSSIBLE_ESS / best))?
        else {
            if rates.is_empty() {
                return Ok(Outcome::Stopped);
            }
            rates.push(0.0);
            continue;
        };
        let mut least = f64::INFINITY;
        for name in parameters {
            let values = draws.get(name)?;
            match (rhat(values), ess_bulk(values), ess_tail(values)) {
                (Ok(rhat), Ok(bulk), Ok(tail)) if rhat <= RHAT_LIMIT => {
                    least = least.min(bulk).min(tail)
                }
                _ => return Ok(Outcome::Unconverged),
            }
        }
        rates.push(least / seconds);
        if best.is_some_and(|best| rates[0] * HOPELESS < best) {
            break;
        }
    }
    Ok(Outcome::Rate(median(rates)))
}

/// Runs one chain's default warm-up, which leaves `target` in the parameterisation that it chose.
/// Returns a function that takes a further draw and gives its leapfrog steps.
pub fn warmed_up<T: Gradient>(target: &mut T, seed: u64) -> Result<impl FnMut() -> Result<u64>> {
    let (nuts, mut rng) = (Nuts::default(), ChainRng::new(seed, 0));
    let mut point = target.initial_point(&mut rng)?;
    let (mut state, total) = (nuts.start(target, &point, &mut rng)?, nuts.default_warmup(target));
    for done in 1..=total {
        nuts.step(target, &mut point, &mut state, &mut rng)?;
        nuts.adapt(target, &mut point, &mut state, Warmup { done, total }, &mut rng)?;
    }
    Ok(move || Ok(nuts.step(target, &mut point, &mut state, &mut rng)?.gradient_evaluations.into()))
}
