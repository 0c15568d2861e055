//! The regularised incomplete gamma and beta functions, for shapes of any size.
//!
//! Each has three regimes. A shape below one sums a series for the logarithm of the lower tail, so
//! that an upper tail near zero stays accurate. Ordinary shapes use a series or continued fraction.
//! Those take about `√shape` terms near the mean, so huge shapes integrate the density instead.

use super::{
    Side, Tail, exp_excess, ln_1p_minus, ln_beta, ln_beta_kernel, ln_poisson_mass, ln_rising,
};
use crate::Real;
use crate::quadrature::integrate;

const HUGE_SHAPE: f64 = 1e4;
/// Far more than any series or fraction takes in its regime; one that ran out would give NaN.
const MOST_TERMS: u32 = 5000;

/// The sum of `term(1)`, `term(2)`, …, until they no longer change it.
#[inline]
fn series(mut term: impl FnMut(f64) -> f64) -> f64 {
    let mut sum = 0.0;
    for n in 1..MOST_TERMS {
        let next = term(f64::from(n));
        sum += next;
        if next.abs() <= 1e-17 * sum.abs() {
            return sum;
        }
    }
    f64::NAN
}

/// `first + a₁ / (b₁ + a₂ / (b₂ + …))` with `(aₙ, bₙ) = level(n)`, by Lentz's method.
#[inline]
fn continued_fraction(first: f64, level: impl Fn(f64) -> (f64, f64)) -> f64 {
    let not_zero = |x: f64| if x == 0.0 { 1e-150 } else { x };
    let mut value = not_zero(first);
    let (mut numerators, mut denominators) = (value, 0.0);
    for n in 1..MOST_TERMS {
        let (a, b) = level(f64::from(n));
        denominators = not_zero(b + a * denominators).recip();
        numerators = not_zero(b + a / numerators);
        value *= numerators * denominators;
        if (numerators * denominators - 1.0).abs() <= 2.0 * f64::EPSILON {
            return value;
        }
    }
    f64::NAN
}

/// The tail of a log-concave density that is `e^ln_density` at zero and
/// `e^(slope u - bend(u))` times that at `u`, where `bend(u)` is near `curvature u² / 2`.
fn integrated_tail(ln_density: f64, slope: f64, curvature: f64, bend: impl Fn(f64) -> f64) -> Tail {
    const FALL: f64 = 42.0;
    let side = Side::of(-slope);
    let half_slope = 0.5 * slope.abs();
    let reach = FALL / (half_slope + half_slope.hypot((0.5 * FALL).sqrt() * curvature.sqrt()));
    let end = side.sign() * reach;
    let area = integrate(|t| (slope * end * t - bend(end * t)).exp(), &[0.0, 0.4, 1.0]);
    Tail::from_ln(side, ln_density + (area * reach).ln())
}

/// How `x ≥ 0` divides the gamma distribution of shape `a` and rate one.
pub fn incomplete_gamma(a: f64, x: f64) -> Tail {
    if x == 0.0 || x == f64::INFINITY {
        return Tail::new(Side::of(x), 0.0);
    }
    let mut term = 1.0;
    if a < 1.0 && x < 2.0 {
        let sum = series(|n| {
            term *= -x / n;
            term / (a + n)
        });
        return Tail::from_ln(Side::Lower, a * x.ln() - ln_rising(1.0, a) + (a * sum).ln_1p());
    }
    let ln_mass = ln_poisson_mass(a, x);
    if a > HUGE_SHAPE {
        integrated_tail(ln_mass + a.ln(), a - x, x, |u| x * exp_excess(u))
    } else if x < a + 1.0 {
        let sum = series(|n| {
            term *= x / (a + n);
            term
        });
        Tail::from_ln(Side::Lower, ln_mass + sum.ln_1p())
    } else {
        let excess = x - a + 1.0;
        let fraction = continued_fraction(excess, |n| (n * (a - n), excess + 2.0 * n));
        Tail::from_ln(Side::Upper, ln_mass + a.ln() - fraction.ln())
    }
}

/// How `x` divides the beta distribution of shapes `a` and `b`. `y` is `1 - x`; the smaller of the
/// two must be accurate.
pub fn incomplete_beta(a: f64, b: f64, x: f64, y: f64) -> Tail {
    if x == 0.0 || y == 0.0 {
        return Tail::new(Side::of(x), 0.0);
    }
    if a.min(b) > HUGE_SHAPE {
        return if x <= y { huge_beta(a, b, x, y) } else { huge_beta(b, a, y, x).mirrored() };
    }
    if x * (b + 1.0) <= y * (a + 1.0) {
        lower_beta(a, b, x, y)
    } else {
        lower_beta(b, a, y, x).mirrored()
    }
}

/// [`incomplete_beta`] at the point with these log odds, which may be too near 0 or 1 to write.
pub fn incomplete_beta_logit(a: f64, b: f64, logit: f64) -> Tail {
    if logit.abs() < 700.0 {
        return incomplete_beta(a, b, logit.sigmoid(), (-logit).sigmoid());
    }
    let (near, far) = if logit < 0.0 { (a, b) } else { (b, a) };
    let ln_normaliser = if near < 1.0 {
        ln_rising(1.0, near) - ln_rising(far, near)
    } else {
        near.ln() + ln_beta(a, b)
    };
    Tail::from_ln(Side::of(logit), -near * logit.abs() - ln_normaliser)
}

/// For `x ≤ ½`. The variable of integration is the logit.
fn huge_beta(a: f64, b: f64, x: f64, y: f64) -> Tail {
    let total = a + b;
    let bend = |u: f64| total * (ln_1p_minus(x * u.exp_m1()) + x * exp_excess(u));
    integrated_tail(ln_beta_kernel(a, b, x, y), a.mul_add(y, -b * x), total * x * y, bend)
}

/// For an `x` that is below the mean, or nearly.
fn lower_beta(a: f64, b: f64, x: f64, y: f64) -> Tail {
    if a < 1.0 {
        let mut term = 1.0;
        let sum = series(|n| {
            term *= (n - b) * x / n;
            term / (a + n)
        });
        let ln_leading = a * x.ln() + ln_rising(b, a) - ln_rising(1.0, a);
        return Tail::from_ln(Side::Lower, ln_leading + (a * sum).ln_1p());
    }
    // The even part of the usual fraction. Written with the distance from the mean it does not
    // cancel when one shape is huge (DiDonato and Morris, ACM Algorithm 708, 1992).
    let distance = a.mul_add(y, -b * x) + 1.0;
    let fraction = continued_fraction(distance * (a / (a + 1.0)), |n| {
        let span = a + 2.0 * n - 1.0;
        let shared = n * ((b - n) * x);
        (
            shared * ((a + n - 1.0) / span) * ((a + b + n - 1.0) * x / span),
            n + shared / span + (a + n) / (span + 2.0) * (distance + n * (1.0 + y)),
        )
    });
    Tail::from_ln(Side::Lower, ln_beta_kernel(a, b, x, y) - fraction.ln())
}
