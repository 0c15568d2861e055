//! Decompositions multiply back, on either back end.
#![cfg(feature = "linalg")]

use ndarray::{Array1, Array2};
use posterity_math::linalg::{Cholesky, symmetric_eigen};
use posterity_math::qr::RunningQr;

#[test]
fn factors_multiply_back() {
    let rows = Array2::from_shape_fn((150, 7), |(i, j)| ((i * i * (j + 1)) as f64).sin());
    let gram = rows.t().dot(&rows);
    let close = |found: Array2<f64>| assert!((found - &gram).iter().all(|gap| gap.abs() < 1e-11));
    close(Cholesky::new(gram.view(), "gram").unwrap().matrix());
    let (values, vectors) = symmetric_eigen(gram.view()).unwrap();
    close((&vectors * &Array1::from(values)).dot(&vectors.t()));
    for unit in [1e-200, 1.0, 1e200] {
        let triangle = RunningQr::of((&rows * unit).view()) / unit;
        close(triangle.t().dot(&triangle));
    }
}

#[test]
fn a_factor_is_inverted_at_any_size() {
    for dim in [1, 7, 63, 64, 131] {
        let entry = |i: usize, j: usize| f64::from(i == j) + 0.1 * ((i * i + 3 * j) as f64).sin();
        let factor = Cholesky::from_fn(dim, entry);
        let inverse = factor.inverse_factor();
        for (i, j) in (0..dim).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let product: f64 = (j..=i).map(|k| entry(i, k) * inverse.row(k)[j]).sum();
            assert!((product - f64::from(i == j)).abs() < 1e-13, "({i}, {j}) of {dim}");
        }
    }
}

#[test]
fn a_triangle_wider_than_a_block_survives_being_folded_again() {
    let rows =
        Array2::from_shape_fn((70, 400), |(i, j)| (((i + 1) * (j + 1) * (i + j)) as f64).sin());
    let triangle = RunningQr::of(RunningQr::of(rows.view()).view());
    let gaps = triangle.t().dot(&triangle) - rows.t().dot(&rows);
    assert!(gaps.iter().all(|gap| gap.abs() < 1e-11));
}
