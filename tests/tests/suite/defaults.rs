//! Default settings are right on hard posteriors, and say so when they cannot be.

use std::assert_matches;

use posterity::core::Gradient;
use posterity::prelude::*;
use posterity::{Error, Fit, fit};

/// Asserts that a mean is within 4.5 of its Monte Carlo errors, and the reference's, of `expected`.
/// A correct sampler fails one of this file's 120 or so checks in about one run in 1,000.
#[track_caller]
fn assert_mean(fit: &Fit, name: &str, expected: f64, reference_error: f64) {
    let row = fit.summary().get(name).unwrap();
    let error = row.mcse_mean.unwrap().hypot(reference_error);
    assert!(
        (row.mean - expected).abs() <= 4.5 * error,
        "{name}: {} ± {error}, not {expected}",
        row.mean
    );
}

#[track_caller]
fn assert_share_below(fit: &Fit, name: &str, threshold: f64, expected: f64) {
    let below = fit.draws().get(name).unwrap().mapv(|value| f64::from(value < threshold));
    posterity_tests::assert_mean(below.view(), expected);
}

fn reasons(target: &(impl Gradient + Clone + Send), seed: u64) -> String {
    match fit(target).seed(seed).run() {
        Err(Error::Untrusted { reasons, draws }) => {
            assert!(draws.draws_per_chain() >= 1000);
            reasons.join(" ")
        }
        other => panic!("seed {seed}: {:?}", other.map(|fit| fit.to_string())),
    }
}

#[test]
fn the_neck_of_an_opaque_funnel_has_its_mass() {
    let funnel = Density::with_gradient(10, |x, gradient| {
        let (v, precision) = (x[0], (-x[0]).exp());
        let squares: f64 = x[1..].iter().map(|x| x * x).sum();
        gradient[1..].iter_mut().zip(&x[1..]).for_each(|(slope, x)| *slope = -x * precision);
        gradient[0] = -v / 9.0 - 4.5 + 0.5 * squares * precision;
        -v * v / 18.0 - 4.5 * v - 0.5 * squares * precision
    });
    for seed in 1..=10 {
        let fit = fit(&funnel).seed(seed).draws(50_000).run_unchecked().unwrap();
        assert_eq!(fit.verdict().divergences(), Some(0));
        assert_share_below(&fit, "x[1]", -5.0, 0.047_790);
    }
}

const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];

/// The means of mu and tau and the 5% quantile of tau, by quadrature with all else integrated out.
fn exact_eight_schools() -> [f64; 3] {
    let step = 1e-3;
    let slices: Vec<[f64; 3]> = (0..500_000)
        .map(|i| {
            let tau = (f64::from(i) + 0.5) * step;
            let weights = ERRORS.map(|error| 1.0 / (error * error + tau * tau));
            let moment =
                |power| weights.iter().zip(EFFECTS).map(|(w, y)| w * y.powi(power)).sum::<f64>();
            let precision = moment(0) + 1.0 / 25.0;
            let evidence = (weights.iter().product::<f64>() / precision).sqrt()
                * (0.5 * (moment(1).powi(2) / precision - moment(2))).exp();
            [evidence / (25.0 + tau * tau), moment(1) / precision, tau]
        })
        .collect();
    let total: f64 = slices.iter().map(|slice| slice[0]).sum();
    let mean = |k: usize| slices.iter().map(|slice| slice[0] * slice[k]).sum::<f64>() / total;
    let mut left = 0.05 * total;
    let quantile = slices.iter().find(|slice| {
        left -= slice[0];
        left < 0.0
    });
    [mean(1), mean(2), quantile.unwrap()[2]]
}

#[test]
fn eight_schools_is_right_however_it_is_written() {
    let [mu, tau, low_tau] = exact_eight_schools();
    for centred in [true, false] {
        let model = Model::build(|m| {
            let mu = m.param("mu", normal(0.0, 5.0));
            let tau = m.param("tau", half_cauchy(5.0));
            let theta = if centred {
                m.params("theta", 8, normal(mu, tau))
            } else {
                mu + tau * m.params("z", 8, normal(0.0, 1.0))
            };
            m.observe("y", EFFECTS, normal(theta, ERRORS));
        })
        .unwrap();
        for seed in 1..=10 {
            let fit = fit(&model).seed(seed).draws(10_000).run().unwrap();
            assert_mean(&fit, "mu", mu, 0.0);
            assert_mean(&fit, "tau", tau, 0.0);
            assert_share_below(&fit, "tau", low_tau, 0.05);
        }
    }
}

