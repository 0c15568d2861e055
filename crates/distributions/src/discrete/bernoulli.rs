use super::*;

family! {
    /// One trial, which gives 1 with the `probability` and otherwise 0.
    Bernoulli(probability: Probability): Formula<1, 1> = "Bernoulli"
}

family! {
    /// [`Bernoulli`] by its log odds.
    BernoulliLogit(logit: Finite): Formula<1, 1> = "Bernoulli-logit"
}

impl Formula<1, 1> for Bernoulli {
    #[inline(always)]
    fn range<T: Real>([like]: [T; 1]) -> Support<T> {
        Support::between(like.constant(0.0), like.constant(1.0)).whole()
    }

    #[inline(always)]
    fn terms<T: Real>(probability: [T; 1]) -> [T; 1] {
        probability
    }

    #[inline(always)]
    fn join<T: Real>([probability]: [T; 1], x: T) -> T {
        (probability * (x * 2.0 - 1.0) + x.complement()).ln()
    }

    fn cancels(&self) -> bool {
        self.probability < LARGE.recip()
    }

    fn careful(&self, x: f64) -> f64 {
        if x == 0.0 { (-self.probability).ln_1p() } else { self.probability.ln() }
    }
}

impl Formula<1, 1> for BernoulliLogit {
    #[inline(always)]
    fn range<T: Real>(like: [T; 1]) -> Support<T> {
        Bernoulli::range(like)
    }

    #[inline(always)]
    fn terms<T: Real>(logit: [T; 1]) -> [T; 1] {
        logit
    }

    #[inline(always)]
    fn join<T: Real>([logit]: [T; 1], x: T) -> T {
        -(logit * (x * 2.0).complement()).softplus()
    }
}

draws!(Bernoulli, |d, rng| f64::from(variates::uniform(rng) < d.probability));
draws!(BernoulliLogit, |d, rng| f64::from(variates::uniform(rng) < d.logit.sigmoid()));

impl Bernoulli {
    fn as_binomial(&self) -> Binomial {
        Binomial::unchecked(1.0, self.probability)
    }
}

impl BernoulliLogit {
    fn as_binomial(&self) -> BinomialLogit {
        BinomialLogit::unchecked(1.0, self.logit)
    }
}

impl Univariate for Bernoulli {
    from_formula!();
    same_as!(as_binomial);
}

impl Univariate for BernoulliLogit {
    from_formula!();
    same_as!(as_binomial);
}

divergence!(Bernoulli, |p, q| p.as_binomial().kl_divergence(&q.as_binomial()));
divergence!(BernoulliLogit, |p, q| p.as_binomial().kl_divergence(&q.as_binomial()));
