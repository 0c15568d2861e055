//! One suite of identities for every conjugate family.

use std::borrow::Borrow;

use ndarray::array;
use posterity_conjugate::*;
use posterity_distributions as d;
use posterity_validate::{Checks, Method, enrol};
use serde::Serialize;
use serde::de::DeserializeOwned;

enrol! { Method::new("conjugate", |checks| families(checks).expect("the priors are valid")) }

fn identities<F, O>(family: &F, data: &[O]) -> Result<Vec<(&'static str, f64, f64)>>
where
    F: Conjugate + Clone + Serialize + DeserializeOwned,
    O: Borrow<F::Obs>,
{
    let of = |order: &[usize]| {
        let mut posterior = Posterior::new(family.clone())?;
        posterior.extend(order.iter().map(|&i| data[i].borrow())).map(|()| posterior)
    };
    let (mut running, mut chain) = (of(&[])?, 0.0);
    for obs in data {
        chain += running.ln_predictive(obs.borrow())?;
        running.add(obs.borrow())?;
    }
    let (mut merged, mut weighted) = (of(&[3, 0])?, of(&[1])?);
    merged.merge(&of(&[1, 2])?)?;
    weighted.add_weighted(data[0].borrow(), 0.5)?;
    weighted.add_weighted(data[0].borrow(), 1.5)?;
    // Through the trait, as a sampler would, so that caches are not rebuilt.
    let mut removed = of(&[2, 0, 1, 2, 3])?.stats().clone();
    family.remove(&mut removed, data[2].borrow());
    let stored: Posterior<F> = serde_json::to_value(&running)
        .and_then(serde_json::from_value)
        .map_err(|error| Error::Invalid(error.to_string()))?;
    Ok(vec![
        ("predictives multiply to the evidence", running.ln_evidence()?, chain),
        ("another order", of(&[2, 3, 1, 0])?.ln_evidence()?, chain),
        ("merged", merged.ln_evidence()?, chain),
        ("removed", family.ln_marginal(&removed)?, chain),
        ("stored", stored.ln_evidence()?, chain),
        ("weighted", weighted.ln_evidence()?, of(&[0, 0, 1])?.ln_evidence()?),
    ])
}

fn suite<F, O>(checks: &mut Checks, name: &str, family: F, data: [O; 4]) -> Result<()>
where
    F: DrawParameter<Stats: Send> + Clone + Serialize + DeserializeOwned + Send + 'static,
    O: Borrow<F::Obs> + Clone + Send + 'static,
{
    let (copy, all) = (family.clone(), data.clone());
    checks.exact(&format!("{name}: identities"), 1e-12, move || identities(&copy, &all));
    let mut stats = family.empty();
    data[1..].iter().for_each(|obs| family.add(&mut stats, obs.borrow()));
    let exact = [("predictive", family.ln_predictive(&stats, data[0].borrow())?.exp())];
    checks.means(
        &format!("{name}: the likelihood averages to the predictive"),
        exact,
        50_000,
        move |rng, values| {
            values[0] =
                family.ln_likelihood(&family.draw_parameter(&stats, rng)?, data[0].borrow())?.exp();
            Ok(())
        },
    );
    Ok(())
}

fn families(checks: &mut Checks) -> Result<()> {
    let (beta, gamma) = (d::Beta::new(0.7, 2.5)?, d::Gamma::new(1.7, 0.6)?);
    let (shares, reals) = (d::Dirichlet::new([0.5, 1.5, 3.0])?, [0.3, 1.2, 4.0, 0.1]);
    suite(checks, "beta-Bernoulli", BetaBernoulli::new(beta), [true, false, true, true])?;
    suite(checks, "beta-binomial", BetaBinomial::new(beta), [(3, 9), (0, 4), (7, 7), (2, 20)])?;
    suite(
        checks,
        "Dirichlet-categorical",
        DirichletCategorical::new(shares.clone()),
        [0, 2, 2, 1],
    )?;
    suite(
        checks,
        "Dirichlet-multinomial",
        DirichletMultinomial::new(shares),
        [[1, 2, 3], [0, 0, 4], [5, 1, 0], [2, 2, 2]],
    )?;
    suite(
        checks,
        "gamma-Poisson",
        GammaPoisson::new(gamma),
        [(3, 1.5), (0, 0.2), (9, 2.0), (4, 3.0)],
    )?;
    suite(checks, "gamma-exponential", GammaExponential::new(gamma), reals)?;
    suite(
        checks,
        "known variance",
        NormalKnownVariance::new(d::Normal::new(-1.0, 2.0)?, 0.8)?,
        reals,
    )?;
    suite(
        checks,
        "normal-gamma",
        NormalGamma::new(d::NormalGamma::new(-1.0, 0.4, 2.5, 1.3)?),
        reals,
    )?;
    let (scale, noise) = (array![[2.0, 0.5], [0.5, 1.0]], array![[1.5, -0.3], [-0.3, 0.7]]);
    let points = [[1.0, 2.0], [3.0, 1.0], [2.0, 4.0], [-0.5, 0.3]];
    let prior = d::MultivariateNormal::new([0.5, -1.0], scale.view())?;
    suite(checks, "known covariance", NormalKnownCovariance::new(prior, noise.view())?, points)?;
    let prior = d::NormalInverseWishart::new([0.5, -1.0], 0.7, 3.5, scale.view())?;
    suite(checks, "normal-inverse-Wishart", NormalInverseWishart::new(prior), points)
}

#[test]
fn every_conjugate_family_passes() -> Result<()> {
    posterity_validate::Suite::new().only("conjugate").run()?.assert_passed();
    Ok(())
}
