//! Elementwise operations and reductions on one tile.

use std::cell::Cell;
use std::f64::consts::LN_2;

use posterity_math::Real;
use posterity_math::simd::{LANES, Lanes, Pack, Simd};

use super::{Layout, Operand, Reduction, TILE};
use crate::graph::{Binary, Unary};

/// The machine's memory, seen from one tile of a vector. Cells let results and arguments be
/// borrowed together.
pub(super) struct Tile<'a, S> {
    simd: S,
    memory: &'a [Cell<Pack>],
    first: usize,
    len: usize,
}

impl Operand {
    /// Where the tile that starts at element `first` lies.
    #[inline(always)]
    pub fn start(self, first: usize) -> usize {
        self.at as usize + if self.layout == Layout::Whole { first } else { 0 }
    }
}

/// An argument of an elementwise loop.
trait Argument<S: Simd>: Copy {
    fn get(self, simd: S, i: usize) -> Lanes<S>;
}

impl<S: Simd> Argument<S> for f64 {
    #[inline(always)]
    fn get(self, simd: S, _: usize) -> Lanes<S> {
        Lanes::splat(simd, self)
    }
}

impl<S: Simd> Argument<S> for &[Cell<Pack>] {
    #[inline(always)]
    fn get(self, simd: S, i: usize) -> Lanes<S> {
        Lanes::new(simd, self[i].get())
    }
}

/// Writes `body` to every pack of `out`, with a loop of its own for each mix of scalar and vector
/// arguments. Inside `body`, the arguments' names stand for their lanes.
macro_rules! map {
    ($tile:ident, $out:ident, [$($name:ident),*] => $body:expr) => {
        map!(@bind $tile, $out, [$($name),*] [$($name),*] $body)
    };
    (@bind $tile:ident, $out:ident, [$next:ident $(, $rest:ident)*] $all:tt $body:expr) => {
        if $next.layout == Layout::Scalar {
            let $next = $tile.scalar($next);
            map!(@bind $tile, $out, [$($rest),*] $all $body)
        } else {
            let $next = $tile.packs($next);
            map!(@bind $tile, $out, [$($rest),*] $all $body)
        }
    };
    (@bind $tile:ident, $out:ident, [] [$($name:ident),*] $body:expr) => {
        for (i, out) in $tile.packs($out).iter().enumerate() {
            $(let $name = Argument::get($name, $tile.simd, i);)*
            out.set($body.pack());
        }
    };
}

impl<'a, S: Simd> Tile<'a, S> {
    /// The tile that starts at element `first` of a vector of length `len`.
    #[inline(always)]
    pub fn new(simd: S, memory: &'a mut [f64], first: usize, len: u32) -> Self {
        let memory = Cell::from_mut(memory.as_chunks_mut().0).as_slice_of_cells();
        Self { simd, memory, first, len: (len as usize - first).min(TILE) }
    }

