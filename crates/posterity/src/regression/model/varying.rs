//! Coefficients that vary by group.
//!
//! Where the data pin a group's effect down, it trades off against the intercept, against any
//! predictor that is constant in the group, and against the effect of an enclosing group. So each
//! effect is sampled with those parts added in. That shear leaves the model exactly as it is.
//!
//! Two crossed factors trade their means, along a direction that no metric finds among thousands of
//! levels. Normal effects are independent of their mean, so the coarser factor's can be replaced by
//! a parameter of its own, which the finer one carries. The old mean then touches nothing.

use ndarray::{Array2, ArrayView1, Axis};
use posterity_core::Result;
use posterity_math::sums::mean;
use posterity_model::laws::{lkj_cholesky, normal};
use posterity_model::{Builder, Expr, Real};

use super::basis::rms;
use super::fixed::Fixed;
use crate::regression::design::{Group, GroupRows};
use crate::regression::prior::{Chooser, Distribution, Kind};

/// With fewer levels a metric finds the mean's direction, and an idle mean would make a funnel.
const FEWEST_LEVELS_TO_SHED_MEAN: usize = 100;

pub(super) struct Varying<'a> {
    group: &'a Group,
    levels: &'a [usize],
    /// The varying columns, standardised.
    columns: Array2<f64>,
    scales: Vec<f64>,
    /// What was taken from each column, in units of its scale.
    centres: Vec<f64>,
    sd_priors: Vec<Distribution>,
    concentration: f64,
    /// For each column, how much of each fixed coordinate each level's effect carries.
    carried: Vec<Array2<f64>>,
}

/// A group term's expressions.
pub(super) struct Declared<'m> {
    sds: Expr<'m>,
    correlation_factor: Option<Expr<'m>>,
    /// For each column, the effects with what they carry, and without.
    pub sheared: Vec<Expr<'m>>,
    effects: Vec<Expr<'m>>,
    /// The mean that was taken out of the first column's sheared effects.
    pub shed_mean: Option<Expr<'m>>,
}

impl<'a> Varying<'a> {
    pub fn new(
        group: &'a Group,
        rows: &'a GroupRows,
        fixed: &Fixed,
        priors: &mut Chooser,
    ) -> Result<Self> {
        let (sd_names, correlation_names) = (group.sd_names(), group.correlation_names());
        let given_sds =
            sd_names.iter().map(|name| priors.given(&[name, "sd"])).collect::<Result<Vec<_>>>()?;
        let names: Vec<&str> =
            correlation_names.iter().map(String::as_str).chain(["cor"]).collect();
        let given_correlation =
            if correlation_names.is_empty() { None } else { priors.given(&names)? };
        // Correlated slopes may turn about any point, so the default priors take the data's centre.
        let is_centred = group.columns[0].is_intercept()
            && given_sds[0].is_none()
            && given_correlation.is_none();
        let remark =
            (is_centred && group.columns.len() > 1).then_some("with the predictors at their means");

        let (mut columns, mut scales, mut centres, mut sd_priors) =
            (rows.columns.clone(), Vec::new(), Vec::new(), Vec::new());
        for (k, mut column) in columns.axis_iter_mut(Axis(1)).enumerate() {
            let centre = if is_centred && k > 0 { mean(&column.to_vec()) } else { 0.0 };
            column -= centre;
            let scale = Some(rms(column.view())).filter(|&scale| scale > 0.0).unwrap_or(1.0);
            column /= scale;
            let default = Distribution::new(Kind::Exponential, &[scale / fixed.spread]);
            sd_priors.push(priors.settle(
                &sd_names[k],
                given_sds[k],
                default,
                remark.filter(|_| k == 0),
            ));
            scales.push(scale);
            centres.push(centre / scale);
        }
        let mut concentration = 1.0;
        if let [first, rest @ ..] = &correlation_names[..] {
            let name =
                if rest.is_empty() { first.clone() } else { format!("cor(…|{})", group.name) };
            concentration = priors
                .settle(&name, given_correlation, Distribution::new(Kind::Lkj, &[1.0]), remark)
                .arguments[0];
        }
        Ok(Self {
            group,
            levels: &rows.levels,
            columns,
            scales,
            centres,
            sd_priors,
            concentration,
            carried: Vec::new(),
        })
    }

    pub fn level_count(&self) -> usize {
        self.group.levels.len()
    }

    pub fn has_intercept(&self) -> bool {
        self.group.columns[0].is_intercept()
    }

    /// Moves what this term can express of each column of `basis` into its effects: first what all
    /// levels share, then what is left within each.
    pub fn absorb(&mut self, basis: &mut Array2<f64>) {
        let count = self.level_count();
        let by_level = |a: ArrayView1<f64>, b: ArrayView1<f64>| {
            let mut sums = vec![0.0; count];
            self.levels
                .iter()
                .zip(a.iter().zip(b))
                .for_each(|(&level, (a, b))| sums[level] += a * b);
            sums
        };
        let mut carried = vec![Array2::zeros((count, basis.ncols())); self.columns.ncols()];
        let squares: Vec<Vec<f64>> =
            self.columns.columns().into_iter().map(|column| by_level(column, column)).collect();
        for (j, mut fixed) in basis.axis_iter_mut(Axis(1)).enumerate() {
            for (k, column) in
                self.columns.columns().into_iter().enumerate().filter(|_| self.columns.ncols() > 1)
            {
                let share = column.dot(&fixed) / column.len() as f64;
                fixed.scaled_add(-share, &column);
                carried[k].column_mut(j).fill(share);
            }
            for (k, column) in self.columns.columns().into_iter().enumerate() {
                let mut shares = by_level(column, fixed.view());
                // A level with less than one typical row's worth of this column says little about it.
                shares
                    .iter_mut()
                    .zip(&squares[k])
                    .for_each(|(share, square)| *share /= square.max(1.0));
                fixed
                    .iter_mut()
                    .zip(column)
                    .zip(self.levels)
                    .for_each(|((cell, z), &level)| *cell -= z * shares[level]);
                carried[k].column_mut(j).scaled_add(1.0, &ndarray::aview1(&shares));
            }
        }
        self.carried = carried;
    }

