//! Standard variates, right for every valid parameter.

use posterity_math::Real;
use rand::distr::Open01;
use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};

/// Above this, rand_distr's rejection tests for counts start to lose digits.
const HUGE_COUNT: f64 = 1e9;

/// Strictly between zero and one.
#[inline]
pub(crate) fn uniform<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    rng.sample(Open01)
}

#[inline]
pub(crate) fn normal<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    rng.sample(StandardNormal)
}

#[inline]
pub(crate) fn exponential<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    rng.sample(Exp1)
}

#[inline]
pub(crate) fn gamma<R: Rng + ?Sized>(shape: f64, rng: &mut R) -> f64 {
    // Only a shape that has underflowed to zero is refused.
    rand_distr::Gamma::new(shape, 1.0).map_or(0.0, |gamma| rng.sample(gamma))
}

/// The log of a gamma variate, which at a tiny shape would itself underflow.
pub(crate) fn ln_gamma<R: Rng + ?Sized>(shape: f64, rng: &mut R) -> f64 {
    if shape >= 1.0 {
        return gamma(shape, rng).ln();
    }
    (gamma(shape + 1.0, rng).ln() - exponential(rng) / shape).max(f64::MIN)
}

pub(crate) fn beta<R: Rng + ?Sized>(alpha: f64, beta: f64, rng: &mut R) -> f64 {
    if alpha.min(beta) >= 1.0 {
        return (1.0 + gamma(beta, rng) / gamma(alpha, rng)).recip();
    }
    (ln_gamma(alpha, rng) - ln_gamma(beta, rng)).sigmoid()
}

/// The factor `√(degrees / χ²)` that turns normal variates into Student's.
pub(crate) fn student_factor<R: Rng + ?Sized>(degrees: f64, rng: &mut R) -> f64 {
    let shape = 0.5 * degrees;
    if shape >= 1.0 {
        return (shape / gamma(shape, rng)).sqrt();
    }
    (0.5 * (shape.ln() - ln_gamma(shape, rng))).exp()
}

pub(crate) fn poisson<R: Rng + ?Sized>(rate: f64, rng: &mut R) -> f64 {
    if rate < HUGE_COUNT {
        // Only a rate of zero is refused.
        return rand_distr::Poisson::new(rate).map_or(0.0, |poisson| rng.sample(poisson));
    }
    // Cornish and Fisher's expansion, whose error in the CDF is of order 1 / rate.
    let z = normal(rng);
    (rate + (rate.min(f64::MAX).sqrt() * z + (z * z - 1.0) / 6.0)).round()
}

pub(crate) fn binomial<R: Rng + ?Sized>(mut trials: f64, mut p: f64, rng: &mut R) -> f64 {
    let mut successes = 0.0;
    // The median of the trials' uniform variates is beta, and settles half of them at once.
    while trials > HUGE_COUNT {
        let rank = (0.5 * trials).ceil();
        let median = beta(rank, trials - rank + 1.0, rng);
        if median <= p {
            successes += rank;
            (trials, p) = (trials - rank, (p - median) / (1.0 - median));
        } else {
            (trials, p) = (rank - 1.0, p / median);
        }
    }
    let rest = rand_distr::Binomial::new(trials as u64, p);
    successes + rest.map_or(f64::NAN, |binomial| rng.sample(binomial) as f64)
}

/// Turns probabilities into counts, a binomial at a time.
pub(crate) fn multinomial<R: Rng + ?Sized>(
    mut trials: f64,
    mut cells: Vec<f64>,
    rng: &mut R,
) -> Vec<f64> {
    let mut from_here = 0.0;
    for cell in cells.iter_mut().rev().filter(|cell| **cell > 0.0) {
        from_here += *cell;
        *cell /= from_here;
    }
    for cell in &mut cells {
        *cell = binomial(trials, *cell, rng);
        trials -= *cell;
    }
    cells
}
