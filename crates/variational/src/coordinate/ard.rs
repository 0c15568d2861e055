//! Linear regression with automatic relevance determination (Bishop and Tipping, 2000).

use ndarray::{Array1, Array2, ArrayView2, Axis, aview_mut1, concatenate, s};
use posterity_core::{ChainRng, Column, Error, Result};
use posterity_distributions::{Gamma, KullbackLeibler, StudentT, Univariate};
use posterity_math::qr::RunningQr;
use posterity_math::special::LN_SQRT_2PI;
use posterity_math::sums::Scale;
use rand::RngExt;

use super::design::{Coefficients, Design, finite, ln_normal, standardised};
use super::{Factors, mean_ln};

/// The prior standard deviation of the intercept, in standardised units.
const INTERCEPT_SD: f64 = 10.0;

/// Linear regression in which each slope has a prior precision of its own, so that those of
/// irrelevant predictors shrink to zero. It reports `Intercept`, `beta[j]` and `sigma`.
///
/// Priors apply to standardised predictors and responses, so no unit or origin changes the answer.
#[derive(Clone, Debug)]
pub struct ArdRegression {
    design: Design,
    response: Scale,
    rows: f64,
    /// The triangle of the QR decomposition of the design, and its column for the response.
    triangle: Array2<f64>,
    target: Array1<f64>,
    gram: Array2<f64>,
    slope_prior: Gamma,
    noise_prior: Gamma,
    coefficients: Coefficients,
    /// The precision of each slope, and of the noise.
    precisions: Vec<Gamma>,
    noise: Gamma,
}

impl ArdRegression {
    /// With vague priors: Gamma(0.01, 10⁻⁶) on each slope's precision, and Gamma(0.001, 10⁻⁹) on
    /// that of the noise.
    pub fn new(predictors: ArrayView2<f64>, responses: &[f64]) -> Result<Self> {
        let (design, matrix) = Design::new(predictors, responses.len())?;
        let (response, standard) = standardised(finite(responses)?);
        if standard.iter().all(|&value| value == 0.0) {
            return Err(Error::Invalid("the response is the same in every row".into()));
        }
        let width = matrix.ncols();
        let both =
            RunningQr::of(concatenate![Axis(1), matrix, standard.insert_axis(Axis(1))].view());
        let (triangle, target) =
            (both.slice(s![.., ..width]).to_owned(), both.column(width).to_owned());
        let unit = Gamma::new(1.0, 1.0)?;
        Ok(Self {
            design,
            response,
            rows: responses.len() as f64,
            gram: triangle.t().dot(&triangle),
            triangle,
            target,
            slope_prior: Gamma::new(1e-2, 1e-6)?,
            noise_prior: Gamma::new(1e-3, 1e-9)?,
            coefficients: Coefficients { mean: Array1::zeros(width), root: Array2::eye(width) },
            precisions: vec![unit; width - 1],
            noise: unit,
        })
    }

    /// Other priors on the precision of each standardised slope, and on that of the noise.
    #[must_use]
    pub fn with_priors(self, slope_prior: Gamma, noise_prior: Gamma) -> Self {
        Self { slope_prior, noise_prior, ..self }
    }

    /// The mean of the intercept and of each slope.
    pub fn mean(&self) -> Array1<f64> {
        self.unscale(&self.coefficients.mean)
    }

    /// Their covariance.
    pub fn covariance(&self) -> Array2<f64> {
        self.design.unscale_covariance(&self.coefficients) * self.response.spread.powi(2)
    }

    /// The prior standard deviation that each standardised slope has learnt. It is near zero for an
    /// irrelevant predictor.
    pub fn relevances(&self) -> Vec<f64> {
        self.precisions.iter().map(|precision| mean(precision).sqrt().recip()).collect()
    }

    /// The standard deviation of the noise, at its mean precision.
    pub fn noise_sd(&self) -> f64 {
        self.response.spread / mean(&self.noise).sqrt()
    }

