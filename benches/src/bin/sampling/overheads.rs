//! What a leapfrog step costs, and what a second thread gains.

use std::time::Instant;

use posterity::core::Density;
use posterity::mcmc::Nuts;
use posterity::runner::Run;
use posterity_benches::{Case, Group, Posterior, Result, Suite, cpu_seconds, median};
use posterity_math::simd;
use posterity_math::vectorize;

use crate::measure::{DRAWS, warmed_up};
use crate::nutpie::{self, Adaptation};

/// Both samplers call this. It is vectorised so that it does not hide their own costs.
fn standard_normal(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient.iter_mut().zip(x).for_each(|(slope, x)| *slope = -x);
    let (packs, rest) = x.as_chunks();
    -0.5 * (vectorize!(s => simd::dot(s, packs, packs).sum())
        + rest.iter().map(|x| x * x).sum::<f64>())
}

fn median_of_three(mut measure: impl FnMut(u64) -> Result<f64>) -> Result<f64> {
    Ok(median([measure(1)?, measure(2)?, measure(3)?]))
}

fn nanoseconds_a_step(mut draw: impl FnMut() -> Result<u64>) -> Result<f64> {
    let (steps, seconds) = cpu_seconds(|| (0..10 * DRAWS).map(|_| draw()).sum::<Result<u64>>());
    Ok(1e9 * seconds / steps? as f64)
}

/// Transitions alone, and then a whole default run with its warm-up and stored draws, each divided
/// by its leapfrog steps.
pub fn leapfrog(suite: &mut Suite) -> Result {
    for dim in [10, 100, 1000] {
        suite.case(&format!("leapfrog step, d = {dim}"), Group::Reference, || {
            let mut target = Density::with_gradient(dim, standard_normal);
            let ours = median_of_three(|seed| nanoseconds_a_step(warmed_up(&mut target, seed)?))?;
            let gradient = |x: &[f64], slopes: &mut [f64]| Some(standard_normal(x, slopes));
            let theirs = median_of_three(|seed| {
                nanoseconds_a_step(nutpie::warmed_up(dim, gradient, seed)?)
            })?;
            Ok(Case::cost("ns", ours).peer("nuts-rs", theirs))
        })?;
        suite.case(&format!("whole run by leapfrog step, d = {dim}"), Group::Reference, || {
            let (target, nuts) = (Density::with_gradient(dim, standard_normal), Nuts::default());
            let ours = median_of_three(|seed| {
                let (draws, seconds) =
                    cpu_seconds(|| Run::new(&target, &nuts).seed(seed).threads(1).sample(DRAWS));
                Ok(seconds / draws?.gradient_evaluations().ok_or("no count")? as f64)
            })?;
            let theirs = median_of_three(|seed| {
                let gradient = || |x: &[f64], slopes: &mut [f64]| Some(standard_normal(x, slopes));
                let run = nutpie::sample(Adaptation::Diagonal, dim, gradient, seed, f64::INFINITY)?
                    .ok_or("stopped")?;
                Ok(run.seconds / run.gradient_evaluations as f64)
            })?;
            Ok(Case::cost("ns", 1e9 * ours).peer("nuts-rs", 1e9 * theirs))
        })?;
    }
    Ok(())
}

pub fn threads(suite: &mut Suite, posteriors: &[Posterior]) -> Result {
    for posterior in
        posteriors.iter().filter(|posterior| ["wells", "irt_2pl"].contains(&posterior.name))
    {
        suite.case(&format!("two threads: {}", posterior.name), Group::Reference, || {
            let (model, nuts) = (posterior.model()?, Nuts::default());
            let elapsed = |threads| {
                median_of_three(|seed| {
                    let start = Instant::now();
                    Run::new(&model, &nuts).seed(seed).threads(threads).sample(DRAWS)?;
                    Ok(1e3 * start.elapsed().as_secs_f64())
                })
            };
            Ok(Case::cost("ms elapsed", elapsed(2)?).peer("one thread", elapsed(1)?))
        })?;
    }
    Ok(())
}
