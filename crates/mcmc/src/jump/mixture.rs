use std::sync::Arc;

use posterity_core::{ChainRng, Column, Error, Result, Target, check};
use posterity_math::special::{LN_SQRT_2PI, ln_gamma};
use rand::RngExt;
use rand_distr::{Exp1, Gamma, StandardNormal};
use serde::{Deserialize, Serialize};

use super::{BirthDeath, Continuous, MixtureSampler, MixtureUpdate, ReversibleJump, SplitMerge};
use crate::{Gibbs, Weighted};

/// The shape of each precision's gamma prior, and the shape and rate of the prior of its rate.
pub(super) const PRECISION_SHAPE: f64 = 2.0;
pub(super) const RATE_PRIOR: (f64, f64) = (0.2, 10.0);

/// A mixture of an unknown number of normals, with the priors of Richardson and Green (1997).
///
/// With `R` the range of the data: the number of components is uniform from 1 to 30, the weights are
/// uniform on the simplex, means are normal about the mid-range with sd `R`, and precisions are
/// Gamma(2, rate β) with β ~ Gamma(0.2, rate 10 / R²).
///
/// The columns are `components` and `ln_beta`. A sink receives whole points, which
/// [`components`](Self::components) puts into the data's units.
#[derive(Clone, Debug)]
#[must_use]
pub struct NormalMixture {
    /// Less the mid-range, over the range.
    pub(super) data: Arc<[f64]>,
    centre: f64,
    range: f64,
    pub(super) max_components: usize,
    pub(super) terms: Vec<Term>,
}

/// One normal of a mixture.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Component {
    /// Its share of the data.
    pub weight: f64,
    /// Its mean.
    pub mean: f64,
    /// Its variance.
    pub variance: f64,
}

/// A point of [`NormalMixture`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Mixture {
    /// In the order of their means, in units of the range.
    pub(super) components: Vec<Component>,
    pub(super) beta: f64,
}

/// A component, ready to be evaluated at each datum.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    ln_height: f64,
    mean: f64,
    half_precision: f64,
    /// The last datum's chance of belonging to it, but for a factor.
    pub share: f64,
}

/// Sets each term's share of `y`, and returns their sum and the log of the factor left out.
#[inline]
pub(super) fn share_out(terms: &mut [Term], y: f64) -> (f64, f64) {
    let mut largest = f64::NEG_INFINITY;
    for term in terms.iter_mut() {
        term.share = term.ln_height - term.half_precision * (y - term.mean).powi(2);
        largest = largest.max(term.share);
    }
    let mut total = 0.0;
    for term in terms {
        // A term this far below the largest is lost in rounding, and most are.
        term.share = if term.share < largest - 40.0 { 0.0 } else { (term.share - largest).exp() };
        total += term.share;
    }
    (total, largest)
}

pub(super) fn draw_gamma(shape: f64, rate: f64, rng: &mut ChainRng) -> f64 {
    Gamma::new(shape, 1.0).map_or(f64::NAN, |gamma| rng.sample(gamma) / rate)
}

impl Component {
    pub(super) fn draw_prior(weight: f64, beta: f64, rng: &mut ChainRng) -> Self {
        let variance = draw_gamma(PRECISION_SHAPE, beta, rng).recip();
        Self { weight, mean: rng.sample(StandardNormal), variance }
    }

    /// Of the mean and the variance. `Γ(PRECISION_SHAPE)` is one.
    pub(super) fn ln_prior(&self, beta: f64) -> f64 {
        let scaled = beta / self.variance;
        PRECISION_SHAPE * scaled.ln()
            - scaled
            - self.variance.ln()
            - 0.5 * self.mean.powi(2)
            - LN_SQRT_2PI
    }
}

impl NormalMixture {
    /// The mixture for `data`, which needs two different values.
    pub fn new(data: &[f64]) -> Result<Self> {
        let extreme = |pick: fn(f64, f64) -> f64| data.iter().copied().reduce(pick).unwrap_or(0.0);
        Self::with_range(data, extreme(f64::min), extreme(f64::max))
    }

    /// The mixture whose priors are set by the interval from `low` to `high`, and not by the data.
    pub fn with_range(data: &[f64], low: f64, high: f64) -> Result<Self> {
        if let Some(i) = data.iter().position(|y| !y.is_finite()) {
            return Err(Error::out_of_range(format!("data[{}]", i + 1), data[i], "finite"));
        }
        let (centre, range) = (low.midpoint(high), high - low);
        check::positive("the range", range)?;
        let data = data.iter().map(|y| (y - centre) / range).collect();
        Ok(Self { data, centre, range, max_components: 30, terms: Vec::new() })
    }

    /// The most components there may be, from 1 to 1,000.
    pub fn max_components(self, most: usize) -> Result<Self> {
        check::count("max_components", most, 1..=1000)?;
        Ok(Self { max_components: most, ..self })
    }

