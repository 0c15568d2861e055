use posterity_core::{ChainRng, Result, Sampler, Transition};
use serde::{Deserialize, Serialize};

use crate::Weighted;
use crate::accept::{Tally, standing};

/// Metropolis-Hastings with your own proposal, on any type of point.
///
/// A proposal changes a copy of the current point. The copy is made by `clone_from`, which a derived
/// `Clone` turns into an allocation if the point holds a `Vec`.
#[derive(Clone, Debug, Serialize)]
#[serde(bound = "")]
pub struct Metropolis<F> {
    #[serde(skip)]
    propose: F,
}

impl Metropolis<()> {
    /// `propose` moves the point and returns `ln q(old | new) - ln q(new | old)`.
    pub fn new<P, F: Fn(&mut P, &mut ChainRng) -> f64>(propose: F) -> Metropolis<F> {
        Metropolis { propose }
    }

    /// `propose` is as likely to make a move as to undo it.
    pub fn symmetric<P>(
        propose: impl Fn(&mut P, &mut ChainRng),
    ) -> Metropolis<impl Fn(&mut P, &mut ChainRng) -> f64> {
        Self::new(move |point, rng| {
            propose(point, rng);
            0.0
        })
    }

    /// The independence sampler: proposals come from `draw`, whose log density, but for a constant,
    /// is `ln_density`.
    pub fn independent<P>(
        draw: impl Fn(&mut ChainRng) -> P,
        ln_density: impl Fn(&P) -> f64,
    ) -> Metropolis<impl Fn(&mut P, &mut ChainRng) -> f64> {
        Self::new(move |point, rng| {
            let old = std::mem::replace(point, draw(rng));
            ln_density(&old) - ln_density(point)
        })
    }
}

/// The state of one chain of [`Metropolis`].
#[derive(Debug, Serialize, Deserialize)]
pub struct MetropolisState<P> {
    ln_weight: f64,
    proposal: P,
}

impl<P: Clone> MetropolisState<P> {
    pub(crate) fn new<T: Weighted<Point = P> + ?Sized>(target: &mut T, point: &P) -> Result<Self> {
        Ok(Self { ln_weight: standing(target.ln_weight(point)?)?, proposal: point.clone() })
    }

    pub(crate) fn refresh<T>(&mut self, target: &mut T, point: &P) -> Result<()>
    where
        T: Weighted<Point = P> + ?Sized,
    {
        standing(target.ln_weight(point)?).map(|ln_weight| self.ln_weight = ln_weight)
    }

    /// Offers what `propose` makes of `point`, and returns the log weight where the chain ends up.
    #[inline]
    pub(crate) fn offer<T: Weighted<Point = P> + ?Sized>(
        &mut self,
        (target, point): (&mut T, &mut P),
        tally: &mut Tally,
        rng: &mut ChainRng,
        propose: impl FnOnce(&mut T, &mut P, &mut ChainRng) -> f64,
    ) -> Result<f64> {
        self.proposal.clone_from(point);
        let ln_hastings = propose(target, &mut self.proposal, rng);
        let proposed = match ln_hastings {
            f64::NEG_INFINITY => f64::NEG_INFINITY,
            _ => tally.screen(target.ln_weight(&self.proposal)?),
        };
        if tally.decide(proposed - self.ln_weight + ln_hastings, rng).0 {
            std::mem::swap(point, &mut self.proposal);
            self.ln_weight = proposed;
        }
        Ok(self.ln_weight)
    }
}

impl<T: Weighted + ?Sized, F: Fn(&mut T::Point, &mut ChainRng) -> f64> Sampler<T>
    for Metropolis<F>
{
    type State = MetropolisState<T::Point>;

    fn start(&self, target: &mut T, point: &T::Point, _: &mut ChainRng) -> Result<Self::State> {
        MetropolisState::new(target, point)
    }

    fn step(
        &self,
        target: &mut T,
        point: &mut T::Point,
        state: &mut Self::State,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let mut tally = Tally::default();
        let ln_weight = state
            .offer((target, point), &mut tally, rng, |_, point, rng| (self.propose)(point, rng))?;
        Ok(tally.report(Some(ln_weight)))
    }

    fn refresh(&self, target: &mut T, point: &T::Point, state: &mut Self::State) -> Result<()> {
        state.refresh(target, point)
    }
}
