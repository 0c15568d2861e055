use ndarray::{Array2, Axis, array, s};
use posterity_core::ChainRng;
use posterity_distributions::NormalInverseWishart;
use posterity_variational::mixture::{Covariance, Mixture, WeightPrior, em, variational};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::{assert_close, assert_fails, noise, reference};

const COVARIANCES: [(&str, Covariance); 4] = [
    ("full", Covariance::Full),
    ("tied", Covariance::Tied),
    ("diag", Covariance::Diagonal),
    ("spherical", Covariance::Spherical),
];

/// The data and the start of `make_reference.py`.
fn shared() -> (Array2<f64>, Vec<usize>) {
    let entry = |(i, j): (usize, usize)| {
        (noise(i, j) + ((i + 1) % 3) as f64 * (1.2 - j as f64)) * 3f64.powi(j as i32) + noise(i, 0)
    };
    (
        Array2::from_shape_fn((300, 3), entry),
        (1..=300).map(|i| (i + usize::from(i % 5 == 0)) % 3).collect(),
    )
}

/// Unit normal clusters, `gap` apart along the diagonal.
fn blobs(rows: usize, dim: usize, clusters: usize, gap: f64, seed: u64) -> Array2<f64> {
    let mut rng = ChainRng::new(seed, 0);
    Array2::from_shape_fn((rows, dim), |(i, _)| {
        gap * (i % clusters) as f64 + rng.sample::<f64, _>(StandardNormal)
    })
}

fn in_use(fit: &Mixture) -> usize {
    fit.weights().iter().filter(|&&weight| weight > 0.01).count()
}

#[test]
fn from_the_same_start_the_iterations_are_scikit_learns() {
    let (data, start) = shared();
    let compare = |name: &str, fit: Mixture| {
        let expected = |part: &str| reference(&format!("/{name}/{part}"));
        assert_close(&fit.weights(), &expected("weights"), 1e-9);
        assert_close(&fit.means(), &expected("means"), 1e-9);
        assert_close(fit.covariances().iter().flatten(), &expected("covariances"), 1e-9);
        let first = data.slice(s![..4, ..]);
        let gaps = fit.probabilities(first).unwrap().into_iter().zip(expected("probabilities"));
        assert!(gaps.map(|(a, b)| (a - b).abs()).all(|gap| gap < 1e-9));
        if let Some(bic) = fit.bic() {
            assert_close([&bic], &expected("bic"), 1e-12);
            assert_close(&fit.ln_densities(first).unwrap(), &expected("ln_densities"), 1e-9);
        }
    };
    // scikit-learn does not count its first M-step.
    for (name, covariance) in COVARIANCES {
        let fitting = em(data.view(), 3).start_from(&start).max_iterations(13).tolerance(1e-300);
        compare(name, fitting.covariance(covariance).run().unwrap());
    }
    let scale = array![[2.0, 0.5, 0.0], [0.5, 3.0, 1.0], [0.0, 1.0, 20.0]];
    let prior = NormalInverseWishart::new([1.0, 0.0, -2.0], 0.3, 4.5, scale.view()).unwrap();
    for (name, weights) in [
        ("dirichlet_distribution", WeightPrior::Dirichlet(0.4)),
        ("dirichlet_process", WeightPrior::Process(0.4)),
    ] {
        let fitting =
            variational(data.view(), 3).start_from(&start).max_iterations(13).tolerance(1e-300);
        compare(
            name,
            fitting
                .without_merging()
                .weight_prior(weights)
                .component_prior(prior.clone())
                .run()
                .unwrap(),
        );
    }
}

