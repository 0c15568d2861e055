use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::special;

/// A smooth function of one number, for which [`Real`] has no method.
#[derive(Debug)]
pub struct Function {
    /// The function.
    pub value: fn(f64) -> f64,
    /// Its derivative.
    pub derivative: fn(f64) -> f64,
}

/// The number type of a formula: an `f64`, a batch of them, or an expression of a model.
///
/// A formula cannot branch on a `Real`; it selects with [`if_positive`](Self::if_positive). Mark
/// it `#[inline(always)]`, so that it is compiled for the caller's instruction set.
pub trait Real:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    /// `value` as the same kind of number as `self`.
    fn constant(self, value: f64) -> Self;
    /// `then` where `self > 0`, and `otherwise` elsewhere, NaN included. Both are computed.
    fn if_positive(self, then: Self, otherwise: Self) -> Self;
    /// The absolute value.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// `e^self`.
    fn exp(self) -> Self;
    /// The natural logarithm.
    fn ln(self) -> Self;
    /// `ln(1 + self)`, accurate near zero.
    fn ln_1p(self) -> Self;
    /// `ln Γ(self)`; NaN for a negative argument.
    fn ln_gamma(self) -> Self;
    /// Applies `function` to each number, one at a time.
    fn apply(self, function: &'static Function) -> Self;

    /// `self * factor + term`, rounded once or twice, whichever is faster.
    #[inline(always)]
    fn times_plus(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }

    /// `ln Γ(self + 1)`, which an `f64` looks up if it is a small count.
    #[inline(always)]
    fn ln_factorial(self) -> Self {
        (self + 1.0).ln_gamma()
    }

    /// `self²`.
    #[inline(always)]
    fn square(self) -> Self {
        self * self
    }

    /// `1 / self`.
    #[inline(always)]
    fn recip(self) -> Self {
        self.constant(1.0) / self
    }

    /// `1 - self`.
    #[inline(always)]
    fn complement(self) -> Self {
        self.constant(1.0) - self
    }

    /// `e^self - 1`, accurate near zero.
    #[inline(always)]
    fn exp_m1(self) -> Self {
        static EXP_M1: Function = Function { value: f64::exp_m1, derivative: f64::exp };
        self.apply(&EXP_M1)
    }

    /// The sine.
    #[inline(always)]
    fn sin(self) -> Self {
        static SIN: Function = Function { value: f64::sin, derivative: f64::cos };
        self.apply(&SIN)
    }

    /// The cosine.
    #[inline(always)]
    fn cos(self) -> Self {
        static COS: Function = Function { value: f64::cos, derivative: |x| -x.sin() };
        self.apply(&COS)
    }

    /// The hyperbolic tangent.
    #[inline(always)]
    fn tanh(self) -> Self {
        static TANH: Function = Function { value: f64::tanh, derivative: |x| x.cosh().powi(-2) };
        self.apply(&TANH)
    }

    /// `ln(1 + e^self)`, without overflow.
    #[inline(always)]
    fn softplus(self) -> Self {
        self.if_positive(self, self.constant(0.0)) + (-self.abs()).exp().ln_1p()
    }

    /// The logistic function, `1 / (1 + e^-self)`.
    #[inline(always)]
    fn sigmoid(self) -> Self {
        let decay = (-self.abs()).exp();
        self.if_positive(self.constant(1.0), decay) / (decay + 1.0)
    }

    /// `self - other`, but zero where they are the same infinity.
    #[inline(always)]
    fn gap(self, other: Self) -> Self {
        let (difference, sum) = (self - other, self + other);
        // Only equal infinities have a NaN difference and a sum that is not NaN.
        let unless_equal = sum.abs().if_positive(self.constant(0.0), difference);
        difference.abs().if_positive(difference, unless_equal)
    }

    /// `ln(e^self + e^other)`, without overflow.
    #[inline(always)]
    fn ln_add_exp(self, other: Self) -> Self {
        let gap = self.gap(other);
        gap.if_positive(self, other) + (-gap.abs()).exp().ln_1p()
    }

    /// `self * ln(argument)`, but zero where both are zero.
    #[inline(always)]
    fn times_ln(self, argument: Self) -> Self {
        // Selecting before the logarithm keeps the derivative finite too.
        let both_zero =
            (self.abs() + argument.abs()).if_positive(self.constant(0.0), self.constant(1.0));
        self * (argument + both_zero).ln()
    }
}

impl Real for f64 {
    #[inline(always)]
    fn constant(self, value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn if_positive(self, then: f64, otherwise: f64) -> f64 {
        if self > 0.0 { then } else { otherwise }
    }

    #[inline(always)]
    fn abs(self) -> f64 {
        f64::abs(self)
    }

    #[inline(always)]
    fn sqrt(self) -> f64 {
        f64::sqrt(self)
    }

    #[inline(always)]
    fn exp(self) -> f64 {
        f64::exp(self)
    }

    #[inline(always)]
    fn ln(self) -> f64 {
        special::ln(self)
    }

    #[inline(always)]
    fn ln_1p(self) -> f64 {
        f64::ln_1p(self)
    }

    #[inline(always)]
    fn ln_gamma(self) -> f64 {
        special::ln_gamma(self)
    }

    #[inline(always)]
    fn ln_factorial(self) -> f64 {
        special::ln_factorial(self)
    }

    #[inline(always)]
    fn apply(self, function: &'static Function) -> f64 {
        (function.value)(self)
    }
}
