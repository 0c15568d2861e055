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
