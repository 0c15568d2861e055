use posterity_core::registry::{self, Entry};
use posterity_core::{ChainRng, Error, LogDensity, Result, Sampler, Transition, Warmup, check};
use rand::RngExt;
use rand_distr::Exp1;
use serde::{Deserialize, Serialize};

use crate::accept::{Tally, standing_at};

const MAX_STEPS_OUT: u32 = 1000;
const MAX_DOUBLINGS: u32 = 30;
/// Enough to shrink the widest interval to the smallest number.
const MAX_SHRINKS: u32 = 5000;
/// A density that has not fallen this many widths away is taken to be improper.
const FAR: f64 = 1e40;

/// Slice sampling of one coordinate after another (Neal, 2003), registered as `slice`. Any width
/// gives correct draws; warm-up finds ones that make them cheap.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Slice {
    /// How the first interval grows to cover the slice.
    pub expansion: Expansion,
    /// A fixed width of the first interval, in place of tuned ones.
    pub width: Option<f64>,
}

registry::submit! { Entry::new::<Slice, dyn LogDensity>("slice") }

/// How [`Slice`] grows its interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Expansion {
    /// A width at a time, at most 1,000 times.
    #[default]
    SteppingOut,
    /// By doubling, at most 30 times, which is cheaper where the slice's size varies greatly.
    Doubling,
}

/// The state of one chain of [`Slice`].
#[derive(Debug, Serialize, Deserialize)]
pub struct SliceState {
    ln_density: f64,
    widths: Vec<f64>,
    /// How far the last step moved each coordinate.
    jumps: Vec<f64>,
}

/// The density along one coordinate, and the level that defines the slice.
struct Line<'a, T: ?Sized> {
    target: &'a mut T,
    x: &'a mut [f64],
    coordinate: usize,
    origin: f64,
    width: f64,
    level: f64,
    tally: &'a mut Tally,
}

