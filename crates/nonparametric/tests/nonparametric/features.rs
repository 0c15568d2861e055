use ndarray::{Array2, array};
use posterity_math::sums::Scale;
use posterity_nonparametric::distributions::{Gamma, InverseGamma, LogNormal, Normal};
use posterity_nonparametric::*;
use rand::RngExt;

use crate::chain;
use crate::processes::assert_c19;

#[test]
fn c19_the_sampler_under_a_flat_likelihood() -> Result<()> {
    let priors = FeaturePriors {
        concentration: Gamma::new(2e12, 1e12)?,
        noise_variance: InverseGamma::new(5.0, 5.0)?,
        weight_ratio: LogNormal::new(0.0, 0.5)?,
    };
    let model = LatentFeatures::with_priors(Array2::from_elem((5, 1), f64::NAN).view(), priors)?;
    let matrix = |point: &FeaturePoint| {
        Array2::from_shape_fn((5, point.features().len()), |(row, k)| point.features()[k][row])
    };
    for proposals in [0, 6] {
        assert_c19(
            &chain(model.clone(), &FeatureGibbs { proposals }, 20_000)?
                .iter()
                .map(matrix)
                .collect::<Vec<_>>(),
        );
    }
    Ok(())
}

#[test]
fn among_many_rows_those_with_a_feature_of_their_own_follow_the_prior() -> Result<()> {
    let priors = FeaturePriors {
        concentration: Gamma::new(2e12, 1e12)?,
        noise_variance: InverseGamma::new(5.0, 5.0)?,
        weight_ratio: LogNormal::new(0.0, 0.5)?,
    };
    let model = LatentFeatures::with_priors(Array2::from_elem((200, 1), f64::NAN).view(), priors)?;
    let points = chain(model, &FeatureGibbs { proposals: 0 }, 4000)?;
    let is_own = |feature: &&Vec<bool>| feature.iter().filter(|&&has| has).count() == 1;
    let own = points.iter().map(|point| point.features().iter().filter(is_own).count());
    // They are Poisson(2), and nearly independent from one sweep to the next.
    let mean = own.sum::<usize>() as f64 / points.len() as f64;
    assert!((mean - 2.0).abs() < 0.15, "{mean}");
    Ok(())
}

#[test]
fn every_chain_finds_features_whose_weights_are_alike() -> Result<()> {
    let (rng, normal) = (&mut ChainRng::new(1, 9), Normal::new(0.0, 1.0)?);
    for rows in [300, 2000] {
        let weights = Array2::from_shape_simple_fn((5, 20), || rng.sample::<f64, _>(normal).abs());
        let has = Array2::from_shape_simple_fn((rows, 5), || f64::from(rng.random_bool(0.35)));
        let data = has.dot(&weights).mapv(|value| value + 0.3 * rng.sample::<f64, _>(normal));
        let draws =
            Run::new(&LatentFeatures::new(data.view())?, &FeatureGibbs::default()).sample(50)?;
        for chain in draws.get("features")?.outer_iter() {
            assert_eq!(chain.fold(f64::MAX, |least, &count| least.min(count)), 5.0, "{rows} rows");
        }
    }
    Ok(())
}

/// Griffiths and Ghahramani's four shapes, each in a corner of a 6 × 6 image.
fn blocks() -> Array2<f64> {
    let shapes = [b".#.###.#.", b"####.####", b"#..##.###", b"###.#..#."];
    Array2::from_shape_fn((4, 36), |(k, pixel)| {
        let (i, j) = (pixel / 6, pixel % 6);
        f64::from(i / 3 * 2 + j / 3 == k && shapes[k][i % 3 * 3 + j % 3] == b'#')
    })
}

/// A hundred sums of the blocks, without noise and with an sd of ½.
fn images(seed: u64) -> Result<[Array2<f64>; 2]> {
    let (rng, noise) = (&mut ChainRng::new(seed, 9), Normal::new(0.0, 0.5)?);
    let clean =
        Array2::from_shape_simple_fn((100, 4), || f64::from(rng.random_bool(0.5))).dot(&blocks());
    Ok([clean.clone(), clean.mapv(|value| value + rng.sample(noise))])
}

