//! A fitted mixture, and what it predicts.

use std::f64::consts::PI;

use ndarray::{Array2, ArrayView2, Axis, aview1};
use posterity_core::Result;
use posterity_math::simd::{Buffer, LANES, Lanes};
use posterity_math::special::ln_rising;
use posterity_math::{Real, vectorize};
use serde::{Deserialize, Serialize};

use super::Covariance;
use super::component::Component;
use super::fit::bells;
use super::kernels::share_out;
use super::rows::{Rows, Strip, TILE_ROWS, strips_mut};
use super::units::Units;

/// How a mixture was fitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Em(Covariance),
    Variational,
}

/// A fitted mixture of normal distributions, with its components from the heaviest to the lightest.
/// Everything in it belongs to the one best restart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "super::stored::Stored", into = "super::stored::Stored")]
pub struct Mixture {
    pub(super) kind: Kind,
    pub(super) units: Units,
    pub(super) components: Vec<Component>,
    pub(super) total_weight: f64,
    pub(super) trace: Vec<f64>,
    pub(super) restarts: Vec<f64>,
    pub(super) converged: bool,
}

impl Mixture {
    /// The weight of each component; for variational Bayes, its posterior mean.
    pub fn weights(&self) -> Vec<f64> {
        self.components.iter().map(|component| component.weight).collect()
    }

    /// The mean of each component, as a row.
    pub fn means(&self) -> Array2<f64> {
        let Units { centres, scales } = &self.units;
        let shape = (self.components.len(), centres.len());
        Array2::from_shape_fn(shape, |(k, j)| centres[j] + scales[j] * self.components[k].mean[j])
    }

    /// The covariance of each component; for variational Bayes, the inverse of its mean precision.
    pub fn covariances(&self) -> Vec<Array2<f64>> {
        let scales = aview1(&self.units.scales);
        let unscale = |own: &Component| own.spread.matrix() * scales * scales.insert_axis(Axis(1));
        self.components.iter().map(unscale).collect()
    }

    /// The log likelihood of the data for EM, and the ELBO for variational Bayes.
    pub fn objective(&self) -> f64 {
        self.trace[self.trace.len() - 1]
    }

    /// The objective after each iteration.
    pub fn trace(&self) -> &[f64] {
        &self.trace
    }

    /// The objective at the end of each restart.
    pub fn restart_objectives(&self) -> &[f64] {
        &self.restarts
    }

    /// Whether the objective had stopped rising.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// The Bayesian information criterion of a fit by EM; lower is better.
    pub fn bic(&self) -> Option<f64> {
        let Kind::Em(covariance) = self.kind else { return None };
        let parameters = covariance.parameters(self.components.len(), self.units.dim());
        Some(parameters as f64 * self.total_weight.ln() - 2.0 * self.objective())
    }

    /// The likeliest component of each row, counted from 0.
    pub fn labels(&self, data: ArrayView2<f64>) -> Result<Vec<usize>> {
        let mut labels = Vec::with_capacity(data.nrows());
        self.for_each_row(data, false, |roots, _| {
            let best =
                roots.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best });
            labels.push(best.map_or(0, |(label, _)| label));
        })?;
        Ok(labels)
    }

    /// The probability that each row belongs to each component.
    pub fn probabilities(&self, data: ArrayView2<f64>) -> Result<Array2<f64>> {
        let shape = (data.nrows(), self.components.len());
        let mut all = Vec::with_capacity(shape.0 * shape.1);
        self.for_each_row(data, false, |roots, _| all.extend(roots.map(Real::square)))?;
        Ok(Array2::from_shape_vec(shape, all).expect("one for each"))
    }

    /// The log density at each row. For variational Bayes it is the posterior predictive, a mixture
    /// of Student's t.
    pub fn ln_densities(&self, data: ArrayView2<f64>) -> Result<Vec<f64>> {
        let (mut all, ln_volume) = (Vec::with_capacity(data.nrows()), self.units.ln_volume());
        let is_student = self.kind == Kind::Variational;
        self.for_each_row(data, is_student, |_, ln_total| all.push(ln_total - ln_volume))?;
        Ok(all)
    }

    /// Shows `visit` the roots of each row's responsibilities, and the log of their normaliser.
    fn for_each_row(
        &self,
        data: ArrayView2<f64>,
        is_student: bool,
        mut visit: impl FnMut(&mut dyn Iterator<Item = f64>, f64),
    ) -> Result<()> {
        let mut bells = bells(&self.components);
        let students: Vec<Student> =
            self.components.iter().filter(|_| is_student).filter_map(Student::of).collect();
        bells.iter_mut().zip(&students).for_each(|(bell, student)| bell.offset = student.ln_peak);
        let (mut roots, mut ln_totals) = (Buffer::zeros(bells.len() * TILE_ROWS), Strip::default());
        let roots = strips_mut(&mut roots);
        for first in (0..data.nrows()).step_by(TILE_ROWS) {
            let rows =
                Rows::new(data, None, first..data.nrows().min(first + TILE_ROWS), &self.units)?;
            let (columns, weights) = rows.tile(0);
            vectorize!(simd => {
                for (bell, distances) in bells.iter().zip(roots.iter_mut()) {
                    bell.distances(simd, columns, distances);
                }
                for (student, distances) in students.iter().zip(roots.iter_mut()) {
                    for pack in distances {
                        *pack = ((Lanes::new(simd, *pack) * student.shrink).ln_1p() * student.power).pack();
                    }
                }
                share_out(simd, &bells, roots, weights, &mut ln_totals);
            });
            for i in 0..rows.count {
                let at = |strip: &Strip| strip[i / LANES][i % LANES];
                visit(&mut roots.iter().map(at), at(&ln_totals));
            }
        }
        Ok(())
    }
}

/// A component's weighted predictive: `ln_peak - power × ln(1 + shrink × distance) / 2`.
struct Student {
    ln_peak: f64,
    shrink: f64,
    power: f64,
}

impl Student {
    fn of(component: &Component) -> Option<Self> {
        let (known, dim) = (component.uncertainty?, component.mean.len() as f64);
        let shrink = known.mean_weight / (known.mean_weight + 1.0) / known.degrees;
        let ln_volume = component.spread.ln_determinant() + dim * (PI / shrink).ln();
        let ln_peak = ln_rising(0.5 * (known.degrees + 1.0 - dim), 0.5 * dim) - 0.5 * ln_volume;
        Some(Self { ln_peak: component.weight.ln() + ln_peak, shrink, power: known.degrees + 1.0 })
    }
}
