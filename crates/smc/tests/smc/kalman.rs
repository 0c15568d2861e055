use ndarray::{Array1, Array2, array, s};
use posterity_smc::{Kalman, LinearGaussian, ln_normal};

use crate::assert_near;
use crate::autoregression::MODEL;

#[test]
fn the_filter_gives_the_known_answer() {
    let mut filter = Kalman::new(MODEL.exact()).unwrap();
    for y in [0.5, -0.3, 1.2, 0.8, 2.0] {
        filter = Kalman::resume(MODEL.exact(), &filter.save()).unwrap();
        filter.observe(&[y]).unwrap();
    }
    assert_near(filter.ln_likelihood(), -7.23934, 1e-5);
    assert_near(filter.state().mean[0], 1.01503, 1e-5);
    assert_near(filter.state().covariance[[0, 0]], 0.34874, 1e-5);
}

/// The oracle conditions the joint normal of all states and observations, one number at a time.
#[test]
fn the_smoother_equals_conditioning_the_joint_law() {
    let model = LinearGaussian {
        initial_mean: array![1.0, -2.0],
        initial_covariance: array![[2.0, 0.3], [0.3, 1.0]],
        transition: array![[0.9, -0.2], [0.4, 0.7]].reversed_axes(),
        transition_covariance: array![[0.25, 0.5], [0.5, 1.0]],
        loading: array![[1.0, 0.5], [0.0, 2.0], [1.0, 1.0]],
        observation_covariance: array![[1.0, 0.4, 0.1], [0.4, 0.5, -0.2], [0.1, -0.2, 2.0]],
    };
    let series = [
        [Some(0.3), Some(-1.0), Some(2.0)],
        [None, None, None],
        [None, Some(0.5), Some(1.0)],
        [Some(-0.7), None, Some(0.2)],
    ];
    // Each time has its two states and three observations, as a linear map of as many noises.
    let (mut map, mut noise) = (Array2::<f64>::eye(20), Array2::<f64>::zeros((20, 20)));
    for at in (0..20).step_by(5) {
        let own = if at == 0 { &model.initial_covariance } else { &model.transition_covariance };
        noise.slice_mut(s![at..at + 2, at..at + 2]).assign(own);
        noise.slice_mut(s![at + 2..at + 5, at + 2..at + 5]).assign(&model.observation_covariance);
        if at > 0 {
            let moved = model.transition.dot(&map.slice(s![at - 5..at - 3, ..]));
            map.slice_mut(s![at..at + 2, ..]).scaled_add(1.0, &moved);
        }
        let seen = model.loading.dot(&map.slice(s![at..at + 2, ..]));
        map.slice_mut(s![at + 2..at + 5, ..]).scaled_add(1.0, &seen);
    }
    let mut mean: Array1<f64> = map.slice(s![.., ..2]).dot(&model.initial_mean);
    let (mut covariance, mut ln_likelihood) = (map.dot(&noise).dot(&map.t()), 0.0);
    for (index, y) in series.as_flattened().iter().enumerate() {
        let (Some(y), i) = (y, index / 3 * 5 + 2 + index % 3) else { continue };
        let (shared, error) = (covariance.row(i).to_owned(), y - mean[i]);
        ln_likelihood += ln_normal(error, shared[i].sqrt());
        mean.scaled_add(error / shared[i], &shared);
        covariance -= &Array2::from_shape_fn((20, 20), |(a, b)| shared[a] * shared[b] / shared[i]);
    }

    let mut filter = Kalman::new(model).unwrap();
    for (time, estimate) in filter.smooth(series).unwrap().into_iter().enumerate() {
        for ((i, j), &value) in estimate.covariance.indexed_iter() {
            assert_near(estimate.mean[i], mean[5 * time + i], 1e-12);
            assert_near(value, covariance[[5 * time + i, 5 * time + j]], 1e-12);
        }
    }
    assert_near(filter.ln_likelihood(), ln_likelihood, 1e-12);
}

#[test]
fn bad_models_and_observations_are_refused() {
    assert!(Kalman::new(LinearGaussian::local_level(0.0, 1.0, -1.0, 1.0)).is_err());
    assert!(Kalman::new(LinearGaussian::local_level(f64::NAN, 1.0, 1.0, 1.0)).is_err());
    for observation_covariance in [array![[1.0, 2.0], [2.0, 1.0]], array![[0.0, 1.0], [1.0, 1.0]]] {
        let loading = array![[1.0], [1.0]];
        assert!(
            Kalman::new(LinearGaussian { loading, observation_covariance, ..MODEL.exact() })
                .is_err()
        );
    }
    let mut filter = Kalman::new(LinearGaussian::local_level(0.0, 1.0, 0.0, 0.0)).unwrap();
    assert!(filter.observe(&[1.0, 2.0]).is_err() && filter.observe(&[f64::NAN]).is_err());
    filter.observe(&[1.0]).unwrap();
    assert!(filter.observe(&[2.0]).unwrap_err().to_string().contains("time step 2"));
    assert_eq!((filter.time(), filter.state().mean[0]), (1, 1.0));
}

#[test]
fn format_1_opens() {
    let state = serde_json::from_str(include_str!("kalman-format-1.json")).unwrap();
    let mut filter =
        Kalman::resume(LinearGaussian::local_level(0.0, 9.0, 0.5, 1.0), &state).unwrap();
    filter.observe(&[3.0]).unwrap();
    assert_near(filter.ln_likelihood(), ln_normal(2.0, 2f64.sqrt()) - 4.0, 1e-14);
    assert_eq!((filter.time(), filter.state().mean[0]), (4, 2.0));
}
