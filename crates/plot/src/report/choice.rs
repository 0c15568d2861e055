//! Which of thousands of variables a report shows.

use std::collections::HashMap;

use posterity_core::{Draws, Role};
use posterity_diagnostics::{Row, Summary, Undefined, Verdict};

pub(super) fn has_high_rhat(row: &Row) -> bool {
    row.rhat.is_some_and(|rhat| rhat > Verdict::RHAT_LIMIT)
}

pub(super) fn is_low_ess(ess: Option<f64>) -> bool {
    ess.is_some_and(|ess| ess < Verdict::ESS_TARGET)
}

fn is_harmless_constant(row: &Row) -> bool {
    row.role == Role::Derived && row.undefined == Some(Undefined::Constant)
}

/// Zero for a variable that passes.
fn trouble(row: &Row) -> f64 {
    match row.undefined {
        Some(_) if is_harmless_constant(row) => 0.0,
        Some(_) => f64::INFINITY,
        None if has_high_rhat(row) => row.rhat.unwrap_or(1.0),
        None if is_low_ess(row.ess()) => 1.0 / (1.0 + row.ess().unwrap_or(0.0)),
        None => 0.0,
    }
}

/// What stands before the brackets of an element's name.
fn family(row: &Row) -> Option<&str> {
    row.name
        .strip_suffix(']')?
        .split_once('[')
        .map(|(base, _)| base)
        .filter(|_| row.name.matches('[').count() == 1)
}

/// The variables that are judged, in their own order.
pub(super) fn variables(summary: &Summary) -> Vec<&Row> {
    summary.rows().iter().filter(|row| row.role != Role::LnLikelihood).collect()
}

/// The variables that matter, the worst first; and the healthy elements of long arrays and harmless
/// constants, unless there is nothing else.
pub(super) fn by_interest(summary: &Summary) -> (Vec<&Row>, Vec<&Row>) {
    const LONG: usize = 8;
    let (mut rows, mut sizes) = (variables(summary), HashMap::new());
    rows.iter().filter_map(|row| family(row)).for_each(|base| *sizes.entry(base).or_insert(0) += 1);
    rows.sort_by(|a, b| trouble(b).total_cmp(&trouble(a)));
    let is_dull = |row: &&Row| {
        trouble(row) == 0.0
            && (is_harmless_constant(row) || family(row).is_some_and(|base| sizes[base] > LONG))
    };
    let (dull, main): (Vec<&Row>, Vec<&Row>) = rows.into_iter().partition(is_dull);
    if main.is_empty() { (dull, main) } else { (main, dull) }
}

/// Arrays and factors, whose elements share a unit.
pub(super) fn families(summary: &Summary) -> Vec<(&str, Vec<&Row>)> {
    let (mut families, mut places) = (Vec::<(&str, Vec<&Row>)>::new(), HashMap::new());
    for (base, row) in variables(summary).into_iter().filter_map(|row| Some((family(row)?, row))) {
        let place = *places.entry(base).or_insert(families.len());
        if place == families.len() {
            families.push((base, Vec::new()));
        }
        families[place].1.push(row);
    }
    families.retain(|(_, rows)| rows.len() > 1);
    families
}

/// Of `rows`, first the one whose divergent draws lie furthest to one side, as in a funnel's neck.
pub(super) fn for_pairs<'a>(draws: &Draws, mut rows: Vec<&'a Row>) -> Vec<&'a Row> {
    rows.retain(|row| row.undefined.is_none());
    let lean = |row: &Row| {
        let (Ok(values), Some(transitions)) = (draws.get(&row.name), draws.transitions()) else {
            return 0;
        };
        let sides = values
            .iter()
            .zip(transitions)
            .filter(|(_, step)| step.divergent)
            .map(|(&value, _)| if value > row.q50 { 1i64 } else { -1 });
        sides.sum::<i64>().abs()
    };
    if let Some(neck) = (0..rows.len()).rev().max_by_key(|&index| lean(rows[index])) {
        rows[..=neck].rotate_right(1);
    }
    rows
}
