//! The Pitman-Yor family of priors on partitions (Pitman, Combinatorial Stochastic Processes, 2006).

use posterity_core::{Error, Result};
use posterity_distributions::{Beta, Domain, Gamma};
use posterity_math::special::{digamma_rise, ln_rising};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::partitions::{renumbered, sizes_of};

/// A random partition, built a row at a time. With `k` clusters so far, a row joins one of `m` rows
/// with weight `m - discount`, or starts another with weight `concentration + k × discount`.
///
/// No discount gives the Dirichlet process, a positive one the Pitman-Yor process, and a negative
/// one the finite mixture with Dirichlet weights.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct ChineseRestaurant {
    concentration: f64,
    discount: f64,
    components: Option<usize>,
}

#[derive(Deserialize)]
struct Stored {
    concentration: f64,
    discount: f64,
    components: Option<usize>,
}

impl TryFrom<Stored> for ChineseRestaurant {
    type Error = Error;

    fn try_from(Stored { concentration, discount, components }: Stored) -> Result<Self> {
        match components {
            Some(components) => Self::finite(components, -discount),
            None => Self::pitman_yor(concentration, discount),
        }
    }
}

impl ChineseRestaurant {
    /// The partition of a Dirichlet process. The number of clusters grows as `ln rows`.
    pub fn new(concentration: f64) -> Result<Self> {
        Self::pitman_yor(concentration, 0.0)
    }

    /// The partition of a Pitman-Yor process. The number of clusters grows as `rows^discount`.
    pub fn pitman_yor(concentration: f64, discount: f64) -> Result<Self> {
        if !(0.0..1.0).contains(&discount) {
            return Err(Error::out_of_range("`discount`", discount, "at least 0 and below 1"));
        }
        if concentration > -discount && concentration.is_finite() {
            return Ok(Self { concentration, discount, components: None });
        }
        let expected = format!("finite and above {}", 0.0 - discount);
        Err(Error::out_of_range("`concentration`", concentration, expected))
    }

    /// The partition of a mixture of `components`, whose weights are Dirichlet with every
    /// parameter equal to `each`. Some components may stay empty.
    pub fn finite(components: usize, each: f64) -> Result<Self> {
        Domain::Positive.check(components as f64, || "the number of components".into())?;
        Domain::Positive.check(each, || "the Dirichlet parameter".into())?;
        let concentration = components as f64 * each;
        Domain::Positive.check(concentration, || "the sum of the Dirichlet parameters".into())?;
        Ok(Self { concentration, discount: -each, components: Some(components) })
    }

    /// The concentration.
    pub fn concentration(&self) -> f64 {
        self.concentration
    }

    /// The discount.
    pub fn discount(&self) -> f64 {
        self.discount
    }

    /// The most clusters there can be, if that is finite.
    pub fn components(&self) -> Option<usize> {
        self.components
    }

    /// The weight of one more cluster beside `clusters`.
    pub(crate) fn opening(&self, clusters: usize) -> f64 {
        match self.components {
            _ if clusters == 0 => 1.0,
            Some(most) => most.saturating_sub(clusters) as f64 * -self.discount,
            None => self.concentration + clusters as f64 * self.discount,
        }
    }

    /// The log of the product of the weights with which a cluster grew to `size`.
    pub(crate) fn ln_growth(&self, size: usize) -> f64 {
        ln_rising(1.0 - self.discount, size as f64 - 1.0)
    }

    /// The log probability of the partition in which rows with equal labels are together.
    pub fn ln_probability(&self, labels: &[usize]) -> f64 {
        self.ln_probability_of_sizes(&sizes_of(&renumbered(labels)))
    }

    pub(crate) fn ln_probability_of_sizes(&self, sizes: &[usize]) -> f64 {
        let of_cluster = |(k, &size)| self.opening(k).ln() + self.ln_growth(size);
        let later_rows = sizes.iter().sum::<usize>().saturating_sub(1);
        sizes.iter().enumerate().map(of_cluster).sum::<f64>()
            - ln_rising(self.concentration + 1.0, later_rows as f64)
    }

