use super::*;

family! {
    /// The Weibull distribution, with survival function `exp(-(x / scale)^shape)`.
    Weibull(shape: Positive, scale: Positive): Formula<2, 3> = "Weibull"
}

impl Formula<2, 3> for Weibull {
    #[inline(always)]
    fn range<T: Real>([shape, _]: [T; 2]) -> Support<T> {
        Support::positive(shape)
    }

    #[inline(always)]
    fn terms<T: Real>([shape, scale]: [T; 2]) -> [T; 3] {
        [shape, scale, shape.ln() - scale.ln()]
    }

    #[inline(always)]
    fn join<T: Real>([shape, scale, constant]: [T; 3], x: T) -> T {
        let ln = (x / scale).ln();
        (shape - 1.0) * ln - (shape * ln).exp() + constant
    }

    fn ln_beyond<T: Real>([shape, scale]: [T; 2], x: T) -> Option<T> {
        Some(-(shape * (x / scale).ln()).exp())
    }

    fn cancels(&self) -> bool {
        self.shape > LARGE
    }

    fn careful(&self, x: f64) -> f64 {
        let ln = ln_ratio(x, self.scale);
        let power = if self.shape == 1.0 { 0.0 } else { (self.shape - 1.0) * ln };
        power - (self.shape * ln).exp() + ln_ratio(self.shape, self.scale)
    }
}

draws!(Weibull, |d, rng| d.scale * variates::exponential(rng).powf(d.shape.recip()));

impl Univariate for Weibull {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        hazard_tail(self.shape * ln_ratio(x, self.scale))
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        self.scale * (ln_hazard(tail) / self.shape).exp()
    }

    fn moments(&self) -> Moments {
        if self.shape > 5.0 {
            // Raw moments would cancel, where the distance from the scale does not.
            let excess = |x: f64| (-x / self.shape).exp_m1();
            let standard = Gumbel::unchecked(0.0, 1.0);
            let mean = standard.expectation(&excess);
            let central = [2, 3, 4].map(|k| standard.expectation(&|x| (excess(x) - mean).powi(k)));
            return Moments::from_central(self.scale * (1.0 + mean), self.scale, central);
        }
        let ln_raw = [1.0, 2.0, 3.0, 4.0].map(|k: f64| (k / self.shape).ln_factorial());
        let relative = std::array::from_fn(|k| (ln_raw[k] - (k + 1) as f64 * ln_raw[0]).exp());
        Moments::from_raw((self.scale.ln() + ln_raw[0]).exp(), relative)
    }

    fn mode(&self) -> f64 {
        self.scale * (1.0 - self.shape.recip()).max(0.0).powf(self.shape.recip())
    }

    fn entropy(&self) -> f64 {
        EULER_GAMMA * (1.0 - self.shape.recip()) + ln_ratio(self.scale, self.shape) + 1.0
    }
}

// Minus the logarithm of a Weibull variate is Gumbel.
divergence!(Weibull, |p, q| {
    let shift = ln_ratio(q.scale, p.scale);
    Gumbel::unchecked(shift, p.shape.recip())
        .kl_divergence(&Gumbel::unchecked(0.0, q.shape.recip()))
});
