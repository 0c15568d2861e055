//! Point estimates, approximations and Gaussian mixtures, where their answers are known exactly.

use ndarray::{Array2, array};
use posterity_conjugate::{NormalInverseWishart, Posterior};
use posterity_core::{Draws, Origin, Result};
use posterity_distributions::{self as d, Multivariate, Univariate};
use posterity_math::Real;
use posterity_math::special::{ln_beta, ln_gamma};
use posterity_math::sums::ln_sum_exp;
use posterity_model::Model;
use posterity_model::laws::*;
use posterity_validate::{Checks, Method, enrol};
use posterity_variational::coordinate::{ArdRegression, Ascent, LogisticRegression, NormalSample};
use posterity_variational::mixture::{WeightPrior, em, variational};
use posterity_variational::{Approximation, advi, laplace, map, mle, pathfinder};
use rand::Rng;

enrol! { Method::new("mle", likelihood) }
enrol! { Method::new("map", mode) }
enrol! { Method::new("laplace", |checks| gaussian(checks, |model, seed| laplace(model).seed(seed).run())) }
enrol! { Method::new("advi", |checks| gaussian(checks, |model, seed| advi(model).seed(seed).run())) }
enrol! { Method::new("pathfinder", |checks| ratios(checks, |model, seed| pathfinder(model).seed(seed).run())) }
enrol! { Method::new("coordinate ascent", coordinate_ascent) }
enrol! { Method::new("em", one_component) }
enrol! { Method::new("variational mixture", bayesian_mixture) }

type Approximate = fn(&Model, u64) -> Result<Approximation<Model>>;

fn likelihood(checks: &mut Checks) {
    checks.exact("a Poisson rate and its standard error", 1e-7, || {
        let model = Model::build(|m| {
            m.observe("y", [3.0, 9.0, 0.0, 4.0], poisson(m.param("rate", gamma(50.0, 1.0))));
        })?;
        let rate = mle(&model).run()?.get("rate")?.clone();
        Ok([("rate", rate.value, 4.0), ("error", rate.standard_error.unwrap_or(f64::NAN), 1.0)])
    });
}

fn mode(checks: &mut Checks) {
    checks.exact("the mode of a beta posterior, without the Jacobian", 1e-7, || {
        let model =
            Model::build(|m| m.observe("y", 7.0, binomial(10.0, m.param("p", beta(2.0, 6.0)))))?;
        Ok([("p", map(&model).run()?.get("p")?.value, 0.5)])
    });
}

/// More coefficients than rows, under known noise.
fn regression() -> Result<Model> {
    Model::build(|m| {
        let mean = m.data(&array![[1.0, 2.0, 0.0], [0.0, 1.0, 1.0]]).dot(m.params(
            "b",
            3,
            normal(0.0, 1.0),
        ));
        m.observe("y", [1.0, 2.0], normal(mean, 0.5));
    })
}

fn gaussian(checks: &mut Checks, approximate: Approximate) {
    checks.exact("a Gaussian posterior and its evidence", 1e-5, move || {
        let fit = approximate(&regression()?, 1)?;
        let covariance = [0.712, -0.32, 0.256, -0.32, 0.2, -0.16, 0.256, -0.16, 0.328];
        let means =
            fit.mean().into_iter().zip([-0.224, 0.64, 1.088]).map(|(a, b)| ("a mean", a, b));
        let covariances =
            fit.covariance().into_iter().zip(covariance).map(|(a, b)| ("a covariance", a, b));
        Ok(means.chain(covariances).chain([("the evidence", fit.ln_evidence(), -3.84173957394061)]))
    });
    ratios(checks, approximate);
}

/// The mean of the importance ratio times `function` of the first variable.
fn weighted_mean(draws: &Draws, function: impl Fn(f64) -> f64) -> f64 {
    let Origin::Approximation { ln_ratios, .. } = draws.origin() else { return f64::NAN };
    let firsts = draws.values().index_axis_move(ndarray::Axis(2), 0);
    (ln_ratios.exp() * firsts.mapv(function)).mean().unwrap_or(f64::NAN)
}

fn ratios(checks: &mut Checks, approximate: Approximate) {
    const CELLS: [[f64; 2]; 3] = [[1.5, 3.0], [3.0, 5.0], [5.0, 9.0]];
    let law = d::Gamma::new(4.0, 1.0).expect("valid");
    let model = Model::build(|m| _ = m.param("x", gamma(4.0, 1.0))).expect("valid");
    let exact =
        CELLS.map(|[low, high]| (format!("from {low} to {high}"), law.cdf(high) - law.cdf(low)));
    checks.means("importance ratios recover a skewed target", exact, 200, move |rng, masses| {
        let draws = approximate(&model, rng.next_u64())?.draws(200)?;
        for (mass, [low, high]) in masses.iter_mut().zip(CELLS) {
            *mass = weighted_mean(&draws, |x| f64::from(low < x && x <= high));
        }
        Ok(())
    });
}