    /// The mean number of clusters among `rows`.
    pub fn expected_clusters(&self, rows: usize) -> f64 {
        let Self { concentration, discount, .. } = *self;
        let Some(later) = rows.checked_sub(1) else { return 0.0 };
        let (first, later) = (concentration + 1.0, later as f64);
        if discount == 0.0 {
            return 1.0 + concentration * digamma_rise(first, later);
        }
        let rise = |from: f64| ln_rising(from + discount.min(0.0), discount.abs());
        let ln_ratio = discount.signum() * (rise(first + later) - rise(first));
        1.0 + (concentration + discount) / discount * ln_ratio.exp_m1()
    }

    /// The labels of one random partition, from 0 in order of appearance.
    pub fn draw<R: Rng + ?Sized>(&self, rows: usize, rng: &mut R) -> Vec<usize> {
        // A cluster's weight is `1 - discount` for its first row, and 1 for each that followed.
        let (mut clusters, mut followers) = (0, Vec::new());
        let mut seat = |_| {
            let (following, founding) =
                (followers.len() as f64, clusters as f64 * (1.0 - self.discount));
            let choice = rng.random::<f64>() * (following + founding + self.opening(clusters));
            if choice >= following + founding {
                clusters += 1;
                return clusters - 1;
            }
            let label = match choice < following {
                true => followers[choice as usize],
                false => rng.random_range(0..clusters),
            };
            followers.push(label);
            label
        };
        (0..rows).map(&mut seat).collect()
    }

    /// The clusters' weights by stick-breaking, in the order in which rows would find them. Only a
    /// finite mixture's come to an end.
    pub fn sticks<'a, R: Rng + ?Sized>(
        &self,
        rng: &'a mut R,
    ) -> impl Iterator<Item = f64> + use<'a, R> {
        let (process, mut rest) = (*self, 1.0);
        (0..self.components.unwrap_or(usize::MAX))
            .map(move |before| process.break_stick(before, &mut rest, rng))
    }

    /// Takes from `rest` the weight of the cluster that follows `before` others.
    pub(crate) fn break_stick<R: Rng + ?Sized>(
        &self,
        before: usize,
        rest: &mut f64,
        rng: &mut R,
    ) -> f64 {
        // A shape of zero means that no cluster follows this one.
        let left = Beta::new(self.opening(before + 1), 1.0 - self.discount)
            .map_or(0.0, |share| rng.sample(share));
        let weight = *rest * (1.0 - left);
        *rest *= left;
        weight
    }

    /// A Gibbs step for the concentration under a gamma `prior`, by Teh's auxiliary variables.
    pub(crate) fn learn<R: Rng + ?Sized>(
        &mut self,
        prior: &Gamma,
        (rows, clusters): (usize, usize),
        rng: &mut R,
    ) -> Result<()> {
        let [mut shape, mut rate] = prior.parameters();
        if rows > 1 {
            rate -= rng.sample(Beta::new(self.concentration + 1.0, rows as f64 - 1.0)?).ln();
        }
        let is_undiscounted =
            |&k: &usize| rng.random::<f64>() * self.opening(k) <= self.concentration;
        shape += (1..clusters).filter(is_undiscounted).count() as f64;
        self.concentration = rng.sample(Gamma::new(shape, rate)?).max(f64::MIN_POSITIVE);
        Ok(())
    }

    /// Refuses a process whose concentration a gamma prior cannot cover.
    pub(crate) fn check_learnable(&self) -> Result<()> {
        if self.components.is_some() {
            return Err(Error::Invalid("a finite mixture has no concentration to learn".into()));
        }
        Domain::Positive
            .check(self.concentration, || "a concentration to be learnt".into())
            .map(drop)
    }
}
