use super::*;

family! {
    /// The number of failures before the first success, from zero, with mass
    /// `probability (1 - probability)^x`.
    Geometric(probability: Probability): Formula<1, 2> = "geometric"
}

impl Geometric {
    fn ln_failure(&self) -> f64 {
        (-self.probability).ln_1p()
    }
}

impl Formula<1, 2> for Geometric {
    #[inline(always)]
    fn range<T: Real>([like]: [T; 1]) -> Support<T> {
        Support::positive(like).whole()
    }

    #[inline(always)]
    fn terms<T: Real>([probability]: [T; 1]) -> [T; 2] {
        let [_, ln_success, ln_failure] = Binomial::terms([probability.constant(1.0), probability]);
        [ln_success, ln_failure]
    }

    #[inline(always)]
    fn join<T: Real>([ln_success, ln_failure]: [T; 2], x: T) -> T {
        repeated(x, ln_failure) + ln_success
    }

    fn check(&self) -> posterity_core::Result<()> {
        let name = || "`probability` of the geometric distribution".into();
        crate::Domain::Positive.check(self.probability, name).map(drop)
    }
}

draws!(Geometric, |d, rng| (variates::exponential(rng) / -d.ln_failure()).floor());

impl Univariate for Geometric {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        Tail::from_ln(Upper, (x + 1.0) * self.ln_failure())
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        inversion::search(self, tail, tail.ln(Upper) / self.ln_failure())
    }

    fn moments(&self) -> Moments {
        let (p, q) = (self.probability, 1.0 - self.probability);
        Moments::new(q / p, q / p / p, (1.0 + q) / q.sqrt(), 6.0 + p * p / q)
    }

    fn mode(&self) -> f64 {
        0.0
    }

    fn entropy(&self) -> f64 {
        -repeated(self.probability.recip() - 1.0, self.ln_failure()) - self.probability.ln()
    }
}

divergence!(Geometric, |p, q| {
    let one_trial = Bernoulli::unchecked(p.probability);
    one_trial.kl_divergence(&Bernoulli::unchecked(q.probability)) / p.probability
});
