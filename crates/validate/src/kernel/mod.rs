//! Checks of a sampler on any type of point.

mod contract;
mod geweke;
mod invariance;
mod replicate;
mod scores;

use std::sync::Arc;

use posterity_core::{ChainRng, Result, Sampler, Target};
use serde::Serialize;

use crate::Checks;
use crate::significance::GROUPS;
pub(crate) use invariance::Invariance;
pub(crate) use replicate::{ExactDraw, Replicate};
use scores::Scores;

impl Checks {
    /// Checks a sampler that is not registered, on a `target` from which `exact_draw` draws: that it
    /// leaves the target's columns invariant over about `steps` steps, and that it keeps the
    /// contract on threads, resuming, tuning and allocation.
    pub fn kernel<T, S>(
        &mut self,
        label: &str,
        target: T,
        sampler: S,
        steps: usize,
        exact_draw: impl Fn(&mut T, &mut ChainRng) -> Result<T::Point> + Send + Sync + 'static,
    ) where
        T: Target<Point: Send> + Clone + Send + 'static,
        S: Sampler<T, State: Send> + Serialize + Send + Sync + 'static,
    {
        let (sampler, draw) = (Arc::new(sampler), Arc::new(exact_draw));
        let (own_target, own_sampler, own_draw) = (target.clone(), sampler.clone(), draw.clone());
        let checks = ["invariance", "moments"].map(|check| format!("{label}: {check}"));
        self.add_several(checks.into(), move |trial| {
            let (target, sampler, draw) = (&own_target, &*own_sampler, &*own_draw);
            let names: Vec<_> = target.columns().into_iter().map(|column| column.name).collect();
            let mut pilot = target.clone();
            let mut scores = Scores::fit(&names, |row| {
                let point = draw(&mut pilot, &mut trial.rng)?;
                pilot.record(&point, row)
            })?;
            let (functions, mut row) = (scores.names(), vec![0.0; names.len()]);
            let observe = &mut |target: &mut T, point: &T::Point, values: &mut [f64]| {
                target.record(point, &mut row).map(|()| scores.write(&row, values))
            };
            let (single_steps, long_steps) = (steps / GROUPS / 4, steps / GROUPS * 3 / 4);
            let exact = None;
            Invariance {
                target,
                sampler,
                draw,
                functions,
                exact,
                observe,
                single_steps,
                long_steps,
            }
            .judge(trial)
            .map(|(findings, _)| findings)
        });
        self.contract(&format!("{label}: "), &[(String::new(), target)], &sampler, draw);
    }
}
