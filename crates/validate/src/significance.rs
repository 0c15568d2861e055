//! When a Monte Carlo estimate counts as wrong.
//!
//! Estimates come in independent groups, so their error is known however slowly a chain mixes. A
//! quantity that looks wrong is estimated afresh from four times as many groups, and fails only if
//! it is then wrong in the same direction. The rates of the two stages multiply, so neither has to
//! trust Student's t far into its tail.

use posterity_core::{ChainRng, Result};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::report::Finding;

/// The most that one statistical check's chance of failing a correct method can be.
pub const FALSE_ALARM_RATE: f64 = 1e-6;

/// The chance that any quantity of a correct method looks wrong.
const SUSPICION_RATE: f64 = 0.025;
/// The chance that a false suspicion is confirmed, with a margin of four for skewed estimates.
const CONFIRMATION_RATE: f64 = FALSE_ALARM_RATE / SUSPICION_RATE / 4.0;

/// The groups in the first stage of a quick run.
pub(crate) const GROUPS: usize = 64;

/// The randomness and effort that one job is given.
pub(crate) struct Trial {
    pub rng: ChainRng,
    pub groups: usize,
}

/// A mean whose exact value is known.
#[derive(Clone)]
pub(crate) struct Quantity {
    pub name: String,
    pub exact: f64,
    /// The bias that the method has declared.
    pub allowance: f64,
}

/// The mean and spread of one quantity over the groups.
#[derive(Clone, Copy, Default)]
pub(crate) struct Estimate {
    groups: f64,
    mean: f64,
    squares: f64,
}

impl Estimate {
    pub fn add(&mut self, value: f64) {
        self.groups += 1.0;
        let gap = value - self.mean;
        self.mean += gap / self.groups;
        self.squares += gap * (value - self.mean);
    }

    /// The variance of one value.
    pub fn variance(&self) -> f64 {
        self.squares / (self.groups - 1.0)
    }

    fn error(&self) -> f64 {
        (self.variance() / self.groups).sqrt()
    }

    /// By how many standard errors the mean lies beyond what is allowed; negative if below.
    fn excess(&self, quantity: &Quantity) -> f64 {
        let gap = self.mean - quantity.exact;
        let beyond = gap.abs() - quantity.allowance - 1e-12 * quantity.exact.abs();
        if beyond <= 0.0 { 0.0 } else { (beyond / self.error()).copysign(gap) }
    }

    /// The chance of a mean at least `errors` standard errors too high.
    fn tail(&self, errors: f64) -> f64 {
        StudentsT::new(0.0, 1.0, self.groups - 1.0).expect("several groups").sf(errors)
    }

    fn describe(&self, Quantity { name, exact, .. }: &Quantity) -> String {
        let (mean, error) = (self.mean, self.error());
        let digits = (1.0 - error.log10().floor()).clamp(0.0, 17.0) as usize;
        format!("{name} is {mean:.digits$} ± {error:.digits$}, and should be {exact:.digits$}")
    }
}

impl Trial {
    /// Judges each of `checks`, a list of quantities. `group` writes one independent estimate of
    /// every quantity of every check, in order, over zeros. The estimates are returned too.
    pub fn compare(
        &mut self,
        checks: &[&[Quantity]],
        mut group: impl FnMut(&mut ChainRng, &mut [f64]) -> Result<()>,
    ) -> Result<(Vec<Finding>, Vec<Estimate>)> {
        let mut values = vec![0.0; checks.iter().map(|quantities| quantities.len()).sum()];
        let mut estimate = |groups| -> Result<Vec<Estimate>> {
            let mut estimates = vec![Estimate::default(); values.len()];
            for _ in 0..groups {
                values.fill(0.0);
                group(&mut self.rng, &mut values)?;
                estimates
                    .iter_mut()
                    .zip(&values)
                    .for_each(|(estimate, &value)| estimate.add(value));
            }
            Ok(estimates)
        };
        let first = estimate(self.groups)?;
        let (mut findings, mut second, mut start) = (Vec::new(), None, 0);
        for quantities in checks {
            let placed = (start..).zip(*quantities).map(|(i, q)| (i, q, first[i].excess(q)));
            start += quantities.len();
            // The order of `total_cmp` puts NaN last.
            let Some((i, quantity, excess)) = placed.max_by(|a, b| a.2.abs().total_cmp(&b.2.abs()))
            else {
                findings.push(Finding::failed("there is nothing to compare"));
                continue;
            };
            let sides = 2.0 * quantities.len() as f64;
            let finding = if excess.is_nan() {
                Finding::failed(first[i].describe(quantity))
            } else if sides * first[i].tail(excess.abs()) > SUSPICION_RATE {
                let count = quantities.len();
                Finding::passed(format!("worst of {count} is {:.1} errors off", excess.abs()))
            } else {
                let again = match &second {
                    Some(second) => second,
                    None => second.insert(estimate(4 * self.groups)?),
                }[i];
                let confirmed = again.excess(quantity) * excess.signum();
                if !confirmed.is_nan() && again.tail(confirmed) > CONFIRMATION_RATE {
                    Finding::passed(format!("on a second look, {}", again.describe(quantity)))
                } else {
                    Finding::failed(again.describe(quantity))
                }
            };
            findings.push(Finding { statistical: true, ..finding });
        }
        Ok((findings, first))
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    /// Judges the frequency of an event said to have probability 0.05, from 32 tries a group: as
    /// skewed an estimate as a chain that never moves gives.
    fn judge(seed: u64, probability: f64, allowance: f64) -> Finding {
        let quantity = [Quantity { name: "p".into(), exact: 0.05, allowance }];
        let mut trial = Trial { rng: ChainRng::new(seed, 0), groups: GROUPS };
        let group = |rng: &mut ChainRng, values: &mut [f64]| {
            values[0] = (0..32).filter(|_| rng.random_bool(probability)).count() as f64 / 32.0;
            Ok(())
        };
        trial.compare(&[&quantity], group).unwrap().0.remove(0)
    }

    #[test]
    fn a_correct_method_is_suspected_at_the_stated_rate_and_not_condemned() {
        let findings: Vec<_> = (0..10_000).map(|seed| judge(seed, 0.05, 0.0)).collect();
        assert!(findings.iter().all(|finding| finding.passed));
        let suspected = findings.iter().filter(|finding| finding.detail.contains("second")).count();
        assert!((188..=312).contains(&suspected), "{suspected}, against 250 ± 4 sd");
    }

    #[test]
    fn an_error_fails_unless_it_was_declared() {
        assert!(!judge(1, 0.1, 0.0).passed && !judge(1, 0.0, 0.0).passed);
        assert!(judge(1, 0.1, 0.06).passed);
    }
}
