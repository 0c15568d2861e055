//! The self-test: samplers with one deliberate fault each, and the check that must catch it.

mod orbit;
mod walk;

use posterity_core::registry::Entry;
use posterity_core::{Gradient, Result, Split};
use serde::Serialize;
use serde_json::json;

use crate::{Checks, Outcome, Report, Suite};

// Never submitted, so that they appear in no list of samplers.
static WALK: Entry = Entry::new::<walk::Walk, dyn Split>("walk");
static ORBIT: Entry = Entry::new::<orbit::Orbit, dyn Gradient>("orbit");

const NORMAL: &str = "moments of the standard normal";

/// What is wrong, and the check that must fail. The sound samplers have no such check.
fn cases() -> Vec<Case> {
    use {orbit::Fault as O, walk::Fault as W};
    fn case(
        name: &'static str,
        entry: &'static Entry,
        fault: impl Serialize,
        by: &'static str,
    ) -> Case {
        (name, entry, json!({ "fault": fault }), by)
    }
    vec![
        case("a missing Hastings term", &WALK, W::NoHastings, "invariance on the standard normal"),
        case("a missing Jacobian", &WALK, W::NoJacobian, "moments of the skewed target"),
        case("a 2% error in variance", &WALK, W::TooWide, NORMAL),
        case("rejections that are not counted", &WALK, W::Retries, NORMAL),
        case("proposals redrawn at a boundary", &WALK, W::Redraws, "moments of the bounded target"),
        case("tails that are cut off", &WALK, W::NoTails, "moments of the heavy-tailed target"),
        case("a prior counted twice", &WALK, W::DoublePrior, "Geweke's joint-distribution test"),
        case("half the likelihood", &WALK, W::HalfLikelihood, "simulation-based calibration"),
        case("a coordinate that never moves", &WALK, W::Stuck, "exploration"),
        case("tuning after warm-up", &WALK, W::KeepsTuning, "no tuning after warm-up"),
        case("a stale cache", &WALK, W::StaleDensity, "refresh after an outside move"),
        case("unsaved state", &WALK, W::Unsaved, "resume from a checkpoint"),
        case("state shared by chains", &WALK, W::Shared, "same bits on any number of threads"),
        case("an allocation in each step", &WALK, W::Allocates, "no allocation in a step"),
        case("more bias than is declared", &WALK, W::UnderstatedBias, NORMAL),
        case("a biased choice along the orbit", &ORBIT, O::FavoursTheEnds, NORMAL),
        case("an orbit that only runs forward", &ORBIT, O::OneWay, NORMAL),
        case("a stale gradient", &ORBIT, O::StaleGradient, "invariance on the standard normal"),
        case("control: a sound walk", &WALK, W::None, ""),
        case("control: a sound orbit", &ORBIT, O::None, ""),
        case("control: a declared bias", &WALK, W::DeclaredBias, ""),
    ]
}

type Case = (&'static str, &'static Entry, serde_json::Value, &'static str);

pub(crate) fn self_test(suite: &Suite) -> Result<Report> {
    let (cases, mut jobs) = (cases(), Vec::new());
    for &(name, entry, ref settings, catcher) in &cases {
        let mut checks = Checks::new();
        checks.against_references("", entry, entry.configure(settings)?);
        checks.jobs.retain(|job| catcher.is_empty() || job.checks.iter().any(|c| c == catcher));
        jobs.extend(checks.jobs.into_iter().map(|job| (name, job)));
    }
    let outcomes = suite.work(jobs);
    let own = |name| outcomes.iter().filter(move |outcome| outcome.subject == name);
    let verdict = |&(name, _, _, catcher): &Case| {
        if catcher.is_empty() {
            let failure = own(name).find(|outcome| !outcome.passed);
            return Outcome {
                subject: name.into(),
                check: "passes every check".into(),
                passed: failure.is_none(),
                detail: failure.map_or(String::new(), |f| format!("{}: {}", f.check, f.detail)),
                statistical: false,
                mixing: None,
            };
        }
        let found = own(name).find(|outcome| outcome.check == catcher).expect("a listed check");
        let check = format!("is caught by {catcher}");
        Outcome { check, passed: !found.passed, mixing: None, ..found.clone() }
    };
    let checks = cases.iter().map(verdict).collect();
    Ok(Report { checks, ..Report::new(outcomes) })
}
