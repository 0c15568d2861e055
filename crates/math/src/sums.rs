//! Sums and summaries of slices, which assume no unit or origin.

use crate::simd::{LANES, Lanes};
use crate::{Real, vectorize};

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
    let of_packs = if packs.is_empty() { start } else { lanes.into_iter().fold(start, &combine) };
    rest.iter().map(|&value| term(value)).fold(of_packs, combine)
}

/// The inner product, as far as the shorter reaches.
#[inline]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    let length = left.len().min(right.len());
    let ((left, left_rest), (right, right_rest)) =
        (left[..length].as_chunks::<LANES>(), right[..length].as_chunks::<LANES>());
    let rest: f64 = left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum();
    if left.is_empty() {
        return rest;
    }
    let mut lanes = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        (0..LANES).for_each(|i| lanes[i] += left[i] * right[i]);
    }
    let [a, b, c, d, e, f, g, h] = lanes;
    ((a + e) + (c + g)) + ((b + f) + (d + h)) + rest
}

/// The Euclidean length, with no overflow or underflow on the way.
pub fn norm<'a>(values: impl IntoIterator<Item = &'a f64> + Copy) -> f64 {
    let largest = values.into_iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
    largest * values.into_iter().map(|value| (value / largest).square()).sum::<f64>().sqrt()
}

/// The mean of `term` over `values`.
#[inline]
pub fn mean_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    fold(values, 0.0, term, |a, b| a + b) / values.len() as f64
}

/// The mean, which is exact for equal values, and NaN for none.
pub fn mean(values: &[f64]) -> f64 {
    let first = values.first().copied().unwrap_or(f64::NAN);
    match first + mean_of(values, |value| value - first) {
        mean if mean.is_finite() || values.is_empty() => mean,
        _ => values.iter().map(|value| value / values.len() as f64).sum(),
    }
}

/// The variance with divisor `n - 1`, of values whose squares do not overflow.
pub fn variance(values: &[f64]) -> f64 {
    let (centre, count) = (mean(values), values.len() as f64);
    mean_of(values, |value| (value - centre).square()) * count / (count - 1.0)
}

/// The root of the mean squared distance from `centre`, with no overflow or underflow on the way.
pub fn root_mean_square(values: &[f64], centre: f64) -> f64 {
    let plain = mean_of(values, |value| (value - centre).square());
    if (1e-200..1e200).contains(&plain) {
        return plain.sqrt();
    }
    let (low, high) = range(values);
    let unit = (high - centre).max(centre - low).max(f64::MIN_POSITIVE);
    unit * mean_of(values, |value| ((value - centre) / unit).square()).sqrt()
}

/// The median; NaN for no values.
pub fn median(mut values: Vec<f64>) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let [below, above] = [last / 2, last.div_ceil(2)]
        .map(|place| *values.select_nth_unstable_by(place, f64::total_cmp).1);
    below.midpoint(above)
}

#[inline(always)]
fn largest(values: &[f64]) -> f64 {
    fold(values, f64::NEG_INFINITY, |x| x, |a, b| if b > a { b } else { a })
}

/// The least and the greatest of the values that are not NaN.
pub fn range(values: &[f64]) -> (f64, f64) {
    (fold(values, f64::INFINITY, |x| x, |a, b| if b < a { b } else { a }), largest(values))
}

/// Divides finite `values` by a power of two near the largest, and returns it. No bit is lost, and
/// afterwards no fourth power overflows or vanishes.
pub fn rescale(values: &mut [f64]) -> f64 {
    const EXPONENT: u64 = 0x7ff << 52;
    let (low, high) = range(values);
    let unit = f64::from_bits(high.max(-low).clamp(1e-300, 1e300).to_bits() & EXPONENT);
    let inverse = unit.recip();
    values.iter_mut().for_each(|value| *value *= inverse);
    unit
}

/// `ln Σ e^value`, without overflow; `-inf` for no values.
pub fn ln_sum_exp(values: &[f64]) -> f64 {
    let (packs, rest) = values.as_chunks();
    let (top, sum) = vectorize!(simd => {
        let top = largest(values);
        let tops = Lanes::splat(simd, top);
        let mut sum = Lanes::padded(simd, rest, top).gap(tops).exp().first(rest.len(), 0.0);
        for pack in packs {
            sum = sum + Lanes::new(simd, *pack).gap(tops).exp();
        }
        (top, sum.sum())
    });
    top + sum.ln()
}

/// The mean and standard deviation of a column, which take its unit and origin out of a model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// The mean.
    pub centre: f64,
    /// The root of the mean squared deviation: exactly zero for a constant column.
    pub spread: f64,
}

impl Scale {
    /// The scale of those `values` that are not NaN.
    pub fn of<'a>(values: impl IntoIterator<Item = &'a f64>) -> Self {
        let values: Vec<f64> = values.into_iter().copied().filter(|x| !x.is_nan()).collect();
        let centre = mean(&values);
        Self { centre, spread: root_mean_square(&values, centre) }
    }

    /// How many standard deviations `value` lies above the mean.
    pub fn standardise(&self, value: f64) -> f64 {
        (value - self.centre) / self.spread
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_follow_any_unit_and_origin() {
        let plain: Vec<f64> = (1..=41).map(f64::from).collect();
        for (unit, origin) in [(1.0, 0.0), (1e-300, 0.0), (4e306, 0.0), (1.0, 1e15)] {
            let values: Vec<f64> = plain.iter().map(|x| origin + unit * x).collect();
            let Scale { centre, spread } = Scale::of(values.iter().chain([&f64::NAN]));
            assert!(((centre - origin) / unit - 21.0).abs() < 1e-13, "{centre}");
            assert!((spread / unit - 140f64.sqrt()).abs() < 1e-13, "{spread}");
            assert_eq!(median(values), origin + unit * 21.0);
        }
        assert_eq!(Scale::of(&[0.1; 20]), Scale { centre: 0.1, spread: 0.0 });
        assert_eq!(median(vec![4.0, 1.0, 3.0, 2.0]), 2.5);
        assert!(mean(&[]).is_nan() && median(Vec::new()).is_nan());
    }

    #[test]
    fn an_inner_product_of_any_length_is_the_plain_sum() {
        let counts: Vec<f64> = (1..=40).map(f64::from).collect();
        for n in 0..=40 {
            assert_eq!(dot(&counts, &counts[..n]), (n * (n + 1) * (2 * n + 1) / 6) as f64);
        }
    }
}
