use std::assert_matches;

use ndarray::{Array2, array};
use posterity_core::{ChainRng, Density, Gradient, LogDensity, Minibatch, Origin};
use posterity_model::laws::*;
use posterity_model::{Model, Real};
use posterity_variational::{Approximation, advi, laplace, pathfinder};
use rand::RngExt;

use crate::{assert_close, assert_fails, judged};

fn sds<T: Gradient + Clone>(fit: &Approximation<T>) -> Vec<f64> {
    fit.covariance().diag().sqrt().to_vec()
}

/// A random walk from N(5, 1), in the given units. Its evidence is 1.
fn walk(units: &[f64]) -> Model {
    let model = Model::build(|m| {
        let mut last = m.data(5.0);
        for (i, &unit) in units.iter().enumerate() {
            last = m.param(&format!("x{i}"), normal(last * unit, unit)) / unit;
        }
    });
    model.unwrap()
}

#[test]
fn a_gaussian_is_recovered_in_any_units() {
    for units in [[1.0; 4], [1e-9; 4], [1e9; 4], [1e-6, 1.0, 1e6, 1e3]] {
        let covariance =
            Array2::from_shape_fn((4, 4), |(i, j)| (1 + i.min(j)) as f64 * units[i] * units[j]);
        for seed in 1..=5 {
            let target = walk(&units);
            for fit in
                [laplace(&target).seed(seed).run(), advi(&target).seed(seed).full_rank().run()]
            {
                let fit = fit.unwrap();
                assert_close(&fit.mean(), &units.map(|unit| 5.0 * unit), 1e-4);
                assert_close(&fit.covariance(), covariance.as_slice().unwrap(), 1e-5);
                assert!(fit.ln_evidence().abs() < 1e-6, "{}", fit.ln_evidence());
                let verdict = judged(&fit.resampled(1000).unwrap()).1;
                assert!(verdict.is_trusted(), "{units:?} {seed} {verdict}");
            }
            let fit = pathfinder(&target).seed(seed).run().unwrap();
            let (summary, verdict) = judged(&fit.resampled(4000).unwrap());
            assert!(verdict.is_trusted(), "{units:?} {seed} {verdict}");
            let last = summary.get("x3").unwrap();
            assert_close(&[last.mean, last.sd], &[5.0 * units[3], 2.0 * units[3]], 0.1);
        }
    }
}

