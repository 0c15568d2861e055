//! NUTS on targets with known answers.

use ndarray::Axis;
use posterity_core::registry::{self, AnyTarget};
use posterity_core::{Density, Draws, Gradient, Orbit};
use posterity_mcmc::{MetricChoice, Nuts};
use posterity_runner::Run;
use posterity_tests::assert_mean;

fn independent_normals(dim: usize, sd: f64) -> impl Gradient + Clone + Send + Sync {
    Density::with_gradient(dim, move |x, gradient| {
        gradient.iter_mut().zip(x).for_each(|(slope, x)| *slope = -x / (sd * sd));
        x.iter().map(|x| -0.5 * (x / sd).powi(2)).sum()
    })
}

/// Standard deviations 1 and 3, correlation 0.8.
fn correlated_pair() -> impl Gradient + Clone + Send + Sync {
    Density::with_gradient(2, |x, gradient| {
        gradient[0] = -(9.0 * x[0] - 2.4 * x[1]) / 3.24;
        gradient[1] = -(x[1] - 2.4 * x[0]) / 3.24;
        0.5 * (x[0] * gradient[0] + x[1] * gradient[1])
    })
}

fn orbits(draws: &Draws) -> Vec<Orbit> {
    draws.transitions().unwrap().iter().map(|transition| transition.orbit.unwrap()).collect()
}

/// An orbit of n points and step h that spans nearly half a period turns with probability
/// P(|Z| > √d (sin((n - ½) h) + sin(h / 2)) / 2), and otherwise doubles once more. That gives the means.
#[test]
fn c09_orbits_stop_at_the_first_u_turn() {
    for (step_size, depth, steps) in [(0.1, 6, 38.4), (0.2, 5, 25.9), (0.4, 4, 14.9)] {
        let nuts =
            Nuts { metric: MetricChoice::Unit, step_size: Some(step_size), ..Nuts::default() };
        let draws =
            Run::new(&independent_normals(200, 1.0), &nuts).warmup(100).sample(500).unwrap();
        assert!(orbits(&draws).iter().all(|orbit| orbit.depth <= depth));
        let mean =
            draws.transitions().unwrap().map(|t| f64::from(t.gradient_evaluations)).mean().unwrap();
        assert!((mean / steps - 1.0).abs() < 0.04, "{mean} steps at {step_size}");
    }
}

#[test]
fn c13_a_million_draws_have_the_exact_second_moments() {
    let refining_often = Nuts {
        energy_tolerance: 0.1,
        step_size: Some(1.0),
        metric: MetricChoice::Unit,
        ..Nuts::default()
    };
    for nuts in [Nuts::default(), refining_often] {
        let draws = Run::new(&correlated_pair(), &nuts).sample(250_000).unwrap();
        let (x, y) = (draws.get("x[1]").unwrap(), draws.get("x[2]").unwrap());
        assert_mean((&x * &x).view(), 1.0);
        assert_mean((&y * &y).view(), 9.0);
        assert_mean((&x * &y).view(), 2.4);
    }
}

#[test]
fn c15_the_step_size_survives_any_length_of_warmup() {
    let nuts = Nuts { metric: MetricChoice::Unit, ..Nuts::default() };
    for warmup in [50, 199, 200, 201] {
        let draws =
            Run::new(&independent_normals(1, 1e-3), &nuts).warmup(warmup).sample(10).unwrap();
        assert!(orbits(&draws).iter().all(|orbit| (2e-4..2e-3).contains(&orbit.step_size)));
    }
}

#[test]
fn c15_a_constant_gradient_leaves_the_metric_finite() {
    let laplace = Density::with_gradient(1, |x, gradient| {
        gradient[0] = (500.0 - x[0]).signum();
        -(x[0] - 500.0).abs()
    });
    let draws =
        Run::new(&laplace.starting_at(&[0.0]).unwrap(), &Nuts::default()).sample(20_000).unwrap();
    let x = draws.get("x[1]").unwrap();
    assert_mean(x, 500.0);
    assert_mean(x.mapv(|x| (x - 500.0).powi(2)).view(), 2.0);
}

#[test]
fn an_overflow_in_one_orbit_does_not_reach_the_next() {
    let cut_normal = Density::with_gradient(3, |x, gradient| {
        let is_outside = x[0] > 0.0;
        gradient
            .iter_mut()
            .zip(x)
            .for_each(|(slope, x)| *slope = if is_outside { f64::INFINITY } else { -x });
        if is_outside { f64::NEG_INFINITY } else { x.iter().map(|x| -0.5 * x * x).sum() }
    });
    let nuts = Nuts { metric: MetricChoice::Dense, ..Nuts::default() };
    let draws = Run::new(&cut_normal, &nuts).sample(10_000).unwrap();
    assert_mean(draws.get("x[1]").unwrap(), -(2.0 / std::f64::consts::PI).sqrt());
    assert!(draws.transitions().unwrap().iter().all(|transition| !transition.divergent));
}

#[test]
fn c31_threads_change_no_bit_and_every_chain_differs() {
    let (target, nuts) = (correlated_pair(), Nuts::default());
    let run =
        |seed, threads| Run::new(&target, &nuts).seed(seed).threads(threads).sample(200).unwrap();
    let (seven, eight) = (run(7, 1), run(8, 1));
    assert_eq!(run(7, 2), seven);
    assert_eq!(run(7, 4), seven);
    let alone = Run::new(&target, &nuts).seed(7).chains(1).sample(200).unwrap();
    assert_eq!(alone.values().index_axis(Axis(0), 0), seven.values().index_axis(Axis(0), 0));
    let all = ndarray::concatenate![Axis(0), seven.values(), eight.values()];
    let last: std::collections::HashSet<u64> =
        all.outer_iter().map(|chain| chain[[199, 0]].to_bits()).collect();
    assert_eq!(last.len(), 8);
}

#[test]
fn nuts_by_name_is_nuts_by_type() {
    let by_name =
        registry::find("nuts").unwrap().configure(&serde_json::json!({ "max_depth": 3 })).unwrap();
    let erased = AnyTarget::of(correlated_pair()).gradient().build();
    let by_type = Nuts { max_depth: 3, ..Nuts::default() };
    assert_eq!(
        Run::new(&erased, &by_name).sample(100).unwrap(),
        Run::new(&correlated_pair(), &by_type).sample(100).unwrap()
    );
}
