//! The logarithm of one number. Inlined, it is faster than a call to the system's.

use std::f64::consts::LN_2;

/// The leading bits of a mantissa that choose its nearest knot.
const BITS: u32 = 9;
const KNOTS: usize = 1 << BITS;
/// The first knot. The last is just below twice that, so numbers near one have no exponent.
const FIRST: u64 = 0.75f64.to_bits();
const SHIFT: u32 = 52 - BITS;

/// The reciprocal and the logarithm of each knot.
static TABLE: [[f64; 2]; KNOTS] = {
    let (mut table, mut k) = ([[0.0; 2]; KNOTS], 0);
    while k < KNOTS {
        let knot = f64::from_bits(FIRST + ((k as u64) << SHIFT));
        // ln x = 2 artanh((x - 1) / (x + 1))
        let (s, mut series, mut power) = ((knot - 1.0) / (knot + 1.0), 0.0, 31.0);
        while power > 1.0 {
            (series, power) = ((series + 1.0 / power) * s * s, power - 2.0);
        }
        table[k] = [1.0 / knot, 2.0 * (s + s * series)];
        k += 1;
    }
    table
};

/// `ln x`, to three units in the last place.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    let bits = x.to_bits();
    // Zero, subnormal, negative, infinite or NaN.
    if bits.wrapping_sub(f64::MIN_POSITIVE.to_bits())
        >= f64::INFINITY.to_bits() - f64::MIN_POSITIVE.to_bits()
    {
        return unusual(x);
    }
    let steps = (bits.wrapping_sub(FIRST - (1 << (SHIFT - 1))) as i64) >> SHIFT;
    let (exponent, k) = (steps >> BITS, steps as usize % KNOTS);
    let mantissa = f64::from_bits(bits.wrapping_sub((exponent as u64) << 52));
    let [reciprocal, ln_knot] = TABLE[k];
    let r = (mantissa - f64::from_bits(FIRST + ((k as u64) << SHIFT))) * reciprocal;
    let square = r * r;
    let rest = square * (r * (1.0 / 3.0) - 0.5) + (square * square) * (r * 0.2 - 0.25);
    (exponent as f64 * LN_2 + ln_knot) + (r + rest)
}

#[cold]
#[inline(never)]
fn unusual(x: f64) -> f64 {
    x.ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_system_everywhere() {
        let near_one = (0..400_000).map(|i| 0.5 + 4.000_001e-6 * f64::from(i));
        let nearer = (1..60).flat_map(|i| [1.0 + 0.53f64.powi(i), 1.0 - 0.53f64.powi(i)]);
        let all = (0..100_000u64).map(|i| f64::from_bits(i.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        let edges = [0.0, -0.0, 5e-324, f64::MIN_POSITIVE, 1.0, f64::MAX, f64::INFINITY];
        for x in near_one.chain(nearer).chain(all).chain(edges) {
            let (found, exact) = (ln(x), x.ln());
            let is_same = found == exact || found.is_nan() && exact.is_nan();
            assert!(
                is_same || found.to_bits().abs_diff(exact.to_bits()) <= 3,
                "ln {x} is not {found}"
            );
        }
    }
}
