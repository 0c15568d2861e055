use posterity_core::{ChainRng, Result, Sampler, Transition, Warmup, check};
use posterity_distributions::{Gamma, Normal, Univariate};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::moves::Moves;
use super::search::{FEW_ROWS, jolt};
use super::sweep::{Choice, sweep};
use super::{Design, FeaturePoint, LEAST_RATIO, LatentFeatures};
use crate::buffet::harmonic;

const MOST_PROPOSALS: usize = 100_000;

/// The sampler of [`LatentFeatures`]. A step updates the hyperparameters, proposes changes to whole
/// features, and makes one collapsed Gibbs sweep, all in time linear in the rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FeatureGibbs {
    /// The number of proposals in a step to split, merge, recombine, add or remove features; 6 by
    /// default. With none it is plain Gibbs sampling, in warm-up too.
    pub proposals: usize,
}

impl Default for FeatureGibbs {
    fn default() -> Self {
        Self { proposals: 6 }
    }
}

impl Sampler<LatentFeatures> for FeatureGibbs {
    type State = ();

    fn start(
        &self,
        model: &mut LatentFeatures,
        point: &FeaturePoint,
        _: &mut ChainRng,
    ) -> Result<()> {
        check::count("`proposals`", self.proposals, ..=MOST_PROPOSALS)?;
        model.check(point)
    }

    fn step(
        &self,
        model: &mut LatentFeatures,
        point: &mut FeaturePoint,
        (): &mut (),
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        let design = model.design(point);
        learn(model, point, &design, rng)?;
        let mut moves = Moves::new(design, point, rng)?;
        (0..self.proposals).try_for_each(|_| moves.propose())?;
        let design = moves.design;
        sweep(model, point, &design, Choice::Random, rng)?;
        Ok(Transition::default())
    }

    fn refresh(&self, _: &mut LatentFeatures, _: &FeaturePoint, (): &mut ()) -> Result<()> {
        Ok(())
    }

    /// Looks for the main mode, but for the last quarter of warm-up. Many rows have had most of that
    /// search at the start.
    fn adapt(
        &self,
        model: &mut LatentFeatures,
        point: &mut FeaturePoint,
        (): &mut (),
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        let every = (model.rows() / FEW_ROWS).clamp(1, 10);
        let is_due = self.proposals > 0 && 4 * at.done <= 3 * at.total;
        if is_due && at.done.is_multiple_of(every) { jolt(model, point, rng) } else { Ok(()) }
    }

    fn default_warmup(&self, model: &LatentFeatures) -> usize {
        if model.rows() <= FEW_ROWS { 400 } else { 100 }
    }
}

/// Draws the weight ratio and the noise together, and the concentration.
fn learn(
    model: &LatentFeatures,
    point: &mut FeaturePoint,
    design: &Design,
    rng: &mut ChainRng,
) -> Result<()> {
    let (priors, normal) = (&model.priors, Normal::new(0.0, 1.0)?);
    let at = |excess: f64| -> Result<_> {
        let fit = design.fit(LEAST_RATIO + excess)?;
        let ln_prior = priors.weight_ratio.ln_density(excess) + excess.ln();
        Ok((excess, fit.ln_evidence(&priors.noise_variance)? + ln_prior, fit))
    };
    let mut here = at((point.weight_ratio - LEAST_RATIO).max(f64::MIN_POSITIVE))?;
    let sd = (2.0 / (design.columns.len() * design.values.ncols()) as f64).sqrt();
    for size in [2.0 * sd, 4.0 * sd, 1.5] {
        let there = at(here.0 * (size.min(2.0) * rng.sample(normal)).exp())?;
        if rng.random::<f64>().ln() < there.1 - here.1 {
            here = there;
        }
    }
    point.weight_ratio = LEAST_RATIO + here.0;
    point.noise_variances =
        here.2.noise(&priors.noise_variance)?.iter().map(|law| rng.sample(law)).collect();
    let [shape, rate] = priors.concentration.parameters();
    let posterior = Gamma::new(shape + design.count() as f64, rate + harmonic(design.rows()))?;
    point.concentration = rng.sample(posterior).max(f64::MIN_POSITIVE);
    Ok(())
}
