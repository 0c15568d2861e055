//! Particle methods, against Kalman and closed forms.

#[path = "../../../../crates/smc/tests/smc/autoregression.rs"]
mod autoregression;

use autoregression::{Autoregression, MODEL, SERIES};
use posterity_core::{ChainRng, Density, LogDensity, OnBlock, Result};
use posterity_mcmc::{Hmc, Independence, RandomWalk};
use posterity_model::{Model, laws};
use posterity_smc::*;
use posterity_validate::{Checks, Method, enrol};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

enrol! { Method::new("kalman", kalman) }
enrol! { Method::new("particle-filter", filters) }
enrol! { Method::new("particle-smoother", smoother) }
enrol! { Method::new("smc", tempering) }
enrol! { Method::new("pmmh", marginal) }
enrol! { Method::new("particle-gibbs", gibbs) }

fn normal(rng: &mut ChainRng) -> f64 {
    rng.sample(StandardNormal)
}

/// The log likelihood of the series, and the mean and mean square of each smoothed state.
fn exact() -> (f64, Vec<[f64; 2]>) {
    let mut kalman = Kalman::new(MODEL.exact()).expect("a valid model");
    let states = kalman.smooth(SERIES.map(|y| [y])).expect("valid data");
    let moments = |s: &StateEstimate| [s.mean[0], s.mean[0].powi(2) + s.covariance[[0, 0]]];
    (kalman.ln_likelihood(), states.iter().map(moments).collect())
}

/// A level that never moves is a normal mean with a conjugate prior.
fn kalman(checks: &mut Checks) {
    checks.exact("constant level", 1e-12, || {
        let mut kalman = Kalman::new(LinearGaussian::local_level(0.0, 2.0, 0.0, 1.0))?;
        let first = kalman.smooth([[1.0], [4.0]])?.remove(0);
        let ln_likelihood = ln_normal(1.0, 5f64.sqrt()) + ln_normal(3.2, 1.8f64.sqrt());
        Ok([
            ("smoothed mean", first.mean[0], 20.0 / 9.0),
            ("smoothed variance", first.covariance[[0, 0]], 4.0 / 9.0),
            ("log likelihood", kalman.ln_likelihood(), ln_likelihood),
        ])
    });
}

/// With however few particles, the likelihood times a filtered moment is unbiased.
fn filters(checks: &mut Checks) {
    fn unbiased<P>(checks: &mut Checks, name: &str, proposal: P)
    where
        P: Proposal<Autoregression, 1> + Copy + Send + 'static,
    {
        let (ln_likelihood, moments) = exact();
        let [mean, square] = moments[SERIES.len() - 1];
        for (schedule, threshold) in [("never", 0.0), ("below half", 0.5), ("always", 1.0)] {
            let exact = Resampling::ALL.into_iter().flat_map(|scheme| {
                [("likelihood", 1.0), ("mean", mean), ("mean square", square)]
                    .map(|(what, exact)| (format!("the {what} under {scheme:?}"), exact))
            });
            let check = format!("{name}, resampling {schedule}");
            checks.means(&check, exact, 12_000, move |rng, values| {
                for (scheme, values) in Resampling::ALL.into_iter().zip(values.chunks_mut(3)) {
                    let builder = FilterBuilder::new(11).resampling(scheme).seed(rng.next_u64());
                    let mut filter = builder.resample_below(threshold).build(MODEL, proposal)?;
                    SERIES.iter().try_for_each(|y| filter.observe(y).map(drop))?;
                    let ratio = (filter.ln_likelihood() - ln_likelihood).exp();
                    let ([mean], [variance]) = (filter.mean(), filter.variance());
                    values.copy_from_slice(&[1.0, mean, mean * mean + variance].map(|x| ratio * x));
                }
                Ok(())
            });
        }
    }
    unbiased(checks, "bootstrap", Bootstrap);
    unbiased(checks, "guided", Guided);
    unbiased(checks, "auxiliary", Auxiliary(Bootstrap));
    unbiased(checks, "guided auxiliary", Auxiliary(Guided));
}

/// The same holds of any function of a path drawn backwards.
fn smoother(checks: &mut Checks) {
    let (ln_likelihood, moments) = exact();
    let exact = (1..).zip(moments).flat_map(|(time, [mean, square])| {
        [(format!("x[{time}]"), mean), (format!("the square of x[{time}]"), square)]
    });
    checks.means("smoothed moments", exact, 20_000, move |rng, values| {
        let mut filter = FilterBuilder::new(43).seed(rng.next_u64()).bootstrap(MODEL)?;
        let paths = filter.smooth(&SERIES, 8)?;
        let weight = (filter.ln_likelihood() - ln_likelihood).exp() / 8.0;
        for ((_, _, time), x) in paths.values().indexed_iter() {
            values[2 * time] += weight * x;
            values[2 * time + 1] += weight * x * x;
        }
        Ok(())
    });
}

