//! Pareto smoothing of importance ratios (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).

use posterity_core::{Error, Result, check};

use crate::simd::{LANES, Lanes, map};
use crate::sums::ln_sum_exp;
use crate::{Real, vectorize};

/// The largest shape `k` at which smoothed weights are reliable.
pub const RELIABLE_K: f64 = 0.7;

const SHORTEST_TAIL: usize = 5;

/// Log ratios that differ by less than this are equal but for rounding.
const FLAT: f64 = 1e-9;

/// Replaces the largest of `ln_ratios` by quantiles of a generalised Pareto distribution fitted to
/// them, and returns its shape `k`. The ratios come back shifted, so that none is above zero.
///
/// `efficiency` is the effective sample size over the number of draws: 1 for independent draws.
/// `k` is `+inf` where there are too few distinct ratios to fit a tail, and `-inf` where the largest
/// fifth of them are equal, so that there is no tail.
pub fn smooth(ln_ratios: &mut [f64], efficiency: f64) -> Result<f64> {
    check::positive("the efficiency", efficiency)?;
    let count = ln_ratios.len() as f64;
    let length = (count / 5.0).min(3.0 * (count / efficiency).sqrt()).ceil() as usize;
    let mut tail = largest(ln_ratios, length + 1)?;
    let top = tail.last().map_or(f64::NEG_INFINITY, |&(value, _)| value);
    if top == f64::NEG_INFINITY {
        return Err(Error::Invalid("no importance ratio is above zero".into()));
    }
    ln_ratios.iter_mut().for_each(|ratio| *ratio -= top);
    let ln_cutoff = (tail[0].0 - top).max(f64::MIN_POSITIVE.ln());
    if length >= SHORTEST_TAIL && ln_cutoff > -FLAT {
        // Wider than `FLAT`, since rounding that spreads ratios a little further is no tail either.
        let ties = ln_ratios.iter().filter(|&&ratio| ratio > -1e3 * FLAT).count();
        return Ok(if 5 * ties >= ln_ratios.len() { f64::NEG_INFINITY } else { f64::INFINITY });
    }
    tail.retain(|&(value, _)| value - top > ln_cutoff);
    if tail.len() < SHORTEST_TAIL {
        return Ok(f64::INFINITY);
    }
    let cutoff = ln_cutoff.exp();
    let mut excesses: Vec<f64> =
        tail.iter().map(|&(value, _)| (value - top).exp() - cutoff).collect();
    let Some((k, scale)) = fit(&excesses) else { return Ok(f64::INFINITY) };

    let survival: Vec<f64> =
        (0..tail.len()).map(|i| 1.0 - (i as f64 + 0.5) / tail.len() as f64).collect();
    // Nearer zero the quantile's formula cancels, and its limit is as good.
    let power = if k.abs() < 1e-8 { 1e-8 } else { k };
    vectorize!(simd => map(simd, &survival, &mut excesses, #[inline(always)] |survival| {
        (((survival.ln() * -power).exp() - 1.0) * (scale / power) + cutoff).ln()
    }));
    for (&(_, index), smoothed) in tail.iter().zip(excesses) {
        ln_ratios[index] = smoothed.min(0.0);
    }
    Ok(k)
}

/// The effective sample size of log weights, which need not be normalised.
pub fn effective_size(ln_weights: &[f64]) -> f64 {
    let ln_squares: Vec<f64> = ln_weights.iter().map(|ln| 2.0 * ln).collect();
    (2.0 * ln_sum_exp(ln_weights) - ln_sum_exp(&ln_squares)).exp()
}

