//! Checks of settings and sizes, so that every crate and plugin refuses them in the same words.
//!
//! ```
//! use posterity_core::check;
//!
//! let refusal = check::count("the number of walkers", 0, 1..).unwrap_err();
//! assert_eq!(refusal.to_string(), "the number of walkers is 0, but must be at least 1");
//! ```

use std::fmt::Display;
use std::ops::{Bound, RangeBounds};

use crate::{Error, Result};

/// Refuses a `value` that is not `valid`.
#[inline]
pub fn that(name: impl Display, value: f64, valid: bool, expected: impl Display) -> Result<()> {
    if valid {
        return Ok(());
    }
    Err(Error::out_of_range(name.to_string(), value, expected.to_string()))
}

/// Refuses a `value` that is not positive and finite.
#[inline]
pub fn positive(name: impl Display, value: f64) -> Result<()> {
    that(name, value, value > 0.0 && value.is_finite(), "positive and finite")
}

/// Refuses a `count` outside `range`.
#[inline]
pub fn count(name: impl Display, count: usize, range: impl RangeBounds<usize>) -> Result<()> {
    if range.contains(&count) {
        return Ok(());
    }
    that(name, count as f64, false, in_words(range.start_bound(), range.end_bound()))
}

#[cold]
fn in_words(start: Bound<&usize>, end: Bound<&usize>) -> String {
    let least = match start {
        Bound::Included(&least) => least,
        Bound::Excluded(below) => below.saturating_add(1),
        Bound::Unbounded => 0,
    };
    match end {
        Bound::Unbounded => format!("at least {least}"),
        Bound::Included(&most) if most == least => most.to_string(),
        Bound::Included(most) if least == 0 => format!("at most {most}"),
        Bound::Included(most) => format!("from {least} to {most}"),
        Bound::Excluded(above) if least == 0 => format!("below {above}"),
        Bound::Excluded(above) => format!("at least {least} and below {above}"),
    }
}

/// Refuses a vector whose length is not the one `expected`.
#[inline]
pub fn length(name: impl Display, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(Error::Shape(format!("{name} has {found} elements, but must have {expected}")))
}

/// Refuses the version of a stored format, unless it is from 1 to `latest`.
pub fn version(found: u32, latest: u32) -> Result<()> {
    count("the stored version", found as usize, 1..=latest as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_refused_with_its_range_in_words() {
        let words = |refusal: Result<()>| match refusal {
            Err(Error::OutOfRange { expected, .. }) => expected,
            other => panic!("{other:?}"),
        };
        assert_eq!(words(count("n", 9, ..=5)), "at most 5");
        assert_eq!(words(count("n", 5, ..5)), "below 5");
        assert_eq!(words(count("n", 0, 1..=5)), "from 1 to 5");
        assert_eq!(words(count("n", 5, 1..5)), "at least 1 and below 5");
        assert_eq!(words(version(2, 1)), "1");
        assert!(count("n", 5, 1..=5).is_ok());
    }

    #[test]
    fn zero_infinity_and_nan_are_not_positive() {
        assert!([0.0, -1.0, f64::INFINITY, f64::NAN].iter().all(|&x| positive("x", x).is_err()));
        assert!(positive("x", f64::MIN_POSITIVE).is_ok());
    }
}
