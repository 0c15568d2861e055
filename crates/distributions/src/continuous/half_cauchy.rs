use super::*;

family! {
    /// The size of a Cauchy variate with location zero.
    HalfCauchy(scale: Positive): Formula<1, 3> = "half-Cauchy"
}

impl Formula<1, 3> for HalfCauchy {
    #[inline(always)]
    fn range<T: Real>([scale]: [T; 1]) -> Support<T> {
        Support::positive(scale)
    }

    #[inline(always)]
    fn terms<T: Real>([scale]: [T; 1]) -> [T; 3] {
        let [zero, inverse_scale, peak] = Cauchy::terms([scale.constant(0.0), scale]);
        [zero, inverse_scale, peak + LN_2]
    }

    #[inline(always)]
    fn join<T: Real>(terms: [T; 3], x: T) -> T {
        Cauchy::join(terms, x)
    }

    fn careful(&self, x: f64) -> f64 {
        Cauchy::unchecked(0.0, self.scale).careful(x) + LN_2
    }
}

draws!(HalfCauchy, |d, rng| d.scale * (0.5 * PI * variates::uniform(rng)).tan());