fn estimate(data: &Array2<f64>, seed: u64) -> Result<Features> {
    let (model, sampler) =
        (LatentFeatures::new(data.view())?, Keep::new(FeatureGibbs::default(), 64));
    model.estimate(&Keep::sample(Run::new(&model, &sampler).chains(1).seed(seed), 200)?.1)
}

fn has_the_blocks(found: &Features) -> bool {
    let shapes = found.weights.mapv(|weight| f64::from(weight > 0.5));
    shapes.nrows() == 4
        && blocks()
            .rows()
            .into_iter()
            .all(|block| shapes.rows().into_iter().any(|shape| shape == block))
}

#[test]
fn one_short_chain_recovers_the_blocks_in_nine_runs_of_ten() -> Result<()> {
    let runs =
        (1..=10).map(|seed| Ok(usize::from(has_the_blocks(&estimate(&images(seed)?[1], seed)?))));
    let recovered = runs.sum::<Result<usize>>()?;
    assert!(recovered >= 9, "{recovered}");
    Ok(())
}

#[test]
fn units_origins_and_constant_columns_change_nothing() -> Result<()> {
    let [_, plain] = images(1)?;
    let moved = Array2::from_shape_fn((100, 37), |(i, j)| match j {
        36 => 7.0,
        _ => (plain[[i, j]] + 1e4) * 10f64.powi(j as i32 - 18),
    });
    let (plain, moved) = (estimate(&plain, 1)?, estimate(&moved, 1)?);
    assert_eq!(plain.assignments, moved.assignments);
    assert!((moved.weights[[0, 20]] / plain.weights[[0, 20]] - 100.0).abs() < 1e-4);
    assert!(moved.fitted().column(36).iter().all(|&value| value == 7.0));
    Ok(())
}

#[test]
fn features_fill_missing_values_with_under_half_the_error_of_column_means() -> Result<()> {
    let ([clean, mut noisy], rng) = (images(2)?, &mut ChainRng::new(1, 0));
    noisy.map_inplace(|value| *value = if rng.random_bool(0.2) { f64::NAN } else { *value });
    let gaps = noisy.mapv(|value| f64::from(value.is_nan()));
    let error = |fitted: Array2<f64>| ((fitted - &clean).pow2() * &gaps).sum() / gaps.sum();
    let means = ndarray::Array1::from_iter(
        noisy.columns().into_iter().map(|column| Scale::of(column).centre),
    );
    let found = estimate(&noisy, 1)?;
    assert_eq!(found.weights.nrows(), 4);
    assert!(error(found.fitted()) < 0.5 * error(Array2::<f64>::zeros(noisy.dim()) + means));
    Ok(())
}

#[test]
fn noise_alone_has_no_features_and_clean_sums_have_theirs() -> Result<()> {
    let [clean, noisy] = images(3)?;
    assert_eq!(estimate(&(noisy - &clean), 1)?.weights.nrows(), 0);
    assert!(has_the_blocks(&estimate(&clean, 1)?));
    Ok(())
}

#[test]
fn data_without_variation_or_with_an_infinity_are_refused() {
    let refusal = |data: Array2<f64>| LatentFeatures::new(data.view()).unwrap_err().to_string();
    assert!(refusal(array![[1.0, 2.0]]).contains("no column varies"));
    assert!(refusal(array![[1.0, 2.0], [1.0, f64::NAN]]).contains("no column varies"));
    assert!(refusal(array![[1.0, 2.0], [f64::INFINITY, 3.0]]).contains("row 2, column 1"));
}

#[test]
fn a_checkpoint_of_the_first_format_resumes() -> Result<()> {
    let model =
        LatentFeatures::new(array![[0.1, 2.0], [3.0, f64::NAN], [2.9, 0.3], [0.0, 2.2]].view())?;
    crate::resume_stored(
        "features-format-1",
        Run::new(&model, &Keep::new(FeatureGibbs::default(), 4)),
    )
}