/// The `count` largest values in ascending order, with their positions.
fn largest(values: &[f64], count: usize) -> Result<Vec<(f64, usize)>> {
    let ascending = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0);
    let mut floor = likely_floor(values, count);
    loop {
        let mut kept = Vec::with_capacity(3 * count);
        for (block, chunk) in values.chunks(64).enumerate() {
            // A mask keeps the unpredictable branch out of the loop over all values.
            let below = (0..).zip(chunk).fold(0, |mask, (i, &x)| mask | u64::from(x < floor) << i);
            let mut others = !below & (u64::MAX >> (64 - chunk.len()));
            while others != 0 {
                let index = 64 * block + others.trailing_zeros() as usize;
                kept.push((values[index], index));
                others &= others - 1;
            }
        }
        if let Some(&(value, index)) = kept.iter().find(|(x, _)| x.is_nan() || *x == f64::INFINITY)
        {
            let name = format!("log ratio {}", index + 1);
            return Err(Error::out_of_range(name, value, "below infinity"));
        }
        if kept.len() < count.min(values.len()) {
            floor = f64::NEG_INFINITY;
            continue;
        }
        if let Some(surplus) = kept.len().checked_sub(count) {
            kept.select_nth_unstable_by(surplus, ascending);
            kept.drain(..surplus);
        }
        kept.sort_unstable_by(ascending);
        return Ok(kept);
    }
}

/// A value that about twice `count` of `values` exceed, judged from every 15th.
fn likely_floor(values: &[f64], count: usize) -> f64 {
    const STRIDE: usize = 15;
    let mut sample: Vec<f64> = values.iter().step_by(STRIDE).copied().collect();
    match sample.len().checked_sub(2 * count / STRIDE + 2) {
        Some(position) => *sample.select_nth_unstable_by(position, f64::total_cmp).1,
        None => f64::NEG_INFINITY,
    }
}

/// The shape and scale of a generalised Pareto distribution for ascending `excesses`, by Zhang and
/// Stephens' (2009) posterior mean over a grid. The shape is shrunk towards ½ by ten observations.
fn fit(excesses: &[f64]) -> Option<(f64, f64)> {
    let count = excesses.len() as f64;
    let shape_at = |theta: f64| {
        let (pairs, rest) = excesses.as_chunks::<{ 2 * LANES }>();
        let sum = vectorize!(simd => {
            let mut sum = Lanes::splat(simd, 0.0);
            for part in rest.chunks(LANES) {
                sum = sum + (Lanes::padded(simd, part, 0.0) * -theta).ln_1p();
            }
            // One logarithm serves two factors.
            for pair in pairs {
                let packs = pair.as_chunks().0;
                let (a, b) = (Lanes::new(simd, packs[0]) * -theta, Lanes::new(simd, packs[1]) * -theta);
                sum = sum + a.times_plus(b, a + b).ln_1p();
            }
            sum.sum()
        });
        sum / count
    };
    let points = 30 + count.sqrt() as usize;
    let (quartile, top) = (excesses[(excesses.len() + 2) / 4 - 1], excesses.last()?);
    let (grid, profile): (Vec<f64>, Vec<f64>) = (0..points)
        .map(|j| {
            let offset = 1.0 - (points as f64 / (j as f64 + 0.5)).sqrt();
            let theta = 1.0 / top + offset / (3.0 * quartile);
            let shape = shape_at(theta);
            (theta, count * ((-theta / shape).ln() - shape - 1.0))
        })
        .filter(|(_, profile)| profile.is_finite())
        .unzip();
    let total = ln_sum_exp(&profile);
    let theta: f64 = grid.iter().zip(&profile).map(|(theta, ln)| theta * (ln - total).exp()).sum();
    let shape = shape_at(theta);
    let scale = -shape / theta;
    (scale > 0.0 && scale.is_finite()).then_some(((count * shape + 5.0) / (count + 10.0), scale))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shape_of_pareto_quantiles_is_recovered() {
        for k in [0.2, 0.5, 1.0] {
            let mut ratios: Vec<f64> =
                (0..100_000).map(|i| -k * ((f64::from(i) + 0.5) / 1e5).ln()).collect();
            assert!((smooth(&mut ratios, 1.0).unwrap() - k).abs() < 0.01);
        }
    }

    #[test]
    fn ratios_without_a_tail_get_a_limit_or_an_error() {
        assert_eq!(smooth(&mut [3.0; 100], 1.0).unwrap(), f64::NEG_INFINITY);
        assert_eq!(smooth(&mut [0.0, 1.0, 2.0], 1.0).unwrap(), f64::INFINITY);
        assert!(smooth(&mut [], 1.0).is_err());
        assert!(smooth(&mut [f64::NEG_INFINITY; 50], 1.0).is_err());
        assert!(smooth(&mut [0.0, f64::NAN], 1.0).unwrap_err().to_string().contains("ratio 2"));
    }
}
