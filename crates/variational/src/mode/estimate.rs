//! Maximum likelihood and maximum a posteriori estimates.

use ndarray::{Array1, Array2, aview1};
use posterity_core::{ChainRng, Column, DEFAULT_SEED, Draws, Error, Gradient, Objective, Result};
use posterity_math::lbfgs::Stop;
use posterity_math::sums::norm;

use super::{DEFAULT_RESTARTS, Peak, check_size, failure, highest, summit};
use crate::Approximation;
use crate::normal::Normal;
use crate::probe::Probe;

/// The maximum of the likelihood, within the bounds that the priors set.
pub fn mle<T: Gradient + Clone>(target: &T) -> Estimator<'_, T> {
    Estimator { objective: Objective::Likelihood, ..map(target) }
}

/// The mode of the posterior on the parameters' own scale, which leaves out every Jacobian.
pub fn map<T: Gradient + Clone>(target: &T) -> Estimator<'_, T> {
    let objective = Objective::Posterior;
    Estimator {
        target,
        objective,
        seed: DEFAULT_SEED,
        restarts: DEFAULT_RESTARTS,
        has_errors: true,
    }
}

/// The settings of [`mle`] and [`map`].
#[derive(Debug)]
#[must_use]
pub struct Estimator<'a, T> {
    target: &'a T,
    objective: Objective,
    seed: u64,
    restarts: usize,
    has_errors: bool,
}

impl<T: Gradient + Clone> Estimator<'_, T> {
    /// The seed of the starts.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of random starts, of which the highest is kept; 4 by default.
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// Forms no Hessian, so that any number of parameters will do. Then nothing shows whether the
    /// maximum is unique, or lies on a bound.
    pub fn without_standard_errors(self) -> Self {
        Self { has_errors: false, ..self }
    }

    /// Finds it. A function without a single smooth peak is an error that names the cause.
    pub fn run(self) -> Result<Estimate<T>> {
        if self.has_errors {
            check_size(self.target.dim(), "do without standard errors")?;
        }
        let mut probe = Probe::new(self.target, Some(self.objective))?;
        let mut rng = ChainRng::new(self.seed, 0);
        let top = highest(&mut probe, None, self.restarts, &mut rng)?;
        let (x, maximum, converged, normal) = if self.has_errors {
            let Peak { normal, value, converged } = summit(&mut probe, top, 1e-7)?;
            (normal.mean.to_vec(), value, converged, Some(normal))
        } else {
            let converged = top.stop == Stop::Converged && !failure::is_on_a_ray(&mut probe, &top)?;
            (top.x, top.value, converged, None)
        };
        let columns = probe.target.outputs();
        let mut values = vec![0.0; columns.len()];
        probe.target.constrain(&x, &mut values)?;
        let slopes = normal.as_ref().map(|normal| slopes(&mut probe.target, normal)).transpose()?;
        let variable = |(i, column)| Estimated {
            column,
            value: values[i],
            standard_error: slopes.as_ref().map(|slopes| norm(slopes.column(i))),
        };
        let variables = columns.into_iter().enumerate().map(variable).collect();
        Ok(Estimate {
            variables,
            point: x,
            maximum,
            converged,
            spread: normal.zip(slopes),
            probe,
            rng,
        })
    }
}

/// How each output changes with each standard score of `normal`, for the delta method.
fn slopes<T: Gradient>(target: &mut T, normal: &Normal) -> Result<Array2<f64>> {
    const STEP: f64 = 1e-3;
    let (dim, width) = (normal.dim(), target.outputs().len());
    let (mut slopes, mut row) = (Array2::zeros((dim, width)), vec![0.0; width]);
    let directions = normal.offsets(Array2::eye(dim).view());
    for (direction, mut slope) in directions.outer_iter().zip(slopes.outer_iter_mut()) {
        // The five-point rule.
        for (multiple, weight) in [(1.0, 8.0), (2.0, -1.0)] {
            let mut change = Array1::zeros(width);
            for sign in [1.0, -1.0] {
                let point = &direction * (sign * multiple * STEP) + &normal.mean;
                target.constrain(&point.to_vec(), &mut row)?;
                change.scaled_add(sign, &aview1(&row));
            }
            slope.scaled_add(weight / (12.0 * STEP), &change);
        }
    }
    Ok(slopes)
}

/// The estimate of one variable.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimated {
    /// Its name and role.
    pub column: Column,
    /// Its value at the maximum.
    pub value: f64,
    /// From the observed information and the delta method, unless that was turned off.
    pub standard_error: Option<f64>,
}

/// What [`mle`] and [`map`] find.
#[derive(Clone, Debug)]
pub struct Estimate<T> {
    variables: Vec<Estimated>,
    point: Vec<f64>,
    maximum: f64,
    converged: bool,
    /// The normal at the maximum, and the slopes of the variables in its scores.
    spread: Option<(Normal, Array2<f64>)>,
    probe: Probe<T>,
    rng: ChainRng,
}

impl<T: Gradient + Clone> Estimate<T> {
    /// Every parameter and derived quantity.
    pub fn variables(&self) -> &[Estimated] {
        &self.variables
    }

    /// The variable `name`.
    pub fn get(&self, name: &str) -> Result<&Estimated> {
        let names = self.variables.iter().map(|variable| variable.column.name.as_str());
        let found = self.variables.iter().find(|variable| variable.column.name == name);
        found.ok_or_else(|| Error::unknown("variable", name, names))
    }

    /// The maximum, on the target's unconstrained coordinates.
    pub fn point(&self) -> &[f64] {
        &self.point
    }

    /// The log likelihood or log posterior there.
    pub fn ln_maximum(&self) -> f64 {
        self.maximum
    }

    /// Whether the maximum was reached.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// The number of gradients that it took.
    pub fn gradient_evaluations(&self) -> u64 {
        self.probe.gradients
    }

    /// The covariance of the [`variables`](Self::variables), if there are standard errors.
    pub fn covariance(&self) -> Option<Array2<f64>> {
        self.spread.as_ref().map(|(_, slopes)| slopes.t().dot(slopes))
    }

    /// Draws from the normal distribution behind the standard errors, to carry them into
    /// predictions. Their ratios are against the function that was maximised.
    pub fn draws(&self, count: usize) -> Result<Draws> {
        let Some((normal, _)) = self.spread.clone() else {
            return Err(Error::Invalid("an estimate without standard errors has no draws".into()));
        };
        let (probe, rng, converged) = (self.probe.clone(), self.rng.clone(), self.converged);
        let ln_evidence = self.maximum + normal.ln_normaliser();
        Approximation::normal(probe, normal, ln_evidence, converged, rng).draws(count)
    }
}
