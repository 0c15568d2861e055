//! A normal sample of unknown mean and precision (Bishop, PRML 10.1.3).

use posterity_core::{ChainRng, Column, Error, Result};
use posterity_distributions::{Gamma, KullbackLeibler, Normal, NormalGamma, Univariate};
use posterity_math::special::LN_SQRT_2PI;
use rand::RngExt;

use super::{Factors, mean_ln};

/// Independent factors for the `mean` and the `precision` of normal data, under a normal-gamma prior.
#[derive(Clone, Debug)]
pub struct NormalSample {
    prior: NormalGamma,
    count: f64,
    /// The exponent of data and prior is `-precision × (weight × (mean - centre)² + squares) / 2`.
    centre: f64,
    weight: f64,
    squares: f64,
    mean: Normal,
    precision: Gamma,
}

impl NormalSample {
    /// Starts from the prior's precision.
    pub fn new(data: &[f64], prior: NormalGamma) -> Result<Self> {
        let [mut centre, mut weight, ..] = prior.parameters();
        let mut squares = 0.0;
        for (&value, i) in data.iter().zip(1..) {
            let gap = value - centre;
            squares += gap * gap * weight / (weight + 1.0);
            if !squares.is_finite() {
                return Err(Error::out_of_range(
                    format!("data[{i}]"),
                    value,
                    "finite, with a finite square",
                ));
            }
            weight += 1.0;
            centre = value - gap * (1.0 - weight.recip());
        }
        let precision = prior.marginals().1;
        let mean = best_mean(centre, weight, &precision)?;
        Ok(Self { prior, count: data.len() as f64, centre, weight, squares, mean, precision })
    }

    /// The factor of the mean.
    pub fn mean(&self) -> Normal {
        self.mean
    }

    /// The factor of the precision.
    pub fn precision(&self) -> Gamma {
        self.precision
    }

    /// The log density of the data and the mean, given a precision and the mean's squared
    /// distance from the centre.
    fn ln_given(&self, precision: f64, ln_precision: f64, squared_gap: f64) -> f64 {
        (self.count + 1.0) * (0.5 * ln_precision - LN_SQRT_2PI)
            + 0.5 * self.prior.parameters()[1].ln()
            - 0.5 * precision * (self.weight * squared_gap + self.squares)
    }

    fn mean_variance(&self) -> f64 {
        self.mean.variance().unwrap_or(f64::NAN)
    }
}

fn best_mean(centre: f64, weight: f64, precision: &Gamma) -> Result<Normal> {
    Normal::new(centre, (precision.rate() / precision.shape() / weight).sqrt())
}

impl Factors for NormalSample {
    fn count(&self) -> usize {
        2
    }

    fn update(&mut self, factor: usize) -> Result<()> {
        let [.., shape, rate] = self.prior.parameters();
        if factor == 0 {
            let squares = self.weight * self.mean_variance() + self.squares;
            self.precision = Gamma::new(shape + 0.5 * (self.count + 1.0), rate + 0.5 * squares)?;
        } else {
            self.mean = best_mean(self.centre, self.weight, &self.precision)?;
        }
        Ok(())
    }

    fn elbo(&self) -> f64 {
        let precision = &self.precision;
        self.ln_given(
            precision.shape() / precision.rate(),
            mean_ln(precision),
            self.mean_variance(),
        ) + self.mean.entropy()
            - precision.kl_divergence(&self.prior.marginals().1)
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::parameter("mean"), Column::parameter("precision")]
    }

    fn draw(&self, rng: &mut ChainRng, row: &mut [f64]) -> Result<f64> {
        let (mean, precision): (f64, f64) = (rng.sample(self.mean), rng.sample(self.precision));
        row.copy_from_slice(&[mean, precision]);
        let ln_joint = self.ln_given(precision, precision.ln(), (mean - self.centre).powi(2))
            + self.prior.marginals().1.ln_density(precision);
        Ok(ln_joint - self.mean.ln_density(mean) - self.precision.ln_density(precision))
    }
}
