//! Targets with exact draws and known means. Each is an invertible map of independent coordinates
//! `u`, so the moments of `u` pin down those of the point.

use posterity_core::registry::AnyTarget;
use posterity_core::{
    ChainRng, Error, GaussianPrior, Gradient, LogDensity, Minibatch, Result, Split,
};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::marginal::Marginal;

const TAIL: f64 = 0.05;
/// So many evaluations of one copy mean that a loop in the sampler does not end.
const MOST_EVALUATIONS: u64 = 100_000_000;
/// The prior that each target is split into is this many times wider than the target.
const PRIOR_WIDTH: f64 = 1.5;

#[derive(Clone, Debug)]
pub(super) struct Known {
    marginal: Marginal,
    /// The correlation of each coordinate with the one before.
    correlation: f64,
    /// The other coordinates' log scale is this times the first coordinate.
    funnel: f64,
    location: Vec<f64>,
    scale: Vec<f64>,
    prior_mean: Vec<f64>,
    tails: (f64, f64),
    /// Added to the log density.
    pub offset: f64,
    pub evaluations: u64,
    u: Vec<f64>,
}

/// Every reference target, with its name.
pub(super) fn all() -> Vec<(&'static str, Known)> {
    let unit = |marginal, dim| Known::new(marginal, vec![0.0; dim], vec![1.0; dim]);
    let correlated = |correlation, known| Known { correlation, ..known };
    let far_apart = Known::new(Marginal::Normal, vec![-2e-3, 5.0, 3e4], vec![1e-4, 1.0, 1e4]);
    let spread = (0..24).map(|i| 1.1f64.powi(i - 12)).collect();
    let many = Known::new(Marginal::Normal, vec![1.0; 24], spread);
    vec![
        ("standard normal", unit(Marginal::Normal, 5)),
        ("correlated normal", correlated(0.95, unit(Marginal::Normal, 4))),
        ("badly scaled normal", correlated(-0.3, far_apart)),
        ("24-dimensional normal", correlated(0.7, many)),
        ("heavy-tailed target", correlated(0.5, unit(Marginal::HeavyTailed, 2))),
        ("bounded target", unit(Marginal::Bounded, 2)),
        ("skewed target", correlated(0.6, unit(Marginal::Skewed, 3))),
        ("funnel", Known { funnel: 1.0, ..unit(Marginal::Normal, 3) }),
    ]
}

/// The reference target inside `target`.
pub(super) fn inside(target: &mut AnyTarget) -> &mut Known {
    target.downcast_mut().expect("made by `Known::erase`")
}

pub(super) fn exact_draw(target: &mut AnyTarget, rng: &mut ChainRng) -> Result<Vec<f64>> {
    Ok(inside(target).draw(rng))
}

impl Known {
    fn new(marginal: Marginal, location: Vec<f64>, scale: Vec<f64>) -> Self {
        Self {
            marginal,
            correlation: 0.0,
            funnel: 0.0,
            prior_mean: location.iter().zip(&scale).map(|(at, scale)| at + 0.3 * scale).collect(),
            tails: (marginal.quantile(TAIL), marginal.quantile(1.0 - TAIL)),
            offset: 0.0,
            evaluations: 0,
            u: vec![0.0; scale.len()],
            location,
            scale,
        }
    }

    /// The target, offering everything that a sampler can need.
    pub fn erase(self) -> AnyTarget {
        AnyTarget::of(self).minibatch().gaussian_prior().build()
    }

    fn draw(&self, rng: &mut ChainRng) -> Vec<f64> {
        let mut v = self.marginal.draw(rng);
        let mut x = vec![self.location[0] + self.scale[0] * v; self.dim()];
        let width = self.innovation_scale(v);
        for (i, x) in x.iter_mut().enumerate().skip(1) {
            v = self.correlation * v + width * self.marginal.draw(rng);
            *x = self.location[i] + self.scale[i] * v;
        }
        x
    }

    fn innovation_scale(&self, first: f64) -> f64 {
        let neck = if self.funnel == 0.0 { 1.0 } else { (self.funnel * first).exp() };
        neck * (1.0 - self.correlation * self.correlation).sqrt()
    }

    /// Inverts [`draw`](Self::draw) into `u`, and returns the slope of each later `u` in its own
    /// standardised coordinate.
    #[inline]
    fn unmix(&mut self, x: &[f64]) -> f64 {
        let mut before = (x[0] - self.location[0]) / self.scale[0];
        let slope = self.innovation_scale(before).recip();
        self.u[0] = before;
        for (i, u) in self.u.iter_mut().enumerate().skip(1) {
            let v = (x[i] - self.location[i]) / self.scale[i];
            *u = (v - self.correlation * before) * slope;
            before = v;
        }
        slope
    }

