use posterity_core::{Error, Result};
use posterity_math::Real;
use rand::Rng;

/// A univariate family with `N` parameters, described so that a model can use it as a prior or a
/// likelihood.
pub trait Family<const N: usize>: Sized {
    /// The family's name in messages.
    const NAME: &'static str;

    /// The name and domain of each parameter.
    const PARAMETERS: [(&'static str, Domain); N];

    /// The positions of the location and the scale among the parameters, if the family has both.
    const LOCATION_AND_SCALE: Option<(usize, usize)> = None;

    /// The values that can occur.
    fn support<T: Real>(parameters: [T; N]) -> Support<T>;

    /// The normalised log density, given valid parameters and an `x` in the support.
    fn formula<T: Real>(parameters: [T; N], x: T) -> T;

    /// `ln P(X > x)` for an `x` strictly inside the support, if that has a formula too.
    fn survival_formula<T: Real>(_parameters: [T; N], _x: T) -> Option<T> {
        None
    }

    /// The member with these parameters, if they are valid.
    fn from_parameters(parameters: [f64; N]) -> Result<Self>;

    /// One draw.
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> f64;
}

/// The values that a distribution can take. Its bounds belong to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Support<T> {
    /// The smallest value, if there is one.
    pub lower: Option<T>,
    /// The largest value, if there is one.
    pub upper: Option<T>,
    /// Whether only whole numbers occur.
    pub integer: bool,
}

/// The values that a parameter can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Any finite number.
    Finite,
    /// A finite number above zero.
    Positive,
    /// A finite number that is zero or more.
    NonNegative,
    /// From zero to one, inclusive.
    Probability,
    /// A whole number that is zero or more.
    Count,
}

impl Domain {
    /// Whether `value` is in the domain.
    #[inline]
    pub fn contains(self, value: f64) -> bool {
        self.rule(value).0 && value.is_finite()
    }

    /// Returns `value` if it is in the domain, or else an error that calls it `name()`.
    #[inline]
    pub fn check(self, value: f64, name: impl FnOnce() -> String) -> Result<f64> {
        if self.contains(value) {
            Ok(value)
        } else {
            Err(Error::out_of_range(name(), value, self.rule(value).1))
        }
    }

    #[inline]
    fn rule(self, value: f64) -> (bool, &'static str) {
        match self {
            Self::Finite => (true, "finite"),
            Self::Positive => (value > 0.0, "positive and finite"),
            Self::NonNegative => (value >= 0.0, "zero or more, and finite"),
            Self::Probability => ((0.0..=1.0).contains(&value), "between 0 and 1"),
            Self::Count => (value >= 0.0 && is_whole(value), "a whole number, zero or more"),
        }
    }
}

impl<T: Real> Support<T> {
    pub(crate) const REAL: Self = Self { lower: None, upper: None, integer: false };

    /// From zero up. `like` only says what kind of number zero is.
    #[inline(always)]
    pub(crate) fn positive(like: T) -> Self {
        Self { lower: Some(like.constant(0.0)), ..Self::REAL }
    }

    #[inline(always)]
    pub(crate) fn between(lower: T, upper: T) -> Self {
        Self { lower: Some(lower), upper: Some(upper), integer: false }
    }

    #[inline(always)]
    pub(crate) fn whole(self) -> Self {
        Self { integer: true, ..self }
    }
}

impl Support<f64> {
    /// The lower bound, or `-inf`.
    #[inline]
    pub fn lowest(&self) -> f64 {
        self.lower.unwrap_or(f64::NEG_INFINITY)
    }

    /// The upper bound, or `inf`.
    #[inline]
    pub fn highest(&self) -> f64 {
        self.upper.unwrap_or(f64::INFINITY)
    }

    /// Whether `x` is a finite value of this support.
    #[inline]
    pub fn contains(&self, x: f64) -> bool {
        x >= self.lower.unwrap_or(f64::MIN)
            && x <= self.upper.unwrap_or(f64::MAX)
            && (!self.integer || is_whole(x))
    }

    /// Returns `x` if it is in the support, or else an error that calls it `name()`.
    #[inline]
    pub fn check(&self, x: f64, name: impl FnOnce() -> String) -> Result<f64> {
        if self.contains(x) { Ok(x) } else { Err(Error::out_of_range(name(), x, self.to_string())) }
    }

    pub(crate) fn spanning(lowest: f64, highest: f64, integer: bool) -> Self {
        let finite = |bound: f64| bound.is_finite().then_some(bound);
        Self { lower: finite(lowest), upper: finite(highest), integer }
    }
}

impl std::fmt::Display for Support<f64> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if self.integer { "a whole number" } else { "a finite number" })?;
        match (self.lower, self.upper) {
            (Some(lower), Some(upper)) => write!(f, " from {lower} to {upper}"),
            (Some(lower), None) => write!(f, ", {lower} or more"),
            (None, Some(upper)) => write!(f, ", {upper} or less"),
            (None, None) => Ok(()),
        }
    }
}

/// Every `f64` from here up is whole, so adding it to a smaller one rounds that to a whole number.
pub(crate) const WHOLE_FROM: f64 = 4_503_599_627_370_496.0;

/// Avoids `fract`, which is a library call on the baseline instruction set.
#[inline]
fn is_whole(x: f64) -> bool {
    (x.abs() + WHOLE_FROM) - WHOLE_FROM == x.abs() || x.abs() >= WHOLE_FROM
}
