use super::*;

family! {
    /// The Pareto distribution, with survival function `(minimum / x)^shape`.
    Pareto(minimum: Positive, shape: Positive): Formula<2, 3> = "Pareto"
}

impl Formula<2, 3> for Pareto {
    #[inline(always)]
    fn range<T: Real>([minimum, _]: [T; 2]) -> Support<T> {
        Support { lower: Some(minimum), ..Support::REAL }
    }

    #[inline(always)]
    fn terms<T: Real>([minimum, shape]: [T; 2]) -> [T; 3] {
        [minimum, shape + 1.0, shape.ln() - minimum.ln()]
    }

    #[inline(always)]
    fn join<T: Real>([minimum, power, peak]: [T; 3], x: T) -> T {
        peak - power * (x / minimum).ln()
    }

    fn cancels(&self) -> bool {
        self.shape > LARGE
    }

    fn careful(&self, x: f64) -> f64 {
        ln_ratio(self.shape, self.minimum) - (self.shape + 1.0) * ln_ratio(x, self.minimum)
    }
}

draws!(Pareto, |d, rng| d.minimum * (variates::exponential(rng) / d.shape).exp());

impl Univariate for Pareto {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        Tail::from_ln(Upper, -self.shape * ln_ratio(x, self.minimum))
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        self.minimum * (-tail.ln(Upper) / self.shape).exp()
    }

    fn moments(&self) -> Moments {
        let shape = self.shape;
        let excess = self.minimum / (shape - 1.0);
        let skewness = 2.0 * (1.0 + shape) / (shape - 3.0) * (1.0 - 2.0 / shape).sqrt();
        let kurtosis =
            6.0 * (shape * (shape + 1.0) - 6.0 - 2.0 / shape) / ((shape - 3.0) * (shape - 4.0));
        Moments::new(excess * shape, excess * excess * (shape / (shape - 2.0)), skewness, kurtosis)
            .below(shape, Some(f64::INFINITY))
    }

    fn mode(&self) -> f64 {
        self.minimum
    }

    fn entropy(&self) -> f64 {
        ln_ratio(self.minimum, self.shape) + self.shape.recip() + 1.0
    }
}

divergence!(Pareto, |p, q| {
    if p.minimum < q.minimum {
        return f64::INFINITY;
    }
    exp_excess(ln_ratio(q.shape, p.shape)) + q.shape * ln_ratio(p.minimum, q.minimum)
});
