use std::mem;

use posterity_core::{ChainRng, Error, Gradient, Result};
use posterity_math::Real;
use posterity_math::simd::{self, Buffer, Lanes, Pack, Simd};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::Metric;

/// A point with its log density and gradient.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Position {
    pub x: Buffer,
    pub gradient: Buffer,
    pub ln_density: f64,
}

impl Position {
    pub fn zeros(dim: usize) -> Self {
        Self { x: Buffer::zeros(dim), gradient: Buffer::zeros(dim), ln_density: 0.0 }
    }

    /// Moves to `x`, where the density and its gradient must be finite.
    pub fn move_to<T: Gradient + ?Sized>(&mut self, target: &mut T, x: &[f64]) -> Result<()> {
        if x.len() != self.x.len() {
            return Err(Error::Shape(format!(
                "a point of length {} for a target of dimension {}",
                x.len(),
                self.x.len()
            )));
        }
        self.x.copy_from_slice(x);
        self.ln_density = target.ln_density_and_gradient(x, &mut self.gradient)?;
        if !self.ln_density.is_finite() {
            return Err(Error::NoStart(format!(
                "the log density is {} at the chain's point",
                self.ln_density
            )));
        }
        match self.gradient.iter().position(|slope| !slope.is_finite()) {
            Some(i) => Err(Error::NoStart(format!(
                "the gradient is {} in coordinate {}, at {:?}",
                self.gradient[i],
                i + 1,
                x[i]
            ))),
            None => Ok(()),
        }
    }

    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self) {
        self.x.copy_from(&other.x);
        self.gradient.copy_from(&other.gradient);
        self.ln_density = other.ln_density;
    }
}

/// A point of phase space.
#[derive(Clone, Debug)]
pub(crate) struct Phase {
    pub position: Position,
    pub momentum: Buffer,
    /// The gradient in whitened coordinates.
    pub force: Buffer,
    pub energy: f64,
}

impl Phase {
    pub fn zeros(dim: usize) -> Box<Self> {
        Box::new(Self {
            position: Position::zeros(dim),
            momentum: Buffer::zeros(dim),
            force: Buffer::zeros(dim),
            energy: 0.0,
        })
    }

    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self) {
        self.position.copy_from(&other.position);
        self.momentum.copy_from(&other.momentum);
        self.force.copy_from(&other.force);
        self.energy = other.energy;
    }
}

/// When a step is split into smaller ones (Bou-Rabee, Carpenter, Kleppe and Liu, arXiv 2506.18746).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Refinement {
    /// The energy error above which the step is halved.
    pub tolerance: f64,
    pub max_halvings: u32,
}

/// How a step went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Whole,
    Refined,
    /// The step cannot be used, though nothing broke down: it met the edge of the support, or the
    /// way back would have been taken with coarser steps.
    Blocked,
}

/// How an attempt at a step in a given number of parts ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attempt {
    Accurate,
    Inaccurate,
    /// Small, accurate steps led straight to zero density, so smaller ones would too.
    Wall,
}

/// A target's log density and gradient. Behind a pointer, the vector code is compiled once, here,
/// rather than for every type of target.
pub(crate) type GradientFn<'a> = dyn FnMut(&[f64], &mut [f64]) -> Result<f64> + 'a;

/// The leapfrog integrator on one target, with counts of its work.
pub(crate) struct Integrator<'a, S> {
    pub simd: S,
    pub target: &'a mut GradientFn<'a>,
    pub metric: &'a Metric,
    pub scratch: &'a mut [Buffer; 2],
    pub gradient_evaluations: u32,
    pub nan_rejections: u32,
}

