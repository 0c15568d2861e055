//! The exact filter and smoother of a linear Gaussian model.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use posterity_core::{Error, Result, check};
use posterity_math::kalman::{Belief, Hindsight, Innovation};
use posterity_math::special::LN_SQRT_2PI;
use serde::{Deserialize, Serialize};

use crate::VERSION;

/// A state that moves to `transition × state` plus noise, and is seen as `loading × state` plus
/// noise. Covariances may be singular.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearGaussian {
    /// The mean of the state at the first observation.
    pub initial_mean: Array1<f64>,
    /// Its covariance.
    pub initial_covariance: Array2<f64>,
    /// The matrix that moves the state.
    pub transition: Array2<f64>,
    /// The covariance of the noise in a move.
    pub transition_covariance: Array2<f64>,
    /// A row for each number that is observed.
    pub loading: Array2<f64>,
    /// The covariance of the noise in an observation.
    pub observation_covariance: Array2<f64>,
}

impl LinearGaussian {
    /// A random walk seen through noise.
    pub fn local_level(initial_mean: f64, initial_sd: f64, step_sd: f64, noise_sd: f64) -> Self {
        let matrix = |entry| Array2::from_elem((1, 1), entry);
        // The sign is kept, so that a negative one is refused.
        let variance = |sd: f64| matrix(sd * sd.abs());
        Self {
            initial_mean: Array1::from_elem(1, initial_mean),
            initial_covariance: variance(initial_sd),
            transition: matrix(1.0),
            transition_covariance: variance(step_sd),
            loading: matrix(1.0),
            observation_covariance: variance(noise_sd),
        }
    }

    fn check(&self) -> Result<()> {
        let (dim, seen) = (self.initial_mean.len(), self.loading.nrows());
        check::count("the length of the state", dim, 1..)?;
        check_matrix("initial_mean", self.initial_mean.view().insert_axis(Axis(1)), (dim, 1))?;
        check_matrix("transition", self.transition.view(), (dim, dim))?;
        check_matrix("loading", self.loading.view(), (seen, dim))?;
        check_covariance("initial_covariance", &self.initial_covariance, dim)?;
        check_covariance("transition_covariance", &self.transition_covariance, dim)?;
        check_covariance("observation_covariance", &self.observation_covariance, seen)
    }
}

fn check_matrix(name: &str, matrix: ArrayView2<f64>, shape: (usize, usize)) -> Result<()> {
    if matrix.dim() != shape {
        let ((rows, columns), (height, width)) = (matrix.dim(), shape);
        let message = format!("{name} is {rows} × {columns}, but must be {height} × {width}");
        return Err(Error::Shape(message));
    }
    matrix.indexed_iter().find(|(_, value)| !value.is_finite()).map_or(
        Ok(()),
        |((i, j), &value)| {
            Err(Error::out_of_range(format!("{name}[{},{}]", i + 1, j + 1), value, "finite"))
        },
    )
}

fn check_covariance(name: &str, matrix: &Array2<f64>, dim: usize) -> Result<()> {
    check_matrix(name, matrix.view(), (dim, dim))?;
    let mut reduced = matrix.clone();
    decorrelate(&mut reduced, |_, _, _| ());
    let is_sound = matrix.indexed_iter().all(|((i, j), value)| {
        let slack = 1e-8 * matrix[[i, i]].sqrt() * matrix[[j, j]].sqrt();
        let left = if i == j { -reduced[[i, j]] } else { reduced[[i.max(j), i.min(j)]].abs() };
        (value - matrix[[j, i]]).abs() <= slack && left <= slack
    });
    let fault = || Error::Invalid(format!("{name} is not symmetric and positive semidefinite"));
    is_sound.ok_or_else(fault)
}

