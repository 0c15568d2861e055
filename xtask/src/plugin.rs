//! Sampler crates outside the workspace: writing one, and linking one to the validation suite.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::metadata::Metadata;
use crate::{Result, shell};

#[derive(clap::Args)]
pub struct NewSampler {
    /// The name of the sampler and of its crate, such as `my-walk`
    pub name: String,
    /// The folder of the new crate, which must be empty or not exist
    #[arg(long, value_name = "DIR")]
    pub path: PathBuf,
}

/// The name under which the templates are working code, as the guide shows them.
const EXAMPLE: &str = "my-walk";
const FILES: [(&str, &str); 4] = [
    ("Cargo.toml", include_str!("../templates/sampler/Cargo.toml.in")),
    ("src/lib.rs", include_str!("../templates/sampler/lib.rs")),
    ("tests/validate.rs", include_str!("../templates/sampler/validate.rs")),
    (".gitignore", "/target\n"),
];

pub fn create(NewSampler { name, path }: &NewSampler) -> Result {
    let (old, new) = (names(EXAMPLE)?, names(name)?);
    if path.exists() && fs::read_dir(path).map_or(true, |mut entries| entries.next().is_some()) {
        return Err(format!("{} exists and is not an empty folder", path.display()).into());
    }
    for (file, template) in FILES {
        let named =
            (0..3).rev().fold(template.to_owned(), |text, i| text.replace(&old[i], &new[i]));
        let text = named.replace("@CORE@", &own_crate("core")?);
        write(&path.join(file), &text.replace("@VALIDATE@", &own_crate("validate")?))?;
    }
    share_versions(path)?;
    println!("Wrote {0}. Check it with `cargo xtask validate --plugin {0}`.", path.display());
    Ok(())
}

/// The names of the package, of its library and of the sampler's type.
fn names(name: &str) -> Result<[String; 3]> {
    let words = || name.split(['-', '_']);
    let plain = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    };
    if !name.starts_with(|c: char| c.is_ascii_lowercase()) || !words().all(plain) {
        let rule = "words of lower-case letters and digits, joined by `-`, starting with a letter";
        return Err(format!("the name `{name}` must be {rule}").into());
    }
    let camel: String = words().map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    // The suffix keeps any name clear of the types that the template uses.
    Ok([name.into(), name.replace('-', "_"), camel + "Sampler"])
}

/// `cargo run` for a binary that links the suite with the crate in `folder`, and no other sampler.
pub fn validator(folder: &Path) -> Result<Command> {
    let folder = folder.canonicalize().map_err(|error| format!("{}: {error}", folder.display()))?;
    let metadata = Metadata::of(&folder)?;
    let package = &metadata.package_in(&folder)?.name;
    let builds = Metadata::of(shell::root())?.target_directory.join("plugins");
    let harness = builds.join(format!("validate-{package}"));
    let manifest = include_str!("../templates/validator.toml.in")
        .replace("@NAME@", package)
        .replace("@PLUGIN@", &quoted(&folder)?)
        .replace("@VALIDATE@", &own_crate("validate")?);
    write(&harness.join("Cargo.toml"), &manifest)?;
    let main = "use plugin as _;\n\nfn main() -> std::process::ExitCode {\n    posterity_validate::main()\n}\n";
    write(&harness.join("src/main.rs"), main)?;
    share_versions(&harness)?;
    let mut command = shell::cargo_on(&harness, "run");
    command.arg("--release").arg("--target-dir").arg(builds);
    Ok(command)
}

/// Starts a crate from the versions of dependencies that the workspace is tested with.
pub fn share_versions(folder: &Path) -> Result {
    write(&folder.join("Cargo.lock"), &fs::read_to_string(shell::root().join("Cargo.lock"))?)
}

fn own_crate(name: &str) -> Result<String> {
    quoted(&shell::root().join("crates").join(name))
}

/// A JSON string is also a TOML string.
pub fn quoted(path: &Path) -> Result<String> {
    Ok(serde_json::to_string(path)?)
}

/// Leaves an identical file alone, so that cargo has nothing to rebuild.
pub fn write(path: &Path, text: &str) -> Result {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        return Ok(());
    }
    let written = fs::create_dir_all(path.parent().expect("joined to a folder"))
        .and_then(|()| fs::write(path, text));
    Ok(written.map_err(|error| format!("{}: {error}", path.display()))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_identifiers_or_are_refused() {
        assert_eq!(names("my-walk2").unwrap(), ["my-walk2", "my_walk2", "MyWalk2Sampler"]);
        for bad in ["", "2walk", "My", "a--b", "a b", "../a", "é"] {
            assert!(names(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn the_guide_shows_the_template() {
        let guide = include_str!("../../docs/adding-a-sampler.md");
        assert!(guide.contains(FILES[1].1) && guide.contains(FILES[2].1));
    }
}
