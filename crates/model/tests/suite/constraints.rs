//! Each transform lands in its set, and its Jacobian is the determinant of its derivative.

use ndarray::Array2;
use posterity_core::{ChainRng, Gradient, LogDensity, Split, check_gradient};
use posterity_model::laws::*;
use posterity_model::{Builder, Model, Real};

use crate::{assert_close, random_point, row};

fn ln_abs_determinant(mut matrix: Array2<f64>) -> f64 {
    // Gram-Schmidt: the product of the lengths that the rows have left.
    let mut ln_volume = 0.0;
    for i in 0..matrix.nrows() {
        let length = matrix.row(i).dot(&matrix.row(i)).sqrt();
        let unit = &matrix.row(i) / length;
        for mut later in matrix.rows_mut().into_iter().skip(i + 1) {
            let overlap = later.dot(&unit);
            later.scaled_add(-overlap, &unit);
        }
        ln_volume += length.ln();
    }
    ln_volume
}

/// Checks a model whose log density, in the columns `free` of its row, is `ln_density(row)`.
fn check(
    describe: impl FnOnce(&Builder),
    free: &[usize],
    ln_density: impl Fn(&[f64]) -> f64,
    is_inside: impl Fn(&[f64]) -> bool,
) {
    let mut model = Model::build(describe).unwrap();
    assert_eq!(model.dim(), free.len());
    for seed in 0..20 {
        let tuning: Vec<f64> = (0..model.parameterisation().len())
            .map(|i| (seed * (i as u64 + 1) % 5) as f64)
            .collect();
        // The last third of a hierarchy's tuning must stay zero.
        let tuning: Vec<f64> = tuning
            .iter()
            .enumerate()
            .map(|(i, &value)| if 3 * i < 2 * tuning.len() { value } else { 0.0 })
            .collect();
        model.set_parameterisation(&tuning).unwrap();
        let x = random_point(&model, seed);
        let derivative = Array2::from_shape_fn((x.len(), x.len()), |(i, j)| {
            let [above, below] = [1e-6, -1e-6].map(|step| {
                let mut shifted = x.clone();
                shifted[j] += step;
                row(&mut model, &shifted)[free[i]]
            });
            (above - below) / 2e-6
        });
        let values = row(&mut model, &x);
        assert!(is_inside(&values), "{values:?}");
        assert_close(
            model.ln_density(&x).unwrap(),
            ln_density(&values) + ln_abs_determinant(derivative),
            1e-6,
        );
        check_gradient(&mut model, &x).unwrap();
    }
}

#[test]
fn bounds_may_depend_on_other_parameters() {
    let describe = |m: &Builder| {
        let a = m.param("a", flat().above(2.0));
        let b = m.param("b", flat().below(a));
        m.params("c", 2, flat().above(b).below(a));
    };
    check(
        describe,
        &[0, 1, 2, 3],
        |_| 0.0,
        |v| v[0] > 2.0 && v[2..].iter().all(|&c| v[1] < c && c < v[0]),
    );
}

#[test]
fn ordered_vectors_increase_within_their_bounds() {
    let infinity = f64::INFINITY;
    for (lower, upper) in [(-infinity, infinity), (0.0, infinity), (-infinity, 3.0), (-1.0, 3.0)] {
        let describe =
            |m: &Builder| _ = m.params("x", 3, flat().above(lower).below(upper).ordered());
        check(describe, &[0, 1, 2], |_| 0.0, |v| v.is_sorted() && lower < v[0] && v[2] < upper);
    }
    let describe = |m: &Builder| _ = m.params("x", 3, exponential(1.0).ordered());
    check(
        describe,
        &[0, 1, 2],
        |v| 6f64.ln() - v.iter().sum::<f64>(),
        |v| v.is_sorted() && v[0] > 0.0,
    );
}

#[test]
fn a_flat_simplex_has_the_density_of_its_volume() {
    let describe = |m: &Builder| _ = m.params("p", 4, dirichlet(1.0));
    check(describe, &[0, 1, 2], |_| 6f64.ln(), |v| (v.iter().sum::<f64>() - 1.0).abs() < 1e-12);
}

#[test]
fn a_flat_correlation_matrix_has_the_density_of_its_volume() {
    let describe = |m: &Builder| {
        let factor = m.params("L", (4, 4), lkj_cholesky(1.0));
        m.derived("R", factor.dot(factor.transpose()));
    };
    // The 4 × 4 correlation matrices fill a volume of 32π² / 27.
    let ln_volume = (32.0 * std::f64::consts::PI.powi(2) / 27.0).ln();
    check(
        describe,
        &[20, 24, 25, 28, 29, 30],
        |_| -ln_volume,
        |v| (0..4).all(|i| (v[16 + 5 * i] - 1.0).abs() < 1e-12),
    );
}

