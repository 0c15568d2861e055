use std::sync::Arc;

use ndarray::{Array2, ArrayView2, Axis, aview1, concatenate};
use posterity_core::{ChainRng, Column, Error, Result, Target, check};
use posterity_math::linalg::Cholesky;
use posterity_math::special::{LN_SQRT_2PI, ln_gamma};
use posterity_math::sums::dot;
use rand::RngExt;
use rand_distr::{ChiSquared, StandardNormal};
use serde::{Deserialize, Serialize};

use super::{Continuous, Jump, Noise, ReversibleJump};
use crate::Weighted;

const MAX_PREDICTORS: usize = 5000;

/// Which predictors belong in a linear regression with normal errors.
///
/// The intercept is flat, `ln σ` is flat, and the included coefficients have Zellner's g-prior with
/// `g` the number of rows, so no unit or origin matters. Every number of predictors is equally
/// likely beforehand. Sets of collinear predictors are excluded.
///
/// The columns are `included[j]`, whose mean is the inclusion probability, `beta[j]`, which is zero
/// when excluded, `sigma` and `size`. The intercept is integrated out.
#[derive(Clone, Debug)]
#[must_use]
pub struct VariableSelection {
    /// The correlations of the predictors and, last, the response.
    correlations: Arc<Array2<f64>>,
    /// The root of each one's sum of squares.
    norms: Arc<[f64]>,
    rows: f64,
    g: f64,
    inclusion: Option<f64>,
    /// The model that was last fitted: its predictors, their factor `L`, and `L⁻¹ Xᵀ y`.
    fitted: Option<Vec<usize>>,
    factor: Cholesky,
    projection: Vec<f64>,
    scratch: Vec<f64>,
    flipped: Vec<usize>,
}

/// A point of [`VariableSelection`], with every column centred and scaled to unit length.
#[derive(Debug, Serialize, Deserialize)]
pub struct Selection {
    included: Vec<usize>,
    /// The included coefficients, and last `ln σ`.
    values: Vec<f64>,
}

impl Clone for Selection {
    fn clone(&self) -> Self {
        Self { included: self.included.clone(), values: self.values.clone() }
    }

    fn clone_from(&mut self, other: &Self) {
        self.included.clone_from(&other.included);
        self.values.clone_from(&other.values);
    }
}

impl Continuous for Selection {
    fn coordinates(&self) -> Vec<f64> {
        self.values.clone()
    }

    fn set_coordinates(&mut self, coordinates: &[f64]) {
        self.values.copy_from_slice(coordinates);
    }
}

impl VariableSelection {
    /// `x` has a row for each value of `y`, and up to 5,000 columns, none of them constant.
    pub fn new(x: ArrayView2<f64>, y: &[f64]) -> Result<Self> {
        let (rows, count) = x.dim();
        if rows != y.len() {
            return Err(Error::Shape(format!("{rows} rows of x for {} values of y", y.len())));
        }
        check::count("the number of rows", rows, 3..)?;
        check::count("the number of predictors", count, 1..=MAX_PREDICTORS)?;
        let (mut all, mut norms) =
            (concatenate![Axis(1), x, aview1(y).insert_axis(Axis(1))], vec![]);
        for (j, mut column) in all.columns_mut().into_iter().enumerate() {
            let name = |row: &str| {
                if j < count { format!("x[{row},{}]", j + 1) } else { format!("y[{row}]") }
            };
            if let Some(i) = column.iter().position(|value| !value.is_finite()) {
                return Err(Error::out_of_range(name(&(i + 1).to_string()), column[i], "finite"));
            }
            let first = column[0];
            column -= first;
            let largest = column.fold(0.0, |largest: f64, value| largest.max(value.abs()));
            check::that(
                name(":"),
                first,
                largest > 0.0 && largest.is_finite(),
                "other than constant",
            )?;
            column /= largest;
            column -= column.sum() / rows as f64;
            let norm = column.dot(&column).sqrt();
            column /= norm;
            norms.push(norm * largest);
        }

        Ok(Self {
            correlations: Arc::new(all.t().dot(&all)),
            norms: norms.into(),
            rows: rows as f64,
            g: rows as f64,
            inclusion: None,
            fitted: None,
            factor: Cholesky::default(),
            projection: Vec::new(),
            scratch: Vec::new(),
            flipped: Vec::new(),
        })
    }

