//! The standard normal's tails and their inverses.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use statrs::function::erf::{erf_inv, erfc_inv};

use super::{LN_SQRT_2PI, Side, Tail, polynomial};

/// Beyond this `erfc` nears underflow, and the asymptotic series is exact to rounding.
const FAR: f64 = 36.0;

/// The ratio of the upper tail to the density, for `z ≥ FAR`.
fn mills_ratio(z: f64) -> f64 {
    polynomial(-z.powi(-2), &[135_135.0, 10_395.0, 945.0, 105.0, 15.0, 3.0, 1.0, 1.0]) / z
}

/// How `z` divides the standard normal distribution.
pub fn normal_tail(z: f64) -> Tail {
    let size = z.abs();
    if size < FAR {
        return Tail::new(Side::of(z), 0.5 * libm::erfc(size * FRAC_1_SQRT_2));
    }
    Tail::from_ln(Side::of(z), -0.5 * z * z - LN_SQRT_2PI + mills_ratio(size).ln())
}

/// `ln P(Z > z)` for a standard normal, with its derivative.
pub static LN_NORMAL_SURVIVAL: crate::Function = crate::Function {
    value: |z| normal_tail(z).ln(Side::Upper),
    derivative: |z| match z < FAR {
        true => -(-0.5 * z * z - LN_SQRT_2PI).exp() / normal_tail(z).probability(Side::Upper),
        false => -mills_ratio(z).recip(),
    },
};

/// The inverse of [`normal_tail`].
pub fn normal_quantile(tail: Tail) -> f64 {
    let side = tail.smaller();
    let probability = tail.probability(side);
    if probability > 1e-290 || probability.is_nan() {
        return side.sign() * SQRT_2 * erfc_inv(2.0 * probability) + 0.0;
    }
    // Each pass through the tail's own formula gains three digits.
    let depth = -tail.ln(side);
    let mut size = SQRT_2 * depth.sqrt();
    if size.is_finite() {
        for _ in 0..6 {
            size = SQRT_2 * (depth - LN_SQRT_2PI + mills_ratio(size).ln()).sqrt();
        }
    }
    side.sign() * size
}

/// How `z ≥ 0` divides the distribution of a standard normal's size.
pub fn half_normal_tail(z: f64) -> Tail {
    if z < 0.5 {
        return Tail::new(Side::Lower, libm::erf(z * FRAC_1_SQRT_2));
    }
    normal_tail(z).scaled(Side::Upper, 2.0, Side::Upper)
}

/// The inverse of [`half_normal_tail`].
pub fn half_normal_quantile(tail: Tail) -> f64 {
    match tail.smaller() {
        Side::Lower => SQRT_2 * erf_inv(tail.probability(Side::Lower)),
        Side::Upper => normal_quantile(tail.scaled(Side::Upper, 0.5, Side::Upper)),
    }
}
