//! Models with discrete unknowns, sampled without any derivation.

use posterity_mcmc::{Enumerate, Nuts};
use posterity_model::laws::{half_normal, normal};
use posterity_model::{MixedModel, Real, Shape};
use posterity_runner::{Checkpoint, Run};
use posterity_tests::assert_mean;

#[test]
fn the_nile_falls_after_1898() {
    let lines = include_str!("../../../docs/data/nile.csv").lines().skip(1);
    let cells = lines.map(|line| line.split_once(',').unwrap());
    let (years, flows): (Vec<f64>, Vec<f64>) = cells
        .map(|(year, flow)| (year.parse::<f64>().unwrap(), flow.parse::<f64>().unwrap()))
        .unzip();
    let model = MixedModel::build(|m| {
        let last = m.integers("last", Shape::Scalar, 1871..=1969);
        let (levels, sd) =
            (m.params("levels", 2, normal(900.0, 300.0)), m.param("sd", half_normal(300.0)));
        let level = (m.data(&years) - last).if_positive(levels.at(1), levels.at(0));
        m.observe("flow", &flows, normal(level, sd));
    });
    let (model, sweep) = (model.unwrap(), Enumerate.and(Nuts::default()));
    let draws = Run::new(&model, &sweep).sample(1000).unwrap();
    for chain in draws.get("last").unwrap().rows() {
        let share = chain.mapv(|year| f64::from(year == 1898.0)).mean().unwrap();
        assert!(share > 0.5, "{share}");
    }
}

/// Given the labels the data are normal, so the posterior is a sum of eight closed forms. Warm-up
/// is free to re-centre the effects, whose location depends on the labels.
#[test]
fn labels_in_a_hierarchy_match_enumeration_and_resume_exactly() {
    let y = [2.5, -0.5, 1.0];
    let model = MixedModel::build(|m| {
        let labels = m.labels("z", 3, [0.7, 0.3]);
        let mean = m.param("mean", normal(0.0, 1.0));
        let effects = m.params("effects", 3, normal(mean + labels * 2.0, 0.6));
        m.observe("y", y, normal(effects, 0.8));
    });
    let (mut total, mut first, mut mean) = (0.0, 0.0, 0.0);
    for labels in (0..8).map(|bits| [0, 1, 2].map(|i| f64::from(bits >> i & 1))) {
        let gaps = || y.iter().zip(labels).map(|(y, z)| y - 2.0 * z);
        let (sum, squares) = (gaps().sum::<f64>(), gaps().map(|gap| gap * gap).sum::<f64>());
        let weight =
            (3.0f64 / 7.0).powf(labels.iter().sum()) * (-0.5 * (squares - sum * sum / 4.0)).exp();
        (total, first, mean) =
            (total + weight, first + weight * labels[0], mean + weight * sum / 4.0);
    }
    let (model, sweep) = (model.unwrap(), Enumerate.and(Nuts::default()));
    let draws = Run::new(&model, &sweep).sample(25_000).unwrap();
    assert_mean(draws.get("z[1]").unwrap(), first / total);
    assert_mean(draws.get("mean").unwrap(), mean / total);

    let folder = tempfile::tempdir().unwrap();
    let saved = || Run::new(&model, &sweep).checkpoint(Checkpoint::new(folder.path()));
    saved().sample(10).unwrap();
    assert_eq!(saved().sample(50).unwrap(), Run::new(&model, &sweep).sample(50).unwrap());
}

#[test]
fn a_purely_discrete_model_with_a_constraint_needs_only_enumeration() {
    let model = MixedModel::build(|m| {
        let dice = m.integers("dice", 2, 1..=6);
        m.add_ln_density((dice.sum() - 9.5).if_positive(m.data(1.0), m.data(0.0)).ln());
    });
    let draws = Run::new(&model.unwrap(), &Enumerate).sample(10_000).unwrap();
    assert_mean(draws.get("dice[1]").unwrap(), (4.0 + 2.0 * 5.0 + 3.0 * 6.0) / 6.0);
}

#[test]
fn bad_declarations_are_refused_with_their_value() {
    let error = MixedModel::build(|m| _ = m.labels("z", 2, [1.0, -1.0])).err().unwrap();
    assert_eq!(error.to_string(), "weight 2 of `z` is -1, but must be positive and finite");
    let error = MixedModel::build(|m| _ = m.integers("k", 1, 0..=i32::MAX)).err().unwrap();
    assert!(error.to_string().contains("`k` is 2147483648"), "{error}");
}
