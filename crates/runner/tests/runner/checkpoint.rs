use std::fs;
use std::path::Path;

use posterity_core::{Draws, Error, Result};
use posterity_runner::{Checkpoint, Run};
use tempfile::{TempDir, tempdir};

use crate::toy::{MEANS, Means, WALK, Walk, contents, interrupt, run};

fn saved() -> (TempDir, Checkpoint) {
    let folder = tempdir().unwrap();
    let checkpoint = Checkpoint::new(folder.path());
    run().checkpoint(checkpoint.clone()).sample(5).unwrap();
    (folder, checkpoint)
}

/// The reason for which `resume` was refused, having checked that it changed no file.
#[track_caller]
fn refusal(folder: &Path, resume: impl FnOnce() -> Result<Draws>) -> String {
    let before = contents(folder);
    let outcome = resume();
    assert!(contents(folder) == before, "the files changed");
    match outcome {
        Err(Error::Checkpoint { reason, .. }) => reason,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_run_stopped_at_any_step_resumes_to_the_same_bits() {
    let unbroken = run().thin(3).sample(40).unwrap();
    for steps in [1, 7, 19, 20, 21, 22, 23, 60] {
        let folder = tempdir().unwrap();
        let saving = || run().thin(3).checkpoint(Checkpoint::new(folder.path().join("new/run")));
        interrupt(saving(), steps);
        assert_eq!(saving().sample(40).unwrap(), unbroken, "stopped after {steps}");
    }
}

#[test]
fn a_finished_run_gives_more_draws_or_fewer_or_more_chains() {
    let (_folder, checkpoint) = saved();
    for (chains, draws) in [(2, 3000), (2, 2), (3, 10), (1, 3001)] {
        let resumed = run().chains(chains).checkpoint(checkpoint.clone()).sample(draws).unwrap();
        assert_eq!(resumed, run().chains(chains).sample(draws).unwrap());
    }
    let lengths = checkpoint.draws().unwrap().into_values().map(|draws| draws.draws_per_chain());
    assert_eq!(lengths.collect::<Vec<_>>(), [3001, 3000, 10]);
}

#[test]
fn separate_jobs_share_a_folder_and_stream_to_it() {
    let folder = tempdir().unwrap();
    let checkpoint = Checkpoint::new(folder.path());
    for id in [2, 1] {
        run().chain_id(id).checkpoint(checkpoint.clone()).stream(50).unwrap();
    }
    assert_eq!(checkpoint.draws().unwrap()[&2], run().chain_id(2).sample(50).unwrap());
    let joined = run().checkpoint(checkpoint).on_progress(|_| panic!("nothing is left to do"));
    assert_eq!(joined.sample(50).unwrap(), run().sample(50).unwrap());
}

#[test]
fn every_truncation_and_every_altered_byte_is_refused() {
    let (folder, checkpoint) = saved();
    let resume = || run().threads(1).checkpoint(checkpoint.clone()).sample(10);
    for name in ["chain-2.checkpoint", "chain-2.draws"] {
        let path = folder.path().join(name);
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            fs::write(&path, &whole[..at]).unwrap();
            assert!(refusal(folder.path(), resume).contains("truncated"), "{name} cut at {at}");
            let mut altered = whole.clone();
            altered[at] ^= 1;
            fs::write(&path, altered).unwrap();
            let reason = refusal(folder.path(), resume);
            assert!(reason.contains("altered") || reason.contains("truncated"), "{reason}");
        }
        fs::write(&path, whole).unwrap();
    }
    fs::remove_file(folder.path().join("chain-2.checkpoint")).unwrap();
    assert!(refusal(folder.path(), resume).contains("missing"));
}

#[test]
fn the_remains_of_an_unfinished_save_are_ignored() {
    let (folder, checkpoint) = saved();
    let log = folder.path().join("chain-1.draws");
    fs::write(&log, [fs::read(&log).unwrap(), vec![7; 100]].concat()).unwrap();
    fs::write(folder.path().join("chain-1.partial"), "half").unwrap();
    let resumed = run().checkpoint(checkpoint.clone()).sample(9).unwrap();
    assert_eq!(resumed, run().sample(9).unwrap());
    assert_eq!(checkpoint.draws().unwrap()[&1], run().chain_id(1).sample(9).unwrap());
}

#[test]
fn other_data_or_settings_are_refused_by_name() {
    let (folder, checkpoint) = saved();
    let (other_data, other_walk) =
        (Means { data: [1.0, -2.000_001], ..MEANS }, Walk { width: 3.0 });
    for (run, reason) in [
        (run().seed(5), "the seed was 1 and is now 5"),
        (run().warmup(21), "the length of warm-up was 20 and is now 21"),
        (run().thin(2), "thinning was 1 and is now 2"),
        (run().keep(["mu"]), "variable 3 was `sum` and is now absent"),
        (Run::new(&MEANS, &other_walk), "the sampler's `width` was 2.0 and is now 3.0"),
        (Run::new(&other_data, &WALK), "the data or the model has changed"),
    ] {
        let given = refusal(folder.path(), || run.checkpoint(checkpoint.clone()).sample(10));
        assert_eq!(given, format!("the checkpoint is from another run: {reason}"));
    }
    let labelled = || run().checkpoint(checkpoint.clone().label("June")).sample(10);
    assert!(refusal(folder.path(), labelled).ends_with("the label was `` and is now `June`"));
}

#[test]
fn two_runs_cannot_write_one_chain() {
    let (folder, checkpoint) = saved();
    let _first = run().checkpoint(checkpoint.clone()).start().unwrap();
    assert!(refusal(folder.path(), || run().checkpoint(checkpoint).sample(9)).contains("using"));
}

/// The files in `format-1` were written by `interrupt` at step 27, and are never written again.
#[test]
fn a_checkpoint_of_format_1_opens_and_resumes() {
    let folder = tempdir().unwrap();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/runner/format-1");
    for (path, bytes) in contents(&stored) {
        fs::write(folder.path().join(path.file_name().unwrap()), bytes).unwrap();
    }
    let (checkpoint, run) = (Checkpoint::new(folder.path()), || run().chains(1).thin(2));
    assert_eq!(checkpoint.draws().unwrap()[&1], run().sample(3).unwrap());
    assert_eq!(run().checkpoint(checkpoint).sample(30).unwrap(), run().sample(30).unwrap());
}

#[test]
fn a_later_format_is_refused_by_its_number() {
    let (folder, checkpoint) = saved();
    let path = folder.path().join("chain-1.checkpoint");
    let mut bytes = fs::read(&path).unwrap();
    bytes["posterity checkpoint\n".len()] = 2;
    bytes.truncate(bytes.len() - 4);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    fs::write(path, bytes).unwrap();
    let reason = refusal(folder.path(), || run().checkpoint(checkpoint).sample(9));
    assert_eq!(reason, "the checkpoint has format 2, and this release reads 1");
}
