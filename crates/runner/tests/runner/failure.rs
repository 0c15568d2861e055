use std::assert_matches;

use posterity_core::{Density, Draws, Error, LogDensity, Result};
use posterity_runner::{Checkpoint, Run};
use tempfile::tempdir;

use crate::toy::{WALK, run};

/// A density that calls `trouble` on entering a corner that only some chains reach.
fn cornered(trouble: fn() -> Result<()>) -> impl LogDensity + Clone + Send {
    #[derive(Clone)]
    struct Cornered(fn() -> Result<()>);

    impl LogDensity for Cornered {
        fn dim(&self) -> usize {
            2
        }

        fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
            if x[0] > 2.3 {
                self.0()?;
            }
            Ok(-0.5 * (x[0] * x[0] + x[1] * x[1]))
        }
    }
    Cornered(trouble)
}

fn finished(outcome: Result<Draws>) -> (usize, Error, Vec<Draws>) {
    match outcome {
        Err(Error::Chain { chain, source, finished }) => (chain, *source, finished),
        other => panic!("{other:?}"),
    }
}

#[test]
fn an_error_or_panic_in_one_chain_loses_no_finished_draw() {
    let sound = cornered(|| Ok(()));
    let erring = cornered(|| Err(Error::Numerical("cornered".into())));
    for (target, message) in [(erring, "cornered"), (cornered(|| panic!("a")), "panicked: a")] {
        let folder = tempdir().unwrap();
        let checkpoint = Checkpoint::new(folder.path());
        let run = |target| Run::new(target, &WALK).chains(8);
        let (chain, source, all) =
            finished(run(&target).checkpoint(checkpoint.clone()).sample(200));
        assert_eq!(source.to_string(), message);
        assert!(all[chain - 1].draws_per_chain() < 200);
        assert!(all.iter().any(|draws| draws.draws_per_chain() == 200));
        assert!(all.iter().any(|draws| (1..200).contains(&draws.draws_per_chain())));
        assert!(checkpoint.draws().unwrap().values().eq(&all));
        for (draws, id) in all.iter().zip(1..) {
            let alone = run(&sound).chain_id(id).sample(draws.draws_per_chain()).unwrap();
            assert_eq!(draws.values(), alone.values());
        }
        let mended = run(&sound).checkpoint(checkpoint).sample(200).unwrap();
        assert_eq!(mended, run(&sound).sample(200).unwrap());
    }
}

#[test]
fn a_failed_chain_takes_no_further_step() {
    let target = cornered(|| Err(Error::Numerical("cornered".into())));
    let mut chains = Run::new(&target, &WALK).start().unwrap();
    chains.extend_to(10_000).unwrap_err();
    let before = chains.each_chain().unwrap();
    assert!(chains.extend_to(10_000).unwrap_err().to_string().contains("cannot go on"));
    assert_eq!(chains.each_chain().unwrap(), before);
}

#[test]
fn a_panic_before_the_first_step_is_an_error() {
    let target = Density::new(2, |x| x[2]);
    assert_matches!(Run::new(&target, &WALK).sample(1), Err(Error::Panicked(_)));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported_and_keeps_the_draws_and_the_last_checkpoint() {
    let folder = tempdir().unwrap();
    let checkpoint = Checkpoint::new(folder.path());
    let mut chains = run().checkpoint(checkpoint.clone()).start().unwrap();
    chains.extend_to(10).unwrap();
    // Every write to this device fails for lack of space, and only the link is ever removed.
    let fill = || std::os::unix::fs::symlink("/dev/full", folder.path().join("chain-2.partial"));
    fill().unwrap();
    let (chain, source, all) = finished(chains.extend_to(50).and_then(|()| chains.draws()));
    let Error::Io { source, .. } = source else { panic!("{source}") };
    assert_eq!((chain, source.kind()), (2, std::io::ErrorKind::StorageFull));
    assert_eq!(all[1], run().chain_id(2).sample(50).unwrap());
    drop(chains);
    assert_eq!(run().checkpoint(checkpoint).sample(60).unwrap(), run().sample(60).unwrap());
}

#[test]
fn impossible_settings_are_refused_with_their_value() {
    for (outcome, message) in [
        (run().chains(0).sample(1), "the number of chains is 0, but must be from 1 to 10000"),
        (run().chain_id(10_001).sample(1), "the chain id is 10001, but must be from 1 to 10000"),
        (run().threads(0).sample(1), "the number of threads is 0,"),
        (run().thin(0).sample(1), "thin is 0,"),
        (run().keep(["mu[3]"]).sample(1), "unknown variable `mu[3]`; known: mu, sum"),
        (run().sample(usize::MAX), "few enough to fit in memory"),
    ] {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert!(run().stream(1).unwrap_err().to_string().contains("need a sink"));
}
