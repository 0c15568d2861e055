//! A sum of Matérn processes as one Markov process (Hartikainen and Särkkä, 2010).
//!
//! Each part's state is its value and derivatives, in units of its own rate. The transition then
//! depends only on the gap times that rate, and the stationary covariance only on the variance.

use posterity_math::kalman::{Belief, Hindsight};

use crate::gp::kernel::{At, Bound, Shape};

/// The longest state.
pub(super) const MAX_DIM: usize = 12;

pub(super) type Square<const D: usize> = [[f64; D]; D];

/// The last row of the drift matrix, whose other rows shift the state, for each order.
const DRIFTS: [[f64; 3]; 3] = [[-1.0, 0.0, 0.0], [-1.0, -2.0, 0.0], [-1.0, -3.0, -3.0]];

const THIRD: f64 = 1.0 / 3.0;
const STATIONARY: [Square<3>; 3] = [
    [[1.0, 0.0, 0.0], [0.0; 3], [0.0; 3]],
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0; 3]],
    [[1.0, 0.0, -THIRD], [0.0, THIRD, 0.0], [-THIRD, 0.0, 1.0]],
];

/// The length of each part's state, if the kernel has this form. A constant is a part that never
/// decays.
pub(super) fn orders(kernel: &Bound) -> Option<Vec<usize>> {
    let order = |shape: &Shape| match *shape {
        Shape::Matern(order) => Some(order),
        Shape::Constant => Some(1),
        _ => None,
    };
    let orders: Vec<usize> =
        kernel.factors.iter().map(|f| order(&f.shape)).collect::<Option<_>>()?;
    (kernel.is_plain_sum() && orders.iter().sum::<usize>() <= MAX_DIM).then_some(orders)
}

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub start: usize,
    pub order: usize,
    pub rate: f64,
    /// Where its hyperparameters are.
    pub variance: usize,
    pub length: Option<usize>,
}

/// A vector and a matrix: a belief, or hindsight.
#[derive(Clone, Copy)]
pub(super) struct Pair<const D: usize>(pub [f64; D], pub Square<D>);

impl<const D: usize> Pair<D> {
    pub const ZERO: Self = Self([0.0; D], [[0.0; D]; D]);

    #[inline(always)]
    pub fn belief(&mut self) -> Belief<'_> {
        Belief { mean: &mut self.0, covariance: self.1.as_flattened_mut() }
    }

    #[inline(always)]
    pub fn hindsight(&mut self) -> Hindsight<'_> {
        Hindsight { slope: &mut self.0, curvature: self.1.as_flattened_mut() }
    }

    /// Entry `index` of a list of pairs, end to end.
    #[inline(always)]
    pub fn read(list: &[f64], index: usize) -> Self {
        let (rows, mut pair) = (&list.as_chunks::<D>().0[index * (D + 1)..][..=D], Self::ZERO);
        pair.0 = rows[0];
        pair.1.copy_from_slice(&rows[1..]);
        pair
    }

    #[inline(always)]
    pub fn write(&self, list: &mut [f64], index: usize) {
        let rows = &mut list.as_chunks_mut::<D>().0[index * (D + 1)..][..=D];
        rows[0] = self.0;
        rows[1..].copy_from_slice(&self.1);
    }
}

/// The process, with its state padded to `D`. `ALONE` promises one part of exactly that order,
/// which lets the compiler keep the whole filter in registers.
pub(super) struct Markov<const D: usize, const ALONE: bool> {
    pub blocks: Vec<Block>,
    pub stationary: Square<D>,
    loading: [f64; D],
}

impl<const D: usize, const ALONE: bool> Markov<D, ALONE> {
    pub fn new(at: At, orders: &[usize]) -> Self {
        let mut process = Self { blocks: Vec::new(), stationary: [[0.0; D]; D], loading: [0.0; D] };
        let mut start = 0;
        for (factor, &order) in at.kernel.factors.iter().zip(orders) {
            let (variance, length) = (factor.variance, factor.lengths.first().copied());
            let rate =
                length.map_or(0.0, |length| ((2 * order - 1) as f64).sqrt() / at.values[length]);
            for (row, unit) in
                process.stationary[start..].iter_mut().zip(&STATIONARY[order - 1][..order])
            {
                (0..order).for_each(|j| row[start + j] = at.values[variance] * unit[j]);
            }
            process.loading[start] = 1.0;
            process.blocks.push(Block { start, order, rate, variance, length });
            start += order;
        }
        process
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        if ALONE { 1 } else { self.blocks.len() }
    }

