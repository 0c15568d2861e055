//! The hard cases of the classical kernels. `cargo xtask validate` holds the rest.

use std::cell::Cell;

use posterity_core::registry::{self, AnyTarget};
use posterity_core::{ChainRng, Density, Error, LogDensity, Sampler};
use posterity_mcmc::finite::MarkovChain;
use posterity_mcmc::jump::{Jump, Noise, ReversibleJump};
use posterity_mcmc::*;
use posterity_runner::Run;
use posterity_tests::assert_mean;
use rand::RngExt;
use serde_json::json;

const EXPANSIONS: [Expansion; 2] = [Expansion::SteppingOut, Expansion::Doubling];

fn normals(means_and_sds: &[(f64, f64)]) -> impl LogDensity + Clone + Send + use<> {
    let parts = means_and_sds.to_vec();
    Density::new(parts.len(), move |x| {
        x.iter().zip(&parts).map(|(x, (mean, sd))| -0.5 * ((x - mean) / sd).powi(2)).sum()
    })
}

#[test]
fn c08_slicing_a_flat_density_or_a_spike_ends_with_an_error() {
    for expansion in EXPANSIONS {
        let slice = Slice { expansion, width: None };
        let flat = Run::new(&Density::new(1, |_| 0.0), &slice).sample(10).unwrap_err();
        assert!(flat.to_string().contains("improper"), "{flat}");
        for at in [0.0, 0.3] {
            let spike = Density::new(1, move |x| if x[0] == at { 0.0 } else { f64::NEG_INFINITY });
            let error =
                Run::new(&spike.starting_at(&[at]).unwrap(), &slice).sample(10).unwrap_err();
            assert!(error.to_string().contains("spike"), "{error}");
        }
    }
}

#[test]
fn c12_slice_sampling_is_right_at_every_width() {
    let target = normals(&[(0.0, 0.1), (3.0, 20.0)]);
    for (expansion, width) in
        EXPANSIONS.into_iter().flat_map(|e| [1.0, 20.0, 200.0].map(|w| (e, w)))
    {
        let draws =
            Run::new(&target, &Slice { expansion, width: Some(width) }).sample(25_000).unwrap();
        for (name, mean, variance) in [("x[1]", 0.0, 0.01), ("x[2]", 3.0, 400.0)] {
            let x = draws.get(name).unwrap();
            assert_mean(x, mean);
            assert_mean(x.mapv(|x| (x - mean).powi(2)).view(), variance);
        }
    }
}

#[test]
fn c14_three_fair_bits_do_not_flip_in_lockstep() {
    type Bits = [bool; 3];
    fn check(sampler: &(impl Sampler<Space<Bits>, State: Send> + Sync)) {
        let sum = |bits: &Bits| bits.iter().map(|&bit| f64::from(bit)).sum();
        let space = Space::new(|_| [false; 3]).column("sum", sum).ln_density(|_| 0.0);
        let draws = Run::new(&space, sampler).chains(1).warmup(0).sample(40_000).unwrap();
        for (sum, eighths) in [(0.0, 1.0), (1.0, 3.0), (2.0, 3.0), (3.0, 1.0)] {
            let share = draws.get("sum").unwrap().mapv(|s| f64::from(s == sum)).mean().unwrap();
            assert!((share - eighths / 8.0).abs() < 0.015, "{share} of the sums are {sum}");
        }
    }
    let draw = |i: usize| Conditional::new(move |bits: &mut Bits, rng| bits[i] = rng.random());
    let offer =
        |i: usize| Metropolis::symmetric(move |bits: &mut Bits, rng| bits[i] = rng.random());
    check(&Gibbs::systematic(draw(0), draw(1)).and(draw(2)));
    check(&Gibbs::random(draw(0), draw(1)).and(draw(2)));
    check(&Gibbs::systematic(offer(0), offer(1)).and(offer(2)));
}

#[test]
fn c25_nan_proposals_are_rejected_and_counted_and_a_nan_start_is_an_error() {
    let from = |start| Density::new(1, |x| 2.0 * x[0].ln() - x[0]).starting_at(&[start]).unwrap();
    let walk = RandomWalk { step_sd: Some(3.0), ..RandomWalk::default() };
    let draws = Run::new(&from(1.0), &walk).sample(50_000).unwrap();
    let x = draws.get("x[1]").unwrap();
    assert_mean(x, 3.0);
    assert_mean(x.mapv(|x| (x - 3.0).powi(2)).view(), 3.0);
    assert!(draws.transitions().unwrap().iter().any(|step| step.nan_rejections == 1));
    let error = Run::new(&from(-1.0), &walk).sample(1).unwrap_err();
    assert!(matches!(error, Error::NoStart(_)) && error.to_string().contains("-1"), "{error}");
}

