use posterity_core::{Conjugate, Error, Result, check};
use posterity_distributions::Domain;
use serde::{Deserialize, Deserializer, Serialize};

/// The closed forms of a conjugate family; [`Posterior`] describes each.
pub trait ClosedForm: Conjugate {
    /// The distribution of the parameter.
    type Distribution;
    /// The distribution of a new observation.
    type Predictive;
    /// A value of the parameter.
    type Estimate;

    /// The posterior.
    fn distribution(&self, stats: &Self::Stats) -> Result<Self::Distribution>;
    /// The posterior predictive.
    fn predictive(&self, stats: &Self::Stats) -> Result<Self::Predictive>;
    /// The maximum-likelihood estimate, if the data determine one.
    fn mle(&self, stats: &Self::Stats) -> Option<Self::Estimate>;
    /// The mode of the posterior, if it has one.
    fn mode(distribution: Self::Distribution) -> Option<Self::Estimate>;
}

/// The version of the stored forms of this crate.
pub(crate) const VERSION: u32 = 1;

/// A conjugate family with the observations so far. A change that is refused changes nothing.
#[derive(Clone, Debug, Serialize)]
pub struct Posterior<F: Conjugate> {
    version: u32,
    family: F,
    stats: F::Stats,
}

impl<F: Conjugate> Posterior<F> {
    /// With no observations.
    pub fn new(family: F) -> Result<Self> {
        let stats = family.empty();
        Self::from_stats(family, stats)
    }

    /// From statistics, which may have been gathered under another prior.
    pub fn from_stats(family: F, mut stats: F::Stats) -> Result<Self> {
        family.refresh(&mut stats)?;
        Ok(Self { version: VERSION, family, stats })
    }

    /// The sufficient statistics.
    pub fn stats(&self) -> &F::Stats {
        &self.stats
    }

    /// Adds an observation.
    pub fn add(&mut self, obs: &F::Obs) -> Result<()> {
        self.add_weighted(obs, 1.0)
    }

    /// Adds an observation whose likelihood is raised to the power `weight`.
    pub fn add_weighted(&mut self, obs: &F::Obs, weight: f64) -> Result<()> {
        Domain::NonNegative.check(weight, || "the weight".into())?;
        self.family.check(obs)?;
        self.family.add_weighted(&mut self.stats, obs, weight);
        Ok(())
    }

    /// Adds all of the observations, or on an error none.
    pub fn extend<'a>(&mut self, all: impl IntoIterator<Item = &'a F::Obs>) -> Result<()>
    where
        F::Obs: 'a,
    {
        self.change(|family, stats| {
            all.into_iter().zip(1u64..).try_for_each(|(obs, place)| {
                family.check(obs).map_err(|error| match error {
                    Error::OutOfRange { name, value, expected } => Error::out_of_range(
                        format!("{name} of observation {place}"),
                        value,
                        expected,
                    ),
                    other => Error::Invalid(format!("observation {place}: {other}")),
                })?;
                family.add(stats, obs);
                Ok(())
            })
        })
    }

    /// Takes back an observation. It is refused if that would leave impossible statistics.
    pub fn remove(&mut self, obs: &F::Obs) -> Result<()> {
        self.family.check(obs)?;
        self.change(|family, stats| {
            family.remove(stats, obs);
            Ok(())
        })
    }

    /// Adds the observations of another shard. The prior counts once, and is this one's.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let mut other = other.stats.clone();
        self.change(|family, stats| {
            family.refresh(&mut other).map(|()| family.merge(stats, &other))
        })
    }

    fn change(&mut self, apply: impl FnOnce(&F, &mut F::Stats) -> Result<()>) -> Result<()> {
        let mut stats = self.stats.clone();
        apply(&self.family, &mut stats)?;
        self.family.refresh(&mut stats)?;
        self.stats = stats;
        Ok(())
    }

    /// The log density of one more observation.
    pub fn ln_predictive(&self, obs: &F::Obs) -> Result<f64> {
        self.family.check(obs)?;
        self.family.ln_predictive(&self.stats, obs)
    }

    /// The log density of all the observations. It is refused under an improper prior.
    pub fn ln_evidence(&self) -> Result<f64> {
        self.family.ln_marginal(&self.stats)
    }

    /// The log Bayes factor for this model against another of the same observations.
    pub fn ln_bayes_factor<G: Conjugate>(&self, other: &Posterior<G>) -> Result<f64> {
        Ok(self.ln_evidence()? - other.ln_evidence()?)
    }
}

impl<F: ClosedForm> Posterior<F> {
    /// The distribution of the parameter. Under an improper prior it needs enough observations.
    pub fn distribution(&self) -> Result<F::Distribution> {
        self.family.distribution(&self.stats)
    }

    /// The distribution of a new observation: of one trial, or one unit of exposure.
    pub fn predictive(&self) -> Result<F::Predictive> {
        self.family.predictive(&self.stats)
    }

    /// The maximum-likelihood estimate.
    pub fn mle(&self) -> Result<F::Estimate> {
        let none =
            || Error::Invalid("too few distinct observations for a maximum likelihood".into());
        self.family.mle(&self.stats).ok_or_else(none)
    }

    /// The mode of the posterior.
    pub fn map(&self) -> Result<F::Estimate> {
        F::mode(self.distribution()?)
            .ok_or_else(|| Error::Invalid("the posterior has no mode".into()))
    }
}

impl<'de, F: Conjugate + Deserialize<'de>> Deserialize<'de> for Posterior<F> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Stored<F, S> {
            version: u32,
            family: F,
            stats: S,
        }
        let Stored { version, family, stats } = Stored::deserialize(from)?;
        check::version(version, VERSION)
            .and_then(|()| Self::from_stats(family, stats))
            .map_err(serde::de::Error::custom)
    }
}
