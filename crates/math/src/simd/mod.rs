//! Vector kernels, with the instruction set chosen at run time.
//!
//! Code enters through [`vectorize!`](crate::vectorize), which compiles its body once for each
//! instruction set. Everything that the body calls on [`Lanes`] must be `#[inline(always)]`,
//! closures included, or it falls back to slow calls.

mod buffer;
mod elementary;
mod lanes;
mod matrix;
mod random;
mod ziggurat;

pub use buffer::Buffer;
pub use elementary::for_each_weight;
pub use fearless_simd::Simd;
#[doc(hidden)]
pub use fearless_simd::{Level, dispatch};
pub use lanes::{LANES, Lanes, Pack};
pub use matrix::PackedMatrix;
pub use random::{LaneRng, mix};

use crate::Real;

/// Runs the body on the best instruction set of this processor, with its token bound to the name:
/// `vectorize!(simd => Lanes::splat(simd, 1.0).sum())`.
#[macro_export]
macro_rules! vectorize {
    ($simd:ident => $body:expr) => {
        $crate::simd::dispatch!($crate::simd::Level::new(), $simd => $body)
    };
}

/// Writes `function` of each of `input` to the same place of `output`, which is as long.
#[inline(always)]
pub fn map<S: Simd>(
    simd: S,
    input: &[f64],
    output: &mut [f64],
    function: impl Fn(Lanes<S>) -> Lanes<S>,
) {
    assert_eq!(input.len(), output.len());
    let (packs, tail) = input.as_chunks();
    let (output_packs, output_tail) = output.as_chunks_mut();
    for (pack, result) in packs.iter().zip(output_packs) {
        *result = function(Lanes::new(simd, *pack)).pack();
    }
    if !tail.is_empty() {
        let result = function(Lanes::padded(simd, tail, tail[0])).pack();
        output_tail.copy_from_slice(&result[..tail.len()]);
    }
}

/// The inner product of two runs of packs, lane by lane.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, left: &[Pack], right: &[Pack]) -> Lanes<S> {
    let mut sums = [Lanes::splat(simd, 0.0); 4];
    let ((left_groups, left_rest), (right_groups, right_rest)) =
        (left.as_chunks::<4>(), right[..left.len()].as_chunks::<4>());
    for (left, right) in left_groups.iter().zip(right_groups) {
        for k in 0..4 {
            sums[k] = Lanes::new(simd, left[k]).times_plus(Lanes::new(simd, right[k]), sums[k]);
        }
    }
    for (left, right) in left_rest.iter().zip(right_rest) {
        sums[0] = Lanes::new(simd, *left).times_plus(Lanes::new(simd, *right), sums[0]);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// Adds `factor` times `source` to `target`.
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, target: &mut [Pack], factor: f64, source: &[Pack]) {
    let factor = Lanes::splat(simd, factor);
    for (target, source) in target.iter_mut().zip(source) {
        *target = Lanes::new(simd, *source).times_plus(factor, Lanes::new(simd, *target)).pack();
    }
}
