//! `posterity cluster`. Each model fits the data in a file of its own, and hands back a [`Found`].

mod found;
mod gaussian;
mod sampled;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use found::Found;
use posterity::clustering::Measurements;
use posterity::plot::Report;
use posterity::{Error, Result};

use crate::input::{Input, about};
use crate::measured::Measured;
use crate::outcome::Outcome;
use crate::report::ReportFile;
use crate::sampling::Sampling;

const EXAMPLES: &str = "\
Examples:
  posterity cluster penguins.csv --report clusters.html
  posterity cluster data.csv --columns height,weight --labels labels.csv
  posterity cluster large.csv --model variational
  posterity cluster data.csv --model gibbs --components 3 --predict new.csv --json";

/// Find clusters of rows, and how many there are
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("method", |method| method.default_value("collapsed").help("The sampler: `collapsed`, or `slice`, which gives each chain several threads")))]
#[command(mut_arg("settings", |settings| settings.help("The sampler's settings, such as '{\"proposals\": 20}'")))]
pub struct Cluster {
    #[command(flatten)]
    data: Measured,
    /// The mixture of normals, and how it is fitted
    #[arg(long, value_name = "MODEL", default_value = "dp")]
    model: Model,
    /// The number of components of a finite mixture
    #[arg(long, value_name = "K")]
    components: Option<usize>,
    /// Label each row of this file too
    #[arg(long, value_name = "NEW.csv")]
    predict: Option<PathBuf>,
    /// Write each row's number, cluster and confidence to this file
    #[arg(long, value_name = "FILE.csv", value_parser = found::destination)]
    labels: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFile,
    #[command(flatten)]
    gaussian: gaussian::Options,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Model {
    /// A Dirichlet process, which learns the number of clusters
    Dp,
    /// A finite mixture of `--components`, by Gibbs sampling
    Gibbs,
    /// Variational Bayes, which is fast and uses only the components that it needs
    Variational,
    /// The likeliest mixture of `--components`, by EM
    Em,
}

impl Cluster {
    pub fn run(self) -> Result<Outcome> {
        self.gaussian.check(self.model)?;
        let data = self.data.read(&self.input)?.complete()?;
        // A fault in the new rows should not wait for the fit.
        let new = self.predict.as_deref().map(|path| {
            let table = self.input.read_new(path)?;
            Measurements::named(&table, data.names())
                .and_then(Measurements::complete)
                .map_err(about(path))
        });
        let new = new.transpose()?;
        let found = match self.model {
            Model::Dp | Model::Gibbs => sampled::fit(&self, &data, new.as_ref())?,
            Model::Variational | Model::Em => gaussian::fit(&self, &data, new.as_ref())?,
        };
        self.present(&found, &data, new.as_ref())
    }

    fn required_components(&self) -> Result<usize> {
        self.components.ok_or_else(|| Error::Invalid("this model needs `--components K`".into()))
    }

    fn present(
        &self,
        found: &Found,
        data: &Measurements,
        new: Option<&Measurements>,
    ) -> Result<Outcome> {
        let outcome = found.outcome(data, new)?;
        if let Some(path) = &self.labels {
            found.write_labels(data, path)?;
        }
        if self.report.is_wanted() {
            let page = found.page(&self.data.title("Clusters"), data)?;
            match &found.fit {
                Some(fit) => {
                    let report =
                        Report::new(page.title(), fit.draws(), fit.summary(), fit.verdict());
                    self.report.write(
                        &report
                            .warnings(data.warnings())
                            .warnings(&found.warnings)
                            .lead_with(&page),
                    )?;
                }
                None => self.report.write(&found.with_verdict(page, data))?,
            }
        }
        Ok(outcome)
    }
}
