//! Samplers by name, checkpoints and signals, through the binary.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::tempdir;

const PENGUINS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/data/penguins.csv");

fn regress_on(data: impl AsRef<Path>, folder: &Path, options: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_posterity"));
    command.args(["regress", "body_mass_g ~ flipper_length_mm + (1 | island)"]).arg(data.as_ref());
    command.arg("--output").arg(folder).args(options.split_whitespace());
    command
}

fn regress(folder: &Path, options: &str) -> Output {
    regress_on(PENGUINS, folder, options).output().unwrap()
}

fn chain(folder: &Path, id: usize) -> String {
    fs::read_to_string(folder.join(format!("chain-{id}.csv"))).unwrap()
}

#[track_caller]
fn assert_refused(output: Output, reason: &str) {
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(2) && message.contains(reason), "{message}");
}

#[test]
fn samplers_are_listed_and_chosen_by_name() {
    let mut list = Command::new(env!("CARGO_BIN_EXE_posterity"));
    let list = list.args(["samplers", "--json"]).output().unwrap().stdout;
    let list: Value = serde_json::from_slice(&list).unwrap();
    let is_nuts = |sampler: &Value| sampler["name"] == "nuts" && sampler["needs"] == "gradient";
    assert!(list["samplers"].as_array().unwrap().iter().any(is_nuts));
    let folder = tempdir().unwrap();
    assert_refused(regress(folder.path(), "--method nust"), "nuts");
    assert_refused(regress(folder.path(), r#"--settings {"depth":3}"#), "unknown setting `depth`");
}

#[test]
fn separate_jobs_and_an_extension_make_the_run_of_one_command() {
    let (whole, parts) = (tempdir().unwrap(), tempdir().unwrap());
    let unbroken = regress(whole.path(), "--chains 2 --draws 300 --resume");
    regress(parts.path(), "--chain-id 2 --draws 300");
    assert_eq!(chain(parts.path(), 2), chain(whole.path(), 2));
    regress(parts.path(), "--chain-id 1 --draws 100");
    assert_eq!(regress(parts.path(), "--chains 2 --draws 300 --resume").stdout, unbroken.stdout);
    assert_eq!(chain(parts.path(), 1), chain(whole.path(), 1));
}

#[test]
fn four_processes_at_once_give_the_bits_and_the_summary_of_one_run() {
    let (whole, parts) = (tempdir().unwrap(), tempdir().unwrap());
    let job = |id| {
        regress_on(PENGUINS, parts.path(), &format!("--chain-id {id} --draws 200"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut job in [1, 2, 3, 4].map(job) {
        job.wait().unwrap();
    }
    let expected: Value =
        serde_json::from_slice(&regress(whole.path(), "--draws 200 --json").stdout).unwrap();
    assert!((1..=4).all(|id| chain(parts.path(), id) == chain(whole.path(), id)));
    let mut diagnose = Command::new(env!("CARGO_BIN_EXE_posterity"));
    diagnose
        .args(["diagnose", "--json"])
        .args((1..=4).map(|id| parts.path().join(format!("chain-{id}.csv"))));
    let joined: Value = serde_json::from_slice(&diagnose.output().unwrap().stdout).unwrap();
    assert_eq!(joined["variables"], expected["variables"]);
}

#[test]
fn an_earlier_run_is_replaced_only_when_that_is_asked_for() {
    let (folder, other) = (tempdir().unwrap(), tempdir().unwrap());
    let (folder, data) = (folder.path(), other.path().join("data.csv"));
    regress(folder, "--draws 50");
    let first = chain(folder, 1);
    assert_refused(regress(folder, "--draws 50"), "`--resume`");
    assert_refused(regress(folder, "--resume --seed 2"), "the seed was 1 and is now 2");
    fs::write(&data, fs::read_to_string(PENGUINS).unwrap().replacen("3750", "3751", 1)).unwrap();
    assert_refused(regress_on(data, folder, "--resume").output().unwrap(), "the data or the model");
    assert_eq!(chain(folder, 1), first);
    regress(folder, "--draws 50 --chains 2 --seed 2 --overwrite");
    assert_ne!(chain(folder, 1), first);
    assert!(!folder.join("chain-3.csv").exists() && !folder.join("chain-3.draws").exists());
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_and_exits() {
    let (whole, stopped) = (tempdir().unwrap(), tempdir().unwrap());
    let mut endless = regress_on(PENGUINS, stopped.path(), "--chains 1 --draws 3000000");
    let mut child = endless.stderr(Stdio::piped()).spawn().unwrap();
    while fs::metadata(stopped.path().join("chain-1.draws")).map_or(true, |log| log.len() == 0) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
    let saved = posterity::runner::Checkpoint::new(stopped.path()).draws().unwrap();
    assert!(saved[&1].draws_per_chain() > 0);
    let options = format!("--chains 1 --resume --draws {}", saved[&1].draws_per_chain() + 100);
    assert_eq!(regress(stopped.path(), &options).stdout, regress(whole.path(), &options).stdout);
    assert_eq!(chain(stopped.path(), 1), chain(whole.path(), 1));
}
