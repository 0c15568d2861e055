use super::*;

family! {
    /// The distribution whose logarithm is normal with mean `log_mean` and sd `log_sd`.
    LogNormal(log_mean: Finite, log_sd: Positive): Formula<2, 3> = "log-normal"
}

impl Formula<2, 3> for LogNormal {
    #[inline(always)]
    fn range<T: Real>([log_mean, _]: [T; 2]) -> Support<T> {
        Support::positive(log_mean)
    }

    #[inline(always)]
    fn terms<T: Real>(parameters: [T; 2]) -> [T; 3] {
        Normal::terms(parameters)
    }

    #[inline(always)]
    fn join<T: Real>(terms: [T; 3], x: T) -> T {
        let ln = x.ln();
        Normal::join(terms, ln) - ln
    }
}

draws!(LogNormal, |d, rng| (d.log_mean + d.log_sd * variates::normal(rng)).exp());
