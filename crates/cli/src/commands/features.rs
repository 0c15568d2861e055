use clap::Args;
use posterity::clustering::Measurements;
use posterity::diagnostics::text::{Precision, Table};
use posterity::ndarray::{Array2, ArrayView2};
use posterity::nonparametric::{self, FeatureGibbs, Keep, KeepState, LatentFeatures};
use posterity::plot::{Page, Report, heat_map};
use posterity::{Error, Result};

use crate::input::Input;
use crate::measured::{Measured, opening};
use crate::outcome::Outcome;
use crate::report::ReportFile;
use crate::sampling::Sampling;

const EXAMPLES: &str = "\
Examples:
  posterity features images.csv --report features.html
  posterity features survey.csv --impute --json";

/// Clear features give nearly independent draws, and a run with others is extended.
const FIRST_DRAWS: usize = 250;
const LISTED_WEIGHTS: usize = 4;
const MOST_IMAGES: usize = 16;

/// Find hidden yes-or-no features, each of which adds a pattern to the rows that have it
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("method", |method| method.default_value("gibbs").hide(true)))]
#[command(mut_arg("settings", |settings| settings.help("The sampler's settings, such as '{\"proposals\": 20}'")))]
pub struct Features {
    #[command(flatten)]
    data: Measured,
    /// Keep the rows that miss a value, and estimate it
    #[arg(long)]
    impute: bool,
    #[command(flatten)]
    report: ReportFile,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    input: Input,
}

impl Features {
    pub fn run(self) -> Result<Outcome> {
        if self.sampling.method != "gibbs" {
            return Err(Error::unknown("method", &self.sampling.method, ["gibbs"]));
        }
        let mut data = self.data.read(&self.input)?;
        if !self.impute {
            data = data
                .complete()
                .map_err(|error| Error::Invalid(format!("{error}; `--impute` keeps such rows")))?;
        }
        let model = LatentFeatures::new(data.values())?;
        let sampler = Keep::for_rows(self.sampling.settings::<FeatureGibbs>()?, model.rows());
        let (fit, states) = self.sampling.run(&model, &sampler, Some(FIRST_DRAWS))?;
        self.sampling.save(fit.draws())?;
        let found = model.estimate(&KeepState::points(states))?;

        let (count, mut outcome) = (found.weights.nrows(), opening("Indian buffet process", &data));
        outcome
            .paragraph(format!("{count} feature{}", if count == 1 { "" } else { "s" }))
            .key("features", count)
            .key("assignments", lines(found.assignments.mapv(u8::from).view()))
            .key("weights", lines(found.weights.view()))
            .key("offsets", found.offsets.to_vec())
            .key("noise_sds", found.noise_sds.to_vec())
            .key("variables", fit.summary());
        if count > 0 {
            outcome.paragraph(table(&found, &data));
        }
        if self.impute {
            outcome.key("fitted", lines(found.fitted().view()));
        }
        if self.report.is_wanted() {
            let page = page(&self.data.title("Features"), &found)?;
            let report = Report::new(page.title(), fit.draws(), fit.summary(), fit.verdict());
            self.report.write(&report.warnings(data.warnings()).lead_with(&page))?;
        }
        outcome.verdict(fit.verdict());
        Ok(outcome)
    }
}

fn lines<T: Clone>(matrix: ArrayView2<T>) -> Vec<Vec<T>> {
    matrix.rows().into_iter().map(|line| line.to_vec()).collect()
}

/// The weights in units of their column's noise; zero for a constant column.
fn strengths(found: &nonparametric::Features) -> Array2<f64> {
    (&found.weights / &found.noise_sds).mapv(|ratio| if ratio.is_finite() { ratio } else { 0.0 })
}

fn table(found: &nonparametric::Features, data: &Measurements) -> Table<4> {
    let mut table = Table::new(["Feature", "rows", "strongest in", "weight"]);
    for (k, strengths) in strengths(found).rows().into_iter().enumerate() {
        let rows = found.assignments.column(k).iter().filter(|&&has| has).count();
        let mut lead = [(k + 1).to_string(), rows.to_string()];
        let mut order: Vec<usize> = (0..strengths.len()).collect();
        order.sort_by(|&a, &b| strengths[b].abs().total_cmp(&strengths[a].abs()));
        for &j in order.iter().take(LISTED_WEIGHTS) {
            let ([feature, rows], weight) = (std::mem::take(&mut lead), found.weights[[k, j]]);
            let weight = Precision::significant(weight, 3).format(weight);
            table.push([feature, rows, data.names()[j].clone(), weight]);
        }
    }
    table
}

fn page(title: &str, found: &nonparametric::Features) -> Result<Page> {
    let (strengths, page) = (strengths(found), Page::new(title));
    let (count, side) = (strengths.nrows(), strengths.ncols().isqrt());
    if count == 0 {
        return Ok(page.section("Features", "No feature was found.", Vec::new()));
    }
    let plots = vec![
        heat_map("Weights", strengths.view(), "feature", "column")?,
        heat_map(
            "Which rows have which",
            found.assignments.mapv(f64::from).view(),
            "row",
            "feature",
        )?,
    ];
    let caption = "Weights are in units of each column's noise: blue adds, and red subtracts.";
    let page = page.section("Features", caption, plots);
    if side < 4 || side * side != strengths.ncols() {
        return Ok(page);
    }
    let image = |k: usize| {
        let pixels = Array2::from_shape_fn((side, side), |(i, j)| strengths[[k, i * side + j]]);
        heat_map(&format!("Feature {}", k + 1), pixels.view(), "", "")
    };
    let images = (0..count.min(MOST_IMAGES)).map(image).collect::<Result<_>>()?;
    Ok(page.section("As images", "The columns laid out in a square, by rows.", images))
}
