use posterity_diagnostics::text::Precision;

/// A range of values with round ticks.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub low: f64,
    pub high: f64,
    has_ticks: bool,
    least_step: f64,
}

impl Axis {
    /// From `low` to `high`, or around them if nothing lies between.
    pub fn new(low: f64, high: f64) -> Self {
        let size = low.abs().max(high.abs());
        let margin = if high / 2.0 - low / 2.0 > 1e-15 * size + 1e-300 {
            0.0
        } else if size > 1e-290 {
            size / 10.0
        } else {
            1.0
        };
        Self {
            low: (low - margin).max(f64::MIN),
            high: (high + margin).min(f64::MAX),
            has_ticks: true,
            least_step: 0.0,
        }
    }

    /// Around finite `values`, with a little room.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = values
            .into_iter()
            .fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
        let margin = (high / 25.0 - low / 25.0).max(0.0);
        Self::new(low - margin, high + margin)
    }

    pub fn without_ticks(self) -> Self {
        Self { has_ticks: false, ..self }
    }

    /// With ticks only at whole numbers.
    pub fn whole(self) -> Self {
        Self { least_step: 1.0, ..self }
    }

    /// How far along `value` is, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        (value / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0)
    }

    /// The inverse of [`share`](Self::share).
    pub fn at(&self, share: f64) -> f64 {
        self.low * (1.0 - share) + self.high * share
    }

    /// At most about `count` round values, with their labels.
    pub fn ticks(&self, count: f64) -> Vec<(f64, String)> {
        if !self.has_ticks {
            return Vec::new();
        }
        let least = (self.high / count - self.low / count).max(self.least_step);
        let power = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|factor| factor * power)
            .find(|&step| step >= least)
            .unwrap_or(10.0 * power);
        let (first, precision) = ((self.low / step).ceil(), Precision::significant(step, 1));
        let values = (0..=count as u8)
            .map(|k| (first + f64::from(k)) * step)
            .filter(|&value| value <= self.high);
        values.map(|value| (value, precision.format(value))).collect()
    }
}
