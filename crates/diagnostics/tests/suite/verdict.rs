use std::assert_matches;

use ndarray::Array2;
use posterity_core::{Column, Origin, Transition};
use posterity_diagnostics::{Row, Summary, Undefined, Verdict, ess_bulk, ess_mean, rhat};

use crate::{CHAINS, autoregressive, draws_of};

fn judge(values: &Array2<f64>, origin: Origin) -> (Row, Verdict) {
    let draws = draws_of(&[(Column::parameter("theta"), values)], origin);
    let summary = Summary::of(&draws);
    (summary.get("theta").unwrap().clone(), Verdict::of(&draws, &summary))
}

#[test]
fn c28_constant_or_broken_draws_are_undefined_with_the_reason() {
    let mut broken = autoregressive(4, 500, 0.0);
    broken[[2, 16]] = f64::NAN;
    let cases = [
        (Array2::from_elem((4, 500), 0.1), "all draws are equal"),
        (broken, "draw 17 of chain 3 is NaN"),
    ];
    for (values, reason) in cases {
        let (row, verdict) = judge(&values, CHAINS);
        assert_eq!([row.rhat, row.ess_bulk, row.ess_tail, row.mcse_mean, row.mcse_sd], [None; 5]);
        assert_eq!(rhat(values.view()).unwrap_err().to_string(), reason);
        assert!(!verdict.is_trusted() && !verdict.needs_only_more_draws());
        assert!(verdict.reasons()[0].contains("theta") && verdict.reasons()[0].contains(reason));
    }
}

#[test]
fn c28_chains_stuck_apart_have_infinite_rhat() {
    let (row, verdict) = judge(&Array2::from_shape_fn((4, 500), |(chain, _)| chain as f64), CHAINS);
    assert_eq!(row.rhat, Some(f64::INFINITY));
    assert!(row.ess_bulk.unwrap() < 10.0 && row.ess_tail.unwrap() < 10.0);
    assert!(verdict.reasons()[0].contains("theta (inf)"));
}

#[test]
fn ess_follows_the_autoregressive_closed_form() {
    for phi in [-0.3, 0.0, 0.5, 0.9] {
        let values = autoregressive(4, 100_000, phi);
        let exact = 4e5 * (1.0 - phi) / (1.0 + phi);
        for ess in [ess_mean(values.view()), ess_bulk(values.view())] {
            assert!((ess.unwrap() / exact - 1.0).abs() < 0.06, "{phi}: {ess:?}");
        }
    }
}

#[test]
fn a_chain_of_another_width_is_caught() {
    let mut values = autoregressive(4, 1000, 0.0);
    assert!(judge(&values, CHAINS).1.is_trusted());
    values.row_mut(0).mapv_inplace(|x| x / 3.0);
    assert!(judge(&values, CHAINS).1.max_rhat().unwrap() > 1.05);
}

#[test]
fn figures_scale_with_the_draws() {
    let values = autoregressive(4, 301, 0.4);
    let (plain, _) = judge(&values, CHAINS);
    for unit in [1e-290, 1e-12, 1e17, 1e300] {
        let (row, _) = judge(&(&values * unit), CHAINS);
        let figures = |row: &Row, unit: f64| {
            let scaled = [row.mean, row.sd, row.q5, row.mcse_mean.unwrap(), row.mcse_sd.unwrap()];
            [scaled.map(|x| x / unit).to_vec(), vec![row.ess_bulk.unwrap(), row.ess_tail.unwrap()]]
                .concat()
        };
        for (a, b) in figures(&row, unit).into_iter().zip(figures(&plain, 1.0)) {
            assert!((a / b - 1.0).abs() < 1e-10, "{unit}: {a} against {b}");
        }
        assert_eq!(row.cells()[7..], plain.cells()[7..]);
    }
}

