//! Numbers and tables as Posterity prints them.

use std::fmt;

use unicode_width::UnicodeWidthStr;

/// What stands for a figure that has no value.
pub const UNDEFINED: &str = "-";

/// The decimal place to which numbers are rounded. A change of unit by a power of ten moves the
/// place with it, so the digits stay the same.
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    /// The power of ten of the last digit.
    place: i32,
}

/// The digits of `value` rounded to `count` of them, and the power of ten of the first.
fn leading_digits(value: f64, count: usize) -> (String, i32) {
    let text = format!("{:.*e}", count.max(1) - 1, value.abs());
    let (mantissa, exponent) = text.split_once('e').unwrap_or(("0", "0"));
    (mantissa.replace('.', ""), exponent.parse().unwrap_or(0))
}

impl Precision {
    /// The place of the last of `digits` significant digits of `value`.
    pub fn significant(value: f64, digits: u8) -> Self {
        Self { place: leading_digits(value, digits.into()).1 + 1 - i32::from(digits) }
    }

    /// Three digits of `spread`; or, without a spread, six of `centre`.
    pub fn for_spread(spread: f64, centre: f64) -> Self {
        if spread > 0.0 { Self::significant(spread, 3) } else { Self::significant(centre, 6) }
    }

    /// `value` rounded to this place, with an exponent where it would need many zeros.
    pub fn format(self, value: f64) -> String {
        if !value.is_finite() {
            return if value.is_nan() { UNDEFINED.into() } else { value.to_string() };
        }
        let count = leading_digits(value, 17).1 + 1 - self.place;
        let (mut digits, exponent) = leading_digits(value, count.clamp(1, 17) as usize);
        let rounds_to_zero =
            value == 0.0 || count < 0 || (count == 0 && value.abs() < 0.5 * 10f64.powi(self.place));
        let sign = if value < 0.0 && !rounds_to_zero { "-" } else { "" };
        if (-7..=0).contains(&self.place) {
            return format!("{sign}{:.*}", -self.place as usize, value.abs());
        }
        if rounds_to_zero {
            return "0".into();
        }
        let exponent = if count == 0 {
            digits = "1".into();
            self.place
        } else {
            exponent
        };
        if (1..=4).contains(&self.place) {
            return format!("{sign}{digits:0<width$}", width = exponent as usize + 1);
        }
        let point = if digits.len() > 1 { "." } else { "" };
        let power = if exponent == 0 { String::new() } else { format!("e{exponent}") };
        format!("{sign}{}{point}{}{power}", &digits[..1], &digits[1..])
    }
}

/// Aligned text: names to the left in the first column, figures to the right in the others. A column
/// without any figure is left out.
#[derive(Clone, Debug)]
pub struct Table<const N: usize> {
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    /// A table with only its headings.
    pub fn new(headings: [&str; N]) -> Self {
        Self { rows: vec![headings.map(String::from)] }
    }

    /// Adds a row. Control characters, which would act on a terminal, are escaped.
    pub fn push(&mut self, cells: [String; N]) {
        self.rows.push(cells.map(printable));
    }
}

/// The number of terminal columns that `text` takes.
pub fn width(text: &str) -> usize {
    text.width()
}

/// `text` with its control characters escaped.
pub fn printable(text: String) -> String {
    if !text.contains(char::is_control) {
        return text;
    }
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

impl<const N: usize> fmt::Display for Table<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns: Vec<(usize, usize)> = (0..N)
            .filter(|&k| k == 0 || self.rows[1..].iter().any(|row| row[k] != UNDEFINED))
            .map(|k| (k, self.rows.iter().map(|row| row[k].width()).max().unwrap_or(0)))
            .collect();
        for (index, row) in self.rows.iter().enumerate() {
            if index > 0 {
                writeln!(f)?;
            }
            for &(k, width) in &columns {
                let (cell, gap) = (&row[k], " ".repeat(width - row[k].width()));
                if k == 0 { write!(f, "{cell}{gap}")? } else { write!(f, "  {gap}{cell}")? }
            }
        }
        Ok(())
    }
}

/// The first few of `items` joined by commas, with a count of the rest.
pub fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 5;
    let rest = items.len().saturating_sub(SHOWN);
    let shown = printable(items.take(SHOWN).collect::<Vec<_>>().join(", "));
    if rest == 0 { shown } else { format!("{shown} and {rest} more") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_do_not_depend_on_the_unit() {
        let print = |unit: f64| Precision::for_spread(2.468 * unit, 0.0).format(-31.4159 * unit);
        assert_eq!(
            [1.0, 1e-3, 1e3, 1e-200, 1e9].map(print),
            ["-31.42", "-0.03142", "-31420", "-3.142e-199", "-3.142e10"]
        );
    }

    #[test]
    fn values_below_the_last_place_round_to_it_or_to_zero() {
        let hundreds = Precision::significant(12_345.0, 3);
        assert_eq!(
            [-4.0, 49.0, 51.0, 960.0].map(|x| hundreds.format(x)),
            ["0", "0", "100", "1000"]
        );
        assert_eq!(Precision::significant(1.0, 3).format(-0.001), "0.00");
    }
}
