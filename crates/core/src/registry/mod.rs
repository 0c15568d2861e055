//! Samplers by name, collected at link time.
//!
//! A crate registers a sampler with [`submit!`], naming what it needs of a target:
//! `submit! { Entry::new::<Nuts, dyn Gradient>("nuts") }`. The linker drops a crate that nothing
//! mentions, so a program that only looks a plugin up by name must say `use plugin as _;`.

mod any_sampler;
mod any_target;
mod settings;

pub use any_sampler::{AnySampler, AnyState};
pub use any_target::{AnyTarget, Need, Offer};
pub use inventory::submit;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use serde_json::Value as Settings;

use crate::{Error, LogDensity, Result, Sampler};

/// What to tell a user whose plugin is not found.
pub const LINKING_HINT: &str =
    "A plugin is linked only if the program names it: `use plugin as _;`";

/// One registered sampler.
#[derive(Debug)]
pub struct Entry {
    name: &'static str,
    needs: &'static str,
    accepts: fn(&mut AnyTarget) -> bool,
    configure: fn(&'static Entry, &Settings) -> Result<AnySampler>,
}

inventory::collect!(Entry);

impl Entry {
    /// Registers `S` for targets that offer `N`, such as `dyn Gradient`.
    pub const fn new<S, N>(name: &'static str) -> Self
    where
        N: Need + LogDensity + ?Sized,
        S: Sampler<N, State: Send + 'static>
            + Default
            + Serialize
            + DeserializeOwned
            + Send
            + Sync
            + 'static,
    {
        Self {
            name,
            needs: N::NAME,
            accepts: |target| N::view(target).is_some(),
            configure: AnySampler::new::<S, N>,
        }
    }

    /// The name that finds this sampler.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What the sampler needs of a target, such as `gradient`.
    pub fn needs(&self) -> &'static str {
        self.needs
    }

    /// Whether `target` offers what the sampler needs.
    pub fn accepts(&self, target: &mut AnyTarget) -> bool {
        (self.accepts)(target)
    }

    /// The sampler with its default settings.
    pub fn sampler(&'static self) -> Result<AnySampler> {
        self.configure(&Settings::Null)
    }

    /// The sampler with the fields of the object `settings` laid over its defaults.
    pub fn configure(&'static self, settings: &Settings) -> Result<AnySampler> {
        (self.configure)(self, settings)
    }
}

/// Every registered sampler, sorted by name. Two with one name are an error.
pub fn entries() -> Result<Vec<&'static Entry>> {
    let mut entries: Vec<_> = inventory::iter::<Entry>().collect();
    entries.sort_by_key(|entry| entry.name);
    match entries.array_windows().find(|[a, b]| a.name == b.name) {
        Some([entry, _]) => Err(Error::Duplicate { kind: "sampler", name: entry.name.into() }),
        None => Ok(entries),
    }
}

/// The sampler registered as `name`.
pub fn find(name: &str) -> Result<&'static Entry> {
    let entries = entries()?;
    entries.iter().find(|entry| entry.name == name).copied().ok_or_else(|| {
        let known: Vec<_> = entries.iter().map(|entry| entry.name).collect();
        let hint = format!("known: {}. {LINKING_HINT}", known.join(", "));
        Error::Unknown { kind: "sampler", name: name.into(), hint }
    })
}
