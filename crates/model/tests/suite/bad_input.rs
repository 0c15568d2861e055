//! Mistakes give an error that names the variable and the place.

use posterity_core::{ChainRng, Gradient, LogDensity};
use posterity_model::laws::*;
use posterity_model::{Builder, Model, Real};

#[track_caller]
fn assert_refused(describe: impl FnOnce(&Builder), message: &str) {
    assert_eq!(Model::build(describe).unwrap_err().to_string(), message);
}

#[test]
fn bad_data_is_named_with_its_row() {
    assert_refused(
        |m| m.observe("y", [1.0, f64::NAN], normal(0.0, 1.0)),
        "y[2] is NaN, but must be a number",
    );
    assert_refused(
        |m| m.observe("y", [f64::INFINITY], normal(0.0, 1.0)),
        "y[1] is inf, but must be finite",
    );
    assert_refused(
        |m| m.observe("k", [1, 0, -2], poisson(1.0)),
        "k[3] is -2, but must be at least 0",
    );
    assert_refused(
        |m| m.observe("k", [1.5], poisson(1.0)),
        "k[1] is 1.5, but must be a whole number",
    );
    assert_refused(
        |m| m.observe("k", [3, 9], binomial_logit([5, 8], 0.0)),
        "k[2] is 9, but must be at most 8",
    );
    assert_refused(
        |m| m.observe("p", [0.5, 0.75], dirichlet(1.0)),
        "the sum of p is 1.25, but must be 1",
    );
    assert_refused(
        |m| m.observe("y", [1.0, 2.0], normal(0.0, [1.0, -3.0])),
        "the sd of y[2] is -3, but must be positive and finite",
    );
    assert_refused(
        |m| m.observe("y", [1.0, 2.0], normal(m.param("b", flat()) * [0.0, f64::NAN], 1.0)),
        "in `y`, the data[2] is NaN, but must be a number",
    );
}

#[test]
fn mismatched_shapes_are_named() {
    assert_refused(
        |m| m.observe("y", [1.0, 2.0], normal([1.0, 2.0, 3.0], 1.0)),
        "mismatched shapes: `y` is a vector of 2, but its mean is a vector of 3",
    );
    assert_refused(
        |m| _ = m.derived("d", (m.params("a", 2, flat()) + [1.0, 2.0, 3.0]).cholesky().row(7)),
        "mismatched shapes: in `d`, a vector of 2 is combined with a vector of 3",
    );
    assert_refused(
        |m| _ = m.derived("d", m.params("u", 2, flat()).index(&[0, 1, 2])),
        "in `d`, the group of row 3 is 2, but must be below 2, to index a vector of 2",
    );
    assert_refused(
        |m| _ = m.params("L", (2, 3), lkj_cholesky(1.0)),
        "mismatched shapes: `L` is a 2 × 3 matrix, but its law needs a square matrix",
    );
}

#[test]
fn impossible_statements_are_refused() {
    assert_refused(
        |m| _ = [m.param("a", flat()), m.param("a", flat())],
        "the variable `a` is defined twice",
    );
    assert_refused(
        |m| _ = [m.params("a", 2, flat()), m.param("a[2]", flat())],
        "the variable `a[2]` is defined twice",
    );
    assert_refused(
        |m| _ = m.param("n", poisson(1.0)),
        "`n` is a parameter, so its prior must be continuous",
    );
    assert_refused(
        |m| _ = m.param("a", flat().above(2.0).below(1.0)),
        "the upper bound of a less its lower bound is -1, but must be positive",
    );
    assert_refused(
        |m| m.observe("y", 1.0, normal(m.predict("new", 1, normal(0.0, 1.0)).at(0), 1.0)),
        "`y` depends on a predicted quantity, which a fit does not have",
    );
    assert!(
        Model::build(|m| _ = m.params("a", (usize::MAX, 7), flat()))
            .unwrap_err()
            .to_string()
            .ends_with("at most 1000000000")
    );
}

#[test]
fn a_model_with_no_start_names_the_observation() {
    let mut model = Model::build(|m| {
        m.observe("y", [0.5, 7.0], uniform(0.0, m.param("top", uniform(1.0, 2.0))))
    })
    .unwrap();
    let message = model.starting_point(&mut ChainRng::new(1, 0)).unwrap_err().to_string();
    assert!(
        message.starts_with("no valid starting point") && message.ends_with("`y[2]` is -inf"),
        "{message}"
    );
}

#[test]
fn a_point_that_puts_an_argument_out_of_its_domain_is_rejected() {
    // The formula alone would be finite: no outcome here takes the logarithm of a negative number.
    let mut model =
        Model::build(|m| m.observe("y", [1, 1], bernoulli(m.param("p", flat())))).unwrap();
    assert_eq!(model.ln_density(&[0.5]).unwrap(), 0.25f64.ln());
    assert!(!model.ln_density(&[1.5]).unwrap().is_finite());
    assert!(model.ln_density_and_gradient(&[0.5, 0.5], &mut [0.0]).is_err());
}

#[test]
fn empty_data_leaves_the_prior() {
    let mut model = Model::build(|m| {
        let (a, none) = (m.param("a", exponential(1.0)), m.params("none", 0, normal(0.0, 1.0)));
        m.observe("y", Vec::<f64>::new(), normal(none.exp() * a, a));
    })
    .unwrap();
    let mut gradient = [f64::NAN];
    assert_eq!(
        (model.ln_density_and_gradient(&[0.0], &mut gradient).unwrap(), gradient),
        (-1.0, [0.0])
    );
}