impl<T: LogDensity + ?Sized> Line<'_, T> {
    #[inline]
    fn at(&mut self, value: f64) -> Result<f64> {
        self.x[self.coordinate] = value;
        Ok(self.tally.screen(self.target.ln_density(self.x)?))
    }

    #[inline]
    fn holds(&mut self, value: f64) -> Result<bool> {
        Ok(self.at(value)? >= self.level)
    }

    /// The limit on steps is split at random between the ends, which keeps the update reversible.
    fn step_out(&mut self, ends: &mut [f64; 2], rng: &mut ChainRng) -> Result<()> {
        let left = rng.random_range(0..=MAX_STEPS_OUT);
        for (end, limit, step) in [(0, left, -self.width), (1, MAX_STEPS_OUT - left, self.width)] {
            let mut taken = 0;
            while taken < limit && self.holds(ends[end])? {
                ends[end] += step;
                taken += 1;
            }
            if taken == limit && limit >= MAX_STEPS_OUT / 2 {
                self.require_an_end(step)?;
            }
        }
        Ok(())
    }

    fn double(&mut self, ends: &mut [f64; 2], rng: &mut ChainRng) -> Result<()> {
        let mut inside = [self.holds(ends[0])?, self.holds(ends[1])?];
        for _ in 0..MAX_DOUBLINGS {
            if inside == [false; 2] {
                return Ok(());
            }
            let end = usize::from(rng.random::<bool>());
            ends[end] += ends[end] - ends[1 - end];
            inside[end] = self.holds(ends[end])?;
        }
        self.require_an_end(-self.width).and_then(|()| self.require_an_end(self.width))
    }

    /// Whether doubling from `value` could have given the same interval.
    fn is_reversible(&mut self, value: f64, mut ends: [f64; 2]) -> Result<bool> {
        let mut parted = false;
        for _ in 0..MAX_DOUBLINGS {
            if ends[1] - ends[0] <= 1.1 * self.width {
                break;
            }
            let middle = ends[0].midpoint(ends[1]);
            parted |= (self.origin < middle) != (value < middle);
            ends[usize::from(value < middle)] = middle;
            if parted && !self.holds(ends[0])? && !self.holds(ends[1])? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[cold]
    fn require_an_end(&mut self, step: f64) -> Result<()> {
        let far = self.origin + FAR * step;
        if !self.holds(far)? {
            return Ok(());
        }
        Err(Error::Numerical(format!(
            "the density is improper: in coordinate {} it has not fallen between {:?} and {far:e}",
            self.coordinate + 1,
            self.origin
        )))
    }

    /// Moves to a point of the slice, and returns its log density.
    fn draw(&mut self, expansion: Expansion, rng: &mut ChainRng) -> Result<f64> {
        let left = self.origin - self.width * rng.random::<f64>();
        let mut outer = [left, left + self.width];
        match expansion {
            Expansion::SteppingOut => self.step_out(&mut outer, rng)?,
            Expansion::Doubling => self.double(&mut outer, rng)?,
        }
        let (mut ends, spacing) = (outer, self.origin.next_up() - self.origin);
        for _ in 0..MAX_SHRINKS {
            let value = ends[0] + (ends[1] - ends[0]) * rng.random::<f64>();
            let ln_density = self.at(value)?;
            if ln_density >= self.level
                && (expansion == Expansion::SteppingOut || self.is_reversible(value, outer)?)
            {
                self.x[self.coordinate] = value;
                return Ok(ln_density);
            }
            ends[usize::from(value > self.origin)] = value;
            if ends[1] - ends[0] <= 4.0 * spacing {
                break;
            }
        }
        Err(Error::Numerical(format!(
            "the slice shrank to nothing in coordinate {}: the density is a spike at {:?}, or noisy",
            self.coordinate + 1,
            self.origin
        )))
    }
}

impl<T: LogDensity + ?Sized> Sampler<T> for Slice {
    type State = SliceState;

    fn start(&self, target: &mut T, x: &Vec<f64>, _: &mut ChainRng) -> Result<SliceState> {
        self.width.map_or(Ok(()), |value| check::positive("width", value))?;
        // A width below the rounding of the coordinate could never grow.
        let widths = x.iter().map(|x| self.width.unwrap_or(x.abs().max(1.0))).collect();
        Ok(SliceState { ln_density: standing_at(target, x)?, widths, jumps: vec![0.0; x.len()] })
    }

    fn step(
        &self,
        target: &mut T,
        x: &mut Vec<f64>,
        SliceState { ln_density, widths, jumps }: &mut SliceState,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let tally = &mut Tally::default();
        for (coordinate, (&width, jump)) in widths.iter().zip(jumps).enumerate() {
            let (origin, level) = (x[coordinate], *ln_density - rng.sample::<f64, _>(Exp1));
            let mut line = Line { target, x, coordinate, origin, width, level, tally };
            *ln_density = line.draw(self.expansion, rng)?;
            *jump = (x[coordinate] - origin).abs();
        }
        Ok(tally.report(Some(*ln_density)))
    }

    fn refresh(&self, target: &mut T, x: &Vec<f64>, state: &mut SliceState) -> Result<()> {
        standing_at(target, x).map(|ln_density| state.ln_density = ln_density)
    }

    fn adapt(
        &self,
        _: &mut T,
        _: &mut Vec<f64>,
        state: &mut SliceState,
        at: Warmup,
        _: &mut ChainRng,
    ) -> Result<()> {
        // A slice is on average three times as long as the jump within it. Early jumps are soon
        // forgotten, since they may be the way in from far out.
        let gain = if 2 * at.done <= at.total { 0.4 } else { 0.05 };
        if self.width.is_none() {
            let each = state.widths.iter_mut().zip(&state.jumps);
            each.for_each(|(width, jump)| *width += gain * (4.0 * jump - *width));
        }
        Ok(())
    }

    fn default_warmup(&self, _: &T) -> usize {
        300
    }
}
