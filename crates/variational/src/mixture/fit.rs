//! The loop around the E-step: starts, iterations, mergers and restarts.

use ndarray::Axis;
use posterity_core::{ChainRng, Error, Result, check};
use posterity_math::kmeans::KMeans;
use posterity_math::linalg::check_finite;
use rand::seq::SliceRandom;

use super::component::Component;
use super::kernels::Bell;
use super::rows::{Rows, TILE_ROWS};
use super::sweep::{Moments, Sweeper};
use super::units::Units;
use super::{Fitting, Kind, Mixture};
use crate::mode::MOST_RESTARTS;

const MOST_COMPONENTS: usize = 10_000;
/// The most entries of all covariances together; their running sums take 32 bytes each.
const MOST_ENTRIES: usize = 1 << 25;

/// What sets EM and variational Bayes apart.
pub(super) trait Method {
    fn kind(&self) -> Kind;

    /// The best components for these moments.
    fn maximise(&self, moments: &[Moments]) -> Result<Step>;

    fn check_start(&self, _moments: &[Moments], _is_given: bool) -> Result<()> {
        Ok(())
    }

    /// Whether components are kept in order of size.
    fn is_sorted(&self) -> bool {
        false
    }

    /// The pairs of sorted components that may do better as one, from the likeliest.
    fn mergers(&self, _moments: &[Moments]) -> Result<Vec<[usize; 2]>> {
        Ok(Vec::new())
    }
}

/// The result of an M-step.
pub(super) struct Step {
    pub components: Vec<Component>,
    /// What the objective loses by them, apart from the rows.
    pub penalty: f64,
}

/// Components, their objective, and the moments that follow from them.
struct State {
    components: Vec<Component>,
    objective: f64,
    moments: Vec<Moments>,
}

/// Checked settings, with the rows laid out.
pub(super) struct Job<'s, 'a, M> {
    settings: &'s Fitting<'a, M>,
    pub units: Units,
    rows: Rows,
    /// Where the data has each of the rows.
    order: Vec<usize>,
    total_weight: f64,
    is_dense: bool,
}

impl<'a, M> Fitting<'a, M> {
    pub(super) fn prepare(&self, is_dense: bool, shares_unit: bool) -> Result<Job<'_, 'a, M>> {
        let (data, (count, dim)) = (self.data.view(), self.data.dim());
        check::count("the number of components", self.components, 1..=MOST_COMPONENTS)?;
        check::count("the number of restarts", self.restarts, 1..=MOST_RESTARTS)?;
        check::count("the most iterations", self.most_iterations, 1..)?;
        check::count("the number of threads", self.threads, 1..)?;
        check::positive("the tolerance", self.tolerance)?;
        let room = MOST_ENTRIES / self.components;
        check::count("the number of columns", dim, 1..=if is_dense { room.isqrt() } else { room })?;
        check_finite(data, "data")?;
        self.check_rows()?;
        let has_weight = |&i: &usize| self.weights.is_none_or(|weights| weights[i] > 0.0);
        let mut order: Vec<usize> = (0..count).filter(has_weight).collect();
        if order.is_empty() {
            return Err(Error::Invalid("there is no row of positive weight to fit".into()));
        }
        let kept = (order.len() < count).then(|| data.select(Axis(0), &order));
        let units = Units::of(kept.as_ref().map_or(data, |kept| kept.view()), shares_unit);
        if self.batch_rows.is_some() {
            order.shuffle(&mut ChainRng::new(self.seed, 0));
        }
        let rows = Rows::new(data, self.weights, order.iter().copied(), &units)?;
        let total_weight = rows.weight(0..rows.tiles());
        Ok(Job { settings: self, units, rows, order, total_weight, is_dense })
    }

