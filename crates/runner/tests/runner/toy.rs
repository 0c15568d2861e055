use std::assert_matches;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use posterity_core::{
    ChainRng, Column, Draws, Error, LogDensity, Orbit, Result, Sampler, Transition, Warmup,
};
use posterity_runner::{Cancel, Run};
use rand::RngExt;
use serde::Serialize;

/// Two normal means and their sum. Warm-up changes `unit`, as it may a model's coordinates.
#[derive(Clone)]
pub struct Means {
    pub data: [f64; 2],
    pub unit: f64,
}

pub const MEANS: Means = Means { data: [1.0, -2.0], unit: 1.0 };

impl LogDensity for Means {
    fn dim(&self) -> usize {
        2
    }

    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        let errors = x.iter().zip(self.data).map(|(x, y)| x * self.unit - y);
        Ok(errors.map(|error| -0.5 * error * error).sum())
    }

    fn outputs(&self) -> Vec<Column> {
        vec![Column::parameter("mu[1]"), Column::parameter("mu[2]"), Column::derived("sum")]
    }

    fn constrain(&mut self, x: &[f64], row: &mut [f64]) -> Result<()> {
        row.copy_from_slice(&[x[0], x[1], x[0] + x[1]].map(|x| x * self.unit));
        Ok(())
    }

    fn parameterisation(&self) -> Vec<f64> {
        vec![self.unit]
    }

    fn set_parameterisation(&mut self, unit: &[f64]) -> Result<()> {
        self.unit = unit[0];
        Ok(())
    }
}

/// A random walk that fills in every part of its report. It uses only arithmetic that is the same
/// on every machine, so that a stored checkpoint can be compared with a fresh run.
#[derive(Serialize)]
pub struct Walk {
    pub width: f64,
}

pub const WALK: Walk = Walk { width: 2.0 };

impl<T: LogDensity> Sampler<T> for Walk {
    type State = f64;

    fn start(&self, _: &mut T, _: &Vec<f64>, _: &mut ChainRng) -> Result<f64> {
        Ok(self.width)
    }

    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        width: &mut f64,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let proposal = [x[0], x[1]].map(|x| x + *width * (rng.random::<f64>() - 0.5));
        let (old, new) = (target.ln_density(x)?, target.ln_density(&proposal)?);
        let accepted = rng.random::<f64>() < 1.0 + new - old;
        if accepted {
            x.copy_from_slice(&proposal);
        }
        Ok(Transition {
            ln_density: accepted.then_some(new),
            acceptance: (x[0] > 1.0).then_some(0.25),
            gradient_evaluations: 2,
            nan_rejections: rng.random_range(0..3),
            divergent: rng.random_bool(0.1),
            orbit: (x[1] < -2.0).then_some(Orbit {
                step_size: *width,
                energy: old,
                depth: 3,
                truncated: accepted,
            }),
        })
    }

    fn refresh(&self, _: &mut T, _: &Vec<f64>, _: &mut f64) -> Result<()> {
        Ok(())
    }

    fn adapt(
        &self,
        target: &mut T,
        _: &mut Vec<f64>,
        width: &mut f64,
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        *width *= 1.0 + 0.01 * rng.random::<f64>();
        target.set_parameterisation(&[1.0 + at.done as f64 / 64.0])
    }

    fn default_warmup(&self, _: &T) -> usize {
        20
    }
}

pub fn run<'a>() -> Run<'a, Means, Walk> {
    Run::new(&MEANS, &WALK).chains(2)
}

/// Cancels `run` once its first chain has taken `steps`.
pub fn interrupt(run: Run<Means, Walk>, steps: usize) {
    let cancel = Cancel::default();
    let run = run.threads(1).cancel_with(&cancel);
    let outcome: Result<Draws> = run
        .on_progress(move |progress| {
            if progress.done == steps {
                cancel.cancel();
            }
        })
        .sample(steps + 1);
    assert_matches!(outcome, Err(Error::Cancelled));
}

pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}
