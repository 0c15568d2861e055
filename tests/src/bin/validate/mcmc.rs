//! The kernels of `posterity-mcmc` that are not registered, and other settings of those that are.

use posterity_core::{ChainRng, MixedPoint, Result};
use posterity_mcmc::finite::MarkovChain;
use posterity_mcmc::jump::NormalMixture;
use posterity_mcmc::{Conditional, Enumerate, Gibbs, Metropolis, Nuts, RandomWalk, Space, Within};
use posterity_mcmc::{importance_sampling, monte_carlo};
use posterity_model::{MixedModel, Real, Shape, laws};
use posterity_validate::{Checks, Method, enrol};
use rand::{Rng, RngExt};
use rand_distr::{Exp1, Poisson, StandardNormal};
use serde_json::json;

enrol! { Method::new("slice", |checks| checks.variant("doubling", "slice", &json!({ "expansion": "doubling" }))) }
enrol! { Method::new("ensemble", |checks| checks.variant("stretch", "ensemble", &json!({ "moves": "stretch" }))) }
enrol! { Method::new("metropolis", metropolis) }
enrol! { Method::new("gibbs", gibbs) }
enrol! { Method::new("enumerate", enumerate) }
enrol! { Method::new("reversible-jump", reversible_jump) }
enrol! { Method::new("markov-chain", markov_chain) }
enrol! { Method::new("monte-carlo", estimates) }

const STEPS: usize = 500_000;

fn normal(rng: &mut ChainRng) -> f64 {
    rng.sample(StandardNormal)
}

fn metropolis(checks: &mut Checks) {
    let poisson = Space::new(|_| 0u32)
        .column("count", |&count| count.into())
        .ln_density(|&count| (1..=count).map(|i| (3.0 / f64::from(i)).ln()).sum());
    let count = |_: &mut _, rng: &mut ChainRng| Ok(rng.sample(Poisson::new(3.0).unwrap()) as u32);
    let lopsided = Metropolis::new(|count: &mut u32, rng| {
        let up = rng.random_bool(0.7);
        let Some(next) = count.checked_add_signed(if up { 1 } else { -1 }) else {
            return f64::NEG_INFINITY;
        };
        *count = next;
        (0.3f64 / 0.7).ln() * if up { 1.0 } else { -1.0 }
    });
    checks.kernel("lopsided steps on counts", poisson, lopsided, STEPS, count);

    let exponential = Space::new(|_| 1.0).column("x", |&x| x).ln_density(|&x: &f64| -x);
    let wider = Metropolis::independent(|rng| 3.0 * rng.sample::<f64, _>(Exp1), |x| -x / 3.0);
    checks.kernel(
        "independent proposals",
        exponential,
        wider,
        STEPS,
        |_, rng| Ok(rng.sample(Exp1)),
    );
}

/// `a`, `b` and the one element of `c` are a normal autoregression with coefficient 0.8.
type Three = (f64, f64, Vec<f64>);

fn gibbs(checks: &mut Checks) {
    let draw = |rng: &mut ChainRng| {
        let a = normal(rng);
        let b = 0.8 * a + 0.6 * normal(rng);
        (a, b, vec![0.8 * b + 0.6 * normal(rng)])
    };
    let space =
        Space::new(draw).column("a", |p: &Three| p.0).column("b", |p| p.1).column("c", |p| p.2[0]);
    let a = Conditional::new(|p: &mut Three, rng| p.0 = 0.8 * p.1 + 0.6 * normal(rng));
    let b = Conditional::new(|p: &mut Three, rng| {
        p.1 = 0.8 * (p.0 + p.2[0]) / 1.64 + 0.6 / 1.64f64.sqrt() * normal(rng);
    });
    #[derive(Clone)]
    struct Last(f64);
    impl posterity_core::LogDensity for Last {
        fn dim(&self) -> usize {
            1
        }

        fn ln_density(&mut self, c: &[f64]) -> Result<f64> {
            Ok(-0.5 * ((c[0] - 0.8 * self.0) / 0.6).powi(2))
        }
    }
    let c = Within::new(RandomWalk::default(), |p: &mut Three| &mut p.2, |p| Last(p.1));
    let systematic = Gibbs::systematic(a.clone(), b.clone()).and(c.clone());
    checks.kernel("systematic scan", space.clone(), systematic, STEPS, move |_, rng| Ok(draw(rng)));
    checks.kernel("random scan", space, Gibbs::random(a, b).and(c), STEPS, move |_, rng| {
        Ok(draw(rng))
    });
}

