//! Learning the scale of each coordinate on the way uphill, so that no unit is assumed.

use posterity_core::Result;

/// Gilbert and Lemaréchal's update of `variances`, the diagonal of an inverse Hessian, by a `step`
/// and the `fall` in the gradient over it. Their inner product must be positive.
pub(super) fn learn(variances: &mut [f64], step: &[f64], fall: &[f64]) {
    let (mut curvature, mut overall, mut length) = (0.0, 0.0, 0.0);
    for ((variance, step), fall) in variances.iter().zip(step).zip(fall) {
        curvature += step * fall;
        overall += fall * variance * fall;
        length += step / variance * step;
    }
    overall /= curvature;
    for ((variance, step), fall) in variances.iter_mut().zip(step).zip(fall) {
        let kept = (1.0 - step * step / (*variance * length)).max(0.0);
        let updated = (overall * kept / *variance + fall * fall / curvature).recip();
        if updated.is_normal() {
            *variance = updated;
        }
    }
}

/// A coordinate in a far larger unit than the others never moves, so [`learn`] cannot see its
/// scale. This sends each coordinate further and further uphill from `x` until its slope turns,
/// and returns whether that changed any of `variances`.
pub(super) fn widen(
    mut function: impl FnMut(&[f64], &mut [f64]) -> Result<f64>,
    x: &[f64],
    gradient: &[f64],
    variances: &mut [f64],
) -> Result<bool> {
    const GROWTH: f64 = 8.0;
    const MOST_TRIALS: usize = 60;
    let before = variances.to_vec();
    let mut steps: Vec<f64> = before
        .iter()
        .zip(gradient)
        .map(|(variance, slope)| variance.sqrt().copysign(*slope))
        .collect();
    let (mut trial, mut slopes) = (x.to_vec(), gradient.to_vec());
    for _ in 0..MOST_TRIALS {
        (0..x.len()).for_each(|i| trial[i] = x[i] + steps[i]);
        let value = function(&trial, &mut slopes)?;
        if !(value.is_finite() && slopes.iter().all(|slope| slope.is_finite())) {
            break;
        }
        let bend = |i: usize, step: f64| (step * (gradient[i] - slopes[i])).abs();
        let most_bend = (0..x.len()).map(|i| bend(i, steps[i])).fold(0.0, f64::max);
        for (i, step) in steps.iter_mut().enumerate() {
            let variance = *step / gradient[i];
            if *step * slopes[i] > 0.0 && variance.is_normal() {
                if step.abs() > GROWTH * before[i].sqrt() {
                    variances[i] = variance;
                }
                *step *= GROWTH;
            } else if *step * slopes[i] >= 0.0 || bend(i, *step) >= 1e-3 * most_bend {
                // Otherwise another coordinate turned this one's slope, and it tries again.
                *step = 0.0;
            }
        }
        if steps.iter().all(|&step| step == 0.0) {
            break;
        }
    }
    Ok(before != variances)
}
