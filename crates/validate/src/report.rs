use std::fmt;

use serde::Serialize;

use crate::FALSE_ALARM_RATE;

/// What a check found, before it is filed under its subject.
#[derive(Clone)]
pub(crate) struct Finding {
    pub passed: bool,
    pub detail: String,
    pub statistical: bool,
    pub mixing: Option<Mixing>,
}

impl Finding {
    pub fn passed(detail: impl Into<String>) -> Self {
        Self { passed: true, detail: detail.into(), statistical: false, mixing: None }
    }

    pub fn failed(detail: impl Into<String>) -> Self {
        Self { passed: false, ..Self::passed(detail) }
    }
}

/// The result of one check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The sampler or method.
    pub subject: String,
    /// What was checked.
    pub check: String,
    /// Whether it held.
    pub passed: bool,
    /// The figures behind the verdict, or the error.
    pub detail: String,
    /// Whether the check can raise a false alarm, at [`FALSE_ALARM_RATE`].
    pub statistical: bool,
    /// How well the chain mixed, which has no bearing on the verdict.
    pub mixing: Option<Mixing>,
}

/// Effective draws, as the median over the quantities of a check, to within about a fifth.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Mixing {
    /// For each step.
    pub per_step: f64,
    /// For each evaluation of the density or its gradient.
    pub per_evaluation: f64,
}

/// The results of a run of the suite. It prints as a table.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[must_use]
pub struct Report {
    /// Every check, by subject.
    pub checks: Vec<Outcome>,
    /// The most that the chance of any failure can be, if every subject is correct.
    pub false_alarm_rate: f64,
}

impl Report {
    pub(crate) fn new(checks: Vec<Outcome>) -> Self {
        let statistical = checks.iter().filter(|outcome| outcome.statistical).count();
        Self { checks, false_alarm_rate: statistical as f64 * FALSE_ALARM_RATE }
    }

    /// Whether every check held.
    pub fn passed(&self) -> bool {
        self.checks.iter().all(|outcome| outcome.passed)
    }

    /// For a test: panics with the table unless every check held.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed(), "\n{self}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for outcomes in self.checks.chunk_by(|a, b| a.subject == b.subject) {
            let width = outcomes.iter().map(|outcome| outcome.check.chars().count()).max();
            let width = width.unwrap_or(0);
            writeln!(f, "{}", outcomes[0].subject)?;
            for Outcome { check, passed, detail, mixing, .. } in outcomes {
                let mixing = mixing.map_or(String::new(), |Mixing { per_step, per_evaluation }| {
                    format!("; ESS {per_step:.3} a step, {per_evaluation:.3} an evaluation")
                });
                let verdict = if *passed { "ok" } else { "FAIL" };
                let line = format!("  {verdict:4}  {check:width$}  {detail}{mixing}");
                writeln!(f, "{}", line.trim_end())?;
            }
        }
        let failed: Vec<_> = self.checks.iter().filter(|outcome| !outcome.passed).collect();
        writeln!(f, "\n{} checks, {} failed.", self.checks.len(), failed.len())?;
        for Outcome { subject, check, .. } in failed {
            writeln!(f, "  {subject}: {check}")?;
        }
        let rate = 100.0 * self.false_alarm_rate;
        write!(f, "The chance of a false alarm in this run is at most {rate:.4}%.")
    }
}
