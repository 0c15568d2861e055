//! A linear Gaussian model with every optional method, whose exact answers Kalman gives.

use ndarray::array;
use posterity_smc::{
    Guide, LinearGaussian, LookAhead, Noise, Real, StateDensity, StateSpace, ln_normal,
};

/// Starts at N(0, 1), moves to N(`decay` x, ¼), and is seen with noise N(0, 1).
#[derive(Clone, Copy, Debug)]
pub struct Autoregression {
    pub decay: f64,
}

pub const MODEL: Autoregression = Autoregression { decay: 0.9 };
pub const SERIES: [Option<f64>; 6] = [Some(0.5), Some(-0.3), None, Some(2.2), Some(0.8), Some(2.0)];

impl Autoregression {
    pub fn exact(self) -> LinearGaussian {
        let walk = LinearGaussian::local_level(0.0, 1.0, 0.5, 1.0);
        LinearGaussian { transition: array![[self.decay]], ..walk }
    }
}

impl StateSpace<1> for Autoregression {
    type Observation = f64;

    #[inline(always)]
    fn initial<T: Real>(&self, noise: &mut impl Noise<T>) -> [T; 1] {
        [noise.normal()]
    }

    #[inline(always)]
    fn transition<T: Real>(&self, _: usize, [x]: [T; 1], noise: &mut impl Noise<T>) -> [T; 1] {
        [x * self.decay + noise.normal() * 0.5]
    }

    #[inline(always)]
    fn ln_observation<T: Real>(&self, _: usize, [x]: [T; 1], y: &f64) -> T {
        ln_normal(x - *y, 1.0)
    }
}

impl StateDensity<1> for Autoregression {
    #[inline(always)]
    fn ln_initial<T: Real>(&self, [x]: [T; 1]) -> T {
        ln_normal(x, 1.0)
    }

    #[inline(always)]
    fn ln_transition<T: Real>(&self, _: usize, [before]: [T; 1], [x]: [T; 1]) -> T {
        ln_normal(x - before * self.decay, 0.5)
    }
}

impl Guide<1> for Autoregression {
    /// The law of the state given the one before and the observation.
    #[inline(always)]
    fn propose<T: Real>(
        &self,
        _: usize,
        previous: Option<[T; 1]>,
        y: &f64,
        noise: &mut impl Noise<T>,
    ) -> ([T; 1], T) {
        let z = noise.normal();
        let (mean, gain) = match previous {
            Some([x]) => (x * self.decay, 0.2),
            None => (z.constant(0.0), 0.5),
        };
        let error = z * f64::sqrt(gain);
        ([mean * (1.0 - gain) + error + gain * y], ln_normal(error, gain.sqrt()))
    }
}

impl LookAhead<1> for Autoregression {
    #[inline(always)]
    fn ln_look_ahead<T: Real>(&self, _: usize, [x]: [T; 1], y: &f64) -> T {
        ln_normal(x * self.decay - *y, 1.25f64.sqrt())
    }
}
