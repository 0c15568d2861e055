//! The classical samplers beside BlackJAX, emcee and PyMC, in effective draws for each CPU second.
//!
//! Every sampler's draws are averaged in blocks, and the effective size is that of the worst
//! parameter's mean, from those blocks. That is fair to ensembles, whose walkers are correlated. Our
//! time includes warm-up. A peer's leaves out compilation, tuning and warm-up, and it is given the
//! posterior's mean and covariance.

use posterity::core::registry::{self, AnyTarget};
use posterity::core::{self, ChainRng, Column, GaussianPrior, LogDensity, Sampler, Split, Target};
use posterity::diagnostics::mcse_mean;
use posterity::mcmc::{Conditional, Enumerate, Nuts, Space};
use posterity::model::{MixedModel, Shape};
use posterity::ndarray::{Array2, Axis};
use posterity::prelude::*;
use posterity::runner::{Checkpoint, Run};
use posterity_benches::{Case, Group, Python, Result, Suite, cpu_seconds, median};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::Deserialize;
use serde_json::{Value, json};

const BLOCKS: usize = 500;

/// From one seed, the worst parameter's effective size can be off threefold.
const SEEDS: u64 = 5;

/// The means of successive blocks of one sampler's draws, by block and parameter.
#[derive(Deserialize)]
struct Blocks {
    means: Vec<Vec<f64>>,
    seconds: f64,
}

impl Blocks {
    /// `reference` holds the posterior's draws, by draw and parameter.
    fn rate(&self, reference: &Array2<f64>) -> Result<f64> {
        let mut least = f64::INFINITY;
        for (j, column) in reference.columns().into_iter().enumerate() {
            let means = Array2::from_shape_fn((1, self.means.len()), |(_, i)| self.means[i][j]);
            let error = mcse_mean(means.view()).map_err(|reason| format!("{reason:?}"))?;
            let gap = means.sum() / means.len() as f64 - column.sum() / column.len() as f64;
            if gap.abs() > 0.1 * column.std(1.0) + 6.0 * error {
                return Err(format!("the mean of parameter {} is off by {gap}", j + 1).into());
            }
            least = least.min(column.var(1.0) / (error * error));
        }
        Ok(least / self.seconds)
    }
}

/// One chain of the `kept` variables, by draw and parameter, and its blocks.
fn ours<T, S>(
    target: &T,
    sampler: &S,
    kept: &[&str],
    draws: usize,
    seed: u64,
) -> Result<(Array2<f64>, Blocks)>
where
    T: Target<Point: Send> + Clone + Send,
    S: Sampler<T, State: Send> + Sync,
{
    let run = Run::new(target, sampler).chains(1).seed(seed).keep(kept.iter().copied());
    let (all, seconds) = cpu_seconds(|| run.sample(draws));
    let all = all?.values().index_axis(Axis(0), 0).to_owned();
    let blocks = all.axis_chunks_iter(Axis(0), draws / BLOCKS);
    let means = blocks.filter_map(|block| Some(block.mean_axis(Axis(0))?.to_vec())).collect();
    Ok((all, Blocks { means, seconds }))
}

/// A model whose prior is normal about `mean`.
#[derive(Clone)]
struct Centred {
    model: Model,
    mean: Vec<f64>,
}

impl LogDensity for Centred {
    fn dim(&self) -> usize {
        self.model.dim()
    }

    fn ln_density(&mut self, x: &[f64]) -> core::Result<f64> {
        self.model.ln_density(x)
    }

    fn outputs(&self) -> Vec<Column> {
        self.model.outputs()
    }
}

impl Split for Centred {
    fn ln_prior(&mut self, x: &[f64]) -> core::Result<f64> {
        self.model.ln_prior(x)
    }

    fn ln_likelihood(&mut self, x: &[f64]) -> core::Result<f64> {
        self.model.ln_likelihood(x)
    }

