//! Maximum-likelihood fits.

mod continuous;
mod counts;
mod heavy_tails;
#[cfg(feature = "multivariate")]
mod matrix;
mod vector;

use posterity_core::{Error, Result};

use crate::Support;

/// A family that can be fitted to independent values.
///
/// Families that need more than the values, such as a number of trials, have a `fit` of their own.
pub trait MaximumLikelihood: Sized {
    /// The member under which `data` are most probable.
    ///
    /// A value outside the support is an error, and so are data whose likelihood has no maximum,
    /// such as equal values for a family with a spread. Where the likelihood keeps rising toward a
    /// simpler family, as Student's t does toward the normal, the parameter stops at 10⁶ (for
    /// counts, times their size).
    fn fit(data: &[f64]) -> Result<Self>;
}

/// Where a parameter stops on its way to a simpler family.
const LIMIT: f64 = 1e6;

const POSITIVE: Support<f64> =
    Support { lower: Some(f64::MIN_POSITIVE), upper: None, integer: false };
const NON_NEGATIVE: Support<f64> = Support { lower: Some(0.0), upper: None, integer: false };
const COUNTS: Support<f64> = Support { integer: true, ..NON_NEGATIVE };

fn no_data() -> Error {
    Error::Invalid("there are no data to fit".into())
}

fn no_maximum(reason: &str) -> Error {
    Error::Invalid(format!("the likelihood has no maximum: {reason}"))
}

/// Refuses no data, or a value outside `support`.
fn check(data: &[f64], support: Support<f64>) -> Result<()> {
    for (i, &x) in data.iter().enumerate() {
        let name = || format!("data[{}]", i + 1);
        if support == POSITIVE {
            crate::Domain::Positive.check(x, name)?;
        } else {
            support.check(x, name)?;
        }
    }
    if data.is_empty() { Err(no_data()) } else { Ok(()) }
}

/// As [`check`], and refuses equal values too. Returns the smallest and the largest.
fn check_spread(data: &[f64], support: Support<f64>) -> Result<(f64, f64)> {
    check(data, support)?;
    let (low, high) = posterity_math::sums::range(data);
    if low < high { Ok((low, high)) } else { Err(no_maximum(&format!("every value is {low}"))) }
}

/// The positive root of a decreasing `slope`.
fn solve(slope: impl FnMut(f64) -> f64, start: f64) -> f64 {
    posterity_math::roots::climb(slope, start, f64::MIN_POSITIVE, f64::MAX)
}

/// Implements [`MaximumLikelihood`] by a block that gives the `Result`.
macro_rules! fit {
    ($type:ident, |$data:ident| $body:expr) => {
        impl $crate::MaximumLikelihood for $crate::$type {
            fn fit($data: &[f64]) -> posterity_core::Result<Self> {
                $body
            }
        }
    };
}

use fit;
