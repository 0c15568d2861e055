//! The classic checks of chains, and cutting them down.

use ndarray::{ArrayView1, ArrayView2, Axis, Slice};
use posterity_core::{Draws, Error, Origin, Result, check};
use posterity_math::sums::{mean, variance};

use crate::Undefined;
use crate::halves::Halves;
use crate::variable::{SHORTEST_CHAIN, flatten};

/// Gelman and Rubin's (1992) R-hat of whole chains. It misses a drift that all chains share, which
/// [`rhat`](crate::rhat) does not.
pub fn rhat_classic(draws: ArrayView2<f64>) -> Result<f64, Undefined> {
    let (values, _) = flatten(draws)?;
    match draws.dim() {
        (1, _) => Err(Undefined::OneChain),
        (_, ..SHORTEST_CHAIN) => Err(Undefined::TooFewDraws { needed: SHORTEST_CHAIN }),
        (_, length) => {
            Halves::default().load(&values, length, |x| x).rhat().ok_or(Undefined::Constant)
        }
    }
}

/// The autocorrelations of one chain at lags 0 to `max_lag`, or as far as it reaches.
pub fn autocorrelation(chain: ArrayView1<f64>, max_lag: usize) -> Result<Vec<f64>, Undefined> {
    let (values, _) = flatten(chain.insert_axis(Axis(0)))?;
    let mut series = Halves::default();
    let at_zero = series.load(&values, values.len(), |x| x).autocovariance(0);
    if at_zero == 0.0 {
        return Err(Undefined::Constant);
    }
    Ok((0..=max_lag.min(values.len() - 1))
        .map(|lag| series.autocovariance(lag) / at_zero)
        .collect())
}

/// Geweke's (1992) z for one long chain: the mean of its first tenth less that of its last half,
/// over the standard error. It is standard normal if the chain was stationary from the start.
pub fn geweke(chain: ArrayView1<f64>) -> Result<f64, Undefined> {
    let (values, _) = flatten(chain.insert_axis(Axis(0)))?;
    let (early, late) = (&values[..values.len() / 10], &values[values.len() / 2..]);
    if early.len() < SHORTEST_CHAIN {
        return Err(Undefined::TooFewDraws { needed: 10 * SHORTEST_CHAIN });
    }
    let squared_error = |part: &[f64]| {
        let ess = Halves::default().load(part, part.len(), |x| x).ess();
        ess.map_or(0.0, |ess| variance(part) / ess)
    };
    let z = (mean(early) - mean(late)) / (squared_error(early) + squared_error(late)).sqrt();
    if z.is_nan() { Err(Undefined::Constant) } else { Ok(z) }
}

/// The share of steps at which a continuous variable moved, from draws that were not thinned.
pub fn acceptance_rate(draws: ArrayView2<f64>) -> Result<f64, Undefined> {
    let ((values, _), length) = (flatten(draws)?, draws.ncols());
    if length < 2 {
        return Err(Undefined::TooFewDraws { needed: 2 });
    }
    let moves =
        values.chunks(length).flat_map(|chain| chain.array_windows()).filter(|[a, b]| a != b);
    Ok(moves.count() as f64 / (values.len() - draws.nrows()) as f64)
}

/// Drops the first `burn_in` draws of each chain, and keeps one in `every` of the rest. A divergence
/// among the draws passed over is carried to the kept one before it, so that thinning hides none.
pub fn thin(draws: &Draws, burn_in: usize, every: usize) -> Result<Draws> {
    let length = draws.draws_per_chain();
    if burn_in >= length {
        return Err(Error::out_of_range(
            "the burn-in",
            burn_in as f64,
            format!("below the {length} draws of a chain"),
        ));
    }
    check::count("the thinning interval", every, 1..)?;
    let every = every.min(length);
    let kept = Slice::new(burn_in as isize, None, every as isize);
    let mut origin = draws.origin().clone();
    match &mut origin {
        Origin::MarkovChain { transitions: Some(all) } => {
            for mut chain in all.outer_iter_mut() {
                for step in burn_in..length {
                    chain[step - (step - burn_in) % every].divergent |= chain[step].divergent;
                }
            }
            all.slice_axis_inplace(Axis(1), kept);
        }
        Origin::Approximation { ln_ratios: all, .. }
        | Origin::Resampled { ln_ratios: all, .. }
        | Origin::Particles { ln_weights: all, .. } => {
            all.slice_axis_inplace(Axis(1), kept);
        }
        _ => {}
    }
    Draws::new(
        draws.columns().to_vec(),
        draws.values().slice_axis(Axis(1), kept).to_owned(),
        origin,
    )
}
