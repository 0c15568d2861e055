use super::*;

/// The joint distribution of a normal vector's mean and covariance: the covariance is inverse
/// Wishart, and the mean is normal about `location` with that covariance divided by `weight`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NormalInverseWishart {
    location: Vec<f64>,
    weight: f64,
    covariance: InverseWishart,
}

load_through_new!(NormalInverseWishart::from_parts {
    location: Vec<f64>,
    weight: f64,
    covariance: InverseWishart
});

impl NormalInverseWishart {
    /// `weight`, often written κ, is the number of observations that `location` is worth.
    pub fn new(
        location: impl Into<Vec<f64>>,
        weight: f64,
        degrees: f64,
        scale: ArrayView2<f64>,
    ) -> Result<Self> {
        Self::from_parts(location, weight, InverseWishart::new(degrees, scale)?)
    }

    /// From the distribution of the covariance.
    pub fn from_parts(
        location: impl Into<Vec<f64>>,
        weight: f64,
        covariance: InverseWishart,
    ) -> Result<Self> {
        Domain::Positive.check(weight, || "`weight` of the normal-inverse-Wishart".into())?;
        Ok(Self {
            location: centre(location.into(), "location", covariance.factor())?,
            weight,
            covariance,
        })
    }

    /// The centre of the mean.
    pub fn location(&self) -> &[f64] {
        &self.location
    }

    /// The number of observations that the location is worth.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// The distribution of the covariance.
    pub fn covariance(&self) -> &InverseWishart {
        &self.covariance
    }

    /// The length of the mean.
    pub fn dim(&self) -> usize {
        self.location.len()
    }

    /// The distribution of the mean.
    pub fn marginal_mean(&self) -> Result<MultivariateT> {
        self.student(self.weight.recip())
    }

    /// The distribution of a normal vector whose mean and covariance are drawn from this one.
    pub fn predictive(&self) -> Result<MultivariateT> {
        self.student(1.0 + self.weight.recip())
    }

    fn student(&self, spread: f64) -> Result<MultivariateT> {
        let degrees = self.covariance.degrees() - (self.dim() - 1) as f64;
        let factor = self.covariance.factor().scaled((spread / degrees).sqrt());
        MultivariateT::from_factor(degrees, self.location.clone(), factor)
    }

    /// The log density; `-inf` unless the covariance is positive definite.
    pub fn ln_density(&self, mean: &[f64], covariance: ArrayView2<f64>) -> Result<f64> {
        checks::point(mean, self.dim())?;
        let Some(factor) = factor_of(covariance, self.dim())? else {
            return Ok(f64::NEG_INFINITY);
        };
        let spread = factor.scaled(self.weight.sqrt().recip());
        let of_mean =
            MultivariateNormal::unchecked(self.location.clone(), spread).ln_density(mean)?;
        Ok(self.covariance.ln_density_at(&factor) + of_mean)
    }

    /// The most probable mean and covariance.
    pub fn mode(&self) -> MultivariateNormal {
        let divisor = self.covariance.degrees() + (self.dim() + 2) as f64;
        let factor = self.covariance.factor().scaled(divisor.sqrt().recip());
        MultivariateNormal::unchecked(self.location.clone(), factor)
    }

    /// The entropy in nats.
    pub fn entropy(&self) -> f64 {
        let per_element = LN_SQRT_2PI + 0.5 * (1.0 - self.weight.ln());
        self.covariance.entropy()
            + 0.5 * self.covariance.mean_ln_determinant()
            + self.dim() as f64 * per_element
    }
}

/// A draw is a mean and a covariance, in the form of the normal distribution that has them.
impl Distribution<MultivariateNormal> for NormalInverseWishart {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> MultivariateNormal {
        let factor = self.covariance.draw_factor(rng);
        let mean = scattered(&self.location, &factor, self.weight.sqrt().recip(), rng);
        MultivariateNormal::unchecked(mean, factor)
    }
}

divergence!(NormalInverseWishart, |p, q| {
    if p.dim() != q.dim() {
        return f64::INFINITY;
    }
    let distance = p.covariance.factor().squared_distance(&p.location, &q.location);
    let of_means = p.dim() as f64 * special::exp_excess(special::ln_ratio(q.weight, p.weight))
        + q.weight * p.covariance.degrees() * distance;
    p.covariance.kl_divergence(&q.covariance) + 0.5 * of_means
});