    #[inline(always)]
    pub fn block(&self, index: usize) -> Block {
        if ALONE { Block { start: 0, order: D, ..self.blocks[0] } } else { self.blocks[index] }
    }

    #[inline(always)]
    pub fn loading(&self) -> [f64; D] {
        if ALONE { std::array::from_fn(|i| f64::from(i == 0)) } else { self.loading }
    }

    pub fn prior(&self) -> Pair<D> {
        Pair([0.0; D], self.stationary)
    }

    /// A block's gap in units of its rate. Beyond the cap nothing is remembered.
    #[inline(always)]
    pub fn scaled(&self, index: usize, gap: f64) -> f64 {
        let scaled = self.block(index).rate * gap;
        if scaled < 600.0 { scaled } else { 600.0 }
    }

    /// The transition over `gap`, given each block's `decay`: the exponential of minus its scaled gap.
    #[inline(always)]
    pub fn transition(&self, gap: f64, decay: impl Fn(usize) -> f64) -> Square<D> {
        let mut matrix = [[0.0; D]; D];
        for index in 0..self.count() {
            let (Block { start, order, .. }, u) = (self.block(index), self.scaled(index, gap));
            let h = 0.5 * u * u;
            let polynomial = match order {
                1 => STATIONARY[0],
                2 => [[1.0 + u, u, 0.0], [-u, 1.0 - u, 0.0], [0.0; 3]],
                _ => [
                    [1.0 + u + h, u + 2.0 * h, h],
                    [-h, 1.0 + u - 2.0 * h, u - h],
                    [h - u, 2.0 * h - 3.0 * u, 1.0 - 2.0 * u + h],
                ],
            };
            for i in 0..order {
                (0..order)
                    .for_each(|j| matrix[start + i][start + j] = decay(index) * polynomial[i][j]);
            }
        }
        matrix
    }

    pub fn transition_over(&self, gap: f64) -> Square<D> {
        let mut decays = [0.0; D];
        (0..self.count()).for_each(|index| decays[index] = (-self.scaled(index, gap)).exp());
        self.transition(gap, |index| decays[index])
    }

    /// Moves a belief on. Its departure from the stationary law is what decays.
    #[inline(always)]
    pub fn predict(&self, belief: &mut Pair<D>, transition: &Square<D>) {
        let stationary = self.stationary.as_flattened();
        belief.1.as_flattened_mut().iter_mut().zip(stationary).for_each(|(own, all)| *own -= all);
        belief.belief().predict(
            transition.as_flattened(),
            stationary,
            [[0.0; D]; D].as_flattened_mut(),
        );
    }

    /// The derivative of the log evidence as a block's stationary covariance is added to a belief
    /// with this `hindsight`.
    #[inline(always)]
    pub fn by_variance(&self, index: usize, Pair(slope, curvature): &Pair<D>) -> f64 {
        let (Block { start, order, .. }, mut sum) = (self.block(index), 0.0);
        for i in start..start + order {
            for j in start..start + order {
                sum += (slope[i] * slope[j] - curvature[i][j]) * self.stationary[i][j];
            }
        }
        0.5 * sum
    }

    /// The derivative of the log evidence by a block's scaled gap before the `predicted` belief.
    #[inline(always)]
    pub fn by_gap(
        &self,
        index: usize,
        predicted: &Pair<D>,
        Pair(slope, curvature): &Pair<D>,
    ) -> f64 {
        let Block { start, order, .. } = self.block(index);
        let pull = |i: usize, k: usize| {
            let through = |j: usize| {
                (slope[i] * slope[j] - curvature[i][j])
                    * (predicted.1[k][j] - self.stationary[k][j])
            };
            slope[i] * predicted.0[k] + (0..D).map(through).sum::<f64>()
        };
        let last = start + order - 1;
        (start..last).map(|i| pull(i, i + 1)).sum::<f64>()
            + (0..order).map(|k| DRIFTS[order - 1][k] * pull(last, start + k)).sum::<f64>()
    }
}
