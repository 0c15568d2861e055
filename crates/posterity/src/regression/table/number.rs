//! Numbers as people write them.

use unicode_normalization::UnicodeNormalization;

/// The character before a number's fraction. The other of the two may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// `cell` as a number, infinities included.
#[inline]
pub(super) fn parse(cell: &str, mark: DecimalMark) -> Option<f64> {
    if mark == DecimalMark::Point
        && let Ok(value) = cell.parse::<f64>()
    {
        return Some(value).filter(|value| !value.is_nan());
    }
    parse_decorated(cell, mark)
}

fn parse_decorated(cell: &str, mark: DecimalMark) -> Option<f64> {
    if cell.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let (decimal, grouping) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    // Superscripts and fractions would decompose into digits that mean something else.
    let is_wide = |c: char| ('！'..='～').contains(&c) || c.is_whitespace();
    let plain = |c: char| {
        if is_wide(c) {
            c.nfkc().next().unwrap_or(c)
        } else if c == '−' {
            '-'
        } else {
            c
        }
    };
    let cell: String = cell.chars().map(plain).collect();
    let (whole, fraction) = cell.split_once(decimal).map_or((&*cell, None), |(a, b)| (a, Some(b)));
    let groups: Vec<&str> = whole.split([grouping, ' ', '\'', '’']).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
    {
        let first = first.trim_start_matches(['+', '-']);
        let is_group = |group: &&str| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit());
        if !(1..=3).contains(&first.len()) || first.starts_with('0') || !rest.iter().all(is_group) {
            return None;
        }
    }
    let mut digits = groups.concat();
    digits.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    digits.parse().ok().filter(|value: &f64| !value.is_nan())
}

/// The only mark that some of `cells` can be read with. Failing that, semicolons between cells
/// speak for a comma, but only where a column has commas.
pub(super) fn usual_mark<'a>(
    cells: impl Iterator<Item = &'a str>,
    delimiter: u8,
) -> Option<DecimalMark> {
    let (mut point, mut comma, mut unclear_comma) = (false, false, false);
    let cells: Vec<&str> = cells.map(str::trim).filter(|cell| cell.contains(['.', ','])).collect();
    for cell in cells {
        if point && !cell.contains(',') {
            continue;
        }
        match (parse(cell, DecimalMark::Point), parse(cell, DecimalMark::Comma)) {
            (Some(_), None) => point = true,
            (None, Some(_)) => comma = true,
            (Some(_), Some(_)) => unclear_comma |= cell.contains(','),
            (None, None) => {}
        }
    }
    match (point, comma) {
        (true, false) => Some(DecimalMark::Point),
        (false, true) => Some(DecimalMark::Comma),
        (false, false) if unclear_comma && delimiter == b';' => Some(DecimalMark::Comma),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn each_mark_reads_only_its_own_spellings() {
        let cases = [
            ("1,234.5", Some(1234.5), None),
            ("-1.234,5", None, Some(-1234.5)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("0,234", None, Some(0.234)),
            ("1\u{202f}234", Some(1234.0), Some(1234.0)),
            ("1,5e3", None, Some(1500.0)),
            ("−１２．５", Some(-12.5), None),
            ("10²", None, None),
            ("1 2", None, None),
            ("31.01.2024", None, None),
        ];
        for (cell, point, comma) in cases {
            assert_eq!((parse(cell, Point), parse(cell, Comma)), (point, comma), "{cell}");
        }
    }
}
