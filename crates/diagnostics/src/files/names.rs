//! Variable names in a header that Stan's readers accept.
//!
//! They take a dot for an array index and a colon for a tuple's, and know no quotes. So a whole
//! array is written `beta.1`, `beta.2`, and any other name has its troublesome characters
//! percent-encoded.

use std::collections::HashMap;

use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode,
};
use posterity_core::Column;

const TROUBLESOME: &AsciiSet =
    &CONTROLS.add(b'%').add(b',').add(b'.').add(b':').add(b';').add(b'"').add(b'#').add(b' ');

fn escape(name: &str) -> String {
    let mut text = String::new();
    for (at, character) in name.char_indices() {
        // A spreadsheet would run such a first character, and `__` at the end marks a sampler's column.
        let is_special = (at == 0 && "=+-@".contains(character))
            || (at + 1 == name.len() && name.ends_with("__"));
        if character.is_alphanumeric() {
            text.push(character);
        } else {
            let set = if is_special { NON_ALPHANUMERIC } else { TROUBLESOME };
            text.extend(utf8_percent_encode(character.encode_utf8(&mut [0; 4]), set));
        }
    }
    text
}

/// Whole numbers from 1, written plainly.
fn indices<'a>(parts: impl Iterator<Item = &'a str>) -> Option<Vec<usize>> {
    parts.map(|part| part.parse().ok().filter(|_| !part.starts_with(['0', '+']))).collect()
}

/// The heading of each column, in the order of writing: an array's elements adjacent, with the first
/// index changing fastest.
pub(super) fn encode(columns: &[Column]) -> Vec<(usize, String)> {
    let split = |name| -> Option<(&str, Vec<usize>)> {
        let (base, rest) = str::strip_suffix(name, ']')?.rsplit_once('[')?;
        Some((base, indices(rest.split(','))?))
    };
    let parts: Vec<_> = columns
        .iter()
        .map(|column| split(&column.name).unwrap_or((&column.name, Vec::new())))
        .collect();
    let mut families: HashMap<&str, Vec<usize>> = HashMap::new();
    parts.iter().enumerate().for_each(|(at, (base, _))| families.entry(base).or_default().push(at));
    families.retain(|_, members| {
        let rank = parts[members[0]].1.len();
        let extent = |axis: usize| members.iter().map(|&at| parts[at].1[axis]).max().unwrap_or(0);
        members.iter().all(|&at| parts[at].1.len() == rank)
            && (0..rank).map(extent).fold(1, usize::saturating_mul) == members.len()
    });
    let mut headings = Vec::with_capacity(columns.len());
    for (at, (base, _)) in parts.iter().enumerate() {
        match families.get(base) {
            None => headings.push((at, escape(&columns[at].name))),
            Some(members) if members[0] == at => {
                let mut members = members.clone();
                members.sort_by(|&a, &b| parts[a].1.iter().rev().cmp(parts[b].1.iter().rev()));
                let dotted = |at: usize| {
                    parts[at].1.iter().fold(escape(base), |text, index| format!("{text}.{index}"))
                };
                headings.extend(members.into_iter().map(|at| (at, dotted(at))));
            }
            Some(_) => {}
        }
    }
    headings
}

/// The name behind a heading of CmdStan's or, if it `is_escaped`, of ours.
pub(super) fn decode(heading: &str, is_escaped: bool) -> String {
    let name = match heading.split_once('.') {
        Some((base, rest)) if indices(rest.split('.')).is_some() => {
            format!("{base}[{}]", rest.replace('.', ","))
        }
        _ => heading.into(),
    };
    if is_escaped { percent_decode_str(&name).decode_utf8_lossy().into() } else { name }
}
