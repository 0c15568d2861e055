//! Density estimates on a grid.

use ndarray::ArrayView2;
use posterity_core::Result;
use posterity_diagnostics::quantile;

use crate::axis::Axis;

const CELLS: usize = 120;

/// Whole numbers get a bar each, up to this many.
const MOST_BARS: f64 = 40.0;

/// Where and how finely samples like a given one are shown.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub axis: Axis,
    /// The kernel's standard deviation in cells; none for bars.
    bandwidth: Option<f64>,
    /// Whether the sample ends at each end of the axis, where the kernel is then reflected.
    is_closed: [bool; 2],
}

impl Grid {
    /// Far tails are left out, so that one draw cannot flatten the rest. The bandwidth is Silverman's.
    pub fn of(values: ArrayView2<f64>) -> Result<Self> {
        let at = |probability| quantile(values, probability);
        let (least, most, spread) = (at(0.0)?, at(1.0)?, at(0.75)? / 2.0 - at(0.25)? / 2.0);
        let low = least.max(at(0.005)? - 3.0 * spread);
        let high = most.min(at(0.995)? + 3.0 * spread);
        if values.iter().all(|value| value.fract() == 0.0) && high.abs() < 1e9 {
            let (low, high) =
                if most - least < MOST_BARS { (least, most) } else { (low.floor(), high.ceil()) };
            if high - low < MOST_BARS {
                return Ok(Self {
                    axis: Axis::new(low - 0.5, high + 0.5).whole(),
                    bandwidth: None,
                    is_closed: [true; 2],
                });
            }
        }
        let axis = Axis::new(low, high);
        let shares = values.mapv(|value| axis.share(value).clamp(0.0, 1.0));
        let between_quartiles = axis.share(at(0.75)?) - axis.share(at(0.25)?);
        let sd = shares.std(0.0).min(between_quartiles / 1.34);
        let bandwidth = (0.9 * sd * (values.len() as f64).powf(-0.2) * CELLS as f64).max(0.8);
        Ok(Self { axis, bandwidth: Some(bandwidth), is_closed: [low == least, high == most] })
    }

    pub fn has_bars(&self) -> bool {
        self.bandwidth.is_none()
    }

    /// The same bandwidth on an axis that also covers `other`'s.
    pub fn including(self, other: &Self) -> Self {
        let mut axis = self.axis;
        (axis.low, axis.high) = (axis.low.min(other.axis.low), axis.high.max(other.axis.high));
        let shrink = axis.share(self.axis.high) - axis.share(self.axis.low);
        match self.bandwidth {
            None if !other.has_bars() || axis.high - axis.low > 2.0 * MOST_BARS => self,
            bandwidth => Self {
                axis,
                bandwidth: bandwidth.map(|cells| (cells * shrink).max(0.8)),
                is_closed: [
                    axis.low == self.axis.low && self.is_closed[0],
                    axis.high == self.axis.high && self.is_closed[1],
                ],
            },
        }
    }

    /// The middle of each cell, and the smoothed share of `values` in it.
    pub fn estimate(&self, values: impl IntoIterator<Item = f64>) -> Vec<(f64, f64)> {
        let cells = if self.has_bars() { (self.axis.high - self.axis.low) as usize } else { CELLS };
        let (mut counts, mut total) = (vec![0.0; cells], 0.0);
        for share in values.into_iter().map(|value| self.axis.share(value)) {
            total += 1.0;
            if (0.0..=1.0).contains(&share) {
                counts[((share * cells as f64) as usize).min(cells - 1)] += 1.0;
            }
        }
        let Some(bandwidth) = self.bandwidth else {
            return (0..)
                .zip(counts)
                .map(|(k, count)| (self.axis.low + 0.5 + f64::from(k), count / total))
                .collect();
        };
        let kernel: Vec<f64> = (0..2 * cells)
            .map(|gap| (-0.5 * (gap as f64 / bandwidth).powi(2)).exp() / bandwidth)
            .collect();
        let [left, right] = self.is_closed.map(f64::from);
        let height = |i: usize| -> f64 {
            let weight = |j: usize| {
                kernel[i.abs_diff(j)]
                    + left * kernel[i + j + 1]
                    + right * kernel[2 * cells - 1 - i - j]
            };
            counts.iter().enumerate().map(|(j, count)| count * weight(j)).sum()
        };
        (0..cells)
            .map(|i| (self.axis.at((i as f64 + 0.5) / cells as f64), height(i) / total))
            .collect()
    }
}