    fn unscale(&self, standard: &Array1<f64>) -> Array1<f64> {
        let mut own = self.design.unscale(standard.view()) * self.response.spread;
        own[0] += self.response.centre;
        own
    }

    fn residual_squares(&self, coefficients: &Array1<f64>) -> f64 {
        (self.triangle.dot(coefficients) - &self.target).pow2().sum()
    }

    fn mean_residual_squares(&self) -> f64 {
        let Coefficients { mean, root } = &self.coefficients;
        self.residual_squares(mean) + self.triangle.dot(&root.t()).pow2().sum()
    }

    fn ln_likelihood(&self, precision: f64, ln_precision: f64, squares: f64) -> f64 {
        self.rows * (0.5 * ln_precision - LN_SQRT_2PI - self.response.spread.ln())
            - 0.5 * precision * squares
    }
}

fn mean(law: &Gamma) -> f64 {
    law.shape() / law.rate()
}

/// `prior`, as a precision, after `count` normal values with this sum of `squares`.
fn updated(prior: &Gamma, count: f64, squares: f64) -> Result<Gamma> {
    Gamma::new(prior.shape() + 0.5 * count, prior.rate() + 0.5 * squares)
}

impl Factors for ArdRegression {
    fn count(&self) -> usize {
        3
    }

    fn update(&mut self, factor: usize) -> Result<()> {
        match factor {
            0 => {
                let mut precision = &self.gram * mean(&self.noise);
                let priors =
                    [INTERCEPT_SD.powi(-2)].into_iter().chain(self.precisions.iter().map(mean));
                precision.diag_mut().iter_mut().zip(priors).for_each(|(sum, prior)| *sum += prior);
                let pull = self.target.dot(&self.triangle) * mean(&self.noise);
                self.coefficients = Coefficients::new(precision.view(), pull)?;
            }
            1 => {
                for (precision, square) in
                    self.precisions.iter_mut().zip(self.coefficients.squares().iter().skip(1))
                {
                    *precision = updated(&self.slope_prior, 1.0, *square)?;
                }
            }
            _ => self.noise = updated(&self.noise_prior, self.rows, self.mean_residual_squares())?,
        }
        Ok(())
    }

    fn elbo(&self) -> f64 {
        let squares = self.coefficients.squares();
        let of_slopes =
            self.precisions.iter().zip(squares.iter().skip(1)).map(|(precision, square)| {
                0.5 * (mean_ln(precision) - mean(precision) * square)
                    - LN_SQRT_2PI
                    - precision.kl_divergence(&self.slope_prior)
            });
        self.ln_likelihood(mean(&self.noise), mean_ln(&self.noise), self.mean_residual_squares())
            - self.noise.kl_divergence(&self.noise_prior)
            + ln_normal(squares[0], INTERCEPT_SD)
            + of_slopes.sum::<f64>()
            + self.coefficients.entropy()
    }

    fn columns(&self) -> Vec<Column> {
        [self.design.columns(), vec![Column::parameter("sigma")]].concat()
    }

    /// The precisions of the slopes are integrated out, which leaves Student's t as their prior.
    fn draw(&self, rng: &mut ChainRng, row: &mut [f64]) -> Result<f64> {
        let ((standard, ln_own), noise) =
            (self.coefficients.draw(rng), rng.sample::<f64, _>(self.noise));
        aview_mut1(&mut row[..standard.len()]).assign(&self.unscale(&standard));
        row[standard.len()] = self.response.spread / noise.sqrt();
        let slope = StudentT::new(
            2.0 * self.slope_prior.shape(),
            0.0,
            mean(&self.slope_prior).sqrt().recip(),
        )?;
        let ln_prior = ln_normal(standard[0].powi(2), INTERCEPT_SD)
            + standard.iter().skip(1).map(|&value| slope.ln_density(value)).sum::<f64>()
            + self.noise_prior.ln_density(noise);
        let ln_likelihood = self.ln_likelihood(noise, noise.ln(), self.residual_squares(&standard));
        Ok(ln_prior + ln_likelihood - ln_own - self.noise.ln_density(noise))
    }
}
