//! Elementwise operators and functions.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use posterity_core::Error;
use posterity_math::{Function, Real};

use super::{Expr, Operand, Shape};
use crate::graph::{Binary, Op, Unary};

impl<'m> Expr<'m> {
    fn elementwise(op: Op, args: &[Self]) -> Self {
        let mut shapes = args.iter().map(|arg| arg.shape).filter(|&shape| shape != Shape::Scalar);
        let shape = shapes.next().unwrap_or(Shape::Scalar);
        match shapes.find(|&other| other != shape) {
            Some(other) => {
                args[0].builder.fail(Error::Shape(format!("{shape} is combined with {other}")))
            }
            None => args[0].builder.push(op, args, shape),
        }
    }

    fn unary(self, op: Unary) -> Self {
        Self::elementwise(Op::Unary(op), &[self])
    }

    fn binary(self, op: Binary, other: impl Into<Operand<'m>>) -> Self {
        Self::elementwise(Op::Binary(op), &[self, self.builder.data(other)])
    }

    /// The same value in a node of its own.
    pub(crate) fn copied(self) -> Self {
        self * 1.0
    }

    /// `self` to a whole power.
    pub fn powi(self, exponent: i32) -> Self {
        let mut power = self.constant(1.0).broadcast(self.shape);
        for bit in (0..exponent.unsigned_abs().bit_width()).rev() {
            power = power.square();
            if exponent.unsigned_abs() >> bit & 1 == 1 {
                power *= self;
            }
        }
        if exponent < 0 { power.recip() } else { power }
    }

    /// `self` to any power, for a `self` that is not negative.
    pub fn powf(self, exponent: impl Into<Operand<'m>>) -> Self {
        self.builder.data(exponent).times_ln(self).exp()
    }

    /// The larger of two, element by element.
    pub fn max(self, other: impl Into<Operand<'m>>) -> Self {
        let other = self.builder.data(other);
        (other - self).if_positive(other, self)
    }

    /// The smaller of two, element by element.
    pub fn min(self, other: impl Into<Operand<'m>>) -> Self {
        let other = self.builder.data(other);
        (self - other).if_positive(other, self)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $assign_trait:ident $assign:ident),*) => {$(
        impl<'m, R: Into<Operand<'m>>> $trait<R> for Expr<'m> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                self.binary(Binary::$trait, other)
            }
        }

        impl<'m, R: Into<Operand<'m>>> $assign_trait<R> for Expr<'m> {
            fn $assign(&mut self, other: R) {
                *self = self.binary(Binary::$trait, other);
            }
        }

        operators!(@left $trait $method: f64, &[f64], &Vec<f64>);
    )*};
    (@left $trait:ident $method:ident: $($data:ty),*) => {$(
        impl<'m> $trait<Expr<'m>> for $data {
            type Output = Expr<'m>;

            fn $method(self, other: Expr<'m>) -> Expr<'m> {
                other.builder.data(self).binary(Binary::$trait, other)
            }
        }
    )*};
}

operators!(Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign, Div div DivAssign div_assign);

impl Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

macro_rules! functions {
    ($($method:ident $op:ident),*) => {$(
        fn $method(self) -> Self {
            self.unary(Unary::$op)
        }
    )*};
}

impl Real for Expr<'_> {
    functions!(abs Abs, square Square, sqrt Sqrt, exp Exp, ln Ln, ln_1p Ln1p, ln_gamma LnGamma, softplus Softplus, sigmoid Sigmoid);

    fn constant(self, value: f64) -> Self {
        self.builder.push(Op::Data(vec![value].into()), &[], Shape::Scalar)
    }

    fn if_positive(self, then: Self, otherwise: Self) -> Self {
        Self::elementwise(Op::Select, &[self, then, otherwise])
    }

    fn apply(self, function: &'static Function) -> Self {
        self.unary(Unary::function(function))
    }

    fn gap(self, other: Self) -> Self {
        self.binary(Binary::Gap, other)
    }

    fn ln_add_exp(self, other: Self) -> Self {
        self.binary(Binary::LnAddExp, other)
    }
}
