use posterity_core::{ChainRng, Memory, Result, Sampler, Target, Transition, Warmup};

/// Makes an exact draw from a target.
pub(crate) type ExactDraw<'a, T> =
    dyn Fn(&mut T, &mut ChainRng) -> Result<<T as Target>::Point> + Send + Sync + 'a;

/// A tuned chain that is put at one exact draw after another. Each is independent of the tuning,
/// so under a correct sampler every later point is an exact draw too, however slowly it mixes.
pub(crate) struct Replicate<'a, T: Target, S: Sampler<T>> {
    pub target: T,
    pub point: T::Point,
    pub state: S::State,
    sampler: &'a S,
}

impl<'a, T: Target, S: Sampler<T>> Replicate<'a, T, S> {
    /// A chain at `point`, before any warm-up.
    pub fn at(point: T::Point, mut target: T, sampler: &'a S, rng: &mut ChainRng) -> Result<Self> {
        let state = sampler.start(&mut target, &point, rng)?;
        Ok(Self { target, point, state, sampler })
    }

    /// A chain that has been through warm-up, begun at an exact draw.
    pub fn tuned(
        mut target: T,
        sampler: &'a S,
        draw: &ExactDraw<T>,
        rng: &mut ChainRng,
    ) -> Result<Self> {
        let mut chain = Self::at(draw(&mut target, rng)?, target, sampler, rng)?;
        chain.warm_up(rng, |_, _| Ok(()))?;
        // A population cannot be drawn exactly, but soon forgets its start among exact draws.
        if sampler.memory() == Memory::Population {
            for _ in 0..64 {
                chain.restart(draw, rng)?;
                (0..4).try_for_each(|_| chain.step(rng).map(drop))?;
            }
        }
        Ok(chain)
    }

    /// Runs the sampler's own warm-up, with `between` after each step.
    pub fn warm_up(
        &mut self,
        rng: &mut ChainRng,
        mut between: impl FnMut(&mut Self, &mut ChainRng) -> Result<()>,
    ) -> Result<()> {
        let total = self.sampler.default_warmup(&self.target);
        for done in 1..=total {
            self.step(rng)?;
            let Self { target, point, state, sampler } = self;
            sampler.adapt(target, point, state, Warmup { done, total }, rng)?;
            between(self, rng)?;
        }
        Ok(())
    }

    pub fn restart(&mut self, draw: &ExactDraw<T>, rng: &mut ChainRng) -> Result<()> {
        self.point = draw(&mut self.target, rng)?;
        self.refresh()
    }

    pub fn refresh(&mut self) -> Result<()> {
        self.sampler.refresh(&mut self.target, &self.point, &mut self.state)
    }

    pub fn step(&mut self, rng: &mut ChainRng) -> Result<Transition> {
        self.sampler.step(&mut self.target, &mut self.point, &mut self.state, rng)
    }
}
