use std::assert_matches;

use posterity_core::{Error, Sampler};
use posterity_diagnostics::{Summary, Verdict};
use posterity_mcmc::{AdaptiveMetropolis, Ensemble, Hmc, Independence, Nuts, RandomWalk, Slice};
use posterity_model::laws::*;
use posterity_model::{Model, Real};
use posterity_runner::Cancel;
use posterity_smc::*;

use crate::assert_near;

fn trusted(fit: &SmcFit) -> Summary {
    let summary = Summary::of(&fit.draws);
    let verdict = Verdict::of(&fit.draws, &summary);
    assert!(verdict.is_trusted(), "{:?}\n{summary}", verdict.reasons());
    summary
}

fn lopsided() -> Model {
    Model::build(|m| {
        let theta = m.param("theta", student_t(2.0, 0.0, 1.0));
        m.observe("y", 4.0, normal(theta, 0.3));
    })
    .unwrap()
}

#[test]
fn a_heavy_tailed_prior_reaches_a_sharp_likelihood() {
    for chain_length in [1, 20] {
        let (model, sampler) = (lopsided(), RandomWalk::default());
        let fit =
            Smc::new(&model, &sampler).particles(20_000).chain_length(chain_length).run().unwrap();
        assert!(fit.stages.len() < 30 && fit.stages.last().unwrap().power == 1.0);
        assert_near(fit.ln_evidence, -4.30933, 0.15);
        let summary = trusted(&fit);
        assert_near(summary.rows()[0].mean, 3.93911, 0.03);
        assert_near(summary.rows()[0].sd, 0.30181, 0.03);
    }
}

#[test]
fn every_kind_of_move_survives_a_weak_prior_in_any_unit() {
    fn check<S: Sampler<Tempered<Model>> + Sync>(sampler: S, unit: f64) {
        let y = [3.0, -1.0, 40.0].map(|y| y * unit);
        let model = Model::build(|m| {
            let theta = m.params("theta", 3, normal(0.0, 1e4 * unit));
            m.observe("y", y, normal(theta, unit));
        });
        let fit = Smc::new(&model.unwrap(), &sampler).run().unwrap();
        let exact = y.iter().map(|&y| ln_normal(y, unit * 1e4f64.hypot(1.0))).sum();
        assert_near(fit.ln_evidence, exact, 4.0 * fit.ln_evidence_se);
        assert!(fit.ln_evidence_se < 0.15, "{}", fit.ln_evidence_se);
        assert_near(trusted(&fit).rows()[2].sd / unit, 1.0, 0.1);
    }
    check(Nuts::default(), 1e-6);
    check(Hmc::default(), 1e6);
    check(AdaptiveMetropolis::default(), 1e3);
    check(Slice::default(), 1e-3);
    check(Independence::default(), 1e-9);
}

#[test]
fn proposals_are_learnt_from_the_weighted_particles_or_else_by_warm_up() {
    let model = Model::build(|m| {
        let theta = m.params("theta", 2, normal(1e6, 10.0));
        m.observe("y", 1.0, normal(theta.at(0) - theta.at(1), 0.1));
    });
    let (model, sampler) = (model.unwrap(), Independence { degrees_of_freedom: 1000.0 });
    let exact = ln_normal(1.0, 200.01f64.sqrt());
    // Every stage is normal, so its own mean and covariance are almost always accepted.
    let fit = Smc::new(&model, &sampler).run().unwrap();
    assert!(fit.stages.iter().all(|stage| stage.acceptance.unwrap() > 0.9), "{:?}", fit.stages);
    assert_near(fit.ln_evidence, exact, 4.0 * fit.ln_evidence_se);
    // Two particles show no covariance.
    let few = Smc::new(&model, &sampler).particles(4).islands(2).chain_length(1).run().unwrap();
    assert!(few.stages.iter().all(|stage| stage.acceptance.unwrap() > 0.5), "{:?}", few.stages);
}

#[test]
fn separate_modes_get_their_shares() {
    let model = Model::build(|m| {
        let theta = m.param("theta", normal(0.5, 2.0));
        m.observe("y", 9.0, normal(theta.square(), 0.1));
    });
    let fit = Smc::new(&model.unwrap(), &Hmc::default()).run().unwrap();
    let row = Summary::of(&fit.draws).rows()[0].clone();
    // The modes are equally wide, and the prior's odds between them are e^0.75.
    assert_near(row.mean, 3.0 * 0.375f64.tanh(), 4.0 * row.mcse_mean.unwrap());
    assert!(row.mcse_mean.unwrap() < 0.2);
}

#[test]
fn a_move_that_cannot_mix_is_not_trusted() {
    let model = Model::build(|m| {
        let theta = m.params("theta", 5, normal(0.0, 10.0));
        m.observe("y", [1.0; 5], normal(theta, 1.0));
    });
    let stuck = RandomWalk { step_sd: Some(1e-6), ..RandomWalk::default() };
    let fit = Smc::new(&model.unwrap(), &stuck).steps(1).run().unwrap();
    assert!(!Verdict::of(&fit.draws, &Summary::of(&fit.draws)).is_trusted());
}

#[test]
fn threads_change_no_bit() {
    let (model, sampler) = (lopsided(), Nuts::default());
    let run = |threads| Smc::new(&model, &sampler).particles(1000).threads(threads).run().unwrap();
    assert!(run(1).draws == run(3).draws);
}

#[test]
fn bad_settings_and_hopeless_models_are_errors() {
    let (model, sampler) = (lopsided(), RandomWalk::default());
    let smc = || Smc::new(&model, &sampler);
    for smc in [
        smc().particles(0),
        smc().particles(usize::MAX),
        smc().islands(1),
        smc().ess_share(1.0),
        smc().chain_length(0),
        smc().steps(0),
    ] {
        assert_matches!(smc.run(), Err(Error::OutOfRange { .. }));
    }
    assert_matches!(Smc::new(&model, &Ensemble::default()).run(), Err(Error::Invalid(_)));
    let cancel = Cancel::default();
    let stopped = smc().cancel_with(&cancel).on_progress(|_| cancel.cancel()).run();
    assert_matches!(stopped, Err(Error::Cancelled));
    let hopeless =
        Model::build(|m| m.observe("y", 5.0, uniform(0.0, m.param("top", uniform(1.0, 2.0)))));
    assert_matches!(Smc::new(&hopeless.unwrap(), &sampler).run(), Err(Error::NoStart(_)));
}
