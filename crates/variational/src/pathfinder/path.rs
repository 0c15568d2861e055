//! One path.

use std::collections::VecDeque;
use std::rc::Rc;

use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, concatenate};
use posterity_core::{Error, Gradient, Result};
use posterity_math::lbfgs::{Lbfgs, Maximum, Step, Stop};
use posterity_math::linalg::Cholesky;

use crate::normal::{Mixing, Normal, as_row, orthonormal};
use crate::probe::Probe;
use crate::tails::Tails;

/// The best normal distribution along a climb.
pub(crate) struct Path {
    pub normal: Normal,
    pub elbo: f64,
    /// Whether the climb came to an end, or went past its best normal.
    pub converged: bool,
    pub top: Maximum,
}

/// What L-BFGS knows at one point.
#[derive(Clone, Default)]
struct Station {
    x: Vec<f64>,
    gradient: Vec<f64>,
    variances: Vec<f64>,
    /// Steps and the falls in the gradient over them, from the oldest.
    secants: VecDeque<Rc<[Array1<f64>; 2]>>,
}

impl Path {
    pub fn none_found() -> Error {
        Error::Numerical(
            "no path found a normal distribution with a finite ELBO: the density is flat or unbounded, or is zero close to its peak; put bounded parameters on an unconstrained scale, and use proper priors".into(),
        )
    }

    pub fn follow<T: Gradient + Clone>(
        probe: &mut Probe<T>,
        start: &[f64],
        history: usize,
        scores: ArrayView2<f64>,
    ) -> Result<Option<Self>> {
        let (mut stations, mut latest) = (Vec::new(), Station::default());
        let (mut steps, mut due) = (0, 2usize);
        // Neighbours differ little, so the stations are spaced ever more widely.
        let watch = |step: Step| {
            steps += 1;
            if steps > due {
                stations.push(latest.clone());
                due += due.div_ceil(3);
            }
            latest.advance(step, history);
            Ok(())
        };
        let lbfgs = Lbfgs { tolerance: 1e-7, max_steps: 1000, memory: history, is_scaled: false };
        let top = lbfgs.maximise_watched(|x, to| probe.slope(x, to), start, watch)?;
        stations.push(latest);

        let mut best: Option<(f64, Normal, usize)> = None;
        for (age, station) in stations.iter().rev().enumerate() {
            let Some(normal) = station.normal() else { continue };
            let to_beat = best.as_ref().map_or(f64::NEG_INFINITY, |best| best.0);
            // Where the log density is concave, its mean is below its value at the mean.
            let centre = probe.ln_densities(normal.mean.view().insert_axis(Axis(0)))?[0];
            if centre + normal.entropy() > to_beat {
                let elbo = elbo(probe, &normal, scores)?;
                if elbo > to_beat && elbo.is_finite() {
                    best = Some((elbo, normal, age));
                }
            }
        }
        Ok(best.map(|(elbo, normal, age)| Self {
            normal,
            elbo,
            converged: top.stop == Stop::Converged || age > 0,
            top,
        }))
    }
}

/// The mean log ratio at `scores` and their opposites.
pub(crate) fn elbo<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    normal: &Normal,
    scores: ArrayView2<f64>,
) -> Result<f64> {
    let offsets = normal.offsets(scores);
    let points = concatenate![Axis(0), &normal.mean + &offsets, &normal.mean - &offsets];
    let ln_target: f64 = probe.ln_densities(points.view())?.iter().sum();
    Ok((0.5 * ln_target - normal.ln_densities(scores, Tails::Normal).sum()) / scores.nrows() as f64)
}

impl Station {
    fn advance(&mut self, step: Step, history: usize) {
        step.x.clone_into(&mut self.x);
        step.gradient.clone_into(&mut self.gradient);
        step.variances.clone_into(&mut self.variances);
        if let Some((step, fall)) = step.secant {
            if self.secants.len() == history {
                self.secants.pop_front();
            }
            self.secants.push_back(Rc::new([step, fall].map(|part| aview1(part).to_owned())));
        }
    }

    /// The normal whose covariance is the BFGS estimate, one Newton step from here. In units of
    /// the diagonal, that estimate differs from the identity only within the span of the secants.
    fn normal(&self) -> Option<Normal> {
        let (dim, count) = (self.x.len(), self.secants.len());
        if count == 0 {
            return None;
        }
        let scales = aview1(&self.variances).sqrt();
        let mut secants = Array2::zeros((2 * count, dim));
        for (k, secant) in self.secants.iter().enumerate() {
            secants.row_mut(2 * k).assign(&(&secant[0] / &scales));
            secants.row_mut(2 * k + 1).assign(&(&secant[1] * &scales));
        }
        let basis = if 2 * count >= dim {
            Array2::eye(dim)
        } else {
            orthonormal(secants.outer_iter(), dim)
        };
        let (secants, mut covariance) = (secants.dot(&basis.t()), Array2::eye(basis.nrows()));
        for k in 0..count {
            let (step, fall) = (secants.row(2 * k), secants.row(2 * k + 1));
            let (curvature, image) = (step.dot(&fall), covariance.dot(&fall));
            let half = (&step * (0.5 + 0.5 * fall.dot(&image) / curvature) - image) / curvature;
            for (i, mut row) in covariance.outer_iter_mut().enumerate() {
                row.scaled_add(step[i], &half);
                row.scaled_add(half[i], &step);
            }
        }
        let covariance = (&covariance + &covariance.t()) * 0.5;
        let factor = Cholesky::if_definite(covariance.view(), "the covariance").ok()??;
        let mixing = Mixing::LowRank { basis, factor };
        let mut normal = Normal { mean: aview1(&self.x).to_owned(), scales, mixing };
        let newton = normal.offsets(normal.pull_back(as_row(&self.gradient)).view());
        normal.mean += &newton.row(0);
        Some(normal)
    }
}
