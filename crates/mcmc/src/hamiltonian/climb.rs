//! The way from a random start to the target's bulk, by L-BFGS.
//!
//! It stops once little height is left to gain, and then goes back along its path, because a mode
//! can be a trap and chains must stay apart.

use std::collections::VecDeque;

use posterity_core::Result;
use posterity_math::lbfgs::{Lbfgs, Step};

use super::{GradientFn, Position};

/// The most steps that it goes back.
const MOST_REMEMBERED: usize = 32;

/// Moves `position` uphill, and returns a scale for each coordinate.
pub(super) fn climb(target: &mut GradientFn, position: &mut Position) -> Result<Vec<f64>> {
    // The bulk of a Gaussian lies d / 2 below its mode.
    let slack = 2.0 + 0.5 * position.x.len() as f64;
    back_off(target, position, slack)?;
    let mut path = VecDeque::from([position.clone()]);
    let remember = |Step { x, value, gradient, .. }: Step| {
        path.push_back(Position { x: x.into(), gradient: gradient.into(), ln_density: value });
        while path[0].ln_density < value - slack || path.len() > MOST_REMEMBERED {
            path.pop_front();
        }
        Ok(())
    };
    let search = Lbfgs { tolerance: 0.25 * slack, max_steps: 1000, ..Lbfgs::default() };
    let top = search.maximise_watched(target, &position.x, remember)?;
    position.copy_from(&path[0]);
    // Without a step, nothing has been learnt of the scales.
    let scale = |variance: f64| if top.steps == 0 { 1.0 } else { variance.sqrt() };
    Ok(top.variances.iter().copied().map(scale).collect())
}

/// Moves towards the origin for as long as that changes the order of magnitude of the log density.
/// Steps from high up an exponential wall tend to land on plateaus.
fn back_off(target: &mut GradientFn, position: &mut Position, slack: f64) -> Result<()> {
    let mut trial = position.clone();
    while position.ln_density < -1e3 * slack {
        trial.x.iter_mut().for_each(|x| *x *= 0.5);
        trial.ln_density = target(&trial.x, &mut trial.gradient)?;
        let is_finite = trial.gradient.iter().chain([&trial.ln_density]).all(|x| x.is_finite());
        if !(is_finite && trial.ln_density > 0.1 * position.ln_density) {
            break;
        }
        position.copy_from(&trial);
    }
    Ok(())
}
