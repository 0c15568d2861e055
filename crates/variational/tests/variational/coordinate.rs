use ndarray::Array2;
use posterity_core::{ChainRng, Column, Origin, Result};
use posterity_distributions::{NormalGamma, Univariate};
use posterity_variational::coordinate::*;

use crate::{assert_close, assert_fails, judged, noise};

/// The mean log ratio of its draws and its standard error.
fn mean_ln_ratio(fit: &Ascended<impl Factors>) -> (f64, f64) {
    let draws = fit.draws(20_000, 1).unwrap();
    let Origin::Approximation { ln_ratios, .. } = draws.origin() else { panic!() };
    (ln_ratios.mean().unwrap(), ln_ratios.std(1.0) / 20_000f64.sqrt())
}

#[track_caller]
fn ascended<F: Factors>(factors: Result<F>) -> Ascended<F> {
    let fit = Ascent::default().run(factors.unwrap()).unwrap();
    assert!(
        fit.converged() && fit.trace().is_sorted_by(|a, b| *a <= b + 1e-10),
        "{:?}",
        fit.trace()
    );
    fit
}

#[test]
fn a_normal_sample_has_the_exact_means_and_resamples_to_the_exact_spread() {
    let data: Vec<f64> = (0..24).map(|i| 1e6 + [-1.0, 1.0][i % 2]).collect();
    let fit =
        ascended(NormalSample::new(&data, NormalGamma::new(1e6 - 5.0, 1.0, 2.0, 3.0).unwrap()));
    // The posterior is normal-gamma with weight 25, shape 14 and rate 27.
    let means = [fit.factors().mean().mean() - 1e6, fit.factors().precision().mean().unwrap()];
    assert_close(&means, &[-0.2, 14.0 / 27.0], 1e-5);
    let (mean, error) = mean_ln_ratio(&fit);
    assert!((mean - fit.elbo()).abs() < 4.0 * error);
    let (summary, verdict) = judged(&fit.resampled(100_000, 1).unwrap());
    assert!(verdict.is_trusted());
    assert_close([&summary.rows()[0].sd], &[(27f64 / 13.0 / 25.0).sqrt()], 0.015);
}

fn predictors(origin: f64, unit: f64) -> Array2<f64> {
    Array2::from_shape_fn((200, 6), |(i, j)| origin + unit * noise(i, j))
}

#[test]
fn relevance_determination_drops_what_is_irrelevant_in_any_unit() {
    let y = |unit: f64| -> Vec<f64> {
        (0..200)
            .map(|i| unit * (7.0 + 3.0 * noise(i, 0) - 2.0 * noise(i, 3) + 0.3 * noise(i, 9)))
            .collect()
    };
    let fit = ascended(ArdRegression::new(predictors(0.0, 1.0).view(), &y(1.0)));
    let (mean, relevances) = (fit.factors().mean(), fit.factors().relevances());
    assert_close(&[mean[0], mean[1], mean[4]], &[7.0, 3.0, -2.0], 0.03);
    assert!((0..6).all(|j| (relevances[j] > 0.03) == (j % 3 == 0)), "{relevances:?}");
    assert_close([&fit.factors().noise_sd()], &[0.3 / 2f64.sqrt()], 0.1);
    // The draws' ratios integrate the precisions out, which can only tighten the bound.
    assert!(mean_ln_ratio(&fit).0 > fit.elbo());

    let moved = ascended(ArdRegression::new(predictors(1e-3, 1e-9).view(), &y(1e9)));
    assert_close([&moved.factors().mean()[1]], &[mean[1] * 1e18], 1e-6);
    assert_close(
        [&moved.factors().covariance()[[1, 1]]],
        &[fit.factors().covariance()[[1, 1]] * 1e36],
        1e-4,
    );
    assert_close([&moved.elbo()], &[fit.elbo() - 200.0 * 1e9f64.ln()], 1e-8);
}

#[test]
fn degenerate_regressions_get_a_sound_fit() {
    let wide = Array2::from_shape_fn((5, 12), |(i, j)| if j < 2 { 4.0 } else { noise(i, j / 2) });
    let fit = Ascent::default()
        .run(ArdRegression::new(wide.view(), &[1.0, 2.0, 0.0, 5.0, 3.0]).unwrap())
        .unwrap();
    assert!(fit.factors().covariance().iter().all(|value| value.is_finite()));
    let separated: Vec<bool> = (0..200).map(|i| noise(i, 0) > 0.0).collect();
    let fit = ascended(LogisticRegression::new(predictors(0.0, 1.0).view(), &separated));
    assert!((5.0..20.0).contains(&fit.factors().mean()[1]));
    assert!(!judged(&fit.resampled(4000, 1).unwrap()).1.is_trusted());
}

#[test]
fn bad_data_are_named() {
    let (mut x, prior) = (predictors(0.0, 1.0), NormalGamma::new(0.0, 1.0, 1.0, 1.0).unwrap());
    assert_fails(NormalSample::new(&[1.0, f64::NAN], prior), &["data[2]"]);
    assert_fails(ArdRegression::new(x.view(), &[1.0; 200]), &["same in every row"]);
    assert_fails(ArdRegression::new(x.view(), &[f64::INFINITY; 200]), &["responses[1]"]);
    assert_fails(LogisticRegression::new(x.view(), &[true]), &["200 rows"]);
    x[[4, 1]] = f64::NAN;
    assert_fails(LogisticRegression::new(x.view(), &[true; 200]), &["predictors[5,2]"]);
}

/// Factors whose ELBO is a given function of the number of updates.
struct Scripted(f64, fn(f64) -> f64);

impl Factors for Scripted {
    fn count(&self) -> usize {
        1
    }

    fn update(&mut self, _: usize) -> Result<()> {
        self.0 += 1.0;
        Ok(())
    }

    fn elbo(&self) -> f64 {
        self.1(self.0)
    }

    fn columns(&self) -> Vec<Column> {
        Vec::new()
    }

    fn draw(&self, _: &mut ChainRng, _: &mut [f64]) -> Result<f64> {
        Ok(self.elbo())
    }
}

#[test]
fn the_driver_is_not_fooled_by_a_slow_or_a_falling_elbo() {
    let run = |elbo| Ascent { tolerance: 1e-3, ..Ascent::default() }.run(Scripted(0.0, elbo));
    assert!(run(|sweep| -0.1 * 0.999f64.powf(sweep)).unwrap().elbo() > -1.1e-3);
    assert!(!run(|sweep| sweep).unwrap().converged());
    assert_fails(run(|sweep| -sweep), &["fell", "sweep 2"]);
}
