use std::assert_matches;
use std::collections::HashMap;

use ndarray::array;
use posterity_conjugate::{NormalGamma, NormalInverseWishart, NormalKnownVariance};
use posterity_core::{BATCH, Conjugate, DrawParameter};
use posterity_nonparametric::distributions::{self as d, Normal, Univariate};
use posterity_nonparametric::*;
use posterity_runner::{Cancel, Checkpoint};
use rand::RngExt;

use crate::processes::restaurants;
use crate::{all_partitions, assert_mean, chain, count, in_order_of_appearance};

const POINTS: [f64; 16] =
    [-1.0, 0.2, -0.6, -0.3, 0.1, 0.4, 2.5, 2.0, 3.1, 1.6, 2.2, 3.0, -2.0, 3.5, 1.0, 1.1];

fn wishart() -> Result<NormalInverseWishart> {
    let scale = array![[0.8, 0.2], [0.2, 0.5]];
    d::NormalInverseWishart::new([0.5, 1.0], 0.2, 4.0, scale.view()).map(NormalInverseWishart::new)
}

/// Normal with variance 1, about a mean that is N(0, 4).
#[derive(Clone)]
struct UnitNormal;

impl Component for UnitNormal {
    type Obs = f64;
    type Parameter = f64;

    fn draw_prior(&self, rng: &mut ChainRng) -> f64 {
        self.propose(&0.0, 2.0, rng)
    }

    fn ln_prior(&self, mean: &f64) -> f64 {
        -mean * mean / 8.0
    }

    fn ln_likelihood(&self, mean: &f64, obs: &f64) -> f64 {
        -0.5 * (obs - mean).powi(2)
    }

    fn propose(&self, from: &f64, size: f64, rng: &mut ChainRng) -> f64 {
        rng.sample(Normal::new(*from, size).unwrap())
    }
}

fn unit_normal() -> Result<NormalKnownVariance> {
    NormalKnownVariance::new(Normal::new(0.0, 2.0)?, 1.0)
}

fn by_both<F>(mixture: &Mixture<F>, steps: usize) -> Result<[Vec<Vec<usize>>; 2]>
where
    F: Family,
    Slice: posterity_core::Sampler<Mixture<F>>,
{
    let slice = Slice { threads: 1, ..Slice::default() };
    let chains = [
        chain(mixture.clone(), &Collapsed::default(), steps)?,
        chain(mixture.clone(), &slice, steps)?,
    ];
    Ok(chains
        .map(|points| points.iter().map(|point| in_order_of_appearance(point.labels())).collect()))
}

fn by_auxiliary(process: ChineseRestaurant, data: &[f64], steps: usize) -> Result<Vec<Vec<usize>>> {
    let points =
        chain(GeneralMixture::new(UnitNormal, process, data)?, &Auxiliary::default(), steps)?;
    Ok(points.iter().map(|point| in_order_of_appearance(point.labels())).collect())
}

/// The posterior of every partition, by the plain updates of the family.
fn enumerate<F: Conjugate>(
    family: &F,
    process: ChineseRestaurant,
    data: &[&F::Obs],
) -> Result<Vec<(Vec<usize>, f64)>> {
    let mut all = Vec::new();
    for labels in all_partitions(data.len()) {
        let mut clusters = vec![family.empty(); count(&labels)];
        labels.iter().zip(data).for_each(|(&k, obs)| family.add(&mut clusters[k], obs));
        let ln_marginal =
            clusters.iter().map(|stats| family.ln_marginal(stats)).sum::<Result<f64>>()?;
        let joint = (ln_marginal + process.ln_probability(&labels)).exp();
        all.push((labels, joint));
    }
    let total: f64 = all.iter().map(|each| each.1).sum();
    Ok(all.into_iter().map(|(labels, joint)| (labels, joint / total)).collect())
}

/// The whole law is about as near as independent draws would be, and sharper sums agree too.
#[track_caller]
fn assert_follows(draws: &[Vec<usize>], exact: &[(Vec<usize>, f64)]) {
    let (mut seen, steps) = (HashMap::new(), draws.len() as f64);
    draws.iter().for_each(|labels| *seen.entry(labels).or_insert(0.0) += 1.0 / steps);
    let distance: f64 =
        exact.iter().map(|(labels, p)| (seen.get(labels).unwrap_or(&0.0) - p).abs()).sum();
    let usual: f64 = exact.iter().map(|(_, p)| (0.8 * (p / steps).sqrt()).min(2.0 * p)).sum();
    assert!(distance < 2.0 * usual, "{distance}, where independent draws give {usual}");
    let check = |function: &dyn Fn(&[usize]) -> f64| {
        assert_mean(
            draws.iter().map(|labels| function(labels)),
            exact.iter().map(|(labels, p)| p * function(labels)).sum(),
        );
    };
    check(&|labels| count(labels) as f64);
    (1..draws[0].len()).for_each(|row| check(&|labels| f64::from(labels[row] == labels[row - 1])));
}

