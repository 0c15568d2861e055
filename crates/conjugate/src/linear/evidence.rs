//! Evidence maximisation, by MacKay's fixed point.

use ndarray::{Array2, s};
use posterity_core::{Error, Result};
use posterity_distributions::Domain;
use posterity_math::Real;
use posterity_math::sums::norm;

use super::{LinearData, LinearPosterior};

/// The `[shape, rate]` of gamma priors on the precisions, whose logarithms are what is optimised.
/// The default of zeros is flat in those, and assumes no unit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hyperpriors {
    /// On the precision of the noise.
    pub noise: [f64; 2],
    /// On the precisions of the coefficients.
    pub coefficients: [f64; 2],
}

/// A regression at the precisions that make the data most probable. An intercept is not shrunk.
#[derive(Clone, Debug)]
pub struct Tuned {
    /// The sd of the noise.
    pub noise_sd: f64,
    /// The prior sd of each column's coefficient; next to nothing if the column is irrelevant.
    pub prior_sds: Vec<f64>,
    /// The posterior at those.
    pub posterior: LinearPosterior,
}

impl LinearData {
    /// Ridge regression: the coefficients share one prior sd, so the columns should share a unit.
    pub fn ridge(&self, hyperpriors: Hyperpriors) -> Result<Tuned> {
        self.tune(hyperpriors, true)
    }

    /// Automatic relevance determination: each coefficient has its own prior sd.
    pub fn ard(&self, hyperpriors: Hyperpriors) -> Result<Tuned> {
        self.tune(hyperpriors, false)
    }

    fn tune(
        &self,
        Hyperpriors { noise, coefficients }: Hyperpriors,
        shared: bool,
    ) -> Result<Tuned> {
        const MOST_STEPS: usize = 50_000;
        for value in noise.into_iter().chain(coefficients) {
            Domain::NonNegative.check(value, || "a hyperprior's parameter".into())?;
        }
        let (system, first, count) =
            (self.system(), usize::from(self.intercept), self.columns.len());
        let length = |j: usize| norm(system.0.slice(s![first.., first + j]));
        let total =
            Domain::Positive.check(length(count), || "the spread of the response".into())?;
        let longest = (0..count).map(length).fold(0.0, f64::max);
        let longest = Domain::Positive.check(longest, || "the spread of the columns".into())?;
        let unit = |j: usize| if shared || length(j) == 0.0 { longest } else { length(j) };
        let units: Vec<f64> = (0..count).map(unit).collect();
        // A penalty is the noise's sd over a coefficient's, in units of its column's length.
        let mut penalties = vec![self.rows.sqrt().recip(); count];
        let mut noise_sd = total / self.rows.sqrt();
        for _ in 0..MOST_STEPS {
            let root = |j: usize| penalties[j] * units[j];
            let rows = Array2::from_shape_fn((count, first + count + 1), |(j, k)| {
                if k == first + j { root(j) } else { 0.0 }
            });
            let mut posterior = self.solve(&system, rows)?;
            let (mean, whitened) = (posterior.mean(), posterior.whitened());
            let determined: Vec<f64> = (0..count)
                .map(|j| (1.0 - (root(j) * norm(&whitened[first + j])).square()).max(0.0))
                .collect();
            let effective: f64 = determined.iter().sum();
            let sd = |size: f64, degrees: f64, [shape, rate]: [f64; 2]| {
                size.hypot((2.0 * rate).sqrt())
                    / (degrees + 2.0 * shape).max(f64::MIN_POSITIVE).sqrt()
            };
            let next_sd = sd(posterior.residual_on(&system.0), self.rows - effective, noise)
                .max(1e-14 * total);
            let (mut change, common) = (
                (next_sd / noise_sd - 1.0).abs(),
                sd(norm(&mean[first..]), effective, coefficients),
            );
            for j in 0..count {
                let own =
                    if shared { common } else { sd(mean[first + j], determined[j], coefficients) };
                // Past the upper limit a coefficient is shrunk by 10¹⁰, and counts as removed.
                let next = (next_sd / own / units[j]).clamp(1e-13, 1e5);
                change =
                    change.max((next / penalties[j] - 1.0).abs() / (1.0 + penalties[j].square()));
                penalties[j] = next;
            }
            noise_sd = next_sd;
            if change < 1e-9 {
                posterior.scale = noise_sd;
                let prior_sds = (0..count).map(|j| noise_sd / penalties[j] / units[j]).collect();
                return Ok(Tuned { noise_sd, prior_sds, posterior });
            }
        }
        Err(Error::Numerical(format!("the evidence did not settle in {MOST_STEPS} steps")))
    }
}
