use ndarray::Array2;
use posterity_nonparametric::gp::*;

use crate::assert_near;
use crate::oracles::sample;

#[test]
fn a_far_origin_costs_no_digits() {
    for origin in [0.0, 1.7e12] {
        let gp =
            Gp::new(rbf().variance(1.0).length(1.5)).mean(Mean::Zero).noise(Noise::Variance(0.01));
        let fit =
            gp.fit(&[0.0, 1.0, 2.0, 4.0].map(|x| x + origin), &[0.3, 0.9, 0.4, -0.8]).unwrap();
        let at = fit.predict(&[origin + 3.0]).unwrap()[0];
        assert_near(at.mean, -0.449242400338825, 1e-11);
        assert_near(at.latent_sd, 0.220884800737028, 1e-11);
        assert_near(fit.ln_evidence(), -3.70275248787096, 1e-11);
    }
}

/// A matrix of these points against each other would take 320 GB.
#[test]
fn many_new_points_need_no_square_matrix() {
    let ((x, y), new) = (sample(50, 1, 1), sample(200_000, 1, 2).0);
    let fit = Gp::new(rbf()).fit(&x, &y).unwrap();
    let all = fit.predict(&new).unwrap();
    for i in [0, 77_777, 199_999] {
        let single = fit.predict(&[new[[i, 0]]]).unwrap()[0];
        assert_near(all[i].mean, single.mean, 1e-12);
        assert_near(all[i].latent_sd, single.latent_sd, 1e-12);
    }
    assert!(fit.covariance(&new).unwrap_err().to_string().contains("200000 points"));
}

#[test]
fn a_fit_too_large_for_memory_is_refused_with_the_alternative() {
    let (x, y) = sample(100_000, 2, 1);
    let message = Gp::new(rbf()).fit(&x, &y).unwrap_err().to_string();
    assert!(message.contains("160.0 GB") && message.contains("inducing points"), "{message}");
}

#[test]
fn zero_noise_interpolates_and_duplicates_get_a_relative_jitter() {
    for (method, unit) in [(Method::Exact, 1e-9), (Method::Dense, 1e-9), (Method::Dense, 1e9)] {
        let gp = Gp::new(matern52().variance(unit * unit).length(1.0))
            .noise(Noise::Sd(0.0))
            .method(method);
        for (x, jitter) in [([0.0, 1.0, 2.0], 0.0), ([0.0, 1.0, 1.0], 1e-10)] {
            let fit = gp.fit(&x, &[0.5, -1.0, -1.0].map(|y| y * unit)).unwrap();
            assert_eq!((fit.jitter(), fit.warnings().len()), (jitter, usize::from(jitter > 0.0)));
            let at = fit.predict(&[1.0]).unwrap()[0];
            assert_near(at.mean / unit, -1.0, 1e-6);
            assert_near(at.latent_sd / unit, 0.0, 1e-4);
        }
    }
}

#[test]
fn degenerate_data_give_a_sound_fit_or_a_named_error() {
    let fault = |x: &[f64], y: &[f64]| Gp::new(matern52()).fit(x, y).unwrap_err().to_string();
    assert!(fault(&[1.0, 2.0, 3.0], &[0.1; 3]).contains("the targets never leave the mean"));
    assert!(fault(&[1.0], &[2.0]).contains("`matern52.length[1]` cannot be learnt"));
    assert!(fault(&[], &[]).contains("at least one point"));
    assert!(fault(&[1.0, f64::NAN], &[1.0, 2.0]).contains("x[2,1] is NaN"));
    assert!(fault(&[1.0, 2.0], &[1.0, f64::INFINITY]).contains("y[2] is inf"));
    assert!(fault(&[1.0, 2.0], &[1.0]).contains("2 points for 1 targets"));
    assert!(Gp::new(constant()).fit(&Array2::zeros((2, 0)), &[1.0, 2.0]).is_err());

    for method in [Method::Exact, Method::Dense, Method::Inducing(5)] {
        let gp = Gp::new(matern12().variance(3.0).length(1.0)).noise(Noise::Sd(1.0)).method(method);
        let single = gp.clone().mean(Mean::Zero).fit(&[1.0], &[2.0]).unwrap();
        assert_near(single.predict(&[1.0]).unwrap()[0].mean, 1.5, 1e-12);
        assert!(
            single.predict(&[]).unwrap().is_empty() && single.covariance(&[]).unwrap().is_empty()
        );
        assert_eq!(gp.fit(&[1.0, 2.0], &[7.0; 2]).unwrap().predict(&[5.0]).unwrap()[0].mean, 7.0);
    }
    let gp = Gp::new(rbf()).noise(Noise::Sd(0.0)).method(Method::Inducing(2));
    assert!(gp.fit(&[1.0, 2.0], &[1.0, 2.0]).unwrap_err().to_string().contains("noise above zero"));
}