#[test]
fn no_unit_or_origin_is_assumed() {
    let x: Vec<f64> = (0..40).map(|i| f64::from(i) - 19.5).collect();
    let y: Vec<f64> = x.iter().map(|x| 0.3 * x + (x * x + 7.0 * x).sin()).collect();
    let slope =
        x.iter().zip(&y).map(|(x, y)| x * y).sum::<f64>() / x.iter().map(|x| x * x).sum::<f64>();
    let cases = [
        (1.0, 0.0, 1.0, 0.0),
        (1e9, 0.0, 1.0, 0.0),
        (1e-9, 0.0, 1.0, 0.0),
        (1.0, 1e9, 1.0, 0.0),
        (1.0, 0.0, 1e8, 0.0),
        (1e6, 1e8, 1e-6, 0.0),
        (1.0, 0.0, 1.0, 2000.0),
        (1e3, 1e7, 86_400.0, 1.7e9),
        (1e-4, 50.0, 1e-3, 40.0),
    ];
    for (y_unit, y_origin, x_unit, x_origin) in cases {
        let model = Model::build(|m| {
            let [intercept, slope] = ["intercept", "slope"].map(|name| m.param(name, flat()));
            let sigma = m.param("sigma", flat().above(0.0));
            m.observe(
                "y",
                m.data(&y) * y_unit + y_origin,
                normal(intercept + slope * (m.data(&x) * x_unit + x_origin), sigma),
            );
        })
        .unwrap();
        for seed in 1..=5 {
            let fit = fit(&model).seed(seed).run().unwrap();
            assert_mean(&fit, "slope", slope * y_unit / x_unit, 0.0);
            assert!(fit.draws().gradient_evaluations().unwrap() < 40_000);
        }
    }
}

#[test]
fn a_flat_direction_is_not_trusted() {
    let model = Model::build(|m| {
        let [a, b] = ["a", "b"].map(|name| m.param(name, flat()));
        m.observe("y", EFFECTS, normal(a + b, ERRORS));
    })
    .unwrap();
    for seed in 1..=10 {
        assert!(reasons(&model, seed).contains(" a "));
    }
}

#[test]
fn separated_data_under_flat_priors_are_not_trusted() {
    let model = Model::build(|m| {
        let [intercept, slope] = ["intercept", "slope"].map(|name| m.param(name, flat()));
        m.observe(
            "y",
            [0, 0, 0, 1, 1, 1],
            bernoulli_logit(intercept + slope * [-3.0, -2.0, -1.0, 1.0, 2.0, 3.0]),
        );
    })
    .unwrap();
    for seed in 1..=10 {
        assert!(reasons(&model, seed).contains("slope"));
    }
}

#[test]
fn chains_in_separate_modes_are_not_trusted() {
    let two_modes = Density::new(1, |x| -0.5 * (x[0].abs() - 20.0).powi(2));
    let mut separated = 0;
    for seed in 1..=10 {
        let fit = fit(&two_modes).seed(seed).run_unchecked().unwrap();
        let sides = fit.draws().get("x[1]").unwrap().column(0).mapv(f64::signum);
        if sides.sum().abs() < 4.0 {
            separated += 1;
            assert!(!fit.verdict().is_trusted());
        }
    }
    // All four chains start on one side for one seed in eight.
    assert!(separated >= 6);
}

#[test]
fn a_run_grows_to_its_target_and_a_fixed_one_does_not() {
    let target = Density::new(2, |x| -0.5 * (x[0] * x[0] + x[1] * x[1]));
    let grown = fit(&target).target_ess(20_000.0).run().unwrap();
    assert!(grown.verdict().min_ess().unwrap() >= 20_000.0);
    let fixed = fit(&target).draws(grown.draws().draws_per_chain()).run().unwrap();
    assert_eq!(fixed.draws(), grown.draws());
    let short = fit(&target).draws(20).run();
    assert_matches!(short, Err(Error::Untrusted { draws, .. }) if draws.draws_per_chain() == 20);
}
