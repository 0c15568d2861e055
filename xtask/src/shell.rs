//! Running other programs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;

/// The root of the workspace.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

/// `cargo SUBCOMMAND` on the workspace. The working directory stays the caller's, so that relative
/// paths in arguments keep their meaning.
pub fn cargo(subcommand: &str) -> Command {
    cargo_on(root(), subcommand)
}

/// `cargo SUBCOMMAND` on the package in `folder`.
pub fn cargo_on(folder: &Path, subcommand: &str) -> Command {
    let mut command = cargo_anywhere(subcommand);
    command.arg("--manifest-path").arg(folder.join("Cargo.toml"));
    command
}

/// `cargo SUBCOMMAND`, on no package.
pub fn cargo_anywhere(subcommand: &str) -> Command {
    let program = env::var_os("CARGO").map_or_else(|| PathBuf::from("cargo"), PathBuf::from);
    let mut command = Command::new(program);
    command.arg(subcommand);
    // `cargo run` describes xtask in these, and build scripts that watch them would run again.
    let describes_xtask =
        |name: &str| ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.starts_with(start));
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(describes_xtask)) {
        command.env_remove(name);
    }
    command
}

/// Runs `command` on this terminal.
pub fn run(command: &mut Command) -> Result {
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// Runs `command` and returns what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words = [program].into_iter().chain(command.get_args().take(1));
    let name = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("`{name}` could not start: {error}"))?;
    if !output.status.success() {
        return Err(format!("`{name}` failed ({})", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
