use posterity_core::{ChainRng, Error, Result};
use posterity_distributions::{Domain, Support};
use posterity_math::Real;

use super::law::{Law, Rule};
use crate::space::Space;
use crate::{Expr, Operand};

/// The improper prior whose density is one everywhere.
pub fn flat<'m>() -> Flat<'m> {
    Flat { lower: None, upper: None }
}

/// A density of one within bounds, which may depend on other parameters. Unlike
/// [`uniform`](super::uniform), it is not divided by the width.
#[derive(Clone, Debug)]
#[must_use]
pub struct Flat<'m> {
    lower: Option<Operand<'m>>,
    upper: Option<Operand<'m>>,
}

impl<'m> Flat<'m> {
    /// Sets a lower bound.
    pub fn above(self, lower: impl Into<Operand<'m>>) -> Self {
        Self {
            lower: Some(lower.into()).filter(|bound| bound.as_number() != Some(f64::NEG_INFINITY)),
            ..self
        }
    }

    /// Sets an upper bound.
    pub fn below(self, upper: impl Into<Operand<'m>>) -> Self {
        Self {
            upper: Some(upper.into()).filter(|bound| bound.as_number() != Some(f64::INFINITY)),
            ..self
        }
    }

    /// Keeps a vector in increasing order.
    pub fn ordered(self) -> Law<'m> {
        Law::from(self).ordered()
    }
}

impl<'m> From<Flat<'m>> for Law<'m> {
    fn from(Flat { lower, upper }: Flat<'m>) -> Self {
        Self::new(
            Bounds { lower: lower.is_some(), upper: upper.is_some() },
            lower.into_iter().chain(upper).collect(),
        )
    }
}

struct Bounds {
    lower: bool,
    upper: bool,
}

impl Rule for Bounds {
    fn parameters(&self) -> Vec<(&'static str, Domain)> {
        let names = self
            .lower
            .then_some("lower bound")
            .into_iter()
            .chain(self.upper.then_some("upper bound"));
        names.map(|name| (name, Domain::Finite)).collect()
    }

    fn space<'m>(&self, args: &[Expr<'m>]) -> Space<'m> {
        Space::Elements(Support {
            lower: self.lower.then(|| args[0]),
            upper: self.upper.then(|| args[args.len() - 1]),
            integer: false,
        })
    }

    fn formula<'m>(&self, _: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
        x.constant(0.0).broadcast(x.shape)
    }

    fn draw(&self, _: &[&[f64]], _: &mut ChainRng, _: &mut [f64]) -> Result<()> {
        Err(Error::Invalid("a flat prior is not a distribution".into()))
    }

    fn is_proper(&self) -> bool {
        false
    }
}