    /// Checks what is given for each row.
    fn check_rows(&self) -> Result<()> {
        let count = self.data.nrows();
        for (what, length) in
            [("weights", self.weights.map(<[_]>::len)), ("labels", self.start.map(<[_]>::len))]
        {
            if let Some(length) = length.filter(|&length| length != count) {
                return Err(Error::Shape(format!("{length} {what} for {count} rows")));
            }
        }
        let mut weights = self.weights.unwrap_or_default().iter().zip(1..);
        if let Some((&weight, i)) =
            weights.find(|&(&weight, _)| weight != 0.0 && !(1e-100..=1e50).contains(&weight))
        {
            return Err(Error::out_of_range(
                format!("weight {i}"),
                weight,
                "0, or from 1e-100 to 1e50",
            ));
        }
        let mut labels = self.start.unwrap_or_default().iter().zip(1..);
        if let Some((&label, i)) = labels.find(|&(&label, _)| label >= self.components) {
            let expected = format!("below {}", self.components);
            return Err(Error::out_of_range(format!("starting label {i}"), label as f64, expected));
        }
        Ok(())
    }
}

impl<M> Job<'_, '_, M> {
    fn sweeper(&self) -> Sweeper<'_> {
        Sweeper { rows: &self.rows, is_dense: self.is_dense, threads: self.settings.threads }
    }

    /// The moments of all rows.
    pub fn overall(&self) -> Moments {
        self.sweeper().of_labels(&vec![0; self.rows.count], 1).swap_remove(0)
    }

    /// The best of the restarts.
    pub fn fit(self, method: &impl Method) -> Result<Mixture> {
        let settings = self.settings;
        let kmeans = settings.start.is_none().then(|| self.kmeans());
        let (mut best, mut restarts) = (None::<(State, Vec<f64>, bool)>, Vec::new());
        let count = if kmeans.is_some() { settings.restarts } else { 1 };
        for mut rng in ChainRng::streams(settings.seed).skip(1).take(count) {
            let labels = match (&kmeans, settings.start) {
                (Some(kmeans), _) => kmeans.labels(settings.components, &mut rng),
                (None, given) => self.order.iter().map(|&i| given.unwrap_or_default()[i]).collect(),
            };
            let mut moments = self.sweeper().of_labels(&labels, settings.components);
            method.check_start(&moments, kmeans.is_none())?;
            if let Some(rows) = settings.batch_rows {
                moments = self.stochastic(method, moments, rows.div_ceil(TILE_ROWS), &mut rng)?;
            }
            let run = self.converge(method, moments)?;
            restarts.push(run.0.objective);
            if best.as_ref().is_none_or(|best| run.0.objective > best.0.objective) {
                best = Some(run);
            }
        }
        let (State { mut components, .. }, trace, converged) = best.expect("there is a restart");
        components.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let Self { units, total_weight, .. } = self;
        let unscale = |all: Vec<f64>| {
            all.iter().map(|value| value - total_weight * units.ln_volume()).collect()
        };
        let (trace, restarts) = (unscale(trace), unscale(restarts));
        Ok(Mixture {
            kind: method.kind(),
            units,
            components,
            total_weight,
            trace,
            restarts,
            converged,
        })
    }

    /// On all rows, or under minibatches on the first few batches.
    fn kmeans(&self) -> KMeans {
        let Fitting { data, weights, batch_rows, components, .. } = self.settings;
        if batch_rows.is_none() && self.order.len() == data.nrows() {
            return KMeans::new(data.view(), *weights);
        }
        let wanted =
            batch_rows.map_or(usize::MAX, |rows| rows.saturating_mul(4).max(1000 * components));
        let order = &self.order[..wanted.min(self.order.len())];
        let weights: Option<Vec<f64>> = weights.map(|all| order.iter().map(|&i| all[i]).collect());
        KMeans::new(data.select(Axis(0), order).view(), weights.as_deref())
    }

    /// An M-step and an E-step.
    fn iterate(&self, method: &impl Method, mut moments: Vec<Moments>) -> Result<State> {
        sort(method, &mut moments);
        let Step { components, penalty } = method.maximise(&moments)?;
        let (of_rows, mut moments) =
            self.sweeper().sweep(&bells(&components), 0..self.rows.tiles());
        if !(of_rows - penalty).is_finite() {
            return Err(Error::Numerical(format!(
                "the objective of the mixture is {}",
                of_rows - penalty
            )));
        }
        sort(method, &mut moments);
        Ok(State { components, objective: of_rows - penalty, moments })
    }

    /// The last state, the objective of each, and whether they converged.
    fn converge(
        &self,
        method: &impl Method,
        moments: Vec<Moments>,
    ) -> Result<(State, Vec<f64>, bool)> {
        let mut state = self.iterate(method, moments)?;
        let (mut trace, mut merger_due) = (vec![state.objective], 3);
        while trace.len() < self.settings.most_iterations {
            let before = state.objective;
            state = self.iterate(method, state.moments)?;
            trace.push(state.objective);
            let is_level = state.objective - before <= self.settings.tolerance * self.total_weight;
            if is_level || trace.len() >= merger_due {
                if let Some(merged) = self.merged(method, &state)? {
                    state = merged;
                    trace.push(state.objective);
                } else if is_level {
                    return Ok((state, trace, true));
                } else {
                    merger_due = 2 * trace.len();
                }
            }
        }
        Ok((state, trace, false))
    }

    /// A better state with one component fewer in use, if one is found.
    fn merged(&self, method: &impl Method, state: &State) -> Result<Option<State>> {
        /// How many iterations a merger has to prove itself.
        const TRIAL: usize = 4;
        for [kept, emptied] in method.mergers(&state.moments)? {
            let mut moments = state.moments.clone();
            moments[kept].absorb(&state.moments[emptied]);
            moments[emptied].scale(0.0);
            let mut last = f64::NEG_INFINITY;
            for left in (0..TRIAL).rev() {
                let trial = self.iterate(method, moments)?;
                if trial.objective > state.objective {
                    return Ok(Some(trial));
                }
                if trial.objective + left as f64 * (trial.objective - last) < state.objective {
                    break;
                }
                (last, moments) = (trial.objective, trial.moments);
            }
        }
        Ok(None)
    }

    /// Natural-gradient steps on batches of `tiles` tiles. For an exponential family each blends
    /// the moments with those of a batch, scaled up to all rows.
    fn stochastic(
        &self,
        method: &impl Method,
        mut moments: Vec<Moments>,
        tiles: usize,
        rng: &mut ChainRng,
    ) -> Result<Vec<Moments>> {
        /// Early steps are long, and the last are short enough to average a whole pass.
        const FORGETTING: f64 = 0.6;
        const LEAST_STEPS: usize = 200;
        const MOST_PASSES: usize = 5;
        let seen: f64 = moments.iter().map(|own| own.count).sum();
        moments.iter_mut().for_each(|own| own.scale(self.total_weight / seen));
        let batches = (self.rows.tiles() / tiles).max(1);
        let (mut order, mut steps) = ((0..batches).collect::<Vec<_>>(), 0);
        for _ in 0..LEAST_STEPS.div_ceil(batches).min(MOST_PASSES) {
            order.shuffle(rng);
            for batch in &order {
                let [first, end] = [*batch, batch + 1].map(|at| at * self.rows.tiles() / batches);
                sort(method, &mut moments);
                let (_, news) = self
                    .sweeper()
                    .sweep(&bells(&method.maximise(&moments)?.components), first..end);
                steps += 1;
                let step = (f64::from(steps) + 1.0).powf(-FORGETTING);
                let multiple = step * self.total_weight / self.rows.weight(first..end);
                for (own, mut new) in moments.iter_mut().zip(news) {
                    own.scale(1.0 - step);
                    new.scale(multiple);
                    own.absorb(&new);
                }
            }
        }
        Ok(moments)
    }
}

fn sort(method: &impl Method, moments: &mut [Moments]) {
    if method.is_sorted() {
        moments.sort_by(|a, b| b.count.total_cmp(&a.count));
    }
}

pub(super) fn bells(components: &[Component]) -> Vec<Bell> {
    components.iter().map(Component::bell).collect()
}