/// Eliminates below the diagonal, which is left holding the variances of independent combinations.
/// `subtract(i, multiple, k)` is told of each row `k` that is taken from a row `i`.
fn decorrelate(covariance: &mut Array2<f64>, mut subtract: impl FnMut(usize, f64, usize)) {
    let (dim, original) = (covariance.nrows(), covariance.diag().to_owned());
    for k in 0..dim {
        let pivot = covariance[[k, k]];
        for i in (k + 1..dim).filter(|_| pivot > 1e-14 * original[k]) {
            let multiple = covariance[[i, k]] / pivot;
            (k..dim).for_each(|j| covariance[[i, j]] -= multiple * covariance[[k, j]]);
            subtract(i, multiple, k);
        }
    }
}

/// The normal law of the state at one time.
#[derive(Clone, Debug, PartialEq)]
pub struct StateEstimate {
    /// The mean.
    pub mean: Array1<f64>,
    /// The covariance.
    pub covariance: Array2<f64>,
}

impl StateEstimate {
    fn belief(&mut self) -> Belief<'_> {
        Belief {
            mean: self.mean.as_slice_mut().expect("contiguous"),
            covariance: self.covariance.as_slice_mut().expect("by rows"),
        }
    }
}

/// One number's part in a step, which the smoother retraces.
struct Update {
    loading: Vec<f64>,
    gain: Vec<f64>,
    innovation: Innovation,
}

/// The Kalman filter. It takes one observation at a time, in constant memory. A step that fails
/// changes nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Kalman {
    model: LinearGaussian,
    time: usize,
    ln_likelihood: f64,
    state: StateEstimate,
}

/// All of a [`Kalman`] filter but its model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KalmanState {
    version: u32,
    time: usize,
    ln_likelihood: f64,
    mean: Vec<f64>,
    /// By rows.
    covariance: Vec<f64>,
}

impl Kalman {
    /// A filter that has seen nothing.
    pub fn new(mut model: LinearGaussian) -> Result<Self> {
        model.check()?;
        for matrix in [&mut model.transition, &mut model.transition_covariance] {
            *matrix = matrix.as_standard_layout().into_owned();
        }
        let state = StateEstimate {
            mean: model.initial_mean.iter().copied().collect(),
            covariance: model.initial_covariance.as_standard_layout().into_owned(),
        };
        Ok(Self { model, time: 0, ln_likelihood: 0.0, state })
    }

    /// What [`resume`](Self::resume) needs.
    pub fn save(&self) -> KalmanState {
        let (mean, covariance) =
            (self.state.mean.to_vec(), entries(&self.state.covariance).to_vec());
        let Self { time, ln_likelihood, .. } = *self;
        KalmanState { version: VERSION, time, ln_likelihood, mean, covariance }
    }

    /// Goes on from `state` exactly as the filter that saved it would have.
    pub fn resume(model: LinearGaussian, state: &KalmanState) -> Result<Self> {
        let KalmanState { version, time, ln_likelihood, mean, covariance } = state.clone();
        check::version(version, VERSION)?;
        let dim = model.initial_mean.len();
        if let Some(&value) =
            mean.iter().chain(&covariance).chain([&ln_likelihood]).find(|x| !x.is_finite())
        {
            return Err(Error::out_of_range("a number of the stored filter", value, "finite"));
        }
        let covariance = (Array2::from_shape_vec((dim, dim), covariance).ok())
            .filter(|_| mean.len() == dim)
            .ok_or_else(|| Error::Shape(format!("the stored state is not of {dim} numbers")))?;
        let state = StateEstimate { mean: mean.into(), covariance };
        Ok(Self { time, ln_likelihood, state, ..Self::new(model)? })
    }

    /// Moves on to the next time and conditions on `observation`, any of whose numbers may be
    /// `None`. Returns its log density given the earlier ones.
    pub fn observe(&mut self, observation: &[impl Into<Option<f64>> + Copy]) -> Result<f64> {
        self.step(observation).map(|step| step.0)
    }

