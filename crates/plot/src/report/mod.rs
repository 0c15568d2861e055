//! The HTML report.

mod choice;
mod page;

use std::collections::HashSet;
use std::fmt::{self, Formatter};

use ndarray::ArrayView2;
pub use page::Page;
use posterity_core::{DEFAULT_SEED, Draws, Origin, Result};
use posterity_diagnostics::text::{UNDEFINED, list};
use posterity_diagnostics::{Elpd, PredictiveCheck, Row, Summary, Verdict};

use crate::canvas::{CHAINS, escape};
use crate::{
    Svg, autocorrelation, density, energy, forest, pair, pareto_k, predictive_check, rank, trace,
};

const TABLE_ROWS: usize = 30;
const FOLDED_ROWS: usize = 300;
const PLOTTED: usize = 10;
const FORESTS: usize = 8;

/// One HTML page without scripts or links, which leads with the verdict. Of many variables it shows
/// those in most trouble, so its size is bounded. It prints as the page.
///
/// ```no_run
/// use posterity_diagnostics::{Summary, Verdict, files};
///
/// let draws = files::read(&["draws.csv"])?.draws;
/// let summary = Summary::of(&draws);
/// let verdict = Verdict::of(&draws, &summary);
/// let report = posterity_plot::Report::new("Eight schools", &draws, &summary, &verdict);
/// std::fs::write("fit.html", report.to_string())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Report<'a> {
    title: &'a str,
    draws: &'a Draws,
    summary: &'a Summary,
    verdict: &'a Verdict,
    warnings: Vec<String>,
    lists: Vec<(String, Vec<String>)>,
    page: Option<&'a Page>,
    loo: Option<&'a Elpd>,
    predictive: Option<(Svg, Vec<PredictiveCheck>)>,
}

impl<'a> Report<'a> {
    /// A report on `draws`, given their summary and verdict.
    pub fn new(
        title: &'a str,
        draws: &'a Draws,
        summary: &'a Summary,
        verdict: &'a Verdict,
    ) -> Self {
        Self {
            title,
            draws,
            summary,
            verdict,
            warnings: Vec::new(),
            lists: Vec::new(),
            page: None,
            loo: None,
            predictive: None,
        }
    }

    /// Adds sentences below the verdict.
    pub fn warnings(mut self, warnings: impl IntoIterator<Item: fmt::Display>) -> Self {
        self.warnings.extend(warnings.into_iter().map(|warning| warning.to_string()));
        self
    }

    /// Adds a list at the end, such as the priors.
    pub fn list(mut self, heading: &str, items: impl IntoIterator<Item: fmt::Display>) -> Self {
        self.lists.push((heading.into(), items.into_iter().map(|item| item.to_string()).collect()));
        self
    }

    /// Puts the contents of `page` straight after the verdict.
    pub fn lead_with(self, page: &'a Page) -> Self {
        Self { page: Some(page), ..self }
    }

    /// Adds a leave-one-out estimate.
    pub fn loo(self, loo: Option<&'a Elpd>) -> Self {
        Self { loo, ..self }
    }

    /// Adds predictive checks of the variable `name`. `replicated` is indexed by simulation and
    /// observation.
    pub fn predictive(
        self,
        name: &str,
        observed: &[f64],
        replicated: ArrayView2<f64>,
    ) -> Result<Self> {
        let checks = PredictiveCheck::usual(observed, replicated)?;
        Ok(Self {
            predictive: Some((predictive_check(name, observed, replicated)?, checks)),
            ..self
        })
    }

