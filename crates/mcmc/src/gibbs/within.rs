use posterity_core::{ChainRng, Error, Memory, Result, Sampler, Target, Transition, Warmup};
use serde::Serialize;

/// A block of a [`Gibbs`](crate::Gibbs) scan that is moved by any sampler.
///
/// Its conditional is made afresh for each step, so it should be cheap to make. For one that is
/// not, such as a model, implement [`Block`](posterity_core::Block).
#[derive(Clone, Debug, Serialize)]
#[serde(bound = "S: Serialize")]
pub struct Within<S, P, C: Target, F> {
    sampler: S,
    #[serde(skip)]
    block: fn(&mut P) -> &mut C::Point,
    #[serde(skip)]
    conditional: F,
}

impl<S: Sampler<C>, P, C: Target, F: Fn(&P) -> C> Within<S, P, C, F> {
    /// `sampler` moves the `block` of the point, on the target that `conditional` makes of the rest.
    pub fn new(sampler: S, block: fn(&mut P) -> &mut C::Point, conditional: F) -> Self {
        Self { sampler, block, conditional }
    }
}

impl<T, S, P, C, F> Sampler<T> for Within<S, P, C, F>
where
    T: Target<Point = P> + ?Sized,
    S: Sampler<C>,
    P: Clone,
    C: Target,
    F: Fn(&P) -> C,
{
    type State = S::State;

    fn start(&self, _: &mut T, point: &P, rng: &mut ChainRng) -> Result<S::State> {
        self.sampler.memory().allow_in_block()?;
        self.sampler.start(&mut (self.conditional)(point), (self.block)(&mut point.clone()), rng)
    }

    fn step(
        &self,
        _: &mut T,
        point: &mut P,
        state: &mut S::State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let (target, block) = (&mut (self.conditional)(point), (self.block)(point));
        self.sampler.refresh(target, block, state)?;
        Ok(Transition { ln_density: None, ..self.sampler.step(target, block, state, rng)? })
    }

    // A step refreshes the sampler when it makes the conditional.
    fn refresh(&self, _: &mut T, _: &P, _: &mut S::State) -> Result<()> {
        Ok(())
    }

    fn adapt(
        &self,
        _: &mut T,
        point: &mut P,
        state: &mut S::State,
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        let (target, block) = (&mut (self.conditional)(point), (self.block)(point));
        let before = target.save_tuning();
        self.sampler.refresh(target, block, state)?;
        self.sampler.adapt(target, block, state, at, rng)?;
        if target.save_tuning() == before {
            return Ok(());
        }
        let reason =
            "warm-up changed a conditional that is made afresh each step; implement `Block`";
        Err(Error::Invalid(reason.into()))
    }

    fn memory(&self) -> Memory {
        self.sampler.memory()
    }

    fn bias(&self) -> f64 {
        self.sampler.bias()
    }
}
