use rand::RngExt;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{ChainRng, Column, Error, Result};

/// A space that a chain moves in: a vector, a partition, a binary matrix, an enum of models.
///
/// Each chain owns a clone of the target, so methods take `&mut self` and may use scratch space.
pub trait Target {
    /// One state of the chain.
    type Point: Clone + Serialize + DeserializeOwned;

    /// A random point of positive density, different for each chain.
    fn initial_point(&mut self, rng: &mut ChainRng) -> Result<Self::Point>;

    /// The scalars that are kept from each point.
    fn columns(&self) -> Vec<Column>;

    /// Writes one value for each of [`columns`](Self::columns).
    fn record(&mut self, point: &Self::Point, row: &mut [f64]) -> Result<()>;

    /// Numbers that change with the data or the model, such as the log density at `point`. A
    /// checkpoint stores them, and is refused by a target that gives others.
    fn fingerprint(&mut self, _point: &Self::Point) -> Result<Vec<f64>> {
        Ok(Vec::new())
    }

    /// Lets one evaluation use up to `threads` threads, which must change no result.
    fn set_threads(&mut self, _threads: usize) {}

    /// What warm-up has changed in the target itself, for a checkpoint.
    fn save_tuning(&self) -> Vec<f64> {
        Vec::new()
    }

    /// The inverse of [`save_tuning`](Self::save_tuning).
    fn load_tuning(&mut self, _tuning: &[f64]) -> Result<()> {
        Ok(())
    }
}

/// An unnormalised density on unconstrained real vectors.
pub trait LogDensity {
    /// The length of a point.
    fn dim(&self) -> usize;

    /// The log density. `-inf` rejects the point, NaN rejects it and is counted, and an error ends
    /// the chain.
    fn ln_density(&mut self, x: &[f64]) -> Result<f64>;

    /// What is reported for a point: `x[1]`, `x[2]`, … unless overridden with
    /// [`constrain`](Self::constrain).
    fn outputs(&self) -> Vec<Column> {
        Column::numbered(self.dim())
    }

    /// Writes one value for each of [`outputs`](Self::outputs).
    fn constrain(&mut self, x: &[f64], row: &mut [f64]) -> Result<()> {
        row.copy_from_slice(x);
        Ok(())
    }

    /// As [`Target::set_threads`].
    fn limit_threads(&mut self, _threads: usize) {}

    /// A random point of finite log density; by default, from [`find_start`].
    fn starting_point(&mut self, rng: &mut ChainRng) -> Result<Vec<f64>> {
        find_start(self, rng)
    }

    /// The coordinates that [`Gradient::reparameterise`] has chosen, for a checkpoint.
    fn parameterisation(&self) -> Vec<f64> {
        Vec::new()
    }

    /// The inverse of [`parameterisation`](Self::parameterisation).
    fn set_parameterisation(&mut self, _parameterisation: &[f64]) -> Result<()> {
        Ok(())
    }
}

impl<T: LogDensity + ?Sized> Target for T {
    type Point = Vec<f64>;

    fn initial_point(&mut self, rng: &mut ChainRng) -> Result<Vec<f64>> {
        self.starting_point(rng)
    }

    fn columns(&self) -> Vec<Column> {
        self.outputs()
    }

    fn record(&mut self, point: &Vec<f64>, row: &mut [f64]) -> Result<()> {
        self.constrain(point, row)
    }

    fn fingerprint(&mut self, point: &Vec<f64>) -> Result<Vec<f64>> {
        if point.len() != self.dim() {
            let (length, dim) = (point.len(), self.dim());
            return Err(Error::Shape(format!("a point of length {length} in dimension {dim}")));
        }
        Ok(vec![self.ln_density(point)?])
    }

    fn set_threads(&mut self, threads: usize) {
        self.limit_threads(threads);
    }

    fn save_tuning(&self) -> Vec<f64> {
        self.parameterisation()
    }

    fn load_tuning(&mut self, tuning: &[f64]) -> Result<()> {
        self.set_parameterisation(tuning)
    }
}

/// Tries random points until one has a finite log density: first from (-2, 2) in each coordinate,
/// then from boxes up to 10¹² times wider and narrower, since the target's unit is unknown.
pub fn find_start<T: LogDensity + ?Sized>(target: &mut T, rng: &mut ChainRng) -> Result<Vec<f64>> {
    const TRIES_PER_BOX: i32 = 20;
    const BOXES: i32 = 25;
    let mut x = vec![0.0; target.dim()];
    let mut ln_density = f64::NAN;
    for attempt in 0..BOXES * TRIES_PER_BOX {
        let index = attempt / TRIES_PER_BOX;
        let exponent = if index % 2 == 0 { index / 2 } else { -(index + 1) / 2 };
        let radius = 2.0 * 10f64.powi(exponent);
        x.fill_with(|| rng.random_range(-radius..radius));
        ln_density = target.ln_density(&x)?;
        if ln_density.is_finite() {
            return Ok(x);
        }
    }
    Err(Error::NoStart(format!(
        "the log density was not finite at any of {} random points (it was {ln_density} at the last)",
        BOXES * TRIES_PER_BOX
    )))
}

/// A density with a gradient.
pub trait Gradient: LogDensity {
    /// The log density, with its gradient written to `gradient`. Where the density is not finite
    /// the gradient means nothing.
    fn ln_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64>;

    /// Offers the target a change of coordinates during warm-up. `points` holds recent points, end
    /// to end. A target that takes the offer rewrites them in its new coordinates and returns
    /// `true`; the distribution of its [`outputs`](LogDensity::outputs) must stay the same.
    fn reparameterise(&mut self, _points: &mut [f64]) -> Result<bool> {
        Ok(false)
    }

    /// What a point estimate maximises, with its gradient. By default the posterior is the log
    /// density itself, so a target that transforms its parameters must override this.
    fn objective_and_gradient(
        &mut self,
        objective: Objective,
        x: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64> {
        match objective {
            Objective::Posterior => self.ln_density_and_gradient(x, gradient),
            Objective::Likelihood => Err(Error::Invalid(
                "the target does not give the gradient of its likelihood apart from its prior"
                    .into(),
            )),
        }
    }
}

/// What a point estimate maximises. Neither includes the Jacobian of a transform, so the maximum
/// does not depend on the coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    /// The log likelihood.
    Likelihood,
    /// The log density of the parameters on their own scale.
    Posterior,
}

/// A density that is a proper prior times a likelihood.
pub trait Split: LogDensity {
    /// The normalised log prior, with the Jacobian of any transform.
    fn ln_prior(&mut self, x: &[f64]) -> Result<f64>;

    /// The log prior, with its gradient written to `gradient`, for tempering with a Hamiltonian
    /// move. By default that comes from central differences, at `2 * dim` more calls.
    fn ln_prior_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let mut failure = None;
        let ln_prior = |x: &[f64]| {
            self.ln_prior(x).unwrap_or_else(|error| {
                failure = Some(error);
                f64::NAN
            })
        };
        let value = crate::Density::new(x.len(), ln_prior).ln_density_and_gradient(x, gradient);
        failure.map_or(value, Err)
    }

    /// The log density less the log prior.
    fn ln_likelihood(&mut self, x: &[f64]) -> Result<f64>;

    /// Writes an exact draw from the prior to `x`.
    fn draw_prior(&mut self, rng: &mut ChainRng, x: &mut [f64]) -> Result<()>;
}

/// A density whose prior is multivariate normal.
pub trait GaussianPrior: Split {
    /// The mean of the prior.
    fn prior_mean(&self) -> &[f64];
}
