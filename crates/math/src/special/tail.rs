use super::ln_1m_exp;

/// One side of a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The point and everything below it.
    Lower,
    /// Everything above it.
    Upper,
}

impl Side {
    /// The other side.
    #[must_use]
    pub fn opposite(self) -> Self {
        if self == Self::Lower { Self::Upper } else { Self::Lower }
    }

    /// -1 for the lower side and 1 for the upper.
    pub fn sign(self) -> f64 {
        if self == Self::Lower { -1.0 } else { 1.0 }
    }

    /// The side of zero that `x` is on.
    pub fn of(x: f64) -> Self {
        if x > 0.0 { Self::Upper } else { Self::Lower }
    }
}

/// How a point divides the probability of a distribution.
///
/// It holds one side's probability as `factor × e^exponent`, so that both sides and their
/// logarithms keep their relative accuracy far below the smallest `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tail {
    side: Side,
    factor: f64,
    exponent: f64,
}

impl Tail {
    /// `side` has this probability.
    #[inline]
    pub fn new(side: Side, probability: f64) -> Self {
        Self { side, factor: probability, exponent: 0.0 }
    }

    /// `side` has this log probability.
    #[inline]
    pub fn from_ln(side: Side, ln_probability: f64) -> Self {
        Self { side, factor: 1.0, exponent: ln_probability }
    }

    /// The probability of `side`.
    #[inline]
    pub fn probability(self, side: Side) -> f64 {
        let probability = if side == self.side {
            if self.exponent == 0.0 { self.factor } else { self.factor * self.exponent.exp() }
        } else if self.exponent == 0.0 {
            1.0 - self.factor
        } else {
            -self.ln(self.side).exp_m1()
        };
        probability.clamp(0.0, 1.0)
    }

    /// The log probability of `side`.
    #[inline]
    pub fn ln(self, side: Side) -> f64 {
        if side == self.side {
            (self.factor.ln() + self.exponent).clamp(f64::NEG_INFINITY, 0.0)
        } else if self.exponent == 0.0 {
            (-self.factor.clamp(0.0, 1.0)).ln_1p()
        } else {
            ln_1m_exp(self.ln(self.side))
        }
    }

    /// The side that was given.
    pub fn side(self) -> Side {
        self.side
    }

    /// The side with no more than half of the probability.
    #[inline]
    pub fn smaller(self) -> Side {
        if self.probability(self.side) > 0.5 { self.side.opposite() } else { self.side }
    }

    /// The same point after the axis is reversed.
    #[must_use]
    pub fn mirrored(self) -> Self {
        Self { side: self.side.opposite(), ..self }
    }

    /// The tail whose side `to` has `multiple` times the probability of this one's side `from`.
    #[must_use]
    pub fn scaled(self, from: Side, multiple: f64, to: Side) -> Self {
        if from == self.side {
            Self { side: to, factor: self.factor * multiple, ..self }
        } else {
            Self::new(to, self.probability(from) * multiple)
        }
    }
}
