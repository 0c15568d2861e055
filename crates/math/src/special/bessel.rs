//! The modified Bessel functions `I₀` and `I₁`, in the forms that the von Mises density needs.

use std::f64::consts::TAU;

use crate::Function;

/// [`ln_scaled_bessel_i0`] with its derivative.
pub static LN_SCALED_BESSEL_I0: Function =
    Function { value: ln_scaled_bessel_i0, derivative: |x| -bessel_ratio_complement(x) };

/// `ln I₀(x) - x`, for `x ≥ 0`.
pub fn ln_scaled_bessel_i0(x: f64) -> f64 {
    both(x).0
}

/// `1 - I₁(x) / I₀(x)`, for `x ≥ 0`.
pub fn bessel_ratio_complement(x: f64) -> f64 {
    both(x).1
}

fn both(x: f64) -> (f64, f64) {
    let (mut zeroth, mut sum) = (1.0, 1.0);
    if x < 25.0 {
        let mut first_sum = 0.5 * x;
        for k in (1..60).map(f64::from) {
            zeroth *= 0.25 * x * x / (k * k);
            sum += zeroth;
            first_sum += zeroth * 0.5 * x / (k + 1.0);
            if zeroth < 1e-17 * sum {
                break;
            }
        }
        return (sum.ln() - x, 1.0 - first_sum / sum);
    }
    // In the asymptotic series every later term of I₁ is negative, so the difference only adds.
    let (mut first, mut difference) = (1.0, 0.0);
    for k in (1..25).map(f64::from) {
        let odd_square = (2.0 * k - 1.0).powi(2);
        zeroth *= odd_square / (8.0 * k * x);
        first *= (odd_square - 4.0) / (8.0 * k * x);
        sum += zeroth;
        difference += zeroth - first;
    }
    (sum.ln() - 0.5 * (TAU.ln() + x.ln()), difference / sum)
}
