use std::hash::{Hash, Hasher};

use posterity_math::{Function, Real, special};

/// A [`Function`], compared by address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Named(pub &'static Function);

impl PartialEq for Named {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Named {}

impl Hash for Named {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Abs,
    Square,
    Sqrt,
    Exp,
    Ln,
    Ln1p,
    LnGamma,
    Softplus,
    Sigmoid,
    Function(Named),
    // The rest come from differentiation and lowering.
    Digamma,
    Derivative(Named),
    /// `e^-|x|`, which softplus and sigmoid share.
    Decay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Gap,
    LnAddExp,
    // The rest come from lowering.
    /// The larger, or the second if either is NaN.
    Max,
    /// The sigmoid of the first, given its decay.
    Logistic,
}

impl Unary {
    pub fn function(function: &'static Function) -> Self {
        Self::Function(Named(function))
    }

    #[inline(always)]
    pub fn apply<T: Real>(self, x: T) -> T {
        match self {
            Self::Abs => x.abs(),
            Self::Square => x.square(),
            Self::Sqrt => x.sqrt(),
            Self::Exp => x.exp(),
            Self::Ln => x.ln(),
            Self::Ln1p => x.ln_1p(),
            Self::LnGamma => x.ln_gamma(),
            Self::Softplus => x.softplus(),
            Self::Sigmoid => x.sigmoid(),
            Self::Function(function) => x.apply(function.0),
            Self::Digamma => special::digamma(x),
            Self::Decay => (-x.abs()).exp(),
            Self::Derivative(_) => unreachable!("only `on_number` can call a derivative"),
        }
    }

    #[inline(always)]
    pub fn on_number(self, x: f64) -> f64 {
        match self {
            Self::Derivative(function) => (function.0.derivative)(x),
            _ => self.apply(x),
        }
    }
}

impl Binary {
    #[inline(always)]
    pub fn apply<T: Real>(self, a: T, b: T) -> T {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Gap => a.gap(b),
            Self::LnAddExp => a.ln_add_exp(b),
            Self::Max => (a - b).if_positive(a, b),
            Self::Logistic => a.if_positive(a.constant(1.0), b) / (b + 1.0),
        }
    }
}
