use posterity_core::Error;

/// An [`Error::Unknown`] that offers the nearest of `known`, or else lists them.
pub(super) fn unknown<'a>(
    kind: &'static str,
    name: &str,
    known: impl IntoIterator<Item = &'a str> + Clone,
) -> Error {
    const LONGEST: usize = 100;
    let letters = |text: &str| -> String {
        text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).take(LONGEST).collect()
    };
    let wanted = letters(name);
    let likeness = |other: &str| {
        let other = letters(other);
        let is_start = wanted.len() >= 3 && other.starts_with(&wanted);
        strsim::normalized_damerau_levenshtein(&wanted, &other).max(if is_start {
            0.6
        } else {
            0.0
        })
    };
    let nearest = known.clone().into_iter().map(|other| (likeness(other), other));
    match nearest.reduce(|best, next| if next.0 > best.0 { next } else { best }) {
        Some((likeness, other)) if likeness >= 0.6 => {
            Error::Unknown { kind, name: name.into(), hint: format!("did you mean `{other}`?") }
        }
        _ => Error::unknown(kind, name, known),
    }
}
