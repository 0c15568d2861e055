use super::*;

family! {
    /// The gamma distribution, with density `rate^shape x^(shape - 1) exp(-rate x) / Γ(shape)`.
    Gamma(shape: Positive, rate: Positive): Formula<2, 5> =  "gamma"
}

impl Formula<2, 5> for Gamma {
    #[inline(always)]
    fn range<T: Real>([shape, _]: [T; 2]) -> Support<T> {
        Support::positive(shape)
    }

    #[inline(always)]
    fn terms<T: Real>([shape, rate]: [T; 2]) -> [T; 5] {
        let (per_unit, origin) = (shape.constant(1.0), shape.constant(0.0));
        [shape - 1.0, rate, shape * rate.ln() - shape.ln_gamma(), per_unit, origin]
    }

    #[inline(always)]
    fn join<T: Real>([power, rate, constant, per_unit, origin]: [T; 5], x: T) -> T {
        let x = x * per_unit;
        power * x.ln() - rate * (x - origin) + constant
    }

    fn cancels(&self) -> bool {
        self.shape > LARGE
    }

    /// In units of the mean and measured from it, the terms that cancel are only `√shape` in size.
    fn steadier_terms(&self) -> Option<[f64; 5]> {
        let (shape, per_unit) = (self.shape, self.rate / self.shape);
        let at_mean = self.rate.ln() - special::stirling_remainder(shape);
        (shape <= 1e6 && per_unit.is_normal()).then_some([
            shape - 1.0,
            shape,
            at_mean,
            per_unit,
            1.0,
        ])
    }

    fn careful(&self, x: f64) -> f64 {
        if self.rate * x < f64::MIN_POSITIVE {
            let [power, _, constant, ..] = Self::terms(self.parameters());
            return power.times_ln(x) + constant;
        }
        special::ln_poisson_mass(self.shape, self.rate * x) + (self.shape.ln() - x.ln())
    }
}

draws!(Gamma, |d, rng| variates::gamma(d.shape, rng) / d.rate);

impl Univariate for Gamma {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        special::incomplete_gamma(self.shape, self.rate * x)
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        // Wilson and Hilferty's cube root is nearly normal; near zero the CDF is a power.
        let ninth = (9.0 * self.shape).recip();
        let root = 1.0 - ninth + special::normal_quantile(tail) * ninth.sqrt();
        let near_zero = ((tail.ln(Lower) + self.shape.ln_factorial()) / self.shape).exp();
        inversion::search(self, tail, (self.shape * root.powi(3)).max(near_zero) / self.rate)
    }

    fn moments(&self) -> Moments {
        let mean = self.shape / self.rate;
        Moments::new(mean, mean / self.rate, 2.0 / self.shape.sqrt(), 6.0 / self.shape)
    }

    fn mode(&self) -> f64 {
        (self.shape - 1.0).max(0.0) / self.rate
    }

    fn entropy(&self) -> f64 {
        special::stirling_remainder(self.shape)
            + (self.shape - 1.0) * special::ln_minus_digamma(self.shape)
            - self.rate.ln()
    }
}

divergence!(Gamma, |p, q| {
    let of_shapes = (q.shape - p.shape) * special::ln_minus_digamma(p.shape)
        + (special::stirling_remainder(q.shape) - special::stirling_remainder(p.shape))
        + ln_ratio(p.shape, q.shape);
    (of_shapes + special::deviance(q.shape, p.shape * (q.rate / p.rate))).max(0.0)
});
