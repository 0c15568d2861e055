use posterity_core::Result;
use posterity_math::special::Side::{Lower, Upper};
use posterity_math::special::Tail;
use rand::Rng;
use rand::distr::Distribution;

use crate::{Domain, Moments, Support, integrals, intervals, inversion, variates};

/// A distribution of one number. Counts are `f64` too, and their density is their mass.
///
/// Outside the support the log density is `-inf`. NaN goes in and comes out as NaN. Five methods
/// define a distribution; the others follow, and are overridden where there is a closed form.
pub trait Univariate {
    /// The values that can occur.
    fn bounds(&self) -> Support<f64>;

    /// The log density.
    fn ln_density(&self, x: f64) -> f64;

    /// [`tail`](Self::tail) for an `x` in the support that has some of it on each side.
    fn interior_tail(&self, x: f64) -> Tail;

    /// The mean, variance, skewness and kurtosis.
    fn moments(&self) -> Moments;

    /// A value of highest density.
    fn mode(&self) -> f64;

    /// [`invert`](Self::invert) for a `tail` that has some probability on each side.
    fn interior_quantile(&self, tail: Tail) -> f64 {
        let mean = self.mean().filter(|mean| mean.is_finite());
        inversion::search(self, tail, mean.unwrap_or_else(|| self.mode()))
    }

    /// The entropy in nats.
    fn entropy(&self) -> f64 {
        self.expectation(&|x| -self.ln_density(x))
    }

    /// Writes the log density of each of `values` to `output`, with vector instructions.
    ///
    /// # Panics
    /// If the two differ in length.
    fn ln_densities(&self, values: &[f64], output: &mut [f64]) {
        assert_eq!(values.len(), output.len(), "one output for each value");
        for (&x, result) in values.iter().zip(output) {
            *result = self.ln_density(x);
        }
    }

    /// The sum of the log densities of `values`.
    fn ln_likelihood(&self, values: &[f64]) -> f64 {
        const TILE: usize = 1024;
        let mut tile = [0.0; TILE];
        let mut sums = [0.0; 8];
        for values in values.chunks(TILE) {
            self.ln_densities(values, &mut tile[..values.len()]);
            let padded = &mut tile[..values.len().next_multiple_of(8)];
            padded[values.len()..].fill(0.0);
            for pack in padded.as_chunks::<8>().0 {
                sums = std::array::from_fn(|lane| sums[lane] + pack[lane]);
            }
        }
        sums.iter().sum()
    }

    /// The density.
    #[inline]
    fn density(&self, x: f64) -> f64 {
        self.ln_density(x).exp()
    }

    /// How `x` divides the probability: the CDF, the survival function and their logarithms at once.
    fn tail(&self, x: f64) -> Tail {
        let bounds = self.bounds();
        let x = if bounds.integer { x.floor() } else { x };
        if x.is_nan() {
            Tail::new(Lower, x)
        } else if x >= bounds.highest() {
            Tail::new(Upper, 0.0)
        } else if x < bounds.lowest() || x == bounds.lowest() && !bounds.integer {
            Tail::new(Lower, 0.0)
        } else {
            self.interior_tail(x)
        }
    }

    /// `P(X ≤ x)`.
    fn cdf(&self, x: f64) -> f64 {
        self.tail(x).probability(Lower)
    }

    /// `P(X > x)`.
    fn survival(&self, x: f64) -> f64 {
        self.tail(x).probability(Upper)
    }

    /// `ln P(X ≤ x)`.
    fn ln_cdf(&self, x: f64) -> f64 {
        self.tail(x).ln(Lower)
    }

    /// `ln P(X > x)`.
    fn ln_survival(&self, x: f64) -> f64 {
        self.tail(x).ln(Upper)
    }

    /// `ln P(lower < X ≤ upper)`, however narrow or far out the interval.
    fn ln_probability_between(&self, lower: f64, upper: f64) -> f64 {
        integrals::ln_between(self, (lower, self.tail(lower)), (upper, self.tail(upper)))
    }

    /// The inverse of [`tail`](Self::tail): the smallest value whose CDF reaches that of `tail`.
    fn invert(&self, tail: Tail) -> f64 {
        let (bounds, side) = (self.bounds(), tail.smaller());
        let probability = tail.probability(side);
        if probability.is_nan() {
            probability
        } else if probability == 0.0 && tail.ln(side) == f64::NEG_INFINITY {
            if side == Lower { bounds.lowest() } else { bounds.highest() }
        } else {
            self.interior_quantile(tail).clamp(bounds.lowest(), bounds.highest())
        }
    }

    /// The smallest value whose CDF reaches `probability`.
    fn quantile(&self, probability: f64) -> Result<f64> {
        Ok(self.invert(Tail::new(Lower, checked(probability)?)))
    }

    /// The smallest value that is exceeded with no more than `probability`.
    fn upper_quantile(&self, probability: f64) -> Result<f64> {
        Ok(self.invert(Tail::new(Upper, checked(probability)?)))
    }

    /// The quantile at one half.
    fn median(&self) -> f64 {
        self.invert(Tail::new(Lower, 0.5))
    }

    /// The interval that holds `probability` and leaves as much above as below.
    fn equal_tailed_interval(&self, probability: f64) -> Result<(f64, f64)> {
        let outside = 0.5 * (1.0 - checked(probability)?);
        Ok((self.quantile(outside)?, self.upper_quantile(outside)?))
    }

    /// The shortest interval that holds `probability`. With one mode, that is the region of
    /// highest density.
    fn highest_density_interval(&self, probability: f64) -> Result<(f64, f64)> {
        Ok(intervals::shortest(self, checked(probability)?))
    }

    /// The mean: infinite if its integral diverges on one side, and `None` if on both.
    fn mean(&self) -> Option<f64> {
        self.moments().mean
    }

    /// The variance, which may be infinite, or `None` without a finite mean.
    fn variance(&self) -> Option<f64> {
        self.moments().variance
    }

    /// The square root of the variance.
    fn sd(&self) -> Option<f64> {
        self.variance().map(f64::sqrt)
    }

    /// The mean of `function`, which must have one, by summation or quadrature.
    fn expectation(&self, function: &dyn Fn(f64) -> f64) -> f64 {
        integrals::expectation(self, function)
    }
}

fn checked(probability: f64) -> Result<f64> {
    Domain::Probability.check(probability, || "the probability".into())
}

/// A family with a closed form for the Kullback-Leibler divergence between its members.
pub trait KullbackLeibler {
    /// `E[ln self(X) - ln other(X)]` for `X` drawn from `self`. It is infinite if `other` rules
    /// out something that `self` does not, as it does when their dimensions differ.
    fn kl_divergence(&self, other: &Self) -> f64;
}

/// A distribution of any family, so that a [`Mixture`](crate::Mixture) can hold several.
pub type AnyUnivariate = Box<dyn Univariate + Send + Sync>;

impl Univariate for AnyUnivariate {
    crate::formula::same_as!(as_ref);

    fn bounds(&self) -> Support<f64> {
        self.as_ref().bounds()
    }

    fn ln_density(&self, x: f64) -> f64 {
        self.as_ref().ln_density(x)
    }

    fn ln_densities(&self, values: &[f64], output: &mut [f64]) {
        self.as_ref().ln_densities(values, output);
    }
}

impl Distribution<f64> for AnyUnivariate {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.invert(Tail::new(Lower, variates::uniform(rng)))
    }
}