impl<S: Simd> Integrator<'_, S> {
    /// Puts `phase` at `position` with a fresh momentum.
    #[inline(always)]
    pub fn launch(&mut self, position: &Position, phase: &mut Phase, rng: &mut ChainRng) {
        // An overflow in an earlier orbit may have left NaN in the padding.
        phase.momentum.packs_mut().last_mut().into_iter().for_each(|pack| *pack = Pack::default());
        phase.momentum.fill_with(|| rng.sample(StandardNormal));
        phase.position.copy_from(position);
        self.metric.whiten(self.simd, &position.gradient, &mut phase.force, self.scratch);
        let momentum = phase.momentum.packs();
        phase.energy = 0.5 * simd::dot(self.simd, momentum, momentum).sum() - position.ln_density;
    }

    /// One leapfrog step. The energy is infinite or NaN if it leaves the target's support.
    #[inline(always)]
    pub fn leapfrog(&mut self, from: &Phase, to: &mut Phase, time: f64) -> Result<()> {
        let simd = self.simd;
        let half = Lanes::splat(simd, 0.5 * time);
        for ((to, from), force) in
            to.momentum.packs_mut().iter_mut().zip(from.momentum.packs()).zip(from.force.packs())
        {
            *to = Lanes::new(simd, *force).times_plus(half, Lanes::new(simd, *from)).pack();
        }
        let Position { x, gradient, ln_density } = &mut to.position;
        self.metric.drift(simd, (&from.position.x, x), &to.momentum, time, self.scratch);
        *ln_density = (self.target)(x, gradient)?;
        self.gradient_evaluations += 1;
        self.nan_rejections += u32::from(ln_density.is_nan());
        self.metric.whiten(simd, gradient, &mut to.force, self.scratch);
        let mut squares = Lanes::splat(simd, 0.0);
        for (momentum, force) in to.momentum.packs_mut().iter_mut().zip(to.force.packs()) {
            let kicked = Lanes::new(simd, *force).times_plus(half, Lanes::new(simd, *momentum));
            squares = kicked.times_plus(kicked, squares);
            *momentum = kicked.pack();
        }
        to.energy = 0.5 * squares.sum() - *ln_density;
        Ok(())
    }

    /// Advances by `time` in the fewest halvings that keep the energy error within the tolerance.
    #[inline(always)]
    pub fn step(
        &mut self,
        from: &Phase,
        to: &mut Box<Phase>,
        time: f64,
        refinement: Refinement,
        spare: &mut [Box<Phase>; 2],
    ) -> Result<Step> {
        self.leapfrog(from, to, time)?;
        if (to.energy - from.energy).abs() <= refinement.tolerance || refinement.max_halvings == 0 {
            return Ok(Step::Whole);
        }
        self.refine(from, to, time, refinement, spare)
    }

    #[cold]
    fn refine(
        &mut self,
        from: &Phase,
        to: &mut Box<Phase>,
        time: f64,
        refinement: Refinement,
        [back, spare]: &mut [Box<Phase>; 2],
    ) -> Result<Step> {
        let mut halvings = 1;
        loop {
            match self.attempt(from, to, spare, time, halvings, refinement)? {
                Attempt::Wall => return Ok(Step::Blocked),
                Attempt::Inaccurate if halvings < refinement.max_halvings => halvings += 1,
                _ => break,
            }
        }
        if to.energy.is_finite() {
            for coarser in (0..halvings).rev() {
                if self.attempt(to, back, spare, -time, coarser, refinement)? != Attempt::Inaccurate
                {
                    return Ok(Step::Blocked);
                }
            }
        }
        Ok(Step::Refined)
    }

    /// Advances by `time` in `2^halvings` steps.
    fn attempt(
        &mut self,
        from: &Phase,
        to: &mut Box<Phase>,
        spare: &mut Box<Phase>,
        time: f64,
        halvings: u32,
        refinement: Refinement,
    ) -> Result<Attempt> {
        const HALVINGS_TO_SEE_A_WALL: u32 = 3;
        let is_accurate =
            |phase: &Phase| (phase.energy - from.energy).abs() <= refinement.tolerance;
        let parts = 1u32 << halvings;
        to.copy_from(from);
        self.simd.vectorize(
            #[inline(always)]
            || {
                for _ in 0..parts {
                    self.leapfrog(to, spare, time / f64::from(parts))?;
                    mem::swap(to, spare);
                    if !to.energy.is_finite() {
                        let is_wall = to.position.ln_density == f64::NEG_INFINITY
                            && halvings >= HALVINGS_TO_SEE_A_WALL
                            && is_accurate(spare);
                        return Ok(if is_wall { Attempt::Wall } else { Attempt::Inaccurate });
                    }
                }
                Ok(if is_accurate(to) { Attempt::Accurate } else { Attempt::Inaccurate })
            },
        )
    }
}
