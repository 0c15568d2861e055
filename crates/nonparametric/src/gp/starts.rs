//! Where the search for hyperparameters starts.

use posterity_core::ChainRng;
use posterity_core::rand::RngExt;
use posterity_math::sums::Scale;

use super::kernel::{Role, Shape};
use super::periods;
use super::problem::Problem;

/// A length of a few gaps between points, as a share of the data's spread.
fn shortest(problem: &Problem, part: usize) -> f64 {
    let inputs = problem.kernel.factors[part].inputs.len();
    (15.0 * (problem.data.len() as f64).powf(-1.0 / inputs as f64)).min(0.2)
}

/// The parts with a length to learn, if there are several.
pub(super) fn competing_parts(problem: &Problem) -> Vec<usize> {
    let Problem { kernel, .. } = problem;
    let competes = |&part: &usize| {
        let factor = &kernel.factors[part];
        !matches!(factor.shape, Shape::Periodic | Shape::Linear)
            && factor.lengths.iter().any(|&length| kernel.hypers[length].is_free)
    };
    let parts: Vec<usize> = (0..kernel.factors.len()).filter(competes).collect();
    if parts.len() > 1 { parts } else { Vec::new() }
}

/// `values`, but with one part about as large as the noise. Its lengths are the data's spread at a
/// `fineness` of 0, and the shortest at 1.
pub(super) fn as_detail(problem: &Problem, values: &[f64], part: usize, fineness: f64) -> Vec<f64> {
    let (hypers, mut start) = (&problem.kernel.hypers, values.to_vec());
    let variance = hypers[problem.kernel.factors[part].variance].value;
    for (hyper, value) in hypers.iter().zip(&mut start).filter(|(hyper, _)| hyper.is_free) {
        match hyper.role {
            _ if hyper.place.0 != part => {}
            Role::Length => *value = hyper.value * shortest(problem, part).powf(fineness),
            Role::Variance => {
                *value = values[values.len() - 1].powi(2).clamp(1e-6 * variance, 1e-2 * variance)
            }
            _ => *value = hyper.value,
        }
    }
    start
}

/// The first three starts have long, middling and short lengths, and the others are random.
pub(super) fn spread(problem: &Problem, count: usize, rng: &mut ChainRng) -> Vec<Vec<f64>> {
    let Problem { kernel, data, .. } = problem;
    let mut starts = vec![kernel.values(); count];
    for (restart, start) in starts.iter_mut().enumerate() {
        let mut random = |low: f64, high: f64| {
            if restart < 3 { 1.0 } else { rng.random_range(low.ln()..high.ln()).exp() }
        };
        for (index, factor) in kernel.factors.iter().enumerate() {
            let shortest = shortest(problem, index);
            // Equal parts that start together would stay together.
            let earlier =
                kernel.factors[..index].iter().filter(|f| f.shape.name() == factor.shape.name());
            let stretch = match factor.shape {
                Shape::Periodic | Shape::Linear => random(0.3, 3.0),
                _ if restart < 3 => {
                    shortest.powf(0.5 * restart as f64) * 0.3f64.powi(earlier.count() as i32)
                }
                _ => random(shortest, 5.0),
            };
            for (hyper, value) in kernel.hypers.iter().zip(&mut *start) {
                *value *= match hyper.role {
                    _ if !hyper.is_free || hyper.place.0 != index => 1.0,
                    Role::Length => stretch * random(0.5, 2.0),
                    Role::Variance => random(0.03, 3.0),
                    Role::Period => 1.0,
                    _ => random(0.3, 3.0),
                };
            }
        }
        let noise = start.len() - 1;
        start[noise] *= if kernel.hypers[noise].is_free { random(0.03, 2.0) } else { 1.0 };
    }
    for input in 0..data.points.dim() {
        let is_period =
            |&i: &usize| kernel.hypers[i].role == Role::Period && kernel.hypers[i].place.1 == input;
        let wanted: Vec<usize> = problem.free().into_iter().filter(is_period).collect();
        if !wanted.is_empty() {
            let found = periods::candidates(data.points.input(input), &data.targets);
            for (restart, start) in starts.iter_mut().enumerate() {
                // Half the starts take the strongest periods, and the others try later ones.
                let first = if restart % 2 == 0 { 0 } else { restart / 2 + 1 };
                wanted
                    .iter()
                    .zip(found.iter().cycle().skip(first))
                    .for_each(|(&i, &period)| start[i] = period);
            }
        }
    }
    for start in &mut starts {
        problem.pinned.iter().for_each(|&(i, value)| start[i] = value);
    }
    starts
}

/// The natural step in the logarithm of each free hyperparameter. A period's is the change that
/// slips part of a cycle over the data.
pub(super) fn natural_steps(problem: &Problem, values: &[f64]) -> Vec<f64> {
    let step = |i: usize| match &problem.kernel.hypers[i] {
        hyper if hyper.role == Role::Period => {
            (0.05 * values[i] / Scale::of(problem.data.points.input(hyper.place.1)).spread).min(1.0)
        }
        _ => 1.0,
    };
    problem.free().into_iter().map(step).collect()
}
