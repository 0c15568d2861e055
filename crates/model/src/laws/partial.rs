//! Truncation, where values outside an interval cannot occur, and censoring, where they occur but
//! are known only to lie in one.

use std::sync::Arc;

use posterity_core::{ChainRng, Error, Result};
use posterity_distributions::{self as families, AnyUnivariate, Domain, Support};
use posterity_math::Real;
use rand::RngExt;

use super::law::{Ends, Law, Rule, element};
use crate::space::Space;
use crate::{Expr, Operand};

const LOWER: usize = 0;
const UPPER: usize = 1;

impl<'m> Law<'m> {
    /// Truncates the law to `lower` and above, and renormalises it.
    #[must_use]
    pub fn above(self, lower: impl Into<Operand<'m>>) -> Self {
        self.truncated(LOWER, lower.into(), f64::NEG_INFINITY)
    }

    /// Truncates the law to `upper` and below, and renormalises it.
    #[must_use]
    pub fn below(self, upper: impl Into<Operand<'m>>) -> Self {
        self.truncated(UPPER, upper.into(), f64::INFINITY)
    }

    /// Where `censored` is 1, the true value is only known to be at least the observed one.
    /// Predictive draws are of the true values.
    #[must_use]
    pub fn right_censored(self, censored: impl Into<Operand<'m>>) -> Self {
        self.censored(Known::AtLeast, censored.into())
    }

    /// Where `censored` is 1, the true value is only known to be at most the observed one.
    #[must_use]
    pub fn left_censored(self, censored: impl Into<Operand<'m>>) -> Self {
        self.censored(Known::AtMost, censored.into())
    }

    /// The true value lies from the observed one to `upper`. Where they are equal it is exact.
    #[must_use]
    pub fn interval_censored(self, upper: impl Into<Operand<'m>>) -> Self {
        self.censored(Known::Between, upper.into())
    }

    fn truncated(mut self, end: usize, bound: Operand<'m>, none: f64) -> Self {
        if bound.as_number() == Some(none) {
            return self;
        }
        self.args.push(bound);
        Self::new(Truncated { base: self.rule, end }, self.args)
    }

    fn censored(mut self, known: Known, arg: Operand<'m>) -> Self {
        self.args.push(arg);
        Self::new(Censored { base: self.rule, known }, self.args)
    }
}

pub(super) fn unsupported() -> Error {
    Error::Invalid("only a proper law of one number can be truncated or censored".into())
}

/// The base's arguments, and the one that was added after them.
fn split<T: Copy>(args: &[T]) -> (&[T], T) {
    (&args[..args.len() - 1], args[args.len() - 1])
}

struct Truncated {
    base: Arc<dyn Rule>,
    end: usize,
}

impl Truncated {
    fn narrowed<'m>(&self, mut ends: Ends<Expr<'m>>, bound: Expr<'m>) -> Ends<Expr<'m>> {
        let tighter =
            |old: Expr<'m>| if self.end == LOWER { old.max(bound) } else { old.min(bound) };
        ends[self.end] = Some(ends[self.end].map_or(bound, tighter));
        ends
    }

    fn ln_mass<'m>(&self, args: &[Expr<'m>]) -> Option<Expr<'m>> {
        let (args, bound) = split(args);
        self.base.ln_within(args, self.narrowed([None; 2], bound))
    }
}

impl Rule for Truncated {
    fn parameters(&self) -> Vec<(&'static str, Domain)> {
        let name = ["lower bound", "upper bound"][self.end];
        self.base.parameters().into_iter().chain([(name, Domain::Finite)]).collect()
    }

    fn space<'m>(&self, args: &[Expr<'m>]) -> Space<'m> {
        let (args, bound) = split(args);
        match self.base.space(args) {
            Space::Elements(Support { lower, upper, integer }) => {
                let [lower, upper] = self.narrowed([lower, upper], bound);
                Space::Elements(Support { lower, upper, integer })
            }
            other => other,
        }
    }

    fn formula<'m>(&self, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
        match self.ln_mass(args) {
            Some(ln_mass) => self.base.formula(split(args).0, x) - ln_mass,
            None => x.builder.fail(unsupported()),
        }
    }

    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()> {
        for (i, out) in out.iter_mut().enumerate() {
            *out = rng.sample(self.member(args, i)?);
        }
        Ok(())
    }

    fn ln_within<'m>(&self, args: &[Expr<'m>], ends: Ends<Expr<'m>>) -> Option<Expr<'m>> {
        let (base, bound) = split(args);
        Some(self.base.ln_within(base, self.narrowed(ends, bound))? - self.ln_mass(args)?)
    }

    fn member(&self, args: &[&[f64]], i: usize) -> Result<AnyUnivariate> {
        let ((args, bound), mut ends) = (split(args), [f64::NEG_INFINITY, f64::INFINITY]);
        ends[self.end] = element(bound, i);
        Ok(Box::new(families::Truncated::new(self.base.member(args, i)?, ends[0], ends[1])?))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Known {
    AtLeast,
    AtMost,
    Between,
}

struct Censored {
    base: Arc<dyn Rule>,
    known: Known,
}

impl Censored {
    /// Refuses an argument that is not data, or that contradicts the observations.
    fn check(&self, arg: Expr, x: Expr) -> Result<()> {
        let (Some(values), Some(observed)) = (arg.values(), x.values()) else {
            return Err(Error::Invalid("censored values and their censoring must be data".into()));
        };
        for (i, &at) in observed.iter().enumerate() {
            let value = element(&values, i);
            let (valid, name, expected) = match self.known {
                Known::Between => (value >= at, "upper", format!("at least {at}")),
                _ => (value == 0.0 || value == 1.0, "censored", "0 or 1".into()),
            };
            if !valid {
                return Err(Error::out_of_range(arg.shape.element_name(name, i), value, expected));
            }
        }
        Ok(())
    }
}

impl Rule for Censored {
    fn parameters(&self) -> Vec<(&'static str, Domain)> {
        let name = if self.known == Known::Between { "upper end" } else { "censoring" };
        self.base.parameters().into_iter().chain([(name, Domain::Finite)]).collect()
    }

    fn space<'m>(&self, args: &[Expr<'m>]) -> Space<'m> {
        self.base.space(split(args).0)
    }

    fn formula<'m>(&self, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
        let (args, arg) = split(args);
        if let Err(error) = self.check(arg, x) {
            return x.builder.fail(error);
        }
        let (is_censored, ends) = match self.known {
            Known::AtLeast => (arg, [Some(x), None]),
            Known::AtMost => (arg, [None, Some(x)]),
            Known::Between => (arg - x, [Some(x), Some(arg)]),
        };
        let Some(ln_within) = self.base.ln_within(args, ends) else {
            return x.builder.fail(unsupported());
        };
        // An interval may start at a bound, where the unused density would spoil the gradient.
        let exact = match self.known {
            Known::Between => self.base.formula(args, x + is_censored * 0.5),
            _ => self.base.formula(args, x),
        };
        is_censored.if_positive(ln_within, exact).broadcast(x.shape)
    }

    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()> {
        self.base.draw(split(args).0, rng, out)
    }
}
