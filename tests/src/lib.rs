//! Helpers for the tests that cross crates.

use ndarray::ArrayView2;

/// Asserts that the mean of `values`, by chain and draw, is within four Monte Carlo standard errors
/// of `expected`. The error comes from the means of 25 batches a chain, so it does not rest on the
/// diagnostics crate. With four chains a correct sampler fails about once in 8,000 checks.
#[track_caller]
pub fn assert_mean(values: ArrayView2<f64>, expected: f64) {
    let batches = values.exact_chunks((1, values.ncols() / 25));
    let means: ndarray::Array1<f64> =
        batches.into_iter().filter_map(|batch| batch.mean()).collect();
    let (mean, error) =
        (means.sum() / means.len() as f64, means.std(1.0) / (means.len() as f64).sqrt());
    assert!((mean - expected).abs() <= 4.0 * error, "{mean} ± {error}, but expected {expected}");
}

/// The pages of the manual whose examples are compiled and run.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/adding-a-sampler.md")]
    mod adding_a_sampler {}
    #[doc = include_str!("../../docs/checkpoints.md")]
    mod checkpoints {}
    #[doc = include_str!("../../docs/choosing.md")]
    mod choosing {}
    #[doc = include_str!("../../docs/clustering.md")]
    mod clustering {}
    #[doc = include_str!("../../docs/features.md")]
    mod features {}
    #[doc = include_str!("../../docs/fitting.md")]
    mod fitting {}
    #[doc = include_str!("../../docs/gaussian-mixtures.md")]
    mod gaussian_mixtures {}
    #[doc = include_str!("../../docs/approximations.md")]
    mod approximations {}
    #[doc = include_str!("../../docs/gaussian-processes.md")]
    mod gaussian_processes {}
    #[doc = include_str!("../../docs/models.md")]
    mod models {}
    #[doc = include_str!("../../README.md")]
    mod readme {}
    #[doc = include_str!("../../docs/conjugate.md")]
    mod conjugate {}
    #[doc = include_str!("../../docs/distributions.md")]
    mod distributions {}
    #[doc = include_str!("../../docs/scale.md")]
    mod scale {}
    #[doc = include_str!("../../docs/samplers.md")]
    mod samplers {}
    #[doc = include_str!("../../docs/smc.md")]
    mod smc {}
    #[doc = include_str!("../../docs/diagnostics.md")]
    mod diagnostics {}
    #[doc = include_str!("../../docs/regression.md")]
    mod regression {}
    #[doc = include_str!("../../docs/validation.md")]
    mod validation {}
}
