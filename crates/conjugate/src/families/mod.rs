//! The families, a file for each kind of prior.

mod beta;
mod dirichlet;
mod gamma;
mod learning;
#[cfg(feature = "multivariate")]
mod multivariate;
mod normal;
mod scatter;
#[cfg(feature = "multivariate")]
mod wishart;

pub use beta::{BetaBernoulli, BetaBinomial, Trials};
pub use dirichlet::{DirichletCategorical, DirichletMultinomial, Tally};
pub use gamma::{Events, GammaExponential, GammaPoisson, Lomax};
use learning::learn_scale;
#[cfg(feature = "multivariate")]
pub use multivariate::NormalKnownCovariance;
pub use normal::{NormalGamma, NormalKnownVariance};
use posterity_core::{ChainRng, Conjugate, DrawParameter, Error, LearnPrior, Result, check};
use posterity_distributions::{self as d, Domain, Univariate};
use posterity_math::Real;
use posterity_math::special::{LN_SQRT_2PI, ln_rising};
use rand::RngExt;
pub use scatter::Scatter;
use serde::{Deserialize, Serialize};
#[cfg(feature = "multivariate")]
pub use wishart::NormalInverseWishart;

use crate::ClosedForm;

/// A prior of a family whose flat and Jeffreys priors are improper.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Prior<D> {
    Proper(D),
    Flat,
    Jeffreys,
}

impl<D> Prior<D> {
    fn proper(&self) -> Result<&D> {
        self.as_proper().ok_or_else(no_evidence)
    }

    fn as_proper(&self) -> Option<&D> {
        match self {
            Self::Proper(prior) => Some(prior),
            _ => None,
        }
    }
}

pub(crate) fn no_evidence() -> Error {
    Error::Invalid("an improper prior has no evidence".into())
}

fn still_improper(cause: Error) -> Error {
    Error::Invalid(format!("too few distinct observations for a proper posterior: {cause}"))
}

/// Adds to a total, which is zero if only rounding is left of it.
fn shift(total: &mut f64, change: f64) {
    *total += change;
    if total.abs() <= 1e-12 * change.abs() {
        *total = 0.0;
    }
}

fn check_in(domain: Domain, value: f64, name: &str) -> Result<()> {
    domain.check(value, || name.into()).map(drop)
}

pub(crate) fn check_each(domain: Domain, values: &[f64], name: &str, length: usize) -> Result<()> {
    check::length(name, values.len(), length)?;
    values
        .iter()
        .zip(1u64..)
        .try_for_each(|(&x, i)| domain.check(x, || format!("{name}[{i}]")).map(drop))
}
