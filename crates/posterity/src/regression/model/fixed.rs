//! The coefficients that do not vary by group, and the scale of the response.
//!
//! They are sampled as coordinates on an orthonormal basis of the design, around a first guess. The
//! default prior is independent on those coordinates, so no unit, origin, reference level or order
//! of columns changes it.

use ndarray::{Array1, Array2, ArrayView1, aview1, s};
use posterity_core::{Error, Result};
use posterity_diagnostics::text::list;
use posterity_math::sums::mean;
use posterity_model::laws::normal;
use posterity_model::{Builder, Expr};

use super::basis::{Basis, rms};
use crate::regression::prior::{Chooser, Distribution, Kind};
use crate::regression::{Design, Family};

/// The default prior's standard deviation for each direction of the linear predictor, in standard
/// deviations of the response or on the scale of the link.
const WIDTH: f64 = 2.5;

pub(super) struct Fixed {
    /// Where the basis has each column of the design. Those with given priors come first, so that
    /// the others keep their default marginal.
    places: Vec<usize>,
    /// The priors of the first columns.
    given: Vec<Option<Distribution>>,
    to_coefficients: Array2<f64>,
    /// The coordinates of the first guess, which is the origin of sampling.
    guess: Array1<f64>,
    prior_mean: Array1<f64>,
    /// The standard deviation of the response, or 1 on the scale of a link.
    pub spread: f64,
    /// The unit of sampling: the residual standard deviation, or 1.
    pub unit: f64,
    /// The residuals of the first guess in that unit, or else its linear predictor.
    pub base: Array1<f64>,
    /// For each coordinate, a distance that moves no row's predictor far.
    reach: Vec<f64>,
}

