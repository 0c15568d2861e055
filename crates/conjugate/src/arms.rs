//! A/B/n decisions by quadrature. On the logit scale every integrand here is log-concave, so even a
//! tiny probability or loss keeps its relative accuracy.

use posterity_core::{Error, Result, check};
use posterity_distributions::{Beta, Side, Univariate};
use posterity_math::Real;
use posterity_math::quadrature::ln_integrate_concave;
use posterity_math::special::{incomplete_beta_logit, ln_beta_logit_density};
use serde::Serialize;

/// The work grows with the square of the number of arms.
const MOST_ARMS: usize = 500;

/// What is known of one arm's rate of success.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Arm {
    /// The mean.
    pub mean: f64,
    /// The 5% quantile.
    pub q5: f64,
    /// The 95% quantile.
    pub q95: f64,
    /// The probability that no arm has a higher rate.
    pub probability_best: f64,
    /// The mean of the best rate less this one: what choosing this arm costs a trial.
    pub expected_loss: f64,
}

/// Compares from 2 to 500 arms, given the independent posteriors of their rates.
pub fn compare_arms(rates: &[Beta]) -> Result<Vec<Arm>> {
    check::count("the number of arms", rates.len(), 2..=MOST_ARMS)?;
    let ln_tail = |i: usize, logit, side| {
        incomplete_beta_logit(rates[i].alpha(), rates[i].beta(), logit).ln(side)
    };
    let integral = |near: usize, ln: &dyn Fn(f64) -> f64| {
        let [alpha, beta] = rates[near].parameters();
        ln_integrate_concave(ln, alpha.ln() - beta.ln(), (alpha.recip() + beta.recip()).sqrt())
            .exp()
    };
    let others = |i: usize| (0..rates.len()).filter(move |&j| j != i);
    let mean = |i: usize| rates[i].alpha() / (rates[i].alpha() + rates[i].beta());
    let leader = others(0).fold(0, |best, i| if mean(i) > mean(best) { i } else { best });
    // The leader loses at each rate that it is below and that some first other arm is above.
    let loss_to = |j: usize| {
        integral(j, &|logit| {
            let below = others(leader).take_while(|&k| k < j).chain([leader]);
            below.map(|k| ln_tail(k, logit, Side::Lower)).sum::<f64>()
                + ln_tail(j, logit, Side::Upper)
                + (logit - 2.0 * logit.softplus())
        })
    };
    let least_loss: f64 = others(leader).map(loss_to).sum();
    let arm = |(i, rate): (usize, &Beta)| {
        let best = integral(i, &|logit| {
            ln_beta_logit_density(rate.alpha(), rate.beta(), logit)
                + others(i).map(|j| ln_tail(j, logit, Side::Lower)).sum::<f64>()
        });
        let (q5, q95) = (rate.quantile(0.05)?, rate.upper_quantile(0.05)?);
        let expected_loss = least_loss + (mean(leader) - mean(i));
        Ok(Arm { mean: mean(i), q5, q95, probability_best: best.clamp(0.0, 1.0), expected_loss })
    };
    let arms = rates.iter().enumerate().map(arm).collect::<Result<Vec<_>>>()?;
    let total: f64 = arms.iter().map(|arm| arm.probability_best).sum();
    if (total - 1.0).abs() < 1e-6 && least_loss.is_finite() {
        return Ok(arms);
    }
    Err(Error::Numerical("the arms' shapes are too extreme to compare accurately".into()))
}
