//! The project as a stranger gets it: from git and as packages, one crate or feature at a time.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::metadata::{Metadata, Package};
use crate::plugin::{quoted, share_versions, write};
use crate::shell::{self, cargo, root};

const COMMAND: &str = "posterity-cli";
/// The crates that need no threads and no files.
const PORTABLE: [&str; 5] = ["core", "math", "distributions", "conjugate", "model"];
const WASM: &str = "wasm32-unknown-unknown";

pub fn run() -> Result {
    let metadata = Metadata::of(root())?;
    let is_published =
        |package: &&Package| package.manifest_path.starts_with(root().join("crates"));
    let crates: Vec<&Package> = metadata.packages.iter().filter(is_published).collect();
    let folder = tempfile::tempdir()?;
    let outside = Outside {
        folder: folder.path(),
        builds: metadata.target_directory.join("outside"),
        crates,
    };
    outside.check_features()?;
    outside.check_wasm()?;
    for source in [outside.packages()?, outside.repository()?] {
        for package in &outside.crates {
            if package.name == COMMAND {
                outside.install(&source)?;
            } else {
                outside.run_example(package, &source)?;
            }
        }
    }
    Ok(())
}

struct Outside<'a> {
    folder: &'a Path,
    /// Shared, so that dependencies are built once.
    builds: PathBuf,
    crates: Vec<&'a Package>,
}

enum Source {
    /// The unpacked command, and a configuration that puts the packages in place of the registry's.
    Packages {
        command: PathBuf,
        configuration: PathBuf,
    },
    Git {
        url: String,
    },
}

impl Outside<'_> {
    fn check_features(&self) -> Result {
        for package in self.crates.iter().filter(|package| !package.features.is_empty()) {
            let features = package.features.keys().map(String::as_str);
            for feature in features.filter(|&feature| feature != "default").chain([""]) {
                let scope =
                    ["--package", &package.name, "--no-default-features", "--features", feature];
                shell::run(cargo("clippy").args(scope).args(["--", "-D", "warnings"]))?;
            }
        }
        Ok(())
    }

    fn check_wasm(&self) -> Result {
        let libraries = shell::output(Command::new("rustc").args([
            "--print",
            "target-libdir",
            "--target",
            WASM,
        ]))?;
        if !Path::new(libraries.trim()).is_dir() {
            eprintln!("{WASM} is not installed, so it is not checked");
            return Ok(());
        }
        let scope = PORTABLE.map(|name| format!("--package=posterity-{name}"));
        shell::run(cargo("check").args(scope).args(["--target", WASM]))
    }

    fn packages(&self) -> Result<Source> {
        let scope = self.crates.iter().map(|package| format!("--package={}", package.name));
        // Each is built below, as a dependency.
        let options = ["--allow-dirty", "--no-verify", "--target-dir"];
        shell::run(cargo("package").args(scope).args(options).arg(&self.builds))?;
        let (mut patches, mut command) = (String::from("[patch.crates-io]\n"), PathBuf::new());
        for Package { name, version, .. } in &self.crates {
            let archive = self.builds.join(format!("package/{name}-{version}.crate"));
            shell::run(Command::new("tar").arg("-xzf").arg(archive).current_dir(self.folder))?;
            let unpacked = self.folder.join(format!("{name}-{version}"));
            if name == COMMAND {
                command = unpacked;
            } else {
                patches += &format!("{name} = {{ path = {} }}\n", quoted(&unpacked)?);
            }
        }
        let configuration = self.folder.join("packages.toml");
        write(&configuration, &patches)?;
        Ok(Source::Packages { command, configuration })
    }

    /// A repository with the files as they stand, committed or not.
    fn repository(&self) -> Result<Source> {
        let repository = self.folder.join("posterity.git");
        let git = |arguments: &str| {
            let mut command = Command::new("git");
            command
                .current_dir(root())
                .arg("--git-dir")
                .arg(&repository)
                .args(["--work-tree", "."]);
            command.args([
                "-c",
                "user.name=xtask",
                "-c",
                "user.email=",
                "-c",
                "commit.gpgsign=false",
            ]);
            shell::run(command.args(arguments.split(' ')))
        };
        ["init --quiet", "add --all", "commit --quiet --message=snapshot"]
            .into_iter()
            .try_for_each(git)?;
        Ok(Source::Git { url: format!("file://{}", repository.display()) })
    }

    /// Runs the example of a crate's README in a project that depends on nothing else.
    fn run_example(&self, package: &Package, source: &Source) -> Result {
        let Package { name, version, manifest_path, .. } = package;
        let readme = fs::read_to_string(manifest_path.with_file_name("README.md"))?;
        let example = readme.split("```").find_map(|block| block.strip_prefix("rust\n"));
        let project = self.folder.join("project");
        write(
            &project.join("src/main.rs"),
            example.ok_or(format!("the README of {name} has no example"))?,
        )?;
        let mut command = shell::cargo_on(&project, "run");
        let place = match source {
            Source::Packages { configuration, .. } => {
                command.arg("--config").arg(configuration);
                format!("version = \"{version}\"")
            }
            Source::Git { url } => format!("git = \"{url}\""),
        };
        let features = if name == "posterity-mpi" { "\"mpi\"" } else { "" };
        let manifest = format!(
            "[package]\nname = \"stranger\"\nedition = \"2024\"\n\n[workspace]\n\n[profile.dev]\ndebug = false\n\n\
             [dependencies]\n{name} = {{ {place}, features = [{features}] }}\n"
        );
        write(&project.join("Cargo.toml"), &manifest)?;
        share_versions(&project)?;
        eprintln!("-- {name} = {{ {place} }}");
        // The example of posterity-mpi is one rank, which needs no network.
        shell::run(
            command.arg("--quiet").arg("--target-dir").arg(&self.builds).env("UCX_TLS", "self,sm"),
        )
    }

    /// Installs the command, unoptimised to save time, and fits a file in a folder of its own.
    fn install(&self, source: &Source) -> Result {
        let (home, desk) = (self.folder.join("installed"), self.folder.join("desk"));
        let mut install = shell::cargo_anywhere("install");
        match source {
            Source::Packages { command, configuration } => {
                install.arg("--path").arg(command).arg("--config").arg(configuration)
            }
            Source::Git { url } => install.args(["--locked", "--git", url, COMMAND]),
        };
        install.args([
            "--debug",
            "--force",
            "--quiet",
            "--config",
            "profile.dev.opt-level=0",
            "--config",
            "profile.dev.debug=false",
        ]);
        shell::run(install.arg("--root").arg(&home).arg("--target-dir").arg(&self.builds))?;
        write(
            &desk.join("penguins.csv"),
            &fs::read_to_string(root().join("docs/data/penguins.csv"))?,
        )?;
        let mut fit = Command::new(home.join("bin/posterity"));
        shell::run(fit.args(["regress", "body_mass_g ~ species", "penguins.csv"]).current_dir(desk))
    }
}
