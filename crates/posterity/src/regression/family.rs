use std::fmt;
use std::str::FromStr;

use posterity_core::{Error, Result};

use super::suggest::unknown;

/// The distribution of the response, given its linear predictor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Family {
    /// Normal around the predictor, with standard deviation `sigma`.
    #[default]
    Gaussian,
    /// Student's t around the predictor, with scale `sigma` and `nu` degrees of freedom.
    Student,
    /// Zero or one, with the predictor as log odds.
    Bernoulli,
    /// Successes in a known number of trials, with the predictor as log odds.
    Binomial,
    /// A count, with the predictor as log mean.
    Poisson,
    /// A count with the predictor as log mean, and variance `mean + mean² / shape`.
    NegativeBinomial,
}

impl Family {
    /// Every family.
    pub const ALL: [Self; 6] = [
        Self::Gaussian,
        Self::Student,
        Self::Bernoulli,
        Self::Binomial,
        Self::Poisson,
        Self::NegativeBinomial,
    ];

    /// The names of the parameters that it has beside the linear predictor.
    pub(super) fn auxiliary(self) -> &'static [&'static str] {
        match self {
            Self::Gaussian => &["sigma"],
            Self::Student => &["sigma", "nu"],
            Self::NegativeBinomial => &["shape"],
            Self::Bernoulli | Self::Binomial | Self::Poisson => &[],
        }
    }

    /// The name that [`FromStr`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gaussian => "gaussian",
            Self::Student => "student",
            Self::Bernoulli => "bernoulli",
            Self::Binomial => "binomial",
            Self::Poisson => "poisson",
            Self::NegativeBinomial => "negative-binomial",
        }
    }
}

impl FromStr for Family {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|family| family.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| unknown("family", name, Self::ALL.map(Self::name)))
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