fn coordinate_ascent(checks: &mut Checks) {
    checks.exact("a normal sample's ELBO is its evidence less the known gap", 1e-8, || {
        let sample =
            NormalSample::new(&[1.0, 4.0, 4.0], d::NormalGamma::new(-1.0, 1.0, 2.5, 3.0)?)?;
        // The posterior has weight 4, shape 4 and rate 12; the gap depends only on that shape.
        let evidence = ln_gamma(4.0) - ln_gamma(2.5) + 2.5 * 3f64.ln()
            - 4.0 * 12f64.ln()
            - 2f64.ln()
            - 1.5 * std::f64::consts::TAU.ln();
        let gap = ln_gamma(4.0) - ln_gamma(4.5) + 4.5 * 4.5f64.ln() - 4.0 * 4f64.ln() - 0.5;
        Ok([("the ELBO", Ascent::default().run(sample)?.elbo(), evidence - gap)])
    });
    checks.exact("with known precisions, the ELBO of ARD is the evidence", 1e-5, || {
        // Both have mean 0 and variance 1, so standardising leaves them as they are.
        let (x, y) = (array![[-1.0], [-1.0], [1.0], [1.0]], [-1.4, 0.2, -0.2, 1.4]);
        let known = |precision: f64| d::Gamma::new(1e6, 1e6 / precision);
        let fit = Ascent::default()
            .run(ArdRegression::new(x.view(), &y)?.with_priors(known(0.5)?, known(4.0)?))?;
        let covariance = x.dot(&x.t()) * 2.0 + 100.0 + Array2::<f64>::eye(4) / 4.0;
        Ok([(
            "the ELBO",
            fit.elbo(),
            d::MultivariateNormal::new([0.0; 4], covariance.view())?.ln_density(&y)?,
        )])
    });
    checks.holds("the logistic bound lies just below the evidence", || {
        let outcomes: Vec<bool> = (0..20).map(|i| i < 13).collect();
        let fit = Ascent::default()
            .run(LogisticRegression::new(Array2::zeros((20, 0)).view(), &outcomes)?)?;
        let likelihood = |a: f64| (13.0 * a - 20.0 * a.softplus() + 13.0).exp();
        let evidence = d::Normal::new(0.0, 2.5)?.expectation(&likelihood).ln() - 13.0;
        assert!((evidence - 0.1..evidence).contains(&fit.elbo()), "{} and {evidence}", fit.elbo());
        Ok(())
    });
}

fn one_component(checks: &mut Checks) {
    checks.exact("one component has the sample's moments and likelihood", 1e-12, || {
        let fit = em(array![[1.0, 2.0], [3.0, 1.0], [2.0, 6.0]].view(), 1).run()?;
        let likelihood = -1.5 * (3f64.ln() + 2.0 + 2.0 * std::f64::consts::TAU.ln());
        let covariance = fit.covariances()[0][[1, 0]];
        Ok([
            ("a mean", fit.means()[[0, 1]], 3.0),
            ("a covariance", covariance, -1.0 / 3.0),
            ("the likelihood", fit.objective(), likelihood),
        ])
    });
}

fn bayesian_mixture(checks: &mut Checks) {
    fn prior() -> Result<d::NormalInverseWishart> {
        d::NormalInverseWishart::new([0.0, 0.0], 2.0, 4.0, array![[2.0, 0.5], [0.5, 1.0]].view())
    }
    fn exact(rows: impl IntoIterator<Item = [f64; 2]>) -> Result<Posterior<NormalInverseWishart>> {
        let mut posterior = Posterior::new(NormalInverseWishart::new(prior()?))?;
        rows.into_iter().try_for_each(|row| posterior.add(&row)).map(|()| posterior)
    }
    const ROWS: [[f64; 2]; 6] =
        [[1.0, 2.0], [3.0, 1.0], [2.0, 4.0], [-0.3, 0.1], [0.2, -0.4], [0.0, 0.3]];
    checks.exact("one component has the conjugate evidence and predictive", 1e-11, || {
        let fit = variational(ndarray::aview2(&ROWS), 1).component_prior(prior()?).run()?;
        let (exact, density) = (exact(ROWS)?, fit.ln_densities(array![[5.0, -1.0]].view())?[0]);
        Ok([
            ("the ELBO", fit.objective(), exact.ln_evidence()?),
            ("the predictive", density, exact.ln_predictive(&[5.0, -1.0])?),
        ])
    });
    checks.holds("the ELBO lies between the best partition's evidence and the sum of all", || {
        let of_partition = |mask: u32| -> Result<f64> {
            let part = |side| {
                exact((0..6).filter(|i| mask >> i & 1 == side).map(|i| ROWS[i]))?.ln_evidence()
            };
            let size = f64::from(mask.count_ones());
            Ok(part(0)? + part(1)? + ln_beta(1.0 + size, 7.0 - size))
        };
        let all = (0..64).map(of_partition).collect::<Result<Vec<_>>>()?;
        let fitting =
            variational(ndarray::aview2(&ROWS), 2).weight_prior(WeightPrior::Dirichlet(1.0));
        let elbo = fitting.component_prior(prior()?).run()?.objective();
        let (best, total) = (all.iter().copied().fold(f64::MIN, f64::max), ln_sum_exp(&all));
        assert!(best <= elbo && elbo < total, "{best}, {elbo}, {total}");
        Ok(())
    });
}
