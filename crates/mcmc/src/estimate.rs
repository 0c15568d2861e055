//! Monte Carlo estimates from independent draws.

use posterity_core::{ChainRng, Error, Result, check};
use posterity_math::pareto;

/// The log weights of importance sampling are all held, to judge their tail.
const MAX_WEIGHTED_DRAWS: usize = 100_000_000;

/// A mean, and how far off it may be.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The estimate.
    pub value: f64,
    /// Its standard error.
    pub standard_error: f64,
}

/// The mean of `draws` independent values, in constant memory.
pub fn monte_carlo(
    draws: usize,
    seed: u64,
    mut draw: impl FnMut(&mut ChainRng) -> f64,
) -> Result<Estimate> {
    check::count("the number of draws", draws, 2..)?;
    let (rng, mut mean, mut spread) = (&mut ChainRng::new(seed, 0), 0.0, Norm::default());
    for count in 1..=draws {
        let gap = finite("value", count, draw(rng))? - mean;
        mean += gap / count as f64;
        spread.add(gap, 1.0 - 1.0 / count as f64);
    }
    let draws = draws as f64;
    Ok(Estimate { value: mean, standard_error: spread.value() / (draws * (draws - 1.0)).sqrt() })
}

/// What [`importance_sampling`] finds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Importance {
    /// The mean of the values under the target, which need not be normalised.
    pub mean: Estimate,
    /// The log of the mean weight: of the target's normalising constant, if the proposal is
    /// normalised.
    pub ln_normaliser: Estimate,
    /// How many equally weighted draws the weights are worth.
    pub effective_draws: f64,
    /// The shape of the weights' tail. Above 0.5 the standard errors are too small.
    pub pareto_k: f64,
}

/// Self-normalised importance sampling, from 100 to 10⁸ draws. `draw` draws from the proposal, and
/// returns the log of target over proposal there, and the value to be averaged.
///
/// Uneven weights whose Pareto k is above 0.7 give no usable estimate, and are an error.
pub fn importance_sampling(
    draws: usize,
    seed: u64,
    mut draw: impl FnMut(&mut ChainRng) -> (f64, f64),
) -> Result<Importance> {
    check::count("the number of draws", draws, 100..=MAX_WEIGHTED_DRAWS)?;
    let (rng, mut ln_weights, mut values) = (&mut ChainRng::new(seed, 0), Vec::new(), Vec::new());
    for count in 1..=draws {
        // Outside the target's support the value may be anything.
        if let (ln_weight, value) = draw(rng)
            && ln_weight != f64::NEG_INFINITY
        {
            ln_weights.push(finite("log weight", count, ln_weight)?);
            values.push(finite("value", count, value)?);
        }
    }
    let largest = ln_weights.iter().copied().reduce(f64::max);
    let largest =
        largest.ok_or_else(|| Error::Numerical(format!("all {draws} weights are zero")))?;
    let weights: Vec<f64> =
        ln_weights.iter().map(|ln_weight| (ln_weight - largest).exp()).collect();
    let (total, squares) =
        weights.iter().fold((0.0, 0.0), |(sum, squares), w| (sum + w, squares + w * w));
    let (draws, effective_draws) = (draws as f64, total * total / squares);

    let pareto_k = pareto::smooth(&mut ln_weights, 1.0)?;
    // Weights that are nearly all alike can have no tail to speak of, whatever is fitted to it.
    if pareto_k > 0.7 && (effective_draws < 0.5 * weights.len() as f64 || effective_draws < 50.0) {
        return Err(Error::Numerical(format!(
            "the importance weights have a Pareto k of {pareto_k:.2} and are worth \
             {effective_draws:.0} draws; the proposal must be wider, or closer to the target"
        )));
    }
    let shares = || weights.iter().map(|weight| weight / total).zip(&values);
    let (mean, mut error) =
        (shares().map(|(share, value)| share * value).sum::<f64>(), Norm::default());
    shares().for_each(|(share, value)| error.add(share * (value - mean), 1.0));
    let relative_variance = (draws / effective_draws - 1.0).max(0.0) / (draws - 1.0);
    Ok(Importance {
        mean: Estimate { value: mean, standard_error: error.value() },
        ln_normaliser: Estimate {
            value: largest + (total / draws).ln(),
            standard_error: relative_variance.sqrt(),
        },
        effective_draws,
        pareto_k,
    })
}

fn finite(what: &str, draw: usize, value: f64) -> Result<f64> {
    if value.is_finite() {
        return Ok(value);
    }
    Err(Error::out_of_range(format!("the {what} of draw {draw}"), value, "finite"))
}

/// The root of a weighted sum of squares, which neither overflows nor underflows on the way.
#[derive(Default)]
struct Norm {
    scale: f64,
    squares: f64,
}

impl Norm {
    fn add(&mut self, term: f64, weight: f64) {
        if weight > 0.0 && term.abs() > self.scale {
            self.squares = self.squares * (self.scale / term).powi(2) + weight;
            self.scale = term.abs();
        } else if self.scale > 0.0 {
            self.squares += weight * (term / self.scale).powi(2);
        }
    }

    fn value(&self) -> f64 {
        self.scale * self.squares.sqrt()
    }
}
