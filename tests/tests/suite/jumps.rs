//! Reversible jump against enumeration and published results.

use ndarray::{Array1, Array2, Axis};
use posterity_core::{ChainRng, Target};
use posterity_mcmc::jump::*;
use posterity_runner::{Checkpoint, Run};
use posterity_tests::assert_mean;
use rand::RngExt;

fn galaxies() -> NormalMixture {
    let lines = include_str!("../../../docs/data/galaxies.csv").lines().skip(1);
    NormalMixture::new(&lines.map(|line| line.parse().unwrap()).collect::<Vec<f64>>()).unwrap()
}

/// Eight predictors in different units, the first two correlated, and a weak signal.
fn regression() -> (Array2<f64>, Array1<f64>) {
    let rng = &mut ChainRng::new(1, 0);
    let mut x = Array2::from_shape_simple_fn((30, 8), || rng.random::<f64>());
    x.rows_mut().into_iter().for_each(|mut row| row[1] = row[0] + 0.3 * row[1]);
    let y =
        x.map_axis(Axis(1), |row| 1e3 + row[0] + 0.5 * row[3] - 0.3 * row[6] + rng.random::<f64>());
    x.columns_mut()
        .into_iter()
        .zip(-3..)
        .for_each(|(mut column, power)| column *= 10f64.powi(power));
    (x, y)
}

/// The residual of `y` after an intercept and `columns`, by Gram-Schmidt.
fn residual(x: &Array2<f64>, columns: &[usize], y: Array1<f64>) -> Array1<f64> {
    let mut basis = vec![Array1::ones(y.len())];
    let remove = |basis: &[Array1<f64>], v| {
        basis.iter().fold(v, |v: Array1<f64>, b| &v - b * (b.dot(&v) / b.dot(b)))
    };
    columns.iter().for_each(|&j| basis.push(remove(&basis, x.column(j).to_owned())));
    remove(&basis, y)
}

#[test]
fn variable_selection_matches_enumeration_of_eight_predictors() {
    let ((x, y), n, g) = (regression(), 30.0, 30f64);
    let squares = |columns: &[usize]| residual(&x, columns, y.clone()).pow2().sum();
    let (mut total, mut variance, mut sums) = (0.0, 0.0, [[0.0; 2]; 8]);
    for model in 0..256 {
        let columns: Vec<usize> = (0..8).filter(|j| model >> j & 1 == 1).collect();
        let (size, unexplained) = (columns.len(), squares(&columns) / squares(&[]));
        let factorial = |count: usize| (1..=count).product::<usize>() as f64;
        let weight =
            factorial(size) * factorial(8 - size) * (1.0 + g).powf(0.5 * (n - 1.0 - size as f64))
                / (1.0 + g * unexplained).powf(0.5 * (n - 1.0));
        total += weight;
        variance += weight * squares(&[]) * (1.0 + g * unexplained) / (1.0 + g) / (n - 3.0);
        for &j in &columns {
            let others: Vec<_> = columns.iter().copied().filter(|&other| other != j).collect();
            let own = residual(&x, &others, x.column(j).to_owned());
            sums[j][0] += weight;
            sums[j][1] += weight * g / (1.0 + g) * own.dot(&y) / own.dot(&own);
        }
    }
    let target = VariableSelection::new(x.view(), &y.to_vec()).unwrap();
    let draws = Run::new(&target, &target.sampler()).sample(25_000).unwrap();
    assert_mean(draws.get("sigma").unwrap().pow2().view(), variance / total);
    for (j, [included, coefficient]) in (1..).zip(sums) {
        assert_mean(draws.get(&format!("included[{j}]")).unwrap(), included / total);
        assert_mean(draws.get(&format!("beta[{j}]")).unwrap(), coefficient / total);
    }
}

