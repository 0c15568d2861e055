use super::*;

family! {
    /// The number of successes in independent trials that each succeed with the `probability`.
    Binomial(trials: Count, probability: Probability): Formula<2, 3> = "binomial"
}

family! {
    /// [`Binomial`] by the log odds of a success.
    BinomialLogit(trials: Count, logit: Finite): Formula<2, 3> = "binomial-logit"
}

impl Formula<2, 3> for Binomial {
    #[inline(always)]
    fn range<T: Real>([trials, _]: [T; 2]) -> Support<T> {
        Support::between(trials.constant(0.0), trials).whole()
    }

    #[inline(always)]
    fn terms<T: Real>([trials, p]: [T; 2]) -> [T; 3] {
        let can_fail = p.complement();
        let ln_failure = can_fail.if_positive(-p, p.constant(0.0)).ln_1p();
        [trials, guarded_ln(p), can_fail.if_positive(ln_failure, p.constant(f64::NEG_INFINITY))]
    }

    #[inline(always)]
    fn join<T: Real>([trials, ln_success, ln_failure]: [T; 3], x: T) -> T {
        repeated(x, ln_success) + repeated(trials - x, ln_failure) + special::ln_choose(trials, x)
    }

    fn cancels(&self) -> bool {
        self.trials > LARGE
    }

    fn careful(&self, x: f64) -> f64 {
        special::ln_binomial_mass(x, self.trials - x, self.probability, 1.0 - self.probability)
    }
}

impl Formula<2, 3> for BinomialLogit {
    #[inline(always)]
    fn range<T: Real>(parameters: [T; 2]) -> Support<T> {
        Binomial::range(parameters)
    }

    #[inline(always)]
    fn terms<T: Real>([trials, logit]: [T; 2]) -> [T; 3] {
        [trials, logit, trials * logit.softplus()]
    }

    #[inline(always)]
    fn join<T: Real>([trials, logit, normaliser]: [T; 3], x: T) -> T {
        x * logit - normaliser + special::ln_choose(trials, x)
    }

    fn cancels(&self) -> bool {
        self.trials > LARGE || self.logit > 4.0
    }

    fn careful(&self, x: f64) -> f64 {
        let (failures, logit) = (self.trials - x, self.logit);
        // Here one of the two probabilities would underflow.
        if logit.abs() > LARGE && self.trials > 0.0 {
            let choices = -special::ln_beta(x + 1.0, failures + 1.0) - self.trials.ln_1p();
            let choices = if x * failures == 0.0 { 0.0 } else { choices };
            return choices - x * (-logit).softplus() - failures * logit.softplus();
        }
        special::ln_binomial_mass(x, failures, logit.sigmoid(), (-logit).sigmoid())
    }
}

draws!(Binomial, |d, rng| variates::binomial(d.trials, d.probability, rng));
draws!(BinomialLogit, |d, rng| {
    let rarer = variates::binomial(d.trials, (-d.logit.abs()).sigmoid(), rng);
    if d.logit > 0.0 { d.trials - rarer } else { rarer }
});
