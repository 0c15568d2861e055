//! `exp` and `ln` on lanes, to within two units in the last place, and the sine and cosine.
//!
//! Each has a short path for ordinary arguments. Zeros, infinities, NaN and subnormals take a
//! second path, which gives ordinary lanes the same bits, so no result depends on its neighbours.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u64x8};

use super::{Lanes, Pack};
use crate::Real;

/// ln 2 in two parts. The first has 32 significant bits, so its small multiples are exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// 1.5 × 2⁵². Adding it rounds to an integer and leaves that integer in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
const MANTISSA_BITS: u32 = 52;

#[inline(never)]
pub(super) fn lane_by_lane(pack: Pack, function: fn(f64) -> f64) -> Pack {
    pack.map(function)
}

#[inline(always)]
pub(super) fn bits<S: Simd>(x: Lanes<S>) -> u64x8<S> {
    x.0.bitcast()
}

#[inline(always)]
pub(super) fn from_bits<S: Simd>(bits: u64x8<S>) -> Lanes<S> {
    Lanes(bits.bitcast::<f64x8<S>>())
}

/// The polynomial with these `coefficients`, highest first, at a small `x`. Its odd and even terms
/// are summed apart: Horner's one long chain leaves the processor waiting.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: Lanes<S>, coefficients: &[f64; N]) -> Lanes<S> {
    let square = x * x;
    let [mut high, mut low] = [x.constant(coefficients[0]), x.constant(coefficients[1])];
    for &coefficient in &coefficients[2..] {
        (high, low) = (low, high.times_plus(square, x.constant(coefficient)));
    }
    high.times_plus(x, low)
}

#[inline(always)]
pub(super) fn exp<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    const ORDINARY: f64 = 708.0;
    let ordinary = x.0.abs().simd_le(ORDINARY);
    if ordinary.all_true() {
        let (fraction, rounded) = exp_parts(x);
        return from_bits(bits(fraction) + (bits(rounded) << MANTISSA_BITS));
    }
    // Scaling in two halves reaches subnormals and overflow by plain multiplication.
    let clamped = x.0.abs().simd_gt(800.0).select(x.constant(800.0).0.copysign(x.0), x.0);
    let (fraction, rounded) = exp_parts(Lanes(clamped));
    let half = (rounded - ROUNDER) * 0.5 + ROUNDER;
    fraction * power_of_two(half) * power_of_two(rounded - (half - ROUNDER))
}

#[inline(always)]
fn power_of_two<S: Simd>(rounded: Lanes<S>) -> Lanes<S> {
    from_bits((bits(rounded) << MANTISSA_BITS) + 1f64.to_bits())
}

/// `e^r` and `n + ROUNDER`, where `x = n ln 2 + r` and `|r| ≤ ln 2 / 2`.
#[inline(always)]
fn exp_parts<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    // A Chebyshev fit of (e^r - 1 - r) / r².
    const COEFFICIENTS: [f64; 10] = [
        2.510038549551032e-08,
        2.7620088445409746e-07,
        2.7557268459997064e-06,
        2.4801521295954376e-05,
        0.00019841269863053618,
        0.0013888888917213717,
        0.008333333333330062,
        0.04166666666662413,
        0.16666666666666669,
        0.5000000000000001,
    ];
    let rounded = x.times_plus(x.constant(LOG2_E), x.constant(ROUNDER));
    let n = rounded - ROUNDER;
    let r = n.times_plus(x.constant(-LN_2_LOW), n.times_plus(x.constant(-LN_2_HIGH), x));
    (polynomial(r, &COEFFICIENTS).times_plus(r * r, r) + 1.0, rounded)
}

#[inline(always)]
pub(super) fn mantissa_and_exponent<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    // The offset carries into the exponent exactly when the mantissa is √2 or more.
    let shifted = bits(x) + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let mantissa = from_bits((shifted & ((1 << MANTISSA_BITS) - 1)) + FRAC_1_SQRT_2.to_bits());
    let exponent = from_bits((shifted >> MANTISSA_BITS) | ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    (mantissa, exponent)
}

/// `ln x + correction` for a positive normal `x`.
#[inline(always)]
pub(super) fn ordinary_ln<S: Simd>(x: Lanes<S>, correction: Lanes<S>) -> Lanes<S> {
    // With s = f / (2 + f), ln(1 + f) = 2 artanh s = f - s (f - s² P(s²)); P is a Chebyshev fit.
    const COEFFICIENTS: [f64; 7] = [
        0.14616449685043406,
        0.15331721600556042,
        0.18182889125261723,
        0.2222221113479508,
        0.28571428625975487,
        0.39999999999899505,
        0.666666666666667,
    ];
    let (mantissa, exponent) = mantissa_and_exponent(x);
    let f = mantissa - 1.0;
    let s = f / (f + 2.0);
    let tail = (s * s).times_plus(polynomial(s * s, &COEFFICIENTS), -f);
    let small = s.times_plus(tail, exponent.times_plus(x.constant(LN_2_LOW), correction));
    exponent.times_plus(x.constant(LN_2_HIGH), f + small)
}

/// `result` where `argument` is a positive normal number, and `function(x)` elsewhere.
#[inline(always)]
fn patch<S: Simd>(
    result: Lanes<S>,
    argument: Lanes<S>,
    x: Lanes<S>,
    function: fn(f64) -> f64,
) -> Lanes<S> {
    let ordinary = argument.0.simd_ge(f64::MIN_POSITIVE) & argument.0.simd_le(f64::MAX);
    if ordinary.all_true() {
        return result;
    }
    Lanes(ordinary.select(result.0, Lanes::new(x.0.simd, lane_by_lane(x.pack(), function)).0))
}

#[inline(always)]
pub(super) fn ln<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    patch(ordinary_ln(x, x.constant(0.0)), x, x, f64::ln)
}

#[inline(always)]
pub(super) fn ln_1p<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let sum = x + 1.0;
    let lost_to_rounding = x - (sum - 1.0);
    patch(ordinary_ln(sum, lost_to_rounding / sum), sum, x, f64::ln_1p)
}

/// The sine and cosine of an angle of at most π/4 either way, to within 10⁻¹⁵.
#[inline(always)]
pub(super) fn small_sin_cos<S: Simd>(angle: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    // The Taylor series of sin x / x, in x².
    const COEFFICIENTS: [f64; 8] = {
        let (mut terms, mut k) = ([1.0; 8], 1);
        while k < 8 {
            terms[7 - k] = -terms[8 - k] / (2 * k * (2 * k + 1)) as f64;
            k += 1;
        }
        terms
    };
    let sine = angle * polynomial(angle * angle, &COEFFICIENTS);
    (sine, sine.times_plus(-sine, angle.constant(1.0)).sqrt())
}

#[inline(always)]
pub(super) fn sin_cos_of_turns<S: Simd>(turns: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let quarters = Lanes((turns * 4.0).0.round_ties_even());
    let (sine, cosine) = small_sin_cos((turns - quarters * 0.25) * std::f64::consts::TAU);
    // Each quarter turn takes (sine, cosine) to (cosine, -sine).
    let quarters = bits(quarters + ROUNDER);
    let odd = (quarters & 1).simd_eq(1);
    let (sine, cosine) = (odd.select(cosine.0, sine.0), odd.select(sine.0, cosine.0));
    (
        from_bits(bits(Lanes(sine)) ^ ((quarters & 2) << 62)),
        from_bits(bits(Lanes(cosine)) ^ (((quarters + 1) & 2) << 62)),
    )
}
