//! Quantiles of distributions that have no closed form for them.

use posterity_math::special::{Side, Tail};

use crate::Univariate;

/// The smallest value whose CDF reaches that of `target`, sought from `guess`.
pub(crate) fn search(distribution: &(impl Univariate + ?Sized), target: Tail, guess: f64) -> f64 {
    if distribution.bounds().integer {
        search_counts(distribution, target, guess)
    } else {
        search_reals(distribution, target, guess)
    }
}

/// Halfway in the order of `f64` values, so that 64 halvings close any bracket.
fn halfway(low: f64, high: f64) -> f64 {
    let ordered = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let middle = ordered(low.to_bits() as i64).midpoint(ordered(high.to_bits() as i64));
    f64::from_bits(ordered(middle) as u64)
}

/// Newton's method on the log of the smaller tail, inside a bracket.
fn search_reals(distribution: &(impl Univariate + ?Sized), target: Tail, guess: f64) -> f64 {
    const NEWTON_STEPS: usize = 60;
    let (bounds, side) = (distribution.bounds(), target.smaller());
    let (mut low, mut high) = (bounds.lowest(), bounds.highest());
    let edge = if side == Side::Lower { low } else { high };
    let ln_target = target.ln(side);
    let (mut next, mut last_miss) = (guess, f64::INFINITY);
    for step in 0.. {
        let x = if low < next && next < high { next } else { halfway(low, high) };
        if x <= low || x >= high {
            break;
        }
        let ln_tail = distribution.tail(x).ln(side);
        let miss = ln_tail - ln_target;
        *(if miss * side.sign() > 0.0 { &mut low } else { &mut high }) = x;
        let change = side.sign() * miss * (ln_tail - distribution.ln_density(x)).exp();
        // Near a bound a tail is a power of the distance, which is linear in logarithms.
        let ratio = change / (x - edge);
        next = if !edge.is_finite() {
            x + change
        } else if ratio.abs() < 0.5 {
            x + (x - edge) * ratio.exp_m1()
        } else {
            edge + (x - edge) * ratio.exp()
        };
        let settled = miss.abs() < 1e-10 || next == x && miss.abs() < 1.0;
        if settled && (low..=high).contains(&next) {
            return next;
        }
        if step >= NEWTON_STEPS || miss.abs() > 0.7 * last_miss {
            next = f64::NAN;
        }
        last_miss = miss.abs();
    }
    if low == f64::NEG_INFINITY { low } else { high }
}

/// Steps out from the guess by doubling, then bisects.
fn search_counts(distribution: &(impl Univariate + ?Sized), target: Tail, guess: f64) -> f64 {
    // Comparing in the caller's own terms makes `quantile(cdf(k))` exactly `k`.
    let side = target.side();
    let goal = target.probability(side);
    let reaches = |x: f64| {
        let tail = distribution.tail(x);
        let plain = goal > f64::MIN_POSITIVE && goal < 1.0;
        let excess =
            if plain { tail.probability(side) - goal } else { tail.ln(side) - target.ln(side) };
        excess * side.sign() <= 0.0
    };
    let start = guess.round().clamp(f64::MIN, f64::MAX);
    let start_reaches = reaches(start);
    let first_step = (start.abs() * f64::EPSILON).max(1.0).round();
    let (mut near, mut step) = (start, if start_reaches { -first_step } else { first_step });
    while (start + step).is_finite() && reaches(start + step) == start_reaches {
        (near, step) = (start + step, 2.0 * step);
    }
    let (mut low, mut high) = (near.min(start + step), near.max(start + step));
    loop {
        let middle = low.midpoint(high).floor();
        if !(low < middle && middle < high) {
            return high;
        }
        *(if reaches(middle) { &mut high } else { &mut low }) = middle;
    }
}
