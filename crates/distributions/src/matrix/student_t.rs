use super::*;
use crate::StudentT;

/// Student's t for a vector: a normal with covariance `scale`, divided by `√(χ² / degrees)`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MultivariateT {
    degrees: f64,
    location: Vec<f64>,
    factor: Cholesky,
    #[serde(skip)]
    peak: f64,
}

load_through_new!(MultivariateT::from_factor { degrees: f64, location: Vec<f64>, factor: Cholesky });

impl MultivariateT {
    /// From a positive definite scale.
    pub fn new(
        degrees: f64,
        location: impl Into<Vec<f64>>,
        scale: ArrayView2<f64>,
    ) -> Result<Self> {
        Self::from_factor(degrees, location, Cholesky::new(scale, "scale")?)
    }

    /// From the Cholesky factor of the scale.
    pub fn from_factor(
        degrees: f64,
        location: impl Into<Vec<f64>>,
        factor: Cholesky,
    ) -> Result<Self> {
        Domain::Positive.check(degrees, || "`degrees` of the multivariate t".into())?;
        let location = centre(location.into(), "location", &factor)?;
        let peak = Self::ln_peak(degrees, location.len()) - 0.5 * factor.ln_determinant();
        Ok(Self { degrees, location, factor, peak })
    }

    /// The log density at the location, when the scale is the identity.
    #[inline]
    pub fn ln_peak<T: Real>(degrees: T, dim: usize) -> T {
        let dim = dim as f64;
        special::rising_excess(degrees * 0.5, degrees.constant(0.5 * dim)) - dim * LN_SQRT_2PI
    }

    /// The log density less [`ln_peak`](Self::ln_peak), at this squared distance.
    #[inline]
    pub fn ln_fall<T: Real>(degrees: T, dim: usize, squared_distance: T) -> T {
        (squared_distance / degrees).ln_1p() * ((degrees + dim as f64) * -0.5)
    }

    /// The degrees of freedom.
    pub fn degrees(&self) -> f64 {
        self.degrees
    }

    /// The location, which is the mode.
    pub fn location(&self) -> &[f64] {
        &self.location
    }

    /// The scale matrix.
    pub fn scale(&self) -> Array2<f64> {
        self.factor.matrix()
    }

    /// The mean, with more than one degree of freedom.
    pub fn mean(&self) -> Option<&[f64]> {
        (self.degrees > 1.0).then_some(&self.location)
    }

    /// The covariance, with more than two degrees of freedom.
    pub fn covariance(&self) -> Option<Array2<f64>> {
        (self.degrees > 2.0).then(|| self.scale() * (self.degrees / (self.degrees - 2.0)))
    }

    /// The distribution of each element.
    pub fn marginals(&self) -> Vec<StudentT> {
        let scale = |i: usize| posterity_math::sums::norm(self.factor.row(i));
        (0..self.dim())
            .map(|i| StudentT::unchecked(self.degrees, self.location[i], scale(i)))
            .collect()
    }

    /// The entropy in nats.
    pub fn entropy(&self) -> f64 {
        let (half, half_dim) = (0.5 * self.degrees, 0.5 * self.dim() as f64);
        (half + half_dim) * special::digamma_rise(half, half_dim) - self.peak
    }
}

impl Multivariate for MultivariateT {
    fn dim(&self) -> usize {
        self.location.len()
    }

    fn ln_density(&self, x: &[f64]) -> Result<f64> {
        let distance = squared_distance(x, &self.location, &self.factor)?;
        if distance.is_finite() || x.iter().any(|x| x.is_infinite()) {
            return Ok(self.peak + Self::ln_fall(self.degrees, self.dim(), distance));
        }
        // Only the square overflowed.
        let mut gap: Vec<f64> = x.iter().zip(&self.location).map(|(x, at)| x - at).collect();
        self.factor.whiten(&mut gap);
        let ln_ratio =
            2.0 * posterity_math::sums::norm(&gap).min(f64::INFINITY).ln() - self.degrees.ln();
        Ok(self.peak - 0.5 * (self.degrees + self.dim() as f64) * ln_ratio.softplus())
    }
}

impl Distribution<Vec<f64>> for MultivariateT {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Vec<f64> {
        scattered(&self.location, &self.factor, variates::student_factor(self.degrees, rng), rng)
    }
}
