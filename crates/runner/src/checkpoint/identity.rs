use ciborium::Value;
use posterity_core::Column;
use serde::{Deserialize, Serialize};

/// The settings that a chain must keep in order to be resumed.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub chain: usize,
    pub seed: u64,
    pub warmup: usize,
    pub thin: usize,
    pub label: String,
    pub sampler: Value,
    pub columns: Vec<Column>,
}

impl Identity {
    /// The first way in which this saved identity is not that of the run at hand.
    pub fn difference(&self, now: &Self) -> Option<String> {
        let column = |identity: &Self, i: usize| {
            identity.columns.get(i).map_or("absent".into(), |column| format!("`{}`", column.name))
        };
        let other_column = (0..self.columns.len().max(now.columns.len())).find_map(|i| {
            contrast(&format!("variable {}", i + 1), column(self, i), column(now, i))
        });
        contrast("the chain", self.chain, now.chain)
            .or_else(|| contrast("the seed", self.seed, now.seed))
            .or_else(|| other_setting("the sampler", &self.sampler, Some(&now.sampler)))
            .or(other_column)
            .or_else(|| contrast("the length of warm-up", self.warmup, now.warmup))
            .or_else(|| contrast("thinning", self.thin, now.thin))
            .or_else(|| contrast("the label", quoted(&self.label), quoted(&now.label)))
    }
}

fn contrast<T: PartialEq + std::fmt::Display>(what: &str, saved: T, now: T) -> Option<String> {
    (saved != now).then(|| format!("{what} was {saved} and is now {now}"))
}

fn quoted(text: &str) -> String {
    format!("`{text}`")
}

/// Only saved fields are compared, so a later release may give a sampler further settings.
fn other_setting(what: &str, saved: &Value, now: Option<&Value>) -> Option<String> {
    match (saved, now) {
        (Value::Map(saved), Some(Value::Map(now))) => saved.iter().find_map(|(name, saved)| {
            let now = now.iter().find(|(other, _)| other == name).map(|(_, now)| now);
            other_setting(&format!("the sampler's {}", show(name)), saved, now)
        }),
        (Value::Array(saved), Some(Value::Array(now))) if saved.len() == now.len() => {
            saved.iter().zip(now).find_map(|(saved, now)| other_setting(what, saved, Some(now)))
        }
        _ => contrast(what, show(saved), now.map_or("absent".into(), show)),
    }
}

fn show(value: &Value) -> String {
    match value {
        Value::Integer(integer) => i128::from(*integer).to_string(),
        Value::Float(float) => format!("{float:?}"),
        Value::Text(text) => quoted(text),
        Value::Bool(flag) => flag.to_string(),
        Value::Null => "unset".into(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(", "))
        }
        other => format!("{other:?}"),
    }
}
