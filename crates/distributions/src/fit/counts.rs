use ndarray::Array2;
use posterity_math::roots::climb;
use posterity_math::special::{digamma_rise, ln_binomial_mass};
use posterity_math::sums::{mean, mean_of};

use super::*;
use crate::{
    BetaBinomial, Binomial, BinomialLogit, Categorical, Dirichlet, Domain, Gamma, NegativeBinomial,
    Poisson, checks,
};

fit!(Bernoulli, |data| Self::new(Binomial::fit(1.0, data)?.probability()));
fit!(BernoulliLogit, |data| Self::new(BinomialLogit::fit(1.0, data)?.logit()));

/// The mean number of successes.
fn mean_successes(trials: f64, data: &[f64]) -> Result<f64> {
    Domain::Count.check(trials, || "`trials`".into())?;
    Domain::Positive.check(trials, || "`trials`".into())?;
    check(data, Support::between(0.0, trials).whole())?;
    Ok(mean_of(data, |x| x))
}

impl Binomial {
    /// The maximum-likelihood fit to counts of successes, each in this many trials.
    pub fn fit(trials: f64, data: &[f64]) -> Result<Self> {
        Self::new(trials, mean_successes(trials, data)? / trials)
    }
}

impl BinomialLogit {
    /// The maximum-likelihood fit to counts of successes, each in this many trials.
    pub fn fit(trials: f64, data: &[f64]) -> Result<Self> {
        let logit = (mean_successes(trials, data)? / mean_of(data, |x| trials - x)).ln();
        Self::new(trials, logit).map_err(|_| no_maximum("every trial has the same outcome"))
    }
}

impl BetaBinomial {
    /// The maximum-likelihood fit to counts of successes, each in this many trials.
    pub fn fit(trials: f64, data: &[f64]) -> Result<Self> {
        mean_successes(trials, data)?;
        let rows = Array2::from_shape_fn((data.len(), 2), |(i, k)| [data[i], trials - data[i]][k]);
        let shares = Dirichlet::fit_counts(rows.view(), LIMIT * trials)?;
        Self::new(trials, shares.concentrations()[0], shares.concentrations()[1])
    }
}

impl Categorical {
    /// The maximum-likelihood fit to categories that are numbered from zero.
    pub fn fit(categories: usize, data: &[f64]) -> Result<Self> {
        check(data, Support::between(0.0, categories as f64 - 1.0).whole())?;
        let mut counts = vec![0.0; categories];
        data.iter().for_each(|&x| counts[x as usize] += 1.0);
        Self::from_weights(&counts)
    }
}

fit!(Poisson, |data| {
    check(data, COUNTS)?;
    Self::new(mean_of(data, |x| x))
});

fit!(PoissonLog, |data| {
    continuous::check_not_all_zero(data)?;
    Self::new(Poisson::fit(data)?.rate().ln())
});

fit!(Geometric, |data| Self::new((1.0 + Poisson::fit(data)?.rate()).recip()));

fit!(NegativeBinomial, |data| {
    let mean = Poisson::fit(data)?.rate();
    let rates = Gamma::fit_counts(data, &vec![1.0; data.len()], LIMIT * mean.max(1.0))?;
    Self::new(mean, rates.shape())
});

fit!(NegativeBinomialLog, |data| {
    let plain = NegativeBinomial::fit(data)?;
    Self::new(plain.mean().ln(), plain.size())
});

/// The best concentration up to `most`, given the log likelihood and its slope at each. Groups of
/// unequal size can give it several peaks, so the climb starts from the best of a coarse scan.
pub(super) fn best_concentration(
    most: f64,
    ln_likelihood: impl Fn(f64) -> f64,
    slope: impl Fn(f64) -> f64,
) -> Result<f64> {
    const LEAST: f64 = 1e-9;
    Domain::Positive.check(most, || "the largest concentration".into())?;
    let scan =
        std::iter::successors(Some(most), |last| Some(last / 8.0).filter(|&next| next > 0.01));
    let best = scan.map(|at| (ln_likelihood(at), at)).max_by(|a, b| a.0.total_cmp(&b.0));
    Some(climb(slope, best.map_or(most, |best| best.1), LEAST, most))
        .filter(|&concentration| concentration > LEAST)
        .ok_or_else(|| no_maximum("in each group every count falls in one category"))
}

/// The distinct rows, each with how often it occurs.
pub(super) fn tallied<R: PartialOrd>(mut rows: Vec<R>) -> Vec<(R, f64)> {
    rows.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    let mut tally: Vec<(R, f64)> = Vec::new();
    for row in rows {
        match tally.last_mut() {
            Some((last, times)) if *last == row => *times += 1.0,
            _ => tally.push((row, 1.0)),
        }
    }
    tally
}

impl Gamma {
    /// The distribution of rates under which `counts`, each Poisson with its own rate times its
    /// exposure, are most probable. Its shape is at most `largest_shape`.
    pub fn fit_counts(counts: &[f64], exposures: &[f64], largest_shape: f64) -> Result<Self> {
        checks::each(counts, Domain::Count, "counts")?;
        posterity_core::check::length("`exposures`", exposures.len(), counts.len())?;
        checks::each(exposures, Domain::Positive, "exposures")?;
        continuous::check_not_all_zero(counts)?;
        let pooled = mean(counts) / mean(exposures);
        let groups = tallied(counts.iter().copied().zip(exposures.iter().copied()).collect());
        let sum = |mean: f64, term: &dyn Fn(f64, f64) -> f64| -> f64 {
            groups.iter().map(|&((count, exposure), n)| n * term(count, mean * exposure)).sum()
        };
        let best_mean = |shape: f64| {
            solve(
                |mean| sum(mean, &|count, expected| (count - expected) / (shape + expected)),
                pooled,
            )
        };
        let ln_likelihood = |shape: f64| {
            sum(best_mean(shape), &|count, expected| {
                let (p, q) = (shape / (shape + expected), expected / (shape + expected));
                ln_binomial_mass(shape, count, p, q) - (count / shape).ln_1p()
            })
        };
        let slope = |shape: f64| {
            sum(best_mean(shape), &|count, expected| {
                digamma_rise(shape, count) - (expected / shape).ln_1p()
            })
        };
        let shape = best_concentration(largest_shape, ln_likelihood, slope)?;
        Self::new(shape, shape / best_mean(shape))
    }
}
