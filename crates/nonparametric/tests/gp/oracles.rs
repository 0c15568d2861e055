//! Pairs of figures that must agree, for these tests and for `cargo xtask validate`.

use ndarray::{Array2, s};
use posterity_core::rand::RngExt;
use posterity_core::{ChainRng, LogDensity, Result};
use posterity_nonparametric::gp::{Gp, GpFit, Kernel, Mean, Method, Noise, Solution, rbf};
use serde::Deserialize;

/// A name, our value and the right one.
pub type Pairs = Vec<(String, f64, f64)>;

#[derive(Deserialize)]
struct Set {
    x: Vec<Vec<f64>>,
    y: Vec<f64>,
    new: Vec<Vec<f64>>,
    regressions: Vec<Reference>,
    classifier: Reference,
}

#[derive(Deserialize)]
struct Reference {
    kernel: String,
    ln_evidence: f64,
    /// Each one's name, value and gradient.
    hyperparameters: Vec<(String, f64, f64)>,
    mean: Vec<f64>,
    sd: Vec<f64>,
}

fn sets() -> Vec<Set> {
    serde_json::from_str(include_str!("scikit_learn.json")).expect("the reference file")
}

fn matrix(rows: &[Vec<f64>]) -> Array2<f64> {
    Array2::from_shape_fn((rows.len(), rows[0].len()), |(i, j)| rows[i][j])
}

/// Random points in a cube of side 6, and a noisy function of them.
pub fn sample(count: usize, dim: usize, seed: u64) -> (Array2<f64>, Vec<f64>) {
    let rng = &mut ChainRng::new(seed, 0);
    let x = Array2::from_shape_simple_fn((count, dim), || rng.random_range(-3.0..3.0));
    let y = x.rows().into_iter().map(|row| f64::sin(2.0 * row[0]) + rng.random_range(-0.2..0.2));
    let y = y.collect();
    (x, y)
}

pub fn regression_by_scikit_learn() -> Result<Pairs> {
    let mut pairs = Pairs::new();
    for set in sets() {
        let (x, new) = (matrix(&set.x), matrix(&set.new));
        for (case, method) in
            set.regressions.iter().flat_map(|c| [(c, Method::Exact), (c, Method::Dense)])
        {
            let label = format!("{} of {} inputs, {method:?}", case.kernel, x.ncols());
            let mut push = |name: &str, ours, theirs| {
                pairs.push((format!("{name} for {label}"), ours, theirs))
            };
            let gp = Gp::new(case.kernel.parse::<Kernel>()?).mean(Mean::Zero).method(method);
            let mut evidence = gp.evidence(&x, &set.y)?;
            let find =
                |name: String| case.hyperparameters.iter().find(|h| h.0 == name).expect(&name);
            let known: Vec<_> =
                evidence.outputs().into_iter().map(|column| find(column.name)).collect();
            assert_eq!(known.len(), case.hyperparameters.len());
            let (values, point): (Vec<f64>, Vec<f64>) =
                known.iter().map(|h| (h.1, h.1.ln())).unzip();
            let mut gradient = point.clone();
            push(
                "the evidence",
                evidence.ln_evidence_and_gradient(&point, &mut gradient)?,
                case.ln_evidence,
            );
            known.iter().zip(gradient).for_each(|(h, slope)| push(&h.0, slope, h.2));
            for (i, at) in evidence.fit_at(&values)?.predict(&new)?.into_iter().enumerate() {
                push("a mean", at.mean, case.mean[i]);
                push("an sd", at.observation_sd, case.sd[i]);
            }
        }
    }
    Ok(pairs)
}

pub fn classification_by_scikit_learn() -> Result<Pairs> {
    let mut pairs = Pairs::new();
    for Set { x, y, new, classifier: case, .. } in sets() {
        let values: Vec<f64> = case.hyperparameters.iter().map(|h| h.1).collect();
        let labels: Vec<bool> = y.iter().map(|&y| y > 0.0).collect();
        let gp = Gp::new(rbf().variance(values[0]).lengths(values[1..].iter().copied()));
        let fit = gp.classify(&matrix(&x), &labels)?;
        pairs.push(("the evidence".into(), fit.ln_evidence(), case.ln_evidence));
        for (i, at) in fit.predict(&matrix(&new))?.into_iter().enumerate() {
            pairs.push(("a mean".into(), at.latent_mean, case.mean[i]));
            pairs.push(("an sd".into(), at.latent_sd, case.sd[i]));
        }
    }
    Ok(pairs)
}