#[test]
fn no_objective_ever_falls_and_each_is_that_of_the_fit() {
    for seed in 1..=40 {
        let mut rng = ChainRng::new(seed, 1);
        let (dim, count) = (rng.random_range(1..8), rng.random_range(1..6));
        let mut data = blobs(rng.random_range(20..200), dim, 3, 2.0, seed);
        if seed % 2 == 0 {
            data.mapv_inplace(f64::round);
        }
        let fit = em(data.view(), count)
            .covariance(COVARIANCES[seed as usize / 2 % 4].1)
            .restarts(1)
            .run()
            .unwrap();
        assert_close(
            [&fit.ln_densities(data.view()).unwrap().iter().sum()],
            &[fit.objective()],
            1e-9,
        );
        let bayes =
            |prior| variational(data.view(), count).weight_prior(prior).restarts(1).run().unwrap();
        for fit in [fit, bayes(WeightPrior::Dirichlet(0.1)), bayes(WeightPrior::Process(2.0))] {
            assert!(fit.trace().is_sorted_by(|a, b| *a <= b + 1e-7), "{seed} {:?}", fit.trace());
        }
    }
}

#[test]
fn six_components_prune_to_two_on_old_faithful() {
    let cells = include_str!("../../../../docs/data/faithful.csv")
        .lines()
        .skip(1)
        .flat_map(|line| line.split(','));
    let data = Array2::from_shape_vec((272, 2), cells.map(|cell| cell.parse().unwrap()).collect())
        .unwrap();
    for seed in 1..=10 {
        for prior in [WeightPrior::Process(1.0), WeightPrior::Dirichlet(1e-3)] {
            let fit = variational(data.view(), 6).weight_prior(prior).seed(seed).run().unwrap();
            assert!(fit.converged() && in_use(&fit) == 2, "{seed} {:?}", fit.weights());
            assert_close(fit.means().slice(s![..2, ..]), &[4.29, 80.0, 2.04, 54.5], 0.01);
        }
    }
}

#[test]
fn everything_reported_belongs_to_the_best_restart() {
    let data = Array2::from_shape_fn((60, 2), |(i, k)| {
        let j = (i + 1) as f64;
        [j.powi(2).sin(), j.powi(3).cos()][k]
    });
    let mut differed = 0;
    for seed in 1..=20 {
        let run = |restarts| {
            em(data.view(), 4).restarts(restarts).max_iterations(30).seed(seed).run().unwrap()
        };
        let (fit, labels) = (run(8), run(8).labels(data.view()).unwrap());
        let all = fit.restart_objectives();
        assert!(all.len() == 8 && all.iter().all(|&objective| objective <= fit.objective()));
        assert_close(
            [&fit.ln_densities(data.view()).unwrap().iter().sum()],
            &[fit.objective()],
            1e-10,
        );
        // A run that ends with the winning restart reports the same.
        let winner = all.iter().position(|&objective| objective == fit.objective()).unwrap();
        let shorter = run(winner + 1);
        assert_eq!(
            (shorter.converged(), shorter.labels(data.view()).unwrap()),
            (fit.converged(), labels.clone())
        );
        assert_eq!(fit.converged(), fit.trace().array_windows().any(|[a, b]| b - a <= 60e-6));
        let probabilities = fit.probabilities(data.view()).unwrap();
        assert!(
            probabilities
                .outer_iter()
                .zip(labels)
                .all(|(row, label)| row.iter().all(|&p| p <= row[label]))
        );
        differed += usize::from(all[7] < fit.objective() - 0.1);
    }
    assert!(differed > 5);
}

#[test]
fn units_and_origins_change_nothing_else() {
    let data = blobs(300, 2, 3, 3.0, 1);
    let moved = &data * &array![1e-150, 1e9] + array![0.0, 1e15];
    let fits = |data: &Array2<f64>| {
        [em(data.view(), 3).run().unwrap(), variational(data.view(), 8).run().unwrap()]
    };
    for (fit, other) in fits(&data).iter().zip(fits(&moved)) {
        assert_eq!(fit.labels(data.view()).unwrap(), other.labels(moved.view()).unwrap());
        assert_close([&other.objective()], &[fit.objective() - 300.0 * 1e-141f64.ln()], 1e-9);
    }
}

