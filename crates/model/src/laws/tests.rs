//! Each law against the distribution that it stands for.

use std::f64::consts::TAU;

use ndarray::{Array2, array};
use posterity_core::{ChainRng, LogDensity, Result, Split, check_gradient};
use posterity_distributions::{self as d, Multivariate, Univariate};

use super::*;
use crate::{Builder, Expr, Model, Real};

/// The value of the one parameter, `s`, at which likelihoods are compared.
const S: f64 = 1.3;

#[track_caller]
fn check(exact: f64, observe: impl for<'m> FnOnce(&'m Builder, Expr<'m>)) -> Result<()> {
    let mut model = Model::build(|m| observe(m, m.param("s", flat())))?;
    let found = model.ln_density(&[S])?;
    assert!((found / exact - 1.0).abs() < 1e-11, "{found}, not {exact}");
    check_gradient(&mut model, &[S]).map(drop)
}

#[test]
fn univariate_laws_are_their_distributions_whole_and_truncated() -> Result<()> {
    macro_rules! each {
        ($($law:ident $family:ident |$s:ident| ($($arg:expr),+);)*) => {$({
            let (data, $s) = ([1.0, 2.0, 3.0], S);
            let member = d::$family::new($($arg),+)?;
            check(member.ln_likelihood(&data), |m, $s| m.observe("y", &data, $law($($arg),+)))?;
            check(d::Truncated::new(member, 0.9, 3.0)?.ln_likelihood(&data), |m, $s| {
                m.observe("y", &data, $law($($arg),+).above(0.9).below(3.0))
            })?;
        })*};
    }
    each! {
        normal Normal |s| (s, s);
        log_normal LogNormal |s| (s, s);
        student_t StudentT |s| (s * 2.0, s, s);
        laplace Laplace |s| (s, s);
        logistic Logistic |s| (s, s);
        gumbel Gumbel |s| (s, s);
        gamma Gamma |s| (s, s);
        inverse_gamma InverseGamma |s| (s, s);
        chi_squared ChiSquared |s| (s);
        weibull Weibull |s| (s, s);
        pareto Pareto |s| (s * 0.5, s);
        binomial Binomial |s| (5.0, s * 0.3);
        beta_binomial BetaBinomial |s| (5.0, s, s * 200.0);
        poisson Poisson |s| (s);
        geometric Geometric |s| (s * 0.3);
        negative_binomial NegativeBinomial |s| (s, s);
    }
    let angles = d::VonMises::new(S, S)?;
    check(angles.ln_density(angles.wrap(-3.0)), |m, s| m.observe("y", -3.0, von_mises(s, s)))?;
    // From -3 to -2 is inside the turn about the location, once a turn is added.
    let arc = d::Truncated::new(angles, TAU - 3.0, TAU - 2.0)?;
    check(arc.ln_density(TAU - 2.5), |m, s| {
        m.observe("y", -2.5, von_mises(s, s).above(-3.0).below(-2.0))
    })?;
    let pair = d::Mixture::new(&[S, 1.0], [d::Normal::new(S, 1.0)?, d::Normal::new(-1.0, S)?])?;
    check(d::Truncated::new(pair, 0.5, f64::INFINITY)?.ln_density(2.0), |m, s| {
        m.observe(
            "y",
            2.0,
            mixture([(s, normal(s, 1.0)), (m.data(1.0), normal(-1.0, s))]).above(0.5),
        )
    })?;
    let moving = d::Truncated::new(d::Gamma::new(S, 1.0)?, S, f64::INFINITY)?;
    check(moving.ln_density(2.0), |m, s| m.observe("y", 2.0, gamma(s, 1.0).above(s)))
}

#[test]
fn censored_values_count_by_their_probability() -> Result<()> {
    let (y, flags) = ([0.5, 2.0], [0.0, 1.0]);
    let (lives, counts) = (d::Weibull::new(S, 2.0 * S)?, d::Poisson::new(S)?);
    let exact = lives.ln_density(0.5);
    check(exact + lives.ln_survival(2.0), |m, s| {
        m.observe("y", y, weibull(s, s * 2.0).right_censored(flags))
    })?;
    check(exact + lives.ln_cdf(2.0), |m, s| {
        m.observe("y", y, weibull(s, s * 2.0).left_censored(flags))
    })?;
    check(exact + lives.ln_cdf(3.0), |m, s| {
        m.observe("y", [0.5, 0.0], weibull(s, s * 2.0).interval_censored([0.5, 3.0]));
    })?;
    check(counts.ln_survival(1.0), |m, s| m.observe("y", 2.0, poisson(s).right_censored(1.0)))?;
    let error = Model::build(|m| m.observe("y", y, exponential(1.0).right_censored(y))).err();
    assert!(error.unwrap().to_string().contains("censored[1] is 0.5"));
    Ok(())
}

