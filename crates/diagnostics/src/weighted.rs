use ndarray::ArrayView2;
use posterity_math::special::ln_sum_exp;

use crate::order::{Entry, Sorter};
use crate::sums::rescale;
use crate::{Row, Undefined};

/// Normalised weights of particles, which summarise one variable after another.
pub(crate) struct Weights {
    weights: Vec<f64>,
    length: usize,
    sorter: Sorter,
    sorted: Vec<Entry>,
}

impl Weights {
    pub fn new(ln_weights: ArrayView2<f64>) -> Result<Self, Undefined> {
        let mut weights: Vec<f64> = ln_weights.iter().copied().collect();
        let total = ln_sum_exp(&weights);
        if !total.is_finite() {
            return Err(Undefined::NoWeight);
        }
        weights.iter_mut().for_each(|weight| *weight = (*weight - total).exp());
        Ok(Self {
            weights,
            length: ln_weights.ncols(),
            sorter: Sorter::default(),
            sorted: Vec::new(),
        })
    }

    /// Fills `row` with self-normalised estimates and their delta-method errors.
    pub fn summarise(&mut self, values: &mut [f64], row: &mut Row) -> Result<(), Undefined> {
        // A particle without weight may hold anything.
        let alive =
            self.weights.iter().position(|&weight| weight > 0.0).map_or(0.0, |at| values[at]);
        for (value, _) in values.iter_mut().zip(&self.weights).filter(|(_, weight)| **weight == 0.0)
        {
            *value = if alive.is_finite() { alive } else { 0.0 };
        }
        Undefined::check(values, self.length)?;
        let unit = rescale(values);
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            values.iter().zip(&self.weights).map(|(&value, &weight)| term(value, weight)).sum()
        };
        let mean = values[0] + sum(&|x, w| w * (x - values[0]));
        let variance = sum(&|x, w| w * (x - mean).powi(2));
        (row.mean, row.sd) = (mean * unit, variance.sqrt() * unit);

        self.sorter.sort(values, &mut self.sorted);
        [row.q5, row.q50, row.q95] = [0.05, 0.5, 0.95].map(|p| self.quantile(p) * unit);
        if variance == 0.0 {
            return Err(Undefined::Constant);
        }
        row.mcse_mean = Some(sum(&|x, w| (w * (x - mean)).powi(2)).sqrt() * unit);
        let error = sum(&|x, w| (w * ((x - mean).powi(2) - variance)).powi(2));
        row.mcse_sd = Some((error / variance / 4.0).sqrt() * unit);
        row.ess_bulk = Some(sum(&|_, w| w * w).recip());
        Ok(())
    }

    /// The least value at which the cumulative weight reaches `probability`.
    fn quantile(&self, probability: f64) -> f64 {
        let mut total = 0.0;
        let reached = self.sorted.iter().find(|&&(_, position)| {
            total += self.weights[position];
            total >= probability
        });
        reached.map_or(f64::NAN, |entry| entry.0)
    }
}