#[test]
fn distant_clusters_and_outliers_keep_their_own_variances() {
    let mut data = blobs(2001, 2, 2, 1e7, 1);
    data.row_mut(2000).fill(-1e9);
    for fit in [em(data.view(), 3).run().unwrap(), variational(data.view(), 6).run().unwrap()] {
        assert_eq!(in_use(&fit), 2);
        assert_close(
            fit.covariances()[..2].iter().flat_map(|matrix| matrix.diag()),
            &[1.0; 4],
            0.2,
        );
    }
}

#[test]
fn wide_clusters_get_their_own_moments_however_their_rows_are_spread() {
    // Interleaved at first, so each has a third of a tile; then whole tiles of the first.
    let labels: Vec<usize> = (0..1000).map(|i| if i < 700 { i % 3 } else { 0 }).collect();
    let mut data = blobs(labels.len(), 40, 1, 0.0, 1);
    data.indexed_iter_mut().for_each(|((i, _), x)| *x += 10.0 * labels[i] as f64);
    let fit = em(data.view(), 3).start_from(&labels).run().unwrap();
    for (mean, covariance) in fit.means().rows().into_iter().zip(fit.covariances()) {
        let label = (mean[0] / 10.0).round() as usize;
        let rows: Vec<usize> = (0..labels.len()).filter(|&i| labels[i] == label).collect();
        let own = data.select(Axis(0), &rows);
        let gaps = &own - &own.mean_axis(Axis(0)).unwrap();
        let expected = gaps.t().dot(&gaps) / rows.len() as f64;
        assert!((&covariance - &expected).iter().all(|error| error.abs() < 1e-10));
    }
}

#[test]
fn tied_values_get_a_small_variance_in_the_datas_unit() {
    for unit in [1e-12, 1.0, 1e12] {
        let mut data = blobs(200, 1, 1, 0.0, 1) * unit;
        data.slice_mut(s![..60, ..]).fill(8.0 * unit);
        for (_, covariance) in [COVARIANCES[0], COVARIANCES[2], COVARIANCES[3]] {
            let fit = em(data.view(), 2).covariance(covariance).run().unwrap();
            assert!(fit.converged());
            assert_close(&fit.covariances()[1], &[1e-6 * unit * unit], 0.5);
        }
    }
}

#[test]
fn spare_components_are_refused_by_em_and_left_empty_by_bayes() {
    let data = Array2::from_shape_fn((90, 2), |(i, j)| [(i % 3) as f64, 7.0][j]);
    assert_fails(em(data.view(), 4).run(), &["is 4", "at most 3", "distinct rows"]);
    assert_close(&em(data.view(), 3).run().unwrap().weights(), &[1.0 / 3.0; 3], 1e-12);
    let fit = variational(data.view(), 10).run().unwrap();
    assert!(fit.converged() && fit.labels(data.view()).unwrap().iter().all(|&label| label < 3));
    assert_eq!(
        variational(array![[1.0]].view(), 3).run().unwrap().labels(array![[1.0]].view()).unwrap(),
        [0]
    );
}

#[test]
fn a_weight_is_a_count_of_copies() {
    let (data, start) = shared();
    let weights: Vec<f64> = (0..300).map(|i| f64::from(i % 4)).collect();
    let copies: Vec<usize> = (0..300).flat_map(|i| vec![i; i % 4]).collect();
    let (repeated, labels) =
        (data.select(Axis(0), &copies), copies.iter().map(|&i| start[i]).collect::<Vec<_>>());
    let pairs = [
        [
            em(data.view(), 3).weights(&weights).start_from(&start).run(),
            em(repeated.view(), 3).start_from(&labels).run(),
        ],
        [
            variational(data.view(), 3).weights(&weights).start_from(&start).run(),
            variational(repeated.view(), 3).start_from(&labels).run(),
        ],
    ];
    for [weighted, copied] in pairs.map(|pair| pair.map(Result::unwrap)) {
        assert_close(weighted.trace(), copied.trace(), 1e-10);
        assert_close(&weighted.bic(), copied.bic().as_slice(), 1e-10);
    }
}

