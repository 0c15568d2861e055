//! A Gaussian process for the log odds of a label.

use posterity_core::Result;
use posterity_math::Real;
use posterity_math::quadrature::integrate;
use posterity_math::special::LN_SQRT_2PI;

use super::problem::Solved;
use super::{Inputs, Kernel};

/// What a [`GpClassifier`] says of one point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Classification {
    /// The probability of `true`, averaged over the log odds.
    pub probability: f64,
    /// The mean of the log odds.
    pub latent_mean: f64,
    /// Their standard deviation.
    pub latent_sd: f64,
}

/// Laplace's approximation to the posterior of a classification, made by
/// [`Gp::classify`](super::Gp::classify).
#[derive(Clone, Debug)]
pub struct GpClassifier(pub(super) Solved);

impl GpClassifier {
    /// The approximate log evidence.
    pub fn ln_evidence(&self) -> f64 {
        self.0.ln_evidence
    }

    /// The name and value of each hyperparameter, whether learnt or given.
    pub fn hyperparameters(&self) -> Vec<(&str, f64)> {
        self.0.hyperparameters()
    }

    /// The kernel, with every hyperparameter set.
    pub fn kernel(&self) -> Kernel {
        self.0.problem.kernel.with_values(&self.0.values)
    }

    /// Whether the search for hyperparameters, if there was one, reached a maximum.
    pub fn converged(&self) -> bool {
        self.0.is_converged
    }

    /// The law of the label at each of `x`.
    pub fn predict(&self, x: &(impl Inputs + ?Sized)) -> Result<Vec<Classification>> {
        let classify = |[latent_mean, latent_sd]: [f64; 2]| {
            let weighed = |z: f64| {
                (latent_mean + latent_sd * z).sigmoid() * (-0.5 * z * z - LN_SQRT_2PI).exp()
            };
            let even =
                if latent_sd > 0.0 { (-latent_mean / latent_sd).clamp(-8.0, 8.0) } else { 0.0 };
            let probability = integrate(weighed, &[-10.0, even, 10.0]).clamp(0.0, 1.0);
            Classification { probability, latent_mean, latent_sd }
        };
        Ok(self.0.predict(&self.0.points(x.matrix())?)?.into_iter().map(classify).collect())
    }
}
