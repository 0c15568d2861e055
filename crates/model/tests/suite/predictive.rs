//! Predictive draws and pointwise likelihoods against closed forms.

use ndarray::{Array3, ArrayView2};
use posterity_core::{Column, Draws, Origin, Role};
use posterity_model::Model;
use posterity_model::laws::*;

use crate::assert_close;

const COUNT: usize = 40_000;

#[track_caller]
fn assert_moments(values: ArrayView2<f64>, mean: f64, variance: f64) {
    for (terms, expected) in
        [(values.to_owned(), mean), (values.mapv(|value| (value - mean).powi(2)), variance)]
    {
        let (found, error) = (terms.mean().unwrap(), terms.std(1.0) / (terms.len() as f64).sqrt());
        assert!((found - expected).abs() <= 4.0 * error, "{found} ± {error}, not {expected}");
    }
}

/// Draws that all have the same values.
fn fixed(values: &[(&str, f64)], count: usize) -> Draws {
    let columns = values.iter().map(|&(name, _)| Column::parameter(name)).collect();
    Draws::new(
        columns,
        Array3::from_shape_fn((2, count / 2, values.len()), |(_, _, k)| values[k].1),
        Origin::Exact,
    )
    .unwrap()
}

#[test]
fn the_prior_predictive_has_the_marginal_moments() {
    let model = Model::build(|m| {
        let rate = m.param("rate", gamma(6.0, 2.0));
        m.observe("count", [1, 4], poisson(rate * [1.0, 2.0]));
        m.observe("mixed", 0.0, mixture([(1.0, normal(-2.0, 1.0)), (3.0, normal(2.0, 1.0))]));
        m.derived("effect", rate + rate * m.params("z", 2, normal(0.0, 1.0)));
    })
    .unwrap();
    let draws = model.prior_predictive(COUNT, 1).unwrap();
    assert_moments(draws.get("rate").unwrap(), 3.0, 1.5);
    assert_moments(draws.get("count[2]").unwrap(), 6.0, 6.0 + 4.0 * 1.5);
    assert_moments(draws.get("mixed").unwrap(), 1.0, 4.0);
    assert_moments(draws.get("effect[1]").unwrap(), 3.0, 1.5 + 10.5);
    assert_eq!(draws, model.prior_predictive(COUNT, 1).unwrap());
}

#[test]
fn new_rows_and_new_groups_are_predicted_from_draws_by_name() {
    let model = Model::build(|m| {
        let (slope, spread) = (m.param("slope", flat()), m.param("spread", flat().above(0.0)));
        let new_group = m.predict("new group", 1, normal(0.0, spread));
        let groups = m.concat([m.params("u", 1, normal(0.0, spread)), new_group]);
        m.predict("y", 2, normal(slope * [1.0, 10.0] + groups, 1.0));
    })
    .unwrap();
    let draws = fixed(&[("u[1]", -1.0), ("unused", 9.0), ("spread", 2.0), ("slope", 0.5)], COUNT);
    let predicted = model.posterior_predictive(&draws, 1).unwrap();
    assert_moments(predicted.get("y[1]").unwrap(), -0.5, 1.0);
    assert_moments(predicted.get("y[2]").unwrap(), 5.0, 5.0);
    let error =
        model.posterior_predictive(&fixed(&[("slope", 0.5), ("spread", 2.0)], 2), 1).unwrap_err();
    assert!(error.to_string().starts_with("unknown variable `u[1]`"));
}

#[test]
fn each_observation_has_its_normalised_log_likelihood() {
    let model = Model::build(|m| {
        let rate = m.param("rate", exponential(1.0));
        m.observe("counts", [0, 3], poisson(rate));
        m.observe("wait", 0.5, exponential(rate));
    })
    .unwrap();
    let draws = model.ln_likelihoods(&fixed(&[("rate", 2.0)], 2)).unwrap();
    for (i, expected) in [-2.0, (8.0f64 / 6.0).ln() - 2.0, 2f64.ln() - 1.0].into_iter().enumerate()
    {
        assert_close(draws.get(&format!("log_lik[{}]", i + 1)).unwrap()[[1, 0]], expected, 1e-14);
        assert_eq!(draws.columns()[i].role, Role::LnLikelihood);
    }
}
