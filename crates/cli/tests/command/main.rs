//! The command as a user runs it.

mod diagnose;
mod gaussian;
mod gp;
mod latent;
#[cfg(unix)]
mod manual;
mod regress;
mod rules;

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A folder with `penguins.csv`, to run the command in.
struct Desk(TempDir);

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("penguins.csv", include_str!("../../../../docs/data/penguins.csv"));
        desk
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The arguments are separated by spaces, and have none themselves.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_posterity"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn pipe(&self, input: &str, arguments: &str) -> Ran {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), stdout, stderr }
    }

    fn run(&self, arguments: &str) -> Ran {
        self.pipe("", arguments)
    }
}

impl Ran {
    #[track_caller]
    fn json(&self, status: i32) -> Value {
        assert_eq!(self.status, status, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    fn assert_refused(&self, parts: &[&str]) {
        assert!(self.status == 2 && self.stdout.is_empty(), "{}", self.stdout);
        assert!(parts.iter().all(|part| self.stderr.contains(part)), "{}", self.stderr);
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let desk = Desk::new();
    let mut child = desk.command("regress y~1 - --all").spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(b"y\n1\n4\n2\n7\n3\n5\n9\n4\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn help_has_examples_and_completions_know_the_options() {
    let desk = Desk::new();
    for command in ["", "regress ", "diagnose ", "compare "] {
        let help = desk.run(&format!("{command}--help")).stdout;
        assert!(help.contains("Example") && !help.contains('\u{1b}'), "{help}");
    }
    assert!(desk.run("completions bash").stdout.contains("--family"));
}
