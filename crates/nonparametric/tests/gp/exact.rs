use ndarray::{Axis, s};
use posterity_core::{LogDensity, check_gradient};
use posterity_nonparametric::gp::*;

use crate::oracles::{self, figures, paired, sample};
use crate::{assert_agree, assert_near, kernel};

#[test]
fn regression_matches_scikit_learn() {
    assert_agree(oracles::regression_by_scikit_learn().unwrap(), 1e-8);
}

#[test]
fn classification_matches_scikit_learn() {
    assert_agree(oracles::classification_by_scikit_learn().unwrap(), 1e-8);
}

#[test]
fn the_state_space_form_equals_the_dense_one() {
    assert_agree(oracles::state_space_by_dense().unwrap(), 1e-8);
}

#[test]
fn inducing_points_at_the_data_are_exact() {
    assert_agree(oracles::inducing_by_dense().unwrap(), 1e-8);
}

#[test]
fn a_batch_equals_its_points_one_by_one() {
    assert_agree(oracles::batch_by_single_points().unwrap(), 1e-10);
}

#[test]
fn few_inducing_points_bound_the_evidence_and_have_its_gradient() {
    let (x, y) = sample(300, 2, 1);
    let gp = Gp::new(kernel("rational-quadratic * linear + matern52 + periodic"));
    let mut evidence = gp.clone().method(Method::Inducing(20)).evidence(&x, &y).unwrap();
    let point = vec![0.2; evidence.dim()];
    check_gradient(&mut evidence, &point).unwrap();
    let exact = gp.evidence(&x, &y).unwrap().ln_density(&point).unwrap();
    assert!(evidence.ln_density(&point).unwrap() < exact);
}

fn fixed(method: Method) -> Gp {
    let gp = Gp::new(matern32().variance(1.3).length(0.9)).mean(Mean::Constant(0.2));
    gp.noise(Noise::Sd(0.2)).method(method)
}

fn methods() -> [Method; 3] {
    [Method::Exact, Method::Dense, Method::InducingAt(sample(9, 1, 5).0)]
}

#[test]
fn leaving_one_out_equals_fitting_without_it() {
    let (x, y) = sample(25, 1, 1);
    for method in methods() {
        let all = fixed(method.clone()).fit(&x, &y).unwrap().leave_one_out().unwrap();
        let without = fixed(method).fit(&x.slice(s![1.., ..]), &y[1..]).unwrap();
        let direct = without.predict(&[x[[0, 0]]]).unwrap()[0];
        assert_near(all[0].mean, direct.mean, 1e-10);
        assert_near(all[0].observation_sd, direct.observation_sd, 1e-10);
    }
}

#[test]
fn appending_equals_fitting_afresh() {
    let ((x, y), new) = (sample(20, 1, 1), sample(5, 1, 2).0);
    let sds: Vec<f64> = (0..20).map(|i| if i == 17 { 0.7 } else { 0.2 }).collect();
    for method in methods() {
        let mut grown = fixed(method.clone()).fit(&x.slice(s![..6, ..]), &y[..6]).unwrap();
        for i in 6..20 {
            grown.append(&[x[[i, 0]]], y[i], (i == 17).then_some(0.7)).unwrap();
        }
        assert!(grown.append(&[f64::NAN], 0.0, None).is_err());
        let whole = fixed(method).noise(Noise::SdPerPoint(sds.clone())).fit(&x, &y).unwrap();
        assert_agree(
            paired("append", figures(&grown, &new).unwrap(), figures(&whole, &new).unwrap()),
            1e-10,
        );
    }
}

#[test]
fn joint_draws_have_the_predicted_law() {
    const DRAWS: usize = 40_000;
    let ((x, y), new) = (sample(10, 1, 1), [3.5, 3.9, 3.9]);
    let fit = fixed(Method::Dense).fit(&x, &y).unwrap();
    let (draws, covariance) = (fit.draw(&new, DRAWS, 1).unwrap(), fit.covariance(&new).unwrap());
    let (means, error) =
        (draws.mean_axis(Axis(0)).unwrap(), 4.0 * 1.3 * (2.0 / DRAWS as f64).sqrt());
    assert_near(means[0], fit.predict(&new).unwrap()[0].mean, error);
    let centred = &draws - &means;
    for (at, sum) in centred.t().dot(&centred).indexed_iter() {
        assert_near(sum / DRAWS as f64, covariance[at], error);
    }
}

#[test]
fn mean_functions_are_what_the_process_returns_to() {
    let (x, y) = ([0.0, 1.0, 2.0, 3.0], [1.0, 3.5, 4.5, 7.0]);
    let far = |mean| {
        fixed(Method::Exact).mean(mean).fit(&x, &y).unwrap().predict(&[1e3]).unwrap()[0].mean
    };
    assert_near(far(Mean::Average), 4.0, 1e-12);
    assert_near(far(Mean::Linear), 4.0 + 1.9 * 998.5, 1e-9);
    assert_near(far(Mean::function(|x| x[0].sqrt())), 1e3f64.sqrt(), 1e-12);
}

#[test]
fn a_stored_fit_predicts_the_same_bits() {
    let ((x, y), new) = (sample(40, 2, 1), sample(5, 2, 2).0);
    let text = "rbf(length=shared) * periodic(period=3, inputs=1) + linear + (constant + white) * matern12";
    for method in [Method::Exact, Method::Inducing(12)] {
        let gp = Gp::new(kernel(text)).mean(Mean::Linear).method(method).input_names(["a", "b"]);
        let fit = gp.restarts(1).fit(&x, &y).unwrap();
        let stored = serde_json::to_string(&fit.save().unwrap()).unwrap();
        let loaded = GpFit::load(&serde_json::from_str(&stored).unwrap()).unwrap();
        assert_eq!(loaded.hyperparameters(), fit.hyperparameters());
        assert_eq!(figures(&loaded, &new).unwrap(), figures(&fit, &new).unwrap());
    }
}

#[test]
fn format_1_opens_and_damage_is_refused() {
    let text = include_str!("format-1.json");
    let open = |text: &str| GpFit::load(&serde_json::from_str(text).unwrap());
    let fit = open(text).unwrap();
    assert_near(fit.predict(&[3.0]).unwrap()[0].mean, 5.0 - 0.449242400338825, 1e-12);
    assert_eq!(fit.get("rbf.length[day]").unwrap(), 1.5);
    for (from, to) in [
        ("\"version\": 1", "\"version\": 2"),
        (", 4.0", ""),
        ("1.5", "-1.5"),
        (", length=1.5", ""),
        ("\"day\"", ""),
    ] {
        assert!(open(&text.replace(from, to)).is_err(), "{from}");
    }
}
