use ndarray::{Array2, array};
use posterity_nonparametric::distributions::{Normal, Univariate};
use posterity_nonparametric::*;

use crate::{all_partitions, assert_mean, count};

pub fn restaurants() -> Result<[ChineseRestaurant; 3]> {
    Ok([
        ChineseRestaurant::new(0.7)?,
        ChineseRestaurant::pitman_yor(0.4, 0.2)?,
        ChineseRestaurant::finite(3, 0.6)?,
    ])
}

#[test]
fn partition_probabilities_sum_to_one_and_give_the_expected_count() -> Result<()> {
    for process in restaurants()?.into_iter().chain([ChineseRestaurant::pitman_yor(-0.3, 0.8)?]) {
        let (mut total, mut clusters) = (0.0, 0.0);
        for labels in all_partitions(7) {
            total += process.ln_probability(&labels).exp();
            clusters += process.ln_probability(&labels).exp() * count(&labels) as f64;
        }
        assert!((total - 1.0).abs() < 1e-12, "{process:?}");
        assert!((process.expected_clusters(7) - clusters).abs() < 1e-11, "{process:?}");
        assert_eq!((process.expected_clusters(0), process.ln_probability(&[])), (0.0, 0.0));
    }
    Ok(())
}

#[test]
fn seating_and_sticks_both_give_the_partition_probability() -> Result<()> {
    let rng = &mut ChainRng::new(1, 0);
    for process in restaurants()? {
        let drawn: Vec<_> = (0..40_000).map(|_| process.draw(4, rng)).collect();
        for labels in all_partitions(4) {
            assert_mean(
                drawn.iter().map(|each| f64::from(*each == labels)),
                process.ln_probability(&labels).exp(),
            );
        }
        let three_together =
            (0..4000).map(|_| process.sticks(rng).take(200).map(|weight| weight.powi(3)).sum());
        assert_mean(three_together, process.ln_probability(&[9, 9, 9]).exp());
    }
    Ok(())
}

#[test]
fn the_posterior_process_has_beta_marginals() -> Result<()> {
    let rng = &mut ChainRng::new(1, 0);
    let prior = DirichletProcess::new(2.0, Normal::new(0.0, 1.0)?)?;
    for process in [prior.clone(), prior.given([-0.3, 1.2, 1.2, 2.5])?] {
        let law = process.cdf(0.5)?;
        let masses: Vec<f64> =
            (0..10_000).map(|_| process.draw(rng).mean_of(|&x| f64::from(x <= 0.5))).collect();
        for level in [0.2, 0.5, 0.8] {
            assert_mean(masses.iter().map(|&mass| f64::from(mass <= level)), law.cdf(level));
        }
        assert_mean(
            (0..10_000).map(|_| f64::from(process.predict(rng) <= 0.5)),
            law.mean().unwrap(),
        );
    }
    Ok(())
}

/// Poisson(4.566667) features in all, and Poisson(2) in a row.
pub fn assert_c19(matrices: &[Array2<bool>]) {
    let in_row =
        |matrix: &Array2<bool>, row: usize| matrix.row(row).iter().filter(|&&has| has).count();
    type Count<'a> = &'a dyn Fn(&Array2<bool>) -> usize;
    let laws: [(Count, f64); 3] =
        [(&|m| m.ncols(), 137.0 / 30.0), (&|m| in_row(m, 0), 2.0), (&|m| in_row(m, 4), 2.0)];
    for (count, rate) in laws {
        assert_mean(matrices.iter().map(|m| count(m) as f64), rate);
        assert_mean(matrices.iter().map(|m| (count(m) as f64 - rate).powi(2)), rate);
        assert_mean(matrices.iter().map(|m| f64::from(count(m) == 1)), rate * (-rate).exp());
    }
}

#[test]
fn c19_the_buffet_its_sticks_and_its_classes() -> Result<()> {
    let (buffet, rng) = (IndianBuffet::new(2.0)?, &mut ChainRng::new(1, 0));
    assert_c19(&(0..20_000).map(|_| buffet.draw(5, rng)).collect::<Vec<_>>());
    assert_c19(&(0..20_000).map(|_| buffet.draw_by_sticks(5, rng)).collect::<Vec<_>>());
    for (k, mean) in [2.0 / 3.0, 4.0 / 9.0, 8.0 / 27.0].into_iter().enumerate() {
        assert_mean((0..10_000).filter_map(|_| buffet.sticks(rng).nth(k)), mean);
    }
    let class = array![[1, 1, 0], [1, 1, 1], [0, 0, 1]].mapv(|entry| entry == 1);
    assert!((buffet.ln_probability(class.view()) / -7.65565071323094 - 1.0).abs() < 1e-10);
    Ok(())
}

#[test]
fn bad_parameters_are_named() {
    let errors = [
        (ChineseRestaurant::new(f64::NAN).err(), "`concentration` is NaN"),
        (ChineseRestaurant::pitman_yor(-0.5, 0.5).err(), "above -0.5"),
        (ChineseRestaurant::pitman_yor(1.0, 1.0).err(), "`discount` is 1,"),
        (ChineseRestaurant::finite(0, 1.0).err(), "components is 0,"),
        (IndianBuffet::new(1e300).err(), "at most 10,000"),
    ];
    for (error, part) in errors {
        assert!(error.as_ref().is_some_and(|error| error.to_string().contains(part)), "{error:?}");
    }
}
