//! Laying a user's settings over a sampler's defaults.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Settings;
use crate::{Error, Result};

/// The sampler, and all its settings. Unknown fields are refused here, at any depth, so that a
/// plugin cannot forget to.
pub(super) fn configure<S: Default + Serialize + DeserializeOwned>(
    name: &str,
    overrides: &Settings,
) -> Result<(S, Settings)> {
    let invalid = |error| Error::Invalid(format!("settings of `{name}`: {error}"));
    let mut settings = serde_json::to_value(S::default()).map_err(invalid)?;
    match overrides {
        Settings::Null => {}
        Settings::Object(fields) => {
            refuse_unknown(&settings, overrides, 0)?;
            fields.iter().for_each(|(name, value)| overlay(&mut settings[name], value));
        }
        other => return Err(Error::Invalid(format!("settings must be an object, not {other}"))),
    }
    let sampler = S::deserialize(&settings).map_err(invalid)?;
    let understood = serde_json::to_value(&sampler).map_err(invalid)?;
    refuse_unknown(&understood, overrides, usize::MAX)?;
    Ok((sampler, understood))
}

/// An object with other fields than the default's, such as another variant of an enum, replaces it.
fn overlay(setting: &mut Settings, value: &Settings) {
    match (setting, value) {
        (Settings::Object(known), Settings::Object(fields))
            if fields.keys().all(|name| known.contains_key(name)) =>
        {
            fields.iter().for_each(|(name, value)| overlay(&mut known[name], value));
        }
        (setting, value) => setting.clone_from(value),
    }
}

fn refuse_unknown(known: &Settings, given: &Settings, depth: usize) -> Result<()> {
    for (name, value) in given.as_object().into_iter().flatten() {
        let Some(field) = known.get(name) else {
            let names = known.as_object().into_iter().flat_map(|fields| fields.keys());
            return Err(Error::unknown("setting", name, names.map(String::as_str)));
        };
        if depth > 0 {
            refuse_unknown(field, value, depth - 1)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    #[serde(default)]
    struct Inner {
        width: f64,
        tries: u32,
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Outer {
        inner: Inner,
    }

    impl Default for Outer {
        fn default() -> Self {
            Self { inner: Inner { width: 1.0, tries: 7 } }
        }
    }

    #[test]
    fn a_nested_setting_keeps_its_neighbours_defaults() {
        let (outer, all) = configure::<Outer>("a", &json!({ "inner": { "width": 2 } })).unwrap();
        assert_eq!(outer.inner, Inner { width: 2.0, tries: 7 });
        assert_eq!(all, json!({ "inner": { "width": 2.0, "tries": 7 } }));
    }

    #[test]
    fn a_typo_is_refused_at_any_depth() {
        let refusal = |given| configure::<Outer>("a", &given).unwrap_err().to_string();
        assert_eq!(refusal(json!({ "iner": 1 })), "unknown setting `iner`; known: inner");
        assert_eq!(
            refusal(json!({ "inner": { "with": 2 } })),
            "unknown setting `with`; known: tries, width"
        );
        assert!(refusal(json!({ "inner": { "tries": -1 } })).contains("-1"));
        assert!(refusal(json!([1])).contains("must be an object"));
    }
}
