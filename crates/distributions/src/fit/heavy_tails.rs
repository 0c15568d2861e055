//! Student's t and its relatives: reweighting for the location and scale (Kent, Tyler and Vardi's
//! faster form of EM), inside a search over the degrees of freedom.

use posterity_math::Real;
use posterity_math::roots::climb;
use posterity_math::special::digamma_rise;
use posterity_math::sums::{mean_of, median};

use super::*;

pub(super) const MOST_PASSES: usize = 10_000;

pub(super) fn collapsed() -> Error {
    no_maximum("the scale shrinks to nothing around too few distinct values")
}

/// The best degrees of freedom, given the squared distances of the data from the best fit at each.
pub(super) fn best_degrees(
    dim: usize,
    mut squared_distances: impl FnMut(f64) -> Result<Vec<f64>>,
) -> Result<f64> {
    const FEWEST: f64 = 0.01;
    let dim = dim as f64;
    let slope = |degrees: f64| {
        let term = |square: f64| (square - dim) / (degrees + square) - (square / degrees).ln_1p();
        let of_data = squared_distances(degrees).map_or(f64::NAN, |all| mean_of(&all, term));
        digamma_rise(0.5 * degrees, 0.5 * dim) + of_data
    };
    Some(climb(slope, 10.0, FEWEST, LIMIT))
        .filter(|&degrees| degrees > FEWEST)
        .ok_or_else(collapsed)
}

/// Data about their median in a robust unit, with the current fit in the same terms.
struct Reweighting {
    values: Vec<f64>,
    origin: f64,
    unit: f64,
    has_location: bool,
    location: f64,
    scale: f64,
}

impl Reweighting {
    fn new(data: &[f64], has_location: bool) -> Result<Self> {
        let origin = if has_location {
            check_spread(data, Support::REAL)?;
            median(data.to_vec())
        } else {
            continuous::check_not_all_zero(data)?;
            0.0
        };
        let gaps: Vec<f64> = data.iter().map(|x| (x - origin).abs()).filter(|&x| x > 0.0).collect();
        let unit = median(gaps);
        let values = data.iter().map(|x| (x - origin) / unit).collect();
        Ok(Self { values, origin, unit, has_location, location: 0.0, scale: 1.0 })
    }

    /// The best location and scale at these degrees of freedom.
    fn settle(&mut self, degrees: f64) -> Result<(f64, f64)> {
        for _ in 0..MOST_PASSES {
            let [mut total, mut first, mut second] = [0.0; 3];
            for &x in &self.values {
                let z = ((x - self.location) / self.scale).clamp(-1e150, 1e150);
                let weight = (degrees + z * z).recip();
                (total, first, second) =
                    (total + weight, first + weight * z, second + weight * z * z);
            }
            let shift = if self.has_location { first / total } else { 0.0 };
            let stretch = (second / total - shift * shift).sqrt();
            self.location += self.scale * shift;
            self.scale *= stretch;
            if self.scale < 1e-100 || self.scale.is_nan() {
                break;
            }
            if shift.abs() + (stretch - 1.0).abs() < 1e-12 {
                return Ok((self.origin + self.unit * self.location, self.unit * self.scale));
            }
        }
        Err(collapsed())
    }

    fn with_degrees(mut self) -> Result<(f64, (f64, f64))> {
        let degrees = best_degrees(1, |degrees| {
            self.settle(degrees)?;
            let square = |x: &f64| ((x - self.location) / self.scale).square().min(1e300);
            Ok(self.values.iter().map(square).collect())
        })?;
        Ok((degrees, self.settle(degrees)?))
    }
}

fit!(StudentT, |data| {
    let (degrees, (location, scale)) = Reweighting::new(data, true)?.with_degrees()?;
    Self::new(degrees, location, scale)
});

fit!(HalfStudentT, |data| {
    let (degrees, (_, scale)) = Reweighting::new(data, false)?.with_degrees()?;
    Self::new(degrees, scale)
});

fit!(Cauchy, |data| {
    let (location, scale) = Reweighting::new(data, true)?.settle(1.0)?;
    Self::new(location, scale)
});

fit!(HalfCauchy, |data| Self::new(Reweighting::new(data, false)?.settle(1.0)?.1));