#[test]
fn selection_resumes_exactly_and_never_joins_collinear_predictors() {
    let (mut x, y) = regression();
    x.rows_mut().into_iter().for_each(|mut row| row[1] = 3.0 * row[0] + 1.0);
    let target = VariableSelection::new(x.view(), &y.to_vec()).unwrap();
    let (sampler, folder) = (target.sampler(), tempfile::tempdir().unwrap());
    let saved = || Run::new(&target, &sampler).checkpoint(Checkpoint::new(folder.path()));
    saved().sample(10).unwrap();
    let draws = saved().sample(500).unwrap();
    assert_eq!(draws, Run::new(&target, &sampler).sample(500).unwrap());
    assert_eq!(
        (&draws.get("included[1]").unwrap() * &draws.get("included[2]").unwrap()).sum(),
        0.0
    );
    x[[4, 2]] = f64::NAN;
    let error = VariableSelection::new(x.view(), &y.to_vec()).unwrap_err();
    assert_eq!(error.to_string(), "x[5,3] is NaN, but must be finite");
}

#[test]
fn the_galaxies_have_the_published_number_of_components() {
    let published = [0.061, 0.128, 0.182, 0.199, 0.160, 0.109, 0.071, 0.040, 0.023, 0.013];
    let target = galaxies();
    let draws = Run::new(&target, &target.sampler()).sample(75_000).unwrap();
    for (count, expected) in (3..).zip(published) {
        let is_count = draws.get("components").unwrap().mapv(|k| f64::from(k == f64::from(count)));
        let share = is_count.mean().unwrap();
        println!("{count}: {share:.3}");
        assert!((share - expected).abs() < 0.02, "P({count}) is {share}, and not {expected}");
    }
}

#[test]
fn the_checker_passes_the_finished_moves() {
    let ((x, y), rng) = (regression(), &mut ChainRng::new(1, 0));
    let (mut mixture, mut selection) =
        (galaxies(), VariableSelection::new(x.view(), &y.to_vec()).unwrap());
    for _ in 0..5 {
        let point = mixture.initial_point(rng).unwrap();
        check_jump(&SplitMerge, &mut mixture, &point, rng).unwrap();
        check_jump(&BirthDeath, &mut mixture, &point, rng).unwrap();
        let point = selection.initial_point(rng).unwrap();
        check_jump(&SelectionJump, &mut selection, &point, rng).unwrap();
    }
}

#[test]
fn the_checker_names_each_fault() {
    /// A split whose result is spoilt afterwards.
    struct Spoilt(fn(&mut Noise, f64) -> f64);
    impl Jump<NormalMixture> for Spoilt {
        fn draw(
            &self,
            target: &mut NormalMixture,
            at: &Mixture,
            noise: &mut Noise,
            rng: &mut ChainRng,
        ) -> bool {
            SplitMerge.draw(target, at, noise, rng)
        }

        fn ln_density(&self, target: &mut NormalMixture, at: &Mixture, noise: &Noise) -> f64 {
            SplitMerge.ln_density(target, at, noise)
        }

        fn apply(&self, target: &mut NormalMixture, at: &mut Mixture, noise: &mut Noise) -> f64 {
            let ln_jacobian = SplitMerge.apply(target, at, noise);
            self.0(noise, ln_jacobian)
        }
    }
    let (mut target, rng) = (galaxies(), &mut ChainRng::new(1, 0));
    let point = target.initial_point(rng).unwrap();
    let padded = Spoilt(|noise, same| {
        noise.reals.push(0.5);
        same
    });
    let reordered = Spoilt(|noise, same| {
        noise.reals.reverse();
        same
    });
    for (jump, fault) in
        [(Spoilt(|_, ln| ln + 0.01), "Jacobian"), (padded, "dimensions"), (reordered, "invert")]
    {
        let error = check_jump(&jump, &mut target, &point, rng).unwrap_err().to_string();
        assert!(error.contains(fault), "{error}");
    }
}

#[test]
fn a_mixture_that_collapses_onto_ties_is_an_error() {
    let target = NormalMixture::new(&[[0.0; 30], [1.0; 30]].concat()).unwrap();
    let error = Run::new(&target, &target.sampler()).sample(1000).unwrap_err();
    assert!(error.to_string().contains("equal values"), "{error}");
    assert!(NormalMixture::new(&[2.0, 2.0]).unwrap_err().to_string().contains("range is 0,"));
}
