use posterity_core::{Error, Result, check};
use posterity_math::Real;
use posterity_math::special::Side::{Lower, Upper};
use posterity_math::special::Tail;
use rand::Rng;
use rand::distr::Distribution;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Categorical, Moments, Support, Univariate, intervals, inversion};

/// A finite mixture. For components of several families, use
/// [`AnyUnivariate`](crate::AnyUnivariate).
///
/// ```
/// use posterity_distributions::{Mixture, Poisson, Univariate};
///
/// let zero_inflated = Mixture::new(&[0.3, 0.7], [Poisson::new(0.0)?, Poisson::new(10.0)?])?;
/// assert_eq!(zero_inflated.mode(), 0.0);
/// assert_eq!(zero_inflated.quantile(0.65)?, 10.0);
/// # Ok::<(), posterity_distributions::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mixture<D> {
    weights: Categorical,
    components: Vec<D>,
    #[serde(skip)]
    bounds: Support<f64>,
}

impl<D: Univariate> Mixture<D> {
    /// Takes each component with a probability proportional to its weight. The components must be
    /// all continuous or all counts.
    pub fn new(weights: &[f64], components: impl Into<Vec<D>>) -> Result<Self> {
        Self::from_parts(Categorical::from_weights(weights)?, components.into())
    }

    fn from_parts(weights: Categorical, components: Vec<D>) -> Result<Self> {
        check::length("`weights`", weights.probabilities().len(), components.len())?;
        let integer = components[0].bounds().integer;
        if let Some(i) = components.iter().position(|other| other.bounds().integer != integer) {
            return Err(Error::Invalid(format!(
                "of components 1 and {} of a mixture, one is continuous and the other a count",
                i + 1
            )));
        }
        let mixture = Self { weights, components, bounds: Support::REAL };
        let all = || mixture.parts().map(|(_, component)| component.bounds());
        let lowest = all().map(|bounds| bounds.lowest()).fold(f64::INFINITY, f64::min);
        let highest = all().map(|bounds| bounds.highest()).fold(f64::NEG_INFINITY, f64::max);
        Ok(Self { bounds: Support::spanning(lowest, highest, integer), ..mixture })
    }

    /// The probability of each component.
    pub fn weights(&self) -> &[f64] {
        self.weights.probabilities()
    }

    /// The components.
    pub fn components(&self) -> &[D] {
        &self.components
    }

    /// The components that can occur, each after its log weight.
    fn parts(&self) -> impl Iterator<Item = (f64, &D)> {
        let all = self.weights.ln_probabilities().iter().copied().zip(&self.components);
        all.filter(|(ln_weight, _)| ln_weight.is_finite())
    }

    fn ln_average(&self, ln: impl Fn(&D) -> f64) -> f64 {
        let terms = self.parts().map(|(ln_weight, component)| ln_weight + ln(component));
        terms.reduce(Real::ln_add_exp).unwrap_or(f64::NAN)
    }
}

impl<D: Univariate> Univariate for Mixture<D> {
    fn bounds(&self) -> Support<f64> {
        self.bounds
    }

    fn ln_density(&self, x: f64) -> f64 {
        self.ln_average(|component| component.ln_density(x))
    }

    fn interior_tail(&self, x: f64) -> Tail {
        let below = self.ln_average(|component| component.ln_cdf(x));
        if below < -0.5 {
            return Tail::from_ln(Lower, below);
        }
        Tail::from_ln(Upper, self.ln_average(|component| component.ln_survival(x)))
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        let heaviest = &self.components[self.weights.mode() as usize];
        inversion::search(self, tail, heaviest.invert(tail))
    }

    fn moments(&self) -> Moments {
        let parts: Vec<_> = self.parts().map(|(ln, part)| (ln.exp(), part.moments())).collect();
        let mean: f64 = parts.iter().map(|(w, part)| w * part.mean.unwrap_or(f64::NAN)).sum();
        let mut central = [0.0; 3];
        for (weight, part) in &parts {
            let shift = part.mean.unwrap_or(0.0) - mean;
            let second = part.variance.unwrap_or(0.0);
            let third = part.skewness.unwrap_or(0.0) * second * second.sqrt();
            let fourth = (part.excess_kurtosis.unwrap_or(0.0) + 3.0) * second * second;
            central[0] += weight * (second + shift * shift);
            central[1] += weight * (third + shift * (3.0 * second + shift * shift));
            central[2] +=
                weight * (fourth + shift * (4.0 * third + shift * (6.0 * second + shift * shift)));
        }
        let order = parts.iter().map(|(_, part)| part.order()).fold(5.0, f64::min);
        Moments::from_central(mean, 1.0, central).below(order, (!mean.is_nan()).then_some(mean))
    }

    fn mode(&self) -> f64 {
        intervals::highest_point(self, self.parts().map(|(_, component)| component.mode()))
    }

    fn expectation(&self, function: &dyn Fn(f64) -> f64) -> f64 {
        self.parts().map(|(ln_weight, part)| ln_weight.exp() * part.expectation(function)).sum()
    }
}

impl<D: Distribution<f64>> Distribution<f64> for Mixture<D> {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.components[self.weights.draw_index(rng)].sample(rng)
    }
}

impl<'de, D: Univariate + Deserialize<'de>> Deserialize<'de> for Mixture<D> {
    fn deserialize<De: Deserializer<'de>>(from: De) -> Result<Self, De::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Stored<D> {
            weights: Categorical,
            components: Vec<D>,
        }
        let Stored { weights, components } = Stored::deserialize(from)?;
        Self::from_parts(weights, components).map_err(serde::de::Error::custom)
    }
}
