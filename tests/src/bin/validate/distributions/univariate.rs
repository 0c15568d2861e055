use posterity_core::{ChainRng, Error, Result};
use posterity_distributions::*;
use posterity_math::quadrature::integrate;
use posterity_validate::Checks;
use rand::RngExt;
use rand::distr::Distribution;
use serde::Serialize;
use serde::de::DeserializeOwned;

type Triples = Vec<(String, f64, f64)>;

const LEVELS: [f64; 9] = [0.002, 0.03, 0.15, 0.31, 0.52, 0.7, 0.88, 0.97, 0.999];

fn require(holds: bool, what: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(what.into())) }
}

fn identities<D: Univariate + Serialize + DeserializeOwned>(d: &D) -> Result<Triples> {
    let (mut all, integer) = (Triples::new(), d.bounds().integer);
    let points = LEVELS.iter().map(|&p| d.quantile(p)).collect::<Result<Vec<_>>>()?;
    for (&x, p) in points.iter().zip(LEVELS) {
        if integer {
            require(d.cdf(x - 1.0) < p && p <= d.cdf(x), "the quantile is not the first count")?;
        } else {
            all.push((format!("CDF at quantile {p}"), d.cdf(x), p));
        }
        require(d.ln_density(x) <= d.ln_density(d.mode()) + 1e-12, "the mode is not the highest")?;
    }
    for (&from, &to) in points.iter().zip(&points[1..]) {
        let mass = match integer {
            true => (from as i64 + 1..=to as i64).map(|k| d.density(k as f64)).sum(),
            false => integrate(|x| d.density(x), &[from, to]),
        };
        all.push((format!("mass from {from} to {to}"), mass, d.cdf(to) - d.cdf(from)));
    }

    let Moments { mean, variance, skewness, excess_kurtosis } = d.moments();
    if let (Some(mean), Some(variance)) = (mean, variance.filter(|variance| variance.is_finite())) {
        let standard = [Some(0.0), Some(1.0), skewness, excess_kurtosis.map(|excess| excess + 3.0)];
        for (power, moment) in (1..).zip(standard.into_iter().flatten()) {
            let integral = d.expectation(&|x| ((x - mean) / variance.sqrt()).powi(power));
            all.push((
                format!("standardised moment {power}"),
                (moment - integral) / moment.abs().max(1.0),
                0.0,
            ));
        }
    }
    all.push(("entropy".into(), d.entropy(), d.expectation(&|x| -d.ln_density(x))));

    let ((low, high), even) = (d.highest_density_interval(0.8)?, d.equal_tailed_interval(0.8)?);
    let held = d.cdf(high) - d.cdf(low - f64::from(integer));
    require(
        held > 0.8 - 1e-9 && high - low <= (even.1 - even.0) * (1.0 + 1e-9),
        "a poor interval",
    )?;

    // Long enough for the table of counts, with values that are outside or special.
    let odd = [-1.0, 0.0, 0.5, 1.0, 1e300, f64::INFINITY, f64::NEG_INFINITY];
    let mut values = points.repeat(111);
    values.splice(1..1, odd);
    let mut slice = values.clone();
    d.ln_densities(&values, &mut slice);
    for (&x, &found) in values.iter().zip(&slice).filter(|&(&x, &found)| found != d.ln_density(x)) {
        all.push((format!("slice at {x}"), found, d.ln_density(x)));
    }
    require(d.ln_likelihood(&[f64::NAN; 70]).is_nan() && d.cdf(f64::NAN).is_nan(), "NaN is lost")?;

    let stored: D = serde_json::to_value(d)
        .and_then(serde_json::from_value)
        .map_err(|error| Error::Invalid(error.to_string()))?;
    all.push((
        "after storage".into(),
        stored.ln_likelihood(&points),
        points.iter().map(|&x| d.ln_density(x)).sum(),
    ));
    Ok(all)
}

