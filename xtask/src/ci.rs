//! Every check of continuous integration, cheapest first.

use std::path::Path;
use std::process::Command;

use crate::metadata::Metadata;
use crate::shell::{self, cargo, root};
use crate::{Result, bench, outside, plugin, tidy, validate};

pub fn run() -> Result {
    let metadata = Metadata::of(root())?;
    let benches = metadata.package_in(&root().join("benches"))?;
    // Suites with Rust peers are behind features, and would otherwise escape the linter.
    let mut suites: Vec<_> =
        benches.features.keys().map(|f| format!("{}/{f}", benches.name)).collect();
    suites.push("posterity-tests/mpi".into());

    step("rustfmt", || shell::run(cargo("fmt").args(["--all", "--check"])))?;
    step("layering", tidy::run)?;
    step("Python scripts", || lint_python(&metadata.target_directory))?;
    step("clippy", || {
        let scope = ["--workspace", "--all-targets", "--features", &suites.join(",")];
        shell::run(cargo("clippy").args(scope).args(["--", "-D", "warnings"]))
    })?;
    step("rustdoc", || {
        let scope = ["--workspace", "--lib", "--no-deps"];
        shell::run(cargo("doc").args(scope).env("RUSTDOCFLAGS", "-D warnings"))
    })?;
    step("tests", || shell::run(cargo("test").arg("--workspace")))?;
    step("tests on LAPACK", || {
        let crates =
            ["-p", "posterity-conjugate", "-p", "posterity-distributions", "-p", "posterity-math"];
        shell::run(cargo("test").args(crates).args(["--features", "posterity-conjugate/lapack"]))
    })?;
    step("validation", || shell::run(&mut validate::own_validator()))?;
    step("self-test", || shell::run(validate::own_validator().args(["--", "--self-test"])))?;
    step("generated plugin", || try_plugin(&metadata.target_directory))?;
    step("two MPI ranks", || {
        shell::run(cargo("test").args([
            "--workspace",
            "--test",
            "ranks",
            "--features",
            "posterity-tests/mpi",
        ]))
    })?;
    step("from outside", outside::run)?;
    step("other tools", || shell::run(cargo("run").args(["--bin", "oracles"])))?;

    let posteriordb = root().join("../shared/posteriordb");
    if posteriordb.is_dir() {
        step("posteriordb", || shell::run(bench::posteriordb().arg("--").arg(posteriordb)))?;
    }
    Ok(())
}

fn step(name: &str, check: impl FnOnce() -> Result) -> Result {
    eprintln!("== {name}");
    check().map_err(|error| format!("{name}: {error}").into())
}

/// A plugin must survive the linker both in a debug build and in release with LTO.
fn try_plugin(target_directory: &Path) -> Result {
    let folder = tempfile::tempdir()?;
    plugin::create(&plugin::NewSampler { name: "fresh-walk".into(), path: folder.path().into() })?;
    let on_plugin = |subcommand| {
        let mut command = shell::cargo_on(folder.path(), subcommand);
        command.env("CARGO_TARGET_DIR", target_directory.join("plugins"));
        command
    };
    shell::run(on_plugin("clippy").args(["--all-targets", "--", "-D", "warnings"]))?;
    shell::run(&mut on_plugin("test"))?;
    shell::run(&mut plugin::validator(folder.path())?)
}

fn lint_python(target_directory: &Path) -> Result {
    let environment = target_directory.join("python-linters");
    let tool = |name: &str| {
        let mut command = Command::new(environment.join("bin").join(name));
        command.current_dir(root());
        command
    };
    if !environment.join("bin/mypy").exists() {
        shell::run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
        shell::run(tool("pip").args(["install", "--quiet", "-r", ".ci/requirements.txt"]))?;
    }
    shell::run(tool("ruff").arg("check"))?;
    shell::run(tool("ruff").args(["format", "--check"]))?;
    // One at a time, since scripts in different folders may share a name.
    let scripts = shell::output(tool("ruff").args(["check", "--show-files"]))?;
    let is_typed = |path: &&str| path.ends_with(".py") && !path.contains("/tests/oracles/");
    scripts.lines().filter(is_typed).try_for_each(|script| {
        shell::run(tool("mypy").args([
            "--disallow-untyped-defs",
            "--ignore-missing-imports",
            script,
        ]))
    })
}
