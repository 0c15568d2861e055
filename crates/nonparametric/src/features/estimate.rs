//! One matrix of features to report.

use ndarray::{Array1, Array2};
use posterity_core::{ChainRng, Error, Result};
use posterity_distributions::Univariate;
use posterity_math::special::ln_rising;

use super::design::Fit;
use super::sweep::{Choice, sweep};
use super::{Design, FeaturePoint, LatentFeatures};
use crate::buffet::{harmonic, ln_pattern, ones};

const POLISHING_SWEEPS: usize = 5;

/// The most probable features that were found, the commonest first, in the data's own units.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Features {
    /// Whether each row has each feature.
    pub assignments: Array2<bool>,
    /// The posterior mean of what each feature adds to each column.
    pub weights: Array2<f64>,
    /// The posterior mean of a row with no feature.
    pub offsets: Array1<f64>,
    /// Each column's most probable noise sd.
    pub noise_sds: Array1<f64>,
}

impl Features {
    /// Each row without its noise, missing values included.
    pub fn fitted(&self) -> Array2<f64> {
        self.assignments.mapv(f64::from).dot(&self.weights) + &self.offsets
    }
}

impl LatentFeatures {
    /// The fit to the observed values alone: of all columns at once, or of each if any has gaps.
    fn observed_fits(&self, point: &FeaturePoint) -> Result<Vec<Fit>> {
        if self.missing.is_empty() {
            return Ok(vec![self.design(point).fit(point.weight_ratio)?]);
        }
        let mut is_observed = Array2::from_elem(self.values.dim(), true);
        self.missing.iter().for_each(|&place| is_observed[place] = false);
        let of_column = |j: usize| {
            let rows: Vec<usize> = (0..self.rows()).filter(|&row| is_observed[[row, j]]).collect();
            let values = Array2::from_shape_fn((rows.len(), 1), |(i, _)| self.values[[rows[i], j]]);
            let features =
                point.features.iter().map(|has| rows.iter().map(|&row| has[row]).collect());
            Design::new(values.into(), &features.collect::<Vec<_>>()).fit(point.weight_ratio)
        };
        (0..self.values.ncols()).map(of_column).collect()
    }

    /// The log posterior of the matrix given the weight ratio, up to a constant.
    pub(super) fn ln_merit(&self, point: &FeaturePoint) -> Result<f64> {
        let (count, [shape, rate]) =
            (point.features.len() as f64, self.priors.concentration.parameters());
        let of_count = ln_rising(shape, count) - count * (rate + harmonic(self.rows())).ln();
        let of_features: f64 = point.features.iter().map(|feature| ln_pattern(feature)).sum();
        let fits = self.observed_fits(point)?;
        let of_data = fits.iter().map(|fit| fit.ln_evidence(&self.priors.noise_variance));
        Ok(of_count + of_features + of_data.sum::<Result<f64>>()?)
    }

    /// The best of `points`, with each row then given its likeliest features.
    ///
    /// Since there are offsets, the data cannot tell a feature from its absence with the opposite
    /// weights. The one reported adds to the columns, if its weights are mostly of one sign and at
    /// most 80% of the rows then have it. Otherwise it is the rarer.
    pub fn estimate(&self, points: &[FeaturePoint]) -> Result<Features> {
        let scored = points
            .iter()
            .map(|point| Ok((self.check(point).and_then(|()| self.ln_merit(point))?, point)));
        let best =
            scored.collect::<Result<Vec<_>>>()?.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let mut point = best
            .ok_or_else(|| Error::Invalid("there is no point to choose from".into()))?
            .1
            .clone();
        for _ in 0..POLISHING_SWEEPS {
            let design = self.design(&point);
            sweep(self, &mut point, &design, Choice::Likeliest, &mut ChainRng::new(0, 0))?;
        }
        let means = self.design(&point).fit(point.weight_ratio)?.weights().means;
        for (feature, weights) in point.features.iter_mut().zip(&means[1..]) {
            if is_inside_out(feature, weights) {
                feature.iter_mut().for_each(|has| *has ^= true);
            }
        }
        point.features.retain(|feature| feature.contains(&true));
        point
            .features
            .sort_by_cached_key(|feature| std::cmp::Reverse((ones(feature), feature.clone())));
        self.in_own_units(&point)
    }

    fn in_own_units(&self, point: &FeaturePoint) -> Result<Features> {
        let (count, width) = (point.features.len(), self.scales.len());
        let (mut noise, mut means) = (Vec::new(), vec![Vec::new(); count + 1]);
        for fit in self.observed_fits(point)? {
            noise.extend(fit.noise(&self.priors.noise_variance)?);
            means.iter_mut().zip(fit.weights().means).for_each(|(all, more)| all.extend(more));
        }
        let mut features = Features {
            assignments: Array2::from_shape_fn((self.rows(), count), |(row, k)| {
                point.features[k][row]
            }),
            weights: Array2::zeros((count, width)),
            offsets: self.scales.iter().map(|scale| scale.centre).collect(),
            noise_sds: Array1::zeros(width),
        };
        let varying = self.scales.iter().enumerate().filter(|(_, scale)| scale.spread > 0.0);
        for (own, (j, scale)) in varying.enumerate() {
            (0..count).for_each(|k| features.weights[[k, j]] = scale.spread * means[k + 1][own]);
            features.offsets[j] += scale.spread * means[0][own];
            features.noise_sds[j] = scale.spread * noise[own].mode().sqrt();
        }
        Ok(features)
    }
}

fn is_inside_out(feature: &[bool], weights: &[f64]) -> bool {
    let share = ones(feature) as f64 / feature.len() as f64;
    let energy =
        |sign: f64| weights.iter().map(|weight| (sign * weight).max(0.0).powi(2)).sum::<f64>();
    match (energy(1.0), energy(-1.0)) {
        (up, down) if up > 3.0 * down => share > 0.8,
        (up, down) if down > 3.0 * up => share >= 0.2,
        _ => share > 0.5,
    }
}
