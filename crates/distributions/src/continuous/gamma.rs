use super::*;

family! {
    /// The gamma distribution, with density `rate^shape x^(shape - 1) exp(-rate x) / Γ(shape)`.
    Gamma(shape: Positive, rate: Positive): Formula<2, 3> = "gamma"
}

impl Formula<2, 3> for Gamma {
    #[inline(always)]
    fn range<T: Real>([shape, _]: [T; 2]) -> Support<T> {
        Support::positive(shape)
    }

    #[inline(always)]
    fn terms<T: Real>([shape, rate]: [T; 2]) -> [T; 3] {
        [shape - 1.0, rate, shape * rate.ln() - shape.ln_gamma()]
    }

    #[inline(always)]
    fn join<T: Real>([power, rate, constant]: [T; 3], x: T) -> T {
        power * x.ln() - rate * x + constant
    }

    fn cancels(&self) -> bool {
        self.shape > LARGE
    }

    fn careful(&self, x: f64) -> f64 {
        if self.rate * x < f64::MIN_POSITIVE {
            let [power, _, constant] = Self::terms(self.parameters());
            return power.times_ln(x) + constant;
        }
        special::ln_poisson_mass(self.shape, self.rate * x) + (self.shape.ln() - x.ln())
    }
}

draws!(Gamma, |d, rng| variates::gamma(d.shape, rng) / d.rate);
