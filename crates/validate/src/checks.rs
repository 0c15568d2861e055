use std::fmt::Display;

use posterity_core::{ChainRng, Error, Result};

use crate::report::Finding;
use crate::significance::{GROUPS, Quantity, Trial};

type Work = Box<dyn FnOnce(&mut Trial) -> Result<Vec<Finding>> + Send>;

/// One simulation, and the checks that it decides.
pub(crate) struct Job {
    pub checks: Vec<String>,
    pub work: Work,
}

/// The checks of one sampler or method. They are only listed here, and later run in parallel. An
/// error or a panic fails the check that met it.
pub struct Checks {
    pub(crate) jobs: Vec<Job>,
}

impl Checks {
    pub(crate) fn new() -> Self {
        Self { jobs: Vec::new() }
    }

    pub(crate) fn add_several(
        &mut self,
        checks: Vec<String>,
        work: impl FnOnce(&mut Trial) -> Result<Vec<Finding>> + Send + 'static,
    ) {
        self.jobs.push(Job { checks, work: Box::new(work) });
    }

    pub(crate) fn add(
        &mut self,
        check: impl Into<String>,
        work: impl FnOnce(&mut Trial) -> Result<Finding> + Send + 'static,
    ) {
        self.add_several(vec![check.into()], |trial| Ok(vec![work(trial)?]));
    }

    /// Passes unless `test` returns an error or panics, so it may use `assert!`.
    pub fn holds(&mut self, check: &str, test: impl FnOnce() -> Result<()> + Send + 'static) {
        self.add(check, |_| test().map(|()| Finding::passed("")));
    }

    /// `compute` gives triples of a name, the method's value and the exact value. Each pair must
    /// agree to a relative `tolerance`, which is absolute where the exact value is zero.
    pub fn exact<N: Display, I: IntoIterator<Item = (N, f64, f64)>>(
        &mut self,
        check: &str,
        tolerance: f64,
        compute: impl FnOnce() -> Result<I> + Send + 'static,
    ) {
        self.add(check, move |_| {
            let with_error = |(name, value, exact): (N, f64, f64)| {
                let scale = if exact == 0.0 { 1.0 } else { exact };
                let error = if value == exact { 0.0 } else { ((value - exact) / scale).abs() };
                (error, name, value, exact)
            };
            let worst = compute()?.into_iter().map(with_error).max_by(|a, b| a.0.total_cmp(&b.0));
            let (error, name, value, exact) =
                worst.ok_or_else(|| Error::Invalid("there is nothing to compare".into()))?;
            Ok(if error <= tolerance {
                Finding::passed(format!("largest error {error:.1e}, within {tolerance:.0e}"))
            } else {
                Finding::failed(format!("{name} is {value:?}, and should be {exact:?}"))
            })
        });
    }

    /// Each call of `draw` writes an independent, unbiased estimate of every `exact` mean, such as
    /// a function of one random draw. It is called about `draws` times, and more under suspicion.
    ///
    /// The stated false-alarm rate needs light tails: bound what is heavy-tailed, and count only
    /// events that occur a hundred times or more.
    pub fn means(
        &mut self,
        check: &str,
        exact: impl IntoIterator<Item = (impl Display, f64)>,
        draws: usize,
        mut draw: impl FnMut(&mut ChainRng, &mut [f64]) -> Result<()> + Send + 'static,
    ) {
        let quantities: Vec<_> = (exact.into_iter())
            .map(|(name, exact)| Quantity { name: name.to_string(), exact, allowance: 0.0 })
            .collect();
        self.add(check, move |trial| {
            let (per_group, mut values) = (draws.div_ceil(GROUPS), vec![0.0; quantities.len()]);
            let group = |rng: &mut ChainRng, means: &mut [f64]| {
                for _ in 0..per_group {
                    values.fill(0.0);
                    draw(rng, &mut values)?;
                    accumulate(means, &values, 1.0 / per_group as f64);
                }
                Ok(())
            };
            Ok(trial.compare(&[&quantities], group)?.0.remove(0))
        });
    }
}

pub(crate) fn accumulate(sums: &mut [f64], values: &[f64], weight: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
}