fn tempering(checks: &mut Checks) {
    /// The two-sided 95% and 50% points of Student's t with 15 degrees of freedom.
    const POINTS: [f64; 2] = [2.131_45, 0.691_20];
    const Y: [f64; 2] = [3.0, -1.0];
    let normal_means = |copies: usize| {
        let model = Model::build(|m| {
            let theta = m.params("theta", 2 * copies, laws::normal(0.0, 3.0));
            m.observe("y", Y.repeat(copies), laws::normal(theta, 0.8));
        });
        model.expect("a valid model")
    };
    let model = normal_means(1);
    let exact: f64 = Y.iter().map(|&y| ln_normal(y, 3f64.hypot(0.8))).sum();
    let expected = [("the evidence", 1.0), ("95% coverage", 0.95), ("50% coverage", 0.5)];
    let score = move |fit: SmcFit, values: &mut [f64]| {
        let error = fit.ln_evidence - exact * (fit.draws.columns().len() / Y.len()) as f64;
        let [wide, narrow] = POINTS.map(|t| f64::from(error.abs() < t * fit.ln_evidence_se));
        values.copy_from_slice(&[error.exp(), wide, narrow]);
    };
    let own = model.clone();
    checks.means("waste-free, random walk", expected, 1280, move |rng, values| {
        let sampler = RandomWalk::default();
        let smc = Smc::new(&own, &sampler).particles(3200).warmup(100).threads(1);
        smc.seed(rng.next_u64()).run().map(|fit| score(fit, values))
    });
    let wide = normal_means(5);
    checks.means("waste-free, learnt proposals", expected, 320, move |rng, values| {
        let sampler = Independence::default();
        let smc = Smc::new(&wide, &sampler).particles(3200).threads(1);
        smc.seed(rng.next_u64()).run().map(|fit| score(fit, values))
    });
    checks.means("standard, HMC", expected, 640, move |rng, values| {
        let sampler = Hmc::default();
        let smc = Smc::new(&model, &sampler).particles(1600).chain_length(1).steps(1).warmup(50);
        smc.threads(1).seed(rng.next_u64()).run().map(|fit| score(fit, values))
    });
}

/// An autoregression about `level`, seen as coin tosses, so that the likelihood is at most 1.
struct Tosses {
    level: f64,
}

impl StateSpace<1> for Tosses {
    type Observation = bool;

    #[inline(always)]
    fn initial<T: Real>(&self, noise: &mut impl Noise<T>) -> [T; 1] {
        [noise.normal() * 2.0 + self.level]
    }

    #[inline(always)]
    fn transition<T: Real>(&self, _: usize, [x]: [T; 1], noise: &mut impl Noise<T>) -> [T; 1] {
        [x * 0.5 + noise.normal() * 2.0 + self.level]
    }

    #[inline(always)]
    fn ln_observation<T: Real>(&self, _: usize, [x]: [T; 1], &heads: &bool) -> T {
        -(if heads { -x } else { x }).softplus()
    }
}

fn standard_normal() -> impl LogDensity + Clone + Send {
    Density::new(1, |x| -0.5 * x[0] * x[0])
}

fn marginal(checks: &mut Checks) {
    let target = |tosses: [bool; 3]| {
        let build = |outputs: &[f64]| Tosses { level: outputs[0] };
        PseudoMarginal::new(standard_normal(), build, tosses, &FilterBuilder::new(2))
    };
    let sampler = RandomWalk { step_sd: Some(1.5), ..RandomWalk::default() };
    let draw_data = move |own: &mut _, point: &mut Vec<f64>, rng: &mut ChainRng| -> Result<_> {
        let mut x = 0.0;
        let tosses = [(); 3].map(|()| {
            x = 0.5 * x + 2.0 * normal(rng) + point[0];
            rng.random_bool(x.sigmoid())
        });
        *own = target(tosses)?;
        // The filter's noise is part of the chain's state, and lives in the point's last bits. Given
        // new data its law is in proportion to the estimate, which rejection draws from.
        loop {
            point[0] = f64::from_bits(point[0].to_bits() ^ rng.next_u64() >> 44);
            if rng.random::<f64>().ln() < own.ln_density(point)? + 0.5 * point[0] * point[0] {
                return Ok(tosses.map(f64::from).to_vec());
            }
        }
    };
    let start = target([true; 3]).expect("valid settings");
    checks.geweke(
        "Geweke's test",
        start,
        sampler,
        100_000,
        |_, rng| Ok(vec![normal(rng)]),
        draw_data,
    );
}

fn gibbs(checks: &mut Checks) {
    let build = |outputs: &[f64]| Autoregression { decay: outputs[0].tanh() };
    let target =
        move |series: [Option<f64>; 4]| PathPosterior::new(standard_normal(), build, series);
    let draw_prior = move |_: &mut _, rng: &mut ChainRng| {
        let (parameters, mut path) = (vec![normal(rng)], vec![normal(rng)]);
        for time in 0..3 {
            path.push(build(&parameters).decay * path[time] + 0.5 * normal(rng));
        }
        Ok(PathPoint { parameters, path })
    };
    let draw_data = move |own: &mut _, point: &mut PathPoint, rng: &mut ChainRng| -> Result<_> {
        let series = [0, 1, 2, 3].map(|time| (time != 2).then(|| point.path[time] + normal(rng)));
        *own = target(series)?;
        Ok(series.into_iter().flatten().collect())
    };
    let walk = RandomWalk { step_sd: Some(1.5), ..RandomWalk::default() };
    let sampler = (AncestorSampling { particles: 3 }, OnBlock::<_>(walk));
    let blank = target([None; 4]).expect("valid settings");
    checks.geweke("Geweke's test", blank.clone(), sampler.clone(), 200_000, draw_prior, draw_data);
    checks.kernel("without data", blank, sampler, 50_000, draw_prior);
}
