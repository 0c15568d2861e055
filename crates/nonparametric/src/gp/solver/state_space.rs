//! Exact regression in linear time, by a Kalman filter along one input.

use std::sync::OnceLock;

use posterity_math::kalman::Innovation;
use posterity_math::linalg::Matrix;
use posterity_math::simd::{LANES, Lanes};
use posterity_math::special::LN_SQRT_2PI;
use posterity_math::{Real, vectorize};

use super::markov::{MAX_DIM, Markov, Pair, orders};
use super::{Data, Moments, left_out};
use crate::gp::kernel::{At, Bound};
use crate::gp::points::Points;

/// How many points' exponentials and logarithms are taken together, outside the recursion.
const TILE: usize = 256;

#[derive(Clone, Debug)]
pub(in crate::gp) struct StateSpace {
    orders: Vec<usize>,
    /// The data along their input, and where each point came from.
    sorted: Data,
    rows: Vec<usize>,
    /// Each point's distance from the one before, padded to whole tiles.
    gaps: Vec<f64>,
    /// The belief before each observation.
    trail: Vec<f64>,
    smoothed: OnceLock<Smoothed>,
}

/// The belief after each observation, the hindsight before it, and its law given the others.
#[derive(Clone, Debug)]
struct Smoothed {
    beliefs: Vec<f64>,
    hindsights: Vec<f64>,
    left_out: Vec<Moments>,
}

/// Evaluates the expression with the process of these orders and hyperparameters.
macro_rules! with_process {
    ($orders:expr, $at:expr, $process:ident => $body:expr) => {
        with_process!(@($orders, $at, $process, $body) (1, true) (2, true) (3, true) (3, false) (4, false) (6, false) (9, false))
    };
    (@($orders:expr, $at:expr, $process:ident, $body:expr) $(($dim:literal, $alone:literal))*) => {
        match ($orders.iter().sum::<usize>(), $orders.len() == 1) {
            $((..=$dim, $alone) => { let $process = &Markov::<$dim, $alone>::new($at, $orders); $body })*
            _ => { let $process = &Markov::<MAX_DIM, false>::new($at, $orders); $body }
        }
    };
}

impl StateSpace {
    pub fn suits(kernel: &Bound, data: &Data) -> bool {
        data.points.dim() == 1 && orders(kernel).is_some()
    }

    pub fn new(kernel: &Bound, data: &Data) -> Self {
        let mut keyed: Vec<(f64, usize)> = data.points.input(0).iter().copied().zip(0..).collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut gaps = vec![0.0; keyed.len().next_multiple_of(TILE)];
        gaps[1..].iter_mut().zip(keyed.array_windows()).for_each(|(gap, [a, b])| *gap = b.0 - a.0);
        let rows: Vec<usize> = keyed.into_iter().map(|(_, row)| row).collect();
        let (orders, sorted) = (orders(kernel).unwrap_or_default(), data.select(&rows));
        Self { orders, sorted, rows, gaps, trail: Vec::new(), smoothed: OnceLock::new() }
    }

    pub fn evaluate(&mut self, at: At, gradient: Option<&mut [f64]>) -> Option<f64> {
        self.smoothed.take();
        let mut trail = std::mem::take(&mut self.trail);
        let value = with_process!(&self.orders, at, process => {
            let pass = Pass::new(self, process, at, &self.sorted.targets);
            match gradient {
                Some(gradient) => pass.differentiate(&mut trail, gradient),
                None => pass.forward(|_, _| ()),
            }
        });
        self.trail = trail;
        value
    }

    fn smoothed(&self, at: At) -> &Smoothed {
        self.smoothed.get_or_init(|| self.smooth(at, &self.sorted.targets))
    }

    fn smooth(&self, at: At, targets: &[f64]) -> Smoothed {
        with_process!(&self.orders, at, process => Pass::new(self, process, at, targets).smooth())
    }

    fn interpolate(&self, at: At, smoothed: &Smoothed, new: &[f64]) -> Vec<Moments> {
        let inputs = self.sorted.points.input(0);
        with_process!(&self.orders, at, process => {
            new.iter().map(|&x| between(process, inputs, smoothed, x)).collect()
        })
    }

    pub fn predict(&self, at: At, new: &Points) -> Vec<Moments> {
        self.interpolate(at, self.smoothed(at), new.input(0))
    }

