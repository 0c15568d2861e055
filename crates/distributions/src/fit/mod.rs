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
    let (low, high) = data.iter().fold((data[0], data[0]), |(l, h), &x| (x.min(l), x.max(h)));
    if low < high { Ok((low, high)) } else { Err(no_maximum(&format!("every value is {low}"))) }
}

fn mean_of(data: &[f64], function: impl Fn(f64) -> f64) -> f64 {
    data.iter().map(|&x| function(x)).sum::<f64>() / data.len() as f64
}

/// The mean, corrected by a second pass so that a large offset loses nothing.
fn mean(data: &[f64]) -> f64 {
    let share = (data.len() as f64).recip();
    let rough: f64 = data.iter().map(|x| x * share).sum();
    rough + mean_of(data, |x| x - rough)
}

/// The root of the mean squared distance from `centre`, without overflow.
fn root_mean_square(data: &[f64], centre: f64) -> f64 {
    let unit = data.iter().fold(f64::MIN_POSITIVE, |most, x| most.max((x - centre).abs()));
    unit * mean_of(data, |x| ((x - centre) / unit).powi(2)).sqrt()
}

fn median(data: &[f64]) -> f64 {
    let mut data = data.to_vec();
    let middle = (data.len() - 1) / 2;
    let below = *data.select_nth_unstable_by(middle, f64::total_cmp).1;
    let above = data.len() / 2;
    below.midpoint(*data.select_nth_unstable_by(above, f64::total_cmp).1)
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
