//! Dates as people write them.

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime};

/// Which of `01/02/2024` is the day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

const DAY: f64 = 86_400.0;

const UNAMBIGUOUS: [&str; 9] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%d-%B-%y",
];

/// `cell` as days since 1970. A time without a zone is taken as UTC.
pub(super) fn parse(cell: &str, order: DateOrder) -> Option<f64> {
    if cell.len() < 6 || cell.bytes().filter(u8::is_ascii_digit).count() < 3 {
        return None;
    }
    if let Ok(instant) = DateTime::parse_from_rfc3339(cell) {
        return Some(instant.timestamp_millis() as f64 / (1e3 * DAY));
    }
    let ordered = match order {
        DateOrder::DayFirst => ["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"],
        DateOrder::MonthFirst => ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"],
    };
    UNAMBIGUOUS.iter().chain(&ordered).find_map(|format| {
        let (date, rest) = NaiveDate::parse_and_remainder(cell, format).ok()?;
        let time = match rest.strip_prefix(['T', ' ']) {
            Some(time) => ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"]
                .iter()
                .find_map(|format| NaiveTime::parse_from_str(time, format).ok())?,
            None if rest.is_empty() => NaiveTime::MIN,
            None => return None,
        };
        // `%Y` would take the 31 of 31/01/24 for a year.
        (date.year() >= 1000)
            .then(|| date.and_time(time).and_utc().timestamp_millis() as f64 / (1e3 * DAY))
    })
}

/// The ISO spelling of `days` since 1970.
pub(super) fn label(days: f64) -> String {
    let instant =
        DateTime::from_timestamp_millis((days * 1e3 * DAY).round() as i64).unwrap_or_default();
    if days.fract() == 0.0 {
        instant.date_naive().to_string()
    } else {
        instant.naive_utc().to_string()
    }
}
