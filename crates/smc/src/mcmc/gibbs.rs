//! Particle Gibbs with ancestor sampling.

use posterity_core::rand::Rng;
use posterity_core::{
    Block, ChainRng, Column, Error, LogDensity, Result, Sampler, Target, Transition, check,
};
use posterity_math::simd::Buffer;
use serde::{Deserialize, Serialize};

use super::Family;
use crate::filter::cloud::Cloud;
use crate::filter::smooth::{path_names, unreachable_state};
use crate::filter::{Engine, MAX_NUMBERS, explained};
use crate::{Bootstrap, FilterBuilder, Resampling, StateDensity, StateSpace};

/// Parameters, and a path of the hidden state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathPoint {
    /// A point of the prior, on its unconstrained scale.
    pub parameters: Vec<f64>,
    /// The state at each time, end to end.
    pub path: Vec<f64>,
}

/// The density of the parameters given a path, which is the [`Block`] of a [`PathPosterior`].
pub struct GivenPath<R, M: StateSpace<D>, const D: usize> {
    family: Family<R, M, D>,
    path: Vec<f64>,
}

impl<R: LogDensity, M: StateDensity<D>, const D: usize> LogDensity for GivenPath<R, M, D> {
    fn dim(&self) -> usize {
        self.family.prior.dim()
    }

    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        let mut total = self.family.prior.ln_density(x)?;
        if !total.is_finite() {
            return Ok(total);
        }
        let (model, path) = (self.family.model(x)?, self.path.as_chunks::<D>().0);
        total += model.ln_initial(path[0]);
        for (time, &[before, state]) in (1..).zip(path.array_windows()) {
            total += model.ln_transition(time, before, state);
        }
        for (time, (&state, y)) in path.iter().zip(self.family.observations.iter()).enumerate() {
            total += y.as_ref().map_or(0.0, |y| model.ln_observation(time, state, y));
        }
        Ok(total)
    }
}

/// The joint posterior of a state-space model's parameters and hidden path.
///
/// Particle Gibbs is the pair `(AncestorSampling::default(), OnBlock(sampler))`, where `sampler` is
/// any that needs only a density.
pub struct PathPosterior<R, M: StateSpace<D>, const D: usize> {
    given: GivenPath<R, M, D>,
    names: [String; D],
}

impl<R: LogDensity, M: StateDensity<D>, const D: usize> PathPosterior<R, M, D> {
    /// `build` makes the model from the [`outputs`](LogDensity::outputs) of `prior`. An observation
    /// may be `None`.
    pub fn new(
        prior: R,
        build: impl Fn(&[f64]) -> M + Send + Sync + 'static,
        observations: impl IntoIterator<Item = impl Into<Option<M::Observation>>>,
    ) -> Result<Self> {
        let mut family = Family::new(prior, build, observations)?;
        let start = family.prior.starting_point(&mut ChainRng::new(0, 0))?;
        let (names, path) =
            (family.model(&start)?.names(), vec![0.0; family.observations.len() * D]);
        Ok(Self { given: GivenPath { family, path }, names })
    }

    fn check(&self, point: &PathPoint) -> Result<()> {
        let (length, dim) = (self.given.path.len(), self.given.dim());
        check::count("the number of parameters", point.parameters.len(), dim..=dim)?;
        check::count("the length of the path", point.path.len(), length..=length)
    }
}

impl<R: LogDensity, M: StateDensity<D>, const D: usize> Target for PathPosterior<R, M, D> {
    type Point = PathPoint;

    /// The best of several of the prior's starts by a filter's likelihood, with one of its paths.
    fn initial_point(&mut self, rng: &mut ChainRng) -> Result<PathPoint> {
        const TRIES: usize = 30;
        let family = &mut self.given.family;
        let steps = family.observations.len();
        let mut workspace = Workspace::new((1_000_000 / steps).clamp(20, 500), steps)?;
        let (mut best, mut failure) = (None::<(f64, PathPoint)>, String::new());
        for _ in 0..TRIES {
            let parameters = family.prior.starting_point(rng)?;
            let (model, mut path) = (family.model(&parameters)?, self.given.path.clone());
            if let Err(error) = workspace.renew(&model, &family.observations, &mut path, false, rng)
            {
                failure = error.to_string();
                continue;
            }
            let height = family.prior.ln_density(&parameters)? + workspace.engine.ln_likelihood;
            if best.as_ref().is_none_or(|best| height > best.0) {
                best = Some((height, PathPoint { parameters, path }));
            }
        }
        best.map(|best| best.1).ok_or(Error::NoStart(failure))
    }

    fn columns(&self) -> Vec<Column> {
        let family = &self.given.family;
        [family.prior.outputs(), path_names(&self.names, 0..family.observations.len())].concat()
    }

    fn record(&mut self, point: &PathPoint, row: &mut [f64]) -> Result<()> {
        self.check(point)?;
        let (outputs, path) = row.split_at_mut(self.given.family.outputs.len());
        path.copy_from_slice(&point.path);
        self.given.family.prior.constrain(&point.parameters, outputs)
    }

    fn fingerprint(&mut self, point: &PathPoint) -> Result<Vec<f64>> {
        Ok(vec![self.condition(point)?.ln_density(&point.parameters)?])
    }
}

