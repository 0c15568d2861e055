//! Dirichlet process mixtures beside rv and scikit-learn, and how they and the buffet scale.

mod data;
mod on_rv;

use posterity::clustering::GaussianClusters;
use posterity::conjugate::NormalInverseWishart;
use posterity::core::{ChainRng, Sampler, Target, Warmup};
use posterity::distributions as d;
use posterity::ndarray::{Array2, Axis};
use posterity::nonparametric::*;
use posterity_benches::{
    Case, Group, Python, Result, Suite, cpu_seconds, median, peak_bytes, seconds_per_call,
};

const ROWS: usize = 10_000;
/// The adjusted Rand index from which a partition counts as right.
const RIGHT: f64 = 0.95;

fn standardised(data: &Array2<f64>) -> Array2<f64> {
    (data - &(data.sum_axis(Axis(0)) / data.nrows() as f64)) / data.std_axis(Axis(0), 0.0)
}

fn labels<F>(point: &MixturePoint<F>) -> Vec<usize> {
    point.labels().iter().map(|&label| label as usize).collect()
}

/// A chain's point after `steps` of warm-up.
fn settled<T: Target, S: Sampler<T, State = ()>>(
    target: &mut T,
    sampler: &S,
    steps: usize,
    rng: &mut ChainRng,
) -> Result<T::Point> {
    let mut point = target.initial_point(rng)?;
    for done in 1..=steps {
        sampler.step(target, &mut point, &mut (), rng)?;
        sampler.adapt(target, &mut point, &mut (), Warmup { done, total: steps }, rng)?;
    }
    Ok(point)
}

/// Both sides sweep from one settled partition, under one fixed prior.
fn sweep(rows: usize, dim: usize, count: usize) -> Result<Case> {
    let (weight, scale, rng) = (0.01, 0.05, &mut ChainRng::new(1, 0));
    let values: Vec<f64> =
        standardised(&data::clusters(rows, dim, count, 1).0).into_iter().collect();
    let prior = d::NormalInverseWishart::new(
        vec![0.0; dim],
        weight,
        dim as f64 + 2.0,
        (Array2::eye(dim) * scale).view(),
    )?;
    let mut mixture = Mixture::new(
        NormalInverseWishart::new(prior),
        ChineseRestaurant::new(1.0)?,
        values.chunks(dim),
    )?;
    let mut point = settled(&mut mixture, &Collapsed::default(), 50, rng)?;
    let mut peer = on_rv::Chain::new(&values, dim, (weight, scale), labels(&point));
    let plain = Collapsed { proposals: 0 };
    let ours = seconds_per_call(|| plain.step(&mut mixture, &mut point, &mut (), rng));
    let theirs = seconds_per_call(|| peer.sweep(rng));
    if adjusted_rand_index(&labels(&point), peer.labels())? < 0.9 {
        return Err("the two chains differ".into());
    }
    Ok(Case::cost("ns a row", 1e9 * ours / rows as f64).peer("rv", 1e9 * theirs / rows as f64))
}

/// From raw data to the first right partition of one default chain, over three data sets.
fn first_right(python: &Python, rows: usize, dim: usize, count: usize) -> Result<Case> {
    let (mut ours, mut theirs, mut wrong) = (Vec::new(), Vec::new(), 0);
    for seed in 1..=3 {
        let ((data, truth), sampler, rng) = (
            data::clusters(rows, dim, count, seed),
            Collapsed::default(),
            &mut ChainRng::new(seed, 0),
        );
        let (model, mut seconds) = cpu_seconds(|| GaussianClusters::new(data.view()));
        let mut mixture = model?.mixture().clone();
        let (point, more) = cpu_seconds(|| mixture.initial_point(rng));
        let (mut point, mut at) =
            (point?, Warmup { done: 0, total: sampler.default_warmup(&mixture) });
        seconds += more;
        while adjusted_rand_index(&labels(&point), &truth)? < RIGHT {
            at.done += 1;
            if at.done > at.total {
                return Err("warm-up ended without the right partition".into());
            }
            let (outcome, more) = cpu_seconds(|| {
                sampler.step(&mut mixture, &mut point, &mut (), rng)?;
                sampler.adapt(&mut mixture, &mut point, &mut (), at, rng)
            });
            seconds += outcome.map(|()| more)?;
        }
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(
            &file,
            standardised(&data).iter().flat_map(|x| x.to_ne_bytes()).collect::<Vec<_>>(),
        )?;
        let (peer, found): (f64, Vec<usize>) =
            python.call("variational_dp.py", &(file.path(), dim))?;
        wrong += usize::from(adjusted_rand_index(&found, &truth)? < RIGHT);
        ours.push(seconds);
        theirs.push(peer);
    }
    let case = Case::cost("ms", 1e3 * median(ours)).peer("scikit-learn", 1e3 * median(theirs));
    Ok(case.note(format!("scikit-learn's partition is wrong in {wrong} of 3")))
}

