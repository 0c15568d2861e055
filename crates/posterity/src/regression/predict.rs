//! What a fit says about rows: predictions, simulated data and leave-one-out accuracy.

use std::borrow::Cow;

use ndarray::{Array1, Array2, Array3, ArrayView1, Axis, aview1, s};
use posterity_core::{ChainRng, Column, DEFAULT_SEED, Draws, Error, Origin, Result, Role};
use posterity_diagnostics::{Elpd, Summary, resample};
use posterity_distributions::{
    self as distributions, BernoulliLogit, BinomialLogit, NegativeBinomialLog, Normal, PoissonLog,
    StudentT,
};

use posterity_math::simd::{LANES, Lanes};
use posterity_math::{Real, vectorize};
use serde::Serialize;

use super::{Family, Regression, Rows, Table};

/// The posterior predictive distribution of one new observation. Every figure is NaN for a row that
/// misses a value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub sd: f64,
    /// The 5% quantile.
    pub q5: f64,
    /// The 95% quantile.
    pub q95: f64,
}

/// A regression's draws, indexed by variable and then by draw.
struct Posterior<'a> {
    regression: &'a Regression,
    values: Array2<f64>,
    /// Where each group term's standard deviations and its effects start.
    groups: Vec<(usize, usize)>,
    /// Where the family's own parameters start.
    auxiliary: usize,
}

/// Calls a function that is generic over the family of distributions, with that family's parameters.
macro_rules! with_family {
    ($posterior:expr, $predictor:expr, $trials:expr, $function:ident($($argument:expr),*)) => {{
        let own = |k: usize| $posterior.values.row($posterior.auxiliary + k);
        let predictor = $predictor.view();
        match ($posterior.regression.design().family, $trials) {
            (Family::Gaussian, _) => $function::<Normal, 2>([predictor, own(0)], $($argument),*),
            (Family::Student, _) => $function::<StudentT, 3>([own(1), predictor, own(0)], $($argument),*),
            (Family::Poisson, _) => $function::<PoissonLog, 1>([predictor], $($argument),*),
            (Family::NegativeBinomial, _) => $function::<NegativeBinomialLog, 2>([predictor, own(0)], $($argument),*),
            (_, None) => $function::<BernoulliLogit, 1>([predictor], $($argument),*),
            (_, Some(trials)) => {
                $function::<BinomialLogit, 2>([Array1::from_elem(predictor.len(), trials).view(), predictor], $($argument),*)
            }
        }
    }};
}

fn ln_densities<F: distributions::Family<N>, const N: usize>(
    parameters: [ArrayView1<f64>; N],
    x: f64,
    out: &mut [f64],
) {
    let parameters = parameters.map(|values| values.to_slice().expect("draws are adjacent"));
    vectorize!(simd => for (index, out) in out.chunks_mut(LANES).enumerate() {
        let mut lanes = [Lanes::splat(simd, 0.0); N];
        for (lanes, values) in lanes.iter_mut().zip(parameters) {
            let rest = &values[index * LANES..];
            *lanes = rest.first_chunk().map_or(Lanes::padded(simd, rest, 1.0), |pack| Lanes::new(simd, *pack));
        }
        let pack = F::formula(lanes, Lanes::splat(simd, x)).pack();
        match out.first_chunk_mut() {
            Some(whole) => *whole = pack,
            None => out.copy_from_slice(&pack[..out.len()]),
        }
    });
}

fn simulate<F: distributions::Family<N>, const N: usize>(
    parameters: [ArrayView1<f64>; N],
    rng: &mut ChainRng,
) -> Result<Array1<f64>> {
    (0..parameters[0].len())
        .map(|draw| Ok(F::from_parameters(parameters.map(|values| values[draw]))?.draw(rng)))
        .collect()
}

