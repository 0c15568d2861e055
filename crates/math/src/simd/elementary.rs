//! `exp` and `ln` on lanes, to within two units in the last place, and the sine and cosine.
//!
//! `exp` and `ln` have a short path for ordinary arguments. Zeros, infinities, NaN and subnormals
//! take a second path, which gives ordinary lanes the same bits, so no result depends on its
//! neighbours.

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
fn bits<S: Simd>(x: Lanes<S>) -> u64x8<S> {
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
        let (r, rounded) = reduce(x);
        return from_bits(bits(small_exp_m1(r) + 1.0) + (bits(rounded) << MANTISSA_BITS));
    }
    // Scaling in two halves reaches subnormals and overflow by plain multiplication.
    let clamped = x.0.abs().simd_gt(800.0).select(x.constant(800.0).0.copysign(x.0), x.0);
    let (r, rounded) = reduce(Lanes(clamped));
    let half = (rounded - ROUNDER) * 0.5 + ROUNDER;
    (small_exp_m1(r) + 1.0) * power_of_two(half) * power_of_two(rounded - (half - ROUNDER))
}

/// Gives `each` the index of a pack of `ln_weights` and its `e^(ln_weight - top)`, in order. No
/// log weight may exceed `top`. A weight below e⁻⁷⁰⁹ is 0, and costs no more than any other.
#[inline(always)]
pub fn for_each_weight<S: Simd>(
    simd: S,
    ln_weights: &[Pack],
    top: f64,
    mut each: impl FnMut(usize, Lanes<S>),
) {
    let Some((&first, rest)) = ln_weights.split_first() else { return };
    // Each pack is begun a turn early, because the processor overlaps little of one long chain.
    let (mut r, mut scale) = begin_weight(Lanes::new(simd, first) - top);
    for (index, &pack) in rest.iter().enumerate() {
        let next = begin_weight(Lanes::new(simd, pack) - top);
        each(index, small_exp_m1(r).times_plus(scale, scale));
        (r, scale) = next;
    }
    each(rest.len(), small_exp_m1(r).times_plus(scale, scale));
}

/// `r` and `2^n`, as in [`reduce`].
#[inline(always)]
fn begin_weight<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    // Here n is -1023, whose power has the bits of 0.
    const VANISHED: f64 = -709.0;
    let (r, rounded) = reduce(Lanes(x.0.simd_lt(VANISHED).select(x.constant(VANISHED).0, x.0)));
    (r, power_of_two(rounded))
}

#[inline(always)]
fn power_of_two<S: Simd>(rounded: Lanes<S>) -> Lanes<S> {
    from_bits((bits(rounded) << MANTISSA_BITS) + 1f64.to_bits())
}

/// `r` and `n + ROUNDER`, where `x = n ln 2 + r` and `|r| ≤ ln 2 / 2`.
#[inline(always)]
fn reduce<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let rounded = x.times_plus(x.constant(LOG2_E), x.constant(ROUNDER));
    let n = rounded - ROUNDER;
    (n.times_plus(x.constant(-LN_2_LOW), n.times_plus(x.constant(-LN_2_HIGH), x)), rounded)
}

/// `e^r - 1`, where `|r| ≤ ln 2 / 2`.
#[inline(always)]
fn small_exp_m1<S: Simd>(r: Lanes<S>) -> Lanes<S> {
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
    polynomial(r, &COEFFICIENTS).times_plus(r * r, r)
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
fn ordinary_ln<S: Simd>(x: Lanes<S>, correction: Lanes<S>) -> Lanes<S> {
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
fn small_sin_cos<S: Simd>(angle: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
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

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;
    use crate::simd::{Buffer, LANES};
    use crate::vectorize;

    #[test]
    fn turns_match_the_scalar_functions() {
        for i in -4000..4000 {
            let turns = f64::from(i) / 1024.0 + 1e-4 * f64::from(i % 3);
            let (sine, cosine) = vectorize!(simd => {
                let (sine, cosine) = Lanes::splat(simd, turns).sin_cos_of_turns();
                (sine.pack()[0], cosine.pack()[0])
            });
            let exact = (TAU * (turns - turns.round())).sin_cos();
            assert!((sine - exact.0).abs() < 1e-15 && (cosine - exact.1).abs() < 1e-15, "{turns}");
        }
    }

    fn weights(ln_weights: &[f64], top: f64) -> Vec<f64> {
        let (ln_weights, mut weights) = (Buffer::from(ln_weights), Vec::new());
        vectorize!(simd => for_each_weight(simd, ln_weights.packs(), top, |index, weight| {
            assert_eq!(index * LANES, weights.len());
            weights.extend(weight.pack());
        }));
        weights.truncate(ln_weights.len());
        weights
    }

    #[test]
    fn weights_match_the_scalar_exp() {
        for count in [0, 1, LANES + 1, 10_000] {
            let ln_weights: Vec<f64> = (0..count).map(|i| 3.0 - 0.07 * i as f64).collect();
            let weights = weights(&ln_weights, 3.0);
            assert_eq!(weights.len(), count);
            for (weight, ln_weight) in weights.into_iter().zip(ln_weights) {
                let exact = (ln_weight - 3.0).exp();
                assert!((weight - exact).abs() <= 2.0 * f64::EPSILON * exact, "{ln_weight}");
            }
        }
    }

    #[test]
    fn vanished_weights_are_zero_and_nan_is_kept() {
        assert_eq!(weights(&[0.0, -709.0, -1e6, f64::NEG_INFINITY], 0.0), [1.0, 0.0, 0.0, 0.0]);
        assert!(weights(&[f64::NAN, f64::from_bits(u64::MAX)], 0.0).iter().all(|w| w.is_nan()));
    }
}
