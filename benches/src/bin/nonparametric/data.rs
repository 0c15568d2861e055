//! Simulated data, with the truth behind them.

use posterity::core::ChainRng;
use posterity::ndarray::{Array1, Array2};
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand_distr::StandardNormal;

fn normal(rng: &mut ChainRng) -> f64 {
    rng.sample(StandardNormal)
}

/// Normal clusters whose sizes differ twentyfold, each with its own full covariance, in columns
/// whose units differ up to ten million times. Centres are nine times the typical sd apart or more.
pub fn clusters(rows: usize, dim: usize, count: usize, seed: u64) -> (Array2<f64>, Vec<usize>) {
    let rng = &mut ChainRng::new(seed, 99);
    let (mut centres, mut reach) = (Vec::<Array1<f64>>::new(), 4.0);
    while centres.len() < count {
        let centre = Array1::from_shape_simple_fn(dim, || rng.random_range(-reach..reach));
        match centres.iter().all(|other| (other - &centre).pow2().sum() > 81.0) {
            true => centres.push(centre),
            false => reach *= 1.01,
        }
    }
    let root = |_| {
        let random = Array2::from_shape_simple_fn((dim, dim), || normal(rng));
        (random * (0.5 / dim as f64).sqrt() + Array2::<f64>::eye(dim) * 0.6)
            * rng.random_range(0.5..1.1)
    };
    let roots: Vec<_> = (0..count).map(root).collect();
    let shares = (0..count).map(|k| 20f64.powf(k as f64 / count.saturating_sub(1).max(1) as f64));
    let shares = WeightedIndex::new(shares).expect("positive shares");
    let labels: Vec<usize> = (0..rows).map(|_| rng.sample(&shares)).collect();
    let units = Array1::from_shape_simple_fn(dim, || 10f64.powf(rng.random_range(-3.0..4.0)));
    let mut data = Array2::zeros((rows, dim));
    for (mut row, &k) in data.rows_mut().into_iter().zip(&labels) {
        let noise = roots[k].dot(&Array1::from_shape_simple_fn(dim, || normal(rng)));
        row.assign(&((noise + &centres[k] + 100.0) * &units));
    }
    (data, labels)
}

/// Rows of 36 values with an sd of ½, and four features that each add 1 to nine of them.
pub fn images(rows: usize) -> Array2<f64> {
    let rng = &mut ChainRng::new(1, 99);
    let has = Array2::from_shape_simple_fn((rows, 4), || f64::from(rng.random_bool(0.5)));
    Array2::from_shape_fn((rows, 36), |(i, j)| has[[i, j / 9]] + 0.5 * normal(rng))
}