impl<'a> Posterior<'a> {
    /// Takes one draw in `step`.
    fn new(regression: &'a Regression, draws: &Draws, step: usize) -> Result<Self> {
        let (names, design) = (regression.names(), regression.design());
        if !draws.columns().iter().map(|column| &column.name).take(names.len()).eq(names) {
            return Err(Error::Invalid(
                "these draws are not of this regression: their variables differ".into(),
            ));
        }
        if draws.values().is_empty() {
            return Err(Error::Invalid("there are no draws".into()));
        }
        let all = draws.values();
        let kept = all.slice(s![.., ..;step, ..names.len()]).permuted_axes([2, 0, 1]);
        let values = Array2::from_shape_vec(
            (names.len(), kept.len() / names.len()),
            kept.iter().copied().collect(),
        )
        .expect("as many values");
        let (mut spreads, mut effects) =
            (design.coding.fixed.len(), names.len() - regression.group_effects());
        let groups = design.coding.groups.iter().map(|group| {
            let starts = (spreads, effects);
            spreads += group.columns.len() + group.pairs().count();
            effects += group.columns.len() * group.levels.len();
            starts
        });
        Ok(Self { regression, values, groups: groups.collect(), auxiliary: spreads })
    }

    /// The linear predictor of `row` under each draw, and the variance that its unseen groups add.
    fn predictor(&self, rows: &Rows, row: usize) -> (Array1<f64>, Option<Array1<f64>>) {
        let mut predictor =
            Array1::from_elem(self.values.ncols(), rows.offset().map_or(0.0, |offset| offset[row]));
        let mut add = |weight: f64, variable: usize| {
            if weight != 0.0 {
                predictor.scaled_add(weight, &self.values.row(variable));
            }
        };
        rows.fixed.row(row).iter().enumerate().for_each(|(j, &x)| add(x, j));
        let mut unseen = None;
        let groups =
            self.regression.design().coding.groups.iter().zip(&rows.groups).zip(&self.groups);
        for ((group, group_rows), &(spreads, effects)) in groups {
            let (level, z, count) =
                (group_rows.levels[row], group_rows.columns.row(row), group.levels.len());
            if level < count {
                z.iter().enumerate().for_each(|(k, &z)| add(z, effects + k * count + level));
                continue;
            }
            let parts: Vec<Array1<f64>> =
                z.iter().enumerate().map(|(k, &z)| &self.values.row(spreads + k) * z).collect();
            let variance = unseen.get_or_insert_with(|| Array1::zeros(self.values.ncols()));
            parts.iter().for_each(|part| *variance += &(part * part));
            for ((i, j), correlation) in group.pairs().zip(spreads + z.len()..) {
                *variance += &(&parts[i] * &parts[j] * self.values.row(correlation) * 2.0);
            }
        }
        (predictor, unseen)
    }

    fn ln_likelihoods(&self, row: usize, out: &mut [f64]) {
        let design = self.regression.design();
        let predictor = self.predictor(&design.rows, row).0;
        with_family!(
            self,
            predictor,
            design.rows.trials_of(row),
            ln_densities(design.response()[row], out)
        );
    }

    /// Under each draw, a simulated response and its expectation.
    fn simulate(
        &self,
        rows: &Rows,
        row: usize,
        rng: &mut ChainRng,
    ) -> Result<(Array1<f64>, Array1<f64>)> {
        let (mut predictor, unseen) = self.predictor(rows, row);
        if let Some(variance) = unseen {
            let (zeros, ones) = (Array1::zeros(variance.len()), Array1::ones(variance.len()));
            predictor += &(simulate::<Normal, 2>([zeros.view(), ones.view()], rng)?
                * variance.mapv(|v| v.max(0.0).sqrt()));
        }
        let simulated = with_family!(self, predictor, rows.trials_of(row), simulate(rng))?;
        let expected = match self.regression.design().family {
            Family::Gaussian | Family::Student => predictor,
            Family::Bernoulli | Family::Binomial => {
                predictor.mapv(Real::sigmoid) * rows.trials_of(row).unwrap_or(1.0)
            }
            Family::Poisson | Family::NegativeBinomial => predictor.exp(),
        };
        Ok((simulated, expected))
    }
}