fn suite<D>(checks: &mut Checks, name: &str, member: Result<D>)
where
    D: Univariate + Distribution<f64> + Serialize + DeserializeOwned + Clone + Send + 'static,
{
    let d = member.expect("the parameters are valid");
    let copy = d.clone();
    checks.exact(&format!("{name}: identities"), 1e-9, move || identities(&copy));
    goodness_of_fit(checks, name, d);
}

/// The share of draws up to each of nine quantiles.
fn goodness_of_fit(
    checks: &mut Checks,
    name: &str,
    d: impl Univariate + Distribution<f64> + Send + 'static,
) {
    let mut cuts: Vec<f64> = LEVELS.iter().flat_map(|&p| d.quantile(p)).collect();
    cuts.retain(|&x| d.survival(x) > 0.0);
    let exact: Vec<_> = cuts.iter().map(|&x| (format!("share up to {x}"), d.cdf(x))).collect();
    checks.means(&format!("{name}: draws"), exact, 100_000, move |rng, values| {
        let x = rng.sample(&d);
        values.iter_mut().zip(&cuts).for_each(|(value, &cut)| *value = f64::from(x <= cut));
        Ok(())
    });
}

/// No neighbour of the fit is more likely, and nor is the member that made the data.
fn fit_is_a_maximum<F, const N: usize>(truth: [f64; N], fit: fn(&[f64]) -> Result<F>) -> Result<()>
where
    F: Family<N> + Univariate + Serialize,
{
    let (mut rng, truth) = (ChainRng::new(1, 0), F::from_parameters(truth)?);
    let data: Vec<f64> = (0..2000).map(|_| truth.draw(&mut rng)).collect();
    let fitted = fit(&data)?;
    let best = fitted.ln_likelihood(&data);
    require(best >= truth.ln_likelihood(&data), "the truth is more likely than the fit")?;
    let fields = serde_json::to_value(&fitted).unwrap_or_default();
    for (k, factor) in (0..N).flat_map(|k| [(k, 0.9999), (k, 1.0001)]) {
        let mut parameters =
            F::PARAMETERS.map(|(name, _)| fields[name].as_f64().unwrap_or(f64::NAN));
        parameters[k] *= factor;
        let near =
            F::from_parameters(parameters).map_or(f64::MIN, |near| near.ln_likelihood(&data));
        require(near <= best + 1e-10, F::PARAMETERS[k].0)?;
    }
    require(fit(&[]).is_err() && fit(&[1.0, f64::NAN]).is_err(), "bad data are fitted")
}

