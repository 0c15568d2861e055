use posterity_core::{Draws, OnBlock};
use posterity_diagnostics::Summary;
use posterity_mcmc::{AdaptiveMetropolis, Slice};
use posterity_model::Model;
use posterity_model::laws::uniform;
use posterity_runner::Run;
use posterity_smc::*;

use crate::assert_near;
use crate::autoregression::{Autoregression, SERIES};

fn prior() -> Model {
    Model::build(|m| _ = m.param("decay", uniform(-1.0, 1.0))).unwrap()
}

fn build(outputs: &[f64]) -> Autoregression {
    Autoregression { decay: outputs[0] }
}

/// The evidence and the means of the decay and of `state[3]`, by the midpoint rule over Kalman.
fn exact() -> [f64; 3] {
    let mut sums = [0.0; 3];
    for decay in (0..500).map(|i| (f64::from(i) + 0.5) / 250.0 - 1.0) {
        let mut kalman = Kalman::new(build(&[decay]).exact()).unwrap();
        let third = kalman.smooth(SERIES.map(|y| [y])).unwrap()[2].mean[0];
        for (sum, value) in sums.iter_mut().zip([1.0, decay, third]) {
            *sum += value * kalman.ln_likelihood().exp() / 500.0;
        }
    }
    [sums[0].ln(), sums[1] / sums[0], sums[2] / sums[0]]
}

#[track_caller]
fn assert_mean(draws: &Draws, name: &str, expected: f64) {
    let summary = Summary::of(draws);
    let row = summary.get(name).unwrap();
    assert!(row.ess_bulk.unwrap() > 400.0, "{summary}");
    assert_near(row.mean, expected, 4.0 * row.mcse_mean.unwrap());
}

#[test]
fn marginal_metropolis_is_exact_with_few_particles() {
    let mut target = PseudoMarginal::new(prior(), build, SERIES, &FilterBuilder::new(10)).unwrap();
    assert!(target.noise_sd(&[0.9], 200).unwrap() > 0.5);
    let sampler = AdaptiveMetropolis { target_acceptance: Some(0.2) };
    assert_mean(&Run::new(&target, &sampler).sample(10_000).unwrap(), "decay", exact()[1]);
}

#[test]
fn tempering_a_noisy_likelihood_gives_the_evidence() {
    let target = PseudoMarginal::new(prior(), build, SERIES, &FilterBuilder::new(32)).unwrap();
    let fit = Smc::new(&target.with(Guided), &AdaptiveMetropolis::default()).run().unwrap();
    assert_near(fit.ln_evidence, exact()[0], 4.0 * fit.ln_evidence_se);
}

#[test]
fn particle_gibbs_finds_parameters_and_path() {
    let target = PathPosterior::new(prior(), build, SERIES).unwrap();
    let sampler = (AncestorSampling { particles: 5 }, OnBlock::<_>(Slice::default()));
    let draws = Run::new(&target, &sampler).sample(5000).unwrap();
    assert_mean(&draws, "decay", exact()[1]);
    assert_mean(&draws, "state[3]", exact()[2]);
}
