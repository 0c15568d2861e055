//! Threads and minibatches on data large enough to be divided.

use ndarray::Array2;
use posterity::FitBuilder;
use posterity::core::{Anchor, ChainRng, Gradient, LogDensity, Minibatch, check_gradient};
use posterity::mcmc::Sghmc;
use posterity::prelude::*;
use rand::RngExt;

const ROWS: usize = 200_000;
const GROUPS: usize = 4;

/// Counts sorted by group, with one column of each group's indicator times an exposure. Under a
/// flat prior each rate's posterior is a gamma, whose shape and rate come second.
fn counts() -> (Model, Vec<(f64, f64)>) {
    let (mut rng, mut posteriors) = (ChainRng::new(1, 0), vec![(0.0, 0.0); GROUPS]);
    // The first group is so small that a batch has only a few of its rows.
    let group = |row: usize| if row < 1000 { 0 } else { 1 + 3 * row / ROWS };
    let exposures: Vec<f64> = (0..ROWS).map(|_| rng.random_range(0.5..2.0)).collect();
    let y: Vec<f64> = (0..ROWS)
        .map(|row| {
            let count = rng.sample(
                rand_distr::Poisson::new(exposures[row] * (1 + group(row)) as f64).unwrap(),
            );
            let (shape, rate) = &mut posteriors[group(row)];
            (*shape, *rate) = (*shape + count, *rate + exposures[row]);
            count
        })
        .collect();
    let x = Array2::from_shape_fn((ROWS, GROUPS), |(row, k)| f64::from(group(row) == k));
    let model = Model::build(|m| {
        let ln_rates = m.params("ln_rate", GROUPS, flat());
        m.derived("rate", ln_rates.exp());
        m.observe("y", &y, poisson_log(m.data(&x).dot(ln_rates) + m.data(&exposures).ln()));
    });
    (model.unwrap(), posteriors)
}

#[test]
fn threads_change_no_bit_and_batches_average_to_the_whole() -> posterity::Result<()> {
    let (mut model, x) = (counts().0, [0.1, 0.6, 1.0, 1.5]);
    check_gradient(&mut model, &x)?;
    let mut on = |threads| {
        let mut all = [0.0; GROUPS + 1];
        model.limit_threads(threads);
        all[GROUPS] = model.ln_density_and_gradient(&x, &mut all[..GROUPS]).unwrap();
        all
    };
    let whole = on(1);
    assert_eq!([on(2), on(3), on(64)], [whole; 3]);

    let (batches, anchor) = (model.batches(), Anchor::new(&mut model, &[0.0; GROUPS])?);
    assert_eq!(batches, 128);
    let (mut mean, mut one) = ([0.0; GROUPS + 1], [0.0; GROUPS + 1]);
    for batch in 0..batches {
        one[GROUPS] = anchor.estimate(&mut model, batch, &x, &mut one[..GROUPS])?;
        mean.iter_mut().zip(one).for_each(|(mean, one)| *mean += one / batches as f64);
    }
    assert!(
        mean.iter().zip(whole).all(|(mean, whole)| (mean / whole - 1.0).abs() < 1e-11),
        "{mean:?}"
    );
    assert!(model.batch_estimate(batches, &x, &mut one[..GROUPS]).is_err());
    Ok(())
}

#[test]
fn stochastic_gradients_find_an_exact_posterior_in_sorted_data() -> posterity::Result<()> {
    let (model, posteriors) = counts();
    let fit = FitBuilder::new(&model, &Sghmc::default()).run()?;
    for (k, (shape, rate)) in posteriors.into_iter().enumerate() {
        let (row, sd) = (fit.summary().get(&format!("rate[{}]", k + 1))?, shape.sqrt() / rate);
        assert!(
            (row.mean - shape / rate).abs() < 0.1 * sd && (row.sd / sd - 1.0).abs() < 0.06,
            "{row:?}, {sd}"
        );
    }
    Ok(())
}
