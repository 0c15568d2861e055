//! Poisson and binomial masses arranged so that no large terms cancel (Loader, "Fast and accurate
//! computation of binomial probabilities", 2000). Counts need not be whole, so gamma and beta
//! densities follow from them.

use super::{ASYMPTOTIC_FROM, LN_SQRT_2PI, ln_1p_minus, ln_factorial, ln_ratio, stirling_series};
use crate::Real;

/// `ln Γ(x + 1) - x ln x + x`, which is zero at zero and grows like `ln √(2πx)`.
pub fn stirling_remainder(x: f64) -> f64 {
    if x < ASYMPTOTIC_FROM {
        ln_factorial(x) - x.times_ln(x) + x
    } else {
        0.5 * x.ln() + LN_SQRT_2PI + stirling_series(x)
    }
}

/// `count ln(count / mean) + mean - count`: the divergence of one Poisson from another.
pub fn deviance(count: f64, mean: f64) -> f64 {
    deviance_with(count, mean, mean - count)
}

/// `excess` is `mean - count`, which the caller may know better than a subtraction would.
fn deviance_with(count: f64, mean: f64, excess: f64) -> f64 {
    if count == 0.0 || mean == f64::INFINITY {
        mean
    } else if excess.abs() < 0.5 * count {
        -count * ln_1p_minus(excess / count)
    } else {
        count * ln_ratio(count, mean) + excess
    }
}

/// `ln(mean^count e^-mean / count!)`.
pub fn ln_poisson_mass(count: f64, mean: f64) -> f64 {
    -deviance(count, mean) - stirling_remainder(count)
}

/// The log probability of these counts when a success has probability `p` and a failure `q`.
pub fn ln_binomial_mass(successes: f64, failures: f64, p: f64, q: f64) -> f64 {
    let trials = successes + failures;
    let excess = failures.mul_add(p, -successes * q);
    (stirling_remainder(trials) - stirling_remainder(successes) - stirling_remainder(failures))
        - deviance_with(successes, trials * p, excess)
        - deviance_with(failures, trials * q, -excess)
}

/// `ln(x^a y^b / B(a, b))`, where `y` is `1 - x`.
pub fn ln_beta_kernel(a: f64, b: f64, x: f64, y: f64) -> f64 {
    ln_binomial_mass(a, b, x, y) + (a.min(b) * (a.max(b) / (a + b))).ln()
}

/// The log density of the logit of a beta variate with shapes `a` and `b`.
pub fn ln_beta_logit_density(a: f64, b: f64, logit: f64) -> f64 {
    if logit.abs() < 600.0 {
        return ln_beta_kernel(a, b, logit.sigmoid(), (-logit).sigmoid());
    }
    (a * logit).min(-b * logit) - super::ln_beta(a, b)
}
