//! Probabilities of intervals and expectations, for any distribution.

use std::f64::consts::PI;

use posterity_math::Real;
use posterity_math::quadrature::integrate;
use posterity_math::special::Side::{Lower, Upper};
use posterity_math::special::{Tail, ln_1m_exp};

use crate::Univariate;

/// Past this many counts, the steps of a CDF are small enough to treat as smooth.
const MOST_SUMMED: f64 = 2e6;

/// The whole numbers from `first` to `last`, if they are few enough to visit.
pub(crate) fn counts(first: f64, last: f64) -> Option<impl Iterator<Item = f64>> {
    let few = last - first < MOST_SUMMED && last < crate::family::WHOLE_FROM;
    few.then(|| (0..(last - first + 1.0) as u32).map(move |i| first + f64::from(i)))
}

/// The log probability above `lower` and up to `upper`, each given with its tail.
pub(crate) fn ln_between(
    distribution: &(impl Univariate + ?Sized),
    (lower, at_lower): (f64, Tail),
    (upper, at_upper): (f64, Tail),
) -> f64 {
    if lower >= upper {
        return f64::NEG_INFINITY;
    }
    let (outer, inner) = if at_upper.smaller() == Lower {
        (at_upper.ln(Lower), at_lower.ln(Lower))
    } else {
        (at_lower.ln(Upper), at_upper.ln(Upper))
    };
    if outer == f64::NEG_INFINITY {
        return outer;
    }
    let difference = outer + ln_1m_exp((inner - outer).clamp(f64::NEG_INFINITY, 0.0));
    let bounds = distribution.bounds();
    if outer - inner > 0.01 || (outer - inner).is_nan() {
        return difference;
    }
    // The two tails would cancel, so add up what lies between them.
    let relative = |x: f64| (distribution.ln_density(x) - outer).exp();
    let share = if bounds.integer {
        counts(lower.floor() + 1.0, upper.floor()).map_or(f64::NAN, |all| all.map(relative).sum())
    } else {
        integrate(relative, &[lower, upper])
    };
    if share.is_finite() { outer + share.ln() } else { difference }
}

pub(crate) fn expectation(
    distribution: &(impl Univariate + ?Sized),
    function: &dyn Fn(f64) -> f64,
) -> f64 {
    let bounds = distribution.bounds();
    if bounds.integer {
        let [first, last] = [Lower, Upper].map(|side| distribution.invert(Tail::new(side, 1e-40)));
        let first = (first - 1.0).max(bounds.lowest());
        if let Some(counts) = counts(first, (last + 1.0).min(bounds.highest())) {
            let masses = counts.map(|x| (x, distribution.density(x)));
            return masses.filter(|&(_, mass)| mass > 0.0).map(|(x, p)| p * function(x)).sum();
        }
    }
    // Integrating over the probability needs no scale, and a doubly exponential substitution tames
    // whatever the function does in the tails.
    let integrand = |t: f64| {
        let beyond = (-PI * t.abs().sinh()).sigmoid();
        let value = function(distribution.invert(Tail::new(crate::Side::of(t), beyond)));
        // A far quantile may round to a bound or overflow, where the function need not be finite.
        let negligible = !value.is_finite() && beyond < 1e-6;
        if negligible { 0.0 } else { value * beyond * (1.0 - beyond) * PI * t.cosh() }
    };
    integrate(integrand, &[-6.0, -3.0, -1.0, 1.0, 3.0, 6.0])
}
