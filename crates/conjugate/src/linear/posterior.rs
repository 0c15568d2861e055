use ndarray::{Array2, s};
use posterity_core::{Error, Result, check};
use posterity_distributions::{
    AnyUnivariate, Cholesky, Domain, InverseGamma, Multivariate, MultivariateNormal, Normal,
    StudentT,
};
use posterity_math::Real;
use posterity_math::qr::RunningQr;
use posterity_math::special::{LN_SQRT_2PI, ln_rising};
use posterity_math::sums::norm;

use super::data::{LinearData, shift};
use crate::families::{check_each, no_evidence};

/// The ordinary least-squares fit.
#[derive(Clone, Debug, PartialEq)]
pub struct LeastSquares {
    /// The coefficients, in the order of [`LinearData::names`].
    pub coefficients: Vec<f64>,
    /// Their standard errors.
    pub standard_errors: Vec<f64>,
    /// The root of the unbiased estimate of the noise's variance.
    pub residual_sd: f64,
}

/// The posterior of a linear regression: normal if the noise is known, and otherwise Student's t.
#[derive(Clone, Debug)]
pub struct LinearPosterior {
    intercept: bool,
    origin: Vec<f64>,
    /// The coefficients about the origin, and their precision in units of the noise's.
    centred: Vec<f64>,
    pub(super) precision: Cholesky,
    /// The length of the residuals of the data and of the prior's rows.
    residual: f64,
    pub(super) scale: f64,
    degrees: Option<f64>,
    ln_evidence: Option<f64>,
}

impl LinearData {
    /// Ordinary least squares. A column that depends on others is an error that names them.
    pub fn least_squares(&self) -> Result<LeastSquares> {
        let fit = self.flat_with_spare_rows()?;
        let standard_errors = fit.whitened().iter().map(|row| fit.scale * norm(row)).collect();
        Ok(LeastSquares { coefficients: fit.mean(), standard_errors, residual_sd: fit.scale })
    }

    /// The posterior under the reference prior, which is flat in the coefficients and in `ln σ`.
    pub fn reference(&self) -> Result<LinearPosterior> {
        let (fit, (triangle, _)) = (self.flat_with_spare_rows()?, self.system());
        if fit.residual <= 1e-14 * norm(triangle.column(triangle.ncols() - 1)) {
            return Err(Error::Invalid(
                "the columns fit the response exactly, which leaves no noise to learn".into(),
            ));
        }
        Ok(fit)
    }

    /// The posterior when the noise's sd is known, under a normal prior or else a flat one.
    pub fn known_noise(
        &self,
        noise_sd: f64,
        prior: Option<&MultivariateNormal>,
    ) -> Result<LinearPosterior> {
        let scale = Domain::Positive.check(noise_sd, || "`noise_sd`".into())?;
        let Some(prior) = prior else { return Ok(LinearPosterior { scale, ..self.flat()? }) };
        let (fit, ln_narrowing) = self.under(prior, noise_sd)?;
        let ln_fit =
            -self.rows * (LN_SQRT_2PI + noise_sd.ln()) - 0.5 * (fit.residual / noise_sd).square();
        Ok(LinearPosterior { scale, ln_evidence: Some(ln_fit - ln_narrowing), ..fit })
    }

    /// The posterior under a normal-inverse-gamma prior: given the noise's `variance`, the
    /// coefficients have the mean of `coefficients` and its covariance times that variance.
    pub fn unknown_noise(
        &self,
        coefficients: &MultivariateNormal,
        variance: InverseGamma,
    ) -> Result<LinearPosterior> {
        let (fit, ln_narrowing) = self.under(coefficients, 1.0)?;
        let ([shape, scale], half, added) =
            (variance.parameters(), 0.5 * self.rows, 0.5 * fit.residual.square());
        let ln_fit =
            ln_rising(shape, half) - shape * (added / scale).ln_1p() - half * (scale + added).ln();
        Ok(LinearPosterior {
            scale: ((scale + added) / (shape + half)).sqrt(),
            degrees: Some(2.0 * (shape + half)),
            ln_evidence: Some(ln_fit - self.rows * LN_SQRT_2PI - ln_narrowing),
            ..fit
        })
    }

