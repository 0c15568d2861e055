//! Laws of real vectors. Given a matrix, the normal and the t take each row as one draw.

use posterity_core::{ChainRng, Result};
use posterity_distributions::{self as families, Domain, Family, MultivariateT, Normal};
use posterity_math::Real;
use rand::RngExt;

use super::law::{Law, Rule, element};
use super::matrices::{Given, is_square};
use crate::space::Space;
use crate::{Expr, Operand, Shape};

/// The Dirichlet law on a vector that sums to one. A concentration of 1 is flat.
pub fn dirichlet<'m>(concentration: impl Into<Operand<'m>>) -> Law<'m> {
    Law::new(Dirichlet, vec![concentration.into()])
}

/// The normal law of a vector, or of each row of a matrix.
pub fn multivariate_normal<'m>(
    mean: impl Into<Operand<'m>>,
    covariance: impl Into<Operand<'m>>,
) -> Law<'m> {
    Law::new(Elliptical { given: Given::Matrix, is_t: false }, vec![mean.into(), covariance.into()])
}

/// [`multivariate_normal`] by the lower Cholesky factor of its covariance.
pub fn multivariate_normal_cholesky<'m>(
    mean: impl Into<Operand<'m>>,
    factor: impl Into<Operand<'m>>,
) -> Law<'m> {
    Law::new(Elliptical { given: Given::Factor, is_t: false }, vec![mean.into(), factor.into()])
}

/// Student's t for a vector, or for each row of a matrix.
pub fn multivariate_t<'m>(
    degrees: impl Into<Operand<'m>>,
    location: impl Into<Operand<'m>>,
    scale: impl Into<Operand<'m>>,
) -> Law<'m> {
    let args = vec![location.into(), scale.into(), degrees.into()];
    Law::new(Elliptical { given: Given::Matrix, is_t: true }, args)
}

/// The sum of a vector, or the vector of the sums of a matrix's rows.
pub(super) fn row_sums(x: Expr) -> Expr {
    match x.shape {
        Shape::Matrix(_, columns) => x.dot(vec![1.0; columns]),
        _ => x.sum(),
    }
}

/// The length of a vector, or of a matrix's rows.
pub(super) fn width(shape: Shape) -> usize {
    if let Shape::Matrix(_, columns) = shape { columns } else { shape.len() }
}

/// Row `i` of an argument that may be one row, or one number, for all.
pub(super) fn row_of(arg: &[f64], width: usize, i: usize) -> Vec<f64> {
    let start = if arg.len() > width { i * width } else { 0 };
    (start..start + width).map(|k| element(arg, k)).collect()
}

struct Dirichlet;

impl Rule for Dirichlet {
    fn parameters(&self) -> Vec<(&'static str, Domain)> {
        vec![("concentration", Domain::Positive)]
    }

    fn space<'m>(&self, _: &[Expr<'m>]) -> Space<'m> {
        Space::Simplex
    }

    fn formula<'m>(&self, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
        let concentration = args[0].broadcast(x.shape);
        ((concentration - 1.0).times_ln(x) - concentration.ln_gamma()).sum()
            + concentration.sum().ln_gamma()
    }

    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()> {
        out.copy_from_slice(&rng.sample(families::Dirichlet::new(row_of(args[0], out.len(), 0))?));
        Ok(())
    }
}

/// Its arguments are the centre, the matrix and, for the t, the degrees of freedom.
struct Elliptical {
    given: Given,
    is_t: bool,
}

impl Rule for Elliptical {
    fn parameters(&self) -> Vec<(&'static str, Domain)> {
        let [centre, matrix] =
            if self.is_t { ["location", "scale"] } else { ["mean", "covariance"] };
        let degrees = self.is_t.then_some(("degrees", Domain::Positive));
        [(centre, Domain::Finite), (matrix, Domain::Finite)].into_iter().chain(degrees).collect()
    }

    fn accepts(&self, index: usize, given: Shape, shape: Shape) -> bool {
        match index {
            0 => [Shape::Scalar, Shape::Vector(width(shape)), shape].contains(&given),
            1 => shape != Shape::Scalar && is_square(given, width(shape)),
            _ => given == Shape::Scalar,
        }
    }

    fn space<'m>(&self, _: &[Expr<'m>]) -> Space<'m> {
        Space::REAL
    }

    fn formula<'m>(&self, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
        let (factor, gap) = (self.given.factor(args[1]), x - args[0].broadcast(x.shape));
        let white = match x.shape {
            Shape::Matrix(..) => factor.solve_lower(gap.transpose()).transpose(),
            _ => factor.solve_lower(gap),
        };
        let standard = if self.is_t {
            let dim = width(x.shape);
            MultivariateT::ln_fall(args[2], dim, row_sums(white.square()))
                + MultivariateT::ln_peak(args[2], dim)
        } else {
            row_sums(Normal::formula([x.constant(0.0), x.constant(1.0)], white))
        };
        standard - factor.diagonal().ln().sum()
    }

    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()> {
        let factor = self.given.factor_of(args[1])?;
        let dim = factor.dim();
        for (i, row) in out.chunks_exact_mut(dim).enumerate() {
            let centre = row_of(args[0], dim, i);
            row.copy_from_slice(&if self.is_t {
                rng.sample(MultivariateT::from_factor(args[2][0], centre, factor.clone())?)
            } else {
                rng.sample(families::MultivariateNormal::from_factor(centre, factor.clone())?)
            });
        }
        Ok(())
    }
}
