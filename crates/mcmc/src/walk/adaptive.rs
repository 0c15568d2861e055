use posterity_core::registry::{self, Entry};
use posterity_core::{
    ChainRng, LogDensity, Population, Result, Sampler, Transition, Warmup, check,
};
use posterity_math::linalg::Cholesky;
use posterity_math::sums::dot;
use serde::{Deserialize, Serialize};

use super::coordinates::BEST_WIDTH;
use super::random_walk::scouting_steps;
use super::{RandomWalk, RandomWalkState};

/// Beyond this, a warm-up long enough to learn a covariance takes hours.
const MAX_DIM: usize = 200;

/// Random-walk Metropolis whose steps have the covariance of the warm-up draws (Haario, Saksman and
/// Tamminen, 2001), registered as `adaptive-metropolis`. For at most 200 dimensions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AdaptiveMetropolis {
    /// As for [`RandomWalk`].
    pub target_acceptance: Option<f64>,
}

registry::submit! { Entry::new::<AdaptiveMetropolis, dyn LogDensity>("adaptive-metropolis") }

/// The state of one chain of [`AdaptiveMetropolis`].
#[derive(Debug, Serialize, Deserialize)]
pub struct AdaptiveMetropolisState {
    pub(super) walk: RandomWalkState,
    /// Moments of the draws, in which earlier ones count for less and less.
    weight: f64,
    pub(super) mean: Vec<f64>,
    /// The lower triangle, by rows.
    scatter: Vec<f64>,
    next_estimate: usize,
}

impl AdaptiveMetropolis {
    fn walk(&self) -> RandomWalk {
        RandomWalk { target_acceptance: self.target_acceptance, step_sd: None }
    }
}

impl AdaptiveMetropolisState {
    fn observe(&mut self, x: &[f64], weight: f64) {
        self.weight += weight;
        let gaps = &mut self.walk.proposal;
        for ((gap, mean), x) in gaps.iter_mut().zip(&mut self.mean).zip(x) {
            *gap = x - *mean;
            *mean += *gap * weight / self.weight;
        }
        let mut sums = self.scatter.iter_mut();
        for (i, gap) in gaps.iter().enumerate() {
            let gap = gap * weight * (1.0 - weight / self.weight);
            gaps[..=i].iter().zip(&mut sums).for_each(|(other, sum)| *sum += gap * other);
        }
    }

    /// Takes the mean and covariance of `population`, if it is large enough to show them.
    pub(super) fn fit(&mut self, population: &mut Population) -> bool {
        const DRAWS_A_DIMENSION: f64 = 20.0;
        let (dim, mut squares) = (self.mean.len(), 0.0);
        for (x, weight) in population {
            self.observe(x, weight);
            squares += weight * weight;
        }
        let covariance = |i: usize, j: usize| self.scatter[i * (i + 1) / 2 + j] / self.weight;
        self.weight * self.weight > DRAWS_A_DIMENSION * dim as f64 * squares
            && self.walk.shape.insert(Cholesky::default()).refactorise(dim, covariance)
    }

    /// Blends the draws' covariance with the one in use, which keeps it of full rank.
    fn estimate(&mut self) {
        const FORGETTING: f64 = 0.7;
        let (dim, walk) = (self.mean.len(), &mut self.walk);
        // A random walk needs about this many steps for each independent draw.
        let trust = self.weight / (self.weight + (3 * dim * dim) as f64);
        let blend = |i: usize, j: usize| {
            let old = match &walk.shape {
                Some(shape) => dot(shape.row(i), shape.row(j)),
                None => f64::from(i == j) * walk.scales[i] * walk.scales[i],
            };
            trust * self.scatter[i * (i + 1) / 2 + j] / self.weight + (1.0 - trust) * old
        };
        let mut shape = Cholesky::default();
        if shape.refactorise(dim, blend) {
            walk.shape = Some(shape);
            walk.factor = walk.factor.min(BEST_WIDTH / (dim as f64).sqrt());
            walk.tunings = 0.0;
        }
        self.weight *= FORGETTING;
        self.scatter.iter_mut().for_each(|sum| *sum *= FORGETTING);
    }
}

impl<T: LogDensity + ?Sized> Sampler<T> for AdaptiveMetropolis {
    type State = AdaptiveMetropolisState;

    fn start(&self, target: &mut T, x: &Vec<f64>, rng: &mut ChainRng) -> Result<Self::State> {
        let expected = format!("at most {MAX_DIM} for a learnt covariance");
        check::that("the dimension", x.len() as f64, x.len() <= MAX_DIM, expected)?;
        let walk = self.walk().start(target, x, rng)?;
        let scatter = vec![0.0; x.len() * (x.len() + 1) / 2];
        Ok(AdaptiveMetropolisState {
            walk,
            weight: 0.0,
            mean: x.clone(),
            scatter,
            next_estimate: 0,
        })
    }

    #[inline]
    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut Self::State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        self.walk().step(target, x, &mut state.walk, rng)
    }

    fn refresh(&self, target: &mut T, x: &Vec<f64>, state: &mut Self::State) -> Result<()> {
        self.walk().refresh(target, x, &mut state.walk)
    }

    fn adapt(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        state: &mut Self::State,
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        self.walk().adapt(target, x, &mut state.walk, at, rng)?;
        // The last fifth tunes only the factor.
        let (first, last) = (scouting_steps(at), at.total - at.total / 5);
        if at.done > first && at.done <= last {
            state.observe(x, 1.0);
            if at.done == state.next_estimate || at.done == last {
                state.estimate();
            }
        }
        if at.done >= state.next_estimate {
            state.next_estimate = at.done.max(first) + (10 * x.len()).max(at.done / 5);
        }
        Ok(())
    }

    fn default_warmup(&self, target: &T) -> usize {
        1500 + 30 * target.dim().min(MAX_DIM).pow(2)
    }
}
