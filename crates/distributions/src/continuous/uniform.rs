use super::*;

family! {
    /// The uniform distribution from `lower` to `upper`, both included.
    Uniform(lower: Finite, upper: Finite): Formula<2, 1> = "uniform"
}

impl Formula<2, 1> for Uniform {
    #[inline(always)]
    fn range<T: Real>([lower, upper]: [T; 2]) -> Support<T> {
        Support::between(lower, upper)
    }

    #[inline(always)]
    fn terms<T: Real>([lower, upper]: [T; 2]) -> [T; 1] {
        [-(upper - lower).ln()]
    }

    #[inline(always)]
    fn join<T: Real>([level]: [T; 1], x: T) -> T {
        // In a model this gives one term for each value.
        x * 0.0 + level
    }

    fn check(&self) -> Result<()> {
        let name = || "`upper - lower` of the uniform distribution".into();
        crate::Domain::Positive.check(self.upper - self.lower, name).map(drop)
    }
}

draws!(Uniform, |d, rng| d.lower + (d.upper - d.lower) * variates::uniform(rng));

impl Uniform {
    fn width(&self) -> f64 {
        self.upper - self.lower
    }
}

impl Univariate for Uniform {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        let (below, above) = (x - self.lower, self.upper - x);
        Tail::new(Side::of(below - above), below.min(above) / self.width())
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        match tail.smaller() {
            Lower => self.lower + self.width() * tail.probability(Lower),
            Upper => self.upper - self.width() * tail.probability(Upper),
        }
    }

    fn moments(&self) -> Moments {
        Moments::from_central(self.mode(), self.width(), [1.0 / 12.0, 0.0, 1.0 / 80.0])
    }

    fn mode(&self) -> f64 {
        self.lower.midpoint(self.upper)
    }

    fn entropy(&self) -> f64 {
        self.width().ln()
    }
}

divergence!(Uniform, |p, q| {
    let covered = q.lower <= p.lower && p.upper <= q.upper;
    if covered { ln_ratio(q.width(), p.width()) } else { f64::INFINITY }
});