fn divergence<F: Univariate + KullbackLeibler>(
    p: F,
    q: F,
) -> Result<[(&'static str, f64, f64); 1]> {
    Ok([("KL", p.kl_divergence(&q), p.expectation(&|x| p.ln_density(x) - q.ln_density(x)))])
}

pub fn checks(checks: &mut Checks) {
    macro_rules! families {
        ($($family:ident $parameters:tt $(KL $other:tt)? $(fit $fit:expr)?;)*) => {$(
            let name = concat!(stringify!($family), stringify!($parameters));
            suite(checks, name, $family::from_parameters($parameters));
            $(checks.exact(&format!("{name}: divergence"), 1e-9, || {
                divergence($family::from_parameters($parameters)?, $family::from_parameters($other)?)
            });)?
            $(checks.holds(&format!("{name}: fit"), || fit_is_a_maximum::<$family, _>($parameters, $fit));)?
        )*};
    }
    use MaximumLikelihood as Ml;
    families! {
        Normal [1.5, 2.0] KL [0.3, 3.0] fit Ml::fit;
        HalfNormal [2.0] KL [3.0] fit Ml::fit;
        LogNormal [0.5, 0.6] KL [0.1, 1.0] fit Ml::fit;
        StudentT [6.5, 1.0, 2.0] fit Ml::fit;
        StudentT [0.7, 1.0, 2.0] fit Ml::fit;
        HalfStudentT [6.0, 2.0] fit Ml::fit;
        Cauchy [1.0, 2.0] KL [3.0, 0.5] fit Ml::fit;
        HalfCauchy [5.0] KL [1.0] fit Ml::fit;
        Laplace [1.0, 2.0] KL [0.0, 3.0] fit Ml::fit;
        Logistic [1.0, 2.0] fit Ml::fit;
        Uniform [-1.0, 3.0] KL [-2.0, 4.0] fit Ml::fit;
        Exponential [2.5] KL [1.0] fit Ml::fit;
        Gamma [2.5, 3.0] KL [4.0, 1.0] fit Ml::fit;
        Gamma [0.3, 1.0] fit Ml::fit;
        Gamma [3e4, 2.0] KL [2.9e4, 1.9];
        InverseGamma [6.0, 2.0] KL [3.0, 3.0] fit Ml::fit;
        ChiSquared [5.0] KL [2.0] fit Ml::fit;
        Beta [2.5, 4.0] KL [1.0, 7.0] fit Ml::fit;
        Beta [0.5, 0.9] fit Ml::fit;
        Weibull [1.7, 2.0] KL [1.1, 3.0] fit Ml::fit;
        Weibull [40.0, 2.0];
        Pareto [2.0, 6.5] KL [1.5, 3.0] fit Ml::fit;
        Gumbel [1.0, 2.0] KL [0.0, 3.0] fit Ml::fit;
        VonMises [0.5, 0.3] KL [0.5, 2.0];
        VonMises [0.5, 40.0] fit Ml::fit;
        Bernoulli [0.4] KL [0.9] fit Ml::fit;
        BernoulliLogit [-1.2] KL [2.0] fit Ml::fit;
        Binomial [20.0, 0.3] KL [25.0, 0.5] fit |data| Binomial::fit(20.0, data);
        BinomialLogit [900.0, 0.7] KL [900.0, 0.2] fit |data| BinomialLogit::fit(900.0, data);
        BetaBinomial [12.0, 2.0, 3.5] fit |data| BetaBinomial::fit(12.0, data);
        Poisson [3.7] KL [9.0] fit Ml::fit;
        PoissonLog [7.0] KL [6.5] fit Ml::fit;
        NegativeBinomial [5.0, 2.5] fit Ml::fit;
        NegativeBinomialLog [3.0, 0.6] fit Ml::fit;
        Geometric [0.2] KL [0.5] fit Ml::fit;
    }
    let normal = |mean| Normal::new(mean, 1.0);
    suite(checks, "Categorical", Categorical::from_weights(&[1.0, 0.0, 4.0, 2.0]));
    suite(checks, "truncated normal", normal(0.0).and_then(|d| Truncated::new(d, -1.0, 2.0)));
    suite(
        checks,
        "far normal tail",
        normal(0.0).and_then(|d| Truncated::new(d, 50.0, f64::INFINITY)),
    );
    suite(
        checks,
        "narrow Cauchy",
        Cauchy::new(3.0, 1.0).and_then(|d| Truncated::new(d, 0.0, 1e-9)),
    );
    suite(
        checks,
        "positive Poisson",
        Poisson::new(0.1).and_then(|d| Truncated::new(d, 1.0, f64::INFINITY)),
    );
    suite(
        checks,
        "normal mixture",
        normal(0.0).and_then(|d| Mixture::new(&[1.0, 2.0], [d, normal(5.0)?])),
    );
    suite(
        checks,
        "zero-inflated",
        Poisson::new(0.0).and_then(|d| Mixture::new(&[1.0, 2.0], [d, Poisson::new(6.0)?])),
    );
    goodness_of_fit(checks, "Poisson 9e8", Poisson::new(9e8).expect("valid"));
    goodness_of_fit(checks, "Poisson 1e15", Poisson::new(1e15).expect("valid"));
    goodness_of_fit(checks, "Gamma 0.01", Gamma::new(0.01, 1.0).expect("valid"));
    goodness_of_fit(checks, "Binomial 1e13", Binomial::new(1e13, 0.3).expect("valid"));
}