    /// The fit with the prior as extra rows, and the log ratio of the prior's volume to its own.
    fn under(&self, prior: &MultivariateNormal, noise_sd: f64) -> Result<(LinearPosterior, f64)> {
        let size = self.names().len();
        check::length("the prior's mean", prior.dim(), size)?;
        let root = prior.factor().inverse_factor().scaled(noise_sd);
        let (mut rows, mut target) = (Array2::zeros((size, size + 1)), prior.mean().to_vec());
        root.colour(&mut target);
        rows.slice_mut(s![.., ..size]).assign(&root.lower());
        rows.column_mut(size).assign(&ndarray::aview1(&target));
        let fit = self.solve(&self.system(), rows)?;
        let ln_narrowing = 0.5 * (fit.precision.ln_determinant() - root.ln_determinant());
        Ok((fit, ln_narrowing))
    }

    fn flat_with_spare_rows(&self) -> Result<LinearPosterior> {
        let size = self.names().len();
        let spare = self.rows - size as f64;
        if spare <= 0.0 {
            let expected = format!("above the number of coefficients, {size}");
            return Err(Error::out_of_range("the number of rows", self.rows, expected));
        }
        let fit = self.flat()?;
        Ok(LinearPosterior { scale: fit.residual / spare.sqrt(), degrees: Some(spare), ..fit })
    }

    fn flat(&self) -> Result<LinearPosterior> {
        let (system, names) = (self.system(), self.names());
        let (triangle, length) = (&system.0, |k: usize| norm(system.0.column(k)));
        // What rounding leaves of a column that depends on others grows with its offset.
        let offset = |k: usize| if self.intercept && k > 0 { system.1[k - 1].abs() } else { 0.0 };
        let floor = |k: usize| 1e-11 * length(k) + f64::EPSILON * offset(k) * self.rows.sqrt();
        if let Some(k) = (0..names.len()).find(|&k| triangle[[k, k]] <= floor(k)) {
            let mut weights = triangle.slice(s![..k, k]).to_vec();
            Cholesky::from_fn(k, |i, j| triangle[[j, i]]).solve_transposed(&mut weights);
            let used = (0..k).filter(|&j| weights[j].abs() * length(j) > 1e-6 * length(k));
            let used: Vec<String> = used.map(|j| format!("`{}`", names[j])).collect();
            let fault = match used.is_empty() {
                true => "is constant".into(),
                false => format!("is a linear function of {}", used.join(", ")),
            };
            return Err(Error::Invalid(format!(
                "the column `{}` {fault}, so a flat prior cannot determine its coefficient",
                names[k]
            )));
        }
        self.solve(&system, Array2::zeros((0, names.len() + 1)))
    }

    /// Least squares on the data and some `extra` rows of coefficients and a target.
    pub(super) fn solve(
        &self,
        (triangle, origin): &(Array2<f64>, Vec<f64>),
        mut extra: Array2<f64>,
    ) -> Result<LinearPosterior> {
        if self.intercept {
            shift(&mut extra, origin.iter().copied());
        }
        let (mut qr, size) = (RunningQr::new(triangle.ncols()), triangle.ncols() - 1);
        qr.extend(triangle.view());
        qr.extend(extra.view());
        let whole = qr.into_triangle();
        let precision = Cholesky::from_fn(size, |i, j| whole[[j, i]]);
        let (mut centred, residual) = (whole.slice(s![..size, size]).to_vec(), whole[[size, size]]);
        precision.solve_transposed(&mut centred);
        if !centred.iter().all(|x| x.is_finite()) || !residual.is_finite() {
            return Err(Error::Numerical("the regression's coefficients overflow".into()));
        }
        let (intercept, origin) = (self.intercept, origin.clone());
        Ok(LinearPosterior {
            intercept,
            origin,
            centred,
            precision,
            residual,
            scale: 1.0,
            degrees: None,
            ln_evidence: None,
        })
    }
}

impl LinearPosterior {
    /// The weights of the centred coefficients in the line's value at `x`, and that value.
    fn at(&self, x: &[f64]) -> (Vec<f64>, f64) {
        let gaps = x.iter().zip(&self.origin).map(|(x, origin)| x - origin);
        let weights: Vec<f64> = self.intercept.then_some(1.0).into_iter().chain(gaps).collect();
        let rise: f64 = weights.iter().zip(&self.centred).map(|(a, b)| a * b).sum();
        (weights, self.origin[x.len()] + rise)
    }