    /// How many times the prior of the coefficients is wider, in variance, than their likelihood.
    pub fn g(self, g: f64) -> Result<Self> {
        check::positive("g", g)?;
        Ok(Self { g, ..self })
    }

    /// Includes each predictor independently with this prior probability.
    pub fn inclusion(self, probability: f64) -> Result<Self> {
        let valid = probability > 0.0 && probability < 1.0;
        check::that("inclusion", probability, valid, "between 0 and 1, exclusive")?;
        Ok(Self { inclusion: Some(probability), ..self })
    }

    /// A sampler whose step makes about one proposal for each predictor.
    pub fn sampler(&self) -> ReversibleJump<SelectionJump> {
        ReversibleJump::new(SelectionJump).proposals(self.predictors() + 1)
    }

    fn predictors(&self) -> usize {
        self.norms.len() - 1
    }

    fn shrinkage(&self) -> f64 {
        self.g / (1.0 + self.g)
    }

    /// Factorises a model, and returns the sum of squares that scales `σ²` given it.
    fn fit(&mut self, included: &[usize]) -> Option<f64> {
        if self.fitted.as_deref() != Some(included) {
            let (size, response) = (included.len(), self.predictors());
            let entry = |i: usize, j: usize| self.correlations[[included[i], included[j]]];
            let fitted = self.fitted.get_or_insert_default();
            fitted.clear();
            self.projection.clear();
            if size as f64 > self.rows - 2.0 || !self.factor.refactorise(size, entry) {
                // What is left is the model without predictors.
                self.factor.refactorise(0, entry);
                return None;
            }
            fitted.extend_from_slice(included);
            self.projection.extend(included.iter().map(|&j| self.correlations[[j, response]]));
            self.factor.whiten(&mut self.projection);
        }
        Some(1.0 - self.shrinkage() * dot(&self.projection, &self.projection).min(1.0))
    }

    /// The log posterior density of a model's `values` given the model, and its log evidence.
    fn conditional(&mut self, included: &[usize], values: &[f64]) -> Option<(f64, f64)> {
        let (squares, shrinkage, size) = (self.fit(included)?, self.shrinkage(), included.len());
        let (&ln_sigma, coefficients) = values.split_last()?;
        self.scratch.clear();
        self.scratch.extend_from_slice(coefficients);
        self.factor.colour_transposed(&mut self.scratch);
        let gaps = self.scratch.iter().zip(&self.projection).map(|(z, fit)| z - shrinkage * fit);
        let all_squares = squares + gaps.map(|gap| gap * gap).sum::<f64>() / shrinkage;
        let ln_volume = 0.5 * self.factor.ln_determinant();
        let (shape, size) = (0.5 * (self.rows - 1.0), size as f64);
        let ln_density = shape * (0.5 * squares).ln() - ln_gamma(shape) + 2f64.ln() + ln_volume
            - size * (LN_SQRT_2PI + 0.5 * shrinkage.ln())
            - (2.0 * shape + size) * ln_sigma
            - 0.5 * all_squares * (-2.0 * ln_sigma).exp();
        Some((ln_density, -0.5 * size * self.g.ln_1p() - shape * squares.ln()))
    }

    /// Appends a draw of a model's values given the model.
    fn draw_values(
        &mut self,
        included: &[usize],
        values: &mut Vec<f64>,
        rng: &mut ChainRng,
    ) -> Option<()> {
        let (squares, shrinkage) = (self.fit(included)?, self.shrinkage());
        let sigma = (squares / rng.sample(ChiSquared::new(self.rows - 1.0).ok()?)).sqrt();
        let noisy = |fit: &f64| {
            shrinkage * fit + sigma * shrinkage.sqrt() * rng.sample::<f64, _>(StandardNormal)
        };
        values.extend(self.projection.iter().map(noisy));
        self.factor.solve_transposed(values);
        values.push(sigma.ln());
        Some(())
    }

    /// Calls `then` with `included` after the predictors in `flips` have changed sides.
    fn with_flipped<R>(
        &mut self,
        included: &[usize],
        flips: &[usize],
        then: impl FnOnce(&mut Self, &[usize]) -> R,
    ) -> R {
        let mut flipped = std::mem::take(&mut self.flipped);
        included.clone_into(&mut flipped);
        flip(&mut flipped, flips);
        let result = then(self, &flipped);
        self.flipped = flipped;
        result
    }
}

