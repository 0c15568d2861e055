//! Logistic regression under Jaakkola and Jordan's bound (Bishop, PRML 10.6).

use ndarray::{Array1, Array2, ArrayView2, Axis, aview_mut1};
use posterity_core::{ChainRng, Column, Result, check};
use posterity_math::simd::map;
use posterity_math::{Real, vectorize};

use super::Factors;
use super::design::{Coefficients, Design, ln_normal};

/// Logistic regression, with each row's likelihood bounded by a normal curve that touches it at a
/// point of its own. It reports `Intercept` and `beta[j]`. The bound understates their spread,
/// the more so the surer the predictions; the draws' ratios are against the true posterior.
#[derive(Clone, Debug)]
pub struct LogisticRegression {
    design: Design,
    /// Each row of the design, negated where the outcome is false.
    signed: Array2<f64>,
    prior_sd: f64,
    coefficients: Coefficients,
    /// Where each row's bound touches, and the mean square of its predictor.
    touches: Array1<f64>,
    squares: Array1<f64>,
}

impl LogisticRegression {
    /// With independent normal priors of standard deviation 2.5 on the coefficients of the
    /// standardised predictors.
    pub fn new(predictors: ArrayView2<f64>, outcomes: &[bool]) -> Result<Self> {
        Self::with_prior_sd(predictors, outcomes, 2.5)
    }

    /// With another standard deviation of those priors.
    pub fn with_prior_sd(
        predictors: ArrayView2<f64>,
        outcomes: &[bool],
        prior_sd: f64,
    ) -> Result<Self> {
        check::positive("the prior sd", prior_sd)?;
        let (design, mut signed) = Design::new(predictors, outcomes.len())?;
        for (mut row, _) in signed.outer_iter_mut().zip(outcomes).filter(|(_, outcome)| !**outcome)
        {
            row *= -1.0;
        }
        let (rows, width) = signed.dim();
        let coefficients = Coefficients { mean: Array1::zeros(width), root: Array2::eye(width) };
        let (touches, squares) = (Array1::zeros(rows), signed.pow2().sum_axis(Axis(1)));
        Ok(Self { design, signed, prior_sd, coefficients, touches, squares })
    }

    /// The mean of the intercept and of each slope.
    pub fn mean(&self) -> Array1<f64> {
        self.design.unscale(self.coefficients.mean.view())
    }

    /// Their covariance.
    pub fn covariance(&self) -> Array2<f64> {
        self.design.unscale_covariance(&self.coefficients)
    }

    fn ln_prior(&self, squares: Array1<f64>) -> f64 {
        squares.fold(0.0, |sum, &square| sum + ln_normal(square, self.prior_sd))
    }
}

/// The curvature of the bound that touches at `touch`.
fn curvature(touch: f64) -> f64 {
    if touch > 1e-8 { (0.5 * touch).tanh() / (2.0 * touch) } else { 0.25 }
}

/// The sum of the log of the logistic function over `predictors`.
fn ln_likelihood(predictors: &Array1<f64>) -> f64 {
    let (predictors, mut losses) =
        (predictors.as_slice().expect("owned"), vec![0.0; predictors.len()]);
    vectorize!(simd => map(simd, predictors, &mut losses, #[inline(always)] |x| (-x).softplus()));
    -losses.iter().sum::<f64>()
}

impl Factors for LogisticRegression {
    fn count(&self) -> usize {
        2
    }

    fn update(&mut self, factor: usize) -> Result<()> {
        if factor == 0 {
            let weighted = &self.signed
                * &self.touches.mapv(|touch| curvature(touch).sqrt()).insert_axis(Axis(1));
            let precision = weighted.t().dot(&weighted)
                + Array2::<f64>::eye(weighted.ncols()) / self.prior_sd.powi(2);
            self.coefficients =
                Coefficients::new(precision.view(), self.signed.sum_axis(Axis(0)) * 0.5)?;
            let Coefficients { mean, root } = &self.coefficients;
            self.squares = self.signed.dot(mean).pow2()
                + self.signed.dot(&root.t()).map_axis(Axis(1), |row| row.dot(&row));
        } else {
            self.touches = self.squares.sqrt();
        }
        Ok(())
    }

    fn elbo(&self) -> f64 {
        let slack = |(&touch, square): (&f64, &f64)| {
            0.5 * (touch + curvature(touch) * (square - touch * touch))
        };
        ln_likelihood(&self.touches) + 0.5 * self.signed.dot(&self.coefficients.mean).sum()
            - self.touches.iter().zip(&self.squares).map(slack).sum::<f64>()
            + self.ln_prior(self.coefficients.squares())
            + self.coefficients.entropy()
    }

    fn columns(&self) -> Vec<Column> {
        self.design.columns()
    }

    fn draw(&self, rng: &mut ChainRng, row: &mut [f64]) -> Result<f64> {
        let (standard, ln_own) = self.coefficients.draw(rng);
        aview_mut1(row).assign(&self.design.unscale(standard.view()));
        Ok(ln_likelihood(&self.signed.dot(&standard)) + self.ln_prior(standard.pow2()) - ln_own)
    }
}
