//! Special functions.

mod bessel;
mod differences;
mod factorial;
mod incomplete;
mod logarithm;
mod normal;
mod polygamma;
mod saddle_point;
mod tail;

pub use bessel::{LN_SCALED_BESSEL_I0, bessel_ratio_complement, ln_scaled_bessel_i0};
pub use differences::{exp_excess, ln_1m_exp, ln_1p_minus, ln_ratio};
pub use factorial::{ln_beta, ln_choose, ln_factorial, ln_rising, rising_excess};
pub use incomplete::{incomplete_beta, incomplete_beta_logit, incomplete_gamma};
pub(crate) use logarithm::ln;
pub use normal::{
    LN_NORMAL_SURVIVAL, half_normal_quantile, half_normal_tail, normal_quantile, normal_tail,
};
pub use polygamma::{digamma_rise, ln_minus_digamma};
pub use saddle_point::{
    deviance, ln_beta_kernel, ln_beta_logit_density, ln_binomial_mass, ln_poisson_mass,
    stirling_remainder,
};
pub use tail::{Side, Tail};

use crate::Real;

/// `ln(2π) / 2`.
pub const LN_SQRT_2PI: f64 = 0.918_938_533_204_672_8;

/// `ln Γ(x)`; NaN for a negative argument, which no density has a use for.
#[inline]
pub fn ln_gamma(x: f64) -> f64 {
    if x < 0.0 { f64::NAN } else { libm::lgamma(x) }
}

/// Evaluates a polynomial whose coefficients are given from the highest power down.
#[inline(always)]
pub fn polynomial<T: Real>(x: T, coefficients: &[f64]) -> T {
    let mut sum = x.constant(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.times_plus(x, x.constant(coefficient));
    }
    sum
}

/// Where the asymptotic series of `ln Γ` and its derivative reach full precision.
const ASYMPTOTIC_FROM: f64 = 10.0;

/// Returns `x` moved up into the asymptotic range, the product `x (x + 1) … (x + 9)` that undoes
/// the move, and that product's derivative. For a large `x` they are `x`, 1 and 0.
#[inline(always)]
fn shift_up<T: Real>(x: T) -> (T, T, T) {
    // (x + k)(x + 9 - k) = u + k(9 - k), which halves the work.
    let u = x * (x + 9.0);
    let (mut product, mut slope) = (u, x.constant(1.0));
    for offset in [8.0, 14.0, 18.0, 20.0] {
        slope = slope.times_plus(u + offset, product);
        product = product * (u + offset);
    }
    let is_small = x.constant(ASYMPTOTIC_FROM) - x;
    (
        is_small.if_positive(x + ASYMPTOTIC_FROM, x),
        is_small.if_positive(product, x.constant(1.0)),
        is_small.if_positive(slope * (x * 2.0 + 9.0), x.constant(0.0)),
    )
}

/// `ln Γ(x) - (x - ½) ln x + x - ln √(2π)` by Stirling's series, for `x ≥ 10`.
#[inline(always)]
pub fn stirling_series<T: Real>(x: T) -> T {
    const SERIES: [f64; 7] = [
        1.0 / 156.0,
        -691.0 / 360_360.0,
        1.0 / 1188.0,
        -1.0 / 1680.0,
        1.0 / 1260.0,
        -1.0 / 360.0,
        1.0 / 12.0,
    ];
    let inverse = x.recip();
    inverse * polynomial(inverse.square(), &SERIES)
}

/// `ln Γ(x)` without branches, to an absolute error of 10⁻¹⁴ near its zeros.
#[inline(always)]
pub(crate) fn branchless_ln_gamma<T: Real>(x: T) -> T {
    let (shifted, product, _) = shift_up(x);
    let stirling =
        (shifted - 0.5) * (shifted.ln() - 1.0) + (LN_SQRT_2PI - 0.5) + stirling_series(shifted);
    (-x).if_positive(x.constant(f64::NAN), stirling - product.ln())
}

/// `ln x - ψ(x)` by its asymptotic series, for `x ≥ 10`.
#[inline(always)]
fn digamma_series<T: Real>(x: T) -> T {
    const SERIES: [f64; 7] = [
        1.0 / 12.0,
        -691.0 / 32_760.0,
        1.0 / 132.0,
        -1.0 / 240.0,
        1.0 / 252.0,
        -1.0 / 120.0,
        1.0 / 12.0,
    ];
    let inverse = x.recip();
    inverse * 0.5 + inverse.square() * polynomial(inverse.square(), &SERIES)
}

/// The derivative of `ln Γ`, for a positive argument.
#[inline(always)]
pub fn digamma<T: Real>(x: T) -> T {
    let (shifted, product, slope) = shift_up(x);
    shifted.ln() - digamma_series(shifted) - slope / product
}
