use ndarray::{Array2, Array3, s};
use posterity_core::{Column, Role};
use posterity_diagnostics::{Comparison, Elpd, PredictiveCheck, Sensitivity};
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use crate::{CHAINS, autoregressive, draws_of};

fn ln_normal(x: f64) -> f64 {
    Normal::standard().ln_pdf(x)
}

#[test]
fn c05_loo_is_near_the_exact_value_and_moves_only_by_a_shift() {
    let mu =
        |draw: usize| 0.375 + Normal::standard().inverse_cdf((draw as f64 + 0.5) / 4000.0) / 2.0;
    let mut ln_likelihood = Array3::from_shape_fn((1, 4000, 4), |(_, draw, i)| {
        ln_normal([-1.0, 0.0, 0.5, 2.0][i] - mu(draw))
    });
    let plain = Elpd::loo(ln_likelihood.view(), 1.0).unwrap();
    assert!(
        (plain.elpd + 7.369).abs() < 0.005
            && plain.max_k.unwrap() < 0.5
            && plain.warning().is_none()
    );

    ln_likelihood.slice_mut(s![.., .., 0]).mapv_inplace(|x| x - 2000.0);
    let shifted = Elpd::loo(ln_likelihood.view(), 1.0).unwrap();
    assert!(
        (plain.elpd - shifted.elpd - 2000.0).abs() < 1e-9 && (plain.p - shifted.p).abs() < 1e-9
    );
    assert!(plain.pareto_k.iter().zip(&shifted.pareto_k).all(|(a, b)| (a - b).abs() < 1e-9));
}

#[test]
fn c05_the_estimated_efficiency_ignores_a_shift() {
    let mu = autoregressive(4, 500, 0.8) * 0.5;
    let k = |shift: f64| {
        let column = Column { name: "log_lik[1]".into(), role: Role::LnLikelihood };
        let ln_likelihood = mu.mapv(|mu| ln_normal(1.0 - mu) - shift);
        let draws = draws_of(&[(Column::parameter("mu"), &mu), (column, &ln_likelihood)], CHAINS);
        Elpd::loo_of(&draws).unwrap().unwrap().pareto_k[0]
    };
    assert!((k(0.0) - k(2000.0)).abs() < 1e-9);
}

#[test]
fn an_outlier_or_a_broken_value_is_named() {
    let mu = autoregressive(1, 4000, 0.0);
    let mut ln_likelihood = Array3::from_shape_fn((1, 4000, 2), |(_, draw, i)| {
        ln_normal([0.0, 30.0][i] - 0.3 * mu[[0, draw]])
    });
    assert!(
        Elpd::loo(ln_likelihood.view(), 1.0)
            .unwrap()
            .warning()
            .unwrap()
            .contains("observation 2 (")
    );
    assert!(
        Elpd::waic(ln_likelihood.view()).unwrap().warning().unwrap().contains("observation 2 (")
    );
    ln_likelihood[[0, 6, 1]] = f64::NAN;
    let message = Elpd::loo(ln_likelihood.view(), 1.0).unwrap_err().to_string();
    assert!(message.contains("observation 2") && message.contains("draw 7"), "{message}");
}

#[test]
fn stacking_gives_disjoint_models_their_shares_and_a_dominated_one_nothing() {
    let model = |ln_density: &dyn Fn(usize) -> f64| {
        Elpd::waic(Array3::from_shape_fn((1, 2, 10), |(_, _, i)| ln_density(i)).view()).unwrap()
    };
    let (most, rest) = (
        model(&|i| if i < 7 { 0.0 } else { -900.0 }),
        model(&|i| if i < 7 { -900.0 } else { 0.0 }),
    );
    let poor = model(&|_| -5.0);
    let comparison = Comparison::of(&[("rest", &rest), ("most", &most), ("poor", &poor)]).unwrap();
    for (ranked, (name, weight)) in
        comparison.models().iter().zip([("poor", 0.0), ("most", 0.7), ("rest", 0.3)])
    {
        assert!(ranked.name == name && (ranked.weight - weight).abs() < 1e-8, "{comparison}");
    }
    assert_eq!(comparison.models()[1].difference, -2650.0);
}

#[test]
fn predictive_checks_see_data_that_are_too_wide() {
    let replicated = autoregressive(500, 100, 0.0);
    let observed: Vec<f64> = (0..100)
        .map(|i| 2.0 * Normal::standard().inverse_cdf((f64::from(i) + 0.5) / 100.0))
        .collect();
    let checks = PredictiveCheck::usual(&observed, replicated.view()).unwrap();
    assert!(
        (checks[0].p_value - 0.5).abs() < 0.09
            && checks[1].p_value == 0.0
            && checks[2].p_value > 0.99
    );
}

#[test]
fn power_scaling_tells_a_weak_prior_from_conflict_and_from_weak_data() {
    // A normal prior and one normal observation, each given as its centre and standard deviation.
    let diagnose = |prior: (f64, f64), data: (f64, f64)| {
        let precision = prior.1.powi(-2) + data.1.powi(-2);
        let mean = (prior.0 / prior.1.powi(2) + data.0 / data.1.powi(2)) / precision;
        let theta: Array2<f64> = autoregressive(1, 4000, 0.0) / precision.sqrt() + mean;
        let [ln_prior, ln_likelihood] =
            [prior, data].map(|(centre, sd)| theta.mapv(|x| ln_normal((x - centre) / sd)));
        let draws = draws_of(&[(Column::parameter("theta"), &theta)], CHAINS);
        assert!(Sensitivity::of(&draws, ln_prior.t(), ln_likelihood.view()).is_err());
        Sensitivity::of(&draws, ln_prior.view(), ln_likelihood.view()).unwrap()[0].diagnosis()
    };
    assert_eq!(diagnose((0.0, 100.0), (3.0, 1.0)), None);
    assert!(diagnose((0.0, 1.0), (5.0, 1.0)).unwrap().contains("conflict"));
    assert!(diagnose((0.0, 1.0), (0.0, 100.0)).unwrap().contains("data are weak"));
}
