//! Finite Markov chains against closed forms and their defining equations.

use ndarray::{Array2, aview1};
use posterity_core::ChainRng;
use posterity_mcmc::finite::{MarkovChain, TransitionPosterior};
use posterity_tests::assert_mean;
use rand::RngExt;

#[track_caller]
fn assert_close(found: &[f64], exact: &[f64]) {
    let close = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= 1e-10 * b.abs();
    assert!(
        found.len() == exact.len() && found.iter().zip(exact).all(close),
        "{found:?} {exact:?}"
    );
}

#[test]
fn a_nearly_decomposable_chain_keeps_its_relative_accuracy() {
    let (a, b) = (1e-20, 3e-20);
    let rows = [[0.5, 0.5, 0.0, 0.0], [0.5, 0.5, a, 0.0], [0.0, b, 0.5, 0.5], [0.0, 0.0, 0.5, 0.5]];
    let chain = MarkovChain::new(&rows).unwrap();
    assert_close(&chain.stationary().unwrap(), &[0.375, 0.375, 0.125, 0.125]);
    assert_close(&chain.hitting_times(&[2]).unwrap(), &[2e20, 2e20, 0.0, 2.0]);
    assert!(chain.is_reversible().unwrap());
}

#[test]
fn the_gamblers_ruin_has_two_laws_and_known_durations() {
    let step = |(i, j): (usize, usize)| match i {
        0 | 5 => f64::from(i == j),
        _ => 0.5 * f64::from(i.abs_diff(j) == 1),
    };
    let chain = MarkovChain::from_matrix(Array2::from_shape_fn((6, 6), step).view()).unwrap();
    let classes: Vec<_> =
        chain.classes().into_iter().map(|c| (c.states, c.closed, c.period)).collect();
    assert_eq!(
        classes,
        [(vec![0], true, Some(1)), (vec![1, 2, 3, 4], false, Some(2)), (vec![5], true, Some(1))]
    );
    assert_close(&chain.hitting_times(&[0, 5]).unwrap(), &[0.0, 4.0, 6.0, 6.0, 4.0, 0.0]);
    assert!(chain.hitting_times(&[0]).unwrap()[1..].iter().all(|time| time.is_infinite()));
    assert_eq!(chain.stationary_laws().unwrap().len(), 2);
    assert!(chain.stationary().unwrap_err().to_string().contains("2 closed classes"));
    let from_two = chain.law_after(&[0.0, 0.0, 1.0, 0.0, 0.0, 0.0], u64::MAX).unwrap();
    assert_close(&from_two, &[0.6, 0.0, 0.0, 0.0, 0.0, 0.4]);
}

#[test]
fn a_cycle_has_a_period_and_neither_mixes_nor_reverses() {
    let chain = MarkovChain::new(&[[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]).unwrap();
    assert!(chain.is_irreducible() && !chain.is_ergodic() && !chain.is_reversible().unwrap());
    assert_eq!(chain.period(), Some(3));
    assert!(chain.mixing_time(0.25).unwrap_err().to_string().contains("period 3"));
}

#[test]
fn random_sparse_chains_obey_the_defining_equations() {
    let rng = &mut ChainRng::new(1, 0);
    for _ in 0..500 {
        let n = rng.random_range(1..8);
        let mut matrix = Array2::<f64>::zeros((n, n));
        for mut row in matrix.rows_mut() {
            (0..rng.random_range(1..4))
                .for_each(|_| row[rng.random_range(0..n)] += rng.random_range(0.1..1.0));
            row /= row.sum();
        }
        let chain = MarkovChain::from_matrix(matrix.view()).unwrap();
        let powers: Vec<_> = std::iter::successors(Some(Array2::eye(n)), |p| Some(p.dot(&matrix)))
            .take(200)
            .collect();
        let reaches = |i, j| powers.iter().any(|power| power[[i, j]] > 0.0);
        for class in chain.classes() {
            let i = class.states[0];
            assert!(
                (0..n).filter(|&j| reaches(i, j) && reaches(j, i)).eq(class.states.iter().copied())
            );
            let returns = || (1..200).filter(|&t| powers[t][[i, i]] > 0.0);
            let period = (1..=n).rev().find(|&p| returns().all(|t| t.is_multiple_of(p)));
            assert_eq!(class.period, returns().next().and(period));
        }
        for law in chain.stationary_laws().unwrap() {
            assert_close(&aview1(&law).dot(&matrix).to_vec(), &law);
        }
        let times = chain.hitting_times(&[0]).unwrap();
        for i in 1..n {
            let onward =
                (0..n).filter(|&j| matrix[[i, j]] > 0.0).map(|j| matrix[[i, j]] * times[j]);
            assert_close(&[1.0 + onward.sum::<f64>()], &[times[i]]);
        }
        if let Ok(time @ ..200) = chain.mixing_time(0.25) {
            let law = chain.stationary().unwrap();
            let far = |power: &Array2<f64>| {
                (power - &aview1(&law)).abs().rows().into_iter().any(|row| row.sum() > 0.5)
            };
            assert_eq!(powers.iter().take_while(|power| far(power)).count() as u64, time);
        }
    }
}

#[test]
fn the_posterior_of_a_matrix_is_dirichlet_in_each_row() {
    let (mut posterior, rng) =
        (TransitionPosterior::new(2, 0.5).unwrap(), &mut ChainRng::new(1, 0));
    posterior.observe(&[0, 0, 0, 1, 0]).unwrap();
    assert!(posterior.observe(&[0, 1, 2]).unwrap_err().to_string().starts_with("path[3] is 2"));
    assert_eq!(posterior.mean().matrix(), ndarray::array![[0.625, 0.375], [0.75, 0.25]]);
    let stays = Array2::from_shape_simple_fn((4, 5000), || posterior.draw(rng).matrix()[[0, 0]]);
    assert_mean(stays.view(), 0.625);
    assert_mean(stays.pow2().view(), 2.5 * 3.5 / 20.0);
    let sparse = TransitionPosterior::new(3, 1e-9).unwrap().draw(rng);
    assert!(MarkovChain::from_matrix(sparse.matrix()).is_ok());
}

#[test]
fn a_bad_matrix_is_refused_with_the_value_and_its_place() {
    for (text, message) in [
        ("[[0.5, 0.5], [0.5, 0.25]]", "the sum of row 2 is 0.75"),
        ("[[-0.5, 1.5], [0.5, 0.5]]", "entry 1 of row 1 is -0.5"),
        ("[[1.0], [0.5, 0.5]]", "row 1 has 1 entries for 2 states"),
        ("[]", "the number of states is 0"),
    ] {
        let error = serde_json::from_str::<MarkovChain>(text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
