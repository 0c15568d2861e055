//! Without optimisation nothing here is inlined: each inlined copy would keep stack slots of its own,
//! and a large kernel would need megabytes of them.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::elementary;
use crate::{Function, Real, special};

/// How many numbers [`Lanes`] holds. It is the same for every instruction set.
pub const LANES: usize = 8;

/// The numbers of one [`Lanes`], in memory.
pub type Pack = [f64; LANES];

/// Eight numbers in vector registers of the instruction set `S`.
#[derive(Clone, Copy, Debug)]
pub struct Lanes<S: Simd>(pub(super) f64x8<S>);

impl<S: Simd> Lanes<S> {
    /// Loads a pack.
    #[cfg_attr(optimised, inline(always))]
    pub fn new(simd: S, pack: Pack) -> Self {
        Self(f64x8::load_array(simd, pack))
    }

    /// `value` in every lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn splat(simd: S, value: f64) -> Self {
        Self(f64x8::splat(simd, value))
    }

    /// Loads up to eight `values`, with `padding` in the other lanes.
    #[cfg_attr(optimised, inline(always))]
    pub fn padded(simd: S, values: &[f64], padding: f64) -> Self {
        Self::new(simd, std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(padding)))
    }

    /// The lanes as an array.
    #[cfg_attr(optimised, inline(always))]
    pub fn pack(self) -> Pack {
        self.0.to_array()
    }

    /// The first `count` lanes, with `padding` in the others.
    #[cfg_attr(optimised, inline(always))]
    pub fn first(self, count: usize, padding: f64) -> Self {
        let lane = Self::new(self.0.simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        let keep = lane.0.simd_lt(count as u32 as f64);
        Self(keep.select(self.0, self.constant(padding).0))
    }

    /// The sum of the lanes.
    #[cfg_attr(optimised, inline(always))]
    pub fn sum(self) -> f64 {
        self.0.reduce_sum()
    }

    /// The product of the lanes.
    #[cfg_attr(optimised, inline(always))]
    pub fn product(self) -> f64 {
        self.0.reduce_product()
    }

    /// The larger of each pair of lanes; either, where one is NaN.
    #[cfg_attr(optimised, inline(always))]
    pub fn larger(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    /// The largest lane; any, if one is NaN.
    #[cfg_attr(optimised, inline(always))]
    pub fn largest(self) -> f64 {
        self.0.reduce_max()
    }

    /// The sine and cosine of `2π self`, to within 10⁻¹⁵.
    #[cfg_attr(optimised, inline(always))]
    pub fn sin_cos_of_turns(self) -> (Self, Self) {
        elementary::sin_cos_of_turns(self)
    }

    /// Whether every lane lies in `low..=high`, which NaN does not.
    #[cfg_attr(optimised, inline(always))]
    pub fn all_within(self, low: f64, high: f64) -> bool {
        (self.0.simd_ge(low) & self.0.simd_le(high)).all_true()
    }

    /// Splits positive normal numbers into `m` in [√½, √2) and an integer `e`, with `self = m 2^e`.
    #[cfg_attr(optimised, inline(always))]
    pub fn mantissa_and_exponent(self) -> (Self, Self) {
        elementary::mantissa_and_exponent(self)
    }
}

macro_rules! operator {
    ($($trait:ident $method:ident),*) => {$(
        impl<S: Simd> $trait for Lanes<S> {
            type Output = Self;

            #[cfg_attr(optimised, inline(always))]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl<S: Simd> $trait<f64> for Lanes<S> {
            type Output = Self;

            #[cfg_attr(optimised, inline(always))]
            fn $method(self, other: f64) -> Self {
                Self(self.0.$method(other))
            }
        }
    )*};
}

operator!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd> Neg for Lanes<S> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Simd> Real for Lanes<S> {
    #[cfg_attr(optimised, inline(always))]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.0.simd, value)
    }

    #[cfg_attr(optimised, inline(always))]
    fn if_positive(self, then: Self, otherwise: Self) -> Self {
        Self(self.0.simd_gt(0.0).select(then.0, otherwise.0))
    }

    #[cfg_attr(optimised, inline(always))]
    fn times_plus(self, factor: Self, term: Self) -> Self {
        Self(self.0.mul_add(factor.0, term.0))
    }

    #[cfg_attr(optimised, inline(always))]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }

    #[cfg_attr(optimised, inline(always))]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    #[cfg_attr(optimised, inline(always))]
    fn exp(self) -> Self {
        elementary::exp(self)
    }

    #[cfg_attr(optimised, inline(always))]
    fn ln(self) -> Self {
        elementary::ln(self)
    }

    #[cfg_attr(optimised, inline(always))]
    fn ln_1p(self) -> Self {
        elementary::ln_1p(self)
    }

    #[cfg_attr(optimised, inline(always))]
    fn ln_gamma(self) -> Self {
        special::branchless_ln_gamma(self)
    }

    #[cfg_attr(optimised, inline(always))]
    fn gap(self, other: Self) -> Self {
        Self(self.0.simd_eq(other.0).select(self.constant(0.0).0, self.0 - other.0))
    }

    #[cfg_attr(optimised, inline(always))]
    fn apply(self, function: &'static Function) -> Self {
        Self::new(self.0.simd, elementary::lane_by_lane(self.pack(), function.value))
    }
}
