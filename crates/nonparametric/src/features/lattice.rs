//! Giving all rows new features at once, from the lattice that their weights span.
//!
//! A chain can explain the data well with sums and differences of the true features, or give a row
//! the wrong one of two like features. No flip of a single entry mends either.

use ndarray::{Array1, Array2, Axis, aview1, s};
use posterity_core::{ChainRng, Result};
use posterity_math::linalg::Cholesky;
use rand::RngExt;

use super::{Design, FeaturePoint};

/// The offsets, and a row of weights for each feature, in units of each column's noise.
pub(super) struct Lattice<'a> {
    design: &'a Design,
    offsets: Array1<f64>,
    weights: Array2<f64>,
    noise_sds: Array1<f64>,
}

impl<'a> Lattice<'a> {
    pub fn new(design: &'a Design, point: &FeaturePoint) -> Result<Self> {
        let means = design.fit(point.weight_ratio)?.weights().means;
        let noise_sds = aview1(&point.noise_variances).sqrt();
        let shape = (design.count(), noise_sds.len());
        let weights = Array2::from_shape_fn(shape, |(k, j)| means[k + 1][j] / noise_sds[j]);
        Ok(Self { design, offsets: &aview1(&means[0]) / &noise_sds, weights, noise_sds })
    }

    /// Which rows of `values` have each feature.
    pub fn assign(&self, values: &Array2<f64>) -> Result<Vec<Vec<bool>>> {
        let shares = &aview1(&self.design.shared[0][1..]) / self.design.rows() as f64;
        let centre = shares.dot(&self.weights) + &self.offsets;
        let multiples = self.multiples(&self.weights, &centre, values)?;
        Ok(above(&(multiples + shares.insert_axis(Axis(1))), 0.5))
    }

    /// The features of a short basis of the lattice on which some fitted rows lie.
    pub fn untangle(&self, rng: &mut ChainRng) -> Result<Vec<Vec<bool>>> {
        let (features, rows) = (&self.design.columns[1..], self.design.rows());
        // Each feature is seen in a few rows, however rare it is.
        let mut chosen = vec![rng.random_range(0..rows)];
        for feature in features.iter().cycle().take(4 * features.len()) {
            let first = rng.random_range(0..rows);
            chosen.extend((first..rows).chain(0..first).find(|&row| feature[row]));
        }
        let shape = (chosen.len(), features.len());
        let fitted = Array2::from_shape_fn(shape, |(i, k)| f64::from(features[k][chosen[i]]))
            .dot(&self.weights);
        // How much of a redundant vector is left depends on the errors of the weights.
        let least = rng.random_range(0.0..4.0f64).exp();
        let basis = shortened(&fitted - &fitted.row(0), least);

        let origin = &fitted.row(0) + &self.offsets;
        let mut multiples = self.multiples(&basis, &origin, &self.design.values)?.round();
        multiples -= &(multiples.sum_axis(Axis(1)) / rows as f64).insert_axis(Axis(1));
        // Sums of features vary more than the features do.
        Ok(above(&shortened(multiples, 0.1), 0.0))
    }

    /// For each vector of `basis`, its multiple in each row of `values` less `origin`.
    fn multiples(
        &self,
        basis: &Array2<f64>,
        origin: &Array1<f64>,
        values: &Array2<f64>,
    ) -> Result<Array2<f64>> {
        if basis.is_empty() {
            return Ok(Array2::zeros((0, values.nrows())));
        }
        let mut products = basis.dot(&basis.t());
        products.diag_mut().mapv_inplace(|square| 1.0 + square * (1.0 + 1e-9));
        let duals = Cholesky::new(products.view(), "the weights' products")?.inverse().dot(basis);
        let at_origin = duals.dot(origin).insert_axis(Axis(1));
        Ok((duals / &self.noise_sds).dot(&values.t()) - at_origin)
    }
}

/// For each line of `multiples` that passes `level` anywhere, where it does.
fn above(multiples: &Array2<f64>, level: f64) -> Vec<Vec<bool>> {
    let features = multiples.outer_iter().map(|line| line.iter().map(|&x| x > level).collect());
    features.filter(|feature: &Vec<bool>| feature.contains(&true)).collect()
}

/// Takes whole multiples of each of the `vectors` from the others, as Euclid's algorithm does, and
/// drops those whose square falls to `least`.
fn shortened(vectors: Array2<f64>, least: f64) -> Array2<f64> {
    const MOST_PASSES: usize = 20;
    let mut vectors = vectors.as_standard_layout().into_owned();
    let square = |vectors: &Array2<f64>, k: usize| vectors.row(k).dot(&vectors.row(k));
    let mut order: Vec<usize> = (0..vectors.nrows()).collect();
    for _ in 0..MOST_PASSES {
        order.sort_by_cached_key(|&k| square(&vectors, k).to_bits());
        let mut has_changed = false;
        for &short in &order {
            let unit = square(&vectors, short);
            for &long in order.iter().filter(|&&long| long != short && unit > least) {
                let (mut long, short) = vectors.multi_slice_mut((s![long, ..], s![short, ..]));
                let multiple = long.dot(&short) / unit;
                if multiple.abs() > 0.501 {
                    long.scaled_add(-multiple.round(), &short);
                    has_changed = true;
                }
            }
        }
        order.retain(|&k| square(&vectors, k) > least);
        if !has_changed {
            break;
        }
    }
    vectors.select(Axis(0), &order)
}

#[cfg(test)]
mod tests {
    use ndarray::{ShapeBuilder, array};

    use super::*;

    #[test]
    fn parities_of_three_features_are_untangled() -> Result<()> {
        let of = |has: fn([bool; 3]) -> bool| -> Vec<bool> {
            (0..120).map(|row| has([row % 2 == 0, row % 3 == 0, row % 5 < 2])).collect()
        };
        let truth = [of(|[a, ..]| a), of(|[_, b, _]| b), of(|[.., c]| c)];
        // Half of each sum of weights: the first three are the pairs, and the last the majority.
        let tangled = [
            of(|[a, b, c]| (a || b) && !c || a && b && c),
            of(|[a, b, c]| (a || c) && !b || a && b && c),
            of(|[a, b, c]| (b || c) && !a || a && b && c),
            of(|[a, b, c]| if a { b || c } else { b && c }),
        ];
        let weights = array![[9.0, 1.0, -2.0], [3.0, 8.0, 0.0], [-4.0, 2.0, 7.0]];
        let values = Array2::from_shape_fn((120, 3).f(), |(row, j)| {
            (0..3).map(|k| f64::from(truth[k][row]) * weights[[k, j]]).sum()
        });
        let design = Design::new(values.into(), &tangled);
        let point = FeaturePoint {
            features: Vec::new(),
            concentration: 1.0,
            weight_ratio: 100.0,
            noise_variances: vec![0.25; 3],
            imputed: Vec::new(),
        };
        let found = Lattice::new(&design, &point)?.untangle(&mut ChainRng::new(1, 0))?;
        let is_found = |own: &Vec<bool>| {
            found
                .iter()
                .any(|other| own.iter().zip(other).all(|(a, b)| (a == b) == (own[0] == other[0])))
        };
        assert!(found.len() == 3 && truth.iter().all(is_found));
        Ok(())
    }
}
