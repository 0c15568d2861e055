//! Learning one positive number of a prior, whose hyperprior is log-normal.

use super::*;

/// The sd of the number's logarithm under the hyperprior.
const SPREAD: f64 = 2.0;
const STEP_SIZES: [f64; 6] = [3.0, 1.0, 0.3, 3.0, 1.0, 0.3];

/// Implements [`LearnPrior`], given how to read the number and how to multiply it.
macro_rules! learn_scale {
    (
        $(#[$doc:meta])* $name:ident, $label:literal,
        |$family:ident| $scale:expr,
        |$centre:ident, $factor:ident| $scaled:expr
    ) => {
        $(#[$doc])*
        /// The hyperprior is log-normal, with an sd of 2 in the logarithm.
        impl LearnPrior for $name {
            fn hyperparameters(&self) -> Result<Vec<(&'static str, f64)>> {
                let $family = self;
                Ok(vec![($label, $scale)])
            }

            fn next_prior(
                &self,
                $centre: &Self,
                clusters: &[Self::Stats],
                rng: &mut ChainRng,
            ) -> Result<Self> {
                let factor = self.hyperparameters()?[0].1 / $centre.hyperparameters()?[0].1;
                learning::walk(factor.ln(), |$factor| $scaled, clusters, rng)
            }
        }
    };
}
pub(super) use learn_scale;

/// Metropolis steps on the log of the factor by which `scaled` multiplies the number.
pub(super) fn walk<F: Conjugate>(
    mut at: f64,
    scaled: impl Fn(f64) -> Result<F>,
    clusters: &[F::Stats],
    rng: &mut ChainRng,
) -> Result<F> {
    let normal = d::Normal::new(0.0, 1.0)?;
    if clusters.is_empty() {
        return scaled((SPREAD * rng.sample(normal)).exp());
    }
    let ln_density = |at: f64| -> Result<f64> {
        let family = scaled(at.exp())?;
        let ln_marginals = clusters.iter().map(|stats| family.ln_marginal(stats));
        Ok(ln_marginals.sum::<Result<f64>>()? + normal.ln_density(at / SPREAD))
    };
    let mut here = ln_density(at)?;
    for size in STEP_SIZES {
        let proposal = at + size * rng.sample(normal);
        let there = ln_density(proposal)?;
        if rng.random::<f64>().ln() < there - here {
            (at, here) = (proposal, there);
        }
    }
    scaled(at.exp())
}
