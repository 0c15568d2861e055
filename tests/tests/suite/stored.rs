//! What users have stored stays readable.

use std::fs;
use std::path::Path;

use posterity::ndarray::s;
use posterity::prelude::*;
use posterity::runner::Checkpoint;
use posterity_tests::assert_mean;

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
    let folder = tempfile::tempdir().unwrap();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/nuts-format-1");

    for name in ["chain-1.checkpoint", "chain-1.draws"] {
        fs::copy(fixture.join(name), folder.path().join(name)).unwrap();
    }
    let stored = Checkpoint::new(folder.path()).draws().unwrap().remove(&1).unwrap();
    let fit = posterity::fit(&model).chains(1).draws(5000).checkpoint(folder.path()).run().unwrap();
    assert_eq!(fit.draws().values().slice(s![.., ..20, ..]), stored.values());
    // By symmetry about the prior's mean.
    let effect = |name| fit.draws().get(name).unwrap();
    assert_mean((&effect("effects[1]") + &effect("effects[2]")).view(), 2.0);
}
