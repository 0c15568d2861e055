//! What Laplace's method, ADVI and Pathfinder return.

use ndarray::{Array1, Array2, Axis};
use posterity_core::{ChainRng, Draws, Error, Gradient, Result};
use rand::RngExt;

use crate::normal::{Normal, ln_mixture};
use crate::pool::Pool;
use crate::probe::Probe;
use crate::tails::Tails;

/// Points are made in batches of about this many numbers.
const BATCH_NUMBERS: usize = 1 << 15;

/// A normal distribution, or a mixture of a few, on the target's unconstrained coordinates.
///
/// Whether it is any good shows only in its draws, which carry their importance ratios to the verdict.
#[derive(Clone, Debug)]
pub struct Approximation<T> {
    pub(crate) probe: Probe<T>,
    /// Each part with its share of the mass.
    pub(crate) parts: Vec<(f64, Normal)>,
    pub(crate) ln_evidence: f64,
    pub(crate) converged: bool,
    /// Whether a direction was found in which resampling could not mend it.
    pub(crate) is_too_narrow: bool,
    /// Where the fit left its generator.
    pub(crate) rng: ChainRng,
}

impl<T: Gradient + Clone> Approximation<T> {
    pub(crate) fn normal(
        probe: Probe<T>,
        normal: Normal,
        ln_evidence: f64,
        converged: bool,
        rng: ChainRng,
    ) -> Self {
        Self {
            probe,
            parts: vec![(1.0, normal)],
            ln_evidence,
            converged,
            is_too_narrow: false,
            rng,
        }
    }

    /// Whether the fit reached its optimum. That says nothing of how near the target it is.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// Laplace's estimate of the log evidence, or else an estimate of the ELBO, which is a lower bound.
    pub fn ln_evidence(&self) -> f64 {
        self.ln_evidence
    }

    /// The number of gradients that the fit took.
    pub fn gradient_evaluations(&self) -> u64 {
        self.probe.gradients
    }

    /// The target, in the coordinates that the approximation lies on.
    pub fn target(&self) -> &T {
        &self.probe.target
    }

    /// The mean, on the coordinates of [`target`](Self::target).
    pub fn mean(&self) -> Array1<f64> {
        let zeros = Array1::zeros(self.target().dim());
        self.parts.iter().fold(zeros, |sum, (share, part)| sum + &part.mean * *share)
    }

    /// The covariance, on the coordinates of [`target`](Self::target).
    pub fn covariance(&self) -> Array2<f64> {
        let mean = self.mean();
        self.parts.iter().fold(Array2::zeros((mean.len(), mean.len())), |sum, (share, part)| {
            let gap = (&part.mean - &mean).insert_axis(Axis(0));
            sum + (part.covariance() + gap.t().dot(&gap)) * *share
        })
    }

    /// `count` independent draws from the approximation as it is, with their log ratios. Their
    /// Pareto k can be high even for a close fit, so judge the [`resampled`](Self::resampled) ones.
    pub fn draws(&self, count: usize) -> Result<Draws> {
        let draws = self.pool(count, Tails::Normal, &mut self.rng.clone())?.into_draws()?;
        Ok(draws.with_gradient_evaluations(self.probe.gradients))
    }

    /// `count` draws with heavier tails, corrected towards the target by Pareto-smoothed importance
    /// resampling. These are the ones to report. If Pareto k is above 0.7 and a handful of draws
    /// would take all the weight, they are left uncorrected; the verdict fails them either way.
    pub fn resampled(&self, count: usize) -> Result<Draws> {
        let mut rng = self.rng.clone();
        let draws = self.pool(count, Tails::Heavy, &mut rng)?.resample(&mut rng)?;
        Ok(draws.with_gradient_evaluations(self.probe.gradients))
    }

    /// A point for a chain to start at: one of a few draws, chosen by importance. It also puts
    /// `target` in the approximation's coordinates. Pass it to `start_with` of a run or a fit.
    pub fn start(&self, target: &mut T, rng: &mut ChainRng) -> Result<Vec<f64>> {
        const CANDIDATES: usize = 20;
        if target.dim() != self.target().dim() {
            let (own, other) = (self.target().dim(), target.dim());
            return Err(Error::Shape(format!(
                "a start in dimension {own} for a target in {other}"
            )));
        }
        target.set_parameterisation(&self.target().parameterisation())?;
        let mut probe = Probe::new(target, None)?;
        let (points, ln_ratios) = self.batch(&mut probe, CANDIDATES, Tails::Normal, rng)?;
        // The largest after adding Gumbel noise is a draw in proportion to the ratios.
        let noisy = ln_ratios.iter().map(|ratio| ratio - (-rng.random::<f64>().ln()).ln());
        let best = noisy.zip(points.outer_iter()).max_by(|a, b| a.0.total_cmp(&b.0));
        match best.filter(|(ratio, _)| ratio.is_finite()) {
            Some((_, point)) => Ok(point.to_vec()),
            None => target.starting_point(rng),
        }
    }

    fn pool(&self, count: usize, tails: Tails, rng: &mut ChainRng) -> Result<Pool> {
        let mut probe = self.probe.clone();
        let mut pool =
            Pool::new(probe.target.outputs(), count, self.converged && !self.is_too_narrow)?;
        let size = (BATCH_NUMBERS / probe.target.dim()).clamp(32, 1024);
        for first in (0..count).step_by(size) {
            let (points, ln_ratios) =
                self.batch(&mut probe, size.min(count - first), tails, rng)?;
            for (x, ln_ratio) in points.outer_iter().zip(ln_ratios) {
                let x = x.as_slice().expect("stored by rows");
                pool.push(|row| probe.target.constrain(x, row).map(|()| ln_ratio))?;
            }
        }
        Ok(pool)
    }

    /// Points, and the log of the target over the whole mixture at each.
    fn batch(
        &self,
        probe: &mut Probe<T>,
        count: usize,
        tails: Tails,
        rng: &mut ChainRng,
    ) -> Result<(Array2<f64>, Array1<f64>)> {
        let mut points = tails.scores(count, probe.target.dim(), rng);
        let ln_own = if let [(_, only)] = &self.parts[..] {
            let ln_own = only.ln_densities(points.view(), tails);
            let coloured = only.points(points.view());
            points.assign(&coloured);
            ln_own
        } else {
            let picks: Vec<usize> = (0..count).map(|_| self.pick(rng.random())).collect();
            for (k, (_, part)) in self.parts.iter().enumerate() {
                let rows: Vec<usize> = (0..count).filter(|&i| picks[i] == k).collect();
                let own = part.points(points.select(Axis(0), &rows).view());
                rows.iter().zip(own.outer_iter()).for_each(|(&i, x)| points.row_mut(i).assign(&x));
            }
            ln_mixture(&self.parts, points.view(), tails)
        };
        let ln_ratios = Array1::from(probe.ln_densities(points.view())?) - ln_own;
        Ok((points, ln_ratios))
    }

    /// The part in whose share `uniform` falls.
    fn pick(&self, mut uniform: f64) -> usize {
        let reached = self.parts.iter().position(|(share, _)| {
            uniform -= share;
            uniform < 0.0
        });
        reached.unwrap_or(0)
    }
}