#[test]
fn vector_and_matrix_laws_are_their_distributions() -> Result<()> {
    let (rows, base) = (array![[1.0, 2.0], [0.0, 3.0], [2.0, 1.0]], array![[2.0, 0.5], [0.5, 1.0]]);
    let (scale, w): (Array2<f64>, _) = (&base * S, [S, 2.0]);
    let total =
        |law: &dyn Multivariate| Ok::<f64, d::Error>(law.ln_densities(rows.view())?.iter().sum());
    fn pair<'m>(m: &'m Builder, s: Expr<'m>) -> Expr<'m> {
        m.concat([s, s.constant(2.0)])
    }
    check(total(&d::MultivariateNormal::new(w, scale.view())?)?, |m, s| {
        m.observe("y", &rows, multivariate_normal(pair(m, s), s * &base));
    })?;
    check(total(&d::MultivariateT::new(S, w, scale.view())?)?, |m, s| {
        m.observe("y", &rows, multivariate_t(s, pair(m, s), s * &base));
    })?;
    let logits = total(&d::Multinomial::from_logits(3.0, &w)?)?;
    check(logits, |m, s| m.observe("y", &rows, multinomial_logit(3.0, pair(m, s))))?;
    check(logits, |m, s| m.observe("y", &rows, multinomial(3.0, pair(m, s).exp())))?;
    check(total(&d::DirichletMultinomial::new(3.0, w)?)?, |m, s| {
        m.observe("y", &rows, dirichlet_multinomial(3.0, pair(m, s)));
    })?;
    check(d::Categorical::from_logits(&w)?.ln_likelihood(&[0.0, 1.0]), |m, s| {
        m.observe("y", [0.0, 1.0], categorical_logit(m.rows([pair(m, s); 2])));
    })?;
    let x = array![[1.0, -0.2], [-0.2, 3.0]];
    check(d::Wishart::new(S, scale.view())?.ln_density(x.view())?, |m, s| {
        m.observe("y", &x, wishart(s, s * &base))
    })?;
    check(d::InverseWishart::new(S, scale.view())?.ln_density(x.view())?, |m, s| {
        m.observe("y", &x, inverse_wishart(s, s * &base));
    })
}

/// Under a normalised density the score has mean zero, which a wrong Jacobian would break.
#[test]
fn prior_draws_have_a_score_of_mean_zero() -> Result<()> {
    const DRAWS: f64 = 4000.0;
    let scale = array![[2.0, 0.5, 0.0], [0.5, 1.0, 0.1], [0.0, 0.1, 3.0]];
    let mut model = Model::build(|m| {
        let covariance = m.params("covariance", (3, 3), inverse_wishart(9.0, &scale));
        m.params("mean", 3, multivariate_normal(0.0, covariance));
        m.params("correlation", (3, 3), lkj_cholesky(2.0));
        m.params("shares", 3, dirichlet([1.0, 2.0, 3.0]));
        m.param("cut", student_t(3.0, 1.0, 2.0).above(0.0).below(4.0));
        m.param("either", mixture([(1.0, normal(-1.0, 1.0)), (2.0, normal(2.0, 0.5))]).above(-0.5));
        m.param("angle", von_mises(2.5, 1.0).below(2.0));
    })?;
    let (mut rng, dim) = (ChainRng::new(1, 0), model.dim());
    let [mut x, mut score, mut sums, mut squares] = [(); 4].map(|()| vec![0.0; dim]);
    for _ in 0..DRAWS as usize {
        model.draw_prior(&mut rng, &mut x)?;
        posterity_core::Gradient::ln_density_and_gradient(&mut model, &x, &mut score)?;
        (0..dim).for_each(|k| {
            (sums[k], squares[k]) = (sums[k] + score[k], squares[k] + score[k].square())
        });
    }
    (0..dim).for_each(|k| assert!(sums[k].abs() < 4.5 * squares[k].sqrt(), "coordinate {k}"));
    Ok(())
}
