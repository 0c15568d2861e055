//! Stochastic volatility: its parameters from simulated returns, by both kinds of particle MCMC.

use posterity_core::rand::RngExt;
use posterity_core::{ChainRng, OnBlock};
use posterity_diagnostics::{Summary, Verdict};
use posterity_math::special::{LN_SQRT_2PI, Side, Tail, normal_quantile};
use posterity_mcmc::{AdaptiveMetropolis, Slice};
use posterity_model::{Model, laws};
use posterity_runner::Run;
use posterity_smc::*;

/// The log variance of the returns is an autoregression about `level`.
struct Volatility {
    level: f64,
    persistence: f64,
    step_sd: f64,
}

impl Volatility {
    fn new(outputs: &[f64]) -> Self {
        Self { level: outputs[0], persistence: outputs[1], step_sd: outputs[2] }
    }

    fn stationary_sd(&self) -> f64 {
        self.step_sd / (1.0 - self.persistence.powi(2)).sqrt()
    }

    #[inline(always)]
    fn expected<T: Real>(&self, before: T) -> T {
        (before - self.level) * self.persistence + self.level
    }
}

impl StateSpace<1> for Volatility {
    type Observation = f64;

    #[inline(always)]
    fn initial<T: Real>(&self, noise: &mut impl Noise<T>) -> [T; 1] {
        [noise.normal() * self.stationary_sd() + self.level]
    }

    #[inline(always)]
    fn transition<T: Real>(&self, _: usize, [x]: [T; 1], noise: &mut impl Noise<T>) -> [T; 1] {
        [self.expected(x) + noise.normal() * self.step_sd]
    }

    #[inline(always)]
    fn ln_observation<T: Real>(&self, _: usize, [x]: [T; 1], y: &f64) -> T {
        ((-x).exp() * (y * y) + x) * -0.5 - LN_SQRT_2PI
    }
}

impl StateDensity<1> for Volatility {
    #[inline(always)]
    fn ln_initial<T: Real>(&self, [x]: [T; 1]) -> T {
        ln_normal(x - self.level, self.stationary_sd())
    }

    #[inline(always)]
    fn ln_transition<T: Real>(&self, _: usize, [before]: [T; 1], [x]: [T; 1]) -> T {
        ln_normal(x - self.expected(before), self.step_sd)
    }
}

fn main() -> Result<()> {
    let truth = [-1.0, 0.9, 0.4];
    let (model, rng) = (Volatility::new(&truth), &mut ChainRng::new(1, 0));
    let (mut normal, mut x) =
        (|| normal_quantile(Tail::new(Side::Lower, rng.random())), model.level);
    let returns: Vec<f64> = (0..300)
        .map(|_| {
            x = model.expected(x) + model.step_sd * normal();
            (0.5 * x).exp() * normal()
        })
        .collect();
    let prior = Model::build(|m| {
        m.param("level", laws::normal(0.0, 2.0));
        m.param("persistence", laws::beta(9.0, 2.0));
        m.param("step_sd", laws::gamma(2.0, 4.0));
    })?;
    println!("simulated with {truth:?}");

    let filter = FilterBuilder::new(200);
    let mut target = PseudoMarginal::new(prior.clone(), Volatility::new, returns.clone(), &filter)?;
    println!(
        "\nMarginal Metropolis-Hastings, with noise of sd {:.2}",
        target.noise_sd(&truth, 100)?
    );
    let sampler = AdaptiveMetropolis { target_acceptance: Some(0.15) };
    let draws = Run::new(&target, &sampler).sample(4000)?;
    let summary = Summary::of(&draws);
    println!("{summary}\n{}", Verdict::of(&draws, &summary));

    println!("\nParticle Gibbs");
    let target = PathPosterior::new(prior, Volatility::new, returns)?;
    let sampler = (AncestorSampling::default(), OnBlock::<_>(Slice::default()));
    let run = Run::new(&target, &sampler).keep(["level", "persistence", "step_sd", "state[300]"]);
    let draws = run.thin(5).sample(2000)?;
    let summary = Summary::of(&draws);
    println!("{summary}\n{}", Verdict::of(&draws, &summary));
    Ok(())
}
