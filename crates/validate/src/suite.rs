use posterity_core::registry::{self, Settings};
use posterity_core::{ChainRng, DEFAULT_SEED, Error, Result};
use rayon::prelude::*;

use crate::checks::Job;
use crate::report::Finding;
use crate::significance::{GROUPS, Trial};
use crate::{Checks, Outcome, Report, faults};

/// A method that is not a registered sampler, for [`enrol!`](crate::enrol). One with the name of a
/// sampler or of another method adds to that subject's checks.
#[derive(Debug)]
pub struct Method {
    name: &'static str,
    list: fn(&mut Checks),
}

inventory::collect!(Method);

impl Method {
    /// A method whose checks `list` adds.
    pub const fn new(name: &'static str, list: fn(&mut Checks)) -> Self {
        Self { name, list }
    }
}

/// A run of the checks: by default the quick ones, on every sampler and method that is linked.
#[derive(Clone, Debug)]
#[must_use]
pub struct Suite {
    subjects: Vec<String>,
    settings: Settings,
    seed: u64,
    full: bool,
}

impl Default for Suite {
    fn default() -> Self {
        Self::new()
    }
}

impl Suite {
    /// The default run.
    pub fn new() -> Self {
        Self { subjects: Vec::new(), settings: Settings::Null, seed: DEFAULT_SEED, full: false }
    }

    /// Checks only the samplers and methods that calls of this have named.
    pub fn only(mut self, subject: impl Into<String>) -> Self {
        self.subjects.push(subject.into());
        self
    }

    /// Lays `settings` over the defaults of each sampler.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// The seed. A check's result depends on it and on nothing else in the run.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sixteen times the work, which finds errors a quarter the size.
    pub fn full(self, full: bool) -> Self {
        Self { full, ..self }
    }

    /// Runs the checks. An error means that they could not be listed, never that one failed.
    pub fn run(&self) -> Result<Report> {
        let samplers = registry::entries()?;
        let methods = || inventory::iter::<Method>();
        let mut known: Vec<_> = samplers.iter().map(|entry| entry.name()).collect();
        known.extend(methods().map(|method| method.name));
        known.sort_unstable();
        known.dedup();
        if let Some(name) = self.subjects.iter().find(|name| !known.contains(&name.as_str())) {
            let hint = format!("known: {}. {}", known.join(", "), registry::LINKING_HINT);
            return Err(Error::Unknown { kind: "sampler or method", name: name.clone(), hint });
        }
        known.retain(|name| self.subjects.is_empty() || self.subjects.iter().any(|s| s == name));
        if known.is_empty() {
            let hint = registry::LINKING_HINT;
            return Err(Error::Invalid(format!("no sampler or method is linked. {hint}")));
        }

        let mut jobs = Vec::new();
        for subject in known {
            let mut checks = Checks::new();
            if let Some(entry) = samplers.iter().find(|entry| entry.name() == subject) {
                checks.against_references("", entry, entry.configure(&self.settings)?);
            }
            for method in methods().filter(|method| method.name == subject) {
                (method.list)(&mut checks);
            }
            if checks.jobs.is_empty() {
                checks.add("has checks", |_| Ok(Finding::failed("it lists none")));
            }
            jobs.extend(checks.jobs.into_iter().map(|job| (subject, job)));
        }
        Ok(Report::new(self.work(jobs)))
    }

    /// Runs the checks on deliberately broken samplers. Each outcome passes if the check that is
    /// meant to catch the fault does, and the samplers' sound originals must pass every check.
    pub fn self_test(&self) -> Result<Report> {
        faults::self_test(self)
    }

    pub(crate) fn work(&self, jobs: Vec<(&str, Job)>) -> Vec<Outcome> {
        let run = |(subject, Job { checks, work }): (&str, Job)| {
            let name = crc32fast::hash(format!("{subject}: {}", checks[0]).as_bytes());
            let rng = ChainRng::new(self.seed ^ u64::from(name) << 32, 0);
            let mut trial = Trial { rng, groups: if self.full { 16 * GROUPS } else { GROUPS } };
            let findings = Error::catch_panic(|| work(&mut trial))
                .unwrap_or_else(|error| vec![Finding::failed(error.to_string()); checks.len()]);
            let file = |(check, Finding { passed, detail, statistical, mixing })| Outcome {
                subject: subject.into(),
                check,
                passed,
                detail,
                statistical,
                mixing,
            };
            checks.into_iter().zip(findings).map(file).collect::<Vec<_>>()
        };
        jobs.into_par_iter().with_max_len(1).flat_map_iter(run).collect()
    }
}
