//! Laws of covariance and correlation matrices.

use ndarray::ArrayView2;
use posterity_core::{ChainRng, Error, Result};
use posterity_distributions::{self as families, ChiSquared, Cholesky, Domain, Family, Lkj};
use posterity_math::Real;
use posterity_math::special::LN_SQRT_2PI;
use rand::RngExt;

use super::law::{Law, Rule};
use crate::space::Space;
use crate::{Expr, Operand, Shape};

/// The lower Cholesky factor of a correlation matrix `R` whose density is proportional to
/// `det R^(concentration - 1)` (Lewandowski, Kurowicka and Joe). A concentration of 1 is flat in `R`.
pub fn lkj_cholesky<'m>(concentration: impl Into<Operand<'m>>) -> Law<'m> {
    Law::new(LkjCholesky, vec![concentration.into()])
}

/// The Wishart law of a positive definite matrix, whose mean is `degrees × scale`.
pub fn wishart<'m>(degrees: impl Into<Operand<'m>>, scale: impl Into<Operand<'m>>) -> Law<'m> {
    Law::new(Wishart { inverse: false }, vec![degrees.into(), scale.into()])
}

/// The inverse Wishart law of a positive definite matrix.
pub fn inverse_wishart<'m>(
    degrees: impl Into<Operand<'m>>,
    scale: impl Into<Operand<'m>>,
) -> Law<'m> {
    Law::new(Wishart { inverse: true }, vec![degrees.into(), scale.into()])
}

pub(super) fn is_square(shape: Shape, size: usize) -> bool {
    size > 0 && shape == Shape::Matrix(size, size)
}

/// How a positive definite argument is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Given {
    Matrix,
    Factor,
}

impl Given {
    pub(super) fn factor(self, arg: Expr) -> Expr {
        match arg.values().map(|values| self.factor_of(&values)) {
            Some(Err(error)) => arg.builder.fail(error),
            _ if self == Self::Matrix => arg.cholesky(),
            _ => arg,
        }
    }

    pub(super) fn factor_of(self, values: &[f64]) -> Result<Cholesky> {
        let size = values.len().isqrt();
        let matrix = ArrayView2::from_shape((size, size), values)
            .map_err(|error| Error::Shape(error.to_string()))?;
        match self {
            Self::Matrix => Cholesky::new(matrix, "the matrix of a law"),
            Self::Factor => Vec::from(Cholesky::from_fn(size, |i, j| matrix[[i, j]])).try_into(),
        }
    }
}

struct LkjCholesky;

impl Rule for LkjCholesky {
    fn parameters(&self) -> Vec<(&'static str, Domain)> {
        vec![("concentration", Domain::Positive)]
    }

    fn accepts(&self, _: usize, given: Shape, _: Shape) -> bool {
        given == Shape::Scalar
    }

    fn space<'m>(&self, _: &[Expr<'m>]) -> Space<'m> {
        Space::CorrelationFactor
    }

    fn formula<'m>(&self, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
        let size = x.shape.rows();
        // The density of the matrix, times the Jacobian of forming it from its factor.
        let powers = (args[0] - 1.0) * 2.0 + (0..size - 1).rev().collect::<Vec<_>>();
        (x.diagonal().slice(1..size).ln() * powers).sum() + Lkj::ln_peak(size, args[0])
    }

    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()> {
        out.fill(1.0);
        if out.len() > 1 {
            let factor = Lkj::new(out.len().isqrt(), args[0][0])?.draw_factor(rng).lower();
            out.iter_mut().zip(factor).for_each(|(out, entry)| *out = entry);
        }
        Ok(())
    }
}

struct Wishart {
    inverse: bool,
}

impl Rule for Wishart {
    fn parameters(&self) -> Vec<(&'static str, Domain)> {
        vec![("degrees", Domain::Positive), ("scale", Domain::Finite)]
    }

    fn accepts(&self, index: usize, given: Shape, shape: Shape) -> bool {
        if index == 0 { given == Shape::Scalar } else { given == shape }
    }

    fn space<'m>(&self, _: &[Expr<'m>]) -> Space<'m> {
        Space::PositiveDefinite
    }

    /// Through Bartlett's triangle, whose entries are independent.
    fn formula<'m>(&self, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
        let size = x.shape.rows();
        if let Some(degrees) = args[0].values().filter(|degrees| degrees[0] <= (size - 1) as f64) {
            let expected = format!("above {}", size - 1);
            return x.builder.fail(Error::out_of_range(
                "the degrees of a Wishart law",
                degrees[0],
                expected,
            ));
        }
        let (scale, value) = (Given::Matrix.factor(args[1]), x.cholesky());
        let ln_root = |factor: Expr<'m>| factor.diagonal().ln().sum() * (size + 1) as f64;
        let (mut places, mut powers): (Vec<usize>, Vec<usize>) =
            (0..size).zip((0..size).rev()).unzip();
        let (triangle, ln_jacobian) = if self.inverse {
            std::mem::swap(&mut places, &mut powers);
            (value.solve_lower(scale), ln_root(scale) - ln_root(value) * 2.0)
        } else {
            (scale.solve_lower(value), -ln_root(scale))
        };
        let (diagonal, squares) = (triangle.diagonal(), triangle.diagonal().square());
        let on_diagonal = ChiSquared::formula([args[0] - places], squares) - diagonal.ln() * powers;
        let below = (triangle.square().sum() - squares.sum()) * 0.5
            + (size * (size - 1) / 2) as f64 * LN_SQRT_2PI;
        on_diagonal.sum() - below + ln_jacobian
    }

    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()> {
        let (degrees, scale) = (args[0][0], Given::Matrix.factor_of(args[1])?);
        let matrix = if self.inverse {
            rng.sample(families::InverseWishart::from_factor(degrees, scale)?)
        } else {
            rng.sample(families::Wishart::from_factor(degrees, scale)?)
        };
        out.iter_mut().zip(matrix).for_each(|(out, entry)| *out = entry);
        Ok(())
    }
}
