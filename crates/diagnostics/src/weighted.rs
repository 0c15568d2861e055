use ndarray::{Array3, ArrayView2};
use posterity_core::{ChainRng, Draws, Origin};
use posterity_math::resampling::Resampling;
use posterity_math::sums::{ln_sum_exp, rescale};

use crate::order::{Entry, Sorter};
use crate::{Row, Undefined};

/// Particles as one chain of as many equally weighted draws, by systematic resampling; `None` for
/// draws that have no weights. The result is for plots and predictions, and is marked as exact: only
/// the particles themselves can be judged.
pub fn resample(draws: &Draws, seed: u64) -> posterity_core::Result<Option<Draws>> {
    let Origin::Particles { ln_weights, .. } = draws.origin() else { return Ok(None) };
    let (ln_weights, values): (Vec<f64>, _) =
        (ln_weights.iter().copied().collect(), draws.values());
    let chosen =
        Resampling::Systematic.draw(&ln_weights, ln_weights.len(), &mut ChainRng::new(seed, 0))?;
    let (_, length, width) = values.dim();
    let values = Array3::from_shape_fn((1, chosen.len(), width), |(_, draw, column)| {
        values[[chosen[draw] / length, chosen[draw] % length, column]]
    });
    Draws::new(draws.columns().to_vec(), values, Origin::Exact).map(Some)
}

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

    /// About how many times larger the Monte Carlo error is than under equal weights.
    pub fn inflation(&self) -> f64 {
        (self.weights.len() as f64 * self.weights.iter().map(|w| w * w).sum::<f64>()).sqrt()
    }

    /// How many chains of equal weight would be as good as these.
    pub fn effective_chains(&self) -> f64 {
        let shares = self.weights.chunks(self.length).map(|chain| chain.iter().sum::<f64>());
        shares.map(|share| share * share).sum::<f64>().recip()
    }

    /// The variance of the weighted mean of `deviation`, a function of `values` whose weighted mean
    /// is zero. Resampling makes a chain's particles depend on one another, so it is the larger of
    /// what independent particles would have and a jackknife over the chains.
    fn error_variance(&self, values: &[f64], deviation: impl Fn(f64) -> f64) -> f64 {
        let chains = (self.weights.len() / self.length) as f64;
        let (mut independent, mut jackknife) = (0.0, 0.0);
        for (values, weights) in values.chunks(self.length).zip(self.weights.chunks(self.length)) {
            let (mut sum, mut share) = (0.0, 0.0);
            for (&value, &weight) in values.iter().zip(weights) {
                let term = weight * deviation(value);
                (sum, share, independent) = (sum + term, share + weight, independent + term * term);
            }
            jackknife += (sum / (1.0 - share).max(1e-9)).powi(2);
        }
        f64::max(independent, jackknife * (chains - 1.0) / chains)
    }

    /// Fills `row` with self-normalised estimates and their errors.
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
        let quantiles = [0.05, 0.5, 0.95].map(|p| self.quantile(p));
        [row.q5, row.q50, row.q95] = quantiles.map(|quantile| quantile * unit);
        if variance == 0.0 {
            return Err(Undefined::Constant);
        }
        let mean_error = self.error_variance(values, |x| x - mean);
        row.mcse_mean = Some(mean_error.sqrt() * unit);
        let error = self.error_variance(values, |x| (x - mean).powi(2) - variance);
        row.mcse_sd = Some((error / variance / 4.0).sqrt() * unit);
        let of_weights = sum(&|_, w| w * w).recip();
        row.ess_bulk = Some(of_weights);
        if self.weights.len() > self.length {
            let of_tail = |quantile: f64| {
                let below = sum(&|x, w| if x <= quantile { w } else { 0.0 });
                let error = self.error_variance(values, |x| f64::from(x <= quantile) - below);
                // The upper quantile of a discrete variable may have nothing above it.
                if below < 1.0 - 1e-9 { below * (1.0 - below) / error } else { of_weights }
            };
            row.ess_bulk = Some(of_weights.min(variance / mean_error));
            row.ess_tail = Some(of_weights.min(of_tail(quantiles[0])).min(of_tail(quantiles[2])));
        }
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
