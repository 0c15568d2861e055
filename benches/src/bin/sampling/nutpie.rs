//! nuts-rs, the sampler of nutpie, with its default settings on any gradient.

use std::collections::HashMap;
use std::fmt;

use cpu_time::ProcessTime;
use nuts_rs::{
    Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError,
    LowRankNutsSettings, Settings,
};
use posterity::core::ChainRng;
use posterity_benches::Result;
use rand::{Rng, RngExt};

use crate::measure::{CHAINS, DRAWS, Sampled};

#[derive(Clone, Copy)]
pub enum Adaptation {
    Diagonal,
    LowRank,
}

impl Adaptation {
    pub const ALL: [Self; 2] = [Self::Diagonal, Self::LowRank];
}

impl fmt::Display for Adaptation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::Diagonal) { "diagonal" } else { "low-rank" })
    }
}

struct Target<F> {
    dim: usize,
    gradient: F,
}

#[derive(Debug, thiserror::Error)]
#[error("the point was rejected")]
struct Rejected;

impl LogpError for Rejected {
    fn is_recoverable(&self) -> bool {
        true
    }
}

impl<F> HasDims for Target<F> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        [("unconstrained_parameter".into(), self.dim as u64)].into()
    }
}

impl<F: FnMut(&[f64], &mut [f64]) -> Option<f64>> CpuLogpFunc for Target<F> {
    type LogpError = Rejected;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        self.dim
    }

    fn logp(&mut self, x: &[f64], gradient: &mut [f64]) -> std::result::Result<f64, Rejected> {
        (self.gradient)(x, gradient).filter(|value| value.is_finite()).ok_or(Rejected)
    }

    fn expand_vector<R: Rng + ?Sized>(
        &mut self,
        _: &mut R,
        x: &[f64],
    ) -> std::result::Result<Vec<f64>, CpuMathError> {
        Ok(x.to_vec())
    }
}

/// Unconstrained draws. Constraining them is not counted against the peer.
pub struct Unconstrained {
    points: Vec<Box<[f64]>>,
    pub seconds: f64,
    pub gradient_evaluations: u64,
}

impl Unconstrained {
    pub fn report(
        self,
        names: &[String],
        mut row: impl FnMut(&[f64]) -> Result<Vec<f64>>,
    ) -> Result<Sampled> {
        let rows = self.points.iter().map(|x| row(x)).collect::<Result<Vec<_>>>()?;
        Sampled::from_values(names, rows.concat(), self.seconds)
    }
}

/// Nothing if it takes more than `limit` CPU seconds.
pub fn sample<F>(
    adaptation: Adaptation,
    dim: usize,
    gradient: impl Fn() -> F,
    seed: u64,
    limit: f64,
) -> Result<Option<Unconstrained>>
where
    F: FnMut(&[f64], &mut [f64]) -> Option<f64>,
{
    let target = || Target { dim, gradient: gradient() };
    match adaptation {
        Adaptation::Diagonal => run(&DiagNutsSettings::default(), target, seed, limit),
        Adaptation::LowRank => run(&LowRankNutsSettings::default(), target, seed, limit),
    }
}

fn start_chain<T: CpuLogpFunc, S: Settings>(
    settings: &S,
    target: T,
    seed: u64,
    index: usize,
) -> Result<S::Chain<CpuMath<T>>> {
    const STARTS: usize = 300;
    let (mut rng, dim) = (ChainRng::new(seed, index), target.dim());
    let mut chain = settings.new_chain(index as u64, CpuMath::new(target), &mut rng)?;
    let mut random_point = || (0..dim).map(|_| rng.random_range(-2.0..2.0)).collect::<Vec<_>>();
    (0..STARTS)
        .find(|_| chain.set_position(&random_point()).is_ok())
        .ok_or("nuts-rs found no start")?;
    Ok(chain)
}

/// A chain after diagonal warm-up, as a function that takes a draw and returns its leapfrog steps.
pub fn warmed_up(
    dim: usize,
    gradient: impl FnMut(&[f64], &mut [f64]) -> Option<f64>,
    seed: u64,
) -> Result<impl FnMut() -> Result<u64>> {
    let settings = DiagNutsSettings::default();
    let mut chain = start_chain(&settings, Target { dim, gradient }, seed, 0)?;
    let mut draw = move || -> Result<u64> { Ok(chain.draw()?.1.num_steps) };
    (0..settings.num_tune).try_for_each(|_| draw().map(drop))?;
    Ok(draw)
}

fn run<T: CpuLogpFunc>(
    settings: &impl Settings,
    target: impl Fn() -> T,
    seed: u64,
    limit: f64,
) -> Result<Option<Unconstrained>> {
    let (start, mut points, mut gradient_evaluations) = (ProcessTime::now(), Vec::new(), 0);
    for index in 0..CHAINS {
        let mut chain = start_chain(settings, target(), seed, index)?;
        for step in 0..settings.hint_num_tune() + DRAWS {
            let (point, progress) = chain.draw()?;
            gradient_evaluations += progress.num_steps;
            if step >= settings.hint_num_tune() {
                points.push(point);
            }
            if step % 100 == 0 && start.elapsed().as_secs_f64() > limit {
                return Ok(None);
            }
        }
    }
    Ok(Some(Unconstrained { points, seconds: start.elapsed().as_secs_f64(), gradient_evaluations }))
}
