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
}

draws!(Normal, |d, rng| d.mean + d.sd * variates::normal(rng));
