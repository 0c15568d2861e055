//! Kernels as expressions.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use posterity_core::{Error, Result};

use super::{Kernel, Part, Role, Shape, Tree};

const SHAPES: [Shape; 9] = [
    Shape::Rbf,
    Shape::Matern(1),
    Shape::Matern(2),
    Shape::Matern(3),
    Shape::RationalQuadratic,
    Shape::Periodic,
    Shape::Linear,
    Shape::Constant,
    Shape::White,
];

impl Shape {
    pub(in crate::gp) fn name(&self) -> &str {
        match self {
            Self::Rbf => "rbf",
            Self::Matern(order) => ["matern12", "matern32", "matern52"][order - 1],
            Self::RationalQuadratic => "rational-quadratic",
            Self::Periodic => "periodic",
            Self::Linear => "linear",
            Self::Constant => "constant",
            Self::White => "white",
            Self::Custom(covariance) => covariance.name(),
        }
    }

    pub(super) fn roles(&self) -> &'static [Role] {
        use Role::*;
        match self {
            Self::Rbf | Self::Matern(_) => &[Variance, Length],
            Self::RationalQuadratic => &[Variance, Length, Shape],
            Self::Periodic => &[Variance, Length, Period],
            Self::Linear => &[Variance, Length, Centre],
            Self::Constant | Self::White => &[Variance],
            Self::Custom(_) => &[Variance, Custom],
        }
    }
}

impl Role {
    pub(in crate::gp) fn name(self) -> &'static str {
        match self {
            Self::Variance => "variance",
            Self::Length => "length",
            Self::Period => "period",
            Self::Shape => "shape",
            Self::Centre => "centre",
            Self::Custom => "hyperparameters",
            Self::NoiseSd => "noise_sd",
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    parts: usize,
}

impl<'a> Parser<'a> {
    fn fault(&self, problem: impl Display) -> Error {
        let read = &self.text[..self.text.len() - self.rest.trim_start().len()];
        Error::Invalid(format!(
            "in the kernel, at character {}: {problem}",
            read.chars().count() + 1
        ))
    }

    fn take(&mut self, symbol: char) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, symbol: char) -> Result<()> {
        if self.take(symbol) { Ok(()) } else { Err(self.fault(format!("expected `{symbol}`"))) }
    }

    /// The next run of letters, digits and `others`, and what follows it.
    fn peek(&self, others: &str) -> (&'a str, &'a str) {
        let rest = self.rest.trim_start();
        let end = rest.find(|c: char| !c.is_alphanumeric() && !others.contains(c));
        rest.split_at(end.unwrap_or(rest.len()))
    }

    /// The position among `names` of the next word.
    fn choose(&mut self, kind: &str, names: &[&str]) -> Result<usize> {
        let (word, rest) = self.peek("-_");
        let spelling = word.to_lowercase().replace('_', "-");
        let Some(index) = names.iter().position(|&name| name == spelling) else {
            let found = if word.is_empty() { String::new() } else { format!(", not `{word:.40}`") };
            return Err(self.fault(format!("expected {kind} ({}){found}", names.join(", "))));
        };
        self.rest = rest;
        Ok(index)
    }

    fn sum(&mut self, depth: usize) -> Result<Kernel> {
        let mut sum = self.product(depth)?;
        while self.take('+') {
            sum = sum + self.product(depth)?;
        }
        Ok(sum)
    }

    fn product(&mut self, depth: usize) -> Result<Kernel> {
        let mut product = self.factor(depth)?;
        while self.take('*') {
            product = product * self.factor(depth)?;
        }
        Ok(product)
    }

    fn factor(&mut self, depth: usize) -> Result<Kernel> {
        if self.take('(') {
            if depth == Kernel::MAX_DEPTH {
                return Err(self.fault(format!("brackets nest more than {depth} deep")));
            }
            let inner = self.sum(depth + 1)?;
            return self.expect(')').map(|()| inner);
        }
        self.parts += 1;
        if self.parts > Kernel::MAX_PARTS {
            return Err(self.fault(format!("there are more than {} parts", Kernel::MAX_PARTS)));
        }
        let shapes = SHAPES;
        let index = self.choose("a kernel", &shapes.each_ref().map(Shape::name))?;
        let mut part = Part::new(shapes[index].clone());
        if self.take('(') && !self.take(')') {
            let mut seen = Vec::new();
            while seen.is_empty() || self.take(',') {
                self.argument(&mut part, &mut seen)?;
            }
            self.expect(')')?;
        }
        Ok(part.into())
    }

    fn argument(&mut self, part: &mut Part, seen: &mut Vec<usize>) -> Result<()> {
        let roles = part.shape.roles();
        let names: Vec<&str> = roles.iter().map(|role| role.name()).chain(["inputs"]).collect();
        let index = self.choose("an argument", &names)?;
        if seen.contains(&index) {
            return Err(self.fault(format!("`{}` is given twice", names[index])));
        }
        seen.push(index);
        self.expect('=')?;
        match (roles.get(index), self.peek("")) {
            (Some(Role::Length), ("shared", rest)) => {
                (part.has_shared_length, self.rest) = (true, rest)
            }
            (Some(&role), _) => _ = part.given.insert(role, self.list("a number")?),
            (None, _) => {
                let inputs: Vec<std::num::NonZeroUsize> = self.list("an input's number, from 1")?;
                part.inputs = Some(inputs.into_iter().map(|input| input.get() - 1).collect());
            }
        }
        Ok(())
    }

    fn list<T: FromStr>(&mut self, kind: &str) -> Result<Vec<T>> {
        let (is_bracketed, mut values) = (self.take('['), Vec::new());
        while values.is_empty() || (is_bracketed && self.take(',')) {
            let (word, rest) = self.peek(".+-");
            values.push(word.parse().map_err(|_| self.fault(format!("expected {kind}")))?);
            self.rest = rest;
        }
        if is_bracketed {
            self.expect(']')?;
        }
        Ok(values)
    }
}

impl FromStr for Kernel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser { text, rest: text, parts: 0 };
        let kernel = parser.sum(0)?;
        if parser.rest.trim().is_empty() {
            Ok(kernel)
        } else {
            Err(parser.fault("expected `+` or `*`"))
        }
    }
}

fn argument(name: &str, values: &[impl fmt::Debug]) -> String {
    match values {
        [value] => format!("{name}={value:?}"),
        _ => format!("{name}={values:?}"),
    }
}

impl Display for Tree<Part> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let part = match self {
            Self::Leaf(part) => part,
            Self::Sum(terms) => {
                return f
                    .write_str(&terms.iter().map(Self::to_string).collect::<Vec<_>>().join(" + "));
            }
            Self::Product(factors) => {
                let text = |factor: &Self| match factor {
                    Self::Sum(_) => format!("({factor})"),
                    _ => factor.to_string(),
                };
                return f.write_str(&factors.iter().map(text).collect::<Vec<_>>().join(" * "));
            }
        };
        let mut arguments: Vec<String> =
            part.given.iter().map(|(role, values)| argument(role.name(), values)).collect();
        if part.has_shared_length && !part.given.contains_key(&Role::Length) {
            arguments.push("length=shared".into());
        }
        if let Some(inputs) = &part.inputs {
            let numbers: Vec<usize> = inputs.iter().map(|input| input.saturating_add(1)).collect();
            arguments.push(argument("inputs", &numbers));
        }
        f.write_str(part.shape.name())?;
        if arguments.is_empty() { Ok(()) } else { write!(f, "({})", arguments.join(", ")) }
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
