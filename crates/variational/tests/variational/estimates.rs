use posterity_core::{Density, Gradient};
use posterity_model::laws::*;
use posterity_model::{Model, Real};
use posterity_variational::{Estimate, laplace, map, mle};

use crate::{assert_close, assert_fails, noise, reference};

/// The values, the standard errors, and the maximum.
fn figures<T: Gradient + Clone>(estimate: &Estimate<T>) -> Vec<f64> {
    assert!(estimate.converged());
    let all = estimate.variables();
    let errors = all.iter().map(|variable| variable.standard_error.unwrap());
    all.iter().map(|variable| variable.value).chain(errors).chain([estimate.ln_maximum()]).collect()
}

fn column(entry: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..300).map(entry).collect()
}

fn logistic(columns: &[Vec<f64>], outcomes: &[f64], prior_sd: f64) -> Model {
    let model = Model::build(|m| {
        let mut predictor = m.param("a", normal(0.0, prior_sd));
        for (column, name) in columns.iter().zip(["b", "c", "d"]) {
            predictor += m.param(name, normal(0.0, prior_sd)) * column;
        }
        m.observe("y", outcomes, bernoulli_logit(predictor));
    });
    model.unwrap()
}

#[test]
fn likelihoods_peak_where_statsmodels_says() {
    let x = [column(|i| 40.0 * noise(i, 0) + 500.0), column(|i| noise(i, 1) / 1000.0)];
    let predictor = |i| 0.3 + 1.2 * noise(i, 0) - 0.7 * noise(i, 1);
    let logistic = logistic(&x, &column(|i| f64::from(predictor(i) > 2.0 * noise(i, 2))), 1.0);
    let poisson = Model::build(|m| {
        let b = m.params("b", 3, flat());
        let counts = column(|i| (predictor(i).exp() * (1.5 + noise(i, 2))).floor());
        m.observe("y", &counts, poisson_log(b.at(0) + b.at(1) * &x[0] + b.at(2) * &x[1]));
    });
    for (name, model) in [("/logistic", logistic), ("/poisson", poisson.unwrap())] {
        for seed in 1..=10 {
            assert_close(&figures(&mle(&model).seed(seed).run().unwrap()), &reference(name), 1e-6);
        }
    }
}

#[test]
fn a_normal_sample_gets_its_closed_form_in_any_unit_and_origin() {
    for (origin, unit) in [(3.0, 1.0), (3e-9, 1e-9), (3e9, 1e9), (1e6, 1.0)] {
        let data = [-1.0, 1.0, -7.0, 7.0].map(|x| origin + unit * x);
        let model = Model::build(|m| {
            m.observe("y", data, normal(m.param("mean", flat()), m.param("sd", flat().above(0.0))));
        });
        let expected = [origin, 5.0 * unit, 2.5 * unit, 5.0 * unit / 8f64.sqrt()];
        assert_close(&figures(&mle(&model.unwrap()).run().unwrap())[..4], &expected, 1e-6);
    }
}

#[test]
fn the_mode_leaves_out_every_jacobian() {
    let model = Model::build(|m| {
        m.param("rate", gamma(3.0, 2.0));
        m.param("share", beta(2.0, 5.0));
        m.params("parts", 3, dirichlet([2.0, 3.0, 5.0]));
    });
    let estimate = map(&model.unwrap()).run().unwrap();
    assert_close(&figures(&estimate)[..5], &[1.0, 0.2, 1.0 / 7.0, 2.0 / 7.0, 4.0 / 7.0], 1e-7);
    assert_close([&estimate.get("rate").unwrap().standard_error.unwrap()], &[0.5f64.sqrt()], 1e-6);
}

