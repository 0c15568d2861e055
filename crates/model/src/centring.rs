//! Automatic centring of hierarchies (after Gorinova, Moore and Hoffman, arXiv 1906.03028).
//!
//! A parameter θ whose prior has location μ and an unknown scale σ is sampled through
//! `θ = μ + (σ / σ₀)^(1 - c) (raw - c μ)`. With c = 1 it is centred, with c = 0 non-centred. The best
//! c is the share of θ's conditional precision that comes from outside its prior: then `raw` keeps
//! its place and width as μ and σ move. Warm-up measures that share for each element.

use std::ops::Range;

use posterity_math::Real;

use crate::graph::Id;
use crate::laws::BoundLaw;
use crate::program::Machine;
use crate::recording::{POSITION, TUNING};
use crate::{Expr, Shape};

/// At most this many of the recent points are probed.
const PROBES: usize = 8;

/// One parameter that can be re-centred.
pub(crate) struct Hierarchy {
    position: Range<usize>,
    /// Its weights c, then its reference scales σ₀.
    tuning: Range<usize>,
    /// μ, σ and θ - μ.
    pub nodes: [Id; 3],
}

/// `ln (σ / σ₀)^(1 - c)`.
fn ln_stretch<T: Real>(scale: T, weight: T, ln_reference: T) -> T {
    (scale.ln() - ln_reference) * weight.complement()
}

fn to_raw<T: Real>(location: T, deviation: T, weight: T, ln_stretch: T) -> T {
    weight * location + deviation * (-ln_stretch).exp()
}

/// If `law` is hierarchical, the parameter's value, `raw` as a function of that value, and its
/// log prior with the Jacobian. `raw` must be the newest part of the position.
pub(crate) fn declare<'m>(
    law: &BoundLaw<'m>,
    raw: Expr<'m>,
    shape: Shape,
) -> Option<(Expr<'m>, Expr<'m>, Expr<'m>)> {
    let (m, len) = (raw.builder, raw.len());
    let split = law.split_location()?;
    let (location, scale) = (split.location, split.scale);
    if scale.values().is_some() || len == 0 {
        return None;
    }
    let weight = m.extend_input(TUNING, len).reshape(shape);
    let ln_reference = m.extend_input(TUNING, scale.len()).reshape(scale.shape);
    let ln_stretch = ln_stretch(scale, weight, ln_reference);
    let deviation = ln_stretch.exp() * (raw.reshape(shape) - weight * location);
    let ln_prior = split.deviation.ln_density_inside(deviation) + ln_stretch;
    let value =
        if split.on_log_scale { (location + deviation).exp() } else { location + deviation };
    let unconstrained = to_raw(
        location,
        if split.on_log_scale { value.ln() } else { value } - location,
        weight,
        ln_stretch,
    );

    let mut recording = m.recording.borrow_mut();
    let (position_end, tuning_start, tuning_end) =
        (recording.graph[POSITION].len, recording.tuning.len(), recording.graph[TUNING].len);
    // Non-centred is the safe start: it has no funnel to fall into.
    recording.tuning.resize(tuning_end, 0.0);
    recording.hierarchies.push(Hierarchy {
        position: position_end - len..position_end,
        tuning: tuning_start..tuning_end,
        nodes: [location.id, scale.id, deviation.id],
    });
    Some((value, unconstrained, ln_prior))
}

/// What choosing the weights needs of a model.
pub(crate) struct Recentring<'a> {
    pub hierarchies: &'a [Hierarchy],
    /// Computes the three nodes of each hierarchy.
    pub nodes: &'a mut Machine,
    pub gradient: &'a mut Machine,
    pub tuning: &'a [f64],
}

impl Recentring<'_> {
    /// Better tuning for the region of `points`, and those points in its coordinates.
    pub fn improve(&mut self, points: &[f64], dim: usize) -> Option<(Vec<f64>, Vec<f64>)> {
        let probes: Vec<&[f64]> =
            points.rchunks(dim).step_by((points.len() / dim).div_ceil(PROBES).max(1)).collect();
        let mut tuning = self.tuning.to_vec();
        for (index, hierarchy) in self.hierarchies.iter().enumerate() {
            self.choose(index, &probes, &mut tuning[hierarchy.tuning.clone()]);
        }
        let mut moved = points.to_vec();
        for point in moved.chunks_mut(dim) {
            self.nodes.run(point);
            for (index, hierarchy) in self.hierarchies.iter().enumerate() {
                let (weights, ln_references) =
                    tuning[hierarchy.tuning.clone()].split_at(hierarchy.position.len());
                for (i, raw) in point[hierarchy.position.clone()].iter_mut().enumerate() {
                    let [location, scale, deviation] = self.element(index, i);
                    *raw = to_raw(
                        location,
                        deviation,
                        weights[i],
                        ln_stretch(scale, weights[i], broadcast(ln_references, i)),
                    );
                }
            }
        }
        moved.iter().chain(&tuning).all(|value| value.is_finite()).then_some((tuning, moved))
    }

    /// μ, σ and θ - μ of one element, at the point that was run last.
    fn element(&self, hierarchy: usize, i: usize) -> [f64; 3] {
        std::array::from_fn(|k| broadcast(self.nodes.output(3 * hierarchy + k), i))
    }

    /// Replaces one hierarchy's `tuning`, from the curvature at `probes`.
    fn choose(&mut self, index: usize, probes: &[&[f64]], tuning: &mut [f64]) {
        let span = self.hierarchies[index].position.clone();
        let (weights, ln_references) = tuning.split_at_mut(span.len());
        // Means over the probes: of ln σ, and of the precision that θ has from outside its prior.
        let (mut ln_scales, mut precisions) = (vec![0.0; span.len()], vec![0.0; span.len()]);
        for (round, &point) in probes.iter().enumerate() {
            self.nodes.run(point);
            let scale = |i: usize| self.element(index, i)[1];
            let stretches: Vec<f64> = (0..span.len())
                .map(|i| ln_stretch(scale(i), weights[i], broadcast(ln_references, i)).exp())
                .collect();
            // All elements move at once, with signs that vary so that their effects on one another cancel.
            let sign =
                |i: usize| if (i & round).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
            let scales: Vec<f64> = (0..span.len()).map(scale).collect();
            let mut shifted = point.to_vec();
            for (i, raw) in shifted[span.clone()].iter_mut().enumerate() {
                *raw += sign(i) * 1e-3 * scales[i] / stretches[i];
            }
            self.gradient.run(point);
            let before = self.gradient.output(1)[span.clone()].to_vec();
            self.gradient.run(&shifted);
            for (i, at) in span.clone().enumerate() {
                let curvature =
                    (before[i] - self.gradient.output(1)[at]) / (shifted[at] - point[at]);
                precisions[i] +=
                    (curvature / stretches[i].powi(2) - scales[i].powi(-2)) / probes.len() as f64;
                ln_scales[i] += scales[i].ln() / probes.len() as f64;
            }
        }
        for (i, weight) in weights.iter_mut().enumerate() {
            let evidence = precisions[i].max(0.0) * (2.0 * ln_scales[i]).exp();
            *weight = evidence / (1.0 + evidence);
        }
        let count = ln_references.len();
        ln_references.copy_from_slice(&ln_scales[..count]);
    }
}

fn broadcast(values: &[f64], i: usize) -> f64 {
    values[i.min(values.len() - 1)]
}
