use crate::Univariate;

/// The first four moments. One that is undefined is `None`; a mean or variance may be infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments {
    /// The mean.
    pub mean: Option<f64>,
    /// The variance.
    pub variance: Option<f64>,
    /// The third central moment over the cube of the sd.
    pub skewness: Option<f64>,
    /// The fourth central moment over the squared variance, less the normal's 3.
    pub excess_kurtosis: Option<f64>,
}

impl Moments {
    pub(crate) fn new(mean: f64, variance: f64, skewness: f64, excess_kurtosis: f64) -> Self {
        let if_spread = |value: f64| (variance > 0.0 && !value.is_nan()).then_some(value);
        Self {
            mean: Some(mean),
            variance: Some(variance),
            skewness: if_spread(skewness),
            excess_kurtosis: if_spread(excess_kurtosis),
        }
    }

    /// From the mean and the second to fourth central moments in multiples of `unit`.
    pub(crate) fn from_central(mean: f64, unit: f64, [second, third, fourth]: [f64; 3]) -> Self {
        let excess_kurtosis = fourth / second / second - 3.0;
        Self::new(mean, second * unit * unit, third / second / second.sqrt(), excess_kurtosis)
    }

    /// From `E[(X / unit)^k]` for `k` from 1 to 4.
    pub(crate) fn from_raw(unit: f64, [mean, second, third, fourth]: [f64; 4]) -> Self {
        let variance = second - mean * mean;
        let third_central = third - mean * (3.0 * variance + mean * mean);
        let fourth = fourth - mean * (4.0 * third_central + mean * (6.0 * variance + mean * mean));
        Self::from_central(unit * mean, unit, [variance, third_central, fourth])
    }

    /// The moments below `order` by quadrature.
    pub(crate) fn integrated(distribution: &(impl Univariate + ?Sized), order: f64) -> Self {
        let median = distribution.median();
        let moment = |centre: f64, unit: f64, power: i32| {
            let exists = f64::from(power) < order;
            let term = |x: f64| ((x - centre) / unit).powi(power);
            if exists { distribution.expectation(&term) } else { f64::NAN }
        };
        let mean = median + moment(median, 1.0, 1);
        let deviation = distribution.expectation(&|x| (x - median).abs());
        let unit = if deviation > 0.0 { deviation } else { 1.0 };
        Self::from_central(mean, unit, [2, 3, 4].map(|power| moment(mean, unit, power)))
    }

    /// Keeps the moments below `order`. A mean that does not exist becomes `divergent_mean`.
    pub(crate) fn below(self, order: f64, divergent_mean: Option<f64>) -> Self {
        let infinite = (order > 1.0).then_some(f64::INFINITY);
        Self {
            mean: if order > 1.0 { self.mean } else { divergent_mean },
            variance: if order > 2.0 { self.variance } else { infinite },
            skewness: self.skewness.filter(|_| order > 3.0),
            excess_kurtosis: self.excess_kurtosis.filter(|_| order > 4.0),
        }
    }

    /// The order of the first moment that is not finite, or 5.
    pub(crate) fn order(&self) -> f64 {
        if self.variance == Some(0.0) {
            return 5.0;
        }
        let all = [self.mean, self.variance, self.skewness, self.excess_kurtosis];
        1.0 + all.iter().take_while(|moment| moment.is_some_and(f64::is_finite)).count() as f64
    }
}
