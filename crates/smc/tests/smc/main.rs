//! The tests of this crate, in one binary. `cargo xtask validate` has the long statistical ones.

mod autoregression;
mod filter;
mod kalman;
mod mcmc;
mod tempering;

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!(
        (value - expected).abs() <= tolerance,
        "{value}, but expected {expected} ± {tolerance}"
    );
}
