//! A look at eight rows at once, to find the first that a sweep must visit.
//!
//! Most rows keep their features. What each flip would gain follows from the weights' posterior
//! with the row still in it, so only a row that changes costs two rank-one updates.

use posterity_math::Real;
use posterity_math::simd::{LANES, LaneRng, Lanes, Pack, Simd};

use super::weights::{Weights, ln_density};

/// The scratch memory of the look, and its random numbers.
#[derive(Default)]
pub(super) struct Screen {
    /// For each column of the design, the uniform draw that decides each row's flip.
    pub uniforms: Vec<Pack>,
    has: Vec<Pack>,
    pulls: Vec<Pack>,
    residuals: Vec<Pack>,
}

/// The state of a sweep, with every row counted.
pub(super) struct Standing<'a> {
    pub weights: &'a Weights,
    /// Which rows have each column of the design, and how many do.
    pub columns: &'a [Vec<bool>],
    pub counts: &'a [usize],
    /// By data column.
    pub values: &'a [&'a [f64]],
    pub precisions: &'a [f64],
}

/// The eight of `values` from `first` on. The last value fills them up.
#[inline(always)]
fn pack<T: Copy + Into<f64>>(values: &[T], first: usize) -> Pack {
    match values[first..].first_chunk() {
        Some(whole) => whole.map(Into::into),
        None => std::array::from_fn(|lane| values[(first + lane).min(values.len() - 1)].into()),
    }
}

impl Screen {
    /// How many rows from `first` on, up to eight, flip no feature. A row with a feature of its own
    /// is never one of them. Without `rng`, a flip is made if it is the likelier choice.
    #[inline(always)]
    pub fn unchanged<S: Simd>(
        &mut self,
        simd: S,
        standing: &Standing,
        first: usize,
        rng: &mut Option<LaneRng<S>>,
    ) -> usize {
        let Standing { weights, columns, counts, precisions, .. } = *standing;
        let spread = self.leave_out(simd, standing, first);
        let (zero, mut flips) = (spread.constant(0.0), spread.constant(0.0));
        let mut squares = zero;
        for (&residual, &precision) in self.residuals.iter().zip(precisions) {
            squares = squares + Lanes::new(simd, residual).square() * precision;
        }
        let here = ln_density((spread, squares), precisions.len());
        self.uniforms.resize(counts.len(), [0.5; LANES]);
        for k in (1..counts.len()).filter(|&k| counts[k] > 0) {
            let (has, pull) = (Lanes::new(simd, self.has[k]), Lanes::new(simd, self.pulls[k]));
            let sign = (has * 2.0).complement();
            let stretch = sign.times_plus(pull, zero + 1.0);
            let mut squares = zero;
            for ((&residual, &mean), &precision) in
                self.residuals.iter().zip(&weights.means[k]).zip(precisions)
            {
                let gap = Lanes::new(simd, residual).times_plus(stretch, sign * -mean);
                squares = gap.times_plus(gap * precision, squares);
            }
            let flipped = spread * stretch.square() + weights.covariance[k][k];
            let there = ln_density((flipped, squares), precisions.len());

            let mut uniform = zero + 0.5;
            if let Some(rng) = rng {
                uniform = rng.uniform();
            }
            self.uniforms[k] = uniform.pack();
            let with = -has + counts[k] as f64;
            let without = -with + columns[k].len() as f64;
            let against = has.if_positive(with / without, without / with);
            let bar = (against * uniform / uniform.complement()).ln();
            flips = (bar - (there - here)).if_positive(flips, zero + 1.0);
        }
        flips.pack().iter().take_while(|&&flip| flip == 0.0).count()
    }

    /// Finds each row's residuals given the other rows, and returns its predictive variance over
    /// the noise's.
    #[inline(always)]
    fn leave_out<S: Simd>(&mut self, simd: S, standing: &Standing, first: usize) -> Lanes<S> {
        let Standing { weights, columns, values, .. } = *standing;
        self.has.resize(columns.len(), [0.0; LANES]);
        self.pulls.resize(columns.len(), [0.0; LANES]);
        self.residuals.resize(values.len(), [0.0; LANES]);
        for (has, column) in self.has.iter_mut().zip(columns) {
            *has = pack(column, first);
        }
        let mut leverage = Lanes::splat(simd, 0.0);
        for ((pull, line), &own) in self.pulls.iter_mut().zip(&weights.covariance).zip(&self.has) {
            let mut sum = leverage.constant(0.0);
            for (&has, &entry) in self.has.iter().zip(line) {
                sum = Lanes::new(simd, has).times_plus(sum.constant(entry), sum);
            }
            (*pull, leverage) = (sum.pack(), Lanes::new(simd, own).times_plus(sum, leverage));
        }
        let spread = leverage.complement().recip();
        for (j, (residual, column)) in self.residuals.iter_mut().zip(values).enumerate() {
            let mut gap = Lanes::new(simd, pack(column, first));
            for (&has, means) in self.has.iter().zip(&weights.means) {
                gap = Lanes::new(simd, has).times_plus(gap.constant(-means[j]), gap);
            }
            *residual = (gap * spread).pack();
        }
        spread
    }
}
