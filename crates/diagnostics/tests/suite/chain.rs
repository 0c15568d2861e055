use ndarray::{Array2, array, s};
use posterity_core::{Column, Orbit, Origin, Transition};
use posterity_diagnostics::{
    AcceptanceBand, Health, Undefined, acceptance_rate, geweke, ranks, rhat_classic, thin,
};

use crate::{autoregressive, draws_of};

#[test]
fn geweke_is_standard_normal_on_stationary_chains_and_sees_a_transient() {
    let mut values = autoregressive(400, 5000, 0.6);
    let squares = values.outer_iter().map(|chain| geweke(chain).unwrap().powi(2));
    // The mean of 400 squares has a standard error of 0.07.
    assert!((squares.sum::<f64>() / 400.0 - 1.0).abs() < 0.28);
    values.slice_mut(s![0, ..400]).mapv_inplace(|x| x + 1.5);
    assert!(geweke(values.row(0)).unwrap() > 4.0);
}

#[test]
fn small_cases_by_hand() {
    let values = array![[1.0, 1.0, 4.0], [2.0, 2.0, 2.0]];
    assert_eq!(acceptance_rate(values.view()), Ok(0.25));
    assert_eq!(ranks(values.view()).unwrap(), array![[1.5, 1.5, 6.0], [4.0, 4.0, 4.0]]);
    assert_eq!(rhat_classic(autoregressive(1, 50, 0.0).view()), Err(Undefined::OneChain));
    let advice = [0.1, 0.3, 0.9].map(|rate| AcceptanceBand::RandomWalk.advice(rate));
    assert_eq!(advice, [Some("Take shorter steps."), None, Some("Take longer steps.")]);
}

#[test]
fn e_bfmi_is_twice_the_complement_of_the_energy_correlation() {
    let step = |energy| Transition {
        orbit: Some(Orbit { energy, ..Orbit::default() }),
        ..Transition::default()
    };
    let health = Health::of(autoregressive(1, 100_000, 0.9).mapv(step).view());
    assert!((health.e_bfmi[0].unwrap() - 0.2).abs() < 0.012);
}

#[test]
fn thinning_keeps_the_right_draws_and_hides_no_divergence() {
    let values = Array2::from_shape_fn((2, 10), |(_, draw)| draw as f64);
    let transitions =
        values.mapv(|x| Transition { divergent: x == 0.0 || x == 6.0, ..Transition::default() });
    let draws = draws_of(
        &[(Column::parameter("x"), &values)],
        Origin::MarkovChain { transitions: Some(transitions) },
    );
    let thinned = thin(&draws, 2, 3).unwrap();
    assert_eq!(thinned.get("x").unwrap().row(1), array![2.0, 5.0, 8.0]);
    assert_eq!(Health::of(thinned.transitions().unwrap()).divergences, 2);
    assert!(thin(&draws, 10, 1).is_err() && thin(&draws, 0, 0).is_err());
}
