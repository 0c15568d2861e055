use super::*;

family! {
    /// A Poisson count whose rate is gamma with shape `size`. Its variance is
    /// `mean + mean² / size`. It counts the failures before `size` successes, each of probability
    /// `size / (size + mean)`.
    NegativeBinomial(mean: Positive, size: Positive): Formula<2, 3> = "negative binomial"
}

family! {
    /// [`NegativeBinomial`] by the logarithm of its mean.
    NegativeBinomialLog(log_mean: Finite, size: Positive): Formula<2, 3> = "negative-binomial-log"
}

impl NegativeBinomial {
    /// The probabilities of a success and of a failure.
    fn chances(&self) -> (f64, f64) {
        ((1.0 + self.mean / self.size).recip(), (1.0 + self.size / self.mean).recip())
    }
}

impl NegativeBinomialLog {
    fn plain(&self) -> NegativeBinomial {
        NegativeBinomial::unchecked(self.log_mean.exp(), self.size)
    }
}

impl Formula<2, 3> for NegativeBinomial {
    #[inline(always)]
    fn range<T: Real>([_, size]: [T; 2]) -> Support<T> {
        Support::positive(size).whole()
    }

    #[inline(always)]
    fn terms<T: Real>([mean, size]: [T; 2]) -> [T; 3] {
        [size, mean.ln(), (mean / size).ln_1p()]
    }

    #[inline(always)]
    fn join<T: Real>([size, ln_mean, ln_dispersion]: [T; 3], x: T) -> T {
        x * ln_mean - (size + x) * ln_dispersion + special::rising_excess(size, x)
            - x.ln_factorial()
    }

    fn cancels(&self) -> bool {
        self.mean > LARGE * self.size.min(1.0) || self.mean < LARGE.recip()
    }

    fn careful(&self, x: f64) -> f64 {
        if x == 0.0 {
            return -self.size * (self.mean / self.size).ln_1p();
        }
        let (success, failure) = self.chances();
        special::ln_binomial_mass(self.size, x, success, failure) - (x / self.size).ln_1p()
    }
}

impl Formula<2, 3> for NegativeBinomialLog {
    #[inline(always)]
    fn range<T: Real>(parameters: [T; 2]) -> Support<T> {
        NegativeBinomial::range(parameters)
    }

    #[inline(always)]
    fn terms<T: Real>([log_mean, size]: [T; 2]) -> [T; 3] {
        [size, log_mean, (log_mean - size.ln()).softplus()]
    }

    #[inline(always)]
    fn join<T: Real>(terms: [T; 3], x: T) -> T {
        NegativeBinomial::join(terms, x)
    }

    fn check(&self) -> posterity_core::Result<()> {
        check_exponent(self.log_mean, "`log_mean` of the negative-binomial-log distribution")
    }

    fn cancels(&self) -> bool {
        self.log_mean > -LARGE && self.plain().cancels()
    }

    fn careful(&self, x: f64) -> f64 {
        self.plain().careful(x)
    }
}

draws!(NegativeBinomial, |d, rng| {
    variates::poisson(variates::gamma(d.size, rng) / d.size * d.mean, rng)
});
draws!(NegativeBinomialLog, |d, rng| rand::RngExt::sample(rng, d.plain()));

impl Univariate for NegativeBinomial {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        let (success, failure) = self.chances();
        special::incomplete_beta(self.size, x + 1.0, success, failure)
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        quantile_near_normal(self, tail)
    }

    fn moments(&self) -> Moments {
        let dispersion = self.mean / self.size;
        let variance = self.mean * (1.0 + dispersion);
        let skewness = (1.0 + 2.0 * dispersion) / variance.sqrt();
        Moments::new(self.mean, variance, skewness, 6.0 / self.size + variance.recip())
    }

    fn mode(&self) -> f64 {
        (self.mean * (1.0 - self.size.recip())).floor().max(0.0)
    }

    fn entropy(&self) -> f64 {
        entropy_near_normal(self)
    }
}

impl Univariate for NegativeBinomialLog {
    from_formula!();
    same_as!(plain);
}