#[test]
fn threads_change_no_bit() {
    let data = blobs(40_000, 12, 3, 1.0, 1);
    let fit =
        |threads| em(data.view(), 8).restarts(1).max_iterations(3).threads(threads).run().unwrap();
    assert_eq!(fit(1), fit(3));
    assert_close(
        [&fit(2).ln_densities(data.view()).unwrap().iter().sum()],
        &[fit(1).objective()],
        1e-10,
    );
}

#[test]
fn minibatches_come_close_before_any_full_pass_and_end_at_the_same_fit() {
    let mut data = blobs(60_000, 2, 4, 2.0, 1);
    // In order of cluster, as files often are.
    data =
        data.select(Axis(0), &(0..60_000).map(|i| i % 15_000 * 4 + i / 15_000).collect::<Vec<_>>());
    let fitting = |count| variational(data.view(), count).restarts(1);
    let full = fitting(4).run().unwrap();
    let gap = |fit: Mixture| full.objective() - fit.objective();
    let (plain, stochastic) =
        (fitting(4).max_iterations(1), fitting(4).max_iterations(1).minibatches(512));
    let gaps = [plain, stochastic].map(|fitting| gap(fitting.run().unwrap()));
    assert!(gaps[1] < 0.1 * gaps[0], "{gaps:?}");
    let pruned = fitting(10).minibatches(512).run().unwrap();
    assert!(pruned.converged() && in_use(&pruned) == 4 && gap(pruned) < 2.0);
}

#[test]
fn saved_mixtures_open_unchanged_and_damaged_ones_are_refused() {
    let (data, path) = (shared().0, tempfile::NamedTempFile::new().unwrap());
    let fits = [
        ("em", em(data.view(), 3).covariance(Covariance::Diagonal).run()),
        ("variational", variational(data.view(), 4).run()),
    ];
    for ((name, fit), first) in fits.into_iter().zip([-7.165544778231, -6.1790210808083526]) {
        let fit = fit.unwrap();
        fit.save(&path).unwrap();
        assert_eq!(Mixture::load(&path).unwrap(), fit);
        let file = format!("{}/tests/variational/{name}-format-1.json", env!("CARGO_MANIFEST_DIR"));
        let old = Mixture::load(&file).unwrap();
        assert_close(&old.ln_densities(data.view()).unwrap()[..1], &[first], 1e-12);
        let text = std::fs::read_to_string(file).unwrap();
        for (from, to, words) in [
            ("_mixture\":1", "_mixture\":2", "format 2"),
            ("\"mean\":[", "\"mean\":[1,", "component 1"),
            ("\"scales\":[", "\"scales\":[-", "positive scale"),
            ("\"weight\":0.", "\"weight\":0.0", "sum to 1"),
            ("}\n", "", "EOF"),
        ] {
            std::fs::write(&path, text.replacen(from, to, 1)).unwrap();
            assert_fails(Mixture::load(&path), &[words]);
        }
    }
}

#[test]
fn bad_input_is_named() {
    let mut data = blobs(3, 2, 1, 0.0, 1);
    let fit = em(data.view(), 1).run().unwrap();
    assert_fails(em(data.view(), 0).run(), &["components"]);
    assert_fails(em(data.slice(s![..0, ..]), 1).run(), &["no row"]);
    assert_fails(em(data.slice(s![.., ..0]), 1).run(), &["columns"]);
    assert_fails(em(data.view(), 1).weights(&[1.0, -1.0, 1.0]).run(), &["weight 2"]);
    assert_fails(em(data.view(), 1).weights(&[1.0]).run(), &["1 weights for 3 rows"]);
    assert_fails(em(data.view(), 2).start_from(&[0, 1, 2]).run(), &["label 3"]);
    assert_fails(
        variational(data.view(), 2).weight_prior(WeightPrior::Process(0.0)).run(),
        &["concentration"],
    );
    assert_fails(fit.labels(data.slice(s![.., ..1])), &["1 columns"]);
    data[[2, 1]] = f64::NAN;
    assert_fails(em(data.view(), 1).run(), &["data[3,2]"]);
    assert_fails(fit.ln_densities(data.view()), &["data[3,2]"]);
}