#[test]
fn advi_finds_a_line_far_from_its_start() {
    let model = Model::build(|m| {
        let [intercept, slope] = ["intercept", "slope"].map(|name| m.param(name, normal(0.0, 1e3)));
        let mean = intercept + slope * [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
        m.observe("y", [512.0, 498.0, 471.0, 466.0, 440.0, 431.0], normal(mean, 5.0));
    })
    .unwrap();
    let (full_rank, mean_field) = ([4.6547, 1.1952, -30.4955], [2.0412, 0.52414, -31.3199]);
    for seed in 1..=10 {
        let advi = || advi(&model).seed(seed);
        for (advi, expected) in [(advi(), full_rank), (advi().mean_field(), mean_field)] {
            let fit = advi.run().unwrap();
            assert!(fit.converged());
            assert_close(&fit.mean(), &[528.055, -16.6831], 1e-5);
            assert_close(&sds(&fit), &expected[..2], 1e-4);
            assert_close([&fit.ln_evidence()], &expected[2..], 1e-5);
        }
    }
}

#[test]
fn advi_reaches_the_known_optimum_for_a_log_gamma() {
    // On the log scale, the best normal for Gamma(a, b) has variance 1/a and mean ln(a/b) - 1/(2a).
    let model = Model::build(|m| _ = m.params("x", 3, gamma(2.0, 5.0))).unwrap();
    for (tolerance, error) in [(0.02, 0.2), (1e-4, 0.02)] {
        for seed in 1..=5 {
            let fit = advi(&model).seed(seed).mean_field().tolerance(tolerance).run().unwrap();
            assert!(fit.converged());
            assert_close(&sds(&fit), &[0.5f64.sqrt(); 3], error);
            assert_close(&fit.mean(), &[0.4f64.ln() - 0.25; 3], error / 2.0);
        }
    }
    let cut_short = advi(&model).tolerance(1e-9).max_draws(100).run().unwrap();
    assert!(judged(&cut_short.draws(1000).unwrap()).1.reasons()[0].contains("did not converge"));
}

#[test]
fn the_verdict_fails_a_mean_field_that_is_far_too_narrow() {
    for seed in 1..=5 {
        let fit = advi(&walk(&[1.0; 30])).seed(seed).mean_field().run().unwrap();
        assert!(fit.converged() && sds(&fit)[29] < 1.1);
        assert!(judged(&fit.resampled(4000).unwrap()).1.pareto_k().unwrap() > 0.7);
    }
    // Across one ridge the estimate of k is often too low.
    let ridge = |correlation: f64| {
        Density::new(2, move |x| correlation * x[0] * x[1] - 0.5 * (x[0] * x[0] + x[1] * x[1]))
    };
    let verdict = |correlation, seed| {
        judged(
            &advi(&ridge(correlation))
                .seed(seed)
                .mean_field()
                .run()
                .unwrap()
                .resampled(4000)
                .unwrap(),
        )
        .1
    };
    assert!((1..=20).any(|seed| verdict(0.9, seed).pareto_k().unwrap() < 0.7));
    assert!(
        (1..=20).all(|seed| !verdict(0.9, seed).is_trusted() && verdict(0.2, seed).is_trusted())
    );
}

#[test]
fn resampling_corrects_a_skewed_posterior() {
    let model = Model::build(|m| _ = m.param("x", gamma(12.0, 1.0))).unwrap();
    let fit = laplace(&model).run().unwrap();
    let (raw, resampled) = (fit.draws(40_000).unwrap(), fit.resampled(40_000).unwrap());
    assert_matches!(resampled.origin(), Origin::Resampled { converged: true, .. });
    let errors = [raw, resampled].map(|draws| {
        let row = judged(&draws).0.rows()[0].clone();
        (row.mean - 12.0).abs() / row.mcse_mean.unwrap()
    });
    assert!(errors[0] > 20.0 && errors[1] < 4.0, "{errors:?}");
    // Laplace's evidence is Stirling's formula, which is short by 1/(12a).
    assert_close([&fit.ln_evidence()], &[-1.0 / 144.0], 1e-2);
}

/// Under normal tails, the largest ratios of so close a fit are a plateau and a few beyond it, whose
/// Pareto k is above 1.
#[test]
fn a_close_fit_to_a_slightly_skewed_posterior_is_trusted_and_right() {
    for shape in [10.0, 100.0, 1e4] {
        let model = Model::build(|m| _ = m.params("x", 2, gamma(shape, 1.0))).unwrap();
        for seed in 1..=10 {
            let fit = advi(&model).seed(seed).run().unwrap();
            let (summary, verdict) = judged(&fit.resampled(4000).unwrap());
            assert!(verdict.is_trusted(), "{shape} {seed} {verdict}");
            let row = &summary.rows()[0];
            assert!((row.mean - shape).abs() < 4.0 * row.mcse_mean.unwrap(), "{shape} {seed}");
            assert!((row.sd - shape.sqrt()).abs() < 4.0 * row.mcse_sd.unwrap(), "{shape} {seed}");
        }
    }
}

#[test]
fn paths_weigh_the_modes_that_they_find() {
    let bell = |x: f64, at: f64| -0.5 * ((x - at) / 0.2).square();
    let target = Density::new(1, move |x| bell(x[0], -1.0).ln_add_exp(bell(x[0], 1.0) + 3f64.ln()));
    let (summary, verdict) =
        judged(&pathfinder(&target).paths(12).run().unwrap().resampled(10_000).unwrap());
    let row = &summary.rows()[0];
    assert!(
        verdict.is_trusted() && (row.mean - 0.5).abs() < 4.0 * row.mcse_mean.unwrap(),
        "{summary}"
    );
}

fn centred_schools() -> Model {
    let model = Model::build(|m| {
        let (mu, tau) = (m.param("mu", normal(0.0, 5.0)), m.param("tau", half_cauchy(5.0)));
        let theta = m.params("theta", 8, normal(mu, tau));
        let errors = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
        m.observe("y", [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0], normal(theta, errors));
    });
    model.unwrap()
}

#[test]
fn a_centred_hierarchy_is_no_trap() {
    let model = centred_schools();
    for fit in [laplace(&model).run(), advi(&model).run(), pathfinder(&model).run()] {
        let summary = judged(&fit.unwrap().resampled(4000).unwrap()).0;
        // By quadrature the means are 4.40 and 3.60, and both sds are about 3.3.
        assert_close(&["mu", "tau"].map(|name| summary.get(name).unwrap().mean), &[4.4, 3.6], 0.25);
    }
}

#[test]
fn chains_start_apart_in_the_approximations_coordinates() {
    let mut model = centred_schools();
    let paths = pathfinder(&model).run().unwrap();
    let mut start = |stream| paths.start(&mut model, &mut ChainRng::new(1, stream)).unwrap();
    let (first, second) = (start(0), start(1));
    assert_ne!(first, second);
    assert_eq!(
        model.ln_density(&first).unwrap(),
        paths.target().clone().ln_density(&first).unwrap()
    );
    assert_fails(paths.start(&mut walk(&[1.0]), &mut ChainRng::new(1, 0)), &["dimension"]);
}

#[test]
fn an_improper_or_cut_off_density_is_never_trusted() {
    let shapes: [fn(&[f64]) -> f64; 5] = [
        |x| x[1] - x[0] * x[0],
        |x| -x[0] * x[0],
        |x| -(x[0] + x[1]).square(),
        |x| -x[0].softplus() - x[1] * x[1],
        |x| if x[0] > 0.0 { -x[0] - x[1] * x[1] } else { f64::NAN },
    ];
    for (index, shape) in shapes.into_iter().enumerate() {
        let target = Density::new(2, shape);
        for seed in 1..=5 {
            let fits = [
                laplace(&target).seed(seed).run(),
                advi(&target).seed(seed).max_draws(256).run(),
                pathfinder(&target).seed(seed).run(),
            ];
            for (method, fit) in fits.into_iter().enumerate() {
                let draws = fit.and_then(|fit| fit.resampled(2000));
                assert!(
                    !draws.is_ok_and(|draws| judged(&draws).1.is_trusted()),
                    "{index} {method} {seed}"
                );
            }
        }
    }
}

#[test]
fn bad_settings_are_refused() {
    let target = walk(&[1.0]);
    assert_fails(advi(&target).tolerance(f64::NAN).run(), &["tolerance", "NaN"]);
    assert_fails(pathfinder(&target).paths(0).run(), &["paths"]);
    assert_fails(pathfinder(&target).history(0).run(), &["history"]);
    assert_fails(advi(&Density::new(1001, |_| 0.0)).full_rank().run(), &["1001", "full rank"]);
    assert_fails(laplace(&Density::new(0, |_| 0.0)).run(), &["no parameter"]);
    for count in [0, usize::MAX] {
        assert_fails(laplace(&target).run().unwrap().draws(count), &["draws"]);
    }
}

#[test]
fn minibatches_give_the_full_fit_in_a_few_passes() {
    let mut rng = ChainRng::new(1, 0);
    let x = Array2::from_shape_simple_fn((100_000, 3), || rng.random_range(-1.0..2.0));
    let chances = x.dot(&array![1.0, -0.5, 0.2]).mapv(|predictor: f64| (predictor - 0.3).sigmoid());
    let y: Vec<f64> = chances.iter().map(|&chance| f64::from(rng.random_bool(chance))).collect();
    let model = Model::build(|m| {
        let predictor =
            m.param("a", normal(0.0, 5.0)) + m.data(&x).dot(m.params("b", 3, normal(0.0, 5.0)));
        m.observe("y", &y, bernoulli_logit(predictor));
    })
    .unwrap();
    assert!(model.batches() > 50);
    // With this many rows the posterior is Laplace's.
    let exact = laplace(&model).restarts(1).run().unwrap();
    for seed in 1..=5 {
        let fit = advi(&model).seed(seed).run_on_minibatches().unwrap();
        assert!(
            fit.converged() && fit.gradient_evaluations() < 100,
            "{}",
            fit.gradient_evaluations()
        );
        assert_close(&sds(&fit), &sds(&exact), 0.05);
        let errors = (fit.mean() - exact.mean()) / ndarray::aview1(&sds(&exact));
        assert!(errors.iter().all(|error| error.abs() < 0.1), "{errors}");
        assert!((fit.ln_evidence() - exact.ln_evidence()).abs() < 0.1);
    }
}
