use super::*;

family! {
    /// The beta distribution, with density `x^(alpha - 1) (1 - x)^(beta - 1) / B(alpha, beta)`.
    Beta(alpha: Positive, beta: Positive): Formula<2, 3> = "beta"
}

impl Formula<2, 3> for Beta {
    #[inline(always)]
    fn range<T: Real>([alpha, _]: [T; 2]) -> Support<T> {
        Support::between(alpha.constant(0.0), alpha.constant(1.0))
    }

    #[inline(always)]
    fn terms<T: Real>([alpha, beta]: [T; 2]) -> [T; 3] {
        [alpha - 1.0, beta - 1.0, (alpha + beta).ln_gamma() - alpha.ln_gamma() - beta.ln_gamma()]
    }

    #[inline(always)]
    fn join<T: Real>([left, right, constant]: [T; 3], x: T) -> T {
        left * x.ln() + right * x.complement().ln() + constant
    }

    fn cancels(&self) -> bool {
        self.alpha + self.beta > LARGE
    }

    fn careful(&self, x: f64) -> f64 {
        let Self { alpha, beta, .. } = *self;
        if x == 0.0 || x == 1.0 {
            return (alpha - 1.0).times_ln(x) + (beta - 1.0).times_ln(1.0 - x)
                - special::ln_beta(alpha, beta);
        }
        special::ln_beta_kernel(alpha, beta, x, 1.0 - x) - (x * (1.0 - x)).ln()
    }
}

draws!(Beta, |d, rng| variates::beta(d.alpha, d.beta, rng));
