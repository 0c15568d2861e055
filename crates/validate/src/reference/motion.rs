//! Checks on how a chain moves through a reference target, which need no statistics.

use ciborium::Value;
use posterity_core::registry::{AnySampler, AnyTarget};
use posterity_core::{ChainRng, Error, LogDensity, Result};

use super::known::{exact_draw, inside};
use crate::kernel::Replicate;
use crate::report::Finding;

/// A chain that stands still leaves every target invariant, so invariance alone proves too little.
/// `target` must be the standard normal.
pub(super) fn exploration(
    target: AnyTarget,
    sampler: &AnySampler,
    rng: &mut ChainRng,
) -> Result<Finding> {
    const STEPS: usize = 1_000_000;
    let mut chain = Replicate::tuned(target, sampler, &exact_draw, rng)?;
    let dim = chain.point.len();
    // The last is the distance from the origin, which a chain that only rotates never changes.
    let mut reached = vec![(false, false); dim + 1];
    for steps in 1..=STEPS {
        chain.step(rng)?;
        let radius = chain.point.iter().map(|x| x * x).sum::<f64>().sqrt();
        let places = chain.point.iter().copied().chain([2.0 * (radius - (dim as f64).sqrt())]);
        for ((low, high), place) in reached.iter_mut().zip(places) {
            (*low, *high) = (*low || place < -1.0, *high || place > 1.0);
        }
        if reached.iter().all(|&(low, high)| low && high) {
            return Ok(Finding::passed(format!("crossed in every direction in {steps} steps")));
        }
    }
    let stuck = match reached.iter().position(|&(low, high)| !(low && high)) {
        Some(i) if i < dim => format!("coordinate {}", i + 1),
        _ => "the distance from the centre".into(),
    };
    Ok(Finding::failed(format!("{stuck} did not cross the bulk in {STEPS} steps")))
}

/// After an outside move, a constant added to the log density must not change the next step, and
/// the step must report the true density.
pub(super) fn refresh(
    target: AnyTarget,
    sampler: &AnySampler,
    rng: &mut ChainRng,
) -> Result<Finding> {
    let close = |a: f64, b: f64| (a - b).abs() <= 1e-6 * (1.0 + a.abs());
    let unsaveable = |error: ciborium::value::Error| Error::Invalid(error.to_string());
    let mut chain = Replicate::tuned(target, sampler, &exact_draw, rng)?;
    for round in 0..100 {
        let (state, start) = (Value::serialized(&chain.state).map_err(unsaveable)?, rng.clone());
        let mut ends = Vec::new();
        for offset in [if round % 2 == 0 { 64.0 } else { -64.0 }, 0.0] {
            (chain.state, *rng) = (state.deserialized().map_err(unsaveable)?, start.clone());
            inside(&mut chain.target).offset = offset;
            chain.restart(&exact_draw, rng)?;
            let reported = chain.step(rng)?.ln_density;
            let actual = chain.target.ln_density(&chain.point)?;
            if let Some(reported) = reported.filter(|&reported| !close(actual, reported)) {
                let detail = format!("a step reported the log density {reported} for {actual}");
                return Ok(Finding::failed(detail));
            }
            ends.push(chain.point.clone());
        }
        if !ends[0].iter().zip(&ends[1]).all(|(&a, &b)| close(a, b)) {
            return Ok(Finding::failed("a step used a density from before the target changed"));
        }
    }
    Ok(Finding::passed(""))
}
