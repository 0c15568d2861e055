//! The columns in which a sampler reports on its steps.

use posterity_core::{Orbit, Transition};

/// CmdStan's seven, and two of ours.
pub(super) const HEADINGS: [&str; 9] = [
    "lp__",
    "accept_stat__",
    "stepsize__",
    "treedepth__",
    "n_leapfrog__",
    "divergent__",
    "energy__",
    "truncated__",
    "nan_rejections__",
];

pub(super) const LN_RATIO: &str = "log_ratio__";
pub(super) const LN_WEIGHT: &str = "log_weight__";

/// What is unknown is NaN, except in the columns that other readers take for integers.
pub(super) fn to_cells(step: &Transition) -> [f64; 9] {
    let orbit =
        step.orbit.unwrap_or(Orbit { step_size: f64::NAN, energy: f64::NAN, ..Orbit::default() });
    [
        step.ln_density.unwrap_or(f64::NAN),
        step.acceptance.unwrap_or(f64::NAN),
        orbit.step_size,
        orbit.depth.into(),
        step.gradient_evaluations.into(),
        step.divergent.into(),
        orbit.energy,
        orbit.truncated.into(),
        step.nan_rejections.into(),
    ]
}

/// A column that the file lacks is NaN.
pub(super) fn from_cells(cells: [f64; 9], max_depth: Option<u32>) -> Transition {
    let [
        ln_density,
        acceptance,
        step_size,
        depth,
        gradients,
        divergent,
        energy,
        truncated,
        nan_rejections,
    ] = cells;
    let known = |value: f64| (!value.is_nan()).then_some(value);
    let depth = depth as u32;
    let truncated =
        known(truncated).map_or(max_depth.is_some_and(|limit| depth >= limit), |flag| flag > 0.0);
    Transition {
        ln_density: known(ln_density),
        acceptance: known(acceptance),
        gradient_evaluations: gradients as u32,
        nan_rejections: nan_rejections as u32,
        divergent: divergent > 0.0,
        orbit: known(step_size).or(known(energy)).map(|_| Orbit {
            step_size,
            energy,
            depth,
            truncated,
        }),
    }
}