    fn draw_prior(&mut self, rng: &mut ChainRng, x: &mut [f64]) -> core::Result<()> {
        self.model.draw_prior(rng, x)
    }
}

impl GaussianPrior for Centred {
    fn prior_mean(&self) -> &[f64] {
        &self.mean
    }
}

fn logistic(suite: &mut Suite, python: &Python, rows: usize, dim: usize, group: Group) -> Result {
    let rng = &mut ChainRng::new(1, 0);
    let mut x = Array2::from_shape_simple_fn((rows, dim), || rng.sample::<f64, _>(StandardNormal));
    x.accumulate_axis_inplace(Axis(1), |before, value| *value += 0.5 * before);
    let chance = |row: &[f64]| 1.0 / (1.0 + (row[1] - row[0]).exp());
    let x_rows: Vec<Vec<f64>> = x.rows().into_iter().map(|row| row.to_vec()).collect();
    let y: Vec<f64> = x_rows.iter().map(|row| rng.random_bool(chance(row)).into()).collect();
    let model = Model::build(|m| {
        let beta = m.params("beta", dim, normal(0.0, 2.0));
        m.observe("y", &y, bernoulli_logit(m.data(&x).dot(beta)));
    })?;
    let (reference, _) = ours(&model, &Nuts::default(), &["beta"], 10_000, 1)?;
    let pilot: Vec<_> = reference.rows().into_iter().map(|row| row.to_vec()).collect();
    let target = AnyTarget::of(model.clone()).gradient().build();
    let centred = AnyTarget::of(Centred { model, mean: vec![0.0; dim] }).gaussian_prior().build();

    for (label, name, settings, draws, peer) in [
        ("random-walk", "random-walk", Value::Null, 200_000, "BlackJAX"),
        ("adaptive-metropolis", "adaptive-metropolis", Value::Null, 200_000, "BlackJAX"),
        ("mala", "mala", Value::Null, 50_000, "BlackJAX"),
        ("hmc", "hmc", Value::Null, 25_000, "BlackJAX"),
        ("nuts", "nuts", Value::Null, 15_000, "BlackJAX"),
        ("ensemble", "ensemble", Value::Null, 100_000, "emcee"),
        ("ensemble, stretch moves", "ensemble", json!({ "moves": "stretch" }), 100_000, "emcee"),
        ("elliptical-slice", "elliptical-slice", Value::Null, 50_000, "BlackJAX"),
    ] {
        suite.case(&format!("{label}, logistic {rows}x{dim}"), group, || {
            let sampler = registry::find(name)?.configure(&settings)?;
            let target = if name == "elliptical-slice" { &centred } else { &target };
            compare(peer, |seed| {
                let (_, own) = ours(target, &sampler, &["beta"], draws, seed)?;
                let job =
                    json!({ "sampler": label, "x": x_rows, "y": y, "pilot": pilot, "seed": seed });
                let runs: Vec<Blocks> =
                    python.call(&format!("mcmc_{}.py", peer.to_lowercase()), &job)?;
                rates(&own, &runs, &reference)
            })
        })?;
    }
    Ok(())
}

/// Our rate, and that of each way of running the peer.
fn rates(own: &Blocks, runs: &[Blocks], reference: &Array2<f64>) -> Result<Vec<f64>> {
    std::iter::once(own).chain(runs).map(|run| run.rate(reference)).collect()
}

/// Our median over the seeds, against the best of the peer's medians.
fn compare(peer: &str, rates: impl Fn(u64) -> Result<Vec<f64>>) -> Result<Case> {
    let by_seed = (1..=SEEDS).map(rates).collect::<Result<Vec<_>>>()?;
    let typical = |k: usize| median(by_seed.iter().map(|rates| rates[k]));
    let best = (1..by_seed[0].len()).map(typical).fold(0.0, f64::max);
    Ok(Case::rate("draws/s", typical(0)).peer(peer, best))
}

