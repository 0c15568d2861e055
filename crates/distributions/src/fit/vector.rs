use ndarray::{ArrayView2, Axis};
use posterity_math::special::{digamma, digamma_rise, ln_rising};

use super::counts::{best_concentration, tallied};
use super::*;
use crate::{
    Categorical, Dirichlet, DirichletMultinomial, Domain, Gamma, Multinomial, NormalGamma,
};

/// Refuses no rows, or an entry outside `domain`.
pub(super) fn check_rows(rows: ArrayView2<f64>, domain: Domain) -> Result<()> {
    for ((i, j), &x) in rows.indexed_iter() {
        domain.check(x, || format!("data[{},{}]", i + 1, j + 1))?;
    }
    if rows.is_empty() { Err(no_data()) } else { Ok(()) }
}

/// Refuses a row whose sum is not `expected`, within `tolerance`.
fn check_sums(rows: ArrayView2<f64>, expected: f64, tolerance: f64) -> Result<()> {
    let sums = rows.sum_axis(Axis(1));
    match sums.iter().position(|sum| (sum - expected).abs() > tolerance) {
        Some(i) => Err(Error::out_of_range(
            format!("the sum of row {}", i + 1),
            sums[i],
            expected.to_string(),
        )),
        None => Ok(()),
    }
}

/// The number of trials that every row of counts has.
fn common_trials(rows: ArrayView2<f64>) -> Result<f64> {
    check_rows(rows, Domain::Count)?;
    let trials = rows.row(0).sum();
    check_sums(rows, trials, 0.0).map(|()| trials)
}

impl Dirichlet {
    /// The maximum-likelihood fit to rows of positive shares.
    pub fn fit(rows: ArrayView2<f64>) -> Result<Self> {
        check_rows(rows, Domain::Positive)?;
        check_sums(rows, 1.0, 1e-8)?;
        let means = rows.mapv(f64::ln).sum_axis(Axis(0)) / rows.nrows() as f64;
        Self::with_mean_logs(&means.to_vec())
    }

    pub(super) fn with_mean_logs(mean_logs: &[f64]) -> Result<Self> {
        let spread = 1.0 - mean_logs.iter().map(|ln| ln.exp()).sum::<f64>();
        if spread < 1e-14 {
            return Err(no_maximum("the shares do not vary"));
        }
        let concentrations = |total: f64| {
            mean_logs.iter().map(move |ln| {
                let target = digamma(total) + ln;
                solve(|alpha| target - digamma(alpha), target.exp() + 0.5)
            })
        };
        let start = 0.5 * (mean_logs.len() - 1) as f64 / spread;
        let total = solve(|total| concentrations(total).sum::<f64>() - total, start);
        Self::new(concentrations(total).collect::<Vec<_>>())
    }

    /// The distribution of shares under which `rows` of counts, each multinomial with its own
    /// shares and number of trials, are most probable. Its total is at most `largest_total`.
    pub fn fit_counts(rows: ArrayView2<f64>, largest_total: f64) -> Result<Self> {
        check_rows(rows, Domain::Count)?;
        let pooled = rows.sum_axis(Axis(0));
        if let Some(k) = pooled.iter().position(|&count| count == 0.0) {
            return Err(no_maximum(&format!("category {} never occurs", k + 1)));
        }
        let columns: Vec<_> = rows.columns().into_iter().map(|all| tallied(all.to_vec())).collect();
        let trials = tallied(rows.sum_axis(Axis(1)).to_vec());
        if trials.iter().all(|&(count, _)| count <= 1.0) {
            return Err(no_maximum("rows of one trial cannot show how the shares vary"));
        }
        let sum = |counts: &[(f64, f64)], alpha: f64, term: fn(f64, f64) -> f64| -> f64 {
            counts.iter().map(|&(count, times)| times * term(alpha, count)).sum()
        };
        // The best split of a total, by the fixed point of Minka ("Estimating a Dirichlet
        // distribution", 2000), and the slope that its parts then share.
        let split = |total: f64| {
            let mut alphas = (&pooled * (total / pooled.sum())).to_vec();
            let mut slope = f64::NAN;
            for _ in 0..1000 {
                let pulls: Vec<f64> = alphas
                    .iter()
                    .zip(&columns)
                    .map(|(&a, counts)| sum(counts, a, digamma_rise))
                    .collect();
                slope = alphas.iter().zip(&pulls).map(|(alpha, pull)| alpha * pull).sum::<f64>()
                    / total;
                alphas.iter_mut().zip(&pulls).for_each(|(alpha, pull)| *alpha *= pull / slope);
                if pulls.iter().all(|pull| (pull / slope - 1.0).abs() < 1e-12) {
                    break;
                }
            }
            (alphas, slope)
        };
        let ln_likelihood = |total: f64| {
            let parts = split(total).0.into_iter().zip(&columns);
            parts.map(|(alpha, counts)| sum(counts, alpha, ln_rising)).sum::<f64>()
                - sum(&trials, total, ln_rising)
        };
        let slope = |total: f64| split(total).1 - sum(&trials, total, digamma_rise);
        Self::new(split(best_concentration(largest_total, ln_likelihood, slope)?).0)
    }
}

impl Multinomial {
    /// The maximum-likelihood fit to rows of counts, all with the same sum.
    pub fn fit(rows: ArrayView2<f64>) -> Result<Self> {
        let trials = common_trials(rows)?;
        Self::repeating(trials, Categorical::from_weights(&rows.sum_axis(Axis(0)).to_vec())?)
    }
}

impl DirichletMultinomial {
    /// The maximum-likelihood fit to rows of counts, all with the same sum.
    pub fn fit(rows: ArrayView2<f64>) -> Result<Self> {
        let trials = common_trials(rows)?;
        Self::new(trials, Dirichlet::fit_counts(rows, LIMIT * trials)?.concentrations())
    }
}

impl NormalGamma {
    /// The maximum-likelihood fit to means and their precisions.
    pub fn fit(means: &[f64], precisions: &[f64]) -> Result<Self> {
        posterity_core::check::length("`precisions`", precisions.len(), means.len())?;
        check_spread(means, Support::REAL)?;
        let [shape, rate] = Gamma::fit(precisions)?.parameters();
        let weighted = |term: &dyn Fn(f64) -> f64| -> f64 {
            means.iter().zip(precisions).map(|(&mean, precision)| precision * term(mean)).sum()
        };
        let location = means[0] + weighted(&|x| x - means[0]) / weighted(&|_| 1.0);
        let weight = means.len() as f64 / weighted(&|x| (x - location).powi(2));
        Self::new(location, weight, shape, rate)
    }
}