#[test]
fn the_target_and_divergences_decide_but_a_constant_derived_column_does_not() {
    let (good, constant) = (autoregressive(4, 500, 0.0), Array2::ones((4, 500)));
    let columns = [(Column::parameter("a"), &good), (Column::derived("b"), &constant)];
    let draws = draws_of(&columns, CHAINS);
    let summary = Summary::of(&draws);
    assert!(Verdict::of(&draws, &summary).is_trusted());
    assert!(Verdict::with_ess_target(&draws, &summary, 5000.0).needs_only_more_draws());

    let mut transitions = Array2::<Transition>::default((4, 500));
    transitions[[1, 7]].divergent = true;
    let (_, verdict) = judge(&good, Origin::MarkovChain { transitions: Some(transitions) });
    assert!(verdict.reasons()[0].starts_with("1 of 2000 steps diverged"));
}

#[test]
fn an_approximation_is_judged_by_its_ratios_and_not_by_rhat() {
    let values = autoregressive(1, 4000, 0.0);
    let against = |sd: f64, converged| {
        let ln_ratios = values.mapv(|x| 0.5 * x * x * (1.0 - sd.powi(-2)));
        judge(&values, Origin::Approximation { ln_ratios, converged })
    };
    assert!(against(1.0, true).1.is_trusted() && against(1.1, true).1.is_trusted());
    assert!(!against(1.1, false).1.is_trusted());
    let (row, verdict) = against(20.0, true);
    assert!(row.rhat.is_none() && verdict.reasons()[0].starts_with("Pareto k"));
}

#[test]
fn weights_move_particles_to_their_target() {
    let values = autoregressive(1, 100_000, 0.0);
    let (row, verdict) =
        judge(&values, Origin::Particles { ln_weights: &values * 0.5, divergences: 0 });
    assert!((row.mean - 0.5).abs() < 4.0 * row.mcse_mean.unwrap());
    assert!((row.sd - 1.0).abs() < 4.0 * row.mcse_sd.unwrap());
    assert!((row.q95 - 2.1449).abs() < 0.04);
    assert!((row.ess_bulk.unwrap() / (1e5 * (-0.25f64).exp()) - 1.0).abs() < 0.01);
    assert!(verdict.is_trusted());
    assert!(
        !judge(&values, Origin::Particles { ln_weights: &values * 5.0, divergences: 0 })
            .1
            .is_trusted()
    );
}

#[test]
fn independent_populations_reveal_duplicates_and_lopsided_evidence() {
    let values = autoregressive(16, 500, 0.0);
    let equal = || Origin::Particles { ln_weights: Array2::zeros((16, 500)), divergences: 0 };
    let (row, verdict) = judge(&values, equal());
    assert!(verdict.is_trusted() && row.ess().unwrap() > 3000.0);

    let diverged = Origin::Particles { ln_weights: Array2::zeros((16, 500)), divergences: 2 };
    let verdict = judge(&values, diverged).1;
    assert!(verdict.divergences() == Some(2) && !verdict.needs_only_more_draws());
    assert!(verdict.reasons()[0].contains("2 of the last moves diverged"));

    let copies = Array2::from_shape_fn((16, 500), |(chain, draw)| values[[chain, draw / 100]]);
    let (row, verdict) = judge(&copies, equal());
    assert!(!verdict.is_trusted() && (40.0..200.0).contains(&row.ess_bulk.unwrap()));

    let ln_weights = Array2::from_shape_fn((16, 500), |(chain, _)| -50.0 * chain as f64);
    let verdict = judge(&values, Origin::Particles { ln_weights, divergences: 0 }).1;
    assert!(verdict.reasons().iter().any(|reason| reason.contains("count as only 1.0")));
}

#[test]
fn tiny_inputs_are_undefined() {
    for (chains, length) in [(0, 0), (4, 0), (0, 20), (1, 1), (400, 9)] {
        let values = autoregressive(chains, length, 0.0);
        assert_matches!(rhat(values.view()), Err(Undefined::TooFewDraws { .. }));
        assert!(!judge(&values, CHAINS).1.is_trusted());
    }
}