/// A model without data is its own prior, which can be drawn in the order it was written.
fn enumerate(checks: &mut Checks) {
    let model = MixedModel::build(|m| {
        let x = m.param("x", laws::normal(0.0, 1.0));
        let shift = m.integers("shift", Shape::Scalar, -1..=1);
        let labels = m.labels("z", 2, m.concat([x.exp(), m.data(1.0)]));
        m.param("y", laws::normal(labels.sum() + shift, 1.0));
    });
    let sweep = Enumerate.and(Nuts::default());
    checks.kernel("with NUTS", model.expect("a valid model"), sweep, STEPS / 2, |_, rng| {
        let (x, shift) = (normal(rng), rng.random_range(0..3));
        let [a, b] = [(); 2].map(|()| usize::from(rng.random_bool(1.0 / (1.0 + x.exp()))));
        let y = (a + b + shift) as f64 - 1.0 + normal(rng);
        Ok(MixedPoint { discrete: vec![shift, a, b], continuous: vec![x, y] })
    });
}

fn reversible_jump(checks: &mut Checks) {
    let prior = NormalMixture::with_range(&[], 0.0, 1.0).and_then(|prior| prior.max_components(5));
    let prior = prior.expect("valid settings");
    let sampler = prior.sampler();
    checks.kernel("mixture without data", prior, sampler, STEPS, |prior, rng| {
        Ok(prior.draw_prior(rng))
    });
}

/// A chain on two states, which it leaves with the chances `A` and `B`, has closed forms.
fn markov_chain(checks: &mut Checks) {
    const A: f64 = 0.1;
    const B: f64 = 0.3;
    let chain = || MarkovChain::new(&[[1.0 - A, A], [B, 1.0 - B]]);
    checks.exact("two states", 1e-12, move || {
        let (chain, decay) = (chain()?, 1.0 - A - B);
        Ok([
            ("stationary law", chain.stationary()?[0], B / (A + B)),
            (
                "law after 7 steps",
                chain.law_after(&[1.0, 0.0], 7)?[1],
                A / (A + B) * (1.0 - decay.powi(7)),
            ),
            ("hitting time", chain.hitting_times(&[1])?[0], 1.0 / A),
            (
                "mixing time",
                chain.mixing_time(0.01)? as f64,
                (0.01 * (A + B) / B).log(decay).ceil(),
            ),
        ])
    });
    checks.means(
        "simulation",
        [("state after 3 steps", 0.25 * (1.0 - 0.216))],
        100_000,
        move |rng, values| {
            values[0] = chain()?.simulate(0, rng)?.nth(3).unwrap_or(0) as f64;
            Ok(())
        },
    );
}

/// Errors over their standard errors must have mean zero and variance one, but for terms of the
/// order of one over the number of draws.
fn estimates(checks: &mut Checks) {
    let exact = ["plain", "weighted", "normaliser"].map(|name| [(name, 0.0), (name, 1.0)]);
    checks.means("standard errors", exact.concat(), 640, |rng, values| {
        let plain = monte_carlo(2000, rng.next_u64(), |rng| rng.random())?;
        let weighted = importance_sampling(2000, rng.next_u64(), |rng| {
            let x = 1.5 * normal(rng);
            (-0.5 * x * x + 0.5 * (x / 1.5).powi(2) + 1.5f64.ln() + 700.0, x)
        })?;
        let pairs = [(plain, 0.5), (weighted.mean, 0.0), (weighted.ln_normaliser, 700.0)];
        for (values, (estimate, exact)) in values.chunks_mut(2).zip(pairs) {
            let errors = (estimate.value - exact) / estimate.standard_error;
            values.copy_from_slice(&[errors, errors * errors]);
        }
        Ok(())
    });
}
