//! ADVI on minibatches.
//!
//! Each pair of fixed draws gets a fixed batch, so the ELBO stays a smooth function for L-BFGS, and
//! doubling the draws tests the batches too. A control variate at the mode removes nearly all of
//! their noise.

use posterity_core::{Anchor, Gradient, LogDensity, Minibatch, Result};
use posterity_math::lbfgs::{Lbfgs, Stop};
use rand::seq::SliceRandom;

use super::Advi;
use crate::Approximation;
use crate::normal::standard_scores;
use crate::pathfinder::{Path, default_history};
use crate::probe::Probe;
use crate::settle::settle;

/// The first search for the mode sees this many batches.
const FIRST_BATCHES: usize = 8;
const MOST_PASSES: usize = 50;

impl<T: Minibatch + Clone> Advi<'_, T> {
    /// Fits it on minibatches, with a few passes over all the data and from one start. The gradients
    /// that it reports are those passes. Each draw's log ratio still takes a pass.
    pub fn run_on_minibatches(self) -> Result<Approximation<T>> {
        let batches = self.target.batches();
        if batches <= FIRST_BATCHES {
            return self.run();
        }
        let (mut probe, mut rng) = self.begin()?;
        let start = settle(&mut probe, &mut rng)?;
        let mut order: Vec<usize> = (0..batches).collect();
        order.shuffle(&mut rng);
        let anchor = Anchor::new(&mut probe.target, &start)?;
        let part =
            Part { target: probe.target, anchor, order, used: FIRST_BATCHES, calls: batches };
        let mut part = Probe { target: part, objective: None, gradients: 0 };

        let start = part.target.approach_mode(start)?;
        let (dim, rng) = (start.len(), &mut rng);
        let path = Path::follow(
            &mut part,
            &start,
            default_history(dim),
            standard_scores(8, dim, rng).view(),
        )?;
        let base = self.first_guess(&mut part, path.ok_or_else(Path::none_found)?, rng)?;
        let fitted =
            self.refine(base, &mut |pair, x, to| part.target.estimate(pair, x, to), rng)?;
        fitted.finish(part, rng.clone(), |Probe { target: part, .. }| {
            let gradients = probe.gradients + part.calls.div_ceil(batches) as u64;
            Probe { target: part.target, objective: None, gradients }
        })
    }
}

/// The mean of the first few batches, made exact at an anchor.
#[derive(Clone)]
struct Part<T> {
    target: T,
    anchor: Anchor,
    order: Vec<usize>,
    used: usize,
    /// The number of batches that have been evaluated.
    calls: usize,
}

impl<T: Minibatch> Part<T> {
    fn estimate(&mut self, turn: usize, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.calls += 1;
        self.anchor.estimate(&mut self.target, self.order[turn % self.order.len()], x, gradient)
    }

    /// Maximises and moves the anchor there, by turns, until it lies in the bulk of the posterior.
    /// A move that the whole data do not bear out is undone, and tried with more batches. Returns
    /// the last point outside the bulk, from which a path can learn the curvature.
    fn approach_mode(&mut self, mut x: Vec<f64>) -> Result<Vec<f64>> {
        let lbfgs = Lbfgs { tolerance: 1e-2, max_steps: 300, ..Lbfgs::default() };
        let (mut height, mut outside) = (self.ln_density(&x)?, x.clone());
        for _ in 0..MOST_PASSES {
            let top = lbfgs.maximise(|x, to| self.ln_density_and_gradient(x, to), &x)?;
            let (promised, is_whole) = (top.value - height, self.used == self.order.len());
            if promised < 0.5 * x.len() as f64 && top.stop == Stop::Converged {
                break;
            }
            let mut reached = f64::NAN;
            if top.stop != Stop::Blocked {
                self.calls += self.order.len();
                reached = self.target.ln_density(&top.x)?;
            }
            if reached > height {
                self.calls += self.order.len();
                self.anchor = Anchor::new(&mut self.target, &top.x)?;
                outside = std::mem::replace(&mut x, top.x);
            }
            if is_whole {
                break;
            }
            if reached.is_nan() || reached - height < 0.5 * promised {
                self.used = (4 * self.used).min(self.order.len());
            }
            height = height.max(reached);
        }
        Ok(outside)
    }
}

impl<T: Minibatch> LogDensity for Part<T> {
    fn dim(&self) -> usize {
        self.target.dim()
    }

    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        self.ln_density_and_gradient(x, &mut vec![0.0; x.len()])
    }
}

impl<T: Minibatch> Gradient for Part<T> {
    fn ln_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let (share, mut own, mut total) = ((self.used as f64).recip(), vec![0.0; x.len()], 0.0);
        gradient.fill(0.0);
        for turn in 0..self.used {
            total += share * self.estimate(turn, x, &mut own)?;
            gradient.iter_mut().zip(&own).for_each(|(sum, slope)| *sum += share * slope);
        }
        Ok(total)
    }
}
