//! A family's formula on one value and on a slice.

use posterity_math::simd::{LANES, Lanes, Simd};
use posterity_math::{Real, vectorize};

use crate::Univariate;
use crate::family::WHOLE_FROM;
use crate::formula::Formula;

#[inline(always)]
pub(crate) fn one<const N: usize, const K: usize, F>(member: &F, terms: [f64; K], x: f64) -> f64
where
    F: Formula<N, K> + Univariate,
{
    let value = F::join(terms, x);
    if member.bounds().contains(x) && value.abs() <= f64::MAX { value } else { unusual(member, x) }
}

#[cold]
#[inline(never)]
fn unusual<const N: usize, const K: usize, F>(member: &F, x: f64) -> f64
where
    F: Formula<N, K> + Univariate,
{
    if member.bounds().contains(x) {
        member.careful(x)
    } else if x.is_nan() {
        x
    } else {
        f64::NEG_INFINITY
    }
}

pub(crate) fn many<const N: usize, const K: usize, F>(
    member: &F,
    terms: [f64; K],
    values: &[f64],
    output: &mut [f64],
) where
    F: Formula<N, K> + Univariate,
{
    assert_eq!(values.len(), output.len(), "one output for each value");
    if member.bounds().integer
        && let Some(counts) = covering_counts(values)
    {
        // Counts repeat, so each is worked out once.
        let mut table = vec![0.0; counts.len()];
        by_packs(member, terms, &counts, &mut table);
        let shift = WHOLE_FROM - counts[0];
        for (&x, result) in values.iter().zip(output) {
            let index = (x + shift).to_bits() as u32 as usize;
            *result = match (counts.get(index), table.get(index)) {
                (Some(&count), Some(&value)) if count == x => value,
                _ => rare(member, x),
            };
        }
    } else {
        by_packs(member, terms, values, output);
    }
}

#[cold]
#[inline(never)]
fn rare(member: &impl Univariate, x: f64) -> f64 {
    member.ln_density(x)
}

/// A run of whole numbers that should cover nearly all of `values`, judged from a sample, if
/// it is much shorter than they are.
fn covering_counts(values: &[f64]) -> Option<Vec<f64>> {
    const SAMPLE: usize = 32;
    let sample = values.iter().step_by(values.get(2 * SAMPLE).and(Some(values.len() / SAMPLE))?);
    let (low, high) = sample.fold((f64::MAX, 0.0), |(low, high), &x| (x.min(low), x.max(high)));
    let margin = 0.5 * (high - low) + 2.0;
    let first = (low - margin).max(0.0).floor();
    let length = high + margin - first;
    (length >= 1.0 && length < 0.5 * values.len() as f64 && high < WHOLE_FROM)
        .then(|| (0..(length as u32).next_multiple_of(8)).map(|i| first + f64::from(i)).collect())
}

fn by_packs<const N: usize, const K: usize, F>(
    member: &F,
    terms: [f64; K],
    values: &[f64],
    output: &mut [f64],
) where
    F: Formula<N, K> + Univariate,
{
    let ((packs, rest), (output_packs, output_rest)) =
        (values.as_chunks::<LANES>(), output.as_chunks_mut::<LANES>());
    vectorize!(simd => whole_packs(simd, member, terms, packs, output_packs));
    for (&x, result) in rest.iter().zip(output_rest) {
        *result = member.ln_density(x);
    }
}

#[inline(always)]
fn whole_packs<S: Simd, const N: usize, const K: usize, F>(
    simd: S,
    member: &F,
    terms: [f64; K],
    packs: &[[f64; LANES]],
    output: &mut [[f64; LANES]],
) where
    F: Formula<N, K> + Univariate,
{
    let bounds = member.bounds();
    let mut spread = [Lanes::splat(simd, 0.0); K];
    for k in 0..K {
        spread[k] = Lanes::splat(simd, terms[k]);
    }
    for (pack, result) in packs.iter().zip(output) {
        let x = Lanes::new(simd, *pack);
        let value = F::join(spread, x);
        let bounded = bounds.lower.is_some() || bounds.upper.is_some();
        let usual = value.abs().all_within(0.0, f64::MAX)
            && (!bounded || x.all_within(bounds.lowest(), bounds.highest()))
            && (!bounds.integer || (x + WHOLE_FROM - WHOLE_FROM - x).all_within(0.0, 0.0));
        if usual {
            *result = value.pack();
        } else {
            for lane in 0..LANES {
                result[lane] = rare(member, pack[lane]);
            }
        }
    }
}
