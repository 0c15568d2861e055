//! Mixtures of normal distributions, by EM or by variational Bayes.
//!
//! ```
//! use posterity_variational::{mixture, ndarray::array};
//!
//! let data = array![[0.1], [0.3], [0.2], [0.5], [9.0], [9.4], [9.1]];
//! let fit = mixture::em(data.view(), 2).run()?;
//! assert_eq!(fit.labels(data.view())?, [0, 0, 0, 0, 1, 1, 1]);
//! # Ok::<(), posterity_variational::Error>(())
//! ```

mod bayes;
mod component;
mod em;
mod fit;
mod fitted;
mod kernels;
mod rows;
mod stored;
mod sweep;
mod units;

pub use bayes::{Bayes, WeightPrior};
pub use em::{Covariance, Em};
use fitted::Kind;
pub use fitted::Mixture;
use ndarray::ArrayView2;
use posterity_core::DEFAULT_SEED;

use crate::mode::DEFAULT_RESTARTS;

/// The likeliest mixture of `components` normal distributions for the rows of `data`, by EM.
pub fn em(data: ArrayView2<f64>, components: usize) -> Fitting<Em> {
    Fitting::new(data, components)
}

/// A Bayesian mixture of up to `components` normal distributions for the rows of `data`, by
/// mean-field variational inference. Components that the data do not need are left empty.
pub fn variational(data: ArrayView2<f64>, components: usize) -> Fitting<Bayes> {
    Fitting::new(data, components)
}

/// The settings of [`em`] or [`variational`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Fitting<'a, M> {
    data: ArrayView2<'a, f64>,
    components: usize,
    weights: Option<&'a [f64]>,
    start: Option<&'a [usize]>,
    seed: u64,
    restarts: usize,
    tolerance: f64,
    most_iterations: usize,
    threads: usize,
    batch_rows: Option<usize>,
    method: M,
}

impl<'a, M: Default> Fitting<'a, M> {
    fn new(data: ArrayView2<'a, f64>, components: usize) -> Self {
        Self {
            data,
            components,
            weights: None,
            start: None,
            seed: DEFAULT_SEED,
            restarts: DEFAULT_RESTARTS,
            tolerance: 1e-6,
            most_iterations: 5000,
            threads: posterity_core::cores(),
            batch_rows: None,
            method: M::default(),
        }
    }

    /// How many times each row counts.
    pub fn weights(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Starts once, from these components of the rows, counted from 0, in place of k-means++.
    pub fn start_from(self, labels: &'a [usize]) -> Self {
        Self { start: Some(labels), ..self }
    }

    /// The seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of starts, of which the one with the best objective is kept; 4 by default.
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// It has converged when an iteration gains no more than this for each row; 10⁻⁶ by default.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The budget of each start; 5,000 by default.
    pub fn max_iterations(self, most_iterations: usize) -> Self {
        Self { most_iterations, ..self }
    }

    /// The most threads to use; all cores by default. It changes no bit of the result.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }
}
