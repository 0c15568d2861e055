//! Laplace's approximation.

use posterity_core::{ChainRng, DEFAULT_SEED, Gradient, Result};

use super::{DEFAULT_RESTARTS, Peak, check_size, highest, summit};
use crate::Approximation;
use crate::probe::Probe;
use crate::settle::settle;

/// The normal distribution with the mode and the curvature of `target` on its unconstrained
/// coordinates, Jacobian included, and the log evidence that follows from it.
pub fn laplace<T: Gradient + Clone>(target: &T) -> Laplace<'_, T> {
    Laplace { target, seed: DEFAULT_SEED, restarts: DEFAULT_RESTARTS }
}

/// The settings of [`laplace`].
#[derive(Debug)]
#[must_use]
pub struct Laplace<'a, T> {
    target: &'a T,
    seed: u64,
    restarts: usize,
}

impl<T: Gradient + Clone> Laplace<'_, T> {
    /// The seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of random starts, of which the highest is kept; 4 by default.
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// Fits it. A density without a single smooth peak is an error that names the cause.
    pub fn run(self) -> Result<Approximation<T>> {
        check_size(self.target.dim(), "use ADVI or Pathfinder")?;
        let (mut probe, mut rng) = (Probe::new(self.target, None)?, ChainRng::new(self.seed, 0));
        let start = settle(&mut probe, &mut rng)?;
        let top = highest(&mut probe, Some(start), self.restarts, &mut rng)?;
        let Peak { normal, value, converged } = summit(&mut probe, top, 1e-3)?;
        let ln_evidence = value + normal.ln_normaliser();
        Ok(Approximation::normal(probe, normal, ln_evidence, converged, rng))
    }
}