#[test]
fn conjugate_samplers_match_all_partitions_of_eight_points() -> Result<()> {
    for process in restaurants()? {
        let exact = enumerate(&wishart()?, process, &POINTS.chunks(2).collect::<Vec<_>>())?;
        for draws in by_both(&Mixture::new(wishart()?, process, POINTS.chunks(2))?, 20_000)? {
            assert_follows(&draws, &exact);
        }
    }
    Ok(())
}

#[test]
fn auxiliary_gibbs_matches_all_partitions_of_eight_points() -> Result<()> {
    for process in restaurants()? {
        let exact = enumerate(&unit_normal()?, process, &POINTS[2..10].iter().collect::<Vec<_>>())?;
        assert_follows(&by_auxiliary(process, &POINTS[2..10], 40_000)?, &exact);
    }
    Ok(())
}

#[test]
fn c18_three_points_and_one_whose_weights_underflow() -> Result<()> {
    const PARTITIONS: [[usize; 3]; 5] = [[0, 1, 2], [0, 0, 1], [0, 1, 0], [0, 1, 1], [0, 0, 0]];
    let check = |draws: &[Vec<usize>], exact: [f64; 5]| {
        for (labels, exact) in PARTITIONS.iter().zip(exact) {
            assert_mean(draws.iter().map(|each| f64::from(each[..3] == *labels)), exact);
        }
        assert!(draws.iter().all(|each| each.get(3).is_none_or(|far| !each[..3].contains(far))));
    };
    let (process, data) = (ChineseRestaurant::new(0.7)?, [-1.0, 0.0, 3.0, 200.0]);
    let family = NormalGamma::new(d::NormalGamma::new(0.0, 0.25, 2.0, 1.0)?);
    for draws in by_both(&Mixture::new(family, process, &data[..3])?, 15_000)? {
        check(&draws, [0.29486, 0.48332, 0.03758, 0.09221, 0.09203]);
    }
    let [collapsed, slice] = by_both(&Mixture::new(unit_normal()?, process, &data)?, 15_000)?;
    for draws in [collapsed, slice, by_auxiliary(process, &data, 15_000)?] {
        check(&draws, [0.24945, 0.49719, 0.02646, 0.11991, 0.10700]);
    }
    Ok(())
}

#[test]
fn batches_agree_with_one_observation_at_a_time() -> Result<()> {
    let rng = &mut ChainRng::new(1, 0);
    for dim in 1..=11 {
        let prior = d::NormalInverseWishart::new(
            vec![1e6; dim],
            0.3,
            dim as f64 + 1.5,
            ndarray::Array2::eye(dim).view(),
        )?;
        let family = NormalInverseWishart::new(prior);
        let mut values: Vec<f64> =
            (0..21 * dim).map(|_| 1e6 + rng.random_range(-2.0..2.0)).collect();
        // Leaving this row out takes the slow path.
        values[3 * dim] += 1e4;
        let rows: Vec<&[f64]> = values.chunks(dim).collect();
        let (batch, members) = (std::array::from_fn(|i| rows[i]), [0, 1, 1, 1, 1, 9, 9, 9]);
        let groups = [&rows[..1], &rows[1..5], &rows[8..]];
        let clusters = groups.map(|rows| family.summarise(rows.iter().copied()));
        let parameter = [family.draw_parameter(&clusters[2], rng)?];
        let mut scores = [[0.0; BATCH]; 4];
        family.ln_predictives(&clusters, &batch, &members, &mut scores[..3])?;
        family.ln_likelihoods(&parameter, &batch, &mut scores[3..])?;
        for (k, lane) in (0..4).flat_map(|k| (0..BATCH).map(move |lane| (k, lane))) {
            let mut others = family.empty();
            let rows = groups.get(k).into_iter().copied().flatten();
            rows.filter(|&&row| row != batch[lane] || members[lane] != k)
                .for_each(|row| family.add(&mut others, row));
            let exact = match k {
                3 => family.ln_likelihood(&parameter[0], batch[lane])?,
                _ => family.ln_predictive(&others, batch[lane])?,
            };
            assert!((scores[k][lane] / exact - 1.0).abs() < 1e-6, "{dim} {k} {lane}");
        }
    }
    Ok(())
}

