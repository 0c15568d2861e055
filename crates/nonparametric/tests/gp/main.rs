//! Gaussian processes, in one binary.

mod edges;
mod exact;
mod kernels;
mod learning;
mod oracles;

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!(
        (value - expected).abs() <= tolerance,
        "{value}, but expected {expected} ± {tolerance}"
    );
}

/// To a relative `tolerance`.
#[track_caller]
fn assert_agree(pairs: oracles::Pairs, tolerance: f64) {
    assert!(!pairs.is_empty());
    for (name, value, expected) in pairs {
        assert!(
            (value - expected).abs() <= tolerance * expected.abs(),
            "{name}: {value}, not {expected}"
        );
    }
}

fn kernel(text: &str) -> posterity_nonparametric::gp::Kernel {
    text.parse().unwrap()
}
