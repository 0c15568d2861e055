//! Draws from an approximation, before and after importance resampling.

use ndarray::{Array1, Array3, Axis};
use posterity_core::{ChainRng, Column, Draws, Origin, Result, check};
use posterity_math::pareto::{self, RELIABLE_K};
use posterity_math::resampling::Resampling;

/// The most numbers in one set of draws, which is 8 GiB.
const MOST_NUMBERS: usize = 1 << 30;
/// Resampling is worse than none if it would leave fewer effective draws, and is unreliable too.
const LEAST_ESS: f64 = 20.0;

pub(crate) struct Pool {
    columns: Vec<Column>,
    values: Vec<f64>,
    ln_ratios: Vec<f64>,
    converged: bool,
}

impl Pool {
    /// With room for `count` draws.
    pub fn new(columns: Vec<Column>, count: usize, converged: bool) -> Result<Self> {
        check::count("the number of draws", count, 1..=MOST_NUMBERS / columns.len().max(1))?;
        let values = vec![0.0; count * columns.len()];
        Ok(Self { columns, values, ln_ratios: Vec::with_capacity(count), converged })
    }

    /// Adds the draw that `write` writes, and whose log ratio it returns.
    pub fn push(&mut self, write: impl FnOnce(&mut [f64]) -> Result<f64>) -> Result<()> {
        let width = self.columns.len();
        let ln_ratio = write(&mut self.values[self.ln_ratios.len() * width..][..width])?;
        self.ln_ratios.push(ln_ratio);
        Ok(())
    }

    pub fn into_draws(self) -> Result<Draws> {
        self.finish(None)
    }

    /// Resampled by Pareto-smoothed weights, unless they are unreliable and leave next to nothing.
    pub fn resample(self, rng: &mut ChainRng) -> Result<Draws> {
        let mut ln_weights = self.ln_ratios.clone();
        let helps = pareto::smooth(&mut ln_weights, 1.0)
            .is_ok_and(|k| k <= RELIABLE_K || pareto::effective_size(&ln_weights) >= LEAST_ESS);
        let chosen = helps.then(|| Resampling::Systematic.draw(&ln_weights, ln_weights.len(), rng));
        self.finish(chosen.transpose()?)
    }

    fn finish(self, chosen: Option<Vec<usize>>) -> Result<Draws> {
        let Self { columns, mut values, ln_ratios, converged } = self;
        let shape @ (_, _, width) = (1, ln_ratios.len(), columns.len());
        let ln_ratios = Array1::from(ln_ratios).insert_axis(Axis(0));
        let origin = if let Some(chosen) = chosen {
            values =
                chosen.iter().map(|i| &values[i * width..][..width]).collect::<Vec<_>>().concat();
            Origin::Resampled { ln_ratios, converged }
        } else {
            Origin::Approximation { ln_ratios, converged }
        };
        Draws::new(columns, Array3::from_shape_vec(shape, values).expect("it is full"), origin)
    }
}
