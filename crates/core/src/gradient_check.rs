use crate::{Error, Gradient, Result};

/// Checks a target's gradient at `x` against central differences, and names the first coordinate
/// that disagrees.
///
/// The unit of each coordinate is unknown, so steps from 10³ down to 10⁻¹² are tried. The step at
/// which the differences are most certain is the one compared, to six digits or their own error.
pub fn check_gradient<T: Gradient + ?Sized>(target: &mut T, x: &[f64]) -> Result<()> {
    let mut gradient = vec![0.0; target.dim()];
    let value = target.ln_density_and_gradient(x, &mut gradient)?;
    if !value.is_finite() {
        return Err(Error::out_of_range(
            "the log density",
            value,
            "finite where the gradient is checked",
        ));
    }
    let mut shifted = x.to_vec();
    for (i, &claimed) in gradient.iter().enumerate() {
        let (mut best, mut best_error) = (f64::NAN, f64::INFINITY);
        let mut previous = f64::NAN;
        for exponent in (-12..=3).rev() {
            let step = 10f64.powi(exponent);
            let (above, below) = (x[i] + step, x[i] - step);
            shifted[i] = above;
            let high = target.ln_density(&shifted)?;
            shifted[i] = below;
            let low = target.ln_density(&shifted)?;
            let slope = (high - low) / (above - below);
            // The last step was ten times wider, so its truncation error was a hundred times this one's.
            let rounding = 16.0 * f64::EPSILON * high.abs().max(low.abs()).max(1.0) / step;
            let bend = (high + low - 2.0 * value).abs();
            let error = (slope - previous).abs() / 10.0 + rounding;
            if bend < 1e-6 * value.abs().max(1.0) && error < best_error {
                (best, best_error) = (slope, error);
            }
            previous = slope;
        }
        shifted[i] = x[i];
        let agrees = (claimed - best).abs() <= 1e-6 * best.abs() + 10.0 * best_error;
        if !agrees {
            let expected = format!("about {best:?}, by finite differences");
            return Err(Error::out_of_range(format!("gradient[{}]", i + 1), claimed, expected));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Density;

    #[test]
    fn a_small_error_is_found_in_any_unit() {
        for sd in [1e-6, 1.0, 1e6] {
            let check = |factor: f64| {
                let mut target = Density::with_gradient(2, |x, gradient| {
                    gradient[0] = -x[0];
                    gradient[1] = -factor * (x[1] / sd).sinh() / sd;
                    -0.5 * x[0] * x[0] - (x[1] / sd).cosh()
                });
                check_gradient(&mut target, &[0.0, 0.7 * sd])
            };
            check(1.0).unwrap();
            assert!(check(1.0001).unwrap_err().to_string().starts_with("gradient[2] is"));
        }
    }
}
