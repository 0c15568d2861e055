//! Tests of the public interface, in one binary so that they link once.

mod bad_input;
mod constraints;
mod operations;
mod predictive;

use posterity_core::{ChainRng, LogDensity};
use posterity_model::Model;
use rand::RngExt;

fn random_point(model: &Model, seed: u64) -> Vec<f64> {
    let mut rng = ChainRng::new(seed, 0);
    (0..model.dim()).map(|_| rng.random_range(-1.5..1.5)).collect()
}

/// The parameters and derived quantities at `x`.
fn row(model: &mut Model, x: &[f64]) -> Vec<f64> {
    let mut row = vec![0.0; model.outputs().len()];
    model.constrain(x, &mut row).unwrap();
    row
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance * (1.0 + expected.abs()),
        "{found}, not {expected}"
    );
}
