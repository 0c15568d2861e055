//! Gradients from a part of the data.

use serde::{Deserialize, Serialize};

use crate::{Error, Gradient, Result};

/// A density whose data are dealt into batches, each of which estimates it at a fraction of the cost.
pub trait Minibatch: Gradient {
    /// The number of batches. With one, the estimate is exact.
    fn batches(&self) -> usize;

    /// The log density and its gradient as if every batch were like `batch`, counted from 0. Their
    /// means over all batches are the exact values.
    fn batch_estimate(&mut self, batch: usize, x: &[f64], gradient: &mut [f64]) -> Result<f64>;
}

/// A control variate: takes from each batch's estimate the error that it has at one point, so that
/// the noise vanishes there and is small nearby. The mean over all batches stays exact.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Anchor {
    point: Vec<f64>,
    /// For each batch, the error of its gradient and then of its log density.
    errors: Vec<f64>,
}

impl Anchor {
    /// An anchor at `point`, at the cost of one pass over the data.
    pub fn new<T: Minibatch + ?Sized>(target: &mut T, point: &[f64]) -> Result<Self> {
        let (batches, width) = (target.batches(), point.len() + 1);
        crate::check::count("the number of batches", batches, 1..)?;
        let (mut errors, mut means) = (vec![0.0; batches * width], vec![0.0; width]);
        for (batch, estimate) in errors.chunks_mut(width).enumerate() {
            estimate[width - 1] =
                target.batch_estimate(batch, point, &mut estimate[..width - 1])?;
            if let Some(value) = estimate.iter().find(|value| !value.is_finite()) {
                return Err(Error::NoStart(format!(
                    "the log density of batch {} or its gradient is {value}",
                    batch + 1
                )));
            }
            means
                .iter_mut()
                .zip(estimate)
                .for_each(|(mean, value)| *mean += *value / batches as f64);
        }
        errors.iter_mut().zip(means.iter().cycle()).for_each(|(error, mean)| *error -= mean);
        Ok(Self { point: point.to_vec(), errors })
    }

    /// [`Minibatch::batch_estimate`], corrected.
    pub fn estimate<T: Minibatch + ?Sized>(
        &self,
        target: &mut T,
        batch: usize,
        x: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64> {
        let dim = self.point.len();
        let errors = self.errors.chunks_exact(dim + 1).nth(batch).filter(|_| x.len() == dim);
        let errors = errors.ok_or_else(|| {
            Error::Shape(format!("no anchor for batch {} in dimension {}", batch + 1, x.len()))
        })?;
        let mut ln_density = target.batch_estimate(batch, x, gradient)? - errors[dim];
        for (((slope, error), x), at) in gradient.iter_mut().zip(errors).zip(x).zip(&self.point) {
            *slope -= error;
            ln_density -= error * (x - at);
        }
        Ok(ln_density)
    }
}