    /// Counts an evaluation, and gives the part of the log density that is not the marginals'.
    #[inline]
    fn count_and_correct(&mut self) -> Result<f64> {
        self.evaluations += 1;
        if self.evaluations > MOST_EVALUATIONS {
            return Err(Error::Invalid(format!("no end after {MOST_EVALUATIONS} evaluations")));
        }
        Ok(self.offset - (self.dim() - 1) as f64 * self.funnel * self.u[0])
    }

    /// The name and exact mean of each function that [`observe`](Self::observe) writes.
    pub fn functions(&self) -> (Vec<String>, Vec<f64>) {
        let of = |i: usize| {
            [
                (format!("u{i}"), 0.0),
                (format!("u{i}²"), 1.0),
                (format!("u{i} u{}", i % self.dim() + 1), 0.0),
                (format!("u{i} in its lower tail"), TAIL),
                (format!("u{i} in its upper tail"), TAIL),
            ]
        };
        (1..=self.dim()).flat_map(of).chain([("all u²".into(), 1.0)]).unzip()
    }

    pub fn observe(&mut self, x: &[f64], values: &mut [f64]) {
        self.unmix(x);
        let (each, [all]) = values.as_chunks_mut() else { unreachable!("five each, and one") };
        let (mut next, mut squares) = (self.marginal.score(self.u[0]), 0.0);
        for (values, &u) in each.iter_mut().zip(&self.u).rev() {
            let score = self.marginal.score(u);
            let (low, high) = (f64::from(u < self.tails.0), f64::from(u > self.tails.1));
            *values = [score, score * score, score * next, low, high];
            (next, squares) = (score, squares + score * score);
        }
        *all = squares / self.dim() as f64;
    }
}

impl LogDensity for Known {
    fn dim(&self) -> usize {
        self.scale.len()
    }

    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        self.unmix(x);
        let marginals: f64 = self.u.iter().map(|&u| self.marginal.ln_density(u).0).sum();
        Ok(marginals + self.count_and_correct()?)
    }
}

impl Gradient for Known {
    fn ln_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let slope = self.unmix(x);
        let (mut sum, mut first) = self.marginal.ln_density(self.u[0]);
        let mut from_next = 0.0;
        for i in (1..self.dim()).rev() {
            let (term, derivative) = self.marginal.ln_density(self.u[i]);
            sum += term;
            first -= self.funnel * (derivative * self.u[i] + 1.0);
            gradient[i] = (derivative * slope + from_next) / self.scale[i];
            from_next = -self.correlation * derivative * slope;
        }
        gradient[0] = (first + from_next) / self.scale[0];
        Ok(sum + self.count_and_correct()?)
    }
}

/// Two batches, of which one overstates the log density as much as the other understates it.
impl Minibatch for Known {
    fn batches(&self) -> usize {
        2
    }

    fn batch_estimate(&mut self, batch: usize, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let (factor, ln_density) = ([0.8, 1.2][batch], self.ln_density_and_gradient(x, gradient)?);
        gradient.iter_mut().for_each(|slope| *slope *= factor);
        Ok(factor * ln_density)
    }
}

impl Split for Known {
    fn ln_prior(&mut self, x: &[f64]) -> Result<f64> {
        let (mut squares, mut volume) = (0.0, 1.0);
        for ((x, mean), scale) in x.iter().zip(&self.prior_mean).zip(&self.scale) {
            squares += ((x - mean) / (PRIOR_WIDTH * scale)).powi(2);
            volume *= PRIOR_WIDTH * scale * std::f64::consts::TAU.sqrt();
        }
        Ok(-0.5 * squares - f64::ln(volume))
    }

    fn ln_likelihood(&mut self, x: &[f64]) -> Result<f64> {
        Ok(self.ln_density(x)? - self.ln_prior(x)?)
    }

    fn draw_prior(&mut self, rng: &mut ChainRng, x: &mut [f64]) -> Result<()> {
        for ((x, mean), scale) in x.iter_mut().zip(&self.prior_mean).zip(&self.scale) {
            *x = mean + PRIOR_WIDTH * scale * rng.sample::<f64, _>(StandardNormal);
        }
        Ok(())
    }
}

impl GaussianPrior for Known {
    fn prior_mean(&self) -> &[f64] {
        &self.prior_mean
    }
}

#[cfg(test)]
mod tests {
    use posterity_core::check_gradient;

    use super::*;

    #[test]
    fn gradients_match_the_densities() {
        for (name, mut known) in all() {
            for seed in 0..20 {
                let x = known.draw(&mut ChainRng::new(seed, 0));
                check_gradient(&mut known, &x).unwrap_or_else(|error| panic!("{name}: {error}"));
            }
        }
    }
}
