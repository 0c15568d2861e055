//! The arithmetic of each covariance function: one point against a tile of others.

use std::f64::consts::PI;

use posterity_math::simd::{LANES, Lanes, Pack, Simd};
use posterity_math::{Real, vectorize};

use super::{Covariance, Shape};
use crate::gp::points::Points;

/// The most packs in a tile.
pub(super) const TILE: usize = 32;

/// Beyond this a decay is zero for every purpose, and `exp` would leave its short path.
const FAR: f64 = 600.0;

/// The points from pack `first` on, each paired with `other`.
#[derive(Clone, Copy)]
pub(super) struct Pairs<'a> {
    pub points: &'a Points,
    pub first: usize,
    pub other: &'a [f64],
    /// Which of all the points `other` is, if any.
    pub same: Option<usize>,
}

/// A part of a kernel. Its hyperparameters are positions in the list of values.
#[derive(Clone, Debug)]
pub(in crate::gp) struct Factor {
    pub shape: Shape,
    pub inputs: Vec<usize>,
    pub variance: usize,
    pub lengths: Vec<usize>,
    /// The periods, the centre, the shape, or a custom function's own.
    pub others: Vec<usize>,
}

#[inline(always)]
fn capped<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    (x - FAR).if_positive(x.constant(FAR), x)
}

impl Pairs<'_> {
    /// The place of `other` in a tile of `packs`.
    fn diagonal(&self, packs: usize) -> Option<usize> {
        self.same?.checked_sub(self.first * LANES).filter(|&place| place < packs * LANES)
    }
}

impl Factor {
    /// Writes the covariance of each pair.
    pub(super) fn values(&self, values: &[f64], pairs: Pairs, output: &mut [Pack]) {
        let (variance, diagonal) = (values[self.variance], pairs.diagonal(output.len()));
        match &self.shape {
            Shape::Constant => output.fill([variance; LANES]),
            Shape::White => {
                output.fill([0.0; LANES]);
                diagonal.into_iter().for_each(|place| output.as_flattened_mut()[place] = variance);
            }
            Shape::Custom(own) => {
                let output = output.as_flattened_mut();
                output.fill(0.0);
                self.each_pair(&**own, values, pairs, output.len(), |i, value, _| {
                    output[i] = variance * value;
                });
            }
            _ => vectorize!(simd => {
                self.sum_terms(simd, values, pairs, output);
                for pack in output {
                    *pack = (self.profile(values, Lanes::new(simd, *pack))[0] * variance).pack();
                }
            }),
        }
    }

    /// Adds to `gradient` the derivative, by the logarithm of each hyperparameter, of the sum of
    /// the covariances times `weights`.
    pub(super) fn contract(
        &self,
        values: &[f64],
        pairs: Pairs,
        weights: &[Pack],
        gradient: &mut [f64],
    ) {
        let (variance, flat) = (values[self.variance], weights.as_flattened());
        match &self.shape {
            Shape::Constant => gradient[self.variance] += variance * flat.iter().sum::<f64>(),
            Shape::White => {
                let weight = pairs.diagonal(weights.len()).map_or(0.0, |place| flat[place]);
                gradient[self.variance] += variance * weight;
            }
            Shape::Custom(own) => {
                self.each_pair(&**own, values, pairs, flat.len(), |i, value, slopes| {
                    let places = self.others.iter().chain([&self.variance]);
                    for (&place, slope) in places.zip(slopes.iter().chain([&value])) {
                        gradient[place] += variance * flat[i] * slope;
                    }
                })
            }
            _ => vectorize!(simd => self.contract_profile(simd, values, pairs, weights, gradient)),
        }
    }

    #[inline(always)]
    fn contract_profile<S: Simd>(
        &self,
        simd: S,
        values: &[f64],
        pairs: Pairs,
        weights: &[Pack],
        gradient: &mut [f64],
    ) {
        let (variance, zero) = (values[self.variance], Lanes::splat(simd, 0.0));
        let slopes = &mut [[0.0; LANES]; TILE][..weights.len()];
        self.sum_terms(simd, values, pairs, slopes);
        let (mut by_variance, mut by_shape) = (zero, zero);
        for (pack, &weight) in slopes.iter_mut().zip(weights) {
            let weight = Lanes::new(simd, weight) * variance;
            let [value, slope, bend] = self.profile(values, Lanes::new(simd, *pack));
            (by_variance, by_shape) = (by_variance + weight * value, by_shape + weight * bend);
            *pack = (weight * slope).pack();
        }
        gradient[self.variance] += by_variance.sum();
        if matches!(self.shape, Shape::RationalQuadratic) {
            gradient[self.others[0]] += by_shape.sum();
        }
        for (k, &input) in self.inputs.iter().enumerate() {
            let (term, mut by_length, mut by_period) = (self.term(values, pairs, k), zero, zero);
            for (&x, &slope) in pairs.points.packs(input)[pairs.first..].iter().zip(&*slopes) {
                let (slope, [value, stretch]) =
                    (Lanes::new(simd, slope), term.at(Lanes::new(simd, x)));
                by_length = slope.times_plus(value, by_length);
                if term.frequency.is_some() {
                    by_period = slope.times_plus(stretch, by_period);
                }
            }
            gradient[self.lengths[k]] += by_length.sum();
            if term.frequency.is_some() {
                gradient[self.others[k]] += by_period.sum();
            }
        }
    }

