//! The three moves of [`NormalMixture`]. Jumps sum over the data's allocations, which only the
//! Gibbs sweep draws.

use posterity_core::{ChainRng, Error, Result, Sampler, Transition};
use rand::RngExt;
use rand_distr::{Open01, StandardNormal};
use serde::Serialize;

use super::mixture::{PRECISION_SHAPE, RATE_PRIOR, draw_gamma, share_out};
use super::{Component, Jump, Mixture, Noise, NormalMixture, ReversibleJump};
use crate::Gibbs;

/// What [`NormalMixture::sampler`] returns.
pub type MixtureSampler =
    Gibbs<Gibbs<MixtureUpdate, ReversibleJump<SplitMerge>>, ReversibleJump<BirthDeath>>;

/// A Gibbs sweep of a [`NormalMixture`] that keeps the number of components.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct MixtureUpdate;

impl Sampler<NormalMixture> for MixtureUpdate {
    /// The count of each component's data, and their sum and sum of squares about its old mean.
    type State = Vec<[f64; 3]>;

    fn start(
        &self,
        target: &mut NormalMixture,
        _: &Mixture,
        _: &mut ChainRng,
    ) -> Result<Self::State> {
        Ok(vec![[0.0; 3]; target.max_components])
    }

    fn step(
        &self,
        target: &mut NormalMixture,
        point: &mut Mixture,
        sums: &mut Self::State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        target.prepare(point);
        sums.fill([0.0; 3]);
        for &y in target.data.iter() {
            let mut left = share_out(&mut target.terms, y).0 * rng.random::<f64>();
            let passed = target.terms.iter().position(|term| {
                left -= term.share;
                left < 0.0
            });
            let chosen = passed.unwrap_or(point.components.len() - 1);
            let (gap, [count, sum, squares]) =
                (y - point.components[chosen].mean, &mut sums[chosen]);
            (*count, *sum, *squares) = (*count + 1.0, *sum + gap, *squares + gap * gap);
        }
        let mut precisions = 0.0;
        for (component, &[count, sum, squares]) in point.components.iter_mut().zip(&*sums) {
            let precision =
                draw_gamma(PRECISION_SHAPE + 0.5 * count, point.beta + 0.5 * squares, rng);
            if count >= 2.0 && precision > 1e24 {
                return Err(Error::Numerical(format!(
                    "a component collapsed onto {count} equal values, which makes the posterior \
                     improper; spread rounded data over their rounding interval"
                )));
            }
            let certainty = 1.0 + count * precision;
            let noise = rng.sample::<f64, _>(StandardNormal) / certainty.sqrt();
            component.mean += (precision * sum - component.mean) / certainty + noise;
            component.variance = precision.recip();
            component.weight = draw_gamma(1.0 + count, 1.0, rng);
            precisions += precision;
        }
        let shape = RATE_PRIOR.0 + PRECISION_SHAPE * point.components.len() as f64;
        point.beta = draw_gamma(shape, RATE_PRIOR.1 + precisions, rng);
        point.tidy();
        Ok(Transition::default())
    }

    fn refresh(&self, _: &mut NormalMixture, _: &Mixture, _: &mut Self::State) -> Result<()> {
        Ok(())
    }
}

/// Whether to add a component or remove one, by a fair coin; none if that is impossible.
fn grows(target: &NormalMixture, point: &Mixture, rng: &mut ChainRng) -> Option<bool> {
    let (grows, count) = (rng.random::<bool>(), point.components.len());
    (if grows { count < target.max_components } else { count > 1 }).then_some(grows)
}

/// The log probability of the coin and of one among `options`.
fn ln_choice(options: usize) -> f64 {
    -(2.0 * options as f64).ln()
}

/// Splits a component in two with the same first two moments, or merges two neighbours.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct SplitMerge;

impl Jump<NormalMixture> for SplitMerge {
    fn draw(
        &self,
        target: &mut NormalMixture,
        point: &Mixture,
        noise: &mut Noise,
        rng: &mut ChainRng,
    ) -> bool {
        let Some(splits) = grows(target, point, rng) else { return false };
        noise.choices.push(rng.random_range(0..point.components.len() - usize::from(!splits)));
        if splits {
            // The median of three uniforms is Beta(2, 2).
            let mut humped = || {
                let [a, b, c] = [(); 3].map(|()| rng.sample::<f64, _>(Open01));
                c.clamp(a.min(b), a.max(b))
            };
            noise.reals.extend([humped(), humped(), rng.sample(Open01)]);
        }
        true
    }

