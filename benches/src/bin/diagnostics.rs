//! Summaries and leave-one-out cross-validation beside ArviZ, on one thread.

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};

use posterity::Draws;
use posterity::core::{ChainRng, Column, Origin};
use posterity::diagnostics::{Elpd, Summary};
use posterity::ndarray::Array3;
use posterity_benches::{Case, Group, Python, Result, Suite, cpu_seconds, median};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::json;

type Shape = (usize, usize, usize);

/// A job, and what is made of each stationary normal draw.
#[derive(Clone, Copy)]
enum Job {
    Summary(fn(f64) -> f64),
    Loo,
}

fn draws(job: Job, shape: Shape, correlation: f64) -> Result<Draws> {
    let (mut rng, mut states) = (ChainRng::new(1, 0), vec![0.0; shape.2]);
    let values = Array3::from_shape_fn(shape, |(_, draw, k)| {
        let kept = if draw == 0 { 0.0 } else { correlation };
        states[k] =
            kept * states[k] + (1.0 - kept * kept).sqrt() * rng.sample::<f64, _>(StandardNormal);
        match job {
            Job::Summary(transform) => transform(states[k]),
            Job::Loo => -0.5 * (2.0 * (k as f64).sin() - 0.2 * states[k]).powi(2),
        }
    });
    let columns = (1..=shape.2).map(|k| Column::parameter(format!("x[{k}]"))).collect();
    Ok(Draws::new(columns, values, Origin::MarkovChain { transitions: None })?)
}

/// The median CPU seconds of three runs, and the mean bulk ESS or the elpd.
fn ours(job: Job, draws: &Draws) -> Result<(f64, f64)> {
    let work = || match job {
        Job::Loo => Elpd::loo(draws.values(), 1.0).map(|loo| loo.elpd),
        Job::Summary(_) => {
            let summary = Summary::of(draws);
            Ok(summary.rows().iter().filter_map(|row| row.ess_bulk).sum::<f64>()
                / summary.rows().len() as f64)
        }
    };
    let [first, second, third] = [(); 3].map(|()| cpu_seconds(work));
    Ok((median([first.1, second.1, third.1]), first.0?))
}

fn against_arviz(python: &Python, job: Job, draws: &Draws) -> Result<Case> {
    let (seconds, answer) = ours(job, draws)?;
    let file = tempfile::NamedTempFile::new()?;
    let mut writer = BufWriter::new(&file);
    draws.values().iter().try_for_each(|value| writer.write_all(&value.to_le_bytes()))?;
    writer.flush()?;
    let name = if matches!(job, Job::Loo) { "loo" } else { "summary" };
    let request = json!({ "job": name, "path": file.path(), "shape": draws.values().shape() });
    let peers: BTreeMap<String, (f64, f64)> = python.call("diagnostics.py", &request)?;
    if (peers["ArviZ"].1 / answer - 1.0).abs() > 1e-6 {
        return Err(format!("we found {answer}, and ArviZ {}", peers["ArviZ"].1).into());
    }
    Ok(peers
        .into_iter()
        .fold(Case::cost("ms", 1e3 * seconds), |case, (name, peer)| case.peer(name, 1e3 * peer.0)))
}

fn main() -> Result {
    use Group::{Headline, Reference, Untuned};
    let python = Python::with("arviz", &["arviz-stats[xarray]==1.4.*", "numba"])?;
    let mut suite = Suite::start();
    let normal = Job::Summary(|x| x);
    let cases: [(&str, Group, Job, Shape, f64); 8] = [
        ("summary, 4 × 1,000 × 1,000", Headline, normal, (4, 1000, 1000), 0.3),
        ("LOO, 4 × 1,000 × 10,000", Headline, Job::Loo, (4, 1000, 10_000), 0.3),
        ("summary, 4 × 250 × 10", Untuned, normal, (4, 250, 10), 0.3),
        ("summary, 2 × 100,001 × 10", Untuned, normal, (2, 100_001, 10), 0.9),
        ("summary, slow mixing", Untuned, normal, (4, 1000, 300), 0.995),
        ("summary, heavy tails", Untuned, Job::Summary(|x| (4.0 * x).exp()), (4, 1000, 300), 0.3),
        ("summary, ties", Untuned, Job::Summary(|x| (3.0 * x).round()), (4, 1000, 300), 0.3),
        ("LOO, 8 × 5,000 × 200", Untuned, Job::Loo, (8, 5000, 200), 0.3),
    ];
    for (name, group, job, shape, correlation) in cases {
        suite
            .case(name, group, || against_arviz(&python, job, &draws(job, shape, correlation)?))?;
    }
    let larger = [
        ("ten times the variables", normal, (4, 1000, 1000), (4, 1000, 10_000)),
        ("ten times the draws", normal, (4, 1000, 1000), (4, 10_000, 1000)),
        ("ten times the observations", Job::Loo, (4, 1000, 10_000), (4, 1000, 100_000)),
    ];
    for (name, job, small, large) in larger {
        suite.case(name, Reference, || {
            let milliseconds =
                |shape| ours(job, &draws(job, shape, 0.3)?).map(|(seconds, _)| 1e3 * seconds);
            Ok(Case::cost("ms", milliseconds(large)?)
                .peer("linear growth", 10.0 * milliseconds(small)?))
        })?;
    }
    suite.finish()
}
