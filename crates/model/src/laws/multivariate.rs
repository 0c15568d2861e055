use std::f64::consts::LN_2;

use posterity_core::{ChainRng, Result};
use posterity_distributions::{Beta, Domain, Family};
use posterity_math::Real;

use super::law::{Law, Rule, element};
use crate::space::Space;
use crate::{Expr, Operand, Shape};

/// The Dirichlet law on a vector that sums to one. A concentration of 1 is flat.
pub fn dirichlet<'m>(concentration: impl Into<Operand<'m>>) -> Law<'m> {
    Law::new(Dirichlet, vec![concentration.into()])
}

/// The lower Cholesky factor of a correlation matrix `R` whose density is proportional to
/// `det R^(concentration - 1)` (Lewandowski, Kurowicka and Joe). A concentration of 1 is flat in `R`.
pub fn lkj_cholesky<'m>(concentration: impl Into<Operand<'m>>) -> Law<'m> {
    Law::new(LkjCholesky, vec![concentration.into()])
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
        // From the end, each element takes its share of itself and those after it.
        let mut after = 0.0;
        for (i, out) in out.iter_mut().enumerate().rev() {
            *out = if after == 0.0 {
                1.0
            } else {
                Beta::from_parameters([element(args[0], i), after])?.draw(rng)
            };
            after += element(args[0], i);
        }
        out.iter_mut().fold(1.0, |left, share| {
            *share *= left;
            left - *share
        });
        Ok(())
    }
}

struct LkjCholesky;

/// The partial correlations in column `j` are beta on (-1, 1), with both shapes equal to the
/// concentration plus this.
fn extra_shape(size: usize, j: usize) -> f64 {
    (size - 2 - j) as f64 / 2.0
}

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
        let shapes = args[0] + (0..size - 1).map(|j| extra_shape(size, j)).collect::<Vec<_>>();
        let ln_normalisers =
            (shapes * 2.0 - 1.0) * LN_2 + shapes.ln_gamma() * 2.0 - (shapes * 2.0).ln_gamma();
        let counts: Vec<usize> = (1..size).rev().collect();
        (x.diagonal().slice(1..size).ln() * (shapes * 2.0 - 2.0) - ln_normalisers * counts).sum()
    }

    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()> {
        let size = out.len().isqrt();
        out.fill(0.0);
        for (i, row) in out.chunks_exact_mut(size).enumerate() {
            let mut left = 1.0;
            for (j, entry) in row[..i].iter_mut().enumerate() {
                let share =
                    Beta::from_parameters([args[0][0] + extra_shape(size, j); 2])?.draw(rng);
                *entry = (2.0 * share - 1.0) * left;
                left *= 2.0 * (share * (1.0 - share)).sqrt();
            }
            row[i] = left;
        }
        Ok(())
    }
}
