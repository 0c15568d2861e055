use posterity_core::check_gradient;
use posterity_math::lbfgs::Lbfgs;
use posterity_nonparametric::gp::*;

use crate::oracles::sample;
use crate::{assert_near, kernel};

/// The standard deviation of the noise in [`sample`].
const NOISE_SD: f64 = 0.11547;

#[test]
fn each_method_learns_the_noise_and_which_input_matters() {
    for (count, method) in [(150, Method::Exact), (1500, Method::Inducing(40))] {
        let (x, y) = sample(count, 3, 1);
        let fit = Gp::new(matern52()).method(method).restarts(3).fit(&x, &y).unwrap();
        assert!(fit.converged() && fit.warnings().is_empty(), "{fit:?}");
        assert_near(fit.get("noise_sd").unwrap(), NOISE_SD, 0.02);
        assert!(
            fit.get("matern52.length[2]").unwrap() > 10.0 * fit.get("matern52.length[1]").unwrap()
        );
    }
}

#[test]
fn units_and_origins_change_a_fit_only_by_themselves() {
    let (x, y) = sample(80, 1, 2);
    for text in ["matern32", "rbf + linear", "periodic"] {
        let plain = Gp::new(kernel(text)).fit(&x, &y).unwrap();
        let moved: Vec<f64> = y.iter().map(|y| (y + 1e3) * 1e-9).collect();
        let moved = Gp::new(kernel(text)).fit(&(&x * 1e7 + 1.7e12), &moved).unwrap();
        let (here, there) =
            (plain.predict(&[0.4]).unwrap()[0], moved.predict(&[1.7e12 + 4e6]).unwrap()[0]);
        assert_near(there.mean * 1e9 - 1e3, here.mean, 1e-4);
        assert_near(there.observation_sd * 1e9, here.observation_sd, 1e-4);
        assert_near(moved.ln_evidence() - 80.0 * 1e9f64.ln(), plain.ln_evidence(), 1e-3);
    }
}

#[test]
fn threads_change_no_bit_of_a_large_fit() {
    let (x, y) = sample(1100, 2, 5);
    for method in [Method::Dense, Method::Inducing(30)] {
        let fit = |threads| {
            let gp = Gp::new(matern52()).method(method.clone()).restarts(2).threads(threads);
            let fit = gp.fit(&x, &y).unwrap();
            assert!(fit.converged());
            (fit.save().unwrap(), fit.leave_one_out().unwrap())
        };
        assert!(fit(1) == fit(3), "{method:?}");
    }
}

#[test]
fn a_large_fit_ends_at_the_top_of_the_exact_evidence() {
    let (x, y) = sample(1100, 2, 6);
    let gp = Gp::new(matern52()).restarts(2);
    let (fit, mut evidence) = (gp.fit(&x, &y).unwrap(), gp.evidence(&x, &y).unwrap());
    let start: Vec<f64> = fit.hyperparameters().iter().map(|(_, value)| value.ln()).collect();
    let search = Lbfgs { tolerance: 1e-4, is_scaled: true, max_steps: 15, ..Lbfgs::default() };
    let top = search.maximise(|x, to| evidence.ln_evidence_and_gradient(x, to), &start).unwrap();
    assert_near(fit.ln_evidence(), top.value, 0.01);
}

#[test]
fn a_period_is_found_under_a_trend() {
    let (x, noise) = (sample(300, 1, 3).0.column(0).to_vec(), sample(300, 1, 4).0);
    let wave = |x: f64| (std::f64::consts::TAU * x / 0.23).sin().exp();
    let y: Vec<f64> =
        x.iter().zip(&noise).map(|(&x, e)| 3.0 * x * x + wave(x) + 0.05 * e).collect();
    let fit = Gp::new(rbf() + periodic()).fit(&x, &y).unwrap();
    assert_near(fit.get("periodic.period[1]").unwrap(), 0.23, 1e-3);
    assert!(fit.converged());
}

#[test]
fn parts_share_out_the_scales() {
    let (x, noise) = (sample(400, 1, 3).0.column(0).to_vec(), sample(400, 1, 4).0);
    let y: Vec<f64> =
        x.iter().zip(&noise).map(|(x, e)| 30.0 * x.sin() + (25.0 * x).sin() + 0.1 * e).collect();
    let fit = Gp::new(rbf() + rbf()).fit(&x, &y).unwrap();
    let ratio = fit.get("rbf.length[1]").unwrap() / fit.get("rbf#2.length[1]").unwrap();
    assert!(ratio.ln().abs() > 2.0, "{fit:?}");
    assert_near(fit.get("noise_sd").unwrap(), 0.1 * 3f64.sqrt(), 0.02);
}

#[test]
fn a_function_without_noise_is_learnt() {
    let x: Vec<f64> = (0..60).map(|i| f64::from(i) / 10.0).collect();
    for text in ["rbf", "matern52", "matern12"] {
        for (function, noise) in [
            (f64::sin as fn(f64) -> f64, Noise::Learnt),
            (f64::cos, Noise::Sd(0.0)),
            (|x| 2.0 * x, Noise::Learnt),
        ] {
            let y: Vec<f64> = x.iter().map(|&x| function(x)).collect();
            let fit = Gp::new(kernel(text)).noise(noise).fit(&x, &y).unwrap();
            assert!(fit.converged(), "{fit:?}");
            assert_near(fit.predict(&[2.55]).unwrap()[0].mean, function(2.55), 2e-3);
        }
    }
}

#[test]
fn fine_structure_survives_the_search_on_a_sample() {
    let (x, noise) = (sample(50_000, 1, 5).0.column(0).to_vec(), sample(50_000, 1, 6).0);
    let y: Vec<f64> = x.iter().zip(&noise).map(|(x, e)| (3000.0 * x).sin() + 0.1 * e).collect();
    let fit = Gp::new(matern32()).fit(&x, &y).unwrap();
    assert_eq!(fit.solution(), Solution::StateSpace);
    assert_near(fit.get("noise_sd").unwrap(), 0.1 * 3f64.sqrt(), 0.03);
}

#[test]
fn a_classifier_climbs_to_a_maximum_of_its_evidence() {
    let (x, noise) = (sample(120, 1, 7).0.column(0).to_vec(), sample(120, 1, 8).0);
    let labels: Vec<bool> = x.iter().zip(&noise).map(|(x, e)| 3.5 * (2.0 * x).sin() > *e).collect();
    let fit = Gp::new(rbf()).classify(&x, &labels).unwrap();
    let [(_, variance), (_, length)] = fit.hyperparameters()[..] else {
        panic!("two hyperparameters")
    };
    for (a, b) in [(1.02, 1.0), (0.98, 1.0), (1.0, 1.02), (1.0, 0.98)] {
        let near = Gp::new(rbf().variance(a * variance).length(b * length)).classify(&x, &labels);
        assert!(near.unwrap().ln_evidence() < fit.ln_evidence());
    }
    let at = fit.predict(&[0.8, -0.8, 100.0]).unwrap();
    assert!(fit.converged() && at[0].probability > 0.8 && at[1].probability < 0.2);
    assert_near(at[2].probability, 0.5, 1e-12);
}

#[test]
fn the_posterior_of_the_hyperparameters_has_its_prior() {
    let (x, y) = sample(30, 1, 1);
    let evidence = Gp::new(matern52()).evidence(&x, &y).unwrap();
    assert!(evidence.clone().prior("length", 1.0, 1.0).is_err());
    check_gradient(&mut evidence.prior("noise_sd", 0.1, 0.3).unwrap(), &[0.1, 0.2, -1.0]).unwrap();
}
