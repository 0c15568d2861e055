//! What every model of `cluster` finds, and how that is shown. Users see labels from 1.

use std::fmt::Write;
use std::io::Read;
use std::path::{Path, PathBuf};

use posterity::clustering::{Measurements, Profile};
use posterity::diagnostics::text::{Precision, Table};
use posterity::ndarray::Array1;
use posterity::plot::{self, Page};
use posterity::{Error, Fit, Result};
use serde_json::{Value, json};

use crate::measured::opening;
use crate::outcome::Outcome;

const HEADER: &str = "row,cluster,confidence\n";
const PLOTTED_COLUMNS: usize = 5;
const LISTED_CLUSTERS: usize = 30;

pub struct Found {
    /// The model, such as `Mixture of 3 normals`.
    pub description: String,
    /// One for each row used, from 0 without gaps.
    pub labels: Vec<usize>,
    /// The probability of each of those.
    pub confidence: Vec<f64>,
    /// One for each complete row of `--predict`.
    pub predictions: Vec<Prediction>,
    /// The model's own paragraphs, and its own keys of the JSON.
    pub remarks: Vec<String>,
    pub keys: Vec<(&'static str, Value)>,
    pub warnings: Vec<String>,
    pub trusted: bool,
    /// The chains, if there were any.
    pub fit: Option<Fit>,
}

pub struct Prediction {
    pub label: usize,
    pub probability: f64,
    pub ln_density: f64,
}

/// Refuses, before any work is done, a file that holds anything but labels.
pub fn destination(text: &str) -> Result<PathBuf, &'static str> {
    let (path, mut start) = (PathBuf::from(text), Vec::new());
    if path.is_file() {
        _ = std::fs::File::open(&path)
            .and_then(|file| file.take(HEADER.len() as u64).read_to_end(&mut start));
    }
    if start.is_empty() || start == HEADER.as_bytes() {
        return Ok(path);
    }
    Err("this file exists and holds no labels, so it will not be replaced")
}

impl Found {
    pub fn outcome(&self, data: &Measurements, new: Option<&Measurements>) -> Result<Outcome> {
        let (profiles, mut outcome) =
            (data.profiles(&self.labels)?, opening(&self.description, data));
        outcome
            .paragraph(self.headline(profiles.len()))
            .paragraph(table(&profiles, data.names()))
            .key("clusters", profiles.len())
            .key("labels", self.labels.iter().map(|label| label + 1).collect::<Vec<_>>())
            .key("confidence", &self.confidence)
            .key("profiles", &profiles)
            .warn(&self.warnings)
            .trusted(self.trusted);
        self.remarks.iter().for_each(|remark| _ = outcome.paragraph(remark));
        self.keys.iter().for_each(|(name, value)| _ = outcome.key(name, value));
        if let Some(new) = new {
            self.add_predictions(&mut outcome, new);
        }
        if let Some(fit) = &self.fit {
            outcome.key("variables", fit.summary()).verdict(fit.verdict());
        }
        Ok(outcome)
    }

    fn headline(&self, clusters: usize) -> String {
        let doubtful = self.confidence.iter().filter(|&&chance| chance < 0.9).count();
        let plural = if clusters == 1 { "" } else { "s" };
        format!(
            "{clusters} cluster{plural}; {doubtful} of {} labels are less than 90% sure.",
            self.labels.len()
        )
    }

    /// A row that misses a value has `null` for its prediction.
    fn add_predictions(&self, outcome: &mut Outcome, new: &Measurements) {
        let mut table = Table::new(["New row", "cluster", "probability", "ln density"]);
        let mut list = vec![Value::Null; new.rows().len() + new.rows_dropped()];
        for (&row, Prediction { label, probability, ln_density }) in
            new.rows().iter().zip(&self.predictions)
        {
            let cluster = label + 1;
            table.push([
                format!("{}", row + 1),
                format!("{cluster}"),
                format!("{probability:.3}"),
                format!("{ln_density:.2}"),
            ]);
            list[row] =
                json!({ "cluster": cluster, "probability": probability, "ln_density": ln_density });
        }
        outcome.paragraph(table).key("predictions", list).warn(new.warnings());
    }

    pub fn write_labels(&self, data: &Measurements, path: &Path) -> Result<()> {
        let mut text = String::from(HEADER);
        for ((row, label), confidence) in data.rows().iter().zip(&self.labels).zip(&self.confidence)
        {
            _ = writeln!(text, "{},{},{confidence:.4}", row + 1, label + 1);
        }
        std::fs::write(path, text).map_err(Error::io(path))
    }

    /// The pairs of the first few columns. A single column is plotted against the row's number.
    pub fn page(&self, title: &str, data: &Measurements) -> Result<Page> {
        let (values, rows) =
            (data.values(), data.rows().iter().map(|&row| row as f64 + 1.0).collect::<Array1<_>>());
        let mut columns: Vec<_> = data
            .names()
            .iter()
            .map(String::as_str)
            .zip(values.columns())
            .take(PLOTTED_COLUMNS)
            .collect();
        if columns.len() == 1 {
            columns.push(("row", rows.view()));
        }
        let pairs = (1..columns.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
        let plots = pairs.map(|(i, j)| plot::clusters(columns[i], columns[j], &self.labels));
        let sizes: Vec<_> =
            data.profiles(&self.labels)?.iter().map(|profile| profile.size.to_string()).collect();
        let shown = sizes[..sizes.len().min(LISTED_CLUSTERS)].join(", ");
        let caption = format!(
            "{}: {} Their sizes: {shown}. {}",
            self.description,
            self.headline(sizes.len()),
            self.remarks.join(" ")
        );
        Ok(Page::new(title).section("Clusters", &caption, plots.collect::<Result<_>>()?))
    }

    /// For a model without chains, whose page stands alone.
    pub fn with_verdict(&self, page: Page, data: &Measurements) -> Page {
        let heading = if self.trusted { "Trusted" } else { "Not trusted" };
        page.section(heading, &[data.warnings(), &self.warnings].concat().join(" "), Vec::new())
    }
}

fn table(profiles: &[Profile], names: &[String]) -> String {
    let mut table = Table::new(["Cluster", "rows", "column", "mean", "sd"]);
    for (label, Profile { size, means, sds, .. }) in (1..=LISTED_CLUSTERS).zip(profiles) {
        let mut lead = [label.to_string(), size.to_string()];
        for ((name, &mean), &sd) in names.iter().zip(means).zip(sds) {
            let ([label, size], precision) =
                (std::mem::take(&mut lead), Precision::for_spread(sd, mean));
            table.push([label, size, name.clone(), precision.format(mean), precision.format(sd)]);
        }
    }
    match profiles.len().saturating_sub(LISTED_CLUSTERS) {
        0 => table.to_string(),
        more => format!("{table}\n{more} more clusters are in the JSON."),
    }
}
