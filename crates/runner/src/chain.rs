use posterity_core::{ChainRng, Error, Result, Sampler, Target, Transition, Warmup};
use serde::{Deserialize, Serialize};

use crate::checkpoint::{Saved, Store};
use crate::kept::Kept;
use crate::plan::Plan;
use crate::threads::Ticks;
use crate::{Cancel, Draw, Progress, Sink};

/// Everything that decides the rest of a chain, but for the target.
#[derive(Serialize, Deserialize)]
pub(crate) struct Cursor<P, S> {
    pub point: P,
    pub state: S,
    rng: ChainRng,
    pub steps: usize,
    pub warmup_gradients: u64,
    /// The report on the steps since the last kept draw.
    thinned: Option<Transition>,
}

/// Finds a chain's first point.
pub(crate) type Start<'a, T> =
    dyn Fn(&mut T, &mut ChainRng) -> Result<<T as Target>::Point> + Sync + 'a;

/// What the chains share while they run.
pub(crate) struct Errand<'a, S> {
    pub sampler: &'a S,
    pub plan: &'a Plan,
    pub draws: usize,
    pub cancel: &'a Cancel,
    pub progress: Option<&'a (dyn Fn(Progress) + Sync + 'a)>,
    pub ticks: &'a Ticks,
}

/// One chain and everything it has drawn. Aligned so that no two threads write to one cache line.
#[repr(align(128))]
pub(crate) struct Chain<'a, T: Target, S: Sampler<T>> {
    pub number: usize,
    target: T,
    pub cursor: Cursor<T::Point, S::State>,
    row: Vec<f64>,
    pub kept: Kept,
    pub sink: Option<Box<dyn Sink<T::Point> + 'a>>,
    store: Option<Store<T>>,
    failure: Option<String>,
}

impl<T: Target + Clone, S: Sampler<T>> Chain<'_, T, S> {
    /// Starts the chain, or takes it up where `store` left it. Writes nothing.
    pub fn open(
        number: usize,
        mut target: T,
        sampler: &S,
        plan: &Plan,
        mut rng: ChainRng,
        mut store: Option<Store<T>>,
        start: &Start<T>,
    ) -> Result<Self> {
        let saved = store.as_mut().map(|store| store.load(plan)).transpose()?.flatten();
        let (cursor, kept) = if let Some(Saved { cursor, tuning, kept }) = saved {
            target.load_tuning(&tuning)?;
            (cursor, kept)
        } else {
            let point = start(&mut target, &mut rng)?;
            let state = sampler.start(&mut target, &point, &mut rng)?;
            let cursor = Cursor { point, state, rng, steps: 0, warmup_gradients: 0, thinned: None };
            (cursor, Kept::default())
        };
        let row = vec![0.0; plan.full_width];
        Ok(Self { number, target, cursor, row, kept, sink: None, store, failure: None })
    }

    /// Brings the sink and the checkpoint up to date.
    pub fn save(&mut self) -> Result<()> {
        self.sink.as_mut().map_or(Ok(()), |sink| sink.flush())?;
        let Self { store, cursor, target, .. } = self;
        store.as_mut().map_or(Ok(()), |store| store.save(cursor, target.save_tuning()))
    }

    /// Runs to the errand's end or until it is cancelled.
    pub fn run(&mut self, errand: &Errand<S>) -> Result<()> {
        if let Some(failure) = &self.failure {
            return Err(Error::Invalid(format!("it cannot go on after its failure: {failure}")));
        }
        Error::catch_panic(|| self.take_steps(errand)).inspect_err(|error| {
            self.failure = Some(error.to_string());
            // The cursor may be half way through a step, so only the draws are saved. If that fails
            // too, the first error is still the one to report.
            let _ = self.store.as_mut().map(|store| store.save_draws(self.cursor.warmup_gradients));
            let _ = self.sink.as_mut().map(|sink| Error::catch_panic(|| sink.flush()));
        })
    }

    fn take_steps(&mut self, errand: &Errand<S>) -> Result<()> {
        let &Errand { sampler, plan, cancel, progress, ticks, .. } = errand;
        let (first, total) = (self.cursor.steps, plan.steps_for(errand.draws));
        let mut saved_at = ticks.count();
        while self.cursor.steps < total && !cancel.is_cancelled() {
            self.step(sampler, plan)?;
            if let Some(progress) = progress {
                let done = self.cursor.steps;
                let warming_up = done <= plan.warmup;
                progress(Progress { chain: self.number, done, total, warming_up });
            }
            if ticks.count() != saved_at {
                self.save()?;
                saved_at = ticks.count();
            }
        }
        if self.cursor.steps == first { Ok(()) } else { self.save() }
    }

    /// Takes a step, then tunes if it was part of warm-up, or else keeps the draw if one is due.
    #[inline]
    fn step(&mut self, sampler: &S, plan: &Plan) -> Result<()> {
        let Cursor { point, state, rng, steps, warmup_gradients, thinned } = &mut self.cursor;
        let mut transition = sampler.step(&mut self.target, point, state, rng)?;
        *steps += 1;
        if *steps <= plan.warmup {
            *warmup_gradients += u64::from(transition.gradient_evaluations);
            let at = Warmup { done: *steps, total: plan.warmup };
            return sampler.adapt(&mut self.target, point, state, at, rng);
        }
        if plan.thin > 1 {
            // Merged, so that thinning hides no divergence.
            transition = thinned.take().map_or(transition, |earlier| earlier.then(transition));
            if !(*steps - plan.warmup).is_multiple_of(plan.thin) {
                *thinned = Some(transition);
                return Ok(());
            }
        }
        self.keep(&transition, plan)
    }

    #[inline]
    fn keep(&mut self, transition: &Transition, plan: &Plan) -> Result<()> {
        let point = &self.cursor.point;
        self.target.record(point, &mut self.row)?;
        // Places ascend, so nothing is overwritten before it is read.
        for (to, &from) in plan.places.iter().flatten().enumerate() {
            self.row[to] = self.row[from];
        }
        let values = &self.row[..plan.columns.len()];
        if plan.in_memory {
            self.kept.push(values, transition);
        }
        if let Some(store) = &mut self.store {
            store.push(values, transition)?;
        }
        if let Some(sink) = &mut self.sink {
            let index = plan.draws_in(self.cursor.steps) - 1;
            sink.write(Draw { index, point, values, transition })?;
        }
        Ok(())
    }
}