/// Whole default fits of 10 to 20 clusters, each of which must be right and trusted.
fn whole_fits(dim: usize) -> Result<Case> {
    let (mut times, mut worst) = (Vec::new(), 1f64);
    for seed in 1..=10 {
        let (data, truth) = data::clusters(ROWS, dim, 10 + (seed as usize * 7) % 11, seed);
        let (found, seconds) =
            cpu_seconds(|| GaussianClusters::new(data.view())?.fit(|fit| fit.seed(seed)));
        let found = found?;
        worst = worst.min(adjusted_rand_index(found.labels(), &truth)?);
        if worst < RIGHT || !found.fit().verdict().is_trusted() {
            return Err(format!("seed {seed}: index {worst}. {}", found.fit()).into());
        }
        times.push(seconds);
    }
    let longest = times.iter().copied().fold(0.0, f64::max);
    Ok(Case::cost("s", median(times))
        .note(format!("at most {longest:.1} s; adjusted Rand index at least {worst:.3}")))
}

/// One short chain, to its best partition. Sizes must come in rising order.
fn memory(rows: usize) -> Result<Case> {
    let (data, truth) = data::clusters(rows, 8, 15, 1);
    let (found, seconds) = cpu_seconds(|| {
        GaussianClusters::new(data.view())?.fit(|fit| fit.chains(1).warmup(20).draws(32))
    });
    let index = adjusted_rand_index(found?.labels(), &truth)?;
    let note =
        format!("{seconds:.1} s; adjusted Rand index {index:.3}; the data are 64 bytes a row");
    Ok(Case::cost("peak bytes a row", peak_bytes() / rows as f64).note(note))
}

fn buffet(rows: usize) -> Result<Case> {
    let (mut model, rng) =
        (LatentFeatures::new(data::images(rows).view())?, &mut ChainRng::new(1, 0));
    let mut point = settled(&mut model, &FeatureGibbs::default(), 16, rng)?;
    let seconds = seconds_per_call(|| {
        FeatureGibbs { proposals: 0 }.step(&mut model, &mut point, &mut (), rng)
    });
    Ok(Case::cost("ns a row", 1e9 * seconds / rows as f64)
        .note(format!("{} features", point.features().len())))
}

fn main() -> Result {
    let python = Python::with("scikit-learn", &["scikit-learn==1.10.*"])?;
    let mut suite = Suite::start();
    let sizes = [
        (ROWS, 2, 10, Group::Headline),
        (ROWS, 8, 10, Group::Headline),
        (500, 3, 4, Group::Untuned),
        (20_000, 20, 20, Group::Untuned),
    ];
    for (rows, dim, count, group) in sizes {
        suite.case(&format!("sweep, {rows} × {dim}, {count} clusters"), group, || {
            sweep(rows, dim, count)
        })?;
        suite.case(
            &format!("right partition, {rows} × {dim}, {count} clusters"),
            group,
            || first_right(&python, rows, dim, count),
        )?;
    }
    for rows in [250_000, 1_000_000] {
        suite.case(&format!("memory, {rows} × 8"), Group::Reference, || memory(rows))?;
    }
    for rows in [1000, 10_000, 100_000] {
        suite.case(&format!("buffet, {rows} × 36"), Group::Reference, || buffet(rows))?;
    }
    for dim in [2, 8] {
        suite.case(&format!("ten trusted fits, {ROWS} × {dim}"), Group::Reference, || {
            whole_fits(dim)
        })?;
    }
    suite.finish()
}
