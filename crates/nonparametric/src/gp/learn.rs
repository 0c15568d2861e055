//! The search for the hyperparameters of highest evidence.

use ndarray::{Array1, Array2, Axis, aview_mut1, aview1};
use posterity_core::{ChainRng, Error, Result, check};
use posterity_math::lbfgs::{Lbfgs, Stop};
use posterity_math::linalg::symmetric_eigen;
use posterity_runner::map_on_threads;

use super::kernel::{At, Role};
use super::problem::{INDUCING_POINTS, Plan, Problem, SEARCH_JITTER, Solved, sample_rows};
use super::solver::Solver;
use super::{Gp, starts};

/// Beyond this many factors of e from the data's scale, a hyperparameter is pulled back. The
/// evidence often rises for ever, by ever less, as an input or a part is switched off.
const WALL: f64 = 20.0;

pub(super) fn solve(gp: &Gp, problem: Problem) -> Result<Solved> {
    check::count("the number of restarts", gp.restarts, 1..=1000)?;
    if problem.free().is_empty() {
        let values = problem.kernel.values();
        let solver = problem.solver(&values, gp.seed);
        return problem.condition(solver, values, 0.0);
    }
    let sample = sample_of(gp, &problem);
    let mut values = best_start(gp, &problem, sample.as_ref())?;
    let mut stand_in = sample.map(|sample| (sample.solver(&values, gp.seed), sample));
    if let Some((mut solver, sparse)) = faithful_summary(gp, &problem, &values) {
        values = climb(gp, &sparse, &mut solver, (&values, None), 1e-5)?.values;
        stand_in = Some((solver, sparse));
    }
    // A step on many points is dear, so its directions are prepared and it stops sooner.
    let (directions, tolerance) = match stand_in {
        Some(stand_in) => (conjugate_directions(&problem, stand_in, &values), 1e-3),
        None => (None, 1e-5),
    };

    let mut is_converged = false;
    // Inducing points are chosen for some hyperparameters, and then again for better ones.
    let mut solver = None;
    for _ in 0..if matches!(problem.plan, Plan::Choose(_)) { 2 } else { 1 } {
        let solver = solver.insert(problem.solver(&values, gp.seed));
        Peak { values, is_converged, .. } =
            climb(gp, &problem, solver, (&values, directions.as_ref()), tolerance)?;
    }
    let solver = match solver {
        Some(solver @ Solver::Inducing(_)) => solver,
        // A new one, without the memory of the gradient.
        _ => problem.solver(&values, gp.seed),
    };
    let at = At { kernel: &problem.kernel, values: &values, jitter: 0.0 };
    let largest = at.diagonal(&problem.data.points).into_iter().fold(0.0, f64::max);
    let has_mattered = match solver {
        Solver::Laplace(_) => false,
        Solver::Inducing(_) => true,
        _ => at.noise_variance() < 1e3 * SEARCH_JITTER * largest,
    };
    let least = if has_mattered { SEARCH_JITTER } else { 0.0 };
    Ok(Solved { is_converged, ..problem.condition(solver, values, least)? })
}

/// The same problem on a random sample, if the data are many.
fn sample_of(gp: &Gp, problem: &Problem) -> Option<Problem> {
    let size = if matches!(problem.plan, Plan::StateSpace) { 10_000 } else { 500 };
    let rng = &mut ChainRng::new(gp.seed, 2);
    (problem.data.len() > size).then(|| Problem {
        kernel: problem.kernel.clone(),
        data: problem.data.select(&sample_rows(problem.data.len(), size, rng)),
        plan: match &problem.plan {
            Plan::Choose(_) | Plan::Given(_) => Plan::Dense,
            plan => plan.clone(),
        },
        pinned: Vec::new(),
        threads: 1,
        ..*problem
    })
}

/// A large dense problem with inducing points in its place, if they lose little of its evidence.
fn faithful_summary(gp: &Gp, problem: &Problem, values: &[f64]) -> Option<(Solver, Problem)> {
    const MOST_LOSS: f64 = 10.0;
    let count = problem.data.len();
    (matches!(problem.plan, Plan::Dense) && count > 4 * INDUCING_POINTS).then_some(())?;
    let sparse = Problem { plan: Plan::Choose(INDUCING_POINTS), ..problem.clone() };
    sparse.check().ok()?;
    let mut solver = sparse.solver(values, gp.seed);
    let height = sparse.evaluate(&mut solver, values, SEARCH_JITTER, None);
    let Solver::Inducing(inducing) = &solver else { return None };
    let loss = 0.5 * inducing.unexplained * count as f64;
    (height.is_finite() && loss < MOST_LOSS).then_some((solver, sparse))
}