fn discrete(suite: &mut Suite, python: &Python) -> Result {
    let lines = include_str!("../../../docs/data/nile.csv").lines().skip(1);
    let flows =
        lines.map(|line| line[5..].parse()).collect::<std::result::Result<Vec<f64>, _>>()?;
    let times: Vec<f64> = (0..100).map(f64::from).collect();
    let nile = MixedModel::build(|m| {
        let last = m.integers("last", Shape::Scalar, 0..=98);
        let (levels, sd) =
            (m.params("levels", 2, normal(900.0, 300.0)), m.param("sd", half_normal(300.0)));
        let level = (m.data(&times) - last).if_positive(levels.at(1), levels.at(0));
        m.observe("y", &flows, normal(level, sd));
    })?;
    let rng = &mut ChainRng::new(1, 0);
    let spread = |i: usize| if i.is_multiple_of(10) { 5.0 } else { 1.0 };
    let values: Vec<f64> =
        (0..200).map(|i| spread(i) * rng.sample::<f64, _>(StandardNormal)).collect();
    let outliers = MixedModel::build(|m| {
        let (mean, sd) = (m.param("mean", normal(0.0, 5.0)), m.param("sd", half_normal(5.0)));
        let is_outlier = m.labels("z", values.len(), [0.9, 0.1]);
        m.observe("y", &values, normal(mean, sd * (is_outlier * 4.0 + 1.0)));
    })?;
    for (name, model, y, kept, group) in [
        ("change point", nile, &flows, &["last", "levels", "sd"][..], Group::Headline),
        ("outlier labels", outliers, &values, &["mean", "sd"], Group::Untuned),
    ] {
        suite.case(name, group, || {
            compare("PyMC", |seed| {
                let (reference, own) =
                    ours(&model, &Enumerate.and(Nuts::default()), kept, 5000, seed)?;
                let runs: Vec<Blocks> =
                    python.call("mcmc_pymc.py", &json!({ "model": name, "y": y, "seed": seed }))?;
                rates(&own, &runs, &reference)
            })
        })?;
    }
    Ok(())
}

/// What the runner adds to a step that does next to nothing, with ten columns.
fn runner(suite: &mut Suite) -> Result {
    let column = |space: Space<f64>, i: usize| space.column(&format!("x{i}"), |&x| x);
    let space = (0..10).fold(Space::new(|_| 0.0), column);
    let sampler = Conditional::new(|x: &mut f64, rng| *x = rng.random());
    let folder = std::env::temp_dir().join(format!("posterity-bench-{}", std::process::id()));
    let checkpoint = Checkpoint::new(&folder);
    for (name, draws, saved) in [
        ("runner, a million draws", 1_000_000, false),
        ("runner, 100,000 draws streamed to a checkpoint", 100_000, true),
        ("runner, three million draws streamed to a checkpoint", 3_000_000, true),
    ] {
        suite.case(name, Group::Reference, || {
            let run = Run::new(&space, &sampler).chains(1).warmup(0);
            let (outcome, seconds) = cpu_seconds(|| match saved {
                true => run.checkpoint(checkpoint.clone()).stream(draws),
                false => run.sample(draws).map(drop),
            });
            if saved {
                std::fs::remove_dir_all(&folder)?;
            }
            Ok(outcome.map(|()| Case::cost("ns a draw", 1e9 * seconds / draws as f64))?)
        })?;
    }
    Ok(())
}

fn main() -> Result {
    let python = Python::with("mcmc", &["blackjax==1.7.*", "emcee==3.1.*", "pymc==6.5.*"])?;
    let mut suite = Suite::start();
    logistic(&mut suite, &python, 1000, 10, Group::Headline)?;
    logistic(&mut suite, &python, 100, 4, Group::Untuned)?;
    discrete(&mut suite, &python)?;
    runner(&mut suite)?;
    suite.finish()
}
