//! Peers, installed on first use.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, thread};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;

const BENCHES: &str = env!("CARGO_MANIFEST_DIR");

/// Where peers are installed: `POSTERITY_PEERS`, or else `target/peers`.
pub fn peers_folder() -> PathBuf {
    env::var_os("POSTERITY_PEERS")
        .map_or_else(|| Path::new(BENCHES).with_file_name("target").join("peers"), PathBuf::from)
}

/// Runs `install` unless `recipe` is what the folder `name` was last installed from.
fn installed(name: &str, recipe: &str, install: impl FnOnce(&Path) -> Result) -> Result<PathBuf> {
    let folder = std::path::absolute(peers_folder().join(name))?;
    fs::create_dir_all(peers_folder())?;
    let lock = File::create(folder.with_added_extension("lock"))?;
    lock.lock()?;
    let stamp = folder.join("recipe.txt");
    if fs::read_to_string(&stamp).ok().as_deref() != Some(recipe) {
        eprintln!("installing {name} in {}", folder.display());
        install(&folder)?;
        fs::write(stamp, recipe)?;
    }
    Ok(folder)
}

/// Runs a step of an installation, keeping standard output clear for the report.
fn run(command: &mut Command) -> Result {
    match command.stdout(io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{command:?} failed ({status})").into()),
        Err(error) => Err(format!("{:?} could not start: {error}", command.get_program()).into()),
    }
}

/// Makes the environment `folder` afresh with `micromamba`, which must be on the path.
fn create_environment(folder: &Path, packages: &[&str]) -> Result {
    let create = ["create", "--yes", "--quiet", "--channel", "conda-forge"];
    run(Command::new("micromamba").args(create).args(packages).arg("--prefix").arg(folder))
}

/// An environment of Python peers.
pub struct Python(PathBuf);

impl Python {
    /// The one version on which every peer's latest release installs: `particles` needs NumPy 1.
    const PACKAGE: &str = "python=3.12";

    /// The environment `name`, holding pip's `requirements`.
    pub fn with(name: &str, requirements: &[&str]) -> Result<Self> {
        let install = |folder: &Path| {
            create_environment(folder, &[Self::PACKAGE, "pip"])?;
            let install = ["install", "--quiet", "--root-user-action=ignore"];
            run(Command::new(folder.join("bin/pip")).args(install).args(requirements))
        };
        let recipe = [&[Self::PACKAGE], requirements].concat().join("\n");
        installed(&format!("python-{name}"), &recipe, install).map(Self)
    }

    /// The interpreter, with numerical libraries held to one thread and their fastest kernels.
    pub fn command(&self) -> Command {
        let mut command = Command::new(self.0.join("bin/python"));
        for library in ["OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"] {
            command.env(format!("{library}_NUM_THREADS"), "1");
        }
        command.env("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false");
        command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
        command
    }

    /// Runs `script`, a file of `benches/peers`, with `input` as JSON on its standard input. Its
    /// last line of output is the answer, also as JSON.
    pub fn call<T: DeserializeOwned>(&self, script: &str, input: &impl Serialize) -> Result<T> {
        let mut command = self.command();
        command.arg(Path::new(BENCHES).join("peers").join(script));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut pipe, input) = (child.stdin.take().expect("piped"), serde_json::to_vec(input)?);
        // A script that stops reading has failed, which its exit status reports.
        thread::spawn(move || pipe.write_all(&input));
        let output = child.wait_with_output()?;
        if !output.status.success() {
            return Err(format!("{script} failed ({})", output.status).into());
        }
        Ok(serde_json::from_str(String::from_utf8(output.stdout)?.lines().last().unwrap_or(""))?)
    }
}

/// Turns Stan's `beta.1.2` into `beta[1,2]`.
pub fn bracketed(name: &str) -> String {
    name.split_once('.')
        .map_or(name.into(), |(name, indices)| format!("{name}[{}]", indices.replace('.', ",")))
}

/// CmdStan from conda-forge, set up to build its fastest code for this machine.
pub struct CmdStan(PathBuf);

impl CmdStan {
    const PACKAGE: &str = "cmdstan=2.39";
    const FLAGS: &str = "\nSTANCFLAGS += --O1\nCXXFLAGS += -O3 -march=native\n\
                         STAN_NO_RANGE_CHECKS = true\nPRECOMPILED_HEADERS = false\n";

    /// Installs it, unless it is there.
    pub fn install() -> Result<Self> {
        let install = |folder: &Path| {
            create_environment(folder, &[Self::PACKAGE])?;
            // Replaced and not edited, since the file is a hard link into the package cache.
            let local = folder.join("bin/cmdstan/make/local");
            let settings = fs::read_to_string(&local)? + Self::FLAGS;
            fs::remove_file(&local)?;
            fs::write(local, settings)?;
            // The packaged `main.o` was built with other flags, and must match the models'.
            for entry in fs::read_dir(folder.join("bin/cmdstan/src/cmdstan"))? {
                let path = entry?.path();
                if path.extension().is_some_and(|extension| extension == "o") {
                    fs::remove_file(path)?;
                }
            }
            Ok(())
        };
        installed("cmdstan", &[Self::PACKAGE, Self::FLAGS].concat(), install).map(Self)
    }

    /// The executable of the Stan program `source`, compiled on first use.
    pub fn compile(&self, name: &str, source: &str) -> Result<PathBuf> {
        let build = |folder: &Path| {
            fs::create_dir_all(folder)?;
            fs::write(folder.join("model.stan"), source)?;
            // The object is kept, and can go into a shared library.
            self.make(&folder.join("model"), &["KEEP_OBJECT=true", "CXXFLAGS_PROGRAM=-fPIC"])
        };
        Ok(installed(&format!("stan-{name}"), source, build)?.join("model"))
    }

    /// The executable, and a shared library with the entries of `peers/stan_gradient.cpp`.
    pub fn compile_with_library(&self, name: &str, source: &str) -> Result<(PathBuf, PathBuf)> {
        const ENTRIES: &str = include_str!("../peers/stan_gradient.cpp");
        let entries = installed("stan-entries", ENTRIES, |folder| {
            fs::create_dir_all(folder)?;
            fs::write(folder.join("entries.hpp"), ENTRIES)?;
            self.make(&folder.join("entries.o"), &["CXXFLAGS_PROGRAM=-fPIC"])
        })?;
        let executable = self.compile(name, source)?;
        let library =
            installed(&format!("stan-{name}-library"), &[source, ENTRIES].concat(), |folder| {
                fs::create_dir_all(folder)?;
                let objects = [executable.with_extension("o"), entries.join("entries.o")];
                let [model, entries] = objects.each_ref().map(|object| object.display());
                let link = "$(LINK.cpp) -shared -Wl,-Bsymbolic $^ $(LDLIBS) -o $@";
                self.make(
                    &folder.join("model.so"),
                    &[&format!("--eval=%.so: {model} {entries} ; {link}")],
                )
            })?;
        Ok((executable, library.join("model.so")))
    }

    fn make(&self, target: &Path, options: &[&str]) -> Result {
        let mut make = Command::new("micromamba");
        make.args(["run", "--prefix"]).arg(&self.0).args(["make", "--silent", "-C"]);
        run(make.arg(self.0.join("bin/cmdstan")).args(options).arg(target))
    }
}
