use posterity_core::rand::RngExt;
use posterity_smc::*;

use crate::assert_near;
use crate::autoregression::{MODEL, SERIES};

#[test]
fn weights_and_likelihood_are_right_under_every_schedule() {
    for (scheme, threshold) in
        Resampling::ALL.into_iter().flat_map(|s| [0.0, 0.5, 1.0].map(|t| (s, t)))
    {
        let builder = FilterBuilder::new(100_000).resampling(scheme).resample_below(threshold);
        let mut filter = builder.bootstrap(MODEL).unwrap();
        for y in [0.5, -0.3, 1.2, 0.8, 2.0] {
            filter.observe(&y).unwrap();
        }
        assert_near(filter.ln_likelihood(), -7.23934, 0.03);
        assert_near(filter.mean()[0], 1.01503, 0.015);
        assert_near(filter.variance()[0], 0.34874, 0.015);
        assert_near(filter.particles().map(|(_, weight)| weight).sum(), 1.0, 1e-9);
    }
}

#[test]
fn threads_change_no_bit() {
    let run = |threads| {
        let builder = FilterBuilder::new(150_003).resample_below(0.7).threads(threads);
        let mut filter = builder.build(MODEL, Auxiliary(Guided)).unwrap();
        SERIES.iter().for_each(|y| _ = filter.observe(y).unwrap());
        filter.save()
    };
    assert!(run(1) == run(2) && run(1) == run(3));
}

#[test]
fn a_stored_filter_goes_on_as_if_unbroken() {
    let mut unbroken = FilterBuilder::new(2500).guided(MODEL).unwrap();
    let mut broken = unbroken.clone();
    for y in &SERIES {
        let text = serde_json::to_string(&broken.save()).unwrap();
        broken = Filter::resume(MODEL, Guided, &serde_json::from_str(&text).unwrap()).unwrap();
        assert_eq!(broken.observe(y).unwrap(), unbroken.observe(y).unwrap());
    }
    assert!(broken.save() == unbroken.save());
}

#[test]
fn format_1_opens_and_damage_is_refused() {
    let text = include_str!("filter-format-1.json");
    let open = |text: &str| Filter::resume(MODEL, Bootstrap, &serde_json::from_str(text).unwrap());
    let mut filter = open(text).unwrap();
    assert_eq!((filter.time(), filter.ln_likelihood()), (2, -2.5));
    assert_near(filter.mean()[0], 0.5, 1e-15);
    filter.observe(&0.0).unwrap();
    for (from, to) in
        [("\"version\": 1", "\"version\": 2"), (", 7.0", ""), ("-1.0, -1.0", "null, null")]
    {
        assert!(open(&text.replace(from, to)).is_err(), "{to}");
    }
}

/// A count that rises by 0 or 1, and a walk that is seen to within 1.
#[derive(Clone)]
struct Bounded;

impl StateSpace<2> for Bounded {
    type Observation = f64;

    fn initial<T: Real>(&self, noise: &mut impl Noise<T>) -> [T; 2] {
        let x = noise.uniform();
        [x.constant(0.0), x]
    }

    fn transition<T: Real>(&self, _: usize, [n, x]: [T; 2], noise: &mut impl Noise<T>) -> [T; 2] {
        [noise.each([n], |[n], rng| n + f64::from(rng.random_bool(0.3))), x + noise.uniform() - 0.5]
    }

    fn ln_observation<T: Real>(&self, _: usize, [_, x]: [T; 2], y: &f64) -> T {
        ((x - *y).abs() - 1.0).if_positive(x.constant(f64::NEG_INFINITY), (x - *y) * 0.0)
    }
}

#[test]
fn an_inexplicable_observation_names_its_step_and_changes_nothing() {
    let mut filter = FilterBuilder::new(10_001).bootstrap(Bounded).unwrap();
    filter.observe(&0.5).unwrap();
    filter.observe(&1.5).unwrap();
    let before = filter.save();
    let message = filter.observe(&100.0).unwrap_err().to_string();
    assert_eq!(message, "no particle can explain the observation at time step 3");
    assert!(
        filter
            .observe(&f64::NAN)
            .unwrap_err()
            .to_string()
            .contains("NaN or infinite at time step 3")
    );
    assert!(filter.save() == before);
    assert_eq!(filter.observe(None).unwrap(), 0.0);
    filter.observe(&1.0).unwrap();
    assert_near(filter.mean()[0], 0.9, 4.0 * (0.63f64 / 2000.0).sqrt());
}

/// Half the particles get a second number that is NaN, and an observation of `true` rules them out.
struct HalfLost;

impl StateSpace<2> for HalfLost {
    type Observation = bool;

    fn initial<T: Real>(&self, noise: &mut impl Noise<T>) -> [T; 2] {
        let x = noise.normal();
        [x, x.sqrt()]
    }

    fn transition<T: Real>(&self, _: usize, state: [T; 2], _: &mut impl Noise<T>) -> [T; 2] {
        state
    }

    fn ln_observation<T: Real>(&self, _: usize, [x, _]: [T; 2], &is_positive: &bool) -> T {
        let otherwise = if is_positive { f64::NEG_INFINITY } else { 0.0 };
        x.if_positive(x.constant(0.0), x.constant(otherwise))
    }
}

#[test]
fn a_state_that_is_not_finite_is_an_error_only_if_it_has_weight() {
    let mut filter = FilterBuilder::new(10_000).bootstrap(HalfLost).unwrap();
    let message = filter.observe(&false).unwrap_err().to_string();
    assert!(message.contains("NaN or infinite at time step 1"), "{message}");
    assert_near(filter.observe(&true).unwrap(), 0.5f64.ln(), 0.04);
}

#[test]
fn a_far_observation_does_not_underflow() {
    let mut filter = FilterBuilder::new(1000).guided(MODEL).unwrap();
    let ln_predictive = filter.observe(&1e4).unwrap();
    assert_near(ln_predictive, ln_normal(1e4, 2f64.sqrt()), 1e-6);
}

#[test]
fn bad_settings_are_refused() {
    assert!(FilterBuilder::new(0).bootstrap(MODEL).is_err());
    assert!(FilterBuilder::new(usize::MAX).bootstrap(MODEL).is_err());
    assert!(FilterBuilder::new(9).resample_below(f64::NAN).bootstrap(MODEL).is_err());
    assert!(FilterBuilder::new(9).threads(0).bootstrap(MODEL).is_err());
    let mut filter = FilterBuilder::new(1).bootstrap(MODEL).unwrap();
    assert!(filter.smooth(&SERIES, 0).is_err() && filter.smooth(&SERIES, usize::MAX).is_err());
    assert!(filter.smooth(&SERIES[..0], 5).is_err());
    assert_eq!(filter.smooth(&SERIES, 2).unwrap().columns()[5].name, "state[6]");
}