impl Regression {
    /// Predicts a new observation for each row of `table`. A level that the fit has not seen is drawn
    /// from the population for a grouping factor, and is an error for any other.
    pub fn predict(&self, draws: &Draws, table: &Table, seed: u64) -> Result<Vec<Prediction>> {
        let (posterior, rows) =
            (Posterior::new(self, &*equally_weighted(draws)?, 1)?, self.design().code(table)?);
        let mut predictions =
            vec![
                Prediction { mean: f64::NAN, sd: f64::NAN, q5: f64::NAN, q95: f64::NAN };
                table.rows()
            ];
        let mut rng = simulation_rng(seed);
        for (row, &position) in rows.positions().iter().enumerate() {
            let (simulated, expected) =
                posterior.simulate(&rows, row, &mut rng).map_err(|error| {
                    Error::Invalid(format!("no prediction for {}: {error}", table.place(position)))
                })?;
            let values = Array3::from_shape_vec((1, simulated.len(), 1), simulated.to_vec())
                .expect("one variable");
            let summary =
                Summary::of(&Draws::new(vec![Column::derived("")], values, Origin::Exact)?);
            let row = &summary.rows()[0];
            // Averaging expectations leaves the noise of simulation out of the mean.
            predictions[position] = Prediction {
                mean: expected.sum() / expected.len() as f64,
                sd: row.sd,
                q5: row.q5,
                q95: row.q95,
            };
        }
        Ok(predictions)
    }

    /// About `count` data sets simulated for the fitted rows, indexed by simulation and row.
    pub fn replicate(&self, draws: &Draws, count: usize, seed: u64) -> Result<Array2<f64>> {
        let step = (draws.chains() * draws.draws_per_chain()).div_ceil(count.max(1)).max(1);
        let (posterior, mut rng) =
            (Posterior::new(self, &*equally_weighted(draws)?, step)?, simulation_rng(seed));
        let mut replicated = Array2::zeros((posterior.values.ncols(), self.design().rows_used()));
        for (row, mut column) in replicated.axis_iter_mut(Axis(1)).enumerate() {
            column.assign(&posterior.simulate(&self.design().rows, row, &mut rng)?.0);
        }
        Ok(replicated)
    }

    /// Leave-one-out accuracy over the fitted rows, in memory that does not grow with their number.
    pub fn loo(&self, draws: &Draws) -> Result<Elpd> {
        let draws = &*equally_weighted(draws)?;
        let posterior = Posterior::new(self, draws, 1)?;
        Elpd::loo_with(draws, self.design().rows_used(), |row, out| {
            posterior.ln_likelihoods(row, out)
        })
    }

    /// `draws` with a column `log_lik[i]` for each fitted row, as other tools need for LOO.
    pub fn with_ln_likelihoods(&self, draws: &Draws) -> Result<Draws> {
        let (posterior, width, rows) =
            (Posterior::new(self, draws, 1)?, self.names().len(), self.design().rows_used());
        let shape = (draws.chains(), draws.draws_per_chain());
        let mut values = Array3::zeros((shape.0, shape.1, width + rows));
        values.slice_mut(s![.., .., ..width]).assign(&draws.values().slice(s![.., .., ..width]));
        let mut column = vec![0.0; shape.0 * shape.1];
        for row in 0..rows {
            posterior.ln_likelihoods(row, &mut column);
            values
                .slice_mut(s![.., .., width + row])
                .assign(&aview1(&column).into_shape_with_order(shape).expect("one for each draw"));
        }
        let added = (1..=rows)
            .map(|row| Column { name: format!("log_lik[{row}]"), role: Role::LnLikelihood });
        Draws::new(
            draws.columns()[..width].iter().cloned().chain(added).collect(),
            values,
            draws.origin().clone(),
        )
    }
}

fn equally_weighted(draws: &Draws) -> Result<Cow<'_, Draws>> {
    Ok(resample(draws, DEFAULT_SEED)?.map_or(Cow::Borrowed(draws), Cow::Owned))
}

/// A generator that shares no stream with the chains of `seed`.
fn simulation_rng(seed: u64) -> ChainRng {
    ChainRng::new(!seed, 0)
}
