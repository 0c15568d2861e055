//! Operations against their definitions, and their derivatives against finite differences.

use ndarray::{Array1, Array2, array};
use posterity_core::{LogDensity, check_gradient};
use posterity_model::laws::*;
use posterity_model::{Builder, Expr, Model, Operation, Real};

use crate::{assert_close, random_point, row};

/// The value of `function` of `dim` unknowns at a random point, with its gradient checked there.
fn evaluate(
    dim: usize,
    function: impl for<'m> FnOnce(&'m Builder, Expr<'m>) -> Expr<'m>,
) -> (Array1<f64>, Vec<f64>) {
    let mut model = Model::build(|m| {
        let result = m.derived("result", function(m, m.params("x", dim, flat())));
        m.add_ln_density(
            (result.reshape(result.len()) + (0..result.len()).collect::<Vec<_>>()).sin(),
        );
    })
    .unwrap();
    let x = random_point(&model, 1);
    check_gradient(&mut model, &x).unwrap();
    let result = row(&mut model, &x).split_off(dim);
    (x.into(), result)
}

#[track_caller]
fn assert_all_close<'a>(
    found: &[f64],
    expected: impl IntoIterator<Item = &'a f64, IntoIter: ExactSizeIterator>,
) {
    let expected = expected.into_iter();
    assert_eq!(found.len(), expected.len());
    found.iter().zip(expected).for_each(|(found, expected)| assert_close(*found, *expected, 1e-12));
}

fn matrix(x: &Array1<f64>, start: usize, shape: (usize, usize)) -> Array2<f64> {
    Array2::from_shape_fn(shape, |(i, j)| x[start + i * shape.1 + j])
}

#[test]
fn products_equal_those_of_ndarray() {
    let data = array![[1.0, -2.0, 0.5], [0.0, 3.0, 4.0]];
    let (x, found) =
        evaluate(18, |_, x| x.slice(0..6).reshape((2, 3)).dot(x.slice(6..18).reshape((3, 4))));
    assert_all_close(&found, &matrix(&x, 0, (2, 3)).dot(&matrix(&x, 6, (3, 4))));
    let (x, found) = evaluate(12, |m, x| m.data(&data).dot(x.reshape((3, 4))));
    assert_all_close(&found, &data.dot(&matrix(&x, 0, (3, 4))));
    let (x, found) = evaluate(8, |_, x| x.reshape((4, 2)).dot(&data));
    assert_all_close(&found, &matrix(&x, 0, (4, 2)).dot(&data));
    let (x, found) = evaluate(2, |_, x| x.dot(&data));
    assert_all_close(&found, &x.dot(&data));
    let (x, found) = evaluate(9, |_, x| x.slice(0..6).reshape((2, 3)).dot(x.slice(6..9)));
    assert_all_close(&found, &matrix(&x, 0, (2, 3)).dot(&matrix(&x, 6, (3, 1))));
}

#[test]
fn a_cholesky_factor_multiplies_back_and_solves() {
    fn covariance(x: Expr) -> Expr {
        let root = x.slice(0..25).reshape((5, 5));
        root.dot(root.transpose()) + &Array2::<f64>::eye(5)
    }
    let (x, factor) = evaluate(35, |_, x| covariance(x).cholesky());
    let (root, factor) = (matrix(&x, 0, (5, 5)), matrix(&factor.into(), 0, (5, 5)));
    assert!(factor.indexed_iter().all(|((i, j), &entry)| j <= i || entry == 0.0));
    assert_all_close(
        &factor.dot(&factor.t()).flatten().to_vec(),
        &(root.dot(&root.t()) + Array2::<f64>::eye(5)),
    );
    let (_, solved) =
        evaluate(35, |_, x| covariance(x).cholesky().solve_lower(x.slice(25..35).reshape((5, 2))));
    assert_all_close(
        &factor.dot(&matrix(&solved.into(), 0, (5, 2))).flatten().to_vec(),
        &matrix(&x, 25, (5, 2)),
    );
}

#[test]
fn rows_are_normalised_without_overflow() {
    let (x, found) = evaluate(6, |_, x| (x.reshape((2, 3)) + 1000.0).softmax());
    let weights = matrix(&x, 0, (2, 3)).exp();
    assert_all_close(
        &found,
        &(&weights / &weights.sum_axis(ndarray::Axis(1)).insert_axis(ndarray::Axis(1))),
    );
}

