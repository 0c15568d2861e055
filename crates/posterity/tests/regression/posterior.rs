//! Regressions against closed forms and quadrature, and under changes that must not matter.

use posterity::Fit;
use posterity::core::{ChainRng, LogDensity, Split, check_gradient};
use posterity::diagnostics::Row;
use posterity::regression::{Design, Family, Formula, Prior, Regression, Table};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::assert_refused;

fn regression(
    formula: &str,
    table: &Table,
    family: Family,
    priors: &[&str],
) -> posterity::Result<Regression> {
    let priors: Vec<Prior> = priors.iter().map(|text| text.parse()).collect::<Result<_, _>>()?;
    Regression::new(Design::new(&Formula::with_columns(formula, table)?, table, family)?, &priors)
}

fn fit(regression: &Regression) -> Fit {
    posterity::fit(regression).threads(1).draws(4000).run().unwrap()
}

#[track_caller]
fn assert_moments(row: &Row, mean: f64, sd: f64) {
    assert!((row.mean - mean).abs() < 4.0 * row.mcse_mean.unwrap(), "{row:?} against mean {mean}");
    assert!((row.sd - sd).abs() < 4.0 * row.mcse_sd.unwrap(), "{row:?} against sd {sd}");
}

/// The mean and sd of `exp(ln_density)` between `low` and `high`.
fn quadrature(low: f64, high: f64, ln_density: impl Fn(f64) -> f64) -> (f64, f64) {
    let step = (high - low) / 20_000.0;
    let points = (0..20_000).map(|i| low + (f64::from(i) + 0.5) * step);
    let [total, first, second] = [0, 1, 2]
        .map(|power| points.clone().map(|x| x.powi(power) * ln_density(x).exp()).sum::<f64>());
    (first / total, (second / total - (first / total).powi(2)).sqrt())
}

const LONGLEY: &str = include_str!("../../../../docs/data/longley.csv");

#[test]
fn collinear_columns_under_flat_priors_give_the_certified_estimates() {
    // NIST's estimates and standard errors. With a flat prior on sigma, t has 8 degrees of freedom
    // and the variance is 9/6 of the squared standard error.
    let certified = [
        ("Intercept", -3_482_258.634_60, 890_420.383_6),
        ("GNP", -0.035_819_179_292_6, 0.033_491_007_8),
        ("YEAR", 1_829.151_464_61, 455.478_499),
    ];
    let table: Table = LONGLEY.parse().unwrap();
    let flat: Vec<String> =
        ["Intercept", "sigma", "GNPDEFL", "GNP", "UNEMP", "ARMED", "POP", "YEAR"]
            .map(|term| format!("{term}=flat"))
            .into();
    let flat: Vec<&str> = flat.iter().map(String::as_str).collect();
    let exact = fit(&regression("TOTEMP ~ .", &table, Family::Gaussian, &flat).unwrap());
    let by_default = fit(&regression("TOTEMP ~ .", &table, Family::Gaussian, &[]).unwrap());
    for (name, estimate, error) in certified {
        assert_moments(exact.summary().get(name).unwrap(), estimate, error * 1.5f64.sqrt());
        assert!((by_default.summary().get(name).unwrap().mean - estimate).abs() < 0.05 * error);
    }
}

