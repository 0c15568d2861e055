//! Differences of elementary functions that would cancel if taken as written.

use std::f64::consts::LN_2;

use super::polynomial;

/// `ln(1 - e^x)` for `x ≤ 0`.
pub fn ln_1m_exp(x: f64) -> f64 {
    if x > -LN_2 { (-x.exp_m1()).ln() } else { (-x.exp()).ln_1p() }
}

/// `ln(1 + x) - x`.
pub fn ln_1p_minus(x: f64) -> f64 {
    const ARTANH: [f64; 8] =
        [1.0 / 17.0, 1.0 / 15.0, 1.0 / 13.0, 1.0 / 11.0, 1.0 / 9.0, 1.0 / 7.0, 0.2, 1.0 / 3.0];
    if x.abs() > 0.2 {
        return x.ln_1p() - x;
    }
    let s = x / (2.0 + x);
    s * (2.0 * s * s * polynomial(s * s, &ARTANH) - x)
}

/// `e^x - 1 - x`.
pub fn exp_excess(x: f64) -> f64 {
    const SERIES: [f64; 6] = [1.0 / 5040.0, 1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5];
    if x.abs() < 0.01 { x * x * polynomial(x, &SERIES) } else { x.exp_m1() - x }
}

/// `ln a - ln b`.
pub fn ln_ratio(a: f64, b: f64) -> f64 {
    if (a - b).abs() < 0.5 * b {
        ((a - b) / b).ln_1p()
    } else if (a / b).is_normal() {
        (a / b).ln()
    } else {
        a.ln() - b.ln()
    }
}