#[test]
fn a_hidden_markov_model_sums_over_every_path() {
    // Emissions far apart, with one transition ruled out, reach the rescaling.
    for (states, spread) in [(2, 1.0), (3, 1.0), (5, 1.0), (2, 200.0), (3, 200.0)] {
        let steps = 5;
        let allowed = Array2::from_shape_fn((states, states), |place| f64::from(place != (1, 0)));
        let (x, found) = evaluate(states * (1 + states + steps), |m, x| {
            let [initial, transition] =
                [0..states, states..states * (1 + states)].map(|part| x.slice(part).sigmoid());
            let emissions = x.slice(states * (1 + states)..x.len()).reshape((states, steps));
            m.hidden_markov(
                initial,
                transition.reshape((states, states)) * &allowed,
                emissions * spread,
            ) / spread
        });
        let transition = matrix(&x, states, (states, states)).mapv(Real::sigmoid) * &allowed;
        let emissions = matrix(&x, states * (1 + states), (states, steps)) * spread;
        let paths = (0..states.pow(steps as u32)).map(|code| {
            let state = |t: usize| code / states.pow(t as u32) % states;
            let moves: f64 = (1..steps).map(|t| transition[[state(t - 1), state(t)]].ln()).sum();
            x[state(0)].sigmoid().ln()
                + moves
                + (0..steps).map(|t| emissions[[state(t), t]]).sum::<f64>()
        });
        assert_close(found[0], paths.reduce(Real::ln_add_exp).unwrap() / spread, 1e-12);
    }
}

#[test]
fn an_operation_of_ones_own_has_its_derivative_used() {
    struct Hypotenuse {
        error: f64,
    }

    impl Operation for Hypotenuse {
        fn forward(&self, input: &[f64], output: &mut [f64], _: &mut [f64]) {
            output[0] = input[0].hypot(input[1]);
        }

        fn backward(
            &self,
            input: &[f64],
            output: &[f64],
            slope: &[f64],
            gradient: &mut [f64],
            _: &mut [f64],
        ) {
            (0..2).for_each(|i| gradient[i] = slope[0] * input[i] / output[0] + self.error);
        }
    }

    let (x, found) =
        evaluate(2, |m, x| m.call(Hypotenuse { error: 0.0 }, [x.at(1), x.at(0).exp()], 1));
    assert_close(found[0], x[1].hypot(x[0].exp()), 1e-15);
    let mut wrong = Model::build(|m| {
        m.add_ln_density(m.call(Hypotenuse { error: 1e-3 }, [m.params("x", 2, flat())], 1))
    })
    .unwrap();
    assert!(check_gradient(&mut wrong, &[1.0, 2.0]).is_err());
}

#[test]
fn sufficient_statistics_lose_nothing_to_a_large_offset() {
    let noise: Vec<f64> = (0..1000).map(|i| f64::from(i * 37 % 64 - 32) / 16.0).collect();
    let groups: Vec<usize> = (0..1000).map(|i| i % 3).collect();
    let at = |offset: f64| {
        let mut model = Model::build(|m| {
            let mean = m.param("mean", flat()) + m.params("u", 3, flat()).index(&groups);
            m.observe("y", m.data(&noise) + offset, normal(mean, 1.0));
        });
        model.as_mut().unwrap().ln_density(&[offset + 0.25, 0.5, 0.0, -1.0]).unwrap()
    };
    // Raw sums of squares would be wrong in the first digit.
    assert_close(at(1e9), at(0.0), 1e-6);
}

#[test]
fn a_long_loop_compiles_in_linear_time() {
    let steps = 50_000;
    let mut model = Model::build(|m| {
        let (decay, mut state, mut total) = (m.param("decay", flat()), m.data(1.0), m.data(0.0));
        for _ in 0..steps {
            state = decay * state + 1.0;
            total += state.ln();
        }
        m.add_ln_density(total);
    })
    .unwrap();
    let expected =
        f64::from(steps) * 2f64.ln() + (2..60).map(|t| (-0.5f64.powi(t)).ln_1p()).sum::<f64>();
    assert_close(model.ln_density(&[0.5]).unwrap(), expected, 1e-12);
    check_gradient(&mut model, &[0.5]).unwrap();
}
