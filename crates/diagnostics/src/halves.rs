//! R-hat, autocovariance and effective sample size of a set of equally long series.

use posterity_math::simd::{LANES, Lanes};
use posterity_math::sums::{mean, variance};
use posterity_math::{Real, vectorize};
use realfft::RealFftPlanner;

/// Lags computed in one pass.
const LAGS: usize = 4;

/// From this lag on, one Fourier transform is cheaper than further inner products.
const TRANSFORM_FROM: usize = 160;

/// Centred series, usually the halves of chains, and their mean autocovariance as far as needed.
#[derive(Default)]
pub(crate) struct Halves {
    length: usize,
    centred: Vec<f64>,
    means: Vec<f64>,
    autocovariance: Vec<f64>,
    planner: Option<RealFftPlanner<f64>>,
}

impl Halves {
    /// Each series is followed by zeros, so that a lagged pack may run past its end.
    fn stride(&self) -> usize {
        self.length + LANES + LAGS
    }

    /// Takes `transform` of `values`, which are series of `length` one after another.
    pub fn load(
        &mut self,
        values: &[f64],
        length: usize,
        transform: impl Fn(f64) -> f64,
    ) -> &mut Self {
        self.length = length;
        self.centred.clear();
        self.means.clear();
        self.autocovariance.clear();
        for series in values.chunks_exact(length) {
            let start = self.centred.len();
            self.centred.extend(series.iter().map(|&value| transform(value)));
            let centre = mean(&self.centred[start..]);
            self.centred[start..].iter_mut().for_each(|value| *value -= centre);
            self.centred.resize(start + self.stride(), 0.0);
            self.means.push(centre);
        }
        self
    }

    fn count(&self) -> f64 {
        (self.length * self.means.len()) as f64
    }

    /// The autocovariance at a `lag` below the length, with divisor `length`, averaged over series.
    pub fn autocovariance(&mut self, lag: usize) -> f64 {
        while self.autocovariance.len() <= lag {
            if lag < TRANSFORM_FROM { self.add_lags() } else { self.transform() }
        }
        self.autocovariance[lag]
    }

    fn add_lags(&mut self) {
        let (first, count) = (self.autocovariance.len(), self.count());
        let span = (self.length - first).next_multiple_of(LANES);
        let (centred, stride) = (&self.centred, self.stride());
        let sums = vectorize!(simd => {
            let mut sums = [Lanes::splat(simd, 0.0); LAGS];
            for series in centred.chunks_exact(stride) {
                let windows = series[first..].windows(LANES + LAGS - 1).step_by(LANES);
                for (pack, window) in series[..span].as_chunks().0.iter().zip(windows) {
                    for (lag, sum) in sums.iter_mut().enumerate() {
                        let lagged = Lanes::new(simd, window[lag..].as_chunks().0[0]);
                        *sum = Lanes::new(simd, *pack).times_plus(lagged, *sum);
                    }
                }
            }
            [sums[0].sum(), sums[1].sum(), sums[2].sum(), sums[3].sum()]
        });
        self.autocovariance.extend(sums.map(|sum| sum / count));
    }

    /// All lags at once, as the inverse transform of the summed power spectra.
    fn transform(&mut self) {
        let (size, stride, count) =
            ((2 * self.length).next_power_of_two(), self.stride(), self.count());
        let planner = self.planner.get_or_insert_with(RealFftPlanner::new);
        let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));
        let (mut signal, mut spectrum) = (forward.make_input_vec(), forward.make_output_vec());
        let mut power = forward.make_output_vec();
        for series in self.centred.chunks_exact(stride) {
            signal[..self.length].copy_from_slice(&series[..self.length]);
            signal[self.length..].fill(0.0);
            forward.process(&mut signal, &mut spectrum).expect("the plan made the buffers");
            for (power, wave) in power.iter_mut().zip(&spectrum) {
                power.re += wave.norm_sqr();
            }
        }
        inverse.process(&mut power, &mut signal).expect("a power spectrum is real");
        self.autocovariance.clear();
        self.autocovariance
            .extend(signal[..self.length].iter().map(|sum| sum / (count * size as f64)));
    }

    /// The variance within series, and the pooled estimate of the target's; none if that is zero.
    fn variances(&mut self) -> Option<(f64, f64)> {
        let (biased, length) = (self.autocovariance(0), self.length as f64);
        let between = if self.means.len() > 1 { variance(&self.means) } else { 0.0 };
        (biased + between > 0.0).then_some((biased * length / (length - 1.0), biased + between))
    }

    /// The potential scale reduction; none for constant values.
    pub fn rhat(&mut self) -> Option<f64> {
        self.variances().map(|(within, pooled)| (pooled / within).sqrt())
    }

    /// The effective sample size by Geyer's initial monotone sequence; none for constant values.
    pub fn ess(&mut self) -> Option<f64> {
        let (within, pooled) = self.variances()?;
        let (length, count) = (self.length, self.count());
        let mut correlation = |lag| 1.0 - (within - self.autocovariance(lag)) / pooled;
        let (mut even, mut odd) = (1.0, correlation(1));
        let (mut sum, mut least_pair, mut lag) = (0.0, f64::INFINITY, 2);
        while lag + 2 < length && even + odd > 0.0 {
            least_pair = least_pair.min(even + odd);
            sum += least_pair;
            (even, odd) = (correlation(lag), correlation(lag + 1));
            lag += 2;
        }
        // The next even lag steadies the estimate for antithetic chains.
        let last = if even > 0.0 || even + odd >= 0.0 { even } else { 0.0 };
        Some(count / (2.0 * sum - 1.0 + last).max(count.log10().recip()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_routes_give_the_defining_sum() {
        let values: Vec<f64> = (0..3 * 401).map(|i| f64::from(i * i).sin()).collect();
        let mut halves = Halves::default();
        halves.load(&values, 401, |x| x);
        for lag in 0..401 {
            let products = values.chunks(401).flat_map(|series| {
                let centre = mean(series);
                series.iter().zip(&series[lag..]).map(move |(a, b)| (a - centre) * (b - centre))
            });
            assert!((halves.autocovariance(lag) - products.sum::<f64>() / 1203.0).abs() < 1e-14);
        }
    }
}
