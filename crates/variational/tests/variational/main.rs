//! The crate against closed forms, statsmodels and scikit-learn.

mod approximations;
mod coordinate;
mod estimates;
mod mixtures;

use posterity_core::Draws;
use posterity_diagnostics::{Summary, Verdict};

/// What `make_reference.py` wrote at `pointer`.
fn reference(pointer: &str) -> Vec<f64> {
    let all: serde_json::Value = serde_json::from_str(include_str!("reference.json")).unwrap();
    serde_json::from_value(all.pointer(pointer).unwrap().clone()).unwrap()
}

/// The script's stand-in for random numbers, for a row counted from 0.
fn noise(row: usize, column: usize) -> f64 {
    (((row + 1) * (row + 1)) as f64 * (column as f64 + 1.5)).sin()
}

#[track_caller]
fn assert_close<'a>(found: impl IntoIterator<Item = &'a f64>, expected: &[f64], relative: f64) {
    let found: Vec<f64> = found.into_iter().copied().collect();
    let agree = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= relative * b.abs());
    assert!(agree && found.len() == expected.len(), "{found:?}, but expected {expected:?}");
}

#[track_caller]
fn assert_fails<T>(outcome: posterity_core::Result<T>, words: &[&str]) {
    let message = outcome.err().expect("an error").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

fn judged(draws: &Draws) -> (Summary, Verdict) {
    let summary = Summary::of(draws);
    let verdict = Verdict::of(draws, &summary);
    (summary, verdict)
}
