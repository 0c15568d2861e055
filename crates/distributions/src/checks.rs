//! Checks of vector arguments.

use posterity_core::{Error, Result, check};

use crate::Domain;

/// Refuses no values, or any outside `domain`, which it calls `name[i]`.
pub(crate) fn each(values: &[f64], domain: Domain, name: &str) -> Result<()> {
    if values.is_empty() {
        return Err(Error::Invalid(format!("`{name}` is empty")));
    }
    let check = |(i, &value)| domain.check(value, || format!("{name}[{}]", i + 1usize)).map(drop);
    values.iter().enumerate().try_for_each(check)
}

/// Refuses a point of the wrong length or with a NaN.
pub(crate) fn point(x: &[f64], dim: usize) -> Result<()> {
    check::length("the value", x.len(), dim)?;
    match x.iter().position(|value| value.is_nan()) {
        Some(i) => Err(Error::out_of_range(format!("x[{}]", i + 1), f64::NAN, "a number")),
        None => Ok(()),
    }
}

/// Whether a sum of probabilities is one, allowing for rounding.
pub(crate) fn is_one(total: f64) -> bool {
    (total - 1.0).abs() <= 1e-8
}