fn flip(included: &mut Vec<usize>, flips: &[usize]) {
    for &j in flips {
        match included.binary_search(&j) {
            Ok(place) => drop(included.remove(place)),
            Err(place) => included.insert(place, j),
        }
    }
}

impl Target for VariableSelection {
    type Point = Selection;

    fn initial_point(&mut self, rng: &mut ChainRng) -> Result<Selection> {
        let chance = (5.0 / self.predictors() as f64).min(0.5);
        let mut included: Vec<_> =
            (0..self.predictors()).filter(|_| rng.random_bool(chance)).collect();
        let mut values = Vec::new();
        // The model without predictors always fits.
        while self.draw_values(&included, &mut values, rng).is_none() && included.pop().is_some() {}
        Ok(Selection { included, values })
    }

    fn columns(&self) -> Vec<Column> {
        // Derived, since a predictor that is always or never included is no failure to mix.
        let array =
            |name| (1..=self.predictors()).map(move |j| Column::derived(format!("{name}[{j}]")));
        let scalars = [Column::parameter("sigma"), Column::derived("size")];
        array("included").chain(array("beta")).chain(scalars).collect()
    }

    fn record(
        &mut self,
        Selection { included, values }: &Selection,
        row: &mut [f64],
    ) -> Result<()> {
        let count = self.predictors();
        row.fill(0.0);
        for (&j, value) in included.iter().zip(values) {
            (row[j], row[count + j]) = (1.0, value * self.norms[count] / self.norms[j]);
        }
        row[2 * count] = values[included.len()].exp() * self.norms[count];
        row[2 * count + 1] = included.len() as f64;
        Ok(())
    }

    fn fingerprint(&mut self, point: &Selection) -> Result<Vec<f64>> {
        let mut numbers = self.correlations.sum_axis(Axis(0)).to_vec();
        numbers.push(self.ln_weight(point)?);
        Ok(numbers)
    }
}

impl Weighted for VariableSelection {
    fn ln_weight(&mut self, Selection { included, values }: &Selection) -> Result<f64> {
        let (size, left_out) = (included.len() as f64, (self.predictors() - included.len()) as f64);
        let ln_prior = match self.inclusion {
            Some(chance) => size * chance.ln() + left_out * (-chance).ln_1p(),
            None => ln_gamma(size + 1.0) + ln_gamma(left_out + 1.0),
        };
        let parts = self.conditional(included, values);
        Ok(parts.map_or(f64::NEG_INFINITY, |(density, evidence)| density + evidence + ln_prior))
    }
}

/// Adds or drops a predictor, exchanges two, or keeps the model, and proposes all coefficients from
/// their posterior in the new model.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct SelectionJump;

const EXCHANGE: f64 = 0.3;

impl Jump<VariableSelection> for SelectionJump {
    fn draw(
        &self,
        target: &mut VariableSelection,
        point: &Selection,
        noise: &mut Noise,
        rng: &mut ChainRng,
    ) -> bool {
        let (count, included) = (target.predictors(), &point.included);
        if !rng.random_bool(EXCHANGE) {
            noise.choices.extend(Some(rng.random_range(0..=count)).filter(|&j| j < count));
        } else if (1..count).contains(&included.len()) {
            let rank = rng.random_range(0..count - included.len());
            let outside = included.iter().fold(rank, |j, &taken| j + usize::from(taken <= j));
            noise.choices.extend([included[rng.random_range(0..included.len())], outside]);
        } else {
            return false;
        }
        let Noise { choices, reals } = noise;
        target
            .with_flipped(included, choices, |target, new| target.draw_values(new, reals, rng))
            .is_some()
    }

    fn ln_density(&self, target: &mut VariableSelection, point: &Selection, noise: &Noise) -> f64 {
        let (count, size) = (target.predictors(), point.included.len());
        let chance = match noise.choices.len() {
            2 => EXCHANGE / (size * (count - size)) as f64,
            _ => (1.0 - EXCHANGE) / (count + 1) as f64,
        };
        let parts = target.with_flipped(&point.included, &noise.choices, |target, new| {
            target.conditional(new, &noise.reals)
        });
        parts.map_or(f64::NEG_INFINITY, |(density, _)| density + chance.ln())
    }

    fn apply(&self, _: &mut VariableSelection, point: &mut Selection, noise: &mut Noise) -> f64 {
        flip(&mut point.included, &noise.choices);
        noise.choices.reverse();
        std::mem::swap(&mut point.values, &mut noise.reals);
        0.0
    }
}
