//! Automatic differentiation variational inference on fixed draws (after Giordano, Ingram and
//! Broderick, 2024).

pub(crate) mod elbo;
mod stochastic;

use posterity_core::{ChainRng, DEFAULT_SEED, Error, Gradient, Result, check};
use posterity_math::lbfgs::{Lbfgs, Stop};

use self::elbo::{Family, matched_scores};
use crate::Approximation;
use crate::mode::{DEFAULT_RESTARTS, HESSIAN_IS_CHEAP, inspect};
use crate::narrowness::is_too_narrow;
use crate::normal::{Normal, standard_scores};
use crate::pathfinder::{self, Path};
use crate::probe::Probe;

/// Up to this many parameters, the default is full rank.
const FULL_RANK_BY_DEFAULT: usize = 50;
const MOST_FOR_FULL_RANK: usize = 1000;
const LEAST_PAIRS: usize = 16;
/// The draws are not doubled past this many numbers, which is 256 MiB.
const MOST_NUMBERS: usize = 1 << 25;

/// The normal distribution on the unconstrained coordinates of `target` that has the highest ELBO.
///
/// There is no step size. L-BFGS maximises the ELBO on a fixed set of draws, and then on fresh sets
/// twice as large, until one of them finds next to nothing to gain over the last.
pub fn advi<T: Gradient + Clone>(target: &T) -> Advi<'_, T> {
    Advi {
        target,
        seed: DEFAULT_SEED,
        restarts: DEFAULT_RESTARTS,
        is_full_rank: target.dim() <= FULL_RANK_BY_DEFAULT,
        tolerance: 0.02,
        most_draws: 16_384,
    }
}

/// The settings of [`advi`].
#[derive(Debug)]
#[must_use]
pub struct Advi<'a, T> {
    target: &'a T,
    seed: u64,
    restarts: usize,
    is_full_rank: bool,
    tolerance: f64,
    most_draws: usize,
}

impl<T: Gradient + Clone> Advi<'_, T> {
    /// The seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Independent coordinates, which understates the spread of correlated ones. This is the
    /// default for more than 50 parameters.
    pub fn mean_field(self) -> Self {
        Self { is_full_rank: false, ..self }
    }

    /// Any covariance. This is the default for up to 50 parameters, and possible for up to 1,000.
    pub fn full_rank(self) -> Self {
        Self { is_full_rank: true, ..self }
    }

    /// The number of Pathfinder's paths, of which the best is the start; 4 by default.
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// The most ELBO for each parameter that fresh draws may find to gain. The default, 0.02,
    /// leaves a Monte Carlo error of less than about a tenth of a standard deviation.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The draws are not doubled past this many, 16,384 by default; the fit is then unconverged.
    pub fn max_draws(self, most_draws: usize) -> Self {
        Self { most_draws, ..self }
    }

    /// Fits it.
    pub fn run(self) -> Result<Approximation<T>> {
        let (mut probe, mut rng) = self.begin()?;
        let path = pathfinder::explore(&mut probe, self.restarts, None, &mut rng)?.swap_remove(0);
        let base = self.first_guess(&mut probe, path, &mut rng)?;
        let fitted = self.refine(base, &mut |_, x, to| probe.slope(x, to), &mut rng)?;
        fitted.finish(probe, rng, |probe| probe)
    }

    fn begin(&self) -> Result<(Probe<T>, ChainRng)> {
        check::positive("the tolerance", self.tolerance)?;
        check::count("the most draws", self.most_draws, 1..=1 << 30)?;
        if self.is_full_rank && self.target.dim() > MOST_FOR_FULL_RANK {
            let expected = format!("at most {MOST_FOR_FULL_RANK} for full rank");
            return Err(Error::out_of_range(
                "the number of parameters",
                self.target.dim() as f64,
                expected,
            ));
        }
        Ok((Probe::new(self.target, None)?, ChainRng::new(self.seed, 0)))
    }

    /// The better of Pathfinder's normal distribution and Laplace's.
    fn first_guess(
        &self,
        probe: &mut Probe<impl Gradient + Clone>,
        path: Path,
        rng: &mut ChainRng,
    ) -> Result<Normal> {
        let Path { normal, top, .. } = path;
        if (self.is_full_rank || normal.dim() <= HESSIAN_IS_CHEAP)
            && let Some(laplace) = inspect(probe, &top)?
        {
            let scores = standard_scores(LEAST_PAIRS, normal.dim(), rng);
            let mut elbo = |normal| pathfinder::elbo(probe, normal, scores.view());
            if elbo(&laplace)? > elbo(&normal)? - 1.0 {
                return Ok(laplace);
            }
        }
        Ok(normal)
    }

    fn refine(
        &self,
        base: Normal,
        ln_density: &mut impl FnMut(usize, &[f64], &mut [f64]) -> Result<f64>,
        rng: &mut ChainRng,
    ) -> Result<Fitted> {
        const BLOCK: usize = 64;
        let (dim, is_full_rank) = (base.dim(), self.is_full_rank);
        let block = if is_full_rank { dim } else { dim.min(BLOCK) };
        let mut pairs = LEAST_PAIRS.max(if is_full_rank { 2 * dim } else { block.min(BLOCK / 2) });
        let enough = self.tolerance * dim as f64;
        let lbfgs = Lbfgs { tolerance: 0.02 * enough, max_steps: 500, memory: 20, is_scaled: true };
        let mut family = Family { base, is_full_rank };
        let mut parameters = vec![0.0; family.parameter_count()];
        for round in 0.. {
            let scores = matched_scores(pairs, dim, block, rng);
            let (top, gain) =
                family.maximise(&lbfgs, ln_density, scores.view(), &mut parameters)?;
            let (normal, converged) =
                (family.member(&top.x), top.stop == Stop::Converged && round > 0 && gain <= enough);
            pairs *= 2;
            if converged || 2 * pairs > self.most_draws || round > 0 && pairs * dim > MOST_NUMBERS {
                return Ok(Fitted { normal, elbo: top.value, converged });
            }
            if is_full_rank {
                family.base = normal;
                parameters.fill(0.0);
            } else {
                parameters = top.x;
            }
        }
        unreachable!("the draws reach their limit")
    }
}

struct Fitted {
    normal: Normal,
    elbo: f64,
    converged: bool,
}

impl Fitted {
    /// Tests its width against `probe`, and makes it an approximation of what `unwrap` makes of that.
    fn finish<P: Gradient + Clone, T>(
        self,
        mut probe: Probe<P>,
        mut rng: ChainRng,
        unwrap: impl FnOnce(Probe<P>) -> Probe<T>,
    ) -> Result<Approximation<T>> {
        let Self { normal, elbo, converged } = self;
        let parts = vec![(1.0, normal)];
        let is_too_narrow = is_too_narrow(&mut probe, &parts, &mut rng)?;
        Ok(Approximation {
            probe: unwrap(probe),
            parts,
            ln_evidence: elbo,
            converged,
            is_too_narrow,
            rng,
        })
    }
}
