use ndarray::s;
use posterity_conjugate::{LinearData, LinearPosterior};
use posterity_core::{Column, Error, Result};
use posterity_diagnostics::{Row, Summary};
use posterity_distributions::Univariate;

use super::{Design, Family, Prediction, Table};

/// A Gaussian regression without groups under the reference prior `1 / σ²`, in closed form.
pub struct Exact<'a> {
    design: &'a Design,
    /// How many leading columns of the design are the intercept.
    skipped: usize,
    posterior: LinearPosterior,
}

impl<'a> Exact<'a> {
    /// Fits `design`. A column that depends on others is an error that names them.
    pub fn new(design: &'a Design) -> Result<Self> {
        if design.family() != Family::Gaussian || design.has_groups() {
            return Err(Error::Invalid(
                "the exact method needs the gaussian family and no groups".into(),
            ));
        }
        let (names, matrix) = (design.names(), design.matrix());
        let intercept =
            names.first() == Some(&"Intercept") && matrix.column(0).iter().all(|&x| x == 1.0);
        let skipped = usize::from(intercept);
        let columns = names[skipped..].iter().copied();
        let mut data = if intercept {
            LinearData::with_intercept(columns)
        } else {
            LinearData::without_intercept(columns)
        };
        let offset = |i: usize| design.offset().map_or(0.0, |offset| offset[i]);
        let response: Vec<f64> =
            design.response().iter().enumerate().map(|(i, y)| y - offset(i)).collect();
        data.extend(matrix.slice(s![.., skipped..]), &response)?;
        Ok(Self { design, skipped, posterior: data.reference()? })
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
            let d =
                self.posterior.predictive(&rows.matrix().slice(s![i, self.skipped..]).to_vec())?;
            let (offset, (q5, q95)) =
                (rows.offset().map_or(0.0, |all| all[i]), d.equal_tailed_interval(0.9)?);
            let sd = d.sd().unwrap_or(f64::INFINITY);
            predictions[position] =
                Prediction { mean: d.mode() + offset, sd, q5: q5 + offset, q95: q95 + offset };
        }
        Ok(predictions)
    }
}
