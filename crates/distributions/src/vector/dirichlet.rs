use ndarray::Array2;
use posterity_core::Result;
use posterity_math::Real;
use posterity_math::special::{digamma, ln_gamma, ln_poisson_mass};
use rand::Rng;
use rand::distr::Distribution;
use serde::Serialize;

use crate::formula::{LARGE, divergence, load_through_new};
use crate::{Beta, Domain, Gamma, Multivariate, Univariate, checks, variates};

/// The distribution of shares that add up to one, with density proportional to
/// `Π x[k]^(concentrations[k] - 1)`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Dirichlet {
    concentrations: Vec<f64>,
    #[serde(skip)]
    total: f64,
    #[serde(skip)]
    ln_constant: f64,
}

load_through_new!(Dirichlet { concentrations: Vec<f64> });

impl Dirichlet {
    /// From positive concentrations.
    pub fn new(concentrations: impl Into<Vec<f64>>) -> Result<Self> {
        let concentrations = concentrations.into();
        checks::each(&concentrations, Domain::Positive, "concentrations")?;
        let dirichlet = Self::unchecked(concentrations);
        Domain::Positive.check(dirichlet.total, || "the sum of the concentrations".into())?;
        Ok(dirichlet)
    }

    pub(crate) fn unchecked(concentrations: Vec<f64>) -> Self {
        let total: f64 = concentrations.iter().sum();
        let of_parts: f64 = concentrations.iter().map(|&alpha| ln_gamma(alpha)).sum();
        Self { concentrations, total, ln_constant: ln_gamma(total) - of_parts }
    }

    /// The concentration of each share.
    pub fn concentrations(&self) -> &[f64] {
        &self.concentrations
    }

    /// The sum of the concentrations.
    pub fn total(&self) -> f64 {
        self.total
    }

    /// The mean.
    pub fn mean(&self) -> Vec<f64> {
        self.concentrations.iter().map(|alpha| alpha / self.total).collect()
    }

    /// The covariance.
    pub fn covariance(&self) -> Array2<f64> {
        super::share_covariance(&self.mean(), (self.total + 1.0).recip())
    }

    /// The mode, if the density is bounded and not flat.
    pub fn mode(&self) -> Option<Vec<f64>> {
        let excess: f64 = self.concentrations.iter().map(|alpha| alpha - 1.0).sum();
        (excess > 0.0 && self.concentrations.iter().all(|&alpha| alpha >= 1.0))
            .then(|| self.concentrations.iter().map(|alpha| (alpha - 1.0) / excess).collect())
    }

    /// The distribution of each share, when there are two or more.
    pub fn marginals(&self) -> Result<Vec<Beta>> {
        let mut after = vec![0.0; self.dim()];
        (1..self.dim()).rev().for_each(|k| after[k - 1] = after[k] + self.concentrations[k]);
        let mut before = 0.0;
        let marginal = |(&alpha, after): (&f64, f64)| {
            let others = before + after;
            before += alpha;
            Beta::new(alpha, others)
        };
        self.concentrations.iter().zip(after).map(marginal).collect()
    }

    /// The entropy in nats.
    pub fn entropy(&self) -> f64 {
        let of_gamma = |shape: f64| Gamma::unchecked(shape, 1.0).entropy();
        self.concentrations.iter().map(|&alpha| of_gamma(alpha)).sum::<f64>()
            - of_gamma(self.total)
            - (self.dim() - 1) as f64 * digamma(self.total)
    }
}

impl Multivariate for Dirichlet {
    fn dim(&self) -> usize {
        self.concentrations.len()
    }

    fn ln_density(&self, x: &[f64]) -> Result<f64> {
        checks::point(x, self.dim())?;
        let pairs = || self.concentrations.iter().copied().zip(x.iter().copied());
        let impossible = |(alpha, share): (f64, f64)| share < 0.0 || share == 0.0 && alpha > 1.0;
        if pairs().any(impossible) || !checks::is_one(x.iter().sum()) {
            return Ok(f64::NEG_INFINITY);
        }
        if self.total <= LARGE || x.contains(&0.0) {
            let kernel: f64 = pairs().map(|(alpha, share)| (alpha - 1.0).times_ln(share)).sum();
            return Ok(kernel + self.ln_constant);
        }
        // Independent gamma variates given their sum, in the form that does not cancel.
        let part = |(alpha, share): (f64, f64)| {
            ln_poisson_mass(alpha, self.total * share) + (alpha.ln() - share.ln())
        };
        Ok(pairs().map(part).sum::<f64>() - part((self.total, 1.0)))
    }
}

impl Distribution<Vec<f64>> for Dirichlet {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Vec<f64> {
        let alphas = self.concentrations.iter();
        let mut shares: Vec<f64> = if alphas.clone().all(|&alpha| alpha >= 1.0) {
            alphas.map(|&alpha| variates::gamma(alpha, rng)).collect()
        } else {
            let logs: Vec<f64> = alphas.map(|&alpha| variates::ln_gamma(alpha, rng)).collect();
            let largest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            logs.into_iter().map(|ln| (ln - largest).exp()).collect()
        };
        let sum: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= sum);
        shares
    }
}

// The shares of independent gamma variates are independent of their sum.
divergence!(Dirichlet, |p, q| {
    if p.dim() != q.dim() {
        return f64::INFINITY;
    }
    let of_gammas =
        |a: f64, b: f64| Gamma::unchecked(a, p.total).kl_divergence(&Gamma::unchecked(b, q.total));
    let pairs = p.concentrations.iter().zip(&q.concentrations);
    (pairs.map(|(&a, &b)| of_gammas(a, b)).sum::<f64>() - of_gammas(p.total, q.total)).max(0.0)
});
