//! The two things that the sampler chooses as it goes: the next power, and the length of a move.

use posterity_math::simd::Buffer;

use crate::filter::total_mass;

/// The most steps between two kept particles that are chosen automatically.
const MOST_STEPS: usize = 100;

/// The rise in the power, up to `most`, at which the effective sample size of the finite
/// `ln_likelihoods` is this `share` of them; and the share that it leaves.
pub(super) fn next_rise(ln_likelihoods: &[f64], most: f64, share: f64) -> (f64, f64) {
    let mut ln_weights = Buffer::zeros(ln_likelihoods.len());
    ln_weights.packs_mut().as_flattened_mut().fill(f64::NEG_INFINITY);
    let mut share_at = |rise: f64| {
        ln_weights.iter_mut().zip(ln_likelihoods).for_each(|(to, from)| *to = rise * from);
        total_mass(&ln_weights).effective_size() / ln_likelihoods.len() as f64
    };
    let at_most = share_at(most);
    if at_most >= share {
        return (most, at_most);
    }
    // Under a weak prior the rise may have any order of magnitude, so its logarithm is sought.
    let (mut low, mut high) = (f64::MIN_POSITIVE.ln(), most.ln());
    for _ in 0..20 {
        let middle = low.midpoint(high);
        *(if share_at(middle.exp()) >= share { &mut low } else { &mut high }) = middle;
    }
    (low.exp(), share_at(low.exp()))
}

/// The steps between kept particles for the next stage, given the last one's squared distances
/// between near and far ones. Their ratio is about one less the autocorrelation, and since both lie
/// within a chain, modes that no chain crosses do not disturb it.
pub(super) fn next_steps(steps: usize, distances: &[[f64; 2]]) -> usize {
    const WANTED: f64 = 0.4;
    let slowest = distances.iter().map(|[near, far]| near / far).fold(1.0, f64::min);
    ((steps as f64 * WANTED / slowest).round() as usize).clamp(1, MOST_STEPS)
}
