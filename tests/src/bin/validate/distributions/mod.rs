//! One suite of identities for every distribution, and values from mpmath.

mod multivariate;
mod univariate;

use posterity_core::{Error, Result};
use posterity_distributions::*;
use posterity_validate::{Checks, Method, enrol};

enrol! { Method::new("distributions", all) }

type Row = (String, Vec<f64>, f64, bool, [f64; 3]);

fn by_name(name: &str, parameters: &[f64]) -> Result<AnyUnivariate> {
    macro_rules! families {
        ($($family:ident)*) => {
            match name {
                $(stringify!($family) => Ok(Box::new($family::from_parameters(std::array::from_fn(|k| parameters[k]))?)),)*
                _ => Err(Error::unknown("family", name, [])),
            }
        };
    }
    families! {
        Normal HalfNormal LogNormal StudentT HalfStudentT Cauchy HalfCauchy Laplace Logistic Uniform
        Exponential Gamma InverseGamma ChiSquared Beta Weibull Pareto Gumbel VonMises Bernoulli
        BernoulliLogit Binomial BinomialLogit BetaBinomial Poisson PoissonLog NegativeBinomial
        NegativeBinomialLog Geometric
    }
}

/// The log density, alone and in a slice, both tails with their logarithms, and the quantile.
fn compare(extreme: bool) -> Result<Vec<(String, f64, f64)>> {
    let rows: Vec<Row> =
        serde_json::from_str(include_str!("../../../../reference/distributions.json"))
            .map_err(|error| Error::Invalid(error.to_string()))?;
    let mut triples = Vec::new();
    for (name, parameters, x, _, [density, lower, upper]) in
        rows.into_iter().filter(|row| row.3 == extreme)
    {
        let (d, mut slice) = (by_name(&name, &parameters)?, [0.0; 8]);
        d.ln_densities(&[x; 8], &mut slice);
        let mut add = |what: &str, found: f64, exact: f64| {
            triples.push((format!("{what} of {name}{parameters:?} at {x:?}"), found, exact));
        };
        add("ln density", d.ln_density(x), density);
        add("slice", slice[7], density);
        add("ln CDF", d.ln_cdf(x), lower);
        add("ln survival", d.ln_survival(x), upper);
        add("CDF", d.cdf(x), lower.exp());
        add("survival", d.survival(x), upper.exp());
        if !d.bounds().integer {
            let side = if lower < upper { Side::Lower } else { Side::Upper };
            let ln_tail = lower.min(upper);
            let quantile = d.invert(Tail::from_ln(side, ln_tail));
            // Where the CDF is this flat, rounding the reference alone moves the quantile too far.
            if extreme && ln_tail - density - x.abs().ln() > 1e6f64.ln() {
                add("tail at the quantile", d.tail(quantile).ln(side), ln_tail);
            } else {
                add("quantile", quantile, x);
            }
        }
    }
    Ok(triples)
}

fn all(checks: &mut Checks) {
    checks.exact("mpmath in ordinary ranges", 1e-12, || compare(false));
    checks.exact("mpmath in far tails and at extreme shapes", 1e-9, || compare(true));
    univariate::checks(checks);
    multivariate::checks(checks);
}

#[test]
fn every_distribution_passes() -> Result<()> {
    posterity_validate::Suite::new().only("distributions").run()?.assert_passed();
    Ok(())
}
