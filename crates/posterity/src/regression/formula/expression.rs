//! Arithmetic on columns.

use std::fmt;

use posterity_core::Result;

use super::tokens::{Token, Tokens, quoted};
use crate::regression::suggest::unknown;

type Function = (&'static str, fn(f64) -> f64);

const FUNCTIONS: [Function; 10] = [
    ("I", |x| x),
    ("log", f64::ln),
    ("log2", f64::log2),
    ("log10", f64::log10),
    ("log1p", f64::ln_1p),
    ("exp", f64::exp),
    ("sqrt", f64::sqrt),
    ("abs", f64::abs),
    ("sin", f64::sin),
    ("cos", f64::cos),
];

#[derive(Clone, Debug, PartialEq)]
pub(in crate::regression) enum Expression {
    Number(f64),
    Column(String),
    Negative(Box<Self>),
    Binary(char, Box<[Self; 2]>),
    /// A position in [`FUNCTIONS`].
    Call(usize, Box<Self>),
    /// `scale(x)` or `center(x)`, with the shift and divisor of the rows it first saw.
    Standardised {
        is_scaled: bool,
        learnt: Option<(f64, f64)>,
        inner: Box<Self>,
    },
}

/// What `scale` and `center` need to know of the values that they are given.
#[derive(Clone, Copy, Default)]
pub(in crate::regression) struct Spread {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Spread {
    pub fn with(self, values: &[f64]) -> Self {
        values.iter().fold(self, |Self { count, mean, squares }, value| {
            let next = mean + (value - mean) / (count + 1.0);
            Self {
                count: count + 1.0,
                mean: next,
                squares: squares + (value - mean) * (value - next),
            }
        })
    }

    /// The shift and the divisor.
    pub fn constants(self, is_scaled: bool) -> (f64, f64) {
        let is_scaled = is_scaled && self.count > 1.0;
        (self.mean, if is_scaled { (self.squares / (self.count - 1.0)).sqrt() } else { 1.0 })
    }
}

impl Expression {
    pub(super) fn parse(tokens: &mut Tokens, depth: usize) -> Result<Self> {
        Self::chain(tokens, depth, ['+', '-'], |tokens, depth| {
            Self::chain(tokens, depth, ['*', '/'], Self::signed)
        })
    }

    fn chain(
        tokens: &mut Tokens,
        mut depth: usize,
        operators: [char; 2],
        operand: fn(&mut Tokens, usize) -> Result<Self>,
    ) -> Result<Self> {
        let mut left = operand(tokens, depth)?;
        while let Some(operator) = operators.into_iter().find(|&operator| tokens.take(operator)) {
            depth = tokens.deeper(depth)?;
            left = Self::Binary(operator, Box::new([left, operand(tokens, depth)?]));
        }
        Ok(left)
    }

    fn signed(tokens: &mut Tokens, depth: usize) -> Result<Self> {
        if tokens.take('-') {
            return Ok(Self::Negative(Box::new(Self::signed(tokens, tokens.deeper(depth)?)?)));
        }
        let base = Self::operand(tokens, depth)?;
        if tokens.take('^') {
            return Ok(Self::Binary(
                '^',
                Box::new([base, Self::signed(tokens, tokens.deeper(depth)?)?]),
            ));
        }
        Ok(base)
    }

    /// A number, a column, a call, or anything in parentheses.
    pub(super) fn operand(tokens: &mut Tokens, depth: usize) -> Result<Self> {
        let enclosed = |tokens: &mut Tokens| {
            let inner = Self::parse(tokens, tokens.deeper(depth)?)?;
            tokens.expect(')').map(|()| inner)
        };
        if let Token::Number(number) = tokens.peek(0) {
            tokens.advance();
            return Ok(Self::Number(number));
        }
        if tokens.take('(') {
            return enclosed(tokens);
        }
        let place = tokens.place();
        let name = tokens.name("a column")?;
        if !tokens.take('(') {
            return Ok(Self::Column(name.into()));
        }
        if let "scale" | "center" = name {
            return Ok(Self::Standardised {
                is_scaled: name == "scale",
                learnt: None,
                inner: Box::new(enclosed(tokens)?),
            });
        }
        let Some(function) = FUNCTIONS.iter().position(|function| function.0 == name) else {
            let known = FUNCTIONS
                .iter()
                .map(|function| function.0)
                .chain(["scale", "center", "factor", "offset"]);
            let message = match name {
                "factor" | "offset" => format!("`{name}` cannot be used here"),
                _ => unknown("function", name, known).to_string(),
            };
            return Err(tokens.error_at(place, &message));
        };
        Ok(Self::Call(function, Box::new(enclosed(tokens)?)))
    }

    /// The columns that it reads.
    pub fn columns(&self) -> Vec<&str> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Column(name) => vec![name],
            Self::Binary(_, operands) => operands.iter().flat_map(Self::columns).collect(),
            Self::Negative(inner) | Self::Call(_, inner) | Self::Standardised { inner, .. } => {
                inner.columns()
            }
        }
    }

    /// The first `scale` or `center` whose constants are not fixed, though all those inside it are.
    pub fn next_to_learn(&mut self) -> Option<&mut Self> {
        if let Self::Standardised { learnt: None, inner, .. } = self
            && inner.next_to_learn().is_none()
        {
            return Some(self);
        }
        match self {
            Self::Number(_) | Self::Column(_) => None,
            Self::Binary(_, operands) => operands.iter_mut().find_map(Self::next_to_learn),
            Self::Negative(inner) | Self::Call(_, inner) | Self::Standardised { inner, .. } => {
                inner.next_to_learn()
            }
        }
    }

    /// Its value in each of `rows` rows. The first call fixes the constants of `scale` and `center`.
    pub fn evaluate(
        &mut self,
        rows: usize,
        column: &dyn Fn(&str) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let map = |values: Vec<f64>, function: &dyn Fn(f64) -> f64| {
            values.into_iter().map(function).collect()
        };
        Ok(match self {
            Self::Number(number) => vec![*number; rows],
            Self::Column(name) => column(name)?,
            Self::Negative(inner) => map(inner.evaluate(rows, column)?, &|x| -x),
            Self::Call(function, inner) => {
                map(inner.evaluate(rows, column)?, &FUNCTIONS[*function].1)
            }
            Self::Binary(operator, operands) => {
                let [left, right] = &mut **operands;
                let pairs =
                    left.evaluate(rows, column)?.into_iter().zip(right.evaluate(rows, column)?);
                let apply = |(a, b): (f64, f64)| match operator {
                    '+' => a + b,
                    '-' => a - b,
                    '*' => a * b,
                    '/' => a / b,
                    _ => a.powf(b),
                };
                pairs.map(apply).collect()
            }
            Self::Standardised { is_scaled, learnt, inner } => {
                let values = inner.evaluate(rows, column)?;
                let (shift, divisor) = *learnt
                    .get_or_insert_with(|| Spread::default().with(&values).constants(*is_scaled));
                map(values, &|x| (x - shift) / divisor)
            }
        })
    }

    /// Its text, in parentheses if it has an operator at the top.
    pub(super) fn as_operand(&self) -> String {
        if matches!(self, Self::Binary(..) | Self::Negative(_)) {
            format!("({self})")
        } else {
            self.to_string()
        }
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Column(name) => f.write_str(&quoted(name)),
            Self::Negative(inner) => write!(f, "-{}", inner.as_operand()),
            Self::Binary(operator, operands) => {
                write!(f, "{}{operator}{}", operands[0].as_operand(), operands[1].as_operand())
            }
            Self::Call(function, inner) => write!(f, "{}({inner})", FUNCTIONS[*function].0),
            Self::Standardised { is_scaled, inner, .. } => {
                write!(f, "{}({inner})", if *is_scaled { "scale" } else { "center" })
            }
        }
    }
}
