use super::*;

family! {
    /// The size of a normal variate with mean zero and sd `scale`.
    HalfNormal(scale: Positive): Formula<1, 2> = "half-normal"
}

impl Formula<1, 2> for HalfNormal {
    #[inline(always)]
    fn range<T: Real>([scale]: [T; 1]) -> Support<T> {
        Support::positive(scale)
    }

    #[inline(always)]
    fn terms<T: Real>([scale]: [T; 1]) -> [T; 2] {
        [scale, scale.ln() + (LN_SQRT_2PI - LN_2)]
    }

    #[inline(always)]
    fn join<T: Real>([scale, normaliser]: [T; 2], x: T) -> T {
        (x / scale).square() * -0.5 - normaliser
    }
}

draws!(HalfNormal, |d, rng| d.scale * variates::normal(rng).abs());

impl Univariate for HalfNormal {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        special::half_normal_tail(x / self.scale)
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        self.scale * special::half_normal_quantile(tail)
    }

    fn moments(&self) -> Moments {
        let mean = (2.0 / PI).sqrt();
        Moments::from_raw(self.scale, [mean, 1.0, 2.0 * mean, 3.0])
    }

    fn mode(&self) -> f64 {
        0.0
    }

    fn entropy(&self) -> f64 {
        Normal::unchecked(0.0, self.scale).entropy() - LN_2
    }
}

divergence!(HalfNormal, |p, q| 0.5 * exp_excess(2.0 * ln_ratio(p.scale, q.scale)));
