use std::f64::consts::TAU;

use posterity_core::registry::{self, Entry};
use posterity_core::{ChainRng, Error, GaussianPrior, Result, Sampler, Transition};
use rand::RngExt;
use rand_distr::Exp1;
use serde::{Deserialize, Serialize};

use crate::accept::{Tally, standing, standing_at};

/// By then the angle is far below the rounding of the point.
const MAX_SHRINKS: usize = 500;

/// Elliptical slice sampling (Murray, Adams and MacKay, 2010), registered as `elliptical-slice`. It
/// has nothing to tune, and suits a normal prior that is strongly correlated under a weak likelihood.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EllipticalSlice;

registry::submit! { Entry::new::<EllipticalSlice, dyn GaussianPrior>("elliptical-slice") }

/// The state of one chain of [`EllipticalSlice`].
#[derive(Debug, Serialize, Deserialize)]
pub struct EllipticalSliceState {
    ln_likelihood: f64,
    prior_draw: Vec<f64>,
    proposal: Vec<f64>,
}

impl<T: GaussianPrior + ?Sized> Sampler<T> for EllipticalSlice {
    type State = EllipticalSliceState;

    fn start(&self, target: &mut T, x: &Vec<f64>, _: &mut ChainRng) -> Result<Self::State> {
        standing_at(target, x)?;
        let (means, dim) = (target.prior_mean().len(), x.len());
        if means != dim {
            return Err(Error::Shape(format!("{means} prior means in dimension {dim}")));
        }
        let ln_likelihood = standing(target.ln_likelihood(x)?)?;
        Ok(EllipticalSliceState { ln_likelihood, prior_draw: x.clone(), proposal: x.clone() })
    }

    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        EllipticalSliceState { ln_likelihood, prior_draw, proposal }: &mut Self::State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        target.draw_prior(rng, prior_draw)?;
        let level = *ln_likelihood - rng.sample::<f64, _>(Exp1);
        let (mut tally, mut angle) = (Tally::default(), TAU * rng.random::<f64>());
        let (mut low, mut high) = (angle - TAU, angle);
        for _ in 0..MAX_SHRINKS {
            let (sin, cos) = angle.sin_cos();
            let ends = x.iter().zip(&*prior_draw).zip(target.prior_mean());
            for (to, ((x, drawn), mean)) in proposal.iter_mut().zip(ends) {
                *to = x + (x - mean) * (cos - 1.0) + (drawn - mean) * sin;
            }
            let proposed = tally.screen(target.ln_likelihood(proposal)?);
            if proposed >= level {
                x.copy_from_slice(proposal);
                *ln_likelihood = proposed;
                return Ok(tally.report(None));
            }
            *if angle < 0.0 { &mut low } else { &mut high } = angle;
            angle = low + (high - low) * rng.random::<f64>();
        }
        Err(Error::Numerical(
            "the slice shrank to nothing: the likelihood is noisy or a spike".into(),
        ))
    }

    fn refresh(&self, target: &mut T, x: &Vec<f64>, state: &mut Self::State) -> Result<()> {
        standing(target.ln_likelihood(x)?).map(|value| state.ln_likelihood = value)
    }
}
