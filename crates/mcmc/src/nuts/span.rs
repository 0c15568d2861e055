use std::mem;

use posterity_math::Real;
use posterity_math::simd::{Buffer, Lanes, Simd};

/// What the U-turn criterion needs of a stretch of orbit: the momenta at its ends, in the order
/// they were reached, and the sum of all its momenta.
#[derive(Debug)]
pub(super) struct Span {
    first: Buffer,
    last: Buffer,
    sum: Buffer,
}

impl Span {
    pub fn zeros(dim: usize) -> Box<Self> {
        Box::new(Self {
            first: Buffer::zeros(dim),
            last: Buffer::zeros(dim),
            sum: Buffer::zeros(dim),
        })
    }

    pub fn reverse(&mut self) {
        mem::swap(&mut self.first, &mut self.last);
    }

    /// Becomes the span of two neighbouring points, and tells whether it turns.
    #[inline(always)]
    pub fn pair_turns<S: Simd>(&mut self, simd: S, first: &Buffer, last: &Buffer) -> bool {
        let mut dots = [Lanes::splat(simd, 0.0); 2];
        let outputs =
            self.first.packs_mut().iter_mut().zip(self.last.packs_mut()).zip(self.sum.packs_mut());
        for (((own_first, own_last), own_sum), (first, last)) in
            outputs.zip(first.packs().iter().zip(last.packs()))
        {
            let (first, last) = (Lanes::new(simd, *first), Lanes::new(simd, *last));
            let sum = first + last;
            dots = [sum.times_plus(first, dots[0]), sum.times_plus(last, dots[1])];
            (*own_first, *own_last, *own_sum) = (first.pack(), last.pack(), sum.pack());
        }
        any_negative(dots)
    }

    /// Absorbs the span that came just before, and tells whether the whole turns, or either half
    /// with the nearest point of the other. Without those two checks, an orbit whose length is
    /// near a multiple of the period never stops.
    #[inline(always)]
    pub fn joined_turns<S: Simd>(&mut self, simd: S, earlier: &mut Self) -> bool {
        let sums = self.sum.packs_mut();
        let count = sums.len();
        let (first, last) = (&self.first.packs()[..count], &self.last.packs()[..count]);
        let (start, end) = (&earlier.first.packs()[..count], &earlier.last.packs()[..count]);
        let earlier_sums = &earlier.sum.packs()[..count];
        let mut dots = [Lanes::splat(simd, 0.0); 6];
        for i in 0..count {
            let (start, end) = (Lanes::new(simd, start[i]), Lanes::new(simd, end[i]));
            let (first, last) = (Lanes::new(simd, first[i]), Lanes::new(simd, last[i]));
            let (before, after) = (Lanes::new(simd, earlier_sums[i]), Lanes::new(simd, sums[i]));
            let (whole, left, right) = (before + after, before + first, end + after);
            dots = [
                whole.times_plus(start, dots[0]),
                whole.times_plus(last, dots[1]),
                left.times_plus(start, dots[2]),
                left.times_plus(first, dots[3]),
                right.times_plus(end, dots[4]),
                right.times_plus(last, dots[5]),
            ];
            sums[i] = whole.pack();
        }
        mem::swap(&mut self.first, &mut earlier.first);
        any_negative(dots)
    }
}

#[inline(always)]
fn any_negative<S: Simd, const N: usize>(dots: [Lanes<S>; N]) -> bool {
    let mut negative = false;
    for dot in dots {
        negative |= dot.sum() <= 0.0;
    }
    negative
}
