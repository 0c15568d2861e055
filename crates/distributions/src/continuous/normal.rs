use super::*;

family! {
    /// The normal distribution, with density `exp(-z² / 2) / (sd √(2π))` at `z = (x - mean) / sd`.
    Normal(mean: Finite, sd: Positive): Formula<2, 3> = "normal"
}

impl Formula<2, 3> for Normal {
    const AFFINE: Option<(usize, usize)> = Some((0, 1));

    #[inline(always)]
    fn range<T: Real>(_: [T; 2]) -> Support<T> {
        Support::REAL
    }

    #[inline(always)]
    fn terms<T: Real>([mean, sd]: [T; 2]) -> [T; 3] {
        [mean, sd, sd.ln() + LN_SQRT_2PI]
    }

    #[inline(always)]
    fn join<T: Real>([mean, sd, normaliser]: [T; 3], x: T) -> T {
        ((x - mean) / sd).square() * -0.5 - normaliser
    }

    fn ln_beyond<T: Real>([mean, sd]: [T; 2], x: T) -> Option<T> {
        Some(((x - mean) / sd).apply(&special::LN_NORMAL_SURVIVAL))
    }
}

draws!(Normal, |d, rng| d.mean + d.sd * variates::normal(rng));

impl Univariate for Normal {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        special::normal_tail((x - self.mean) / self.sd)
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        self.mean + self.sd * special::normal_quantile(tail)
    }

    fn moments(&self) -> Moments {
        Moments::from_central(self.mean, self.sd, [1.0, 0.0, 3.0])
    }

    fn mode(&self) -> f64 {
        self.mean
    }

    fn entropy(&self) -> f64 {
        self.sd.ln() + LN_SQRT_2PI + 0.5
    }
}

divergence!(Normal, |p, q| {
    0.5 * (exp_excess(2.0 * ln_ratio(p.sd, q.sd)) + ((p.mean - q.mean) / q.sd).square())
});
