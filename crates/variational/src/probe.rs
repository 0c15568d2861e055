//! A method's own copy of a target, which counts what is asked of it.

use ndarray::ArrayView2;
use posterity_core::{Error, Gradient, Objective, Result};

#[derive(Clone, Debug)]
pub(crate) struct Probe<T> {
    pub target: T,
    /// What stands in for the log density in [`slope`](Self::slope), if anything.
    pub objective: Option<Objective>,
    pub gradients: u64,
}

impl<T: Gradient + Clone> Probe<T> {
    pub fn new(target: &T, objective: Option<Objective>) -> Result<Self> {
        if target.dim() == 0 {
            return Err(Error::Invalid("the target has no parameter".into()));
        }
        Ok(Self { target: target.clone(), objective, gradients: 0 })
    }

    /// The function that is being maximised, and its gradient.
    #[inline]
    pub fn slope(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.gradients += 1;
        match self.objective {
            Some(objective) => self.target.objective_and_gradient(objective, x, gradient),
            None => self.target.ln_density_and_gradient(x, gradient),
        }
    }

    /// The log density at each row, with `-inf` in place of NaN.
    pub fn ln_densities(&mut self, points: ArrayView2<f64>) -> Result<Vec<f64>> {
        let mut unused = vec![0.0; points.ncols()];
        let at = |x: &[f64]| {
            let value = match self.objective {
                Some(objective) => self.target.objective_and_gradient(objective, x, &mut unused)?,
                None => self.target.ln_density(x)?,
            };
            Ok(if value.is_nan() { f64::NEG_INFINITY } else { value })
        };
        let points = points.as_standard_layout();
        points.as_slice().expect("standard layout").chunks(points.ncols()).map(at).collect()
    }
}