impl<R: LogDensity, M: StateDensity<D>, const D: usize> Block for PathPosterior<R, M, D> {
    type Conditional = GivenPath<R, M, D>;

    fn condition(&mut self, point: &PathPoint) -> Result<&mut GivenPath<R, M, D>> {
        self.check(point)?;
        self.given.path.copy_from_slice(&point.path);
        Ok(&mut self.given)
    }

    fn block(point: &PathPoint) -> &Vec<f64> {
        &point.parameters
    }

    fn block_mut(point: &mut PathPoint) -> &mut Vec<f64> {
        &mut point.parameters
    }
}

impl<R: Clone, M: StateSpace<D>, const D: usize> Clone for PathPosterior<R, M, D> {
    fn clone(&self) -> Self {
        let given = GivenPath { family: self.given.family.clone(), path: self.given.path.clone() };
        Self { given, names: self.names.clone() }
    }
}

/// Renews the path of a [`PathPosterior`] by a bootstrap filter that keeps the old path among its
/// particles and redraws that one's ancestors (Lindsten, Jordan and Schön, 2014).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AncestorSampling {
    /// The number of particles, at least 2. The default is 32.
    pub particles: usize,
}

impl Default for AncestorSampling {
    fn default() -> Self {
        Self { particles: 32 }
    }
}

/// The scratch memory of one chain of [`AncestorSampling`].
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct AncestorSamplingState<const D: usize> {
    #[serde(skip)]
    workspace: Option<Workspace<D>>,
}

#[derive(Debug)]
struct Workspace<const D: usize> {
    engine: Engine<D>,
    /// Each step's particles, and their ancestors in the step before.
    history: Vec<(Cloud<D>, Vec<usize>)>,
    scratch: Buffer,
}

impl<const D: usize> Workspace<D> {
    fn new(particles: usize, steps: usize) -> Result<Self> {
        check::count("the number of particles", particles, 2..=MAX_NUMBERS / (D + 2) / steps)?;
        // Only under this rule are the other particles independent of the one that is held.
        let filter = FilterBuilder::new(particles).resampling(Resampling::Multinomial);
        let engine = filter.resample_below(1.0).serial().engine()?;
        let history = vec![(engine.cloud.clone(), engine.ancestors.clone()); steps];
        Ok(Self { engine, history, scratch: Buffer::zeros(particles) })
    }

    /// Replaces `path` by one of a filter's, in which it takes part if it `is_held`.
    fn renew<M: StateDensity<D>>(
        &mut self,
        model: &M,
        observations: &[Option<M::Observation>],
        path: &mut [f64],
        is_held: bool,
        rng: &mut ChainRng,
    ) -> Result<()> {
        let Self { engine, history, scratch } = self;
        let (path, last) = (path.as_chunks_mut::<D>().0, engine.cloud.len() - 1);
        engine.restart(rng.next_u64());
        for (time, (y, (cloud, ancestors))) in observations.iter().zip(&mut *history).enumerate() {
            let (y, state) = (y.as_ref(), path[time]);
            if is_held && time > 0 {
                let ancestor = engine.cloud.draw_before(model, Some((time, state)), scratch, rng);
                engine.ancestors[last] = ancestor.ok_or_else(|| unreachable_state(time))?;
            }
            let held =
                is_held.then(|| (state, y.map_or(0.0, |y| model.ln_observation(time, state, y))));
            explained(engine.step::<M, Bootstrap>(model, y, held), time)?;
            cloud.copy_from(&engine.cloud);
            ancestors.copy_from_slice(&engine.ancestors);
        }
        let mut particle = engine.cloud.draw_before(model, None, scratch, rng).unwrap_or(last);
        for (state, (cloud, ancestors)) in path.iter_mut().zip(history).rev() {
            (*state, particle) = (cloud.state(particle), ancestors[particle]);
        }
        Ok(())
    }
}

impl<R: LogDensity, M: StateDensity<D>, const D: usize> Sampler<PathPosterior<R, M, D>>
    for AncestorSampling
{
    type State = AncestorSamplingState<D>;

    fn start(
        &self,
        target: &mut PathPosterior<R, M, D>,
        point: &PathPoint,
        _: &mut ChainRng,
    ) -> Result<Self::State> {
        target.check(point)?;
        let workspace = Workspace::new(self.particles, target.given.family.observations.len())?;
        Ok(AncestorSamplingState { workspace: Some(workspace) })
    }

    fn step(
        &self,
        target: &mut PathPosterior<R, M, D>,
        point: &mut PathPoint,
        state: &mut Self::State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let Some(workspace) = &mut state.workspace else {
            *state = self.start(target, point, rng)?;
            return self.step(target, point, state, rng);
        };
        let family = &mut target.given.family;
        let model = family.model(&point.parameters)?;
        workspace.renew(&model, &family.observations, &mut point.path, true, rng)?;
        Ok(Transition::default())
    }

    fn refresh(
        &self,
        _: &mut PathPosterior<R, M, D>,
        _: &PathPoint,
        _: &mut Self::State,
    ) -> Result<()> {
        Ok(())
    }

    fn default_warmup(&self, _: &PathPosterior<R, M, D>) -> usize {
        500
    }
}
