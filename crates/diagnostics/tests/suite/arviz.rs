//! Agreement with ArviZ, whose figures `make_arviz_json.py` stores.

use std::collections::BTreeMap;

use ndarray::{Array2, Array3, ArrayView2};
use posterity_core::{Column, Role};
use posterity_diagnostics::*;

use crate::{CHAINS, draws_of};

type Case = (String, usize, usize, f64);
/// An infinite figure is stored as null.
type Figures = BTreeMap<String, Vec<Option<f64>>>;

const OBSERVED: [f64; 7] = [-2.5, -1.0, 0.0, 0.3, 0.9, 1.4, 4.0];

fn stored() -> (Vec<[f64; 3]>, Vec<(Case, Figures)>) {
    serde_json::from_str(include_str!("arviz.json")).unwrap()
}

fn make((name, chains, length, phi): &Case) -> Array2<f64> {
    let (mut word, mut state) = (1u64, 0.0);
    let mut uniform = || {
        word = word.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (word >> 32) as f64 / 2f64.powi(32)
    };
    let mut normal = || (0..12).map(|_| uniform()).sum::<f64>() - 6.0;
    Array2::from_shape_simple_fn((*chains, *length), || {
        state = phi * state + normal();
        match name.as_str() {
            "heavy-tailed" => state / normal(),
            "tied" => state.floor(),
            _ => state,
        }
    })
}

fn ln_likelihood(x: f64, observation: usize, shift: f64) -> f64 {
    -0.5 * (0.125 * x + shift - OBSERVED[observation]).powi(2)
}

fn loo(values: &Array2<f64>, shift: f64) -> Elpd {
    let terms: Vec<_> =
        (0..OBSERVED.len()).map(|i| values.mapv(|x| ln_likelihood(x, i, shift))).collect();
    let columns = terms
        .iter()
        .enumerate()
        .map(|(i, term)| (Column { name: i.to_string(), role: Role::LnLikelihood }, term));
    let columns: Vec<_> = columns.chain([(Column::parameter("x"), values)]).collect();
    Elpd::loo_of(&draws_of(&columns, CHAINS)).unwrap().unwrap()
}

fn ours(figure: &str, draws: ArrayView2<f64>) -> Result<Vec<f64>, Undefined> {
    let row = Summary::of(&draws_of(&[(Column::parameter("x"), &draws.to_owned())], CHAINS)).rows()
        [0]
    .clone();
    let also_in_summary = |alone: f64, listed: Option<f64>| {
        assert_eq!(Some(alone), listed);
        vec![alone]
    };
    let totals = |elpd: Elpd| vec![elpd.elpd, elpd.se, elpd.p];
    Ok(match figure {
        "rhat" => also_in_summary(rhat(draws)?, row.rhat),
        "ess_bulk" => also_in_summary(ess_bulk(draws)?, row.ess_bulk),
        "ess_tail" => also_in_summary(ess_tail(draws)?, row.ess_tail),
        "mcse_mean" => also_in_summary(mcse_mean(draws)?, row.mcse_mean),
        "mcse_sd" => also_in_summary(mcse_sd(draws)?, row.mcse_sd),
        "rhat_split" => vec![rhat_split(draws)?],
        "rhat_classic" => vec![rhat_classic(draws)?],
        "ess_mean" => vec![ess_mean(draws)?],
        "ess_quantile" => vec![ess_quantile(draws, 0.3)?],
        "mcse_quantile" => vec![mcse_quantile(draws, 0.3)?],
        "hdi" => <[f64; 2]>::from(hdi(draws, 0.9)?).into(),
        "autocorrelation" => autocorrelation(draws.row(0), 3)?[1..].into(),
        "loo" => totals(loo(&draws.to_owned(), 0.0)),
        "pareto_k" => loo(&draws.to_owned(), 0.0).pareto_k,
        "waic" => {
            let shape = (draws.nrows(), draws.ncols(), OBSERVED.len());
            totals(
                Elpd::waic(
                    Array3::from_shape_fn(shape, |(c, d, i)| ln_likelihood(draws[[c, d]], i, 0.0))
                        .view(),
                )
                .unwrap(),
            )
        }
        _ => panic!("no figure {figure}"),
    })
}

#[test]
fn every_figure_agrees_to_a_millionth() {
    let mut faults = Vec::new();
    for (case, figures) in stored().1 {
        for (figure, theirs) in figures {
            let ours = ours(&figure, make(&case).view()).unwrap();
            let agree = |(a, b): (&f64, &Option<f64>)| {
                b.map_or(*a == f64::INFINITY, |b| (a - b).abs() <= 1e-6 * b.abs())
            };
            if ours.len() != theirs.len() || !ours.iter().zip(&theirs).all(agree) {
                faults.push(format!("{} {figure}: {ours:?} against {theirs:?}", case.0));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_comparison_agrees_as_far_as_the_optimiser_of_arviz_converges() {
    let (theirs, cases) = stored();
    let models = [-1.0, 0.5, 2.0].map(|shift| loo(&make(&cases[0].0), shift));
    let ours = Comparison::of(&models.each_ref().map(|model| ("", model))).unwrap();
    for (ours, [loss, se, weight]) in ours.models().iter().zip(theirs) {
        assert!((ours.difference + loss).abs() < 1e-6 && (ours.difference_se - se).abs() < 1e-6);
        assert!((ours.weight - weight).abs() < 1e-3, "{} against {weight}", ours.weight);
    }
}
