//! Laws of categories and of their counts. The shares are a vector, or a matrix with a row for each
//! observation.

use posterity_core::{ChainRng, Error, Result};
use posterity_distributions::{self as families, Domain, Support};
use posterity_math::Real;
use posterity_math::special::rising_excess;
use rand::RngExt;

use super::law::{Law, Rule, element};
use super::multivariate::{row_of, row_sums, width};
use crate::space::Space;
use crate::{Expr, Operand, Shape};

/// A category, numbered from zero, chosen in proportion to its weight.
pub fn categorical<'m>(weights: impl Into<Operand<'m>>) -> Law<'m> {
    Form::Weights.of_one(weights.into())
}

/// A category, numbered from zero, chosen in proportion to `exp(logits)`.
pub fn categorical_logit<'m>(logits: impl Into<Operand<'m>>) -> Law<'m> {
    Form::Logits.of_one(logits.into())
}

/// A vector of counts, or a matrix of such rows, from trials that are [`categorical`].
pub fn multinomial<'m>(trials: impl Into<Operand<'m>>, weights: impl Into<Operand<'m>>) -> Law<'m> {
    Form::Weights.of_counts(trials.into(), weights.into())
}

/// [`multinomial`] by its logits.
pub fn multinomial_logit<'m>(
    trials: impl Into<Operand<'m>>,
    logits: impl Into<Operand<'m>>,
) -> Law<'m> {
    Form::Logits.of_counts(trials.into(), logits.into())
}

/// Multinomial counts whose shares are Dirichlet, afresh for each row.
pub fn dirichlet_multinomial<'m>(
    trials: impl Into<Operand<'m>>,
    concentrations: impl Into<Operand<'m>>,
) -> Law<'m> {
    Form::Concentrations.of_counts(trials.into(), concentrations.into())
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Weights,
    Logits,
    Concentrations,
}

impl Form {
    fn of_one(self, shares: Operand) -> Law {
        Law::new(Choice { form: self, categories: width(shares.shape()) }, vec![shares])
    }

    fn of_counts<'m>(self, trials: Operand<'m>, shares: Operand<'m>) -> Law<'m> {
        Law::new(Counts { form: self, categories: width(shares.shape()) }, vec![shares, trials])
    }

    fn parameter(self) -> (&'static str, Domain) {
        match self {
            Self::Weights => ("weights", Domain::NonNegative),
            Self::Logits => ("logits", Domain::Finite),
            Self::Concentrations => ("concentrations", Domain::Positive),
        }
    }

    /// The log of each row's total weight.
    fn ln_total(self, shares: Expr) -> Expr {
        if self == Self::Logits { shares.ln_sum_exp() } else { row_sums(shares).ln() }
    }

    fn trial(self, shares: &[f64]) -> Result<families::Categorical> {
        match self {
            Self::Logits => families::Categorical::from_logits(shares),
            _ => families::Categorical::from_weights(shares),
        }
    }
}

struct Choice {
    form: Form,
    categories: usize,
}

impl Rule for Choice {
    fn parameters(&self) -> Vec<(&'static str, Domain)> {
        vec![self.form.parameter()]
    }

    fn accepts(&self, _: usize, given: Shape, shape: Shape) -> bool {
        match given {
            Shape::Matrix(rows, 1..) => shape == Shape::Vector(rows),
            _ => matches!(given, Shape::Vector(1..)),
        }
    }

    fn space<'m>(&self, args: &[Expr<'m>]) -> Space<'m> {
        let at = |bound: f64| Some(args[0].constant(bound));
        Space::Elements(Support {
            lower: at(0.0),
            upper: at(self.categories as f64 - 1.0),
            integer: true,
        })
    }

    fn formula<'m>(&self, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
        let (shares, by_rows) = (args[0], matches!(args[0].shape, Shape::Matrix(..)));
        let chosen = if let Some(values) = x.values() {
            let row = |i: usize| if by_rows { i * self.categories } else { 0 };
            shares.pick(x.shape, |i| row(i) + (values[i] as usize).min(self.categories - 1))
        } else {
            let share = |k: usize| if by_rows { shares.column(k) } else { shares.at(k) };
            (1..self.categories)
                .fold(share(0), |below, k| (x - (k as f64 - 0.5)).if_positive(share(k), below))
        };
        let ln_chosen = if self.form == Form::Logits { chosen } else { chosen.ln() };
        (ln_chosen - self.form.ln_total(shares)).broadcast(x.shape)
    }

    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()> {
        for (i, out) in out.iter_mut().enumerate() {
            *out = rng.sample(self.form.trial(&row_of(args[0], self.categories, i))?);
        }
        Ok(())
    }
}

/// Its arguments are the shares and the trials.
struct Counts {
    form: Form,
    categories: usize,
}

impl Rule for Counts {
    fn parameters(&self) -> Vec<(&'static str, Domain)> {
        vec![self.form.parameter(), ("trials", Domain::Count)]
    }

    fn accepts(&self, index: usize, given: Shape, shape: Shape) -> bool {
        match (index, shape) {
            (_, Shape::Scalar) => false,
            (0, _) => self.categories > 0 && [Shape::Vector(width(shape)), shape].contains(&given),
            (_, Shape::Matrix(rows, _)) => [Shape::Scalar, Shape::Vector(rows)].contains(&given),
            _ => given == Shape::Scalar,
        }
    }

    fn space<'m>(&self, args: &[Expr<'m>]) -> Space<'m> {
        Space::Elements(Support { lower: Some(args[0].constant(0.0)), upper: None, integer: true })
    }

    fn formula<'m>(&self, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
        let (shares, trials) = (args[0].broadcast(x.shape), args[1]);
        let (Some(sums), Some(expected)) = (row_sums(x).values(), trials.values()) else {
            return x.builder.fail(Error::Invalid("counts and their trials must be data".into()));
        };
        if let Some(i) = (0..sums.len()).find(|&i| sums[i] != element(&expected, i)) {
            let (name, trials) =
                (format!("the sum of row {} of counts", i + 1), element(&expected, i));
            return x.builder.fail(Error::out_of_range(
                name,
                sums[i],
                format!("its trials, {trials}"),
            ));
        }
        let weighted = if self.form == Form::Logits { x * shares } else { x.times_ln(shares) };
        let plain = row_sums(weighted - x.ln_factorial()) + trials.ln_factorial()
            - trials * self.form.ln_total(args[0]);
        if self.form != Form::Concentrations {
            return plain;
        }
        plain + row_sums(rising_excess(shares, x)) - rising_excess(row_sums(args[0]), trials)
    }

    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()> {
        for (i, row) in out.chunks_exact_mut(self.categories).enumerate() {
            let mut shares = row_of(args[0], self.categories, i);
            if self.form == Form::Concentrations {
                shares = rng.sample(families::Dirichlet::new(shares)?);
            }
            let trial = self.form.trial(&shares)?;
            row.copy_from_slice(
                &rng.sample(families::Multinomial::new(
                    element(args[1], i),
                    trial.probabilities(),
                )?),
            );
        }
        Ok(())
    }
}