    #[inline(always)]
    fn packs(&self, operand: Operand) -> &'a [Cell<Pack>] {
        let start = operand.start(self.first) / LANES;
        &self.memory[start..start + self.len.div_ceil(LANES)]
    }

    #[inline(always)]
    fn scalar(&self, operand: Operand) -> f64 {
        self.memory[operand.at as usize / LANES].as_array_of_cells()[operand.at as usize % LANES]
            .get()
    }

    #[inline(always)]
    pub fn fill(&self, out: Operand, value: f64) {
        self.packs(out).iter().for_each(|out| out.set([value; LANES]));
    }

    #[inline(always)]
    pub fn unary(&self, op: Unary, [out, x]: [Operand; 2]) {
        let pairs = self.packs(out).iter().zip(self.packs(x));
        macro_rules! loops {
            (plain: $($plain:ident)*; tidy: $($tidy:ident)*) => {
                match op {
                    $(Unary::$plain => for (out, x) in pairs {
                        out.set(Unary::$plain.apply(Lanes::new(self.simd, x.get())).pack());
                    })*
                    // Padding is set to one, or it could send these down their slow paths.
                    $(Unary::$tidy => {
                        self.pad(x, 1.0);
                        for (out, x) in pairs {
                            out.set(Unary::$tidy.apply(Lanes::new(self.simd, x.get())).pack());
                        }
                    })*
                    _ => one_by_one(op, self.packs(out), self.packs(x), self.len),
                }
            };
        }
        loops!(plain: Abs Square Sqrt; tidy: Exp Ln Ln1p Decay LnGamma Digamma);
    }

    /// Sets the padding of a vector's last pack.
    #[inline(always)]
    pub fn pad(&self, x: Operand, padding: f64) {
        if let (Some(last), used @ 1..) = (self.packs(x).last(), self.len % LANES) {
            last.set(Lanes::new(self.simd, last.get()).first(used, padding).pack());
        }
    }

    #[inline(always)]
    pub fn binary(&self, op: Binary, [out, a, b]: [Operand; 3]) {
        macro_rules! loops {
            ($($name:ident)*) => {
                match op {
                    $(Binary::$name => map!(self, out, [a, b] => Binary::$name.apply(a, b)),)*
                    Binary::LnAddExp => unreachable!("lowering expands it"),
                }
            };
        }
        loops!(Add Sub Mul Div Gap Max Logistic);
    }

    #[inline(always)]
    pub fn mul_add(&self, [out, a, b, c]: [Operand; 4]) {
        map!(self, out, [a, b, c] => a.times_plus(b, c));
    }

    #[inline(always)]
    pub fn select(&self, [out, a, b, c]: [Operand; 4]) {
        map!(self, out, [a, b, c] => a.if_positive(b, c));
    }

    #[inline(always)]
    pub fn reduce(&self, op: Reduction, [a, b]: [Operand; 2]) -> f64 {
        let (simd, a, b) = (self.simd, self.packs(a), self.packs(b));
        match op {
            Reduction::Sum => self
                .fold(
                    a,
                    b,
                    0.0,
                    #[inline(always)]
                    |sum, x, _| sum + x,
                    #[inline(always)]
                    |x, y| x + y,
                )
                .sum(),
            Reduction::Dot => self
                .fold(
                    a,
                    b,
                    0.0,
                    #[inline(always)]
                    |sum, x, y| x.times_plus(y, sum),
                    #[inline(always)]
                    |x, y| x + y,
                )
                .sum(),
            // A tile's factors of at most two cannot overflow.
            Reduction::Ln1p => self
                .fold(
                    a,
                    b,
                    1.0,
                    #[inline(always)]
                    |product, x, _| product.times_plus(x, product),
                    #[inline(always)]
                    |x, y| x * y,
                )
                .product()
                .ln(),
            Reduction::Ln => {
                let (mut product, mut exponents) =
                    (Lanes::splat(simd, 1.0), Lanes::splat(simd, 0.0));
                for (i, x) in a.iter().enumerate() {
                    let x = Lanes::new(simd, x.get()).first(self.len - i * LANES, 1.0);
                    if !x.all_within(f64::MIN_POSITIVE, f64::MAX) {
                        return numbers(a).take(self.len).map(|x| x.get().ln()).sum();
                    }
                    let (mantissa, exponent) = x.mantissa_and_exponent();
                    (product, exponents) = (product * mantissa, exponents + exponent);
                }
                product.product().ln() + exponents.sum() * LN_2
            }
        }
    }

    /// Folds pairs of packs in four independent chains, which `join` brings together. Padding counts as zero.
    #[inline(always)]
    fn fold(
        &self,
        a: &[Cell<Pack>],
        b: &[Cell<Pack>],
        start: f64,
        step: impl Fn(Lanes<S>, Lanes<S>, Lanes<S>) -> Lanes<S>,
        join: impl Fn(Lanes<S>, Lanes<S>) -> Lanes<S>,
    ) -> Lanes<S> {
        let (simd, last) = (self.simd, a.len() - 1);
        let (start, used) = (Lanes::splat(simd, start), self.len - last * LANES);
        let mut total = step(
            start,
            Argument::get(a, simd, last).first(used, 0.0),
            Argument::get(b, simd, last).first(used, 0.0),
        );
        let ((a_groups, a_rest), (b_groups, b_rest)) =
            (a[..last].as_chunks::<4>(), b[..last].as_chunks::<4>());
        for (a, b) in a_rest.iter().zip(b_rest) {
            total = step(total, Lanes::new(simd, a.get()), Lanes::new(simd, b.get()));
        }
        if a_groups.is_empty() {
            return total;
        }
        let mut chains = [start; 4];
        for (a, b) in a_groups.iter().zip(b_groups) {
            for k in 0..4 {
                chains[k] =
                    step(chains[k], Lanes::new(simd, a[k].get()), Lanes::new(simd, b[k].get()));
            }
        }
        join(join(join(chains[0], chains[1]), join(chains[2], chains[3])), total)
    }
}

fn numbers(packs: &[Cell<Pack>]) -> impl Iterator<Item = &Cell<f64>> {
    packs.iter().flat_map(Cell::as_array_of_cells)
}

#[inline(never)]
fn one_by_one(op: Unary, out: &[Cell<Pack>], x: &[Cell<Pack>], len: usize) {
    numbers(out).zip(numbers(x)).take(len).for_each(|(out, x)| out.set(op.on_number(x.get())));
}
