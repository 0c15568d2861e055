//! Factorials, and ratios of gamma functions that do not cancel.

use std::sync::LazyLock;

use super::{ASYMPTOTIC_FROM, digamma, ln_gamma, stirling_series};
use crate::Real;

/// `ln Γ(x + 1)`.
#[inline]
pub fn ln_factorial(x: f64) -> f64 {
    const TABULATED: usize = 1024;
    static TABLE: LazyLock<[f64; TABULATED]> =
        LazyLock::new(|| std::array::from_fn(|n| ln_gamma(n as f64 + 1.0)));
    // The last bits of this sum hold a whole `x`, sooner than a cast would.
    let index = (x + 4_503_599_627_370_496.0).to_bits() as usize % TABULATED;
    if f64::from(index as u32) == x { TABLE[index] } else { ln_gamma(x + 1.0) }
}

/// The log of the binomial coefficient. Its error is a rounding of `ln n!`.
#[inline(always)]
pub fn ln_choose<T: Real>(n: T, k: T) -> T {
    n.ln_factorial() - k.ln_factorial() - (n - k).ln_factorial()
}

/// `ln Γ(a + x) - ln Γ(a) - x ln a` without branches. It tends to zero as `a` grows, as it must.
#[inline(always)]
pub fn rising_excess<T: Real>(a: T, x: T) -> T {
    #[inline(always)]
    fn two_stirling_terms<T: Real>(x: T) -> T {
        let inverse = x.recip();
        inverse * (inverse.square() * (-1.0 / 360.0) + 1.0 / 12.0)
    }
    let is_large = a - 100.0;
    // Keeps the series finite where it is not used.
    let large = is_large.if_positive(a, a.constant(100.0));
    let end = large + x;
    let series =
        (end - 0.5) * (x / large).ln_1p() - x + two_stirling_terms(end) - two_stirling_terms(large);
    is_large.if_positive(series, (a + x).ln_gamma() - a.ln_gamma() - x * a.ln())
}

/// `ln Γ(a + x) - ln Γ(a)` for `a > 0` and `x ≥ 0`, however large `a` or small `x`.
pub fn ln_rising(mut a: f64, x: f64) -> f64 {
    if x >= a.max(1.0) || a.is_nan() || a <= 0.0 {
        return ln_gamma(a + x) - ln_gamma(a);
    }
    // The product of the factors (1 + x / a) that the shift leaves out, less one.
    let mut skipped = 0.0;
    while a < ASYMPTOTIC_FROM {
        skipped += x / a * (1.0 + skipped);
        a += 1.0;
    }
    let shifted = if x < 1e-6 {
        x * digamma(a + 0.5 * x)
    } else {
        (a + x - 0.5) * (x / a).ln_1p()
            + x * (a.ln() - 1.0)
            + (stirling_series(a + x) - stirling_series(a))
    };
    shifted - skipped.ln_1p()
}

/// `ln B(a, b)` for positive arguments of any size.
pub fn ln_beta(a: f64, b: f64) -> f64 {
    let (small, large) = if a < b { (a, b) } else { (b, a) };
    if large < ASYMPTOTIC_FROM {
        return ln_gamma(a) + ln_gamma(b) - ln_gamma(a + b);
    }
    ln_gamma(small) - ln_rising(large, small)
}