    /// A sampler whose step is a Gibbs sweep, a split or merge, and a birth or death.
    pub fn sampler(&self) -> MixtureSampler {
        Gibbs::systematic(MixtureUpdate, ReversibleJump::new(SplitMerge))
            .and(ReversibleJump::new(BirthDeath))
    }

    /// The components of `point` in the data's units, in the order of their means.
    pub fn components(&self, point: &Mixture) -> Vec<Component> {
        let restore = |&Component { weight, mean, variance }| Component {
            weight,
            mean: self.centre + self.range * mean,
            variance: self.range * self.range * variance,
        };
        point.components.iter().map(restore).collect()
    }

    /// An exact draw from the prior.
    pub fn draw_prior(&self, rng: &mut ChainRng) -> Mixture {
        let beta = draw_gamma(RATE_PRIOR.0, RATE_PRIOR.1, rng);
        Mixture::draw(rng.random_range(1..=self.max_components), beta, rng)
    }

    pub(super) fn prepare(&mut self, point: &Mixture) {
        self.terms.clear();
        self.terms.reserve(self.max_components);
        self.terms.extend(point.components.iter().map(|component| Term {
            ln_height: (component.weight / component.variance.sqrt()).ln(),
            mean: component.mean,
            half_precision: 0.5 / component.variance,
            share: 0.0,
        }));
    }
}

impl Mixture {
    fn draw(count: usize, beta: f64, rng: &mut ChainRng) -> Self {
        let draw = |_| Component::draw_prior(rng.sample(Exp1), beta, rng);
        let mut mixture = Self { components: (0..count).map(draw).collect(), beta };
        mixture.tidy();
        mixture
    }

    /// Makes the weights sum to one, and the means ascend.
    pub(super) fn tidy(&mut self) {
        let total: f64 = self.components.iter().map(|component| component.weight).sum();
        self.components.iter_mut().for_each(|component| component.weight /= total);
        self.components.sort_unstable_by(|a, b| a.mean.total_cmp(&b.mean));
    }
}

impl Clone for Mixture {
    fn clone(&self) -> Self {
        Self { components: self.components.clone(), beta: self.beta }
    }

    fn clone_from(&mut self, other: &Self) {
        self.components.clone_from(&other.components);
        self.beta = other.beta;
    }
}

/// The first weight follows from the others, and β stands in its place.
impl Continuous for Mixture {
    fn coordinates(&self) -> Vec<f64> {
        let mut all: Vec<_> =
            self.components.iter().flat_map(|c| [c.weight, c.mean, c.variance]).collect();
        all[0] = self.beta;
        all
    }

    fn set_coordinates(&mut self, coordinates: &[f64]) {
        for (component, &[weight, mean, variance]) in
            self.components.iter_mut().zip(coordinates.as_chunks().0)
        {
            *component = Component { weight, mean, variance };
        }
        self.beta = coordinates[0];
        self.components[0].weight =
            1.0 - self.components[1..].iter().map(|c| c.weight).sum::<f64>();
    }
}

impl Target for NormalMixture {
    type Point = Mixture;

    fn initial_point(&mut self, rng: &mut ChainRng) -> Result<Mixture> {
        // β starts at its mean, since most of its prior lies many orders of magnitude below.
        let count = rng.random_range(1..=self.max_components.min(10));
        Ok(Mixture::draw(count, RATE_PRIOR.0 / RATE_PRIOR.1, rng))
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::derived("components"), Column::parameter("ln_beta")]
    }

    fn record(&mut self, point: &Mixture, row: &mut [f64]) -> Result<()> {
        row.copy_from_slice(&[
            point.components.len() as f64,
            point.beta.ln() + 2.0 * self.range.ln(),
        ]);
        Ok(())
    }

    fn fingerprint(&mut self, point: &Mixture) -> Result<Vec<f64>> {
        Ok(vec![self.ln_weight(point)?, self.centre / self.range, self.max_components as f64])
    }
}

impl Weighted for NormalMixture {
    fn ln_weight(&mut self, point: &Mixture) -> Result<f64> {
        let Mixture { components, beta } = point;
        if !components.is_sorted_by_key(|component| component.mean) {
            return Ok(f64::NEG_INFINITY);
        }
        // The uniform density on the simplex, and the orderings of the means.
        let count = components.len() as f64;
        let mut sum = 2.0 * ln_gamma(count) + count.ln();
        sum += (RATE_PRIOR.0 - 1.0) * beta.ln() - RATE_PRIOR.1 * beta;
        sum += components.iter().map(|component| component.ln_prior(*beta)).sum::<f64>();
        self.prepare(point);
        // Each total is between 1 and 1,000, so a few dozen can be multiplied before one logarithm.
        for data in self.data.chunks(64) {
            let mut product = 1.0;
            for &y in data {
                let (total, ln_factor) = share_out(&mut self.terms, y);
                (product, sum) = (product * total, sum + ln_factor);
            }
            sum += f64::ln(product);
        }
        Ok(sum)
    }
}
