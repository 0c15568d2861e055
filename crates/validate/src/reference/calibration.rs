//! Simulation-based calibration: the parameters that made a data set must have a uniform rank
//! among posterior draws. Each draw ends a chain of its own that began at an exact one, so the ranks
//! are uniform however slowly the sampler mixes.

use posterity_core::registry::AnySampler;
use posterity_core::{ChainRng, Result, Sampler, Split};

use super::logistic::{Logistic, inside, prior_draw};
use crate::checks::accumulate;
use crate::kernel::Replicate;
use crate::report::Finding;
use crate::significance::{GROUPS, Quantity, Trial};

const CHAINS: usize = 7;
const STEPS: usize = 20;
const RANKED: [&str; 3] = ["the intercept", "the slope", "the log likelihood"];

/// Spends about `evaluations` of the density on the first stage.
pub(super) fn judge(sampler: &AnySampler, evaluations: f64, trial: &mut Trial) -> Result<Finding> {
    let uniform = || (0..=CHAINS).map(shape);
    let mut quantities = Vec::new();
    for ranked in RANKED {
        for (i, feature) in ["the centred rank", "the squared centred rank"].iter().enumerate() {
            let moment = |power| uniform().map(|shape| shape[i].powi(power)).sum::<f64>();
            let [exact, square] = [1, 2].map(|power| moment(power) / (CHAINS + 1) as f64);
            let allowance = sampler.bias() * (square - exact * exact).sqrt();
            quantities.push(Quantity { name: format!("{feature} of {ranked}"), exact, allowance });
        }
    }
    let (_, cost) = simulate(sampler, &mut trial.rng)?;
    let simulations = (evaluations / GROUPS as f64 / cost).clamp(4.0, 100.0) as usize;
    let group = |rng: &mut ChainRng, means: &mut [f64]| {
        for _ in 0..simulations {
            let shapes = simulate(sampler, rng)?.0.map(shape);
            accumulate(means, shapes.as_flattened(), 1.0 / simulations as f64);
        }
        Ok(())
    };
    Ok(trial.compare(&[&quantities], group)?.0.remove(0))
}

/// What shows a histogram of ranks to be tilted, and what shows it to be humped or hollow.
fn shape(rank: usize) -> [f64; 2] {
    let centred = rank as f64 / CHAINS as f64 - 0.5;
    [centred, centred * centred]
}

/// The ranks from one data set with its own warm-up, and the evaluations that they cost.
fn simulate(sampler: &AnySampler, rng: &mut ChainRng) -> Result<([usize; RANKED.len()], f64)> {
    let (truth, mut model) = (prior_draw(rng), Logistic::default());
    model.draw_data(&truth, rng);
    let draw = |target: &mut _, rng: &mut ChainRng| Ok(inside(target).posterior_draw(rng));
    let mut chain = Replicate::tuned(model.clone().erase(), sampler, &draw, rng)?;
    let mut ranked = |beta: &[f64]| model.ln_likelihood(beta).map(|fit| [beta[0], beta[1], fit]);
    let (truth, mut ranks) = (ranked(&truth)?, [0; RANKED.len()]);
    for _ in 0..CHAINS {
        chain.restart(&draw, rng)?;
        (0..STEPS).try_for_each(|_| chain.step(rng).map(drop))?;
        for ((rank, drawn), truth) in ranks.iter_mut().zip(ranked(&chain.point)?).zip(truth) {
            *rank += usize::from(drawn < truth);
        }
    }
    Ok((ranks, inside(&mut chain.target).evaluations as f64))
}
