//! Differences of the digamma function that do not cancel.

use super::{ASYMPTOTIC_FROM, digamma, digamma_series};

/// `ln x - ψ(x)`, which falls like `1 / 2x`.
pub fn ln_minus_digamma(x: f64) -> f64 {
    if x < ASYMPTOTIC_FROM { x.ln() - digamma(x) } else { digamma_series(x) }
}

/// `ψ(a + x) - ψ(a)`.
pub fn digamma_rise(a: f64, x: f64) -> f64 {
    if x == 0.0 {
        return 0.0;
    }
    (x / a).ln_1p() + (ln_minus_digamma(a) - ln_minus_digamma(a + x))
}
