//! What users have stored stays readable.

use std::fs;
use std::path::Path;

use posterity::core::registry::{self, AnyTarget};
use posterity::ndarray::s;
use posterity::prelude::*;
use posterity::runner::{Checkpoint, Run};
use posterity_tests::assert_mean;

fn copy_of(fixture: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite").join(fixture);
    for name in ["chain-1.checkpoint", "chain-1.draws"] {
        fs::copy(fixture.join(name), folder.path().join(name)).unwrap();
    }
    folder
}

/// `samplers-format-1` holds two draws of each, with its state. They are never written again.
#[test]
fn the_stored_state_of_each_sampler_resumes() {
    let model = Model::build(|m| {
        let x = m.params("x", 2, normal(0.0, 1.0));
        m.observe("y", [3.0, -1.0], normal(x, 1.0));
    });
    let target = AnyTarget::of(model.unwrap()).gradient().split().minibatch().build();
    let names =
        "adaptive-metropolis ensemble hmc independence mala random-walk sghmc slice tempering";
    for name in names.split(' ') {
        let sampler = registry::find(name).unwrap().configure(&().into()).unwrap();
        let run = Run::new(&target, &sampler).chains(1);
        let folder = copy_of(&format!("samplers-format-1/{name}"));
        let stored = Checkpoint::new(folder.path()).draws().unwrap().remove(&1).unwrap();
        let draws = run.checkpoint(Checkpoint::new(folder.path())).sample(5000).unwrap();
        assert_eq!(draws.values().slice(s![.., ..2, ..]), stored.values(), "{name}");
        assert_mean(draws.get("x[1]").unwrap(), 1.5);
    }
}

/// The files in `nuts-format-1` hold 20 draws of this fit, with the sampler's state and the
/// hierarchy's centring. They are never written again.
#[test]
fn a_stored_fit_of_a_hierarchy_resumes() {
    let model = Model::build(|m| {
        let scale = m.param("scale", gamma(4.0, 4.0));
        let effects = m.params("effects", 2, normal(1.0, scale));
        m.observe("y", [0.0, 2.0], normal(effects, 0.5));
    })
    .unwrap();
    let folder = copy_of("nuts-format-1");
    let stored = Checkpoint::new(folder.path()).draws().unwrap().remove(&1).unwrap();
    let fit = posterity::fit(&model).chains(1).draws(5000).checkpoint(folder.path()).run().unwrap();
    assert_eq!(fit.draws().values().slice(s![.., ..20, ..]), stored.values());
    // By symmetry about the prior's mean.
    let effect = |name| fit.draws().get(name).unwrap();
    assert_mean((&effect("effects[1]") + &effect("effects[2]")).view(), 2.0);
}
