//! Geweke's test of each sampler of `posterity-nonparametric`, with all that can be learnt learnt.

use ndarray::{Array2, array};
use posterity_conjugate::{BetaBernoulli, NormalGamma, NormalInverseWishart};
use posterity_core::{ChainRng, DrawParameter, LearnPrior, Result, Sampler};
use posterity_distributions::{self as d, Univariate};
use posterity_nonparametric::*;
use posterity_validate::{Checks, Method, enrol};
use rand::RngExt;

enrol! { Method::new("collapsed-mixture", |checks| conjugate(checks, &Collapsed::default())) }
enrol! { Method::new("slice-mixture", |checks| conjugate(checks, &Slice { threads: 1, ..Slice::default() })) }
enrol! { Method::new("auxiliary-mixture", auxiliary) }
enrol! { Method::new("latent-features", latent_features) }

const ROWS: usize = 10;
const STEPS: usize = 16_000;

fn valid<T>(settings: Result<T>) -> T {
    settings.expect("valid settings")
}

/// The rows of `point`, each drawn by `observe` from its cluster's parameter.
fn simulate<F: DrawParameter, O>(
    point: &MixturePoint<F>,
    rng: &mut ChainRng,
    observe: impl Fn(&F::Parameter, &mut ChainRng) -> O,
) -> Result<Vec<O>> {
    let (family, last) = (point.family(), point.labels().iter().copied().max().unwrap_or(0));
    let parameters = (0..=last).map(|_| family.draw_parameter(&family.empty(), rng));
    let parameters = parameters.collect::<Result<Vec<_>>>()?;
    Ok(point.labels().iter().map(|&k| observe(&parameters[k as usize], rng)).collect())
}

fn learning<'a, F>(
    family: F,
    process: ChineseRestaurant,
    rows: impl IntoIterator<Item = &'a F::Obs>,
) -> Result<Mixture<F>>
where
    F: Family + LearnPrior<Obs: 'a>,
{
    let mixture = Mixture::new(family, process, rows)?.learn_prior()?;
    match process.components() {
        Some(_) => Ok(mixture),
        None => mixture.learn_concentration(d::Gamma::new(2.0, 2.0)?),
    }
}

fn conjugate<S>(checks: &mut Checks, sampler: &S)
where
    S: Sampler<Mixture<NormalInverseWishart>>
        + Sampler<Mixture<NormalGamma>>
        + Sampler<Mixture<BetaBernoulli>>,
    S: Clone + Send + 'static,
{
    let prior =
        d::NormalInverseWishart::new([1.0, -2.0], 0.5, 5.0, array![[2.0, 0.5], [0.5, 1.0]].view());
    let family = NormalInverseWishart::new(valid(prior));
    let target =
        valid(learning(family, valid(ChineseRestaurant::new(1.0)), [0.0; 2 * ROWS].chunks(2)));
    checks.geweke(
        "Geweke: Dirichlet process of normal vectors",
        target,
        sampler.clone(),
        STEPS,
        |target, rng| target.draw_prior(rng),
        |target, point, rng| {
            let rows = simulate(point, rng, |normal, rng| rng.sample(normal))?;
            *target = target.with_data(rows.iter().map(Vec::as_slice))?;
            Ok(vec![rows[0][0], (rows[0][1] - rows[ROWS - 1][1]).abs().ln()])
        },
    );

    let family = NormalGamma::new(valid(d::NormalGamma::new(0.0, 0.3, 3.0, 2.0)));
    let target =
        valid(learning(family, valid(ChineseRestaurant::pitman_yor(1.0, 0.15)), &[0.0; ROWS]));
    checks.geweke(
        "Geweke: Pitman-Yor process of normals",
        target,
        sampler.clone(),
        STEPS,
        |target, rng| target.draw_prior(rng),
        |target, point, rng| {
            let rows = simulate(point, rng, |normal, rng| rng.sample(normal))?;
            *target = target.with_data(&rows)?;
            Ok(vec![rows[0], (rows[0] - rows[ROWS - 1]).abs().ln()])
        },
    );

    let target = valid(learning(
        BetaBernoulli::flat(),
        valid(ChineseRestaurant::finite(3, 0.8)),
        &[true; ROWS],
    ));
    checks.geweke(
        "Geweke: finite mixture of coins",
        target,
        sampler.clone(),
        STEPS,
        |target, rng| target.draw_prior(rng),
        |target, point, rng| {
            let rows = simulate(point, rng, |&chance, rng| rng.random_bool(chance))?;
            *target = target.with_data(&rows)?;
            Ok(vec![f64::from(rows[0]), f64::from(rows[0] == rows[ROWS - 1])])
        },
    );
}

/// Laplace noise about a normal location, which is not conjugate.
#[derive(Clone)]
struct Peaked;

impl Component for Peaked {
    type Obs = f64;
    type Parameter = f64;

    fn draw_prior(&self, rng: &mut ChainRng) -> f64 {
        self.propose(&0.0, 3.0, rng)
    }

    fn ln_prior(&self, location: &f64) -> f64 {
        valid(d::Normal::new(0.0, 3.0)).ln_density(*location)
    }

    fn ln_likelihood(&self, location: &f64, obs: &f64) -> f64 {
        -(obs - location).abs()
    }

    fn propose(&self, from: &f64, size: f64, rng: &mut ChainRng) -> f64 {
        rng.sample(valid(d::Normal::new(*from, size)))
    }
}

fn auxiliary(checks: &mut Checks) {
    let model = |rows: &[f64]| {
        GeneralMixture::new(Peaked, ChineseRestaurant::pitman_yor(1.0, 0.2)?, rows)?
            .learn_concentration(d::Gamma::new(2.0, 2.0)?)
    };
    checks.geweke(
        "Geweke",
        valid(model(&[0.0; ROWS])),
        Auxiliary::default(),
        3 * STEPS,
        |target, rng| target.draw_prior(rng),
        move |target, point, rng| {
            let noise = d::Laplace::new(0.0, 1.0)?;
            let rows: Vec<f64> = point
                .labels()
                .iter()
                .map(|&k| point.parameters()[k as usize] + rng.sample(noise))
                .collect();
            *target = model(&rows)?;
            Ok(vec![rows[0], (rows[0] - rows[ROWS - 1]).abs()])
        },
    );
}

fn latent_features(checks: &mut Checks) {
    let mut gaps = Array2::zeros((6, 3));
    (gaps[[0, 1]], gaps[[4, 0]], gaps[[4, 2]]) = (f64::NAN, f64::NAN, f64::NAN);
    let priors = FeaturePriors {
        noise_variance: valid(d::InverseGamma::new(3.0, 2.0)),
        weight_ratio: valid(d::LogNormal::new(0.5, 1.0)),
        ..FeaturePriors::default()
    };
    let model = valid(LatentFeatures::with_priors(gaps.view(), priors));
    checks.geweke(
        "Geweke, with missing values",
        model,
        FeatureGibbs::default(),
        2 * STEPS,
        |model, rng| model.draw_prior(rng),
        |model, point, rng| {
            let values = model.simulate(point, rng)?;
            Ok(vec![values[[0, 0]], (values[[1, 1]] - values[[5, 1]]).abs()])
        },
    );
}
