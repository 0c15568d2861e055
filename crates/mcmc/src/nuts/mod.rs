mod orbit;
mod span;

use posterity_core::registry::{self, Entry};
use posterity_core::{ChainRng, Error, Gradient, Result, Sampler, Transition, Warmup, check};
use serde::{Deserialize, Serialize};

use crate::accept::check_acceptance;
use crate::hamiltonian::{MetricChoice, Position, Refinement, Tuner};
use orbit::{Limits, Workspace};

/// The No-U-Turn sampler, registered as `nuts`.
///
/// It draws multinomially from the orbit, favouring the newer half, and checks for U-turns across
/// adjoining subtrees. Warm-up learns the metric from draws and gradients together. A step whose
/// energy error is large is halved until the error is small, which takes the chain into funnels
/// that a fixed step cannot enter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Nuts {
    /// The mean acceptance that the step size is tuned for, between 0 and 1.
    pub target_acceptance: f64,
    /// An orbit has at most `2^max_depth` points. From 1 to 20.
    pub max_depth: u32,
    /// Which metric warm-up learns.
    pub metric: MetricChoice,
    /// A fixed step size, in place of a tuned one.
    pub step_size: Option<f64>,
    /// How often one step may be halved, at most 12. Zero turns refinement off.
    pub max_halvings: u32,
    /// The energy error of one step above which it is halved.
    pub energy_tolerance: f64,
}

registry::submit! { Entry::new::<Nuts, dyn Gradient>("nuts") }

impl Default for Nuts {
    fn default() -> Self {
        Self {
            target_acceptance: 0.8,
            max_depth: 10,
            metric: MetricChoice::Auto,
            step_size: None,
            max_halvings: 10,
            energy_tolerance: 2.0,
        }
    }
}

/// The state of one chain of [`Nuts`].
#[derive(Debug, Serialize, Deserialize)]
pub struct NutsState {
    position: Position,
    tuner: Tuner,
    last: Transition,
    /// Whether the next step is the first, or early in warm-up.
    searching: bool,
    #[serde(skip)]
    workspace: Option<Workspace>,
}

impl Nuts {
    fn check(&self) -> Result<()> {
        check_acceptance(self.target_acceptance)?;
        check::count("max_depth", self.max_depth as usize, 1..=20)?;
        self.step_size.map_or(Ok(()), |size| check::positive("step_size", size))?;
        check::count("max_halvings", self.max_halvings as usize, ..=12)?;
        let tolerance = self.energy_tolerance;
        check::that("energy_tolerance", tolerance, tolerance > 0.0, "positive")
    }

    fn limits(&self, searching: bool) -> Limits {
        // Far from the bulk every energy error is large, and the metric is too poor to be worth
        // following for long.
        let (max_depth, max_halvings) = if searching {
            (self.max_depth.min(6), 0)
        } else {
            (self.max_depth, self.max_halvings)
        };
        Limits {
            max_depth,
            refinement: Refinement { tolerance: self.energy_tolerance, max_halvings },
        }
    }
}

impl<T: Gradient + ?Sized> Sampler<T> for Nuts {
    type State = NutsState;

    fn start(&self, target: &mut T, point: &Vec<f64>, _: &mut ChainRng) -> Result<NutsState> {
        self.check()?;
        let dim = target.dim();
        if dim == 0 {
            return Err(Error::Invalid(
                "there is nothing to sample: the target has no parameters".into(),
            ));
        }
        let mut position = Position::zeros(dim);
        position.move_to(target, point)?;
        let tuner = Tuner::new(dim, self.step_size);
        let workspace = Some(Workspace::new(dim, self.max_depth));
        Ok(NutsState { position, tuner, last: Transition::default(), searching: true, workspace })
    }

    fn step(
        &self,
        target: &mut T,
        point: &mut Vec<f64>,
        state: &mut NutsState,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let NutsState { position, tuner, last, searching, workspace } = state;
        let workspace =
            workspace.get_or_insert_with(|| Workspace::new(point.len(), self.max_depth));
        let mut gradient =
            |x: &[f64], gradient: &mut [f64]| target.ln_density_and_gradient(x, gradient);
        *last = workspace.transition(
            &mut gradient,
            position,
            tuner,
            self.limits(std::mem::take(searching)),
            rng,
        )?;
        point.copy_from_slice(&position.x);
        let gradient_evaluations =
            last.gradient_evaluations + std::mem::take(&mut tuner.unreported_gradients);
        Ok(Transition { gradient_evaluations, ..*last })
    }

    fn refresh(&self, target: &mut T, point: &Vec<f64>, state: &mut NutsState) -> Result<()> {
        state.tuner.unreported_gradients += 1;
        state.position.move_to(target, point)
    }

    fn adapt(
        &self,
        target: &mut T,
        point: &mut Vec<f64>,
        state: &mut NutsState,
        at: Warmup,
        _: &mut ChainRng,
    ) -> Result<()> {
        let NutsState { position, tuner, last, searching, .. } = state;
        *searching = at.done < at.total / 4;
        if at.done == 1 {
            tuner.approach(self.metric, target, position)?;
        } else if let (None, Some(acceptance)) = (self.step_size, last.acceptance) {
            tuner.tune_step_size(acceptance, self.target_acceptance);
        }
        tuner.tune_metric(self.metric, target, position, last.gradient_evaluations, at)?;
        point.copy_from_slice(&position.x);
        Ok(())
    }

    fn default_warmup(&self, _: &T) -> usize {
        300
    }
}