    fn verdict(&self, f: &mut Formatter) -> fmt::Result {
        let class = if self.verdict.is_trusted() { "verdict" } else { "verdict failed" };
        write!(f, r#"<div class="{class}"><p>{}</p>"#, escape(&self.verdict.to_string()))?;
        items(f, self.verdict.reasons())?;
        let (chains, length) = (self.draws.chains(), self.draws.draws_per_chain());
        let source = match self.draws.origin() {
            Origin::MarkovChain { .. } if chains == 1 => format!("One chain of {length} draws"),
            Origin::MarkovChain { .. } => format!("{chains} chains of {length} draws"),
            Origin::Particles { .. } => format!("{} weighted particles", chains * length),
            Origin::Exact => format!("{} independent draws", chains * length),
            _ => format!("{} draws from an approximation", chains * length),
        };
        write!(f, r#"<p class="aside">{source}.</p></div>"#)?;
        let loo = self.loo.and_then(Elpd::warning).map(String::from);
        items(f, &[self.verdict.notes(), &self.warnings, loo.as_slice()].concat())
    }

    fn estimates(&self, f: &mut Formatter, main: &[&Row]) -> fmt::Result {
        let chosen: HashSet<&str> =
            main.iter().take(TABLE_ROWS).map(|row| row.name.as_str()).collect();
        let (shown, others): (Vec<&Row>, Vec<&Row>) = choice::variables(self.summary)
            .into_iter()
            .partition(|row| chosen.contains(row.name.as_str()));
        f.write_str("<h2>Estimates</h2>")?;
        summary_table(f, &shown)?;
        if !others.is_empty() {
            let cut = if others.len() > FOLDED_ROWS {
                format!(" (the first {FOLDED_ROWS})")
            } else {
                String::new()
            };
            write!(f, "<details><summary>{} more variables{cut}</summary>", others.len())?;
            summary_table(f, &others[..others.len().min(FOLDED_ROWS)])?;
            f.write_str("</details>")?;
        }
        let families = choice::families(self.summary);
        plots(
            f,
            families.iter().take(FORESTS).map(|(base, rows)| forest(base, rows.iter().copied())),
        )
    }

    fn prediction(&self, f: &mut Formatter) -> fmt::Result {
        if self.predictive.is_none() && self.loo.is_none() {
            return Ok(());
        }
        f.write_str("<h2>Fit to the data</h2>")?;
        if let Some(loo) = self.loo {
            write!(f, "<p>{}</p>", escape(&loo.to_string()))?;
        }
        plots(
            f,
            self.predictive.iter().map(|(svg, _)| Ok(svg.clone())).chain(self.loo.map(pareto_k)),
        )?;
        let Some((_, checks)) = &self.predictive else { return Ok(()) };
        let is_extreme = |check: &PredictiveCheck| !(0.01..=0.99).contains(&check.p_value);
        let rows = checks
            .iter()
            .map(|check| (check.cells(), [false, false, false, false, is_extreme(check)]));
        table(f, PredictiveCheck::HEADINGS, &rows.collect::<Vec<_>>())?;
        aside(
            f,
            "Each statistic of the data beside its range in data simulated from the fit. p is the share of simulations above the data; near 0 or 1, the model misses that feature.",
        )
    }

    fn variables(
        &self,
        f: &mut Formatter,
        draws: &Draws,
        rows: &[&Row],
        total: usize,
    ) -> fmt::Result {
        let is_chain = matches!(draws.origin(), Origin::MarkovChain { .. });
        f.write_str(if is_chain { "<h2>Chains</h2>" } else { "<h2>Distributions</h2>" })?;
        if total > rows.len() {
            aside(
                f,
                &format!("{} of {total} variables; any that fail a check come first.", rows.len()),
            )?;
        }
        if !is_chain {
            return plots(f, rows.iter().map(|row| density(&row.name, draws.get(&row.name)?)));
        }
        f.write_str(r#"<p class="aside">Healthy chains overlap, have flat rank histograms, and lose their autocorrelation quickly. Chain"#)?;
        (1..=draws.chains()).zip(CHAINS).try_for_each(|(chain, colour)| {
            write!(f, r#" <b style="color:{colour}">●&#160;{chain}</b>"#)
        })?;
        f.write_str("</p>")?;
        rows.iter().try_for_each(|row| {
            plots(
                f,
                [density, trace, rank, autocorrelation]
                    .map(|plot| plot(&row.name, draws.get(&row.name)?)),
            )
        })
    }

    fn pairs(&self, f: &mut Formatter, draws: &Draws, rows: &[&Row]) -> fmt::Result {
        let names: Vec<&str> = choice::for_pairs(draws, rows.to_vec())
            .iter()
            .take(5)
            .map(|row| row.name.as_str())
            .collect();
        if names.len() < 2 {
            return Ok(());
        }
        f.write_str("<h2>Pairs</h2>")?;
        let pairs = (0..names.len()).flat_map(|i| (i + 1..names.len()).map(move |j| (i, j)));
        plots(f, pairs.take(8).map(|(i, j)| pair(draws, names[j], names[i])))
    }

    fn sampler(&self, f: &mut Formatter) -> fmt::Result {
        let (Some(health), Some(transitions)) = (self.verdict.health(), self.draws.transitions())
        else {
            return Ok(());
        };
        let e_bfmi: Vec<String> =
            health.e_bfmi.iter().flatten().map(|ratio| format!("{ratio:.2}")).collect();
        let facts = [
            Some(format!("{} of {} steps diverged.", health.divergences, health.steps)),
            health.acceptance.map(|rate| format!("Mean acceptance {rate:.2}.")),
            health.max_depth.map(|depth| format!("Greatest tree depth {depth}.")),
            (!e_bfmi.is_empty()).then(|| {
                format!("E-BFMI by chain {} (below 0.3 is poor).", list(e_bfmi.into_iter()))
            }),
        ];
        write!(
            f,
            "<h2>Sampler</h2><p>{}</p>",
            facts.into_iter().flatten().collect::<Vec<_>>().join(" ")
        )?;
        plots(f, [energy(transitions)])
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        open_page(f, self.title)?;
        let (by_interest, others) = choice::by_interest(self.summary);
        let plotted: Vec<&Row> =
            by_interest.iter().copied().filter(|row| row.mean.is_finite()).take(PLOTTED).collect();
        let resampled = posterity_diagnostics::resample(self.draws, DEFAULT_SEED).ok().flatten();
        let draws = resampled.as_ref().unwrap_or(self.draws);
        self.verdict(f)?;
        self.page.map_or(Ok(()), |page| page.contents(f))?;
        self.estimates(f, &by_interest)?;
        self.prediction(f)?;
        self.variables(f, draws, &plotted, by_interest.len() + others.len())?;
        self.pairs(f, draws, &plotted)?;
        self.sampler(f)?;
        for (heading, list) in &self.lists {
            write!(f, "<h2>{}</h2>", escape(heading))?;
            items(f, list)?;
        }
        writeln!(f, "</body></html>")
    }
}

fn open_page(f: &mut Formatter, title: &str) -> fmt::Result {
    let (title, style) = (escape(title), include_str!("style.css"));
    writeln!(f, r#"<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"/>"#)?;
    writeln!(f, r#"<meta name="viewport" content="width=device-width, initial-scale=1"/>"#)?;
    writeln!(f, "<title>{title}</title><style>\n{style}</style></head><body><h1>{title}</h1>")
}

fn aside(f: &mut Formatter, text: &str) -> fmt::Result {
    write!(f, r#"<p class="aside">{}</p>"#, escape(text))
}

fn items(f: &mut Formatter, items: &[String]) -> fmt::Result {
    if items.is_empty() {
        return Ok(());
    }
    f.write_str("<ul>")?;
    items.iter().try_for_each(|item| write!(f, "<li>{}</li>", escape(item)))?;
    writeln!(f, "</ul>")
}

/// A plot fails only on draws that the verdict or the table already calls undefined.
fn plots(f: &mut Formatter, plots: impl IntoIterator<Item = Result<Svg>>) -> fmt::Result {
    f.write_str(r#"<div class="plots">"#)?;
    plots.into_iter().flatten().try_for_each(|svg| writeln!(f, "{svg}"))?;
    writeln!(f, "</div>")
}

fn summary_table(f: &mut Formatter, rows: &[&Row]) -> fmt::Result {
    const HEADINGS: [&str; 10] =
        ["", "mean", "sd", "5%", "median", "95%", "MCSE", "bulk ESS", "tail ESS", "R-hat"];
    let marked = rows.iter().map(|row| {
        let mut is_bad = [false; 10];
        is_bad[7..].copy_from_slice(&[
            choice::is_low_ess(row.ess_bulk),
            choice::is_low_ess(row.ess_tail),
            choice::has_high_rhat(row),
        ]);
        (row.cells(), is_bad)
    });
    table(f, HEADINGS, &marked.collect::<Vec<_>>())
}

/// Rows of cells, each marked if it is bad. A column without any figure is left out.
fn table<const N: usize>(
    f: &mut Formatter,
    headings: [&str; N],
    rows: &[([String; N], [bool; N])],
) -> fmt::Result {
    let columns: Vec<usize> =
        (1..N).filter(|&k| rows.iter().any(|(cells, _)| cells[k] != UNDEFINED)).collect();
    f.write_str(r#"<div class="scroll"><table><thead><tr><th></th>"#)?;
    columns.iter().try_for_each(|&k| write!(f, "<th>{}</th>", headings[k]))?;
    f.write_str("</tr></thead><tbody>")?;
    for (cells, is_bad) in rows {
        write!(f, "<tr><th>{}</th>", escape(&cells[0]))?;
        columns.iter().try_for_each(|&k| {
            write!(f, "<td{}>{}</td>", if is_bad[k] { r#" class="bad""# } else { "" }, cells[k])
        })?;
        writeln!(f, "</tr>")?;
    }
    writeln!(f, "</tbody></table></div>")
}
