//! Constraints: the sets that variables live in, and their maps from unconstrained space.

use std::f64::consts::LN_2;

use posterity_core::{Error, Result};
use posterity_distributions::Support;
use posterity_math::Real;

use crate::{Expr, Shape};

/// How far data may be from summing, or having a length, of one.
const ROUNDING: f64 = 1e-8;

#[derive(Clone, Copy)]
pub(crate) enum Space<'m> {
    /// Each element in its support.
    Elements(Support<Expr<'m>>),
    /// An increasing vector within scalar bounds.
    Ordered(Support<Expr<'m>>),
    Simplex,
    /// The lower Cholesky factor of a correlation matrix.
    CorrelationFactor,
    /// A symmetric positive definite matrix.
    PositiveDefinite,
}

impl<'m> Space<'m> {
    pub const REAL: Self = Self::Elements(Support { lower: None, upper: None, integer: false });

    /// How many unconstrained numbers a parameter of this shape has.
    pub fn dim(self, name: &str, shape: Shape) -> Result<usize> {
        match self {
            Self::Elements(Support { integer: true, .. })
            | Self::Ordered(Support { integer: true, .. }) => Err(Error::Invalid(format!(
                "`{name}` is a parameter, so its prior must be continuous"
            ))),
            Self::Elements(_) | Self::Ordered(_) => Ok(shape.len()),
            Self::Simplex => Ok(shape.len() - 1),
            Self::PositiveDefinite => Ok(shape.rows() * (shape.rows() + 1) / 2),
            Self::CorrelationFactor => Ok(shape.rows() * (shape.rows() - 1) / 2),
        }
    }

    /// Refuses a shape that the space does not have, and constant bounds that leave no room.
    pub fn check_shape(self, name: &str, shape: Shape) -> Result<()> {
        let is_scalar =
            |bound: Option<Expr>| bound.is_none_or(|bound| bound.shape == Shape::Scalar);
        let expected = match (self, shape) {
            (Self::Elements(support), _) => return check_bounds(support, name, shape),
            (Self::Ordered(support), Shape::Vector(1..))
                if is_scalar(support.lower) && is_scalar(support.upper) =>
            {
                return check_bounds(support, name, shape);
            }
            (Self::Simplex, Shape::Vector(1..)) => return Ok(()),
            (
                Self::CorrelationFactor | Self::PositiveDefinite,
                Shape::Matrix(rows @ 1.., columns),
            ) if rows == columns => {
                return Ok(());
            }
            (Self::Ordered(_), _) => "a vector that is not empty, with scalar bounds",
            (Self::Simplex, _) => "a vector that is not empty",
            (Self::CorrelationFactor | Self::PositiveDefinite, _) => "a square matrix",
        };
        Err(Error::Shape(format!("`{name}` is {shape}, but its law needs {expected}")))
    }

    /// Refuses data outside the space, as far as the space does not depend on parameters.
    pub fn check(self, name: &str, shape: Shape, values: &[f64]) -> Result<()> {
        let require = |expected: &dyn Fn(usize, f64) -> Option<String>| {
            let failure = values
                .iter()
                .enumerate()
                .find_map(|(i, &value)| Some((i, value, expected(i, value)?)));
            failure.map_or(Ok(()), |(i, value, expected)| {
                Err(Error::out_of_range(shape.element_name(name, i), value, expected))
            })
        };
        let require_one = |what: String, value: f64| {
            if (value - 1.0).abs() <= ROUNDING {
                Ok(())
            } else {
                Err(Error::out_of_range(what, value, "1"))
            }
        };
        require(&|_, value| (!value.is_finite()).then(|| "finite".into()))?;
        match self {
            Self::Elements(support) => {
                require(&|_, value| {
                    (support.integer && value.fract() != 0.0).then(|| "a whole number".into())
                })?;
                for (bound, sign, word) in
                    [(support.lower, 1.0, "least"), (support.upper, -1.0, "most")]
                {
                    let Some(bounds) = bound.and_then(Expr::values) else { continue };
                    let at = |i: usize| bounds[i.min(bounds.len() - 1)];
                    require(&|i, value| {
                        (sign * value < sign * at(i)).then(|| format!("at {word} {}", at(i)))
                    })?;
                }
                Ok(())
            }
            Self::Ordered(support) => {
                Self::Elements(support).check(name, shape, values)?;
                require(&|i, value| {
                    (i > 0 && value < values[i - 1]).then(|| format!("at least {}", values[i - 1]))
                })
            }
            Self::Simplex => {
                require(&|_, value| (value < 0.0).then(|| "at least 0".into()))?;
                require_one(format!("the sum of {name}"), values.iter().sum())
            }
            Self::PositiveDefinite => {
                let size = shape.rows();
                let matrix =
                    ndarray::Array2::from_shape_fn((size, size), |(i, j)| values[i * size + j]);
                posterity_distributions::Cholesky::new(matrix.view(), name).map(drop)
            }
            Self::CorrelationFactor => {
                let size = shape.rows();
                require(&|i, value| (i % size > i / size && value != 0.0).then(|| "0".into()))?;
                require(&|i, value| {
                    (i % size == i / size && value <= 0.0).then(|| "positive".into())
                })?;
                let squares = values.chunks(size).map(|row| row.iter().map(|x| x * x).sum());
                squares.zip(1..).try_for_each(|(square, row)| {
                    require_one(format!("the squared length of row {row} of {name}"), square)
                })
            }
        }
    }

    /// The value that the unconstrained vector `raw` stands for, and terms of its log Jacobian.
    pub fn constrain(self, raw: Expr<'m>, shape: Shape) -> (Expr<'m>, Expr<'m>) {
        let m = raw.builder;
        match self {
            Self::Elements(support) => {
                let raw = raw.reshape(shape);
                match (support.lower, support.upper) {
                    (None, None) => (raw, m.data(0.0)),
                    (Some(lower), None) => (lower + raw.exp(), raw),
                    (None, Some(upper)) => (upper - raw.exp(), raw),
                    (Some(lower), Some(upper)) => (
                        lower + (upper - lower) * raw.sigmoid(),
                        (upper - lower).ln() + raw - raw.softplus() * 2.0,
                    ),
                }
            }
            Self::Ordered(support) => {
                let ln_gaps = raw.slice(1..raw.len());
                let increasing = m.concat([raw.at(0), ln_gaps.exp()]).cumulative_sum();
                // The map below an upper bound alone runs the other way.
                let flipped = support.lower.is_none() && support.upper.is_some();
                let (value, ln_jacobian) = Self::Elements(support)
                    .constrain(if flipped { -increasing } else { increasing }, shape);
                (value, ln_jacobian.sum() + ln_gaps.sum())
            }
            Self::Simplex => {
                // Stick breaking, under which a Dirichlet's coordinates are independent.
                let logits = raw - even_split(raw.len());
                let ln_taken = m.concat([-(-logits).softplus(), m.data(0.0)]);
                let ln_left = m.concat([m.data(0.0), -logits.softplus().cumulative_sum()]);
                let ln_value = ln_taken + ln_left;
                (ln_value.exp(), ln_value)
            }
            Self::PositiveDefinite => {
                // The log diagonal of a factor, then its other entries over their row's diagonal.
                let size = shape.rows();
                let (ln_diagonal, ratios) = (raw.slice(0..size), raw.slice(size..raw.len()));
                let rows = triangle_rows(size).enumerate().map(|(i, span)| {
                    let rest = (i..size).map(|j| f64::from(i == j)).collect::<Vec<_>>();
                    m.concat([ratios.slice(span), m.data(rest)]) * ln_diagonal.at(i).exp()
                });
                let factor = m.rows(rows.collect::<Vec<_>>());
                (factor.dot(factor.transpose()), ln_diagonal * (size + 1) as f64 + LN_2)
            }
            Self::CorrelationFactor => {
                // Each entry takes a partial correlation's share of the length that its row has left.
                let ln_sech = -((raw * -2.0).softplus() + raw) + LN_2;
                let partial = raw.tanh();
                let (mut rows, mut ln_jacobian) = (Vec::new(), ln_sech.sum() * 2.0);
                for (i, span) in triangle_rows(shape.rows()).enumerate() {
                    let ln_left =
                        m.concat([m.data(0.0), ln_sech.slice(span.clone()).cumulative_sum()]);
                    ln_jacobian += ln_left.slice(0..i).sum();
                    rows.push(m.concat([partial.slice(span), m.data(1.0)]) * ln_left.exp());
                    rows.push(m.data(vec![0.0; shape.rows() - i - 1]));
                }
                (m.concat(rows).reshape(shape), ln_jacobian)
            }
        }
    }

    /// The inverse of [`constrain`](Self::constrain).
    pub fn unconstrain(self, value: Expr<'m>) -> Expr<'m> {
        let (m, len) = (value.builder, value.len());
        match self {
            Self::Elements(support) => match (support.lower, support.upper) {
                (None, None) => value,
                (Some(lower), None) => (value - lower).ln(),
                (None, Some(upper)) => (upper - value).ln(),
                (Some(lower), Some(upper)) => ((value - lower) / (upper - value)).ln(),
            },
            Self::Ordered(support) => {
                let free = Self::Elements(support).unconstrain(value);
                let increasing =
                    if support.lower.is_none() && support.upper.is_some() { -free } else { free };
                m.concat([
                    increasing.at(0),
                    (increasing.slice(1..len) - increasing.slice(0..len - 1)).ln(),
                ])
            }
            Self::Simplex => {
                (value.slice(0..len - 1) / sums_after(value)).ln() + even_split(len - 1)
            }
            Self::PositiveDefinite => {
                let (factor, diagonal) = (value.cholesky(), value.cholesky().diagonal());
                let ratios =
                    (0..diagonal.len()).map(|i| factor.row(i).slice(0..i) / diagonal.at(i));
                m.concat([diagonal.ln()].into_iter().chain(ratios))
            }
            Self::CorrelationFactor => m.concat((0..value.shape.rows()).map(|i| {
                let row = value.row(i).slice(0..i + 1);
                let ratio = row.slice(0..i) / sums_after(row.square()).sqrt();
                // artanh of the partial correlation, which is arsinh of this ratio.
                let size = (ratio.abs() + (ratio.square() + 1.0).sqrt()).ln();
                ratio.if_positive(size, -size)
            })),
        }
    }
}

fn check_bounds(support: Support<Expr>, name: &str, shape: Shape) -> Result<()> {
    let (Some(lower), Some(upper)) = (support.lower, support.upper) else { return Ok(()) };
    let widths = (upper - lower).values().filter(|_| !support.integer);
    match widths
        .as_ref()
        .and_then(|widths| widths.iter().enumerate().find(|(_, width)| **width <= 0.0))
    {
        Some((i, &width)) => Err(Error::out_of_range(
            format!("the upper bound of {} less its lower bound", shape.element_name(name, i)),
            width,
            "positive",
        )),
        None => Ok(()),
    }
}

/// The offsets that make zero logits break a stick into equal parts.
fn even_split(breaks: usize) -> Vec<f64> {
    (0..breaks).map(|k| ((breaks - k) as f64).ln()).collect()
}

/// Where each row of a strictly lower triangle lies when they are packed end to end.
fn triangle_rows(size: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..size).map(|i| (i * i - i) / 2..(i * i + i) / 2)
}

/// For each element but the last, the sum of those after it.
fn sums_after(vector: Expr) -> Expr {
    let len = vector.len();
    vector
        .pick(Shape::Vector(len - 1), |i| len - 1 - i)
        .cumulative_sum()
        .pick(Shape::Vector(len - 1), |i| len - 2 - i)
}