fn ln_normal(x: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((x - mean) / sd).powi(2) - sd.ln() - 0.5 * std::f64::consts::TAU.ln()
}

#[test]
fn every_centring_gives_the_same_distribution() {
    let centred = |m: &Builder| {
        let (mu, sd) = (m.param("mu", flat()), m.param("sd", flat().above(0.0)));
        m.params("theta", 2, normal(mu, sd));
    };
    check(
        centred,
        &[0, 1, 2, 3],
        |v| v[2..].iter().map(|&theta| ln_normal(theta, v[0], v[1])).sum(),
        |_| true,
    );
    let on_log_scale = |m: &Builder| {
        _ = m.param("a", log_normal(m.param("mu", flat()), m.param("sd", flat().above(0.0))))
    };
    check(
        on_log_scale,
        &[0, 1, 2],
        |v| ln_normal(v[2].ln(), v[0], v[1]) - v[2].ln(),
        |v| v[2] > 0.0,
    );
    // The standard scores come before their location and scale.
    let written_out = |m: &Builder| {
        let z = m.params("z", 2, normal(0.0, 1.0));
        let theta = m.param("mu", flat()) + z * m.param("sd", flat().above(0.0));
        m.add_ln_density(theta.sin());
    };
    check(
        written_out,
        &[0, 1, 2, 3],
        |v| v[..2].iter().map(|&z| ln_normal(z, 0.0, 1.0) + (v[2] + z * v[3]).sin()).sum(),
        |_| true,
    );
}

#[test]
fn reparameterising_moves_no_reported_value() {
    let mut model = Model::build(|m| {
        let (mu, sd) = (m.param("mu", normal(0.0, 1.0)), m.param("sd", half_normal(1.0)));
        let outer = m.params("outer", 2, normal(mu, sd));
        let inner = outer.index(&[0, 0, 1]) + sd * m.params("z", 3, normal(0.0, 1.0));
        m.observe("y", [0.3, -1.0, 2.0], normal(inner, 0.2));
    })
    .unwrap();
    let mut points: Vec<f64> = (0..8).flat_map(|seed| random_point(&model, seed)).collect();
    let rows = |model: &mut Model, points: &[f64]| {
        points.chunks(7).flat_map(|x| row(model, x)).collect::<Vec<_>>()
    };
    let (first, before) = (points.clone(), rows(&mut model, &points));
    for _ in 0..2 {
        assert!(model.reparameterise(&mut points).unwrap());
        rows(&mut model, &points)
            .iter()
            .zip(&before)
            .for_each(|(after, before)| assert_close(*after, *before, 1e-12));
    }
    assert_ne!(points, first);
}

/// If `draw_prior` inverts each transform, its draws have the density `ln_prior`, under which the
/// mean of the gradient is zero and that of the gradient times the point is minus one.
#[test]
fn prior_draws_satisfy_the_score_identities() {
    let mut model = Model::build(|m| {
        let sd = m.param("sd", gamma(5.0, 5.0));
        m.params("theta", 2, normal(m.param("mu", uniform(-1.0, 4.0)), sd));
        m.params("x", 3, beta(2.0, 3.0).ordered());
        m.params("p", 3, dirichlet([2.0, 3.0, 4.0]));
        m.params("L", (3, 3), lkj_cholesky(2.0));
    })
    .unwrap();
    model.set_parameterisation(&[1.0, 2.0, 0.5, -0.5, 0.0, 0.0]).unwrap();
    let (dim, count, mut rng) = (model.dim(), 20_000, ChainRng::new(1, 0));
    let (mut x, mut gradient, mut scores) =
        (vec![0.0; dim], vec![0.0; dim], Array2::zeros((count, 2 * dim)));
    for mut score in scores.rows_mut() {
        model.draw_prior(&mut rng, &mut x).unwrap();
        let ln_density = model.ln_density_and_gradient(&x, &mut gradient).unwrap();
        assert_close(
            model.ln_prior(&x).unwrap() + model.ln_likelihood(&x).unwrap(),
            ln_density,
            1e-12,
        );
        (0..dim).for_each(|i| {
            (score[2 * i], score[2 * i + 1]) = (gradient[i], gradient[i] * x[i] + 1.0)
        });
    }
    for score in scores.columns() {
        assert!(score.mean().unwrap().abs() < 4.0 * score.std(1.0) / (count as f64).sqrt());
    }
}
