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