    /// Takes `observations`, and gives the law of the state at each, given all that was seen.
    pub fn smooth<Y: Into<Option<f64>> + Copy>(
        &mut self,
        observations: impl IntoIterator<Item = impl AsRef<[Y]>>,
    ) -> Result<Vec<StateEstimate>> {
        let (mut estimates, mut updates) = (Vec::new(), Vec::new());
        for observation in observations {
            updates.push(self.step(observation.as_ref())?.1);
            estimates.push(self.state.clone());
        }
        let dim = self.state.mean.len();
        let (slope, curvature) = (&mut vec![0.0; dim], &mut vec![0.0; dim * dim]);
        let (mut hindsight, scratch) =
            (Hindsight { slope, curvature }, &mut vec![0.0; 2 * dim * dim]);
        for (estimate, updates) in estimates.iter_mut().zip(updates).rev() {
            estimate.belief().smooth(&hindsight, scratch);
            for Update { loading, gain, innovation } in updates.into_iter().rev() {
                hindsight.before_observation(&loading, &gain, innovation, scratch);
            }
            hindsight.before_transition(entries(&self.model.transition), scratch);
        }
        Ok(estimates)
    }

    /// How many steps have been taken.
    pub fn time(&self) -> usize {
        self.time
    }

    /// The log likelihood of all observations so far.
    pub fn ln_likelihood(&self) -> f64 {
        self.ln_likelihood
    }

    /// The law of the state given the observations so far.
    pub fn state(&self) -> &StateEstimate {
        &self.state
    }

    fn step(
        &mut self,
        observation: &[impl Into<Option<f64>> + Copy],
    ) -> Result<(f64, Vec<Update>)> {
        let (model, step, dim) = (&self.model, self.time + 1, self.state.mean.len());
        if observation.len() != model.loading.nrows() {
            let (length, rows) = (observation.len(), model.loading.nrows());
            return Err(Error::Shape(format!("{length} numbers at time step {step}, not {rows}")));
        }
        let (seen, mut values): (Vec<usize>, Vec<f64>) =
            observation.iter().enumerate().filter_map(|(i, &y)| Some((i, y.into()?))).unzip();
        if let Some((i, &value)) = seen.iter().zip(&values).find(|(_, value)| !value.is_finite()) {
            let name = format!("number {} of time step {step}", i + 1);
            return Err(Error::out_of_range(name, value, "finite, or None if it is missing"));
        }
        let mut rows: Vec<Vec<f64>> = seen.iter().map(|&i| model.loading.row(i).to_vec()).collect();
        let mut noise = Array2::from_shape_fn([seen.len(); 2], |(i, j)| {
            model.observation_covariance[[seen[i], seen[j]]]
        });
        decorrelate(&mut noise, |i, multiple, k| {
            values[i] -= multiple * values[k];
            (0..dim).for_each(|j| rows[i][j] -= multiple * rows[k][j]);
        });

        let (mut state, mut ln_predictive, mut updates) = (self.state.clone(), 0.0, Vec::new());
        let mut belief = state.belief();
        if self.time > 0 {
            let (transition, noise) = (&model.transition, &model.transition_covariance);
            belief.predict(entries(transition), entries(noise), &mut vec![0.0; dim * dim]);
        }
        for ((loading, value), variance) in rows.into_iter().zip(values).zip(noise.diag()) {
            let mut gain = vec![0.0; dim];
            let innovation = belief.observe(&loading, value, variance.max(0.0), &mut gain);
            let Innovation { error, variance } = innovation;
            ln_predictive -= 0.5 * (error * (error / variance) + variance.ln()) + LN_SQRT_2PI;
            updates.push(Update { loading, gain, innovation });
        }
        if !state
            .mean
            .iter()
            .chain(&state.covariance)
            .chain([&ln_predictive])
            .all(|x| x.is_finite())
        {
            return Err(Error::Numerical(format!(
                "at time step {step} the state overflows, or the observation has no variance"
            )));
        }
        (self.state, self.time) = (state, step);
        self.ln_likelihood += ln_predictive;
        Ok((ln_predictive, updates))
    }
}

fn entries(matrix: &Array2<f64>) -> &[f64] {
    matrix.as_slice().expect("by rows")
}