#[test]
fn the_predictive_is_the_ratio_of_two_evidences() -> Result<()> {
    let (family, process, data) =
        (unit_normal()?, ChineseRestaurant::pitman_yor(0.7, 0.2)?, [-1.0, 0.0, 3.0, 1.4]);
    let apart = |rows: usize| -> Result<f64> {
        let prior = Normal::new(0.0, 5f64.sqrt())?;
        let joint = process.ln_probability(&[0, 1, 2, 3][..rows])
            + data[..rows].iter().map(|&x| prior.ln_density(x)).sum::<f64>();
        let posterior = enumerate(&family, process, &data[..rows].iter().collect::<Vec<_>>())?;
        Ok(joint.exp() / posterior[posterior.len() - 1].1)
    };
    let mixture = Mixture::new(family.clone(), process, &data[..3])?;
    let points = chain(mixture.clone(), &Collapsed::default(), 10_000)?;
    let density = |points: &[_]| {
        mixture.predictive(points).and_then(|law| law.ln_densities(&data[3..])).unwrap()[0].exp()
    };
    assert_mean(points.chunks(100).map(density), apart(4)? / apart(3)?);
    let given = mixture.predictive_given(&[4, 4, 7], &points[0])?;
    assert_eq!(given.labels(&[5.0, -2.0])?, [1, 0]);
    assert!(given.memberships(&[40.0])?[[0, 2]] > 0.999);
    Ok(())
}

fn learning(values: &[f64]) -> Result<Mixture<NormalInverseWishart>> {
    let mixture = Mixture::new(wishart()?, ChineseRestaurant::new(1.0)?, values.chunks(2))?;
    mixture.learn_concentration(d::Gamma::new(1.0, 1.0)?)?.learn_prior()
}

#[test]
fn the_slice_sampler_gives_the_same_bits_on_any_number_of_threads() -> Result<()> {
    let rng = &mut ChainRng::new(1, 0);
    let mixture = learning(&(0..20_000).map(|_| rng.random()).collect::<Vec<f64>>())?;
    let on = |threads| {
        Run::new(&mixture, &Slice { threads, ..Slice::default() }).chains(1).warmup(2).sample(10)
    };
    assert_eq!(on(1)?, on(3)?);
    Ok(())
}

#[test]
fn a_resumed_run_has_the_same_draws_and_points_and_other_data_are_refused() -> Result<()> {
    let (mixture, sampler) = (learning(&POINTS)?, Keep::new(Collapsed::default(), 8));
    let folder = tempfile::tempdir().unwrap();
    let saving =
        |mixture| Run::new(mixture, &sampler).chains(1).checkpoint(Checkpoint::new(folder.path()));
    for stop in [30, 217] {
        let cancel = Cancel::default();
        let run = saving(&mixture)
            .cancel_with(&cancel)
            .on_progress(move |at| _ = (at.done == stop).then(|| cancel.cancel()));
        assert_matches!(run.sample(50), Err(Error::Cancelled));
    }
    let unbroken = Keep::sample(Run::new(&mixture, &sampler).chains(1), 50)?;
    let resumed = Keep::sample(saving(&mixture), 50)?;
    assert_eq!(
        (&resumed.0, format!("{:?}", resumed.1)),
        (&unbroken.0, format!("{:?}", unbroken.1))
    );
    assert_eq!(resumed.1.len(), 6);
    let other = learning(&POINTS.map(|x| x + 0.1))?;
    assert_matches!(
        Run::new(&other, &sampler).chains(1).checkpoint(Checkpoint::new(folder.path())).sample(50),
        Err(Error::Checkpoint { .. })
    );
    Ok(())
}

#[test]
fn a_checkpoint_of_the_first_format_resumes() -> Result<()> {
    let (mixture, sampler) = (learning(&POINTS)?, Keep::new(Collapsed::default(), 4));
    crate::resume_stored("mixture-format-1", Run::new(&mixture, &sampler))
}

#[test]
fn bad_data_are_named_and_one_row_is_one_cluster() -> Result<()> {
    let process = ChineseRestaurant::new(1.0)?;
    let refusal = |values: &[f64]| {
        Mixture::new(wishart().unwrap(), process, values.chunks(2)).err().unwrap().to_string()
    };
    assert!(refusal(&[0.0, 1.0, 2.0, f64::NAN]).contains("row 2: element 2 is NaN"));
    assert!(refusal(&[0.0, 1.0, 2.0]).contains("row 2") && refusal(&[]).contains("rows is 0"));
    assert!(Mixture::new(NormalGamma::jeffreys(), process, &[1.0]).is_err());
    assert!(by_both(&learning(&[1.0, 2.0])?, 50)?.concat().iter().all(|labels| labels == &[0]));
    Ok(())
}