    /// For each level, the level of `outer` that holds it, if there is always just one.
    pub fn parents_in(&self, outer: &Self) -> Option<Vec<usize>> {
        let mut parents = vec![None; self.level_count()];
        let is_nested = self
            .levels
            .iter()
            .zip(outer.levels)
            .all(|(&inner, &outer)| *parents[inner].get_or_insert(outer) == outer);
        is_nested.then(|| parents.into_iter().flatten().collect())
    }

    /// Declares each column's effects given the earlier columns'. The first also carry `inherited`,
    /// and may shed their mean for the `next` term that has an intercept.
    pub fn declare<'m>(
        &self,
        m: &'m Builder,
        coordinates: Option<Expr<'m>>,
        inherited: Option<Expr<'m>>,
        next: Option<&Self>,
        unit: f64,
    ) -> Declared<'m> {
        let (width, zero) = (self.scales.len(), m.data(0.0));
        let names = self.group.sd_names();
        let sds: Vec<Expr> = (0..width)
            .map(|k| m.param(&names[k], self.sd_priors[k].positive(unit / self.scales[k])))
            .collect();
        let factor = (width > 1).then(|| {
            m.params(
                &format!("cor of {}", names[0]),
                (width, width),
                lkj_cholesky(self.concentration),
            )
        });
        let (mut sheared, mut effects, mut standardised) =
            (Vec::new(), Vec::new(), Vec::<Expr>::new());
        let sheds_mean = self.has_intercept()
            && self.level_count() >= FEWEST_LEVELS_TO_SHED_MEAN
            && next.is_some_and(|next| next.parents_in(self).is_none());
        let mut shed_mean = None;
        for (k, &sd) in sds.iter().enumerate() {
            let carried = coordinates.map(|coordinates| m.data(&self.carried[k]).dot(coordinates));
            let carried = carried
                .into_iter()
                .chain(inherited.filter(|_| k == 0))
                .reduce(|a, b| a + b)
                .unwrap_or(zero);
            let loading = |j: usize| factor.map_or(sd, |factor| sd * factor.at(k * width + j));
            let location =
                standardised.iter().enumerate().fold(carried, |sum, (j, &z)| sum + z * loading(j));
            let scale = if k == 0 { sd } else { loading(k) };
            let (name, count) = (format!("effects of {}", names[k]), self.level_count());
            let value = if k == 0 && sheds_mean {
                let drawn = m.params(&name, count, normal(location - location.mean(), scale));
                let law = normal(location.mean(), scale / (count as f64).sqrt());
                sheared.push(drawn - drawn.mean());
                sheared[0] + *shed_mean.insert(m.param(&format!("mean of {name}"), law))
            } else {
                sheared.push(m.params(&name, count, normal(location, scale)));
                sheared[k]
            };
            standardised.push((value - location) / scale);
            effects.push(value - carried);
        }
        Declared { sds: m.concat(sds), correlation_factor: factor, sheared, effects, shed_mean }
    }

    /// What column `k` adds to the linear predictor.
    pub fn contribution<'m>(&self, declared: &Declared<'m>, k: usize) -> Expr<'m> {
        let effects = declared.sheared[k].index(self.levels);
        if self.group.columns[k].is_intercept() {
            effects
        } else {
            effects * self.columns.column(k)
        }
    }

    /// On the data's own scale: the standard deviations and correlations, and the effects.
    pub fn report<'m>(
        &self,
        m: &'m Builder,
        declared: &Declared<'m>,
        unit: f64,
    ) -> (Expr<'m>, Expr<'m>) {
        let width = self.scales.len();
        let units: Vec<f64> = self.scales.iter().map(|scale| unit / scale).collect();
        let mut effects = declared.effects.clone();
        effects[0] = (1..width).fold(effects[0], |sum, k| sum - effects[k] * self.centres[k]);
        let effects = m.concat(effects.iter().zip(&units).map(|(&effects, &unit)| effects * unit));
        let Some(factor) = declared.correlation_factor else {
            return (declared.sds * &units, effects);
        };

        let uncentre = Array2::from_shape_fn((width, width), |(i, j)| {
            if i == j {
                1.0
            } else if i == 0 {
                -self.centres[j]
            } else {
                0.0
            }
        });
        let root = (m.data(&uncentre) * declared.sds.broadcast((width, width))).dot(factor);
        let covariance = root.dot(root.transpose());
        let sds = covariance.diagonal().sqrt();
        let correlations =
            self.group.pairs().map(|(i, j)| covariance.at(i * width + j) / (sds.at(i) * sds.at(j)));
        (m.concat([sds * &units].into_iter().chain(correlations)), effects)
    }
}
