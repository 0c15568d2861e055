//! The ways of conditioning on data. Each gives the log evidence, or `None` if a matrix is singular
//! to working precision; and either adds its gradient by the log hyperparameters, or keeps what
//! prediction needs.

mod dense;
mod inducing;
mod laplace;
mod markov;
mod projection;
mod state_space;

pub(super) use dense::Dense;
pub(super) use inducing::Inducing;
pub(super) use laplace::Laplace;
use ndarray::Array2;
pub(super) use state_space::StateSpace;

use super::kernel::At;
use super::points::Points;

/// What is observed.
#[derive(Clone, Debug)]
pub(super) struct Data {
    pub points: Points,
    /// The targets less the mean function, or labels as 0 and 1.
    pub targets: Vec<f64>,
    /// Each point's noise variance over the common one, if they differ.
    pub noise_ratios: Option<Vec<f64>>,
}

impl Data {
    pub fn len(&self) -> usize {
        self.targets.len()
    }

    #[inline]
    pub fn noise_ratio(&self, i: usize) -> f64 {
        self.noise_ratios.as_ref().map_or(1.0, |ratios| ratios[i])
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let select = |values: &Vec<f64>| rows.iter().map(|&i| values[i]).collect();
        let noise_ratios = self.noise_ratios.as_ref().map(select);
        Self { points: self.points.select(rows), targets: select(&self.targets), noise_ratios }
    }
}

/// A mean and a variance.
pub(super) type Moments = [f64; 2];

#[derive(Clone, Debug)]
pub(super) enum Solver {
    Dense(Dense),
    StateSpace(StateSpace),
    Inducing(Inducing),
    Laplace(Laplace),
}

impl Solver {
    pub fn evaluate(
        &mut self,
        at: At,
        data: &Data,
        gradient: Option<&mut [f64]>,
        threads: usize,
    ) -> Option<f64> {
        let value = match self {
            Self::Dense(solver) => solver.evaluate(at, data, gradient, threads),
            Self::StateSpace(solver) => solver.evaluate(at, gradient),
            Self::Inducing(solver) => solver.evaluate(at, data, gradient, threads),
            Self::Laplace(solver) => solver.evaluate(at, data, gradient, threads),
        };
        value.filter(|value| value.is_finite())
    }

    fn projection<'a>(
        &'a self,
        data: &'a Data,
    ) -> Result<projection::Projection<'a>, &'a StateSpace> {
        match self {
            Self::Dense(solver) => Ok(solver.projection(data)),
            Self::Inducing(solver) => Ok(solver.projection()),
            Self::Laplace(solver) => Ok(solver.projection(data)),
            Self::StateSpace(solver) => Err(solver),
        }
    }

    /// The latent function at each of `new`.
    pub fn predict(&self, at: At, data: &Data, new: &Points) -> Vec<Moments> {
        self.projection(data)
            .map_or_else(|series| series.predict(at, new), |own| own.predict(at, new))
    }

    pub fn covariance(&self, at: At, data: &Data, new: &Points) -> Array2<f64> {
        let matrix = (self.projection(data))
            .map_or_else(|series| series.covariance(at, new), |own| own.covariance(at, new));
        Array2::from_shape_fn([new.len(); 2], |(i, j)| matrix.symmetric(i, j))
    }

    /// Each target, noise included, given all the others.
    pub fn leave_one_out(&self, at: At, data: &Data, threads: usize) -> Vec<Moments> {
        match self {
            Self::Dense(solver) => solver.leave_one_out(data, threads),
            Self::StateSpace(solver) => solver.leave_one_out(at),
            Self::Inducing(solver) => solver.leave_one_out(at, data),
            Self::Laplace(_) => unreachable!("a classifier does not offer it"),
        }
    }
}

/// A target given the others, from its entries of `K⁻¹ y` and of the diagonal of `K⁻¹`.
fn left_out(target: f64, weight: f64, precision: f64) -> Moments {
    [target - weight / precision, precision.recip()]
}
