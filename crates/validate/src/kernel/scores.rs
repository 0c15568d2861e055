use posterity_core::Result;

use crate::significance::Estimate;

/// Bounded test functions of any columns, whatever their units and tails: each column squashed
/// into (-1, 1), and products of those.
pub(super) struct Scores {
    names: Vec<String>,
    /// The median of each column, and the mean distance from it.
    placements: Vec<(f64, f64)>,
    pairs: Vec<(usize, usize)>,
    squashed: Vec<f64>,
}

impl Scores {
    /// Learns where the columns lie from the independent rows that `draw` writes.
    pub fn fit(names: &[String], mut draw: impl FnMut(&mut [f64]) -> Result<()>) -> Result<Self> {
        const ROWS: usize = 501;
        /// Columns further apart are not multiplied, so that wide targets stay affordable.
        const REACH: usize = 8;
        let width = names.len();
        let mut rows = vec![vec![0.0; width]; ROWS];
        rows.iter_mut().try_for_each(|row| draw(row))?;
        let place = |i: usize| {
            let mut column: Vec<f64> = rows.iter().map(|row| row[i]).collect();
            let median = *column.select_nth_unstable_by(ROWS / 2, f64::total_cmp).1;
            let spread = column.iter().map(|value| (value - median).abs()).sum::<f64>();
            (median, if spread > 0.0 { spread / ROWS as f64 } else { 1.0 })
        };
        Ok(Self {
            names: names.to_vec(),
            placements: (0..width).map(place).collect(),
            pairs: (0..width).flat_map(|i| (i..width).take(REACH).map(move |j| (i, j))).collect(),
            squashed: vec![0.0; width],
        })
    }

    pub fn names(&self) -> Vec<String> {
        let singles = self.names.iter().map(|name| format!("the score of {name}"));
        let product = |&(i, j): &(usize, usize)| {
            format!("the product of the scores of {} and {}", self.names[i], self.names[j])
        };
        singles.chain(self.pairs.iter().map(product)).collect()
    }

    pub fn write(&mut self, row: &[f64], scores: &mut [f64]) {
        for ((squashed, value), (median, spread)) in
            self.squashed.iter_mut().zip(row).zip(&self.placements)
        {
            let distance = (value - median) / (2.0 * spread);
            *squashed = distance / distance.hypot(1.0);
        }
        let (singles, products) = scores.split_at_mut(row.len());
        singles.copy_from_slice(&self.squashed);
        for (product, &(i, j)) in products.iter_mut().zip(&self.pairs) {
            *product = self.squashed[i] * self.squashed[j];
        }
    }
}

/// The variance of each of `count` functions, from the independent values that `draw` writes.
pub(super) fn variances(
    count: usize,
    mut draw: impl FnMut(&mut [f64]) -> Result<()>,
) -> Result<Vec<f64>> {
    let mut estimates = vec![Estimate::default(); count];
    let mut values = vec![0.0; count];
    for _ in 0..4000 {
        draw(&mut values)?;
        estimates.iter_mut().zip(&values).for_each(|(estimate, &value)| estimate.add(value));
    }
    Ok(estimates.iter().map(|estimate| estimate.variance()).collect())
}

/// How far the mean of a function may be off: the declared bias, and the rounding in sums of terms
/// near one, for which a constant function must not fail.
pub(super) fn allowance(bias: f64, variance: f64) -> f64 {
    bias * variance.sqrt() + 1e-12
}
