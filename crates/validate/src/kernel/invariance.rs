use posterity_core::{ChainRng, Result, Sampler, Target};

use super::scores::{allowance, variances};
use super::{ExactDraw, Replicate};
use crate::checks::accumulate;
use crate::report::Finding;
use crate::significance::{Quantity, Trial};

/// Long replicates in each group.
pub(super) const REPLICATES: usize = 32;

type Observe<'a, T> = dyn FnMut(&mut T, &<T as Target>::Point, &mut [f64]) -> Result<()> + 'a;

/// Two checks that share their warm-ups. One step from an exact draw must change no mean, which
/// finds errors even in a chain that barely moves. And long replicates must have the exact means,
/// which finds errors that build up.
pub(crate) struct Invariance<'a, T: Target, S> {
    pub target: &'a T,
    pub sampler: &'a S,
    pub draw: &'a ExactDraw<'a, T>,
    /// The names of the test functions, whose values `observe` writes.
    pub functions: Vec<String>,
    /// Their means. If unknown, exact draws stand in for them.
    pub exact: Option<Vec<f64>>,
    pub observe: &'a mut Observe<'a, T>,
    /// The steps that one group spends on each check.
    pub single_steps: usize,
    pub long_steps: usize,
}

impl<T: Target + Clone, S: Sampler<T>> Invariance<'_, T, S> {
    /// The two findings, and the effective draws a step.
    pub fn judge(mut self, trial: &mut Trial) -> Result<(Vec<Finding>, f64)> {
        let (count, mut target) = (self.functions.len(), self.target.clone());
        let variances = variances(count, |values| {
            let point = (self.draw)(&mut target, &mut trial.rng)?;
            (self.observe)(&mut target, &point, values)
        })?;
        let quantity = |i: usize, name: String, exact| Quantity {
            name,
            exact,
            allowance: allowance(self.sampler.bias(), variances[i]),
        };
        let both = self.functions.iter().enumerate().map(|(i, name)| {
            let mean = match &self.exact {
                Some(exact) => quantity(i, format!("the mean of {name}"), exact[i]),
                None => quantity(i, format!("the error in {name}"), 0.0),
            };
            (quantity(i, format!("a step's change in {name}"), 0.0), mean)
        });
        let (changes, means): (Vec<_>, Vec<_>) = both.unzip();

        self.single_steps = self.single_steps.max(REPLICATES);
        self.long_steps = self.long_steps.max(4 * REPLICATES).next_multiple_of(REPLICATES);
        let (findings, estimates) =
            trial.compare(&[&changes, &means], |rng, values| self.group(rng, values))?;
        let effective = variances.iter().zip(&estimates[count..]);
        let mut effective: Vec<_> = effective.map(|(one, mean)| one / mean.variance()).collect();
        effective.sort_by(f64::total_cmp);
        let median = effective.get(count / 2).copied().unwrap_or(f64::NAN);
        Ok((findings, median / self.long_steps as f64))
    }

    fn group(&mut self, rng: &mut ChainRng, results: &mut [f64]) -> Result<()> {
        let (changes, means) = results.split_at_mut(self.functions.len());
        let mut values = vec![0.0; self.functions.len()];
        let mut add = |chain: &mut Replicate<T, S>, sums: &mut [f64], weight: f64| {
            (self.observe)(&mut chain.target, &chain.point, &mut values)
                .map(|()| accumulate(sums, &values, weight))
        };
        let chain = &mut Replicate::tuned(self.target.clone(), self.sampler, self.draw, rng)?;

        let weight = 1.0 / self.single_steps as f64;
        for _ in 0..self.single_steps {
            chain.restart(self.draw, rng)?;
            add(chain, changes, -weight)?;
            chain.step(rng)?;
            add(chain, changes, weight)?;
        }

        let weight = 1.0 / self.long_steps as f64;
        for step in 0..self.long_steps {
            if step.is_multiple_of(self.long_steps / REPLICATES) {
                chain.restart(self.draw, rng)?;
            }
            chain.step(rng)?;
            add(chain, means, weight)?;
        }
        if self.exact.is_none() {
            for _ in 0..self.long_steps {
                chain.point = (self.draw)(&mut chain.target, rng)?;
                add(chain, means, -weight)?;
            }
        }
        Ok(())
    }
}
