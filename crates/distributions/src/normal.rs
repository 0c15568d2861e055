use posterity_core::Result;
use posterity_math::Real;
use posterity_math::special::LN_SQRT_2PI;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::{Domain, Family, Support};

/// The normal distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normal {
    mean: f64,
    sd: f64,
}

impl Family<2> for Normal {
    const NAME: &'static str = "normal";
    const PARAMETERS: [(&'static str, Domain); 2] =
        [("mean", Domain::Finite), ("sd", Domain::Positive)];
    const LOCATION_AND_SCALE: Option<(usize, usize)> = Some((0, 1));

    fn support<T: Real>(_: [T; 2]) -> Support<T> {
        Support { lower: None, upper: None, integer: false }
    }

    #[inline(always)]
    fn formula<T: Real>([mean, sd]: [T; 2], x: T) -> T {
        ((x - mean) / sd).square() * -0.5 - (sd.ln() + LN_SQRT_2PI)
    }

    fn from_parameters([mean, sd]: [f64; 2]) -> Result<Self> {
        Domain::Finite.check(mean, || "the mean of a normal".into())?;
        Domain::Positive.check(sd, || "the sd of a normal".into())?;
        Ok(Self { mean, sd })
    }

    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.mean + self.sd * rng.sample::<f64, _>(StandardNormal)
    }
}
