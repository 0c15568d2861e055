use posterity_core::{BATCH, Error, Result};
use posterity_math::Real;
use posterity_math::simd::{Lanes, Pack, Simd};

/// In each lane, the option that `uniforms` picks when option `k` has the weight
/// `factors[k] × exp(scores[k])`. `factors` is used up.
#[inline(always)]
pub(super) fn choose<S: Simd>(
    simd: S,
    scores: &[Pack],
    factors: &mut [Pack],
    uniforms: Pack,
) -> Result<[usize; BATCH]> {
    // Below this a weight is as good as zero, and its exponential would be slow.
    const FAINT: f64 = -700.0;
    let (zero, never) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, f64::NEG_INFINITY));
    let mut highest = never;
    for (&score, &factor) in scores.iter().zip(&*factors) {
        let score = Lanes::new(simd, factor).if_positive(Lanes::new(simd, score), never);
        highest = (score - highest).if_positive(score, highest);
    }
    let mut total = zero;
    for (&score, running) in scores.iter().zip(&mut *factors) {
        let factor = Lanes::new(simd, *running);
        let relative = factor.if_positive(Lanes::new(simd, score) - highest, never);
        let is_faint = -relative + FAINT;
        total = is_faint
            .if_positive(zero, factor)
            .times_plus(is_faint.if_positive(zero, relative).exp(), total);
        *running = total.pack();
    }
    if !total.all_within(f64::MIN_POSITIVE, f64::MAX) {
        return Err(no_cluster());
    }
    let (mark, mut passed) = (total * Lanes::new(simd, uniforms), zero);
    for &running in &*factors {
        passed = (Lanes::new(simd, running) - mark).if_positive(passed, passed + 1.0);
    }
    Ok(passed.pack().map(|k| k as u32 as usize))
}

#[cold]
pub(super) fn no_cluster() -> Error {
    Error::Numerical("a row's density is zero in every cluster, or NaN in one".into())
}
