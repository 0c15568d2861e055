use super::*;

family! {
    /// The exponential distribution, with density `rate exp(-rate x)`.
    Exponential(rate: Positive): Formula<1, 2> = "exponential"
}

impl Formula<1, 2> for Exponential {
    #[inline(always)]
    fn range<T: Real>([rate]: [T; 1]) -> Support<T> {
        Support::positive(rate)
    }

    #[inline(always)]
    fn terms<T: Real>([rate]: [T; 1]) -> [T; 2] {
        [rate, rate.ln()]
    }

    #[inline(always)]
    fn join<T: Real>([rate, ln_rate]: [T; 2], x: T) -> T {
        ln_rate - rate * x
    }

    fn ln_beyond<T: Real>([rate]: [T; 1], x: T) -> Option<T> {
        Some(-(rate * x))
    }
}

draws!(Exponential, |d, rng| variates::exponential(rng) / d.rate);

impl Univariate for Exponential {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        Tail::from_ln(Upper, -self.rate * x)
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        -tail.ln(Upper) / self.rate
    }

    fn moments(&self) -> Moments {
        Moments::from_central(self.rate.recip(), self.rate.recip(), [1.0, 2.0, 9.0])
    }

    fn mode(&self) -> f64 {
        0.0
    }

    fn entropy(&self) -> f64 {
        1.0 - self.rate.ln()
    }
}

divergence!(Exponential, |p, q| exp_excess(ln_ratio(q.rate, p.rate)));
