//! Cases, and the table or JSON that reports them.

use std::collections::BTreeMap;

use clap::Parser;
use serde::Serialize;

use crate::{Result, geometric_mean};

/// What a case says about the suite's target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    /// The cases that the target is about.
    Headline,
    /// Inputs that nothing was tuned on.
    Untuned,
    /// Limits, ablations, and cases with no valid peer.
    Reference,
}

/// Our figure on one job, and each peer's in the same unit.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Case {
    unit: &'static str,
    ours: f64,
    peers: BTreeMap<String, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip)]
    more_is_better: bool,
}

impl Case {
    /// A figure that is better when lower, such as nanoseconds a value.
    pub fn cost(unit: &'static str, ours: f64) -> Self {
        Self { unit, ours, peers: BTreeMap::new(), note: None, more_is_better: false }
    }

    /// A figure that is better when higher, such as effective draws a second.
    pub fn rate(unit: &'static str, ours: f64) -> Self {
        Self { more_is_better: true, ..Self::cost(unit, ours) }
    }

    /// Adds a peer's figure.
    pub fn peer(mut self, name: impl Into<String>, figure: f64) -> Self {
        self.peers.insert(name.into(), figure);
        self
    }

    /// Adds a remark, such as which peers did not converge.
    pub fn note(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }

    /// How many times ahead of the best peer we are.
    fn ratio(&self) -> Option<f64> {
        let against = |&peer| if self.more_is_better { self.ours / peer } else { peer / self.ours };
        self.peers.values().map(against).reduce(f64::min)
    }
}

#[derive(Serialize)]
struct Row {
    name: String,
    group: Group,
    #[serde(flatten)]
    case: Case,
    ratio: Option<f64>,
}

/// Times Posterity beside its peers.
#[derive(Parser)]
struct Options {
    /// Print one JSON object in place of the table
    #[arg(long)]
    json: bool,
    /// Run only the cases whose name contains this; may be repeated
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Install the peers, then stop
    #[arg(long)]
    install_only: bool,
}

/// The cases of one run.
pub struct Suite {
    options: Options,
    rows: Vec<Row>,
}

impl Suite {
    /// Reads the command line. Call it once the peers are installed: under `--install-only` it
    /// ends the process.
    pub fn start() -> Self {
        let options = Options::parse();
        if options.install_only {
            std::process::exit(0);
        }
        Self { options, rows: Vec::new() }
    }

    /// Measures one case, unless `--only` leaves it out.
    pub fn case(
        &mut self,
        name: &str,
        group: Group,
        measure: impl FnOnce() -> Result<Case>,
    ) -> Result {
        self.case_in_any_group(name, || Ok((group, measure()?)))
    }

    /// As [`case`](Self::case), where the measurement decides the group.
    pub fn case_in_any_group(
        &mut self,
        name: &str,
        measure: impl FnOnce() -> Result<(Group, Case)>,
    ) -> Result {
        let only = &self.options.only;
        if only.is_empty() || only.iter().any(|text| name.contains(text)) {
            eprintln!("timing {name}");
            let (group, case) = measure().map_err(|error| format!("{name}: {error}"))?;
            self.rows.push(Row { name: name.into(), group, ratio: case.ratio(), case });
        }
        Ok(())
    }

    /// Prints the report.
    pub fn finish(self) -> Result {
        if self.rows.is_empty() {
            return Err(format!("no case's name contains any of {:?}", self.options.only).into());
        }
        if self.options.json {
            println!("{}", serde_json::json!({ "cases": self.rows }));
            return Ok(());
        }
        let width = self.rows.iter().map(|row| row.name.chars().count()).max().unwrap_or(0);
        for group in [Group::Headline, Group::Untuned, Group::Reference] {
            let rows: Vec<_> = self.rows.iter().filter(|row| row.group == group).collect();
            if !rows.is_empty() {
                print_group(group, &rows, width.max("geometric mean".len()));
            }
        }
        Ok(())
    }
}

fn print_group(group: Group, rows: &[&Row], width: usize) {
    println!("{:width$}  {:>7}  {:>10}  {:12}  peers", format!("{group:?}"), "ratio", "ours", "");
    for Row { name, case, ratio, .. } in rows {
        let ratio = ratio.map_or("-".into(), figure);
        let peers = case.peers.iter().map(|(peer, &value)| format!("{peer} {}", figure(value)));
        let remarks: Vec<_> = peers.chain(case.note.clone()).collect();
        let (ours, unit) = (figure(case.ours), case.unit);
        println!("{name:width$}  {ratio:>7}  {ours:>10}  {unit:12}  {}", remarks.join("; "));
    }
    let ratios: Vec<f64> = rows.iter().filter_map(|row| row.ratio).collect();
    if group != Group::Reference && ratios.len() > 1 {
        println!("{:width$}  {:>7}", "geometric mean", figure(geometric_mean(ratios)));
    }
    println!();
}

/// At least three significant digits.
fn figure(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ratio_is_against_the_best_peer() {
        let with_peers = |case: Case| case.peer("a", 4.0).peer("b", 8.0).ratio();
        assert_eq!(with_peers(Case::cost("s", 2.0)), Some(2.0));
        assert_eq!(with_peers(Case::rate("draws/s", 2.0)), Some(0.25));
        assert_eq!(Case::cost("s", 2.0).ratio(), None);
    }
}