impl Fixed {
    /// Also returns the basis.
    pub fn new(
        design: &Design,
        priors: &mut Chooser,
        warnings: &mut Vec<String>,
    ) -> Result<(Self, Array2<f64>)> {
        let columns = &design.coding.fixed;
        let given = columns
            .iter()
            .map(|column| priors.given(&[&column.name, &column.term]))
            .collect::<Result<Vec<_>>>()?;
        let mut order: Vec<usize> = (0..columns.len()).collect();
        order.sort_by_key(|&j| !columns[j].is_intercept() && given[j].is_none());
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &j)| places[j] = place);
        let basis = Basis::new(design.matrix(), &order);
        let dependent: Vec<String> = order
            .iter()
            .zip(&basis.is_dependent)
            .filter(|(_, is)| **is)
            .map(|(&j, _)| columns[j].name.clone())
            .collect();
        if !dependent.is_empty() {
            warnings.push(format!(
                "The data cannot tell {} from the other columns, so only the prior separates their coefficients.",
                list(dependent.iter().cloned())
            ));
        }

        let (rows, response) = (design.rows_used(), aview1(design.response()));
        let offset =
            design.offset().map_or_else(|| Array1::zeros(rows), |offset| aview1(offset).to_owned());
        let is_linear = matches!(design.family, Family::Gaussian | Family::Student);
        let level = match design.family {
            Family::Gaussian | Family::Student => mean(&(&response - &offset).to_vec()),
            Family::Bernoulli | Family::Binomial => -mean(&offset.to_vec()),
            Family::Poisson | Family::NegativeBinomial => {
                (response.sum() + 0.5).ln() - posterity_math::sums::ln_sum_exp(&offset.to_vec())
            }
        };
        // As much of a constant predictor at that level as the columns can give.
        let mut unspanned = Array1::ones(rows);
        let prior_mean = basis.remove_from(&mut unspanned) * level;
        let centre = unspanned.mapv(|part| level * (1.0 - part));
        let (mut guess, mut spread, mut unit) = (prior_mean.clone(), 1.0, 1.0);
        let mut base = if is_linear { &response - &offset - centre } else { offset + centre };
        if is_linear {
            let (name, noise_floor) = (&design.formula.response, 1e-14 * rms(response));
            spread = rms(base.view());
            if spread <= noise_floor {
                return Err(Error::Invalid(format!(
                    "the response `{name}` is the same in every row used"
                )));
            }
            guess += &basis.remove_from(&mut base);
            unit = if rows + dependent.len() > order.len() { rms(base.view()) } else { spread };
            if unit <= noise_floor {
                return Err(Error::Invalid(format!(
                    "the predictors give `{name}` exactly, so there is no noise to estimate"
                )));
            }
            base /= unit;
        }

        let largest = |column: ArrayView1<f64>| {
            column.fold(1.0, |largest: f64, value| largest.max(value.abs()))
        };
        let reach = basis
            .q
            .columns()
            .into_iter()
            .map(|column| (largest(column) * (order.len() as f64).sqrt()).recip())
            .collect();
        let count = order.iter().rposition(|&j| given[j].is_some()).map_or(0, |last| last + 1);
        let first = order[..count].iter().map(|&j| given[j]).collect();
        let fixed = Self {
            places,
            given: first,
            to_coefficients: basis.to_coefficients,
            guess,
            prior_mean,
            spread,
            unit,
            base,
            reach,
        };
        for (j, column) in columns.iter().enumerate() {
            let row = fixed.to_coefficients.row(fixed.places[j]);
            let (mean, sd, remark) = if column.is_intercept() {
                (level, 1.0, (columns.len() > 1).then_some("with the predictors at their means"))
            } else {
                let mean = if columns[0].is_intercept() { 0.0 } else { row.dot(&fixed.prior_mean) };
                (mean, rms(row) * (row.len() as f64).sqrt(), None)
            };
            priors.settle(
                &column.name,
                given[j],
                Distribution::new(Kind::Normal, &[mean, WIDTH * spread * sd]),
                remark,
            );
        }
        Ok((fixed, basis.q))
    }

    /// Declares the coordinates, from the last to the first: a coefficient depends on its own
    /// coordinate and the later ones, so a prior on it is a shifted prior on its coordinate.
    pub fn declare<'m>(&self, m: &'m Builder) -> Expr<'m> {
        let (count, width) = (self.given.len(), self.places.len());
        let (means, sd) =
            ((&self.prior_mean - &self.guess) / self.unit, WIDTH * self.spread / self.unit);
        let mut later = Vec::new();
        if count < width {
            later.push(m.params(
                "coordinates",
                width - count,
                normal(means.slice(s![count..]), sd),
            ));
        }
        for (j, given) in self.given.iter().enumerate().rev() {
            let (name, row) = (format!("coordinate {j}"), self.to_coefficients.row(j));
            let Some(given) = given else {
                later.insert(0, m.param(&name, normal(means[j], sd)));
                continue;
            };
            // The coefficient is `unit × (coordinate - shift)`.
            let unit = row[j] * self.unit;
            let mut shift = m.data(-row.dot(&self.guess) / unit);
            if !later.is_empty() {
                shift -= m.concat(later.clone()).dot(&(&row.slice(s![j + 1..]) / row[j]));
            }
            let coordinate = match given.moved(shift, unit) {
                Some(law) => m.param(&name, law),
                None => m.param(&name, given.positive(unit)) + shift,
            };
            later.insert(0, coordinate);
        }
        m.concat(later)
    }

    /// The reach of each sampled number, in the order of declaration.
    pub fn reaches(&self) -> Vec<f64> {
        let (given, rest) = self.reach.split_at(self.given.len());
        rest.iter().chain(given.iter().rev()).copied().collect()
    }

    /// The coefficients on the data's own scale, in the design's order.
    pub fn coefficients<'m>(&self, m: &'m Builder, coordinates: Expr<'m>) -> Expr<'m> {
        m.data(&self.to_coefficients).dot(coordinates * self.unit + &self.guess).index(&self.places)
    }
}