#[test]
fn the_mode_of_a_hierarchy_does_not_depend_on_its_coordinates() {
    let mut model = Model::build(|m| {
        let sd = m.param("sd", gamma(60.0, 100.0));
        let effects = m.params("effects", 2, normal(1.0, sd));
        let sizes = m.params("sizes", 2, log_normal(0.5, sd));
        let written_out = sd * m.params("z", 2, normal(0.0, 1.0));
        m.observe("y", [2.0, 4.0], normal(effects + sizes + written_out, 1.0));
    })
    .unwrap();
    let mut by_hand = Density::new(7, |x| {
        let ln_normal = |gap: f64, sd: f64| -0.5 * (gap / sd).square() - sd.ln();
        let each = |k: usize| {
            let (sd, effect, size, z) = (x[0], x[1 + k], x[3 + k], x[5 + k]);
            ln_normal(effect - 1.0, sd) + ln_normal(size.ln() - 0.5, sd) - size.ln()
                + ln_normal(z, 1.0)
                + ln_normal([2.0, 4.0][k] - effect - size - sd * z, 1.0)
        };
        59.0 * x[0].ln() - 100.0 * x[0] + each(0) + each(1)
    });
    by_hand = by_hand.starting_at(&[0.6; 7]).unwrap();
    let expected = figures(&map(&by_hand).run().unwrap());
    assert_close(&figures(&map(&model).run().unwrap())[..14], &expected[..14], 1e-3);
    assert!(model.reparameterise(&mut [0.1; 7 * 8]).unwrap());
    assert_close(&figures(&map(&model).run().unwrap())[..14], &expected[..14], 1e-3);
}

#[test]
fn restarts_find_the_higher_mode() {
    let target = Density::new(1, |x| -10.0 * (x[0] * x[0] - 1.0).square() + x[0]);
    let found =
        |seed, restarts| map(&target).seed(seed).restarts(restarts).run().unwrap().point()[0] > 0.0;
    assert!((1..=10).all(|seed| found(seed, 12)) && !(1..=10).all(|seed| found(seed, 1)));
}

#[test]
fn separated_data_have_no_likeliest_slope_but_a_prior_gives_one() {
    let x = column(|i| noise(i, 0));
    let complete = logistic(std::slice::from_ref(&x), &column(|i| f64::from(x[i] > 0.3)), 5.0);
    let rare = column(|i| f64::from(i % 40 == 0));
    let partial =
        logistic(&[x, rare], &column(|i| f64::from(i % 40 == 0 || noise(i, 1) > 0.0)), 5.0);
    for seed in 1..=10 {
        assert_fails(mle(&complete).seed(seed).run(), &["no maximum", "separates"]);
        assert_fails(mle(&partial).seed(seed).run(), &["no maximum", "as `c` goes"]);
    }
    assert!(!mle(&complete).without_standard_errors().run().unwrap().converged());
    assert!(map(&complete).run().unwrap().converged() && map(&partial).run().unwrap().converged());
}

#[test]
fn an_unbounded_density_is_named() {
    let tied = Model::build(|m| {
        m.observe("y", [2.0; 3], normal(2.0, m.param("sd", half_normal(1.0))));
    });
    let (tied, ramp) = (tied.unwrap(), Density::new(2, |x| x[1] - x[0] * x[0]));
    for seed in 1..=10 {
        assert_fails(map(&tied).seed(seed).run(), &["unbounded", "`sd`"]);
        assert_fails(laplace(&ramp).seed(seed).run(), &["unbounded", "`x[2]`"]);
    }
}

#[test]
fn a_singular_hessian_names_what_is_not_identified() {
    let x = [column(|i| noise(i, 0)), column(|i| noise(i, 1)), column(|i| 1e3 * noise(i, 1))];
    let collinear = logistic(&x, &column(|i| f64::from(noise(i, 2) > 0.0)), 1.0);
    let product = Density::new(2, |x| -(x[0] * x[1] - 1.0).square());
    let unused = Density::new(2, |x| -x[0].square());
    for seed in 1..=10 {
        assert_fails(mle(&collinear).seed(seed).run(), &["singular", "in `c`, `d`:"]);
        assert_fails(map(&product).seed(seed).run(), &["singular"]);
        assert_fails(laplace(&unused).seed(seed).run(), &["singular", "in `x[2]`:"]);
    }
}

#[test]
fn many_parameters_need_no_hessian() {
    let target = Density::with_gradient(20_000, |x, gradient| {
        let each = gradient.iter_mut().zip(x).enumerate().map(|(i, (slope, x))| {
            *slope = (1.0 - x) * (1 + i % 7) as f64;
            -0.5 * *slope * (1.0 - x)
        });
        each.sum()
    });
    assert_fails(map(&target).run(), &["20000", "without standard errors"]);
    let estimate = map(&target).without_standard_errors().restarts(1).run().unwrap();
    assert!(estimate.converged() && estimate.draws(10).is_err());
    assert_close(estimate.point(), &[1.0; 20_000], 1e-4);
    assert_fails(map(&target).without_standard_errors().restarts(0).run(), &["restarts"]);
}
