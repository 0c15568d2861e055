use std::io::{Read, Seek};

use ndarray::s;
use posterity_conjugate::{LinearData, LinearPosterior};
use posterity_core::{Column, Error, Result};
use posterity_diagnostics::{Row, Summary};
use posterity_distributions::Univariate;

use super::design::{Chunk, Stream};
use super::{Design, Family, Formula, Prediction, ReadOptions, Table};

/// A Gaussian regression without groups under the reference prior `1 / σ²`, in closed form.
#[derive(Clone, Debug)]
pub struct Exact {
    /// Of all rows, or of those from which a long file's coding was learnt.
    design: Design,
    statistics: LinearData,
    posterior: LinearPosterior,
}

/// Statistics of no rows, for the columns of `design`.
fn no_rows(design: &Design) -> Result<LinearData> {
    if design.family() != Family::Gaussian || design.has_groups() {
        return Err(Error::Invalid(
            "the exact method needs the gaussian family and no groups".into(),
        ));
    }
    Ok(match intercepts(design) {
        0 => LinearData::without_intercept(design.names()),
        _ => LinearData::with_intercept(design.names().into_iter().skip(1)),
    })
}

/// How many leading columns of the design are the intercept.
fn intercepts(design: &Design) -> usize {
    design.formula().fixed.intercept.into()
}

fn add(statistics: &mut LinearData, skipped: usize, chunk: Chunk) -> Result<()> {
    let offset = |i: usize| chunk.offset.map_or(0.0, |offset| offset[i]);
    let response: Vec<f64> =
        chunk.response.iter().enumerate().map(|(i, y)| y - offset(i)).collect();
    statistics.extend(chunk.matrix.slice(s![.., skipped..]), &response)
}

impl Exact {
    /// Fits `design`. A column that depends on others is an error that names them.
    pub fn new(design: Design) -> Result<Self> {
        let mut statistics = no_rows(&design)?;
        add(&mut statistics, intercepts(&design), design.chunk())?;
        Ok(Self { posterior: statistics.reference()?, design, statistics })
    }

    /// Fits `formula` to a file of any length, in memory that does not grow with its rows. The
    /// file is read once more if it has a factor or a column of few values, and once more for
    /// `scale` and `center`.
    pub fn read(formula: &str, source: impl Read + Seek, options: &ReadOptions) -> Result<Self> {
        let stream = Stream::new(formula, source, options)?;
        let (mut statistics, skipped) = (no_rows(&stream.design)?, intercepts(&stream.design));
        let design = stream.read(|chunk| add(&mut statistics, skipped, chunk))?;
        Ok(Self { posterior: statistics.reference()?, design, statistics })
    }

    /// The formula.
    pub fn formula(&self) -> &Formula {
        self.design.formula()
    }

    /// The number of complete rows.
    pub fn rows_used(&self) -> usize {
        self.statistics.rows() as usize
    }

    /// The number of rows that miss a value in a column of the formula.
    pub fn rows_dropped(&self) -> usize {
        self.design.rows_dropped()
    }

    /// What was dropped, assumed or suspicious, in whole sentences.
    pub fn warnings(&self) -> &[String] {
        self.design.warnings()
    }

    /// The sufficient statistics, to store or to merge with those of other shards. A formula with
    /// `scale` or `center` has none, since each shard would have constants of its own.
    pub fn statistics(&self) -> Result<&LinearData> {
        if self.formula().to_string().parse::<Formula>()?.next_to_learn().is_empty() {
            return Ok(&self.statistics);
        }
        Err(Error::Invalid("statistics of `scale` or `center` hold for one shard only".into()))
    }

    /// The coefficients and `sigma`.
    pub fn summary(&self) -> Result<Summary> {
        let row = |name: &str, (mean, sd), [q5, q50, q95]: [f64; 3]| {
            let mut row = Row::new(&Column::parameter(name));
            (row.mean, row.sd, row.q5, row.q50, row.q95) = (mean, sd, q5, q50, q95);
            row
        };
        let quantiles = |d: &dyn Univariate| {
            d.equal_tailed_interval(0.9).map(|(low, high)| [low, d.median(), high])
        };
        let mut rows = Vec::new();
        for (name, d) in self.design.names().into_iter().zip(self.posterior.marginals()?) {
            rows.push(row(name, (d.mode(), d.sd().unwrap_or(f64::INFINITY)), quantiles(&d)?));
        }
        let sigma = quantiles(&self.posterior.noise_variance()?)?.map(f64::sqrt);
        rows.push(row("sigma", self.posterior.noise_sd_moments(), sigma));
        Ok(rows.into_iter().collect())
    }

    /// A new observation for each row of `table`; NaN where a value is missing.
    pub fn predict(&self, table: &Table) -> Result<Vec<Prediction>> {
        let (rows, none) = (self.design.code(table)?, f64::NAN);
        let mut predictions =
            vec![Prediction { mean: none, sd: none, q5: none, q95: none }; table.rows()];
        for (i, &position) in rows.positions().iter().enumerate() {
            let d = self
                .posterior
                .predictive(&rows.matrix().slice(s![i, intercepts(&self.design)..]).to_vec())?;
            let (offset, (q5, q95)) =
                (rows.offset().map_or(0.0, |all| all[i]), d.equal_tailed_interval(0.9)?);
            let sd = d.sd().unwrap_or(f64::INFINITY);
            predictions[position] =
                Prediction { mean: d.mode() + offset, sd, q5: q5 + offset, q95: q95 + offset };
        }
        Ok(predictions)
    }
}
