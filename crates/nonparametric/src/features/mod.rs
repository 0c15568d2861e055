//! The linear-Gaussian latent feature model under an Indian buffet prior.

mod design;
mod estimate;
mod lattice;
mod moves;
mod sampler;
mod screen;
mod search;
mod sweep;
mod weights;

use std::sync::Arc;

use design::Design;
pub use estimate::Features;
use ndarray::{Array2, ArrayView2, ShapeBuilder};
use posterity_core::{ChainRng, Column, Error, Result, Target};
use posterity_distributions::{Domain, Gamma, InverseGamma, LogNormal, Normal};
use posterity_math::sums::Scale;
use rand::RngExt;
pub use sampler::FeatureGibbs;
use serde::{Deserialize, Serialize};

use crate::IndianBuffet;

/// The prior variance of an offset, over that of a feature's weight.
const OFFSET_SPREAD: f64 = 10.0;
/// The least ratio of a weight's prior variance to the noise's. Without a floor, any number of
/// faint features could stand in for the noise.
const LEAST_RATIO: f64 = 1.0;

/// The priors of [`LatentFeatures`]. The defaults suit columns with a variance of one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FeaturePriors {
    /// On the buffet's concentration; Gamma(1, 1).
    pub concentration: Gamma,
    /// On each column's noise variance; inverse gamma with shape 0.5 and scale 0.005.
    pub noise_variance: InverseGamma,
    /// On the variance of a weight over that of its column's noise, less 1; log-normal(0, 2).
    pub weight_ratio: LogNormal,
}

impl Default for FeaturePriors {
    fn default() -> Self {
        let priors = || -> Result<Self> {
            Ok(Self {
                concentration: Gamma::new(1.0, 1.0)?,
                noise_variance: InverseGamma::new(0.5, 0.005)?,
                weight_ratio: LogNormal::new(0.0, 2.0)?,
            })
        };
        priors().expect("the parameters are positive")
    }
}

/// The posterior of a binary matrix of features, where each row of the data is an offset, plus the
/// weights of the row's features, plus normal noise. Each column has its own offset and noise, and
/// the weights are integrated out.
///
/// Its columns ignore the order of features: their number, `ln_likelihood`, `concentration`,
/// `weight_ratio`, and `noise`, the geometric mean of the noise sds on the model's scale.
#[derive(Clone, Debug)]
pub struct LatentFeatures {
    priors: FeaturePriors,
    /// The columns that vary, on the model's scale, with zero where a value is missing. They are
    /// stored by columns.
    values: Arc<Array2<f64>>,
    /// The row and column of each missing value, in order.
    missing: Arc<[(usize, usize)]>,
    /// Of every column given.
    scales: Vec<Scale>,
}

/// One state of [`LatentFeatures`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FeaturePoint {
    features: Vec<Vec<bool>>,
    concentration: f64,
    weight_ratio: f64,
    noise_variances: Vec<f64>,
    imputed: Vec<f64>,
}

impl FeaturePoint {
    /// For each feature, which rows have it.
    pub fn features(&self) -> &[Vec<bool>] {
        &self.features
    }

    fn precisions(&self) -> Vec<f64> {
        self.noise_variances.iter().map(|variance| variance.recip()).collect()
    }
}

impl LatentFeatures {
    /// The model of `data`, in which NaN is a missing value. Columns are standardised, so their
    /// units and origins do not matter, and constant ones are left out.
    pub fn new(data: ArrayView2<f64>) -> Result<Self> {
        let scales = data.columns().into_iter().map(Scale::of);
        Self::on_scales(data, scales.collect(), FeaturePriors::default())
    }

    /// The model of `data` as they are, under priors that suit them. Offsets are centred on zero.
    pub fn with_priors(data: ArrayView2<f64>, priors: FeaturePriors) -> Result<Self> {
        Self::on_scales(data, vec![Scale { centre: 0.0, spread: 1.0 }; data.ncols()], priors)
    }

    fn on_scales(data: ArrayView2<f64>, scales: Vec<Scale>, priors: FeaturePriors) -> Result<Self> {
        if let Some(((i, j), &value)) = data.indexed_iter().find(|(_, value)| value.abs() > 1e150) {
            let name = format!("the value in row {}, column {}", i + 1, j + 1);
            return Err(Error::out_of_range(name, value, "of size at most 1e150"));
        }
        let varying: Vec<usize> = (0..scales.len()).filter(|&j| scales[j].spread > 0.0).collect();
        if data.nrows() < 2 || varying.is_empty() {
            let rows = data.nrows();
            return Err(Error::Invalid(format!(
                "no column varies over the {rows} row(s), so there are no features to find"
            )));
        }
        let values = Array2::from_shape_fn((data.nrows(), varying.len()).f(), |(i, j)| {
            scales[varying[j]].standardise(data[[i, varying[j]]])
        });
        Ok(Self::of_values(values, scales, priors))
    }