    fn at_zero(&self) -> (Vec<f64>, f64) {
        self.at(&vec![0.0; self.origin.len() - 1])
    }

    /// For each coefficient, a vector whose inner products give the covariance over `scale²`.
    pub(super) fn whitened(&self) -> Vec<Vec<f64>> {
        let inverse = self.precision.inverse_factor().lower();
        let mut rows: Vec<_> =
            inverse.columns().into_iter().map(|column| column.to_vec()).collect();
        if self.intercept {
            rows[0] = self.at_zero().0;
            self.precision.whiten(&mut rows[0]);
        }
        rows
    }

    /// The length of the residuals of the rows of `triangle`.
    pub(super) fn residual_on(&self, triangle: &Array2<f64>) -> f64 {
        let weights: ndarray::Array1<f64> = self.centred.iter().copied().chain([-1.0]).collect();
        norm(&triangle.dot(&weights))
    }

    fn student(&self, location: f64, spread: f64) -> Result<AnyUnivariate> {
        Ok(match self.degrees {
            Some(degrees) => Box::new(StudentT::new(degrees, location, self.scale * spread)?),
            None => Box::new(Normal::new(location, self.scale * spread)?),
        })
    }

    /// The centre of the coefficients, in the order of [`LinearData::names`].
    pub fn mean(&self) -> Vec<f64> {
        let mut mean = self.centred.clone();
        if self.intercept {
            mean[0] = self.at_zero().1;
        }
        mean
    }

    /// The covariance of the coefficients, unless there are two degrees of freedom or fewer.
    pub fn covariance(&self) -> Option<Array2<f64>> {
        let inflation = self.degrees.map_or(Some(1.0), |n| (n > 2.0).then(|| n / (n - 2.0)))?;
        let (rows, size) = (self.whitened(), self.centred.len());
        let root = Array2::from_shape_fn((size, size), |(i, j)| self.scale * rows[i][j]);
        Some(root.dot(&root.t()) * inflation)
    }

    /// The distribution of each coefficient.
    pub fn marginals(&self) -> Result<Vec<AnyUnivariate>> {
        self.mean()
            .into_iter()
            .zip(self.whitened())
            .map(|(mean, row)| self.student(mean, norm(&row)))
            .collect()
    }

    /// The distribution of the noise's variance, which is an error if that was known.
    pub fn noise_variance(&self) -> Result<InverseGamma> {
        let degrees = self.degrees.ok_or_else(|| Error::Invalid("the noise is known".into()))?;
        InverseGamma::new(0.5 * degrees, 0.5 * degrees * self.scale.square())
    }

    /// The mean and the sd of the noise's sd, infinite with too few degrees of freedom.
    pub fn noise_sd_moments(&self) -> (f64, f64) {
        let Some(degrees) = self.degrees else { return (self.scale, 0.0) };
        let (half, infinite) = (0.5 * degrees, f64::INFINITY);
        if degrees <= 1.0 {
            return (infinite, infinite);
        }
        let excess = posterity_math::special::rising_excess(half - 0.5, 0.5);
        let mean = self.scale * (half / (half - 0.5)).sqrt() * (-excess).exp();
        let spread = (2.0 * excess + (0.5 / (half - 1.0)).ln_1p()).exp_m1();
        (mean, if degrees > 2.0 { mean * spread.sqrt() } else { infinite })
    }

    /// The distribution of the line's value at `x`.
    pub fn line(&self, x: &[f64]) -> Result<AnyUnivariate> {
        self.with_noise(x, 0.0)
    }

    /// The distribution of a new response at `x`.
    pub fn predictive(&self, x: &[f64]) -> Result<AnyUnivariate> {
        self.with_noise(x, 1.0)
    }

    fn with_noise(&self, x: &[f64], noise: f64) -> Result<AnyUnivariate> {
        check_each(Domain::Finite, x, "x", self.origin.len() - 1)?;
        let (mut weights, value) = self.at(x);
        self.student(value, (self.precision.whiten(&mut weights) + noise).sqrt())
    }

    /// The log density of the responses. It is refused under an improper prior.
    pub fn ln_evidence(&self) -> Result<f64> {
        self.ln_evidence.ok_or_else(no_evidence)
    }
}
