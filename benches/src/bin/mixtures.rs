//! Gaussian mixtures beside scikit-learn's, on one thread: one iteration, and a whole fit.

use ndarray::Array2;
use posterity_benches::{
    Case, Group, Python, Result, Suite, cpu_seconds, median, seconds_per_call,
};
use posterity_core::ChainRng;
use posterity_variational::mixture::{Covariance, Mixture, em, variational};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::json;

const COMPONENTS: usize = 10;

/// Unit normal clusters whose centres are typically `gap` apart.
fn clusters(rows: usize, dim: usize, count: usize, gap: f64) -> Array2<f64> {
    let mut rng = ChainRng::new(1, 0);
    let mut normal = || rng.sample::<f64, _>(StandardNormal);
    let centres =
        Array2::from_shape_simple_fn((count, dim), || normal() * gap / (2.0 * dim as f64).sqrt());
    Array2::from_shape_fn((rows, dim), |(i, j)| centres[[i % count, j]] + normal())
}

/// scikit-learn's seconds for `job`, and how many components it left in use.
fn peer(python: &Python, data: &Array2<f64>, kind: &str, job: &str) -> Result<(f64, usize)> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, data.iter().flat_map(|x| x.to_ne_bytes()).collect::<Vec<_>>())?;
    let request = json!({ "path": file.path(), "columns": data.ncols(), "components": COMPONENTS, "kind": kind, "job": job });
    python.call("gaussian_mixture.py", &request)
}

/// The difference that more iterations make, from one start.
fn iteration(data: &Array2<f64>, covariance: Option<Covariance>) -> Result<f64> {
    let start: Vec<usize> = (0..data.nrows()).map(|i| i % COMPONENTS).collect();
    let fit = |iterations| match covariance {
        Some(covariance) => {
            let fitting = em(data.view(), COMPONENTS).covariance(covariance);
            fitting.start_from(&start).threads(1).tolerance(1e-300).max_iterations(iterations).run()
        }
        None => {
            let fitting = variational(data.view(), COMPONENTS).without_merging();
            fitting.start_from(&start).threads(1).tolerance(1e-300).max_iterations(iterations).run()
        }
    };
    let more = fit(11)?.trace().len() - 1;
    // Wide data reach a fixed point at once, which leaves a small difference of two noisy times.
    let difference = |_| seconds_per_call(|| fit(11)) - seconds_per_call(|| fit(1));
    Ok(median((0..if more < 5 { 9 } else { 1 }).map(difference)) / more as f64)
}

fn in_use(fit: &Mixture) -> usize {
    fit.weights().iter().filter(|&&weight| weight > 0.01).count()
}

fn main() -> Result {
    let python = Python::with("scikit-learn", &["scikit-learn==1.10.*"])?;
    let mut suite = Suite::start();
    let both = [("full", Some(Covariance::Full)), ("variational", None)];
    let others = [
        ("tied", Covariance::Tied),
        ("diag", Covariance::Diagonal),
        ("spherical", Covariance::Spherical),
    ];
    let mut cases = Vec::new();
    for size in [(100_000, 8), (1000, 2), (20_000, 64)] {
        cases.extend(both.map(|kind| (size, kind, Group::Headline)));
    }
    cases.extend(
        others.map(|(name, covariance)| ((100_000, 8), (name, Some(covariance)), Group::Untuned)),
    );
    cases.extend(
        [(200, 4), (300_000, 1), (5000, 21), (3000, 200)]
            .map(|size| (size, both[0], Group::Untuned)),
    );
    for ((rows, dim), (kind, covariance), group) in cases {
        suite.case(&format!("{kind}, {rows} × {dim}"), group, || {
            let data = clusters(rows, dim, COMPONENTS, 3.0);
            let (theirs, _) = peer(&python, &data, kind, "iteration")?;
            Ok(Case::cost("ms/iteration", 1e3 * iteration(&data, covariance)?)
                .peer("scikit-learn", 1e3 * theirs))
        })?;
    }
    for (rows, dim) in [(10_000, 2), (10_000, 8)] {
        suite.case(&format!("whole variational fit, {rows} × {dim}"), Group::Untuned, || {
            let data = clusters(rows, dim, 5, 10.0);
            let fit = || variational(data.view(), COMPONENTS).restarts(1).threads(1).run();
            let (theirs, used) = peer(&python, &data, "variational", "fit")?;
            let case =
                Case::cost("ms", 1e3 * seconds_per_call(fit)).peer("scikit-learn", 1e3 * theirs);
            Ok(case.note(format!("of 5 clusters it finds {used}, and we {}", in_use(&fit()?))))
        })?;
    }
    suite.case("minibatches, 1000000 × 8", Group::Reference, || {
        let data = clusters(1_000_000, 8, 5, 4.0);
        let fitting = || variational(data.view(), COMPONENTS).restarts(1).threads(1);
        let (fit, seconds) = cpu_seconds(|| fitting().minibatches(4096).run());
        let (full, full_seconds) = cpu_seconds(|| fitting().run());
        let (fit, full) = (fit?, full?);
        let note = format!(
            "{} and {} clusters; ELBO {:+.1}",
            in_use(&fit),
            in_use(&full),
            fit.objective() - full.objective()
        );
        Ok(Case::cost("ms", 1e3 * seconds).peer("full passes", 1e3 * full_seconds).note(note))
    })?;
    suite.finish()
}
