//! A process that is killed outright loses nothing but time.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use posterity_core::{ChainRng, Density, Draws, Gradient};
use posterity_mcmc::Nuts;
use posterity_runner::{Checkpoint, Run};
use rand::RngExt;

const FOLDER: &str = "POSTERITY_TEST_CHECKPOINT";
const DRAWS: usize = 300;

fn target() -> impl Gradient + Clone + Send {
    Density::with_gradient(3, |x, gradient| {
        let gap = x[1] - x[0] * x[0];
        gradient.copy_from_slice(&[2.0 * x[0] * gap - x[0], -gap, -100.0 * x[2]]);
        -0.5 * (x[0] * x[0] + gap * gap + 100.0 * x[2] * x[2])
    })
}

/// Saves so often that most kills fall in the middle of a save.
fn sample(folder: &Path, pause: Duration) -> Draws {
    let (target, nuts) = (target(), Nuts::default());
    let checkpoint = Checkpoint::new(folder).every(Duration::ZERO);
    let run = Run::new(&target, &nuts).chains(2).checkpoint(checkpoint);
    run.on_progress(|_| thread::sleep(pause)).sample(DRAWS).unwrap()
}

#[test]
fn a_run_killed_at_twenty_random_moments_resumes_to_identical_draws() {
    if let Some(folder) = env::var_os(FOLDER) {
        sample(Path::new(&folder), Duration::from_micros(100));
        return;
    }
    let unbroken = Run::new(&target(), &Nuts::default()).chains(2).sample(DRAWS).unwrap();
    let (mut rng, mut interrupted) = (ChainRng::new(1, 0), 0);
    for _ in 0..20 {
        let folder = tempfile::tempdir().unwrap();
        let checkpoint = Checkpoint::new(folder.path());
        let mut child = Command::new(env::current_exe().unwrap())
            .args(["--exact", thread::current().name().unwrap()])
            .env(FOLDER, folder.path())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        while checkpoint.chains().unwrap().is_empty() && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_micros(200));
        }
        thread::sleep(Duration::from_micros(rng.random_range(0..150_000)));
        child.kill().unwrap();
        child.wait().unwrap();
        let saved = checkpoint.draws().unwrap();
        interrupted += usize::from(saved[&1].draws_per_chain() < DRAWS);
        assert_eq!(sample(folder.path(), Duration::ZERO), unbroken);
    }
    assert!(interrupted > 0, "no kill fell within a run");
}
