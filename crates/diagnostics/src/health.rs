use std::ops::RangeInclusive;

use ndarray::ArrayView2;
use posterity_core::Transition;
use posterity_math::sums::{mean, variance};

/// What a sampler reported about its own steps.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Health {
    /// The number of steps.
    pub steps: usize,
    /// Steps whose numerical integration broke down.
    pub divergences: usize,
    /// Orbits that the limit on tree depth ended.
    pub truncated: usize,
    /// The greatest tree depth.
    pub max_depth: Option<u32>,
    /// Points rejected because their density was NaN.
    pub nan_rejections: u64,
    /// The mean probability of acceptance.
    pub acceptance: Option<f64>,
    /// Each chain's energy Bayesian fraction of missing information (Betancourt, 2016). Below 0.3,
    /// fresh momenta move the chain too slowly between energy levels.
    pub e_bfmi: Vec<Option<f64>>,
}

impl Health {
    /// Totals `transitions`, indexed by chain and draw.
    pub fn of(transitions: ArrayView2<Transition>) -> Self {
        let orbits = || transitions.iter().filter_map(|step| step.orbit);
        let acceptances: Vec<f64> = transitions.iter().filter_map(|step| step.acceptance).collect();
        let e_bfmi = transitions.outer_iter().map(|chain| {
            let energies: Vec<f64> =
                chain.iter().map(|step| Some(step.orbit?.energy)).collect::<Option<_>>()?;
            let jumps: Vec<f64> = energies.array_windows().map(|[a, b]| (b - a).powi(2)).collect();
            Some(mean(&jumps) / variance(&energies)).filter(|ratio| ratio.is_finite())
        });
        Self {
            steps: transitions.len(),
            divergences: transitions.iter().filter(|step| step.divergent).count(),
            truncated: orbits().filter(|orbit| orbit.truncated).count(),
            max_depth: orbits().map(|orbit| orbit.depth).max(),
            nan_rejections: transitions.iter().map(|step| u64::from(step.nan_rejections)).sum(),
            acceptance: Some(mean(&acceptances)).filter(|rate| rate.is_finite()),
            e_bfmi: e_bfmi.collect(),
        }
    }
}

/// A kind of proposal, and the acceptance rates at which it works well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AcceptanceBand {
    /// Random-walk Metropolis: 0.25 to 0.5.
    RandomWalk,
    /// An independence sampler: near 1, taken as 0.8 or more.
    Independence,
    /// Hamiltonian Monte Carlo: 0.6 to 0.99.
    Hamiltonian,
}

impl AcceptanceBand {
    /// The usual rates.
    pub fn range(self) -> RangeInclusive<f64> {
        match self {
            Self::RandomWalk => 0.25..=0.5,
            Self::Independence => 0.8..=1.0,
            Self::Hamiltonian => 0.6..=0.99,
        }
    }

    /// What to change, if `rate` lies outside the band.
    pub fn advice(self, rate: f64) -> Option<&'static str> {
        (!self.range().contains(&rate)).then_some(match self {
            Self::Independence => {
                "Bring the proposal closer to the target, with tails at least as heavy."
            }
            _ if rate > *self.range().end() => "Take longer steps.",
            _ => "Take shorter steps.",
        })
    }
}
