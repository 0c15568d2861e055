//! The checks that every registered sampler gets, on the suite's own targets.

mod calibration;
mod known;
mod logistic;
mod marginal;
mod motion;

use std::sync::Arc;

use posterity_core::registry::{self, AnySampler, AnyTarget, Entry, Settings};
use posterity_core::{ChainRng, LogDensity, Memory, Result, Sampler};

use crate::kernel::{Invariance, Replicate};
use crate::report::Finding;
use crate::significance::{GROUPS, Trial};
use crate::{Checks, Mixing};
use known::exact_draw;
use logistic::Logistic;

/// The evaluations of a small density that one check may spend, warm-up aside. Counted and not
/// timed, so that a result depends only on the seed.
const EVALUATIONS: f64 = 3e6;

impl Checks {
    /// Gives the registered sampler `name` every check once more, with other `settings`.
    pub fn variant(&mut self, label: &str, name: &str, settings: &Settings) {
        match registry::find(name).and_then(|entry| Ok((entry, entry.configure(settings)?))) {
            Ok((entry, sampler)) => self.against_references(&format!("{label}: "), entry, sampler),
            Err(error) => self.add(label, |_| Err(error)),
        }
    }

    pub(crate) fn against_references(&mut self, prefix: &str, entry: &Entry, sampler: AnySampler) {
        let mut targets: Vec<_> =
            known::all().into_iter().map(|(name, known)| (name, known.erase())).collect();
        // They all offer the same.
        if !entry.accepts(&mut targets[0].1) {
            let detail = format!("none offers a {}", entry.needs());
            return self
                .add(format!("{prefix}a reference target fits"), |_| Ok(Finding::failed(detail)));
        }
        let bias = sampler.bias();
        if bias != 0.0 {
            let detail = format!("means may be off by {bias} standard deviations");
            let finding = Finding { passed: bias > 0.0 && bias <= 1.0, ..Finding::passed(detail) };
            self.add(format!("{prefix}declared bias is at most 1"), |_| Ok(finding));
        }

        for (name, target) in &targets {
            let (target, sampler) = (target.clone(), sampler.clone());
            let checks = ["invariance on", "moments of"].map(|c| format!("{prefix}{c} the {name}"));
            self.add_several(checks.into(), move |trial| invariance(target, &sampler, trial));
        }
        if sampler.memory() != Memory::Population {
            self.geweke(
                &format!("{prefix}Geweke's joint-distribution test"),
                Logistic::default().erase(),
                sampler.clone(),
                250_000,
                |_, rng| Ok(logistic::prior_draw(rng).into()),
                |target, beta, rng| Ok(logistic::inside(target).draw_data(beta, rng)),
            );
        }
        let own = sampler.clone();
        self.add(format!("{prefix}simulation-based calibration"), move |trial| {
            calibration::judge(&own, EVALUATIONS, trial)
        });
        for (check, judge) in [
            ("exploration", motion::exploration as fn(_, &_, &mut _) -> _),
            ("refresh after an outside move", motion::refresh),
        ] {
            let (target, sampler) = (targets[0].1.clone(), sampler.clone());
            self.add(format!("{prefix}{check}"), move |t| judge(target, &sampler, &mut t.rng));
        }
        let places: Vec<_> = targets
            .into_iter()
            .map(|(name, target)| (format!("on the {name}, "), target))
            .collect();
        self.contract(prefix, &places, &Arc::new(sampler), Arc::new(exact_draw));
    }
}

fn invariance(
    mut target: AnyTarget,
    sampler: &AnySampler,
    trial: &mut Trial,
) -> Result<Vec<Finding>> {
    let (restart_cost, step_cost) = costs(&target, sampler, &mut trial.rng)?;
    let (functions, exact) = known::inside(&mut target).functions();
    let budget = EVALUATIONS / GROUPS as f64 * (5.0 / target.dim() as f64).min(1.0);
    // Drawing a point or observing it takes about as long as an evaluation.
    let (mut findings, per_step) = Invariance {
        target: &target,
        sampler,
        draw: &exact_draw,
        functions,
        exact: Some(exact),
        observe: &mut |target, x, values| {
            known::inside(target).observe(x, values);
            Ok(())
        },
        single_steps: (0.25 * budget / (restart_cost + step_cost + 3.0)) as usize,
        long_steps: (0.75 * budget / (step_cost + 0.5)) as usize,
    }
    .judge(trial)?;
    findings[1].mixing = Some(Mixing { per_step, per_evaluation: per_step / step_cost });
    Ok(findings)
}

/// The mean evaluations of a restart and of a step. They are measured beforehand, because a chain
/// that stopped when its evaluations ran out would be biased towards costly regions.
fn costs(target: &AnyTarget, sampler: &AnySampler, rng: &mut ChainRng) -> Result<(f64, f64)> {
    const TUNINGS: usize = 4;
    const RESTARTS: usize = 100;
    let (mut restarts, mut steps) = (0, 0);
    for _ in 0..TUNINGS {
        let mut chain = Replicate::tuned(target.clone(), sampler, &exact_draw, rng)?;
        let spent = |target: &mut AnyTarget| std::mem::take(&mut known::inside(target).evaluations);
        spent(&mut chain.target);
        for _ in 0..RESTARTS {
            chain.restart(&exact_draw, rng)?;
            restarts += spent(&mut chain.target);
            chain.step(rng)?;
            steps += spent(&mut chain.target);
        }
    }
    let mean = |total: u64| total as f64 / (TUNINGS * RESTARTS) as f64;
    Ok((mean(restarts), mean(steps)))
}