    #[inline(always)]
    fn term(&self, values: &[f64], pairs: Pairs, k: usize) -> Term {
        let (origin, scale) = (pairs.other[self.inputs[k]], values[self.lengths[k]].recip());
        let plain = Term { origin, scale, frequency: None, partner: None };
        match self.shape {
            Shape::Periodic => Term { frequency: Some(values[self.others[k]].recip()), ..plain },
            Shape::Linear => {
                let centre = values[self.others[k]];
                Term { origin: centre, partner: Some((origin - centre) * scale), ..plain }
            }
            _ => plain,
        }
    }

    /// Writes each pair's `r²`, or what stands for it.
    #[inline(always)]
    fn sum_terms<S: Simd>(&self, simd: S, values: &[f64], pairs: Pairs, sums: &mut [Pack]) {
        sums.fill([0.0; LANES]);
        for (k, &input) in self.inputs.iter().enumerate() {
            let term = self.term(values, pairs, k);
            for (sum, &x) in sums.iter_mut().zip(&pairs.points.packs(input)[pairs.first..]) {
                *sum = (Lanes::new(simd, *sum) + term.at(Lanes::new(simd, x))[0]).pack();
            }
        }
    }

    /// The function at `r²`; -2 times its derivative by that; and its derivative by the log shape.
    #[inline(always)]
    fn profile<S: Simd>(&self, values: &[f64], square: Lanes<S>) -> [Lanes<S>; 3] {
        let zero = square.constant(0.0);
        match self.shape {
            Shape::Linear => [square, zero - 2.0, zero],
            Shape::Matern(order) => {
                let s = capped((square * (2 * order - 1) as f64).sqrt());
                let decay = (-s).exp();
                let first = s.times_plus(decay, decay);
                match order {
                    1 => [decay, s.if_positive(decay / s, zero), zero],
                    2 => [first, decay * 3.0, zero],
                    _ => [first + s * s * (1.0 / 3.0) * decay, first * (5.0 / 3.0), zero],
                }
            }
            Shape::RationalQuadratic => {
                let shape = values[self.others[0]];
                let ratio = square * (0.5 / shape);
                let (ln, shrink) = (ratio.ln_1p(), (ratio + 1.0).recip());
                let value = (-capped(ln * shape)).exp();
                [value, value * shrink, value * (ratio * shrink - ln) * shape]
            }
            _ => {
                let value = (-capped(square * 0.5)).exp();
                [value, value, zero]
            }
        }
    }

    /// Shows `visit` the place, value and gradient of each of at most `count` pairs.
    fn each_pair(
        &self,
        covariance: &dyn Covariance,
        values: &[f64],
        pairs: Pairs,
        count: usize,
        mut visit: impl FnMut(usize, f64, &[f64]),
    ) {
        let own: Vec<f64> = self.others.iter().map(|&place| values[place]).collect();
        let other: Vec<f64> = self.inputs.iter().map(|&k| pairs.other[k]).collect();
        let (mut point, mut gradient) = (other.clone(), own.clone());
        for (place, i) in (pairs.first * LANES..pairs.points.len()).take(count).enumerate() {
            point.iter_mut().zip(&self.inputs).for_each(|(x, &k)| *x = pairs.points.input(k)[i]);
            gradient.fill(0.0);
            visit(place, covariance.value(&own, &point, &other, &mut gradient), &gradient);
        }
    }
}

/// One input's share of `r²`.
#[derive(Clone, Copy)]
struct Term {
    origin: f64,
    scale: f64,
    /// For a periodic part.
    frequency: Option<f64>,
    /// For a linear part, the other point's scaled distance from the centre.
    partner: Option<f64>,
}

impl Term {
    /// The share, and -½ times its derivative by the log period. The gap is taken before any
    /// scaling, so a far origin costs no digits.
    #[inline(always)]
    fn at<S: Simd>(self, x: Lanes<S>) -> [Lanes<S>; 2] {
        let gap = x - self.origin;
        match (self.frequency, self.partner) {
            (Some(frequency), _) => {
                let (sine, cosine) = (gap * (0.5 * frequency)).sin_cos_of_turns();
                let chord = sine * (2.0 * self.scale);
                [chord * chord, chord * cosine * gap * (2.0 * PI * frequency * self.scale)]
            }
            (_, Some(partner)) => [gap * self.scale * partner, gap],
            _ => [(gap * self.scale).square(), gap],
        }
    }
}
