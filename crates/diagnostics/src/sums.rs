use posterity_math::simd::{LANES, Lanes};
use posterity_math::{Real, vectorize};

/// Folds `term` of each value by `combine`, in independent lanes that the compiler vectorises.
#[inline(always)]
fn fold(
    values: &[f64],
    start: f64,
    term: impl Fn(f64) -> f64,
    combine: impl Fn(f64, f64) -> f64,
) -> f64 {
    let (packs, rest) = values.as_chunks::<{ 2 * LANES }>();
    let mut lanes = [start; 2 * LANES];
    for pack in packs {
        for (lane, &value) in lanes.iter_mut().zip(pack) {
            *lane = combine(*lane, term(value));
        }
    }
    lanes.into_iter().chain(rest.iter().map(|&value| term(value))).fold(start, combine)
}

/// The mean of `term` over `values`.
#[inline(always)]
pub(crate) fn mean_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    fold(values, 0.0, term, |a, b| a + b) / values.len() as f64
}

/// The mean, which is exact for equal values.
pub(crate) fn mean(values: &[f64]) -> f64 {
    let first = values.first().copied().unwrap_or(f64::NAN);
    first + mean_of(values, |value| value - first)
}

/// The variance with divisor `n - 1`.
pub(crate) fn variance(values: &[f64]) -> f64 {
    let (centre, count) = (mean(values), values.len() as f64);
    mean_of(values, |value| (value - centre) * (value - centre)) * count / (count - 1.0)
}

/// The least and the greatest of values that are not NaN.
pub(crate) fn range(values: &[f64]) -> (f64, f64) {
    (
        fold(values, f64::INFINITY, |x| x, |a, b| if b < a { b } else { a }),
        fold(values, f64::NEG_INFINITY, |x| x, |a, b| if b > a { b } else { a }),
    )
}

/// Divides finite `values` by a power of two near the largest, and returns it. No bit is lost, and
/// afterwards no fourth power overflows or vanishes.
pub(crate) fn rescale(values: &mut [f64]) -> f64 {
    const EXPONENT: u64 = 0x7ff << 52;
    let (low, high) = range(values);
    let unit = f64::from_bits(high.max(-low).clamp(1e-300, 1e300).to_bits() & EXPONENT);
    let inverse = unit.recip();
    values.iter_mut().for_each(|value| *value *= inverse);
    unit
}

/// `ln Σ e^value` in vector registers, for values of which the largest is finite.
pub(crate) fn ln_sum_exp(values: &[f64]) -> f64 {
    let (packs, rest) = values.as_chunks();
    let sum = vectorize!(simd => {
        let top = fold(values, f64::NEG_INFINITY, |x| x, |a, b| if b > a { b } else { a });
        let mut sum = (Lanes::padded(simd, rest, top) - top).exp().first(rest.len(), 0.0);
        for pack in packs {
            sum = sum + (Lanes::new(simd, *pack) - top).exp();
        }
        (top, sum.sum())
    });
    sum.0 + sum.1.ln()
}
