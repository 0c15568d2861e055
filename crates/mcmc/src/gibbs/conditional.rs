use posterity_core::{ChainRng, Result, Sampler, Target, Transition};
use serde::Serialize;

/// A block of a [`Gibbs`](crate::Gibbs) scan that is drawn exactly from its full conditional.
#[derive(Clone, Debug, Serialize)]
#[serde(bound = "")]
pub struct Conditional<F> {
    #[serde(skip)]
    draw: F,
}

impl<F> Conditional<F> {
    /// `draw` replaces its part of the point by a draw given the rest.
    pub fn new<P>(draw: F) -> Self
    where
        F: Fn(&mut P, &mut ChainRng),
    {
        Self { draw }
    }
}

impl<T: Target + ?Sized, F: Fn(&mut T::Point, &mut ChainRng)> Sampler<T> for Conditional<F> {
    type State = ();

    fn start(&self, _: &mut T, _: &T::Point, _: &mut ChainRng) -> Result<()> {
        Ok(())
    }

    fn step(
        &self,
        _: &mut T,
        point: &mut T::Point,
        (): &mut (),
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        (self.draw)(point, rng);
        Ok(Transition::default())
    }

    fn refresh(&self, _: &mut T, _: &T::Point, (): &mut ()) -> Result<()> {
        Ok(())
    }
}
