use posterity_core::{ChainRng, Discrete, Error, MixedPoint, OnBlock, Result, Sampler, Transition};
use rand::RngExt;
use serde::Serialize;

use crate::accept::Tally;

/// Draws each discrete unknown of a model in turn from its full conditional, by weighing all its
/// choices. Alone it samples a model that has no continuous unknowns.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Enumerate;

impl Enumerate {
    /// The sweep in which `continuous`, usually [`Nuts`](crate::Nuts), then moves the rest.
    pub fn and<S>(self, continuous: S) -> (Self, OnBlock<S>) {
        (self, OnBlock(continuous))
    }
}

impl<T: Discrete> Sampler<T> for Enumerate {
    /// Room for the weights of one site.
    type State = Vec<f64>;

    fn start(&self, target: &mut T, point: &MixedPoint, _: &mut ChainRng) -> Result<Vec<f64>> {
        let most = (0..point.discrete.len()).map(|site| target.choices(site)).max();
        Ok(vec![0.0; most.unwrap_or(0)])
    }

    fn step(
        &self,
        target: &mut T,
        point: &mut MixedPoint,
        room: &mut Vec<f64>,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        target.stand_at(point)?;
        let mut tally = Tally::default();
        for (site, choice) in point.discrete.iter_mut().enumerate() {
            let weights = &mut room[..target.choices(site)];
            target.weigh(site, weights);
            weights.iter_mut().for_each(|weight| *weight = tally.screen(*weight));
            let largest = weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            if largest == f64::NEG_INFINITY {
                let site = site + 1;
                return Err(Error::Numerical(format!(
                    "discrete unknown {site} has no possible value"
                )));
            }
            let mut total = 0.0;
            for weight in weights.iter_mut() {
                total += (*weight - largest).exp();
                *weight = total;
            }
            let level = (1.0 - rng.random::<f64>()) * total;
            *choice = weights.partition_point(|&sum| sum < level);
            target.choose(site, *choice);
        }
        Ok(tally.report(None))
    }

    fn refresh(&self, _: &mut T, _: &MixedPoint, _: &mut Vec<f64>) -> Result<()> {
        Ok(())
    }

    fn default_warmup(&self, _: &T) -> usize {
        500
    }
}
