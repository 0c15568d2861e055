//! The origin and unit of each column, which make every default independent of them.

use ndarray::{ArrayView1, ArrayView2};
use posterity_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// No value may lie further from its column's median, in units of the column's spread.
const REACH: f64 = 1e100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Units {
    pub centres: Vec<f64>,
    pub scales: Vec<f64>,
}

impl Units {
    /// The median and the spread of each column of finite `data`; one spread for all if `is_shared`.
    pub fn of(data: ArrayView2<f64>, is_shared: bool) -> Self {
        let (centres, mut scales): (Vec<f64>, Vec<f64>) =
            data.columns().into_iter().map(centre_and_spread).unzip();
        let widest = scales.iter().copied().fold(0.0, f64::max);
        for (scale, centre) in scales.iter_mut().zip(&centres) {
            if is_shared {
                *scale = widest;
            }
            // A constant column has no unit but its value.
            if *scale == 0.0 {
                *scale = if is_shared || *centre == 0.0 { 1.0 } else { centre.abs() };
            }
        }
        Self { centres, scales }
    }

    pub fn dim(&self) -> usize {
        self.centres.len()
    }

    /// The log of the volume of a unit cell.
    pub fn ln_volume(&self) -> f64 {
        self.scales.iter().map(|scale| scale.ln()).sum()
    }

    /// `value`, from the given row and column, in these units.
    #[inline]
    pub fn standardise(&self, value: f64, row: usize, column: usize) -> Result<f64> {
        let standard = (value - self.centres[column]) / self.scales[column];
        if standard.abs() <= REACH {
            return Ok(standard);
        }
        let expected = format!("finite, and within {REACH:e} spreads of its column's median");
        Err(Error::out_of_range(format!("data[{},{}]", row + 1, column + 1), value, expected))
    }
}

/// The spread is the typical width of a twentieth of the distinct values, scaled to be the standard
/// deviation of a normal sample. Unlike that, it is not inflated by outliers or by the gaps between
/// clusters. It is zero for a constant column.
fn centre_and_spread(column: ArrayView1<f64>) -> (f64, f64) {
    const SAMPLE: usize = 4096;
    const PARTS: usize = 20;
    /// The median width of a part, for a standard normal.
    const NORMAL_WIDTH: f64 = 0.16;
    let distinct = |every: usize| {
        let mut values: Vec<f64> = column.iter().step_by(every).copied().collect();
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        values
    };
    let mut values = distinct(column.len().div_ceil(SAMPLE));
    if values.len() <= PARTS {
        values = distinct(1);
    }
    let (last, centre) = (values.len() - 1, values[values.len() / 2]);
    let parts = PARTS.min(last);
    let mut widths: Vec<f64> =
        (0..parts).map(|k| values[(k + 1) * last / parts] - values[k * last / parts]).collect();
    widths.sort_unstable_by(f64::total_cmp);
    let width = widths.get(parts.saturating_sub(1) / 2).copied().unwrap_or(0.0);
    (centre, width * (parts as f64 / PARTS as f64 / NORMAL_WIDTH))
}
