//! One transition: double the orbit until it turns, and pick a point of it.

use std::mem;

use posterity_core::{ChainRng, Orbit, Result, Transition};
use posterity_math::simd::{Buffer, Simd};
use posterity_math::vectorize;
use rand::RngExt;

use super::span::Span;
use crate::hamiltonian::{
    DIVERGENCE, GradientFn, Integrator, Phase, Position, Refinement, Step, Tuner,
};

/// Keeps weights finite when the chain falls from far out in the tails.
const LARGEST_LN_WEIGHT: f64 = 600.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub max_depth: u32,
    pub refinement: Refinement,
}

/// The buffers of a transition. They are boxed because they are swapped, never copied.
#[derive(Debug)]
pub(super) struct Workspace {
    scratch: [Buffer; 2],
    tree: Tree,
}

#[derive(Debug)]
struct Tree {
    /// The end of the orbit that is growing, the point before it, and the other end.
    head: Box<Phase>,
    behind: Box<Phase>,
    tail: Box<Phase>,
    spare: [Box<Phase>; 2],
    /// The whole orbit, and the stretch that ends at the head.
    whole: Box<Span>,
    newest: Box<Span>,
    /// Finished stretches of `2 << level` points that wait for their other half.
    #[expect(clippy::vec_box, reason = "swapped with `newest`")]
    waiting: Vec<Box<Span>>,
    /// The point picked from the half that is being built, and its energy.
    candidate: Position,
    candidate_energy: f64,
}

/// Totals over the points of one orbit.
#[derive(Default)]
struct Tally {
    start_energy: f64,
    points: u32,
    acceptance: f64,
    divergent: bool,
}

impl Workspace {
    pub fn new(dim: usize, max_depth: u32) -> Self {
        let tree = Tree {
            head: Phase::zeros(dim),
            behind: Phase::zeros(dim),
            tail: Phase::zeros(dim),
            spare: [Phase::zeros(dim), Phase::zeros(dim)],
            whole: Span::zeros(dim),
            newest: Span::zeros(dim),
            waiting: (0..max_depth).map(|_| Span::zeros(dim)).collect(),
            candidate: Position::zeros(dim),
            candidate_energy: 0.0,
        };
        Self { scratch: [Buffer::zeros(dim), Buffer::zeros(dim)], tree }
    }

    pub fn transition(
        &mut self,
        target: &mut GradientFn,
        position: &mut Position,
        tuner: &Tuner,
        limits: Limits,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let (Self { scratch, tree }, metric) = (self, &tuner.metric);
        vectorize!(simd => {
            let integrator = Integrator { simd, target, metric, scratch, gradient_evaluations: 0, nan_rejections: 0 };
            tree.transition(integrator, position, tuner.step_size, limits, rng)
        })
    }
}

impl Tree {
    #[inline(always)]
    fn transition<S: Simd>(
        &mut self,
        mut integrator: Integrator<S>,
        position: &mut Position,
        step_size: f64,
        limits: Limits,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        integrator.launch(position, &mut self.head, rng);
        self.tail.copy_from(&self.head);
        let mut tally = Tally { start_energy: self.head.energy, ..Tally::default() };
        let mut orbit = Orbit { step_size, energy: self.head.energy, depth: 0, truncated: false };
        let (mut weight, mut time) = (1.0, step_size);
        loop {
            if rng.random() {
                time = -time;
                mem::swap(&mut self.head, &mut self.tail);
                self.whole.reverse();
            }
            let grown =
                self.grow(&mut integrator, orbit.depth, time, limits.refinement, &mut tally, rng)?;
            let Some(new_weight) = grown else { break };
            if new_weight >= weight || rng.random::<f64>() * weight < new_weight {
                mem::swap(position, &mut self.candidate);
                orbit.energy = self.candidate_energy;
            }
            weight += new_weight;
            orbit.depth += 1;
            let turned = if orbit.depth == 1 {
                self.newest.pair_turns(integrator.simd, &self.behind.momentum, &self.head.momentum)
            } else {
                self.newest.joined_turns(integrator.simd, &mut self.whole)
            };
            mem::swap(&mut self.whole, &mut self.newest);
            orbit.truncated = !turned && orbit.depth == limits.max_depth;
            if turned || orbit.truncated {
                break;
            }
        }
        Ok(Transition {
            ln_density: Some(position.ln_density),
            acceptance: Some(tally.acceptance / f64::from(tally.points)),
            gradient_evaluations: integrator.gradient_evaluations,
            nan_rejections: integrator.nan_rejections,
            divergent: tally.divergent,
            orbit: Some(orbit),
        })
    }

    /// Adds `2^depth` points at the head and picks the candidate among them. Returns their total
    /// weight, or nothing if they turn or break down within themselves and so cannot be used.
    #[inline(always)]
    fn grow<S: Simd>(
        &mut self,
        integrator: &mut Integrator<S>,
        depth: u32,
        time: f64,
        refinement: Refinement,
        tally: &mut Tally,
        rng: &mut ChainRng,
    ) -> Result<Option<f64>> {
        let mut total = 0.0;
        for index in 0..1u32 << depth {
            let step =
                integrator.step(&self.head, &mut self.behind, time, refinement, &mut self.spare)?;
            mem::swap(&mut self.head, &mut self.behind);
            tally.points += 1;
            if step == Step::Blocked {
                return Ok(None);
            }
            let rise = self.head.energy - tally.start_energy;
            if !rise.is_finite() || rise > DIVERGENCE {
                tally.divergent = true;
                return Ok(None);
            }
            let weight = (-rise).min(LARGEST_LN_WEIGHT).exp();
            // A refined step counts as rejected, or refinement would hide a step size too large.
            if step == Step::Whole {
                tally.acceptance += weight.min(1.0);
            }
            total += weight;
            if index == 0 || rng.random::<f64>() * total < weight {
                self.candidate.copy_from(&self.head.position);
                self.candidate_energy = self.head.energy;
            }

            // Each trailing one of the index closes a subtree.
            let Some(joins) = (index.trailing_ones() as usize).checked_sub(1) else { continue };
            if self.newest.pair_turns(integrator.simd, &self.behind.momentum, &self.head.momentum) {
                return Ok(None);
            }
            for earlier in &mut self.waiting[..joins] {
                if self.newest.joined_turns(integrator.simd, earlier) {
                    return Ok(None);
                }
            }
            if index + 1 < 1 << depth {
                mem::swap(&mut self.waiting[joins], &mut self.newest);
            }
        }
        Ok(Some(total))
    }
}
