//! The suite's own bookkeeping. `cargo xtask validate --self-test` tests its power.

use posterity_core::registry::{self, AnyTarget, Entry, Need};
use posterity_core::{ChainRng, Density, Error, LogDensity, Result, Sampler, Transition};
use posterity_runner::Run;
use posterity_validate::{Checks, Method, Suite, enrol};
use serde::{Deserialize, Serialize};

/// A need that no target can offer.
trait Curvature: LogDensity {}

impl Need for dyn Curvature {
    const NAME: &'static str = "curvature";

    fn view(_: &mut AnyTarget) -> Option<&mut Self> {
        None
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Idle;

impl<T: LogDensity + ?Sized> Sampler<T> for Idle {
    type State = ();

    fn start(&self, _: &mut T, _: &Vec<f64>, _: &mut ChainRng) -> Result<()> {
        Ok(())
    }

    fn step(
        &self,
        _: &mut T,
        _: &mut Vec<f64>,
        _: &mut (),
        _: &mut ChainRng,
    ) -> Result<Transition> {
        Ok(Transition::default())
    }

    fn refresh(&self, _: &mut T, _: &Vec<f64>, _: &mut ()) -> Result<()> {
        Ok(())
    }
}

registry::submit! { Entry::new::<Idle, dyn Curvature>("needy") }
registry::submit! { Entry::new::<Idle, dyn LogDensity>("idle") }
enrol! { Method::new("empty", |_| {}) }
enrol! { Method::new("mixed", mixed) }

fn mixed(checks: &mut Checks) {
    checks.exact("right", 1e-9, || Ok([("a", 1e-20, 1e-20), ("b", f64::INFINITY, f64::INFINITY)]));
    checks.exact("wrong", 1e-9, || Ok([("a", 1.0, 1.0), ("b", 1.1e-20, 1e-20)]));
    checks.exact("NaN", 1e-9, || Ok([("a", f64::NAN, 1.0), ("b", 1.0, 1.0)]));
    checks.means("NaN draws", [("a", 0.0), ("b", 0.0)], 100, |_, values| {
        values[0] = f64::NAN;
        Ok(())
    });
    checks.holds("error", || Err(Error::Invalid("no".into())));
    checks.holds("panic", || panic!("no"));
}

fn failures(subject: &str) -> Vec<String> {
    let outcomes = Suite::new().only(subject).run().unwrap().checks.into_iter();
    outcomes.filter(|outcome| !outcome.passed).map(|outcome| outcome.check).collect()
}

#[test]
fn wrong_values_errors_and_panics_each_fail_their_own_check() {
    assert_eq!(failures("mixed"), ["wrong", "NaN", "NaN draws", "error", "panic"]);
}

#[test]
fn having_nothing_to_check_is_a_failure() {
    assert_eq!(failures("needy"), ["a reference target fits"]);
    assert_eq!(failures("empty"), ["has checks"]);
}

/// The slowest mixing there is, which also shows that the exact draws have the stated means.
#[test]
fn a_chain_that_stands_still_is_not_called_biased() {
    assert_eq!(failures("idle"), ["exploration"]);
}

#[test]
fn an_unknown_name_lists_the_known_and_tells_how_to_link() {
    let from_suite = Suite::new().only("idel").run().unwrap_err();
    for error in [from_suite, registry::find("idel").unwrap_err()].map(|error| error.to_string()) {
        assert!(error.contains("idle, ") && error.contains("`use plugin as _;`"), "{error}");
    }
}

#[test]
fn an_unmet_need_is_refused_with_the_samplers_that_fit() {
    let target = AnyTarget::of(Density::new(1, |x| -x[0] * x[0])).build();
    let sampler = registry::find("needy").unwrap().sampler().unwrap();
    let error = Run::new(&target, &sampler).start().err().unwrap().to_string();
    assert!(error.contains("needs a curvature") && error.ends_with("that fit: idle"), "{error}");
}
