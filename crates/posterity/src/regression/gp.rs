//! A Gaussian process from a formula.

use ndarray::{Array2, ArrayView2, s};
use posterity_core::{Error, Result};
use posterity_math::sums::median;
use posterity_nonparametric::gp::{Gp, GpFit, Mean};
use posterity_plot::{Svg, band};

use super::{Design, Prediction, Table};

/// The 95% quantile of the standard normal.
const Z_95: f64 = 1.644_853_626_951_472_2;
const DAYS_IN_YEAR: f64 = 365.2425;

/// A Gaussian process whose inputs are the terms of a formula. A date counts in days, and each
/// level of a category is an input of 0 and 1.
///
/// ```
/// use posterity::nonparametric::gp::{Gp, matern52};
/// use posterity::regression::{Design, Family, GpRegression, Table};
///
/// let hours = || (0..48).map(f64::from);
/// let table = Table::new()
///     .with_numbers("hour", hours())?
///     .with_numbers("tide", hours().map(|hour| (hour / 2.0).sin() + 0.05 * (hour * hour).sin()))?;
/// let design = Design::new(&"tide ~ hour".parse()?, &table, Family::Gaussian)?;
/// let regression = GpRegression::new(design, Gp::new(matern52()))?;
/// let at = regression.predict(&Table::new().with_numbers("hour", [3.1])?)?[0];
/// assert!(at.q5 < 1.0 && 1.0 < at.q95);
/// # Ok::<(), posterity::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GpRegression {
    design: Design,
    fit: GpFit,
    /// The response less any offset.
    targets: Vec<f64>,
}

/// The columns of a design matrix, without the intercept.
fn inputs<'a>(design: &Design, matrix: ArrayView2<'a, f64>) -> ArrayView2<'a, f64> {
    matrix.slice_move(s![.., usize::from(design.formula().fixed.intercept)..])
}

fn input_names(design: &Design) -> Vec<&str> {
    design.names().split_off(design.formula().fixed.intercept.into())
}

impl GpRegression {
    /// Fits `gp` to `design`. A formula that starts with `0 +` makes its mean zero.
    pub fn new(design: Design, gp: Gp) -> Result<Self> {
        if design.has_groups() {
            let advice = "a Gaussian process takes no term such as `(1 | g)`; make `g` an input";
            return Err(Error::Invalid(advice.into()));
        }
        let gp = if design.formula().fixed.intercept { gp } else { gp.mean(Mean::Zero) };
        let mut targets = design.response().to_vec();
        targets.iter_mut().zip(design.offset().unwrap_or(&[])).for_each(|(y, offset)| *y -= offset);
        let fit = gp
            .input_names(input_names(&design))
            .fit(&inputs(&design, design.matrix()), &targets)?;
        Ok(Self { design, fit, targets })
    }

    /// The data, as they were coded.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// The fitted process.
    pub fn fit(&self) -> &GpFit {
        &self.fit
    }

    /// The law of a new observation at each row of `table`.
    pub fn predict(&self, table: &Table) -> Result<Vec<Prediction>> {
        let rows = self.design.code(table)?;
        let normal = |mean: f64, sd: f64| Prediction {
            mean,
            sd,
            q5: mean - Z_95 * sd,
            q95: mean + Z_95 * sd,
        };
        let mut predictions = vec![normal(f64::NAN, f64::NAN); table.rows()];
        for (i, at) in
            self.fit.predict(&inputs(&self.design, rows.matrix()))?.into_iter().enumerate()
        {
            let offset = rows.offset().map_or(0.0, |offset| offset[i]);
            predictions[rows.positions()[i]] = normal(at.mean + offset, at.observation_sd);
        }
        Ok(predictions)
    }

    /// For each of the first twelve inputs, the fit and the band that holds 90% of new observations,
    /// with the other inputs at their medians. Each point of the data keeps its residual from the
    /// whole fit. The inputs that `is_date` picks by name are shown in years.
    pub fn plots(&self, is_date: impl Fn(&str) -> bool) -> Result<Vec<Svg>> {
        const MOST_PLOTS: usize = 12;
        const MOST_POINTS: usize = 3000;
        const GRID: usize = 1000;
        let all = inputs(&self.design, self.design.matrix());
        let step = all.nrows().div_ceil(MOST_POINTS);
        let (x, response) = (all.slice(s![..;step, ..]), self.design.formula().response());
        let fitted = self.fit.predict(&x)?;
        let medians: Vec<f64> =
            x.columns().into_iter().map(|column| median(column.to_vec())).collect();
        let plot = |(k, name): (usize, &str)| {
            let along = |values: &[f64]| {
                let entry = |(i, j)| if j == k { values[i] } else { medians[j] };
                self.fit.predict(&Array2::from_shape_fn((values.len(), x.ncols()), entry))
            };
            let (low, high) =
                all.column(k).fold((f64::MAX, f64::MIN), |(a, b), &x| (a.min(x), b.max(x)));
            // A tenth beyond the data shows how the fit extrapolates.
            let grid: Vec<f64> =
                (0..=GRID).map(|i| low + 1.1 * (high - low) * i as f64 / GRID as f64).collect();
            let (origin, unit) = if is_date(name) { (1970.0, DAYS_IN_YEAR) } else { (0.0, 1.0) };
            let curve: Vec<_> = (grid.iter().zip(along(&grid)?))
                .map(|(x, at)| {
                    let reach = Z_95 * at.observation_sd;
                    [origin + x / unit, at.mean - reach, at.mean, at.mean + reach]
                })
                .collect();
            let own = x.column(k).to_vec();
            let points: Vec<_> = (along(&own)?.into_iter().enumerate())
                .map(|(i, at)| {
                    (origin + own[i] / unit, at.mean + self.targets[i * step] - fitted[i].mean)
                })
                .collect();
            band(name, &response, &points, &curve)
        };
        input_names(&self.design).into_iter().enumerate().take(MOST_PLOTS).map(plot).collect()
    }
}
