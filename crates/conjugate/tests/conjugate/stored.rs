//! `format-1.json` holds a posterior of each family, and a regression. It is never written again.

use std::borrow::Borrow;

use ndarray::array;
use posterity_core::Conjugate;
use serde::de::DeserializeOwned;

use super::*;

fn stored<T: DeserializeOwned>(name: &str) -> T {
    let mut all: serde_json::Value = serde_json::from_str(include_str!("format-1.json")).unwrap();
    serde_json::from_value(all[name].take()).unwrap()
}

/// The stored posterior has seen all but the last of `data`, and goes on as a new one does.
fn check<F, O>(name: &str, family: F, [first, second, last]: [O; 3]) -> Result<()>
where
    F: Conjugate + DeserializeOwned,
    O: Borrow<F::Obs>,
{
    let mut new = Posterior::new(family)?;
    new.extend([first.borrow(), second.borrow()])?;
    let mut old: Posterior<F> = stored(name);
    [&mut old, &mut new].into_iter().try_for_each(|posterior| posterior.add(last.borrow()))?;
    close(&[old.ln_evidence()?], &[new.ln_evidence()?], 1e-12);
    Ok(())
}

#[test]
fn every_family_and_a_regression_of_format_1_go_on() -> Result<()> {
    let (beta, gamma) = (d::Beta::new(0.7, 2.5)?, d::Gamma::new(1.7, 0.6)?);
    let (shares, reals) = (d::Dirichlet::new([0.5, 1.5])?, [0.3, 1.2, 4.0]);
    check("beta-Bernoulli", BetaBernoulli::new(beta), [true, false, true])?;
    check("beta-binomial", BetaBinomial::new(beta), [(3, 9), (0, 4), (7, 7)])?;
    check("categorical", DirichletCategorical::new(shares.clone()), [0, 1, 1])?;
    check("multinomial", DirichletMultinomial::new(shares), [[1, 2], [0, 4], [5, 1]])?;
    check("gamma-Poisson", GammaPoisson::new(gamma), [(3, 1.5), (0, 0.2), (9, 2.0)])?;
    check("gamma-exponential", GammaExponential::new(gamma), reals)?;
    check("known variance", NormalKnownVariance::new(d::Normal::new(-1.0, 2.0)?, 0.8)?, reals)?;
    check("normal-gamma", NormalGamma::new(d::NormalGamma::new(-1.0, 0.4, 2.5, 1.3)?), reals)?;
    let (scale, points) = (array![[2.0, 0.5], [0.5, 1.0]], [[1.0, 2.0], [3.0, 1.0], [2.0, 4.0]]);
    let prior = d::MultivariateNormal::new([0.5, -1.0], scale.view())?;
    check("known covariance", NormalKnownCovariance::new(prior, scale.view())?, points)?;
    let prior = d::NormalInverseWishart::new([0.5, -1.0], 0.7, 3.5, scale.view())?;
    check("normal-inverse-Wishart", NormalInverseWishart::new(prior), points)?;

    // The stored rows are (0, 1), (1, 2) and (2, 6).
    let mut line: LinearData = stored("regression");
    line.extend(array![[3.0]].view(), &[7.0])?;
    close(&line.least_squares()?.coefficients, &[0.7, 2.2], 1e-12);
    Ok(())
}