    /// What the data explain of a column of the covariance is the mean that they would give if
    /// their targets were that point's covariance with them.
    pub fn covariance(&self, at: At, new: &Points) -> Matrix {
        let (mut covariance, mut cross) = Default::default();
        At { jitter: 0.0, ..at }.gram(new, &mut covariance);
        for j in 0..new.len() {
            at.cross(&self.sorted.points, new, j..j + 1, &mut cross);
            let means = self.interpolate(at, &self.smooth(at, cross.column(0)), &new.input(0)[j..]);
            covariance.column_mut(j)[j..]
                .iter_mut()
                .zip(means)
                .for_each(|(to, [mean, _])| *to -= mean);
        }
        covariance
    }

    pub fn leave_one_out(&self, at: At) -> Vec<Moments> {
        let mut moments = vec![[0.0; 2]; self.rows.len()];
        self.rows
            .iter()
            .zip(&self.smoothed(at).left_out)
            .for_each(|(&row, &own)| moments[row] = own);
        moments
    }
}

/// The process at `x`, from the belief before it and the hindsight after.
fn between<const D: usize, const ALONE: bool>(
    process: &Markov<D, ALONE>,
    inputs: &[f64],
    smoothed: &Smoothed,
    x: f64,
) -> Moments {
    let (next, mut belief) = (inputs.partition_point(|&input| input <= x), process.prior());
    if let Some(last) = next.checked_sub(1) {
        belief = Pair::read(&smoothed.beliefs, last);
        process.predict(&mut belief, &process.transition_over(x - inputs[last]));
    }
    if let Some(input) = inputs.get(next) {
        let (mut later, mut scratch) =
            (Pair::<D>::read(&smoothed.hindsights, next), [[[0.0; D]; D]; 2]);
        let scratch = scratch.as_flattened_mut().as_flattened_mut();
        later
            .hindsight()
            .before_transition(process.transition_over(input - x).as_flattened(), scratch);
        belief.belief().smooth(&later.hindsight(), scratch);
    }
    let Innovation { error, variance } =
        belief.belief().observe(&process.loading(), 0.0, 0.0, &mut [0.0; D]);
    [-error, variance]
}

/// A walk along the data.
struct Pass<'a, const D: usize, const ALONE: bool> {
    series: &'a StateSpace,
    process: &'a Markov<D, ALONE>,
    targets: &'a [f64],
    at: At<'a>,
    /// The process's variance, which the jitter is relative to.
    variance: f64,
}