/// The evidence, and all that is predicted at `new` and of the data.
pub fn figures(fit: &GpFit, new: &Array2<f64>) -> Result<Vec<(&'static str, f64)>> {
    let mut figures = vec![("the evidence", fit.ln_evidence())];
    for (at, names) in (fit.predict(new)?.into_iter().map(|at| (at, ["a mean", "an sd"]))).chain(
        fit.leave_one_out()?.into_iter().map(|at| (at, ["a left-out mean", "a left-out sd"])),
    ) {
        // Figures near zero have no relative error to speak of.
        figures.extend(names.into_iter().zip([at.mean + 10.0, at.latent_sd]));
    }
    figures.extend(fit.covariance(new)?.iter().map(|entry| ("a covariance", entry + 1.0)));
    Ok(figures)
}

pub fn paired(label: &str, ours: Vec<(&str, f64)>, right: Vec<(&str, f64)>) -> Pairs {
    assert_eq!(ours.len(), right.len());
    ours.into_iter().zip(right).map(|(a, b)| (format!("{} for {label}", a.0), a.1, b.1)).collect()
}

/// `method` against the dense one, gradient included, with unequal noise and with learnt noise.
fn against_dense(kernel: &str, method: Method, (x, y): &(Array2<f64>, Vec<f64>)) -> Result<Pairs> {
    let mut new = sample(7, x.ncols(), 9).0 * 1.3;
    new.row_mut(0).assign(&x.row(3));
    let sds = (0..y.len()).map(|i| 0.1 + 0.1 * (i % 4) as f64).collect();
    let mut pairs = Pairs::new();
    for noise in [Noise::SdPerPoint(sds), Noise::Learnt] {
        let all = |method: Method| -> Result<_> {
            let is_dense = method == Method::Dense;
            let gp = Gp::new(kernel.parse::<Kernel>()?).noise(noise.clone()).method(method);
            let mut evidence = gp.evidence(x, y)?;
            let values: Vec<f64> = (0..evidence.dim()).map(|i| 0.4 + 0.17 * i as f64).collect();
            let (point, mut gradient): (Vec<f64>, _) =
                (values.iter().map(|x| x.ln()).collect(), values.clone());
            evidence.ln_evidence_and_gradient(&point, &mut gradient)?;
            let fit = evidence.fit_at(&values)?;
            assert_eq!(fit.solution() == Solution::Dense, is_dense);
            let mut figures = figures(&fit, &new)?;
            figures.extend(gradient.into_iter().map(|slope| ("a gradient", slope)));
            Ok(figures)
        };
        pairs.extend(paired(kernel, all(method.clone())?, all(Method::Dense)?));
    }
    Ok(pairs)
}

pub fn state_space_by_dense() -> Result<Pairs> {
    let mut data = sample(300, 1, 1);
    data.0[[5, 0]] = data.0[[200, 0]];
    let sums = [
        "matern12 + matern12",
        "matern32 + matern32",
        "matern52 + matern32",
        "matern52 + matern52 + constant",
    ];
    let kernels = ["matern12", "matern32", "matern52", "matern52 + matern32 + matern52 + matern32"];
    let all =
        kernels.into_iter().chain(sums).map(|kernel| against_dense(kernel, Method::Exact, &data));
    Ok(all.collect::<Result<Vec<_>>>()?.concat())
}

pub fn inducing_by_dense() -> Result<Pairs> {
    let data = sample(270, 3, 2);
    let all = ["matern32", "rbf * periodic + linear"]
        .map(|kernel| against_dense(kernel, Method::InducingAt(data.0.clone()), &data));
    Ok(all.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

pub fn batch_by_single_points() -> Result<Pairs> {
    let ((x, y), new, mut pairs) = (sample(60, 1, 3), sample(300, 1, 4).0, Pairs::new());
    for method in [Method::Exact, Method::Dense, Method::Inducing(15)] {
        let kernel: Kernel = "matern52(variance=1, length=0.8)".parse()?;
        let fit = Gp::new(kernel).noise(Noise::Sd(0.2)).method(method.clone()).fit(&x, &y)?;
        for (i, batch) in fit.predict(&new)?.into_iter().enumerate() {
            let single = fit.predict(&new.slice(s![i..=i, ..]))?[0];
            pairs.push((format!("a mean by {method:?}"), batch.mean, single.mean));
            pairs.push((format!("an sd by {method:?}"), batch.latent_sd, single.latent_sd));
        }
    }
    Ok(pairs)
}
