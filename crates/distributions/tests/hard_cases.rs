//! Inputs on which other libraries have overflowed, cancelled, hung or drawn NaN.

use posterity_core::ChainRng;
use posterity_distributions::*;
use posterity_math::special::ln_beta;
use posterity_math::sums::ln_sum_exp;
use rand::RngExt;

#[track_caller]
fn close(found: f64, exact: f64) {
    assert!((found / exact - 1.0).abs() < 1e-10, "{found:e}, not {exact:e}");
}

#[test]
fn c01_a_gamma_density_does_not_overflow() -> Result<()> {
    close(Gamma::new(120.0, 2e-4)?.density(6e5), 7.27859987693768e-6);
    close(Gamma::new(120.0, 2e-4)?.ln_density(6e5), -11.8305720388489);
    Ok(())
}

#[test]
fn c02_log_tails_reach_past_underflow() -> Result<()> {
    let normal = Normal::new(0.0, 1.0)?;
    close(normal.ln_cdf(-45.0), -1017.22609424195);
    close(normal.ln_survival(45.0), -1017.22609424195);
    close(normal.ln_cdf(10.0), -7.61985302416053e-24);
    close(Beta::new(1.0, 30.0)?.ln_survival(0.9), -69.0775527898214);
    Ok(())
}

#[test]
fn c03_huge_shapes_do_not_cancel() -> Result<()> {
    close(NegativeBinomial::new(5.0, 1e16)?.ln_density(7.0), -2.25909597402671);
    close(BetaBinomial::new(10.0, 1e16, 3e16)?.ln_density(3.0), -1.38516584774009);
    close(ln_beta(1e18, 2.0), -82.8930633477856);
    Ok(())
}

#[test]
fn c04_the_beta_cdf_converges_at_huge_shapes() -> Result<()> {
    close(Beta::new(3e7, 3e7)?.cdf(0.5), 0.5);
    close(Beta::new(2e7, 6e7)?.cdf(0.25005), 0.849149538107605);
    Ok(())
}

#[test]
fn c06_far_quantiles_are_found() -> Result<()> {
    close(Beta::new(150.0, 3.0)?.quantile(1e-70)?, 0.322481044238711);
    close(Beta::new(150.0, 3.0)?.quantile(1e-200)?, 0.0436373140978777);
    close(InverseGamma::new(180.0, 3.0)?.median(), 0.0166975779066791);
    Ok(())
}

#[test]
fn c07_poisson_draws_at_huge_rates() -> Result<()> {
    let (mut rng, poisson) = (ChainRng::new(1, 0), Poisson::new(1e15)?);
    let squares: f64 = (0..100_000).map(|_| (rng.sample(poisson) - 1e15).powi(2)).sum();
    assert!((squares / 1e20 - 1.0).abs() < 0.02);
    close(rng.sample(Poisson::new(1e305)?), 1e305);
    assert!(Poisson::new(f64::INFINITY).is_err() && Poisson::new(f64::NAN).is_err());
    Ok(())
}

#[test]
fn c11_tiny_concentrations_draw_no_nan() -> Result<()> {
    let (dirichlet, beta) = (Dirichlet::new([1e-4, 2e-4, 7e-4])?, Beta::new(1e-4, 3e-4)?);
    let (mut rng, mut means) = (ChainRng::new(1, 0), [0.0; 4]);
    for _ in 0..100_000 {
        let mut row = rng.sample(&dirichlet);
        close(row.iter().sum(), 1.0);
        row.push(rng.sample(beta));
        means.iter_mut().zip(row).for_each(|(mean, x)| *mean += x / 1e5);
    }
    assert!(
        means.iter().zip([0.1, 0.2, 0.7, 0.25]).all(|(mean, exact)| (mean - exact).abs() < 0.01)
    );
    Ok(())
}

#[test]
fn c23_boundaries_take_their_limits() -> Result<()> {
    let never = f64::NEG_INFINITY;
    assert_eq!(Binomial::new(6.0, 1.0)?.ln_density(6.0), 0.0);
    assert_eq!(Binomial::new(6.0, 1.0)?.ln_density(5.0), never);
    assert_eq!(Binomial::new(6.0, 0.0)?.ln_density(0.0), 0.0);
    close(Beta::new(1.0, 4.0)?.density(0.0), 4.0);
    close(ln_sum_exp(&[never, -1000.0, -1001.0]), -999.686738312482);
    assert_eq!(ln_sum_exp(&[never, never]), never);
    Ok(())
}

#[cfg(feature = "multivariate")]
#[test]
fn c26_a_covariance_may_mix_units() -> Result<()> {
    let covariance = ndarray::array![[1e-14, 0.005], [0.005, 1e10]];
    let normal = MultivariateNormal::new([0.0; 2], covariance.view())?;
    close(normal.ln_density(&[1e-7, -1e5])?, 0.911134155804636);
    assert!(MultivariateNormal::new([0.0; 2], ndarray::Array2::ones((2, 2)).view()).is_err());
    Ok(())
}

#[test]
fn loading_checks_as_construction_does() {
    let error = serde_json::from_str::<Normal>(r#"{"mean": 0, "sd": -1}"#).unwrap_err();
    assert!(error.to_string().starts_with("`sd` of the normal distribution is -1,"));
    assert!(serde_json::from_str::<Categorical>(r#"{"probabilities": [0.5, 0.6]}"#).is_err());
    let empty = r#"{"base": {"rate": 1}, "lower": null, "upper": -1}"#;
    assert!(serde_json::from_str::<Truncated<Exponential>>(empty).is_err());
}

#[test]
fn tails_and_quantiles_are_numbers_at_random_extremes() -> Result<()> {
    let mut rng = ChainRng::new(1, 0);
    for _ in 0..300 {
        let [a, b] = [(); 2].map(|()| 10f64.powf(rng.random_range(-12.0..18.0)));
        let p = 10f64.powf(-10f64.powf(rng.random_range(-1.0..2.4)));
        let members: [AnyUnivariate; 7] = [
            Box::new(Gamma::new(a, b)?),
            Box::new(Beta::new(a, b)?),
            Box::new(StudentT::new(a, 0.0, b)?),
            Box::new(VonMises::new(0.0, a)?),
            Box::new(Poisson::new(a)?),
            Box::new(NegativeBinomial::new(a, b)?),
            Box::new(Binomial::new(a.ceil(), b / (1.0 + b))?),
        ];
        for (i, d) in members.iter().enumerate() {
            for x in [d.quantile(p)?, d.upper_quantile(p)?, d.median()] {
                let all = [x, d.cdf(x), d.ln_survival(x), d.ln_density(x)];
                assert!(
                    !all.iter().any(|y| y.is_nan()),
                    "family {i} at {a:e}, {b:e}, {p:e}: {all:?}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn a_dirichlet_multinomials_mode_beats_every_other_outcome() -> posterity_distributions::Result<()>
{
    use posterity_distributions::{DirichletMultinomial, Multivariate};
    for concentrations in [[0.3, 0.9, 0.5], [0.5, 2.0, 3.7], [1.0, 0.2, 1.0], [40.0, 1.5, 11.0]] {
        let counts = DirichletMultinomial::new(9.0, concentrations)?;
        let peak = counts.ln_density(&counts.mode())?;
        for (a, b) in (0..=9).flat_map(|a| (0..=9 - a).map(move |b| (f64::from(a), f64::from(b)))) {
            assert!(counts.ln_density(&[a, b, 9.0 - a - b])? <= peak + 1e-12, "{concentrations:?}");
        }
    }
    Ok(())
}
