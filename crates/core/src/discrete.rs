use serde::{Deserialize, Serialize};

use crate::{Block, Result};

/// The point of a [`Discrete`] target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MixedPoint {
    /// Which of its choices each site has taken, from 0.
    pub discrete: Vec<usize>,
    /// The continuous unknowns, unconstrained.
    pub continuous: Vec<f64>,
}

/// A target with discrete unknowns, its sites, that each have finitely many choices. Its [`Block`]
/// is the continuous unknowns given the sites.
pub trait Discrete: Block<Point = MixedPoint> {
    /// The number of choices at `site`.
    fn choices(&self, site: usize) -> usize;

    /// Makes `point` the one that [`weigh`](Self::weigh) and [`choose`](Self::choose) work on.
    fn stand_at(&mut self, point: &MixedPoint) -> Result<()>;

    /// Writes the log density of each choice at `site` given all else, but for a constant, at the
    /// cost of only the terms that the site touches. `choose` must follow.
    fn weigh(&mut self, site: usize, ln_weights: &mut [f64]);

    /// Settles `site` on `choice`.
    fn choose(&mut self, site: usize, choice: usize);
}
