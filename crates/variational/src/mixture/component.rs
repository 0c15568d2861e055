//! One fitted component, in standardised units. This is also how it is stored.

use ndarray::{Array1, Array2, aview1};
use posterity_core::{Error, Result};
use posterity_math::linalg::{Cholesky, symmetric_eigen};
use posterity_math::special::{LN_SQRT_2PI, ln_minus_digamma};
use serde::{Deserialize, Serialize};

use super::kernels::Bell;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Component {
    pub weight: f64,
    pub mean: Vec<f64>,
    pub spread: Spread,
    /// Absent for EM.
    pub uncertainty: Option<Uncertainty>,
}

/// A covariance. For variational Bayes it is the inverse of the mean precision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Spread {
    Factor(Cholesky),
    Sds(Vec<f64>),
}

/// What a variational posterior holds beside its means.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Uncertainty {
    pub mean_ln_weight: f64,
    /// How many rows the mean and the covariance are worth.
    pub mean_weight: f64,
    pub degrees: f64,
}

impl Spread {
    pub fn ln_determinant(&self) -> f64 {
        match self {
            Self::Factor(factor) => factor.ln_determinant(),
            Self::Sds(sds) => 2.0 * sds.iter().map(|sd| sd.ln()).sum::<f64>(),
        }
    }

    pub fn matrix(&self) -> Array2<f64> {
        match self {
            Self::Factor(factor) => factor.matrix(),
            Self::Sds(sds) => Array2::from_diag(&aview1(sds).pow2()),
        }
    }
}

/// The factor of `covariance`, with any eigenvalue below `floor` raised to it. That is the
/// likeliest covariance within the limit, so unlike a ridge it never lowers the likelihood.
pub(super) fn floored(covariance: &Array2<f64>, floor: f64) -> Result<Cholesky> {
    let factor = |matrix: &Array2<f64>| Cholesky::if_definite(matrix.view(), "a covariance");
    // The trace of the inverse is above its largest eigenvalue.
    if let Some(factor) =
        factor(covariance)?.filter(|factor| factor.inverse_factor().trace() * floor <= 1.0)
    {
        return Ok(factor);
    }
    let (values, vectors) = symmetric_eigen(covariance.view())?;
    let rounding = 1e-14 * values.len() as f64 * values[values.len() - 1];
    let root = vectors * Array1::from(values).mapv(|value| value.max(floor).max(rounding).sqrt());
    factor(&root.dot(&root.t()))?.ok_or_else(|| Error::Numerical("a covariance is singular".into()))
}

impl Component {
    /// The log of its weight times its density, or for variational Bayes the mean of that.
    pub fn bell(&self) -> Bell {
        let dim = self.mean.len();
        let ln_weight = self.uncertainty.map_or_else(
            || self.weight.ln(),
            |known| {
                let shortfall = |i: usize| {
                    let half = 0.5 * (known.degrees - i as f64);
                    ln_minus_digamma(half) + (0.5 * known.degrees / half).ln()
                };
                let shortfall: f64 = (0..dim).map(shortfall).sum();
                known.mean_ln_weight - 0.5 * (shortfall + dim as f64 / known.mean_weight)
            },
        );
        let offset = ln_weight - 0.5 * self.spread.ln_determinant() - dim as f64 * LN_SQRT_2PI;
        match &self.spread {
            Spread::Factor(factor) => {
                Bell::dense(offset, self.mean.clone(), &factor.inverse_factor())
            }
            Spread::Sds(sds) => Bell::diagonal(offset, self.mean.clone(), sds),
        }
    }

    /// Whether it is a component in `dim` dimensions, for one that was loaded.
    pub fn is_valid(&self, dim: usize) -> bool {
        let spread_fits = match &self.spread {
            Spread::Factor(factor) => factor.dim() == dim,
            Spread::Sds(sds) => sds.len() == dim && sds.iter().all(|&sd| sd > 0.0),
        };
        let is_proper = self.uncertainty.is_none_or(|known| {
            known.mean_ln_weight <= 0.0
                && known.mean_weight > 0.0
                && known.degrees > dim as f64 - 1.0
        });
        spread_fits && is_proper && self.mean.len() == dim && (0.0..=1.0).contains(&self.weight)
    }
}
