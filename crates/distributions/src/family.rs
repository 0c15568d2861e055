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
    /// Returns `value` if it is in the domain, or else an error that calls it `name()`.
    #[inline]
    pub fn check(self, value: f64, name: impl FnOnce() -> String) -> Result<f64> {
        let (valid, expected) = match self {
            Self::Finite => (true, "finite"),
            Self::Positive => (value > 0.0, "positive and finite"),
            Self::NonNegative => (value >= 0.0, "zero or more, and finite"),
            Self::Probability => ((0.0..=1.0).contains(&value), "between 0 and 1"),
            Self::Count => (value >= 0.0 && value.fract() == 0.0, "a whole number, zero or more"),
        };
        if valid && value.is_finite() {
            Ok(value)
        } else {
            Err(Error::out_of_range(name(), value, expected))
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