    fn ln_density(&self, _: &mut NormalMixture, point: &Mixture, noise: &Noise) -> f64 {
        let count = point.components.len();
        match noise.reals[..] {
            [a, b, _] => ln_choice(count) + (36.0 * a * (1.0 - a) * b * (1.0 - b)).ln(),
            _ => ln_choice(count - 1),
        }
    }

    fn apply(&self, _: &mut NormalMixture, point: &mut Mixture, noise: &mut Noise) -> f64 {
        let (place, components) = (noise.choices[0], &mut point.components);
        // `a` shares out the weight, `b` the spread between the means, and `c` what is left of it.
        let ln_jacobian = |whole: Component, [a, b, _]: [f64; 3]| {
            (whole.weight * (1.0 - b * b)).ln() + 1.5 * (whole.variance / (a * (1.0 - a))).ln()
        };
        if let [a, b, c] = noise.reals[..] {
            let whole = components[place];
            let part = |share: f64, sign: f64, spread: f64| Component {
                weight: whole.weight * share,
                mean: whole.mean + sign * b * (whole.variance * (1.0 - share) / share).sqrt(),
                variance: spread * (1.0 - b * b) * whole.variance / share,
            };
            components[place] = part(a, -1.0, c);
            components.insert(place + 1, part(1.0 - a, 1.0, 1.0 - c));
            noise.reals.clear();
            return ln_jacobian(whole, [a, b, c]);
        }
        let (high, low) = (components.remove(place + 1), components[place]);
        let (weight, gap) = (low.weight + high.weight, high.mean - low.mean);
        let a = low.weight / weight;
        let (between, within) =
            (a * (1.0 - a) * gap * gap, a * low.variance + (1.0 - a) * high.variance);
        let whole =
            Component { weight, mean: low.mean + (1.0 - a) * gap, variance: between + within };
        let reals = [a, (between / whole.variance).sqrt(), a * low.variance / within];
        components[place] = whole;
        noise.reals.extend(reals);
        // So far apart that no split could be told from the edge of its range.
        if reals[1] >= 1.0 { f64::NEG_INFINITY } else { -ln_jacobian(whole, reals) }
    }
}

/// Adds a component from the prior, or removes one.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct BirthDeath;

impl Jump<NormalMixture> for BirthDeath {
    fn draw(
        &self,
        target: &mut NormalMixture,
        point: &Mixture,
        noise: &mut Noise,
        rng: &mut ChainRng,
    ) -> bool {
        let Some(is_birth) = grows(target, point, rng) else { return false };
        let count = point.components.len();
        if is_birth {
            let weight = 1.0 - rng.sample::<f64, _>(Open01).powf(1.0 / count as f64);
            let Component { weight, mean, variance } =
                Component::draw_prior(weight, point.beta, rng);
            noise.reals.extend([weight, mean, variance]);
        } else {
            noise.choices.push(rng.random_range(0..count));
        }
        true
    }

    fn ln_density(&self, _: &mut NormalMixture, point: &Mixture, noise: &Noise) -> f64 {
        let count = point.components.len();
        let [weight, mean, variance] = noise.reals[..] else { return ln_choice(count) };
        let ln_beta = (count as f64).ln() + (count - 1) as f64 * (-weight).ln_1p();
        ln_choice(1) + ln_beta + Component { weight, mean, variance }.ln_prior(point.beta)
    }

    fn apply(&self, _: &mut NormalMixture, point: &mut Mixture, noise: &mut Noise) -> f64 {
        let components = &mut point.components;
        // Of the weights that are rescaled, all but one are free.
        if let [weight, mean, variance] = noise.reals[..] {
            let place = components.partition_point(|component| component.mean < mean);
            components.iter_mut().for_each(|component| component.weight *= 1.0 - weight);
            components.insert(place, Component { weight, mean, variance });
            noise.reals.clear();
            noise.choices.push(place);
            return (components.len() - 2) as f64 * (-weight).ln_1p();
        }
        let Component { weight, mean, variance } = components.remove(noise.choices.remove(0));
        components.iter_mut().for_each(|component| component.weight /= 1.0 - weight);
        noise.reals.extend([weight, mean, variance]);
        -((components.len() - 1) as f64) * (-weight).ln_1p()
    }
}