#[test]
fn a_tuned_walk_accepts_between_a_quarter_and_a_half() {
    for (dim, sd) in [(1, 1.0), (2, 1e-6), (10, 1e6), (100, 1.0)] {
        let target = normals(&vec![(3.0 * sd, sd); dim]);
        let draws = Run::new(&target, &RandomWalk::default()).sample(5000).unwrap();
        for chain in draws.transitions().unwrap().rows() {
            let acceptance = chain.map(|step| step.acceptance.unwrap()).mean().unwrap();
            assert!((0.25..0.5).contains(&acceptance), "{acceptance} in {dim} dimensions");
        }
    }
}

/// Validation starts warm-up at exact draws. Here it has to find the target too.
#[test]
fn every_sampler_finds_a_target_in_any_unit_far_from_its_start() {
    let parts = [(5e-4, 1e-6), (1e3, 1.0), (-2e6, 1e5)];
    let target = Density::with_gradient(3, move |x, gradient| {
        let each = x.iter().zip(gradient).zip(parts).map(|((x, slope), (mean, sd))| {
            *slope = (mean - x) / (sd * sd);
            -0.5 * ((x - mean) / sd).powi(2)
        });
        each.sum()
    });
    let mut target = AnyTarget::of(target).gradient().build();
    for entry in registry::entries().unwrap() {
        if entry.accepts(&mut target) {
            println!("{}", entry.name());
            let draws = Run::new(&target, &entry.sampler().unwrap()).sample(5000).unwrap();
            for (i, (mean, sd)) in (1..).zip(parts) {
                let x = draws.get(&format!("x[{i}]")).unwrap();
                let squares = x.mapv(|x| ((x - mean) / sd).powi(2));
                assert!((squares.mean().unwrap() - 1.0).abs() < 0.2, "{:?}", squares.mean());
            }
        }
    }
}

#[test]
fn tempering_weighs_modes_twenty_sds_apart_in_ten_dimensions() {
    let offset = 10.0 / 10f64.sqrt();
    let target = Density::new(10, move |x| {
        let mode = |centre: f64| -0.5 * x.iter().map(|x| (x - centre).powi(2)).sum::<f64>();
        let (low, high) = (0.3f64.ln() + mode(-offset), 0.7f64.ln() + mode(offset));
        low.max(high) + (-(low - high).abs()).exp().ln_1p()
    });
    let target = target.starting_at(&[-offset; 10]).unwrap();
    let draws = Run::new(&target, &Tempering::default()).sample(25_000).unwrap();
    let in_high = draws.values().sum_axis(ndarray::Axis(2)).mapv(|sum| f64::from(sum > 0.0));
    assert_mean(in_high.view(), 0.7);
    assert!((in_high.mean().unwrap() - 0.7).abs() < 0.03, "{:?}", in_high.mean());
}

/// With 300 runs, the ratio has a standard error of 0.08.
#[test]
fn an_ensembles_standard_errors_match_the_spread_over_seeds() {
    const RUNS: u64 = 300;
    let target = Density::new(6, |x| {
        -0.5 * x[0] * x[0]
            - x.array_windows().map(|[a, b]| (b - 0.9 * a).powi(2)).sum::<f64>() / 0.38
    });
    for moves in [EnsembleMove::Differential, EnsembleMove::Stretch] {
        let (sampler, mut actual, mut claimed) =
            (Ensemble { moves, walkers: None }, [0.0; 2], [0.0; 2]);
        for seed in 0..RUNS {
            let draws =
                Run::new(&target, &sampler).chains(1).seed(seed).warmup(300).sample(1000).unwrap();
            let x = draws.get("x[6]").unwrap();
            for (k, errors) in [x.to_owned(), x.mapv(|x| x * x - 1.0)].iter().enumerate() {
                actual[k] += errors.mean().unwrap().powi(2);
                claimed[k] += posterity::diagnostics::mcse_mean(errors.view()).unwrap().powi(2);
            }
        }
        let ratios = [0, 1].map(|k| actual[k] / claimed[k]);
        println!("{moves:?}: {ratios:?}");
        assert!(ratios.iter().all(|ratio| (ratio - 1.0).abs() < 0.33), "{moves:?}: {ratios:?}");
    }
}

const WEIGHTS: [f64; 4] = [0.1, 0.2, 0.3, 0.4];
const PROPOSAL: [[f64; 4]; 4] =
    [[0.1, 0.6, 0.3, 0.0], [0.2, 0.2, 0.1, 0.5], [0.7, 0.1, 0.1, 0.1], [0.3, 0.3, 0.3, 0.1]];

