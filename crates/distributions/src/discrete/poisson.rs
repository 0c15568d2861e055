use super::*;

family! {
    /// The Poisson distribution, with mass `rate^x exp(-rate) / x!`.
    Poisson(rate: NonNegative): Formula<1, 2> = "Poisson"
}

family! {
    /// [`Poisson`] by the logarithm of its rate.
    PoissonLog(log_rate: Finite): Formula<1, 2> = "Poisson-log"
}

impl Formula<1, 2> for Poisson {
    #[inline(always)]
    fn range<T: Real>([like]: [T; 1]) -> Support<T> {
        Support::positive(like).whole()
    }

    #[inline(always)]
    fn terms<T: Real>([rate]: [T; 1]) -> [T; 2] {
        [rate, guarded_ln(rate)]
    }

    #[inline(always)]
    fn join<T: Real>([rate, ln_rate]: [T; 2], x: T) -> T {
        PoissonLog::join([rate, x.if_positive(ln_rate, x.constant(0.0))], x)
    }

    fn cancels(&self) -> bool {
        self.rate > LARGE
    }

    fn careful(&self, x: f64) -> f64 {
        special::ln_poisson_mass(x, self.rate)
    }
}

impl Formula<1, 2> for PoissonLog {
    #[inline(always)]
    fn range<T: Real>(like: [T; 1]) -> Support<T> {
        Poisson::range(like)
    }

    #[inline(always)]
    fn terms<T: Real>([log_rate]: [T; 1]) -> [T; 2] {
        [log_rate.exp(), log_rate]
    }

    #[inline(always)]
    fn join<T: Real>([rate, ln_rate]: [T; 2], x: T) -> T {
        x * ln_rate - rate - x.ln_factorial()
    }

    fn check(&self) -> posterity_core::Result<()> {
        check_exponent(self.log_rate, "`log_rate` of the Poisson-log distribution")
    }

    fn cancels(&self) -> bool {
        self.log_rate > LARGE.ln()
    }

    fn careful(&self, x: f64) -> f64 {
        special::ln_poisson_mass(x, self.log_rate.exp())
    }
}

draws!(Poisson, |d, rng| variates::poisson(d.rate, rng));
draws!(PoissonLog, |d, rng| variates::poisson(d.log_rate.exp(), rng));

impl Univariate for Poisson {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        special::incomplete_gamma(x + 1.0, self.rate).mirrored()
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        quantile_near_normal(self, tail)
    }

    fn moments(&self) -> Moments {
        Moments::new(self.rate, self.rate, self.rate.sqrt().recip(), self.rate.recip())
    }

    fn mode(&self) -> f64 {
        self.rate.floor()
    }

    fn entropy(&self) -> f64 {
        entropy_near_normal(self)
    }
}

impl PoissonLog {
    fn plain(&self) -> Poisson {
        Poisson::unchecked(self.log_rate.exp())
    }
}

impl Univariate for PoissonLog {
    from_formula!();
    same_as!(plain);
}

divergence!(Poisson, |p, q| special::deviance(p.rate, q.rate));
divergence!(PoissonLog, |p, q| p.plain().kl_divergence(&q.plain()));
