//! Closed forms against independent derivations.

#[cfg(feature = "multivariate")]
mod linear;
#[cfg(feature = "multivariate")]
mod stored;

use posterity_conjugate::distributions::{self as d, Univariate};
use posterity_conjugate::*;

#[track_caller]
fn close<'a>(found: impl IntoIterator<Item = &'a f64>, exact: &[f64], tolerance: f64) {
    let found: Vec<f64> = found.into_iter().copied().collect();
    let agree =
        exact.iter().enumerate().all(|(i, exact)| (found[i] / exact - 1.0).abs() < tolerance);
    assert!(agree, "{found:?}, not {exact:?}");
}

#[test]
fn the_first_stored_format_loads_and_impossible_statistics_do_not() -> Result<()> {
    let text = r#"{"version": 1, "family": {"prior": {"alpha": 1, "beta": 1}},
        "stats": {"successes": 4, "trials": 5, "ln_orders": 0}}"#;
    let load = serde_json::from_str::<Posterior<BetaBernoulli>>;
    let mut coin = load(text).unwrap();
    assert_eq!((coin.mle()?, coin.map()?, coin.predictive()?.probability()), (0.8, 0.8, 5.0 / 7.0));
    let impossible = text.replace(": 5", ": 3").replace(": 4", ": 5");
    assert!(load(&impossible).unwrap_err().to_string().contains("successes is 5,"));
    coin.remove(&false)?;
    assert!(coin.remove(&false).is_err() && coin.mle()? == 1.0);
    Ok(())
}

#[test]
fn the_jeffreys_prior_gives_students_interval_and_no_evidence() -> Result<()> {
    let mut posterior = Posterior::new(NormalGamma::jeffreys())?;
    assert!(posterior.distribution().is_err());
    posterior.extend(&[1.0, 2.0, 6.0].map(|x| x + 1e15))?;
    close(
        &posterior.distribution()?.marginals().0.parameters(),
        &[2.0, 1e15 + 3.0, (7f64 / 3.0).sqrt()],
        1e-14,
    );
    assert!(posterior.ln_evidence().is_err());
    let mut waits = Posterior::new(GammaExponential::jeffreys())?;
    waits.extend(&[1.0, 2.0])?;
    close(
        &[waits.predictive()?.ln_density(4.0), waits.predictive()?.survival(3.0)],
        &[waits.ln_predictive(&4.0)?, 0.25],
        1e-14,
    );
    Ok(())
}

#[test]
fn arms_match_their_closed_forms() -> Result<()> {
    // Under Beta(a, 1) the best rate is Beta(Σa, 1), and each arm is best in proportion to its a.
    for shapes in [[1.0, 2.0, 5.0], [1e-3, 0.5, 40.0], [3e5, 1.0, 1e6]] {
        let arms = compare_arms(&shapes.map(|a| d::Beta::new(a, 1.0).unwrap()))?;
        let total: f64 = shapes.iter().sum();
        for (arm, a) in arms.iter().zip(shapes) {
            let loss = (total - a) / (total + 1.0) / (a + 1.0);
            close(&[arm.probability_best, arm.expected_loss], &[a / total, loss], 1e-9);
        }
    }
    let huge = d::Beta::new(3e11, 7e11)?;
    let arms = compare_arms(&[huge, d::Beta::new(1.0, 1.0)?, huge])?;
    close(
        &[arms[1].probability_best],
        &[0.7 - huge.sd().unwrap() / std::f64::consts::PI.sqrt()],
        1e-9,
    );
    Ok(())
}

#[test]
fn shrinkage_maximises_the_evidence() -> Result<()> {
    let groups = [(1, 30), (14, 40), (5, 9), (0, 3), (60, 200), (2, 45)];
    let exposed = groups.map(|(count, trials)| (count, trials as f64));
    let of_beta = |[a, b]: [f64; 2]| -> Result<f64> {
        let prior = Posterior::new(BetaBinomial::new(d::Beta::new(a, b)?))?;
        groups.iter().map(|group| prior.ln_predictive(group)).sum()
    };
    let of_gamma = |[a, b]: [f64; 2]| -> Result<f64> {
        let prior = Posterior::new(GammaPoisson::new(d::Gamma::new(a, b)?))?;
        exposed.iter().map(|group| prior.ln_predictive(group)).sum()
    };
    let beta = Shrinkage::beta_binomial(&groups)?.prior.parameters();
    let gamma = Shrinkage::gamma_poisson(&exposed)?.prior.parameters();
    for [u, v] in [[1.001, 1.0], [0.999, 1.0], [1.0, 1.001], [1.0, 0.999]] {
        assert!(of_beta([beta[0] * u, beta[1] * v])? < of_beta(beta)?);
        assert!(of_gamma([gamma[0] * u, gamma[1] * v])? < of_gamma(gamma)?);
    }
    close(&Shrinkage::beta_binomial(&[(5, 10); 4])?.prior.parameters(), &[20.0, 20.0], 1e-9);
    Ok(())
}
