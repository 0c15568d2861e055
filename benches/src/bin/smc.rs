//! The bootstrap filter beside `particles` and JAX, and the SMC sampler beside BlackJAX.
//!
//! A sampler's cost is the time it would need for an error of 0.01 in the log evidence: its
//! variance over many seeds, times the seconds of a run, over 0.01². Our time includes all
//! tuning; the peer's leaves out compilation. Each side moves by HMC and by independent proposals,
//! and counts the better.

use std::collections::BTreeMap;

use ndarray::{Array2, Axis};
use posterity_benches::{Case, Group, Python, Result, Suite, cpu_seconds, seconds_per_call};
use posterity_core::{ChainRng, Sampler};
use posterity_mcmc::{Hmc, Independence};
use posterity_model::{Model, laws};
use posterity_smc::{FilterBuilder, Noise, Real, Smc, StateSpace, Tempered};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::json;

const LEVEL: f64 = -1.0;
const PERSISTENCE: f64 = 0.97;
const STEP_SD: f64 = 0.18;
const RUNS: u64 = 200;

struct Volatility;

impl StateSpace<1> for Volatility {
    type Observation = f64;

    #[inline(always)]
    fn initial<T: Real>(&self, noise: &mut impl Noise<T>) -> [T; 1] {
        [noise.normal() * (STEP_SD / (1.0 - PERSISTENCE * PERSISTENCE).sqrt()) + LEVEL]
    }

    #[inline(always)]
    fn transition<T: Real>(&self, _: usize, [x]: [T; 1], noise: &mut impl Noise<T>) -> [T; 1] {
        [(x - LEVEL) * PERSISTENCE + noise.normal() * STEP_SD + LEVEL]
    }

    #[inline(always)]
    fn ln_observation<T: Real>(&self, _: usize, [x]: [T; 1], y: &f64) -> T {
        ((-x).exp() * (y * y) + x + std::f64::consts::TAU.ln()) * -0.5
    }
}

fn filter(peers: [(&str, &Python); 2], particles: usize, threshold: f64) -> Result<Case> {
    let (rng, mut x) = (&mut ChainRng::new(1, 0), LEVEL);
    let mut normal = || rng.sample::<f64, _>(StandardNormal);
    let returns: Vec<f64> = (0..(5_000_000 / particles).clamp(30, 2000))
        .map(|_| {
            x = (x - LEVEL) * PERSISTENCE + normal() * STEP_SD + LEVEL;
            (0.5 * x).exp() * normal()
        })
        .collect();
    let run = || -> Result<f64> {
        let builder = FilterBuilder::new(particles).resample_below(threshold).threads(1);
        let mut filter = builder.bootstrap(Volatility)?;
        returns.iter().try_for_each(|y| filter.observe(y).map(drop))?;
        Ok(filter.ln_likelihood())
    };
    let millions = (particles * returns.len()) as f64 / 1e6;
    let mut case = Case::rate("million particle-steps/s", millions / seconds_per_call(run));
    for (name, python) in peers {
        let job = (name, [LEVEL, PERSISTENCE, STEP_SD], particles, threshold, &returns);
        let (seconds, ln_likelihood): (f64, f64) = python.call("smc_filter.py", &job)?;
        if (ln_likelihood - run()?).abs() > 8.0 * (returns.len() as f64 / particles as f64).sqrt() {
            return Err(format!("{name} gives another likelihood").into());
        }
        case = case.peer(name, millions / seconds);
    }
    Ok(case)
}

/// The log evidence from each seed, and the seconds that all took.
fn evidences(
    model: &Model,
    sampler: &(impl Sampler<Tempered<Model>> + Sync),
) -> Result<(Vec<f64>, f64)> {
    let run = |seed| Ok(Smc::new(model, sampler).seed(seed).threads(1).run()?.ln_evidence);
    let (values, seconds) = cpu_seconds(|| (0..RUNS).map(run).collect::<Result<_>>());
    Ok((values?, seconds))
}

fn sampler(python: &Python, rows: usize, dim: usize) -> Result<Case> {
    let rng = &mut ChainRng::new(1, 0);
    let mut x = Array2::from_shape_simple_fn((rows, dim), || rng.sample::<f64, _>(StandardNormal));
    x.accumulate_axis_inplace(Axis(1), |before, value| *value += 0.5 * before);
    let x_rows: Vec<Vec<f64>> = x.rows().into_iter().map(|row| row.to_vec()).collect();
    let y: Vec<f64> =
        x_rows.iter().map(|row| rng.random_bool((row[0] - row[1]).sigmoid()).into()).collect();
    let model = Model::build(|m| {
        let beta = m.params("beta", dim, laws::normal(0.0, 2.0));
        m.observe("y", &y, laws::bernoulli_logit(m.data(&x).dot(beta)));
    })?;
    let ours = [
        ("HMC", evidences(&model, &Hmc::default())?),
        ("independent", evidences(&model, &Independence { degrees_of_freedom: 10.0 })?),
    ];
    let peers: BTreeMap<String, (Vec<f64>, f64)> =
        python.call("smc_blackjax.py", &json!({ "x": x_rows, "y": y, "runs": RUNS }))?;

    // Each is measured about its own mean, which forgives it any bias.
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let cost = |values: &[f64], seconds: f64| {
        ndarray::aview1(values).var(1.0) * seconds / values.len() as f64 / 1e-4
    };
    let costs = ours.each_ref().map(|(_, (values, seconds))| cost(values, *seconds));
    let best = usize::from(costs[1] < costs[0]);
    let other =
        format!("ours is {}; {} takes {:.2}", ours[best].0, ours[1 - best].0, costs[1 - best]);
    let (mut case, (_, (ours, _))) = (Case::cost("s", costs[best]).note(other), &ours[best]);
    for (name, (values, seconds)) in peers {
        if (mean(&values) - mean(ours)).abs() > 0.5 {
            return Err(format!("{name} gives another evidence").into());
        }
        case = case.peer(name, cost(&values, seconds));
    }
    Ok(case)
}

fn main() -> Result {
    let jax = Python::with("mcmc", &["blackjax==1.7.*", "emcee==3.1.*", "pymc==6.5.*"])?;
    let particles = Python::with("particles", &["particles==0.4.*"])?;
    let peers = [("particles", &particles), ("JAX", &jax)];
    let mut suite = Suite::start();
    for (rule, threshold) in [("below half", 0.5), ("always", 1.0)] {
        for count in [100, 10_000, 1_000_000] {
            let name = format!("filter of {count}, resampling {rule}");
            suite.case(&name, Group::Headline, || filter(peers, count, threshold))?;
        }
    }
    suite.case("evidence, logistic 200 × 8", Group::Headline, || sampler(&jax, 200, 8))?;
    suite.case("evidence, logistic 60 × 20", Group::Untuned, || sampler(&jax, 60, 20))?;
    suite.case("evidence, logistic 500 × 3", Group::Untuned, || sampler(&jax, 500, 3))?;
    suite.finish()
}
