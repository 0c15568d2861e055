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

fn moments(trials: f64, p: f64, q: f64) -> Moments {
    let variance = trials * p * q;
    Moments::new(trials * p, variance, (q - p) / variance.sqrt(), (1.0 - 6.0 * p * q) / variance)
}

fn mode(trials: f64, p: f64) -> f64 {
    ((trials + 1.0) * p).floor().min(trials)
}

impl Univariate for Binomial {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        let p = self.probability;
        if self.trials == 1.0 {
            return Tail::new(Upper, p);
        }
        special::incomplete_beta(x + 1.0, self.trials - x, p, 1.0 - p).mirrored()
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        quantile_near_normal(self, tail)
    }

    fn moments(&self) -> Moments {
        moments(self.trials, self.probability, 1.0 - self.probability)
    }

    fn mode(&self) -> f64 {
        mode(self.trials, self.probability)
    }

    fn entropy(&self) -> f64 {
        entropy_near_normal(self)
    }
}

impl Univariate for BinomialLogit {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        special::incomplete_beta_logit(x + 1.0, self.trials - x, self.logit).mirrored()
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        quantile_near_normal(self, tail)
    }

    fn moments(&self) -> Moments {
        moments(self.trials, self.logit.sigmoid(), (-self.logit).sigmoid())
    }

    fn mode(&self) -> f64 {
        mode(self.trials, self.logit.sigmoid())
    }

    fn entropy(&self) -> f64 {
        entropy_near_normal(self)
    }
}

/// Given the divergence of one trial. Different numbers of trials have no closed form.
fn divergence<D: Univariate>(p: &D, q: &D, of_one_trial: f64) -> f64 {
    let trials = p.bounds().highest();
    if trials == q.bounds().highest() {
        repeated(trials, of_one_trial)
    } else if q.ln_density(trials) == f64::NEG_INFINITY && p.ln_density(trials).is_finite() {
        f64::INFINITY
    } else {
        p.expectation(&|x| p.ln_density(x) - q.ln_density(x))
    }
}

divergence!(Binomial, |p, q| {
    let (a, b) = (p.probability, q.probability);
    divergence(p, q, special::deviance(a, b) + special::deviance(1.0 - a, 1.0 - b))
});
divergence!(BinomialLogit, |p, q| {
    // With the success made the rarer outcome, no term is large.
    let (a, b) = if p.logit > 0.0 { (-p.logit, -q.logit) } else { (p.logit, q.logit) };
    divergence(p, q, (a.sigmoid() * (a - b) + b.softplus() - a.softplus()).max(0.0))
});
