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
}

draws!(Exponential, |d, rng| variates::exponential(rng) / d.rate);