/// What the way back knows at one point.
struct Retraced<'a, const D: usize> {
    index: usize,
    /// The belief before the observation, and after.
    beliefs: [&'a Pair<D>; 2],
    /// The hindsight at the first of those, and before the transition that led there.
    hindsights: [&'a Pair<D>; 2],
    /// The point's entries of `K⁻¹ y` and of the diagonal of `K⁻¹`.
    solved: (f64, f64),
}

impl<'a, const D: usize, const ALONE: bool> Pass<'a, D, ALONE> {
    fn new(
        series: &'a StateSpace,
        process: &'a Markov<D, ALONE>,
        at: At<'a>,
        targets: &'a [f64],
    ) -> Self {
        let variance = process.blocks.iter().map(|block| at.values[block.variance]).sum();
        Self { series, process, targets, at, variance }
    }

    fn decays(&self, start: usize, decays: &mut [[f64; TILE]; D]) {
        for (index, decays) in decays.iter_mut().enumerate().take(self.process.count()) {
            vectorize!(simd => {
                for (decay, &gap) in decays.iter_mut().zip(&self.series.gaps[start..]) {
                    *decay = -self.process.scaled(index, gap);
                }
                for pack in decays.as_chunks_mut().0 {
                    *pack = Lanes::new(simd, *pack).exp().pack();
                }
            });
        }
    }

    #[inline(always)]
    fn observe(&self, index: usize, belief: &mut Pair<D>, gain: &mut [f64; D]) -> Innovation {
        let noise = self.at.noise_variance() * self.series.sorted.noise_ratio(index);
        let noise = noise + self.at.jitter * self.variance;
        belief.belief().observe(&self.process.loading(), self.targets[index], noise, gain)
    }

    /// The log evidence. `keep` sees the belief before each observation.
    fn forward(&self, mut keep: impl FnMut(usize, &Pair<D>)) -> Option<f64> {
        let (count, mut belief, mut decays) =
            (self.targets.len(), self.process.prior(), [[0.0; TILE]; D]);
        let (least, mut total) = (1e-13 * self.variance, 0.0);
        for start in (0..count).step_by(TILE) {
            self.decays(start, &mut decays);
            let (mut errors, mut variances) = ([0.0; TILE], [1.0; TILE]);
            let mut is_sound = true;
            for i in 0..TILE.min(count - start) {
                let transition =
                    self.process.transition(self.series.gaps[start + i], |k| decays[k][i]);
                self.process.predict(&mut belief, &transition);
                keep(start + i, &belief);
                let innovation = self.observe(start + i, &mut belief, &mut [0.0; D]);
                (errors[i], variances[i]) = (innovation.error, innovation.variance);
                is_sound &= innovation.variance > least;
            }
            is_sound.then_some(())?;
            total += vectorize!(simd => {
                let mut sum = Lanes::splat(simd, 0.0);
                for (&error, &variance) in errors.as_chunks::<LANES>().0.iter().zip(variances.as_chunks().0) {
                    let (error, variance) = (Lanes::new(simd, error), Lanes::new(simd, variance));
                    sum = sum + error * error / variance + variance.ln();
                }
                sum.sum()
            });
        }
        Some(-0.5 * total - count as f64 * LN_SQRT_2PI)
    }

    /// Filters, and then shows `visit` each point from the last to the first.
    fn there_and_back(
        &self,
        trail: &mut Vec<f64>,
        mut visit: impl FnMut(Retraced<D>),
    ) -> Option<f64> {
        let count = self.targets.len();
        trail.resize(count * D * (D + 1), 0.0);
        let ln_evidence = self.forward(|index, belief| belief.write(trail, index))?;
        let (mut hindsight, mut decays, mut scratch) =
            (Pair::<D>::ZERO, [[0.0; TILE]; D], [[0.0; D]; D]);
        for start in (0..count).step_by(TILE).rev() {
            self.decays(start, &mut decays);
            for index in (start..count.min(start + TILE)).rev() {
                let (predicted, scratch) = (Pair::read(trail, index), scratch.as_flattened_mut());
                let (mut filtered, mut gain, loading) =
                    (predicted, [0.0; D], self.process.loading());
                let innovation = self.observe(index, &mut filtered, &mut gain);
                let solved =
                    hindsight.hindsight().before_observation(&loading, &gain, innovation, scratch);
                let after = hindsight;
                let transition =
                    self.process.transition(self.series.gaps[index], |k| decays[k][index - start]);
                hindsight.hindsight().before_transition(transition.as_flattened(), scratch);
                let (beliefs, hindsights) = ([&predicted, &filtered], [&after, &hindsight]);
                visit(Retraced { index, beliefs, hindsights, solved });
            }
        }
        Some(ln_evidence)
    }

    fn differentiate(&self, trail: &mut Vec<f64>, gradient: &mut [f64]) -> Option<f64> {
        let (process, series) = (self.process, self.series);
        let (mut by_variance, mut by_rate, mut by_noise, mut by_jitter) =
            ([0.0; D], [0.0; D], 0.0, 0.0);
        let ln_evidence = self.there_and_back(trail, |step| {
            let Retraced { index, beliefs: [predicted, _], hindsights: [after, before], solved } =
                step;
            let by_diagonal = 0.5 * (solved.0 * solved.0 - solved.1);
            by_noise += by_diagonal * series.sorted.noise_ratio(index);
            by_jitter += by_diagonal;
            for k in 0..process.count() {
                let carried = if index > 0 { process.by_variance(k, before) } else { 0.0 };
                by_variance[k] += process.by_variance(k, after) - carried;
                by_rate[k] +=
                    process.scaled(k, series.gaps[index]) * process.by_gap(k, predicted, after);
            }
        })?;
        for (k, block) in process.blocks.iter().enumerate() {
            let jitter = self.at.jitter * self.at.values[block.variance];
            gradient[block.variance] += by_variance[k] + jitter * by_jitter;
            block.length.into_iter().for_each(|length| gradient[length] -= by_rate[k]);
        }
        gradient[gradient.len() - 1] += 2.0 * self.at.noise_variance() * by_noise;
        Some(ln_evidence)
    }

    /// The filter's soundness does not depend on the targets, and a fit has already shown it.
    fn smooth(&self) -> Smoothed {
        let (count, size) = (self.targets.len(), self.targets.len() * D * (D + 1));
        let (beliefs, hindsights) = (vec![0.0; size], vec![0.0; size]);
        let mut smoothed = Smoothed { beliefs, hindsights, left_out: vec![[0.0; 2]; count] };
        self.there_and_back(&mut Vec::new(), |Retraced { index, beliefs, hindsights, solved }| {
            beliefs[1].write(&mut smoothed.beliefs, index);
            hindsights[0].write(&mut smoothed.hindsights, index);
            smoothed.left_out[index] = left_out(self.targets[index], solved.0, solved.1);
        });
        smoothed
    }
}
