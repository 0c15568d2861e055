//! Decompositions multiply back, on either back end.
#![cfg(feature = "linalg")]

use ndarray::{Array1, Array2};
use posterity_math::linalg::{Cholesky, RunningQr, symmetric_eigen};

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
fn a_triangle_wider_than_a_block_survives_being_folded_again() {
    let rows =
        Array2::from_shape_fn((70, 400), |(i, j)| (((i + 1) * (j + 1) * (i + j)) as f64).sin());
    let triangle = RunningQr::of(RunningQr::of(rows.view()).view());
    let gaps = triangle.t().dot(&triangle) - rows.t().dot(&rows);
    assert!(gaps.iter().all(|gap| gap.abs() < 1e-11));
}