/// Forces each proposal in turn through `chosen`, and reads the kernel's own acceptance.
fn assert_stationary(
    sampler: &impl Sampler<Space<usize>>,
    chosen: &Cell<usize>,
    chance: impl Fn(usize, usize) -> f64,
) {
    let (mut space, rng) =
        (Space::new(|_| 0).ln_density(|&i| f64::ln(WEIGHTS[i])), &mut ChainRng::new(1, 0));
    let mut matrix = [[0.0; 4]; 4];
    for (from, to) in (0..16).map(|i| (i / 4, i % 4)).filter(|&(from, to)| chance(from, to) > 0.0) {
        chosen.set(to);
        let mut state = sampler.start(&mut space, &from, rng).unwrap();
        let step = sampler.step(&mut space, &mut from.clone(), &mut state, rng).unwrap();
        matrix[from][to] += chance(from, to) * step.acceptance.unwrap();
        matrix[from][from] += chance(from, to) * (1.0 - step.acceptance.unwrap());
    }
    let chain = MarkovChain::new(&matrix).unwrap();
    assert!(chain.is_ergodic() && chain.is_reversible().unwrap());
    let law = chain.stationary().unwrap();
    assert!(law.iter().zip(WEIGHTS).all(|(p, weight)| (p - weight).abs() < 1e-14), "{law:?}");
}

#[test]
fn exact_transition_matrices_have_the_target_as_their_stationary_law() {
    struct Forced<'a>(&'a Cell<usize>);
    impl Jump<Space<usize>> for Forced<'_> {
        fn draw(
            &self,
            _: &mut Space<usize>,
            _: &usize,
            noise: &mut Noise,
            _: &mut ChainRng,
        ) -> bool {
            noise.choices.push(self.0.get());
            true
        }

        fn ln_density(&self, _: &mut Space<usize>, &from: &usize, noise: &Noise) -> f64 {
            PROPOSAL[from][noise.choices[0]].ln()
        }

        fn apply(&self, _: &mut Space<usize>, state: &mut usize, noise: &mut Noise) -> f64 {
            std::mem::swap(state, &mut noise.choices[0]);
            0.0
        }
    }
    let chosen = &Cell::new(0);
    let hastings = Metropolis::new(|state: &mut usize, _| {
        let (from, to) = (std::mem::replace(state, chosen.get()), chosen.get());
        (PROPOSAL[to][from] / PROPOSAL[from][to]).ln()
    });
    assert_stationary(&hastings, chosen, |from, to| PROPOSAL[from][to]);
    assert_stationary(&Metropolis::symmetric(|state, _| *state = chosen.get()), chosen, |_, _| {
        0.25
    });
    let independent = Metropolis::independent(|_| chosen.get(), |&to| PROPOSAL[1][to].ln());
    assert_stationary(&independent, chosen, |_, to| PROPOSAL[1][to]);
    assert_stationary(&ReversibleJump::new(Forced(chosen)), chosen, |from, to| PROPOSAL[from][to]);
}

#[test]
fn bad_settings_are_refused_with_their_value() {
    let target = AnyTarget::of(Density::new(3, |x| -x.iter().map(|x| x * x).sum::<f64>()));
    let target = target.gradient().build();
    for (name, settings, message) in [
        ("random-walk", json!({ "step_sd": -2 }), "step_sd is -2,"),
        ("adaptive-metropolis", json!({ "target_acceptance": 1 }), "target_acceptance is 1,"),
        ("independence", json!({ "degrees_of_freedom": 0 }), "degrees_of_freedom is 0,"),
        ("hmc", json!({ "max_steps": 0 }), "max_steps is 0,"),
        ("mala", json!({ "step_size": 0 }), "step_size is 0,"),
        ("slice", json!({ "width": 0 }), "width is 0,"),
        ("ensemble", json!({ "walkers": 4 }), "walkers is 4, but must be from 5"),
        ("tempering", json!({ "rungs": 1 }), "rungs is 1,"),
        ("elliptical-slice", json!({}), "needs a Gaussian prior"),
    ] {
        let sampler = registry::find(name).unwrap().configure(&settings).unwrap();
        let error = Run::new(&target, &sampler).sample(1).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    let block = Within::new(Tempering::default(), |x: &mut Vec<f64>| x, |_| normals(&[(0.0, 1.0)]));
    let error = Run::new(&Space::new(|_| vec![0.0]), &block).sample(1).unwrap_err();
    assert!(error.to_string().contains("population"), "{error}");
}

#[test]
fn estimates_refuse_what_they_cannot_estimate() {
    let error = monte_carlo(10, 1, |_| f64::NAN).unwrap_err();
    assert_eq!(error.to_string(), "the value of draw 1 is NaN, but must be finite");
    let tiny = monte_carlo(10_000, 1, |rng| 1e-200 * rng.random::<f64>()).unwrap();
    assert!((tiny.standard_error / 1e-202 * 12f64.sqrt() - 1.0).abs() < 0.03);
    let narrow = |rng: &mut ChainRng| (-0.99 * rng.random::<f64>().ln(), 1.0);
    assert!(importance_sampling(100_000, 1, narrow).unwrap_err().to_string().contains("Pareto k"));
    assert!(importance_sampling(100, 1, |_| (f64::NEG_INFINITY, 0.0)).is_err());
}
