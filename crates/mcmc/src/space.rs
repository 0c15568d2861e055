//! Targets on the user's own type of point.

use std::sync::Arc;

use posterity_core::{ChainRng, Column, Error, LogDensity, Result, Target};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A target with a density on any type of point, which is all that Metropolis-Hastings needs.
pub trait Weighted: Target {
    /// The unnormalised log density or mass. As for [`LogDensity`], `-inf` rejects the point, NaN
    /// rejects it and is counted, and an error ends the chain.
    fn ln_weight(&mut self, point: &Self::Point) -> Result<f64>;
}

impl<T: LogDensity + ?Sized> Weighted for T {
    fn ln_weight(&mut self, point: &Vec<f64>) -> Result<f64> {
        self.ln_density(point)
    }
}

type Reading<P> = Arc<dyn Fn(&P) -> f64 + Send + Sync>;

/// A target made of closures over your own state `P`: where a chain starts, what is recorded, and,
/// unless Gibbs updates make it needless, the density.
#[derive(Clone)]
#[must_use]
pub struct Space<P> {
    start: Arc<dyn Fn(&mut ChainRng) -> P + Send + Sync>,
    columns: Vec<(Column, Reading<P>)>,
    ln_density: Option<Reading<P>>,
}

impl<P> Space<P> {
    /// A space in which each chain begins where `start` says. R-hat needs the starts to differ.
    pub fn new(start: impl Fn(&mut ChainRng) -> P + Send + Sync + 'static) -> Self {
        Self { start: Arc::new(start), columns: Vec::new(), ln_density: None }
    }

    /// Records `value` of each draw under `name`.
    pub fn column(mut self, name: &str, value: impl Fn(&P) -> f64 + Send + Sync + 'static) -> Self {
        self.columns.push((Column::parameter(name), Arc::new(value)));
        self
    }

    /// The unnormalised log density or mass.
    pub fn ln_density(self, ln_density: impl Fn(&P) -> f64 + Send + Sync + 'static) -> Self {
        Self { ln_density: Some(Arc::new(ln_density)), ..self }
    }
}

impl<P: Clone + Serialize + DeserializeOwned> Target for Space<P> {
    type Point = P;

    fn initial_point(&mut self, rng: &mut ChainRng) -> Result<P> {
        Ok((self.start)(rng))
    }

    fn columns(&self) -> Vec<Column> {
        self.columns.iter().map(|(column, _)| column.clone()).collect()
    }

    fn record(&mut self, point: &P, row: &mut [f64]) -> Result<()> {
        for (cell, (column, value)) in row.iter_mut().zip(&self.columns) {
            *cell = value(point);
            if cell.is_nan() {
                return Err(Error::out_of_range(&column.name, *cell, "a number"));
            }
        }
        Ok(())
    }

    fn fingerprint(&mut self, point: &P) -> Result<Vec<f64>> {
        Ok(self.ln_density.iter().map(|ln_density| ln_density(point)).collect())
    }
}

impl<P: Clone + Serialize + DeserializeOwned> Weighted for Space<P> {
    fn ln_weight(&mut self, point: &P) -> Result<f64> {
        let missing = || Error::Invalid("this sampler needs `Space::ln_density`".into());
        Ok(self.ln_density.as_ref().ok_or_else(missing)?(point))
    }
}