/// Climbs from each start, on the sample if there is one, and judges the ends on all the data.
fn best_start(gp: &Gp, problem: &Problem, sample: Option<&Problem>) -> Result<Vec<f64>> {
    let starts = starts::spread(problem, gp.restarts, &mut ChainRng::new(gp.seed, 0));
    let (small, mut peaks, mut failure) = (sample.unwrap_or(problem), Vec::new(), None);
    let mut try_from = |starts: &[Vec<f64>], peaks: &mut Vec<_>| {
        let ends = map_on_threads(starts.iter(), problem.threads, |start| {
            climb(gp, small, &mut small.solver(start, gp.seed), (start, None), 1e-3)
        });
        for end in ends {
            match end {
                Ok(peak) => peaks.push((peak.height, peak.values)),
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Err(error) => failure = Some(error),
            }
        }
        peaks.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(())
    };
    try_from(&starts, &mut peaks)?;
    // Parts compete for the data's scales, and a climb neither swaps two nor revives one. So each
    // part in turn is tried as the fine detail: of the first start, and then of the best so far.
    let parts = if gp.restarts > 1 { starts::competing_parts(problem) } else { Vec::new() };
    let details = parts.iter().map(|&part| starts::as_detail(problem, &starts[0], part, 0.7));
    try_from(&details.collect::<Vec<_>>(), &mut peaks)?;
    for &part in &parts {
        if let Some(start) =
            peaks.first().map(|best| starts::as_detail(problem, &best.1, part, 0.4))
        {
            try_from(&[start], &mut peaks)?;
        }
    }
    if sample.is_some() {
        peaks.dedup_by(|a, b| (a.0 - b.0).abs() < 0.01);
        // A sample is blind to what varies between its points, so the starts compete too.
        peaks.extend(starts.into_iter().map(|start| (0.0, start)));
        let mut solver = None;
        for (height, values) in &mut peaks {
            if gp.cancel.is_cancelled() {
                return Err(Error::Cancelled);
            }
            solver.take_if(|_| matches!(problem.plan, Plan::Choose(_)));
            let solver = solver.get_or_insert_with(|| problem.solver(values, gp.seed));
            *height = problem.evaluate(solver, values, SEARCH_JITTER, None);
        }
    }
    let best = peaks.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|best| best.1).ok_or_else(|| failure.expect("every start has failed"))
}

/// Steps in the free logarithms, as columns, along which the evidence should bend equally and
/// independently. They come from the Hessian of a cheaper problem at `values`, if that can be computed.
fn conjugate_directions(
    problem: &Problem,
    (mut solver, stand_in): (Solver, Problem),
    values: &[f64],
) -> Option<Array2<f64>> {
    const NUDGE: f64 = 1e-3;
    let (free, steps) = (problem.free(), Array1::from(starts::natural_steps(problem, values)));

    let mut slopes = |k: usize, by: f64| {
        let (mut values, mut gradient) = (values.to_vec(), vec![0.0; free.len()]);
        values[free[k]] *= (by * steps[k]).exp();
        let height = stand_in.evaluate(&mut solver, &values, SEARCH_JITTER, Some(&mut gradient));
        height.is_finite().then(|| &steps * &aview1(&gradient))
    };
    let (here, mut hessian) = (slopes(0, 0.0)?, Array2::zeros([free.len(); 2]));
    for (k, mut row) in hessian.outer_iter_mut().enumerate() {
        row.assign(&((&here - slopes(k, NUDGE)?) / NUDGE));
    }
    // More points tell in proportion of the noise and a period, but far less of a size or length.
    let growth = problem.data.len() as f64 / stand_in.data.len() as f64;

    let root_growth =
        Array1::from_iter(free.iter().map(|&i| match problem.kernel.hypers[i].role {
            Role::NoiseSd | Role::Period => growth.sqrt(),
            _ => growth.powf(0.15),
        }));
    let (bends, directions) = symmetric_eigen(((&hessian + &hessian.t()) * 0.5).view()).ok()?;
    let lengths = aview1(&bends).mapv(|bend| bend.abs().max(1.0).sqrt().recip());
    Some(directions * lengths * (steps / root_growth).insert_axis(Axis(1)))
}

struct Peak {
    values: Vec<f64>,
    height: f64,
    is_converged: bool,
}

/// Without `directions`, it climbs along the natural step of each hyperparameter.
fn climb(
    gp: &Gp,
    problem: &Problem,
    solver: &mut Solver,
    (start, directions): (&[f64], Option<&Array2<f64>>),
    tolerance: f64,
) -> Result<Peak> {
    let natural = || Array2::from_diag(&aview1(&starts::natural_steps(problem, start)));
    let (free, directions) = (problem.free(), directions.map_or_else(natural, Clone::clone));
    let values_at = |x: &[f64]| {
        let mut values = start.to_vec();
        free.iter().zip(directions.dot(&aview1(x))).for_each(|(&i, ln)| values[i] *= ln.exp());
        values
    };
    let mut objective = |x: &[f64], gradient: &mut [f64]| {
        if gp.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let values = values_at(x);
        let mut height = problem.evaluate(solver, &values, SEARCH_JITTER, Some(gradient));
        for (&i, slope) in free.iter().zip(&mut *gradient) {
            let distance = (values[i] / problem.kernel.hypers[i].value).ln();
            let excess = distance - distance.clamp(-WALL, WALL);
            height -= 0.5 * excess * excess;
            *slope -= excess;
        }
        let along = aview1(gradient).dot(&directions);
        aview_mut1(gradient).assign(&along);
        Ok(height)
    };
    let search = Lbfgs { tolerance, max_steps: 500, memory: 20, is_scaled: true };
    let mut top = search.maximise(&mut objective, &vec![0.0; free.len()])?;
    if top.stop == Stop::Blocked {
        // With little noise, rounding makes the evidence rough. Its gradient is smoother, and tells
        // how much is left to gain.
        let mut gradient = vec![0.0; free.len()];
        objective(&top.x, &mut gradient)?;
        let gain: f64 = gradient.iter().zip(&top.variances).map(|(g, v)| 0.5 * g * g * v).sum();
        top.stop = if gain < 0.05 { Stop::Converged } else { Stop::Blocked };
    }
    Ok(Peak {
        values: values_at(&top.x),
        height: top.value,
        is_converged: top.stop == Stop::Converged,
    })
}
