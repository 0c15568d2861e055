use posterity_core::{Conjugate, Result};
use posterity_distributions::{Beta, Dirichlet, Gamma};

use crate::{BetaBinomial, ClosedForm, GammaPoisson, Posterior};

/// Empirical Bayes across groups: the prior that makes their data most probable, and each group's
/// posterior under it.
///
/// The prior is never worth more than all of the data. Groups that differ by chance alone are then
/// pooled almost completely, and their intervals still have a width.
#[derive(Clone, Debug, PartialEq)]
pub struct Shrinkage<D> {
    /// The fitted prior.
    pub prior: D,
    /// The posterior of each group.
    pub groups: Vec<D>,
}

impl<D: Clone> Shrinkage<D> {
    fn under<F>(prior: D, family: fn(D) -> F, groups: &[F::Obs]) -> Result<Self>
    where
        F: ClosedForm<Distribution = D> + Conjugate<Obs: Sized>,
    {
        let posterior = |group| {
            let mut posterior = Posterior::new(family(prior.clone()))?;
            posterior.add(group).and_then(|()| posterior.distribution())
        };
        Ok(Self { groups: groups.iter().map(posterior).collect::<Result<_>>()?, prior })
    }
}

impl Shrinkage<Beta> {
    /// From each group's `(successes, trials)`.
    pub fn beta_binomial(groups: &[(u64, u64)]) -> Result<Self> {
        Posterior::new(BetaBinomial::flat())?.extend(groups)?;
        let count = |(i, k): (usize, usize)| {
            [groups[i].0 as f64, groups[i].1 as f64 - groups[i].0 as f64][k]
        };
        let rows = ndarray::Array2::from_shape_fn((groups.len(), 2), count);
        let shares = Dirichlet::fit_counts(rows.view(), rows.sum())?;
        Self::under(
            Beta::new(shares.concentrations()[0], shares.concentrations()[1])?,
            BetaBinomial::new,
            groups,
        )
    }
}

impl Shrinkage<Gamma> {
    /// From each group's `(count, exposure)`.
    pub fn gamma_poisson(groups: &[(u64, f64)]) -> Result<Self> {
        let (counts, exposures): (Vec<f64>, Vec<f64>) =
            groups.iter().map(|&(n, time)| (n as f64, time)).unzip();
        Self::under(
            Gamma::fit_counts(&counts, &exposures, counts.iter().sum())?,
            GammaPoisson::new,
            groups,
        )
    }
}
