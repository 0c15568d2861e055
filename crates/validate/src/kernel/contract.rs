//! The promises of the `Sampler` trait that can be checked without statistics.

use std::sync::Arc;

use ciborium::Value;
use posterity_core::{ChainRng, Draws, Error, Memory, Result, Sampler, Target};
use posterity_runner::{Cancel, Checkpoint, Run};
use rand::Rng;
use serde::Serialize;

use super::{ExactDraw, Replicate};
use crate::Checks;
use crate::report::Finding;

const DRAWS: usize = 50;

type Promise<T, S> = fn(&T, &S, &ExactDraw<T>, &mut ChainRng) -> Result<()>;

impl Checks {
    /// One check for each promise, which must be kept on all the named `targets`.
    pub(crate) fn contract<T, S>(
        &mut self,
        prefix: &str,
        targets: &[(String, T)],
        sampler: &Arc<S>,
        draw: Arc<ExactDraw<'static, T>>,
    ) where
        T: Target<Point: Send> + Clone + Send + 'static,
        S: Sampler<T, State: Send> + Serialize + Send + Sync + 'static,
    {
        let mut promises: Vec<(_, Promise<T, S>)> = vec![
            ("same bits on any number of threads", threads),
            ("resume from a checkpoint", resume),
            ("no allocation in a step", allocation),
        ];
        if sampler.memory() == Memory::None {
            promises.push(("no tuning after warm-up", forgetfulness));
        }
        for (check, promise) in promises {
            let (targets, sampler, draw) = (targets.to_vec(), sampler.clone(), draw.clone());
            self.add(format!("{prefix}{check}"), move |trial| {
                let broken = targets.iter().find_map(|(place, target)| {
                    let error = promise(target, &sampler, &*draw, &mut trial.rng).err()?;
                    Some(Finding::failed(format!("{place}{error}")))
                });
                Ok(broken.unwrap_or_else(|| Finding::passed("")))
            });
        }
    }
}

fn require(kept: bool, otherwise: &str) -> Result<()> {
    if kept { Ok(()) } else { Err(Error::Invalid(otherwise.into())) }
}

/// Compared as text, in which NaN equals itself.
fn identical(a: &Draws, b: &Draws) -> bool {
    let text = |draws: &Draws| {
        let reports: Vec<_> = draws.transitions().into_iter().flatten().collect();
        format!("{:?} {reports:?}", draws.values().iter().collect::<Vec<_>>())
    };
    text(a) == text(b)
}

fn tree(point: &impl Serialize) -> Result<Value> {
    Value::serialized(point).map_err(|error| Error::Invalid(error.to_string()))
}

fn threads<T, S>(target: &T, sampler: &S, _: &ExactDraw<T>, rng: &mut ChainRng) -> Result<()>
where
    T: Target<Point: Send> + Clone + Send,
    S: Sampler<T, State: Send> + Sync,
{
    let seed = rng.next_u64();
    let on =
        |threads| Run::new(target, sampler).chains(3).seed(seed).threads(threads).sample(DRAWS);
    let alone = on(1)?;
    require(
        identical(&alone, &on(2)?) && identical(&alone, &on(3)?),
        "one seed gave different draws: chains share something, or use another source of chance",
    )
}

fn resume<T, S>(target: &T, sampler: &S, _: &ExactDraw<T>, rng: &mut ChainRng) -> Result<()>
where
    T: Target<Point: Send> + Clone + Send,
    S: Sampler<T, State: Send> + Serialize + Sync,
{
    let seed = rng.next_u64();
    let run = || Run::new(target, sampler).chains(1).seed(seed);
    let folder =
        tempfile::tempdir().map_err(|source| Error::Io { path: std::env::temp_dir(), source })?;
    let saving = || run().checkpoint(Checkpoint::new(folder.path()));
    let warmup = sampler.default_warmup(target);
    for stop in [1, warmup / 7, warmup / 2 + 1, warmup, warmup + 7] {
        let cancel = Cancel::default();
        let stopping = saving().cancel_with(&cancel).on_progress(move |progress| {
            if progress.done >= stop {
                cancel.cancel();
            }
        });
        match stopping.sample(DRAWS) {
            Ok(_) | Err(Error::Cancelled) => {}
            Err(error) => return Err(error),
        }
    }
    require(
        identical(&saving().sample(DRAWS)?, &run().sample(DRAWS)?),
        "a resumed run differs from an unbroken one: part of the state is not saved",
    )
}

fn allocation<T: Target + Clone, S: Sampler<T>>(
    target: &T,
    sampler: &S,
    draw: &ExactDraw<T>,
    rng: &mut ChainRng,
) -> Result<()> {
    const STEPS: usize = 500;
    fn size(value: &Value) -> usize {
        1 + match value {
            Value::Array(items) => items.iter().map(size).sum(),
            Value::Map(fields) => fields.iter().map(|(_, value)| size(value)).sum(),
            Value::Bytes(bytes) => bytes.len(),
            _ => 0,
        }
    }
    let mut chain = Replicate::tuned(target.clone(), sampler, draw, rng)?;
    (0..100).try_for_each(|_| chain.step(rng).map(drop))?;
    let (mut before, mut ever_grew, mut allocating) = (size(&tree(&chain.point)?), false, 0);
    for _ in 0..STEPS {
        let mut stepped = Ok(());
        let count = allocation_counter::measure(|| stepped = chain.step(rng).map(drop)).count_total;
        stepped?;
        let after = size(&tree(&chain.point)?);
        ever_grew |= after > before;
        allocating += usize::from(count > 0 && after <= before);
        before = after;
    }
    // Where points grow, scratch space may now and then grow for a proposal that is rejected.
    let allowed = if ever_grew { STEPS / 50 } else { 0 };
    require(allocating <= allowed, &format!("{allocating} of {STEPS} steps allocated"))
}

/// From one point with one generator, a step must be the same whatever steps came before.
fn forgetfulness<T: Target + Clone, S: Sampler<T>>(
    target: &T,
    sampler: &S,
    draw: &ExactDraw<T>,
    rng: &mut ChainRng,
) -> Result<()> {
    let mut chain = Replicate::tuned(target.clone(), sampler, draw, rng)?;
    for _ in 0..20 {
        let seed = rng.next_u64();
        let mut replay = || -> Result<String> {
            let rng = &mut ChainRng::new(seed, 0);
            chain.restart(draw, rng)?;
            (0..10).try_for_each(|_| chain.step(rng).map(drop))?;
            Ok(format!("{:?}", tree(&chain.point)?))
        };
        require(
            replay()? == replay()?,
            "a step depends on earlier ones: `step` tunes, `refresh` leaves a cache stale, or \
             `memory` does not declare what the state carries",
        )?;
    }
    Ok(())
}
