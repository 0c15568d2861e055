//! One-call clustering with its defaults. `cargo xtask bench nonparametric` has the large cases.

use ndarray::{Array2, Axis, array, concatenate};
use posterity::clustering::{GaussianClusters, Measurements};
use posterity::nonparametric::adjusted_rand_index;
use posterity::regression::Table;
use posterity::{Result, cluster};
use posterity_core::ChainRng;
use rand::RngExt;
use rand_distr::StandardNormal;

/// Unit normals about `count` centres on a parabola, which the rows take in turn.
fn blobs(rows: usize, dim: usize, count: usize) -> (Array2<f64>, Vec<usize>) {
    let rng = &mut ChainRng::new(1, 0);
    let centre = |i: usize, j: usize| 10.0 * ((i % count) as f64).powi(1 + j as i32 % 2);
    let data = Array2::from_shape_fn((rows, dim), |(i, j)| {
        centre(i, j) + rng.sample::<f64, _>(StandardNormal)
    });
    (data, (0..rows).map(|i| i % count).collect())
}

#[test]
fn one_normal_is_one_cluster_even_when_rounded() -> Result<()> {
    for data in [blobs(100, 1, 1).0, blobs(300, 8, 1).0, (blobs(600, 2, 1).0 * 1.5).round()] {
        assert_eq!(cluster(data.view())?.clusters(), 1, "{:?}", data.dim());
    }
    Ok(())
}

/// scikit-learn's EM with three full components reaches 0.96.
#[test]
fn the_penguins_species_are_found() -> Result<()> {
    let text = include_str!("../../../docs/data/penguins.csv");
    let data = Measurements::numeric(&text.parse::<Table>()?)?.complete()?;
    let initials: Vec<usize> = text.lines().skip(1).map(|line| line.as_bytes()[0].into()).collect();
    let species: Vec<usize> = data.rows().iter().map(|&row| initials[row]).collect();
    assert_eq!((data.names().len(), data.rows_dropped()), (4, 2));
    for found in
        [cluster(data.values())?, GaussianClusters::finite(data.values(), 3)?.fit(|fit| fit)?]
    {
        let index = adjusted_rand_index(found.labels(), &species)?;
        assert!(found.clusters() == 3 && index > 0.94, "{} clusters, {index}", found.clusters());
        assert_eq!(found.predict(data.values())?, found.labels());
    }
    Ok(())
}

#[test]
fn units_origins_and_redundant_columns_change_nothing() -> Result<()> {
    let (plain, truth) = blobs(120, 2, 4);
    let sum = plain.sum_axis(Axis(1)).insert_axis(Axis(1));
    let moved = concatenate![
        Axis(1),
        Array2::ones((120, 1)),
        &plain * &array![1e-150, 1e4] + array![0.0, 1.7e12],
        sum
    ];
    assert_eq!(GaussianClusters::new(moved.view())?.redundant_columns(), [0, 3]);
    let (first, second) = (cluster(plain.view())?, cluster(moved.view())?);
    assert_eq!(
        (adjusted_rand_index(first.labels(), &truth)?, first.labels()),
        (1.0, second.labels())
    );
    let gap = second.ln_densities(moved.view())?[0] - first.ln_densities(plain.view())?[0];
    assert!((gap - 146.0 * 10f64.ln()).abs() < 0.05, "{gap}");
    Ok(())
}

#[test]
fn the_predictive_density_integrates_to_one() -> Result<()> {
    let found = cluster(blobs(90, 1, 2).0.view())?;
    let grid = Array2::from_shape_fn((2000, 1), |(i, _)| 0.1 * i as f64 - 95.0);
    let total: f64 = found.ln_densities(grid.view())?.iter().map(|x| 0.1 * x.exp()).sum();
    assert!((total - 1.0).abs() < 1e-3, "{total}");
    Ok(())
}

#[test]
fn degenerate_data_give_a_sound_result_or_a_named_error() -> Result<()> {
    let (few, truth) = blobs(3, 2, 3);
    let repeated = few.select(Axis(0), &truth.repeat(30));
    assert_eq!(adjusted_rand_index(cluster(repeated.view())?.labels(), &truth.repeat(30))?, 1.0);

    let (mut data, _) = blobs(150, 2, 2);
    data[[7, 0]] = 1e3;
    let found = cluster(data.view())?;
    assert_eq!((found.clusters(), found.labels()[7]), (3, 2));

    let refusal = |data: Array2<f64>| cluster(data.view()).unwrap_err().to_string();
    assert!(refusal(array![[1.0, 2.0]]).contains("no column varies over the 1 row"));
    assert!(refusal(Array2::ones((9, 2))).contains("no column varies"));
    assert!(refusal(Array2::ones((0, 2))).contains("no column varies"));
    data[[7, 0]] = 1e12;
    assert!(refusal(data.clone()).contains("row 8, column 1"));
    data[[2, 1]] = f64::NAN;
    assert!(refusal(data).contains("data[3,2] is NaN"));
    Ok(())
}
