//! The coordinates in which rows are clustered: without units, redundant columns or ties.
//!
//! A normal cluster of tied values has an unbounded likelihood, so rounded data would fall into one
//! cluster for each value. Spreading each value over its rounding interval undoes that.

use ndarray::{Array1, ArrayView2};
use posterity_core::{ChainRng, Error, Result, check};
use posterity_distributions::Normal;
use posterity_math::linalg::check_finite;
use posterity_math::sums::Scale;
use rand::RngExt;

/// In standard deviations: the noise that every value gets, which keeps each covariance definite.
const GRAIN: f64 = 1e-6;
/// A column with fewer distinct values holds categories, which are not to be blurred together.
pub(super) const LEAST_LEVELS: usize = 5;
/// The time for a row grows as the square of this.
const MOST_COLUMNS: usize = 200;

#[derive(Clone)]
pub(super) struct Coordinates {
    width: usize,
    used: Vec<(usize, Scale)>,
}

impl Coordinates {
    pub fn of(data: ArrayView2<f64>) -> Result<Self> {
        check_finite(data, "data")?;
        check::count("the number of columns", data.ncols(), ..=MOST_COLUMNS)?;
        let (mut used, mut basis) = (Vec::new(), Vec::<Array1<f64>>::new());
        for (j, column) in data.columns().into_iter().enumerate() {
            let (scale, root) = (Scale::of(column), (data.nrows() as f64).sqrt());
            if !column.is_empty() && !scale.spread.is_finite() {
                return Err(Error::Numerical(format!("the range of column {} overflows", j + 1)));
            }
            let mut rest = column.mapv(|value| scale.standardise(value) / root);
            for earlier in &basis {
                let shared = rest.dot(earlier);
                rest.scaled_add(-shared, earlier);
            }
            let length = rest.dot(&rest).sqrt();
            if scale.spread > 0.0 {
                check_outliers(column.to_vec(), j, scale)?;
            }
            if length > 10.0 * GRAIN {
                used.push((j, scale));
                basis.push(rest / length);
            }
        }
        if used.is_empty() {
            return Err(super::nothing_varies(data.nrows()));
        }
        Ok(Self { width: data.ncols(), used })
    }

    pub fn dim(&self) -> usize {
        self.used.len()
    }

    pub fn redundant(&self) -> Vec<usize> {
        (0..self.width).filter(|&j| self.used.iter().all(|used| used.0 != j)).collect()
    }

    /// The log of the volume of a unit cube, in the data's units.
    pub fn ln_volume(&self) -> f64 {
        self.used.iter().map(|(_, scale)| scale.spread.ln()).sum()
    }

    /// The rows end to end.
    pub fn standardised(&self, data: ArrayView2<f64>) -> Result<Vec<f64>> {
        if data.ncols() != self.width {
            return Err(Error::Shape(format!(
                "{} columns, where {} were fitted",
                data.ncols(),
                self.width
            )));
        }
        check_finite(data, "data")?;
        let mut rows = Vec::with_capacity(data.nrows() * self.dim());
        for row in data.rows() {
            rows.extend(self.used.iter().map(|(j, scale)| scale.standardise(row[*j])));
        }
        Ok(rows)
    }

    /// Standardised rows with their ties broken, always in the same way.
    pub fn dithered(&self, rows: &[f64]) -> Result<Vec<f64>> {
        let (mut rows, rng, normal) =
            (rows.to_vec(), &mut ChainRng::new(0, 0), Normal::new(0.0, 1.0)?);
        for j in 0..self.dim() {
            let (interval, sd) =
                rounding(rows.iter().copied().skip(j).step_by(self.dim()).collect());
            for value in rows.iter_mut().skip(j).step_by(self.dim()) {
                *value += interval * (rng.random::<f64>() - 0.5) + sd * rng.sample(normal);
            }
        }
        Ok(rows)
    }
}

/// The distinct values, in order.
pub(super) fn levels(mut values: Vec<f64>) -> Vec<f64> {
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

/// The width of the uniform noise and the sd of the normal noise that a standardised column gets.
fn rounding(column: Vec<f64>) -> (f64, f64) {
    let (rows, mut levels) = (column.len(), levels(column));
    levels.dedup_by(|next, kept| *next - *kept < 1e-3 * GRAIN);
    let mut gaps: Vec<f64> = levels.array_windows().map(|[a, b]| b - a).collect();
    gaps.sort_unstable_by(f64::total_cmp);
    // A low quantile, since a few values may have been recorded with more digits.
    let step = if levels.len() < rows { gaps[gaps.len() / 4] } else { 0.0 };
    let on_grid = gaps.iter().filter(|&&gap| (gap - step).abs() <= 0.01 * step).count();
    match on_grid >= (LEAST_LEVELS - 1).max(gaps.len() / 10) {
        true => (step, GRAIN),
        false if levels.len() < rows => (0.0, (0.03 * gaps[0]).max(GRAIN)),
        false => (0.0, GRAIN),
    }
}

/// Refuses a column whose far values would leave the others no digits to be told apart by.
fn check_outliers(column: Vec<f64>, j: usize, scale: Scale) -> Result<()> {
    let levels = levels(column.clone());
    let [low, high] = [levels.len() / 4, 3 * levels.len() / 4].map(|place| levels[place]);
    if high - low > 10.0 * GRAIN * scale.spread {
        return Ok(());
    }
    let far = (1..).zip(column).max_by(|a, b| (a.1 - low).abs().total_cmp(&(b.1 - low).abs()));
    let (row, value) = far.unwrap_or((1, low));
    let expected = format!("nearer to the other values, half of which lie from {low} to {high}");
    Err(Error::out_of_range(format!("the value in row {row}, column {}", j + 1), value, expected))
}
