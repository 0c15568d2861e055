//! What the two regressions share: standardised predictors, and a normal factor for coefficients.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, aview1};
use posterity_core::{ChainRng, Column, Error, Result};
use posterity_math::linalg::{Cholesky, check_finite};
use posterity_math::special::LN_SQRT_2PI;
use posterity_math::sums::Scale;

use crate::normal::standard_scores;

const MOST_PREDICTORS: usize = 5000;

/// The scale of a column, with a spread of 1 if it is constant, and the column on that scale.
pub(super) fn standardised(column: ArrayView1<f64>) -> (Scale, Array1<f64>) {
    let mut scale = Scale::of(column);
    if scale.spread == 0.0 {
        scale.spread = 1.0;
    }
    (scale, column.mapv(|value| scale.standardise(value)))
}

/// The units of the predictors.
#[derive(Clone, Debug)]
pub(super) struct Design(Vec<Scale>);

impl Design {
    /// Also returns a column of ones followed by the standardised predictors.
    pub fn new(predictors: ArrayView2<f64>, responses: usize) -> Result<(Self, Array2<f64>)> {
        let (rows, width) = predictors.dim();
        if rows != responses || rows == 0 {
            return Err(Error::Shape(format!(
                "{rows} rows of predictors for {responses} responses"
            )));
        }
        if width > MOST_PREDICTORS {
            let expected = format!("at most {MOST_PREDICTORS}");
            return Err(Error::out_of_range("the number of predictors", width as f64, expected));
        }
        check_finite(predictors, "predictors")?;
        let (mut matrix, mut units) = (Array2::ones((rows, width + 1)), Vec::new());
        for (j, column) in predictors.columns().into_iter().enumerate() {
            let (unit, standard) = standardised(column);
            matrix.column_mut(j + 1).assign(&standard);
            units.push(unit);
        }
        Ok((Self(units), matrix))
    }

    pub fn columns(&self) -> Vec<Column> {
        let slopes = (1..=self.0.len()).map(|j| Column::parameter(format!("beta[{j}]")));
        std::iter::once(Column::parameter("Intercept")).chain(slopes).collect()
    }

    /// Coefficients on the predictors' own scale.
    pub fn unscale(&self, standard: ArrayView1<f64>) -> Array1<f64> {
        let mut own = standard.to_owned();
        for (j, unit) in self.0.iter().enumerate() {
            own[j + 1] /= unit.spread;
            own[0] -= own[j + 1] * unit.centre;
        }
        own
    }

    pub fn unscale_covariance(&self, factor: &Coefficients) -> Array2<f64> {
        let mut root = factor.root.clone();
        for (mut row, standard) in root.outer_iter_mut().zip(factor.root.outer_iter()) {
            row.assign(&self.unscale(standard));
        }
        root.t().dot(&root)
    }
}

/// A normal factor for the standardised coefficients.
#[derive(Clone, Debug)]
pub(super) struct Coefficients {
    pub mean: Array1<f64>,
    /// The covariance is `rootᵀ root`.
    pub root: Array2<f64>,
}

impl Coefficients {
    /// The one whose log density is `pullᵀ w - wᵀ precision w / 2`, but for a constant.
    pub fn new(precision: ArrayView2<f64>, pull: Array1<f64>) -> Result<Self> {
        let factor = Cholesky::if_definite(precision, "the precision")?.ok_or_else(|| {
            Error::Numerical("the predictors are collinear and leave no noise, so the coefficients are undefined".into())
        })?;
        let mut mean = pull.to_vec();
        factor.solve(&mut mean);
        Ok(Self { mean: mean.into(), root: factor.inverse_factor().lower() })
    }

    /// The mean of each one's square.
    pub fn squares(&self) -> Array1<f64> {
        self.mean.pow2() + self.root.pow2().sum_axis(Axis(0))
    }

    pub fn entropy(&self) -> f64 {
        self.root.diag().fold(0.0, |sum, sd| sum + sd.ln() + LN_SQRT_2PI + 0.5)
    }

    /// A draw, and the log density there.
    pub fn draw(&self, rng: &mut ChainRng) -> (Array1<f64>, f64) {
        let scores = standard_scores(1, self.mean.len(), rng).remove_axis(Axis(0));
        let ln_density = 0.5 * (scores.len() as f64 - scores.dot(&scores)) - self.entropy();
        (scores.dot(&self.root) + &self.mean, ln_density)
    }
}

/// The log density of a centred normal at a value with this `square`.
pub(super) fn ln_normal(square: f64, sd: f64) -> f64 {
    -0.5 * square / (sd * sd) - sd.ln() - LN_SQRT_2PI
}

/// Refuses responses that are not finite.
pub(super) fn finite(responses: &[f64]) -> Result<ArrayView1<'_, f64>> {
    match responses.iter().zip(1..).find(|(value, _)| !value.is_finite()) {
        Some((&value, i)) => Err(Error::out_of_range(format!("responses[{i}]"), value, "finite")),
        None => Ok(aview1(responses)),
    }
}
