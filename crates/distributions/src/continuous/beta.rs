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

impl Beta {
    fn as_dirichlet(&self) -> crate::Dirichlet {
        crate::Dirichlet::unchecked(vec![self.alpha, self.beta])
    }
}

impl Univariate for Beta {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        special::incomplete_beta(self.alpha, self.beta, x, 1.0 - x)
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        // The logit is nearly normal, unless a shape is small.
        let sd = (self.alpha.recip() + self.beta.recip()).sqrt();
        let shift = (sd * special::normal_quantile(tail)).clamp(-3.0, 3.0);
        inversion::search(self, tail, ((self.alpha / self.beta).ln() + shift).sigmoid())
    }

    fn moments(&self) -> Moments {
        let total = self.alpha + self.beta;
        let (mean, rest) = (self.alpha / total, self.beta / total);
        let variance = mean * rest / (total + 1.0);
        let lean = (self.beta - self.alpha) / total / (total + 2.0) / variance.sqrt();
        let kurtosis = 6.0 * (lean * lean * (total + 2.0) - 1.0) / (total + 3.0);
        Moments::new(mean, variance, 2.0 * lean, kurtosis)
    }

    fn mode(&self) -> f64 {
        let (left, right) = (self.alpha - 1.0, self.beta - 1.0);
        if left == 0.0 && right == 0.0 {
            0.5
        } else if left >= 0.0 && right >= 0.0 {
            left / (left + right)
        } else {
            f64::from(left > right)
        }
    }

    fn entropy(&self) -> f64 {
        self.as_dirichlet().entropy()
    }
}

divergence!(Beta, |p, q| p.as_dirichlet().kl_divergence(&q.as_dirichlet()));