    /// From values on the model's scale, in which NaN is a missing one.
    fn of_values(mut values: Array2<f64>, scales: Vec<Scale>, priors: FeaturePriors) -> Self {
        let gaps = values.indexed_iter().filter(|(_, value)| value.is_nan());
        let missing: Arc<[_]> = gaps.map(|(place, _)| place).collect();
        missing.iter().for_each(|&place| values[place] = 0.0);
        Self { priors, values: values.into(), missing, scales }
    }

    /// The same model of some of the rows.
    fn subset(&self, rows: &[usize]) -> Self {
        let values = Array2::from_shape_fn((rows.len(), self.values.ncols()).f(), |(i, j)| {
            let is_missing = self.missing.binary_search(&(rows[i], j)).is_ok();
            if is_missing { f64::NAN } else { self.values[[rows[i], j]] }
        });
        Self::of_values(values, self.scales.clone(), self.priors)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.nrows()
    }

    /// An exact draw that ignores the data, with zeros for the missing values.
    pub fn draw_prior(&self, rng: &mut ChainRng) -> Result<FeaturePoint> {
        let concentration = rng.sample(self.priors.concentration).max(f64::MIN_POSITIVE);
        let matrix = IndianBuffet::new(concentration)?.draw(self.rows(), rng);
        Ok(FeaturePoint {
            features: matrix.columns().into_iter().map(|column| column.to_vec()).collect(),
            concentration,
            weight_ratio: LEAST_RATIO + rng.sample(self.priors.weight_ratio),
            noise_variances: (0..self.values.ncols())
                .map(|_| rng.sample(self.priors.noise_variance))
                .collect(),
            imputed: vec![0.0; self.missing.len()],
        })
    }

    /// Replaces the data, and the missing values in `point`, by a simulation from `point`. It
    /// returns them on the model's scale.
    pub fn simulate(
        &mut self,
        point: &mut FeaturePoint,
        rng: &mut ChainRng,
    ) -> Result<Array2<f64>> {
        self.check(point)?;
        let mut values = Array2::zeros(self.values.dim().f());
        for (mut column, variance) in values.columns_mut().into_iter().zip(&point.noise_variances) {
            let noise = Normal::new(0.0, variance.sqrt())?;
            let offset = (OFFSET_SPREAD * point.weight_ratio).sqrt() * rng.sample(noise);
            column.map_inplace(|value| *value = offset + rng.sample(noise));
            for feature in &point.features {
                let weight = point.weight_ratio.sqrt() * rng.sample(noise);
                column
                    .iter_mut()
                    .zip(feature)
                    .for_each(|(value, &has)| *value += weight * f64::from(has));
            }
        }
        point.imputed = self.missing.iter().map(|&place| values[place]).collect();
        self.values = values.clone().into();
        Ok(values)
    }

    /// The data with the missing values of `point`.
    fn completed(&self, point: &FeaturePoint) -> Arc<Array2<f64>> {
        let mut values = self.values.clone();
        if !self.missing.is_empty() {
            let values = Arc::make_mut(&mut values);
            self.missing
                .iter()
                .zip(&point.imputed)
                .for_each(|(&place, &value)| values[place] = value);
        }
        values
    }

    fn design(&self, point: &FeaturePoint) -> Design {
        Design::new(self.completed(point), &point.features)
    }

    fn check(&self, point: &FeaturePoint) -> Result<()> {
        let fits = point.features.iter().all(|has| has.len() == self.rows() && has.contains(&true))
            && point.noise_variances.len() == self.values.ncols()
            && point.imputed.len() == self.missing.len();
        if !fits {
            return Err(Error::Shape("the point does not belong to these data".into()));
        }
        let mut positive =
            point.noise_variances.iter().chain([&point.concentration, &point.weight_ratio]);
        positive.try_for_each(|&x| Domain::Positive.check(x, || "a parameter".into()).map(drop))
    }
}

impl Target for LatentFeatures {
    type Point = FeaturePoint;

    fn initial_point(&mut self, rng: &mut ChainRng) -> Result<FeaturePoint> {
        search::initial_point(self, rng)
    }

    fn columns(&self) -> Vec<Column> {
        let learnt = ["concentration", "weight_ratio", "noise"].map(Column::parameter);
        ["features", "ln_likelihood"].map(Column::derived).into_iter().chain(learnt).collect()
    }

    fn record(&mut self, point: &FeaturePoint, row: &mut [f64]) -> Result<()> {
        let FeaturePoint { features, concentration, weight_ratio, noise_variances, .. } = point;
        let ln_likelihood = self.design(point).fit(*weight_ratio)?.ln_likelihood(noise_variances);
        let ln_noise =
            noise_variances.iter().map(|x| x.ln()).sum::<f64>() / noise_variances.len() as f64;
        let noise = (0.5 * ln_noise).exp();
        row.copy_from_slice(&[
            features.len() as f64,
            ln_likelihood,
            *concentration,
            *weight_ratio,
            noise,
        ]);
        Ok(())
    }

    fn fingerprint(&mut self, point: &FeaturePoint) -> Result<Vec<f64>> {
        self.check(point)?;
        let FeaturePriors { concentration, noise_variance, weight_ratio } = self.priors;
        Ok([concentration.parameters(), noise_variance.parameters(), weight_ratio.parameters()]
            .concat())
    }
}
