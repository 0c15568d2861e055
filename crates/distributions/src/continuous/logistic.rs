use super::*;

family! {
    /// The logistic distribution, with CDF `1 / (1 + exp(-z))` at `z = (x - location) / scale`.
    Logistic(location: Finite, scale: Positive): Formula<2, 3> = "logistic"
}

impl Formula<2, 3> for Logistic {
    const AFFINE: Option<(usize, usize)> = Some((0, 1));

    #[inline(always)]
    fn range<T: Real>(_: [T; 2]) -> Support<T> {
        Support::REAL
    }

    #[inline(always)]
    fn terms<T: Real>([location, scale]: [T; 2]) -> [T; 3] {
        [location, scale, scale.ln()]
    }

    #[inline(always)]
    fn join<T: Real>([location, scale, ln_scale]: [T; 3], x: T) -> T {
        let z = (x - location) / scale;
        z - z.softplus() * 2.0 - ln_scale
    }

    fn ln_beyond<T: Real>([location, scale]: [T; 2], x: T) -> Option<T> {
        Some(-((x - location) / scale).softplus())
    }
}

draws!(Logistic, |d, rng| d.interior_quantile(Tail::new(Lower, variates::uniform(rng))));

impl Univariate for Logistic {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        let z = (x - self.location) / self.scale;
        Tail::from_ln(Side::of(z), -z.abs().softplus())
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        self.location + self.scale * (tail.ln(Lower) - tail.ln(Upper))
    }

    fn moments(&self) -> Moments {
        Moments::new(self.location, (PI * self.scale).square() / 3.0, 0.0, 1.2)
    }

    fn mode(&self) -> f64 {
        self.location
    }

    fn entropy(&self) -> f64 {
        self.scale.ln() + 2.0
    }
}
