//! The M-step of maximum likelihood.

use ndarray::Array2;
use posterity_core::{Error, Result, check};
use serde::{Deserialize, Serialize};

use super::component::{Component, Spread, floored};
use super::fit::{Method, Step};
use super::sweep::Moments;
use super::{Fitting, Kind, Mixture};

/// What the covariances of a mixture may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Covariance {
    /// Any, for each component.
    #[default]
    Full,
    /// Any, but the same for all.
    Tied,
    /// Independent columns.
    Diagonal,
    /// One variance for all columns of a component, which must therefore share a unit.
    Spherical,
}

impl Covariance {
    /// The free parameters of a mixture.
    pub(super) fn parameters(self, components: usize, dim: usize) -> usize {
        let of_covariances = match self {
            Self::Full => components * dim * (dim + 1) / 2,
            Self::Tied => dim * (dim + 1) / 2,
            Self::Diagonal => components * dim,
            Self::Spherical => components,
        };
        components * (dim + 1) - 1 + of_covariances
    }
}

/// The settings of EM; see [`em`](super::em).
#[derive(Clone, Copy, Debug)]
pub struct Em {
    covariance: Covariance,
    floor: f64,
}

impl Default for Em {
    fn default() -> Self {
        Self { covariance: Covariance::Full, floor: 1e-6 }
    }
}

impl Fitting<'_, Em> {
    /// What the covariances may be; full by default.
    pub fn covariance(mut self, covariance: Covariance) -> Self {
        self.method.covariance = covariance;
        self
    }

    /// The least variance of a component in any direction, as a share of the squared spread of the
    /// data; 10⁻⁶ by default. Without one, a component on tied values has infinite likelihood.
    pub fn variance_floor(mut self, share: f64) -> Self {
        self.method.floor = share;
        self
    }

    /// Fits the mixture.
    pub fn run(self) -> Result<Mixture> {
        check::positive("the variance floor", self.method.floor)?;
        let Em { covariance, .. } = self.method;
        let is_dense = matches!(covariance, Covariance::Full | Covariance::Tied);
        self.prepare(is_dense, covariance == Covariance::Spherical)?.fit(&self.method)
    }
}

impl Method for Em {
    fn kind(&self) -> Kind {
        Kind::Em(self.covariance)
    }

    fn check_start(&self, moments: &[Moments], is_given: bool) -> Result<()> {
        let (count, used) = (moments.len(), moments.iter().filter(|own| own.count > 0.0).count());
        if used == count {
            return Ok(());
        }
        let limit = if is_given { "distinct starting labels" } else { "distinct rows" };
        Err(Error::out_of_range(
            "the number of components",
            count as f64,
            format!("at most {used}, the number of {limit}"),
        ))
    }

    fn maximise(&self, moments: &[Moments]) -> Result<Step> {
        let total: f64 = moments.iter().map(|own| own.count).sum();
        let spread = |covariance: Array2<f64>| {
            let sd = |variance: f64| variance.max(self.floor).sqrt();
            Ok(match self.covariance {
                Covariance::Full | Covariance::Tied => {
                    Spread::Factor(floored(&covariance, self.floor)?)
                }
                Covariance::Diagonal => Spread::Sds(covariance.into_iter().map(sd).collect()),
                Covariance::Spherical => {
                    Spread::Sds(vec![
                        sd(covariance.sum() / covariance.len() as f64);
                        covariance.len()
                    ])
                }
            })
        };
        let pooled = || {
            let zeros = Array2::zeros(moments[0].scatter.dim());
            spread(moments.iter().fold(zeros, |sum, own| sum + &own.scatter) / total)
        };
        let tied = (self.covariance == Covariance::Tied).then(pooled).transpose()?;
        let component = |own: &Moments| {
            let spread = match &tied {
                Some(tied) => tied.clone(),
                None => spread(&own.scatter / own.count.max(f64::MIN_POSITIVE))?,
            };
            Ok(Component {
                weight: own.count / total,
                mean: own.mean.to_vec(),
                spread,
                uncertainty: None,
            })
        };
        Ok(Step { components: moments.iter().map(component).collect::<Result<_>>()?, penalty: 0.0 })
    }
}
