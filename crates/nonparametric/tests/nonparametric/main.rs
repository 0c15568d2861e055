//! The processes and samplers against closed forms and exact enumeration.

mod features;
mod mixtures;
mod processes;
mod summaries;

use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use posterity_core::{ChainRng, Result, Sampler, Target};
use posterity_nonparametric::{Keep, Run};
use posterity_runner::Checkpoint;

/// Every partition of `rows`, labelled in order of appearance.
fn all_partitions(rows: usize) -> Vec<Vec<usize>> {
    (0..rows).fold(vec![Vec::new()], |shorter, _| {
        let longer = |labels: &Vec<usize>| {
            (0..=count(labels)).map(|next| [&labels[..], &[next]].concat()).collect::<Vec<_>>()
        };
        shorter.iter().flat_map(longer).collect()
    })
}

fn count(labels: &[usize]) -> usize {
    labels.iter().max().map_or(0, |last| last + 1)
}

fn in_order_of_appearance(labels: &[u32]) -> Vec<usize> {
    let mut seen = Vec::new();
    let place = |label: &u32| {
        seen.iter().position(|other| other == label).unwrap_or_else(|| {
            seen.push(*label);
            seen.len() - 1
        })
    };
    labels.iter().map(place).collect()
}

/// The mean of a chain's `values` is within four standard errors of `exact`, by batch means.
#[track_caller]
fn assert_mean(values: impl IntoIterator<Item = f64>, exact: f64) {
    const BATCHES: usize = 100;
    let values: Vec<f64> = values.into_iter().collect();
    let batches = values.chunks_exact(values.len() / BATCHES);
    let means: ndarray::Array1<f64> =
        batches.map(|batch| batch.iter().sum::<f64>() / batch.len() as f64).collect();
    let (mean, error) =
        (means.sum() / means.len() as f64, means.std(1.0) / (BATCHES as f64).sqrt());
    assert!((mean - exact).abs() <= 4.0 * error + 1e-12, "{mean} ± {error}, not {exact}");
}

/// The points of one chain that starts as the runner would start it.
fn chain<T, S>(mut target: T, sampler: &S, steps: usize) -> Result<Vec<T::Point>>
where
    T: Target,
    S: Sampler<T>,
{
    let rng = &mut ChainRng::new(1, 0);
    let mut point = target.initial_point(rng)?;
    let mut state = sampler.start(&mut target, &point, rng)?;
    let step = |_| sampler.step(&mut target, &mut point, &mut state, rng).map(|_| point.clone());
    Ok((0..steps + 100).map(step).collect::<Result<Vec<_>, _>>()?.split_off(100))
}

/// Goes on from the ten draws in the checkpoint `name`, beside this file.
fn resume_stored<T, S>(name: &str, run: Run<T, Keep<S>>) -> Result<()>
where
    T: Target<Point: Send> + Clone + Send,
    S: Sampler<T, State: Send> + serde::Serialize + Sync,
{
    let (stored, copy) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/nonparametric").join(name),
        tempfile::tempdir().unwrap(),
    );
    for file in ["chain-1.checkpoint", "chain-1.draws"] {
        std::fs::copy(stored.join(file), copy.path().join(file)).unwrap();
    }
    let steps = std::sync::Arc::new(AtomicUsize::new(0));
    let counter = steps.clone();
    let run = run.chains(1).checkpoint(Checkpoint::new(copy.path()));
    let (draws, points) =
        Keep::sample(run.on_progress(move |_| _ = counter.fetch_add(1, Relaxed)), 12)?;
    assert_eq!((steps.load(Relaxed), draws.draws_per_chain(), points.len()), (2, 12, 3));
    Ok(())
}