#[test]
fn each_kind_of_prior_on_a_coefficient_gives_its_exact_posterior() {
    let table: Table = "y,x\n3,20\n1,10\n4,30\n9,40".parse().unwrap();
    let ln_likelihood = |b: f64| {
        [(3.0, 20.0), (1.0, 10.0), (4.0, 30.0), (9.0, 40.0)]
            .iter()
            .map(|(y, x)| y * b * x - (b * x).exp())
            .sum::<f64>()
    };
    type Case = (&'static str, f64, f64, fn(f64) -> f64);
    let cases: [Case; 6] = [
        ("x=normal(0.03, 0.01)", -0.1, 0.1, |b| -0.5 * ((b - 0.03) / 0.01).powi(2)),
        ("x=student-t(3, 0.02, 5e-3)", -0.1, 0.1, |b| {
            -2.0 * (((b - 0.02) / 0.005).powi(2) / 3.0).ln_1p()
        }),
        ("x=uniform(-1, 0.05)", -0.1, 0.05, |_| 0.0),
        ("x=exponential(100)", 0.0, 0.1, |b| -100.0 * b),
        ("x=Gamma(4, 200)", 0.0, 0.1, |b| 3.0 * b.ln() - 200.0 * b),
        ("x=lognormal(-4, 0.3)", 0.0, 0.1, |b| -b.ln() - 0.5 * ((b.ln() + 4.0) / 0.3).powi(2)),
    ];
    for (prior, low, high, ln_prior) in cases {
        let (mean, sd) = quadrature(low, high, |b| ln_likelihood(b) + ln_prior(b));
        let fit = fit(&regression("y ~ 0 + x", &table, Family::Poisson, &[prior]).unwrap());
        assert_moments(fit.summary().get("x").unwrap(), mean, sd);
    }
}

#[test]
fn a_normal_prior_on_sigma_is_cut_at_zero() {
    let table: Table = "y\n120\n340\n95".parse().unwrap();
    let target =
        regression("y ~ 1", &table, Family::Gaussian, &["Intercept=flat", "sigma=normal(30, 100)"])
            .unwrap();
    // The sum of squares about the mean is 36,350.
    let (mean, sd) = quadrature(0.0, 1000.0, |s| {
        -2.0 * s.ln() - 18_175.0 / (s * s) - 0.5 * ((s - 30.0) / 100.0).powi(2)
    });
    assert_moments(fit(&target).summary().get("sigma").unwrap(), mean, sd);
}

#[test]
fn the_density_integrates_to_the_evidence_on_the_scale_of_the_data() {
    let table: Table = "y\n120\n340\n95".parse().unwrap();
    let mut target = regression(
        "y ~ 1",
        &table,
        Family::Gaussian,
        &["Intercept=normal(100, 50)", "sigma=uniform(79.999, 80.001)"],
    )
    .unwrap();
    // Normal with mean 100 and covariance 80² I + 50² J.
    let (squares, sum) = (20f64.powi(2) + 240f64.powi(2) + 25.0, 255f64);
    let exact = -0.5
        * ((squares - sum * sum * 2500.0 / 13_900.0) / 6400.0
            + (6400f64.powi(2) * 13_900.0).ln()
            + 3.0 * std::f64::consts::TAU.ln());
    let grid = |half: f64| (0..200).map(move |i| half * ((f64::from(i) + 0.5) / 100.0 - 1.0));
    let total: f64 = grid(5.0)
        .flat_map(|a| grid(20.0).map(move |b| [a, b]))
        .map(|x| target.ln_density(&x).unwrap().exp())
        .sum();
    assert!(((total * 0.05 * 0.2).ln() - exact).abs() < 1e-6);
}

/// Columns `y`, `count`, `x`, `z`, `f`, `g` and `h`, the last nested in `g`.
fn simulate(seed: u64) -> Vec<(&'static str, Vec<f64>)> {
    let mut rng = ChainRng::new(seed, 0);
    let mut noise = || -> Vec<f64> {
        (0..120).map(|_| (0..3).map(|_| rng.random_range(-1.0..1.0)).sum()).collect()
    };
    let (x, z, e, u) = (noise(), noise(), noise(), noise());
    let y: Vec<f64> = (0..120)
        .map(|i| {
            x[i] - 0.5 * x[i] * z[i] + u[i % 12] + u[20 + i % 12] * x[i] + u[40 + i % 24] + e[i]
        })
        .collect();
    let cycle = |length: u8| (0..120).map(|i| f64::from(i % length)).collect();
    let count = y.iter().map(|y| (0.4 * y).exp().round()).collect();
    vec![
        ("y", y),
        ("count", count),
        ("x", x),
        ("z", z),
        ("f", cycle(5)),
        ("g", cycle(12)),
        ("h", cycle(24)),
    ]
}

fn table_of(columns: &[(&str, Vec<f64>)]) -> Table {
    columns.iter().fold(Table::new(), |table, (name, values)| {
        table.with_numbers(name, values.clone()).unwrap()
    })
}

const FORMULAS: [(&str, Family); 3] = [
    ("y ~ x * z + factor(f) + (1 + x | g) + (1 | h)", Family::Gaussian),
    ("y ~ x * z + (1 | g) + (1 | f)", Family::Student),
    ("count ~ x * z + (1 + x | g)", Family::NegativeBinomial),
];

/// The density and the named values at one point, which is the same point whatever the units.
fn probe(
    formula: &str,
    columns: &[(&str, Vec<f64>)],
    family: Family,
) -> (f64, impl Fn(&str) -> f64 + use<>) {
    let mut target = regression(formula, &table_of(columns), family, &[]).unwrap();
    let x = target.starting_point(&mut ChainRng::new(5, 0)).unwrap();
    let mut row = vec![0.0; target.names().len()];
    target.constrain(&x, &mut row).unwrap();
    let ln_density = target.ln_density(&x).unwrap();
    (ln_density, move |name: &str| {
        row[target.names().iter().position(|other| other == name).unwrap()]
    })
}

#[track_caller]
fn assert_close(a: f64, b: f64) {
    assert!((a - b).abs() <= 1e-7 * b.abs(), "{a} against {b}");
}

#[test]
fn units_origins_and_order_change_the_posterior_only_as_they_should() {
    for (seed, (formula, family)) in (0..12).zip(FORMULAS.into_iter().cycle()) {
        let (mut rng, plain) = (ChainRng::new(seed, 1), simulate(seed));
        let mut unit = || 10f64.powf(rng.random_range(-40.0..40.0));
        let (x_unit, y_unit, origin) =
            (unit(), if family == Family::NegativeBinomial { 1.0 } else { unit() }, 2000.0);
        let mut order: Vec<usize> = (0..120).collect();
        order.shuffle(&mut rng);
        let change = |name: &str, value: f64| match name {
            "x" => (value + origin) * x_unit,
            "y" => (value - 1e4) * y_unit,
            _ => value,
        };
        let changed: Vec<_> = plain
            .iter()
            .rev()
            .map(|(name, values)| {
                (*name, order.iter().map(|&row| change(name, values[row])).collect())
            })
            .collect();

        let ((density, before), (new_density, after)) =
            (probe(formula, &plain, family), probe(formula, &changed, family));
        assert_close(new_density + 120.0 * y_unit.ln(), density);
        assert_close(after("x") * x_unit / y_unit, before("x"));
        assert_close(after("x:z") * x_unit / y_unit, before("x:z"));
        assert_close(after("z") / y_unit, before("z") - origin * before("x:z"));
        if formula.contains("1 + x") {
            assert_close(after("sd(x|g)") * x_unit / y_unit, before("sd(x|g)"));
            assert_close(
                after("Intercept|g[3]") / y_unit,
                before("Intercept|g[3]") - origin * before("x|g[3]"),
            );
        }
    }
}

#[test]
fn the_reported_variables_give_the_likelihood_that_was_sampled() {
    let table = table_of(&simulate(1));
    let others = [
        ("count ~ 0 + x + offset(z) + (x || g) + (1 | h)", Family::Poisson),
        ("count / I(count + 2) ~ z + (x + z | g)", Family::Binomial),
        ("y ~ 0 + (1 | g / f)", Family::Gaussian),
    ];
    for (formula, family) in FORMULAS.into_iter().chain(others) {
        let priors: &[&str] =
            if formula.contains("* z") { &["z=half_normal(1)", "x=cauchy(1, 2)"] } else { &[] };
        let mut target = regression(formula, &table, family, priors).unwrap();
        let x = target.starting_point(&mut ChainRng::new(1, 0)).unwrap();
        check_gradient(&mut target, &x).unwrap();
        let mut row = posterity::ndarray::Array3::zeros((1, 1, target.names().len()));
        target.constrain(&x, row.as_slice_mut().unwrap()).unwrap();
        let draws =
            posterity::Draws::new(target.outputs(), row, posterity::core::Origin::Exact).unwrap();
        let all = target.with_ln_likelihoods(&draws).unwrap();
        assert_close(
            all.values().iter().skip(target.names().len()).sum(),
            target.ln_likelihood(&x).unwrap(),
        );
    }
}

#[test]
fn a_new_group_is_drawn_from_the_population() {
    let target =
        regression("y ~ x + (1 + x | g)", &table_of(&simulate(2)), Family::Gaussian, &[]).unwrap();
    let fit = fit(&target);
    let new: Table = "g,x\n3,2\nunseen,2\n3,NA".parse().unwrap();
    let predictions = target.predict(fit.draws(), &new, 1).unwrap();

    let get = |name: &str| fit.draws().get(name).unwrap().to_owned();
    let (population, noise) =
        (get("Intercept") + get("x") * 2.0, get("sigma").pow2().mean().unwrap());
    let known = &population + get("Intercept|g[3]") + get("x|g[3]") * 2.0;
    let (a, b) = (get("sd(Intercept|g)"), get("sd(x|g)") * 2.0);
    let between = (a.pow2() + b.pow2() + a * b * get("cor(Intercept,x|g)") * 2.0).mean().unwrap();
    for (prediction, (centre, extra)) in
        predictions.iter().zip([(known, 0.0), (population, between)])
    {
        let sd = (centre.var(0.0) + noise + extra).sqrt();
        assert!((prediction.mean - centre.mean().unwrap()).abs() < 4.0 * sd / 16_000f64.sqrt());
        assert!(
            (prediction.sd / sd - 1.0).abs() < 0.03
                && ((prediction.q95 - prediction.q5) / (3.29 * sd) - 1.0).abs() < 0.05
        );
    }
    assert!(predictions[2].mean.is_nan());
}

#[test]
fn dependent_columns_are_named_and_their_sum_is_still_estimated() {
    let target =
        regression("y ~ x + I(2 * x)", &table_of(&simulate(3)), Family::Gaussian, &[]).unwrap();
    assert!(target.warnings()[0].contains("I(2*x)"));
    let (both, alone) = (
        fit(&target),
        fit(&regression("y ~ x", &table_of(&simulate(3)), Family::Gaussian, &[]).unwrap()),
    );
    let sum = &both.draws().get("x").unwrap() + &both.draws().get("I(2*x)").unwrap() * 2.0;
    let alone = alone.summary().get("x").unwrap();
    assert!((sum.mean().unwrap() - alone.mean).abs() < 0.05 * alone.sd);
    assert!(both.summary().get("x").unwrap().sd > 10.0 * alone.sd);
}

#[test]
fn impossible_requests_name_their_cause() {
    let table: Table = "y,x,sigma,same\n3,1,2,5\n5,2,1,5\n7,3,7,5\n9,4,1,5".parse().unwrap();
    let build = |formula, priors: &[&str]| regression(formula, &table, Family::Gaussian, priors);
    assert_refused(build("y ~ x", &[]), &["exactly"]);
    assert_refused(build("same ~ x", &[]), &["`same`", "every row"]);
    assert_refused(build("y ~ same", &[]), &["`same`", "every row"]);
    assert_refused(build("y ~ sigma", &[]), &["I(sigma)"]);
    assert_refused(build("y ~ 1", &["Intercpt=normal(0, 1)"]), &["did you mean `Intercept`"]);
    assert_refused(build("y ~ 1", &["Intercept=normal(0, -1)"]), &["sd", "-1"]);
    assert_refused(build("y ~ 1", &["Intercept=normal(0)"]), &["normal(mean, sd)"]);
    assert_refused(build("y ~ 1", &["sigma=lkj(2)"]), &["correlations"]);
    assert_refused(build("y ~ 1", &["sigma=flat", "sigma=flat"]), &["twice"]);
}

#[test]
fn many_crossed_levels_give_the_intercept_of_a_balanced_design_quickly() {
    // Each level of a factor has as many rows as the others, so the intercept's estimate is the mean.
    let mut rng = ChainRng::new(1, 0);
    let y: Vec<f64> = (0..3000).map(|_| rng.random_range(0.0..4.0)).collect();
    let table = Table::new().with_numbers("y", y.clone()).unwrap();
    let table = table.with_numbers("a", (0..3000).map(|i| f64::from(i % 150))).unwrap();
    let table = table.with_numbers("b", (0..3000).map(|i| f64::from(i / 30))).unwrap();
    let known = ["Intercept=flat", "sigma=uniform(0.9999, 1.0001)", "sd=uniform(1.9999, 2.0001)"];
    let target = regression("y ~ (1 | a) + (1 | b)", &table, Family::Gaussian, &known).unwrap();
    let fit = posterity::fit(&target).threads(1).chains(2).draws(1000).run_unchecked().unwrap();
    let intercept = fit.summary().get("Intercept").unwrap();
    assert_moments(
        intercept,
        y.iter().sum::<f64>() / 3000.0,
        f64::sqrt(4.0 / 150.0 + 4.0 / 100.0 + 1.0 / 3000.0),
    );
    assert!(intercept.ess().unwrap() > 800.0, "{intercept:?}");
    // The data say nothing of the mean of a factor's effects, so it keeps its prior.
    let effects = (0..100).map(|level| fit.draws().get(&format!("Intercept|b[{level}]")).unwrap());
    let means = effects
        .fold(posterity::ndarray::Array2::zeros((2, 1000)), |sum, effect| sum + effect)
        / 100.0;
    let means: posterity::ndarray::Array2<f64> = means;
    assert!(means.mean().unwrap().abs() < 0.03 && (means.std(1.0) / 0.2 - 1.0).abs() < 0.1);
}
