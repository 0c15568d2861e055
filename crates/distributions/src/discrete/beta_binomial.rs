use posterity_math::quadrature::ln_integrate_concave;

use super::*;

family! {
    /// A binomial count whose probability of success is beta with shapes `alpha` and `beta`.
    BetaBinomial(trials: Count, alpha: Positive, beta: Positive): Formula<3, 6> = "beta-binomial"
}

impl BetaBinomial {
    /// The log probability of `x` or less.
    fn ln_up_to(&self, x: f64) -> f64 {
        let Self { trials, alpha, beta, .. } = *self;
        if x < 2000.0 {
            // Each mass as a multiple of the next, rescaled as the sum goes.
            let (mut ln_unit, mut term, mut sum) = (self.ln_density(x), 1.0, 1.0);
            for k in (0..x as u32).rev().map(f64::from) {
                term *= (k + 1.0) / (trials - k) * ((trials - k - 1.0 + beta) / (k + alpha));
                sum += term;
                if sum > 1e100 {
                    (ln_unit, term, sum) = (self.ln_density(k), 1.0, sum / term);
                }
            }
            return ln_unit + sum.ln();
        }
        // The binomial's CDF, averaged over the logit of its probability.
        let integrand = |logit: f64| {
            special::ln_beta_logit_density(alpha, beta, logit)
                + special::incomplete_beta_logit(x + 1.0, trials - x, logit).ln(Upper)
        };
        let (successes, failures) = (alpha + x, beta + (trials - x));
        let width = (successes.recip() + failures.recip()).sqrt();
        ln_integrate_concave(integrand, (successes / failures).ln(), width)
    }
}

impl Formula<3, 6> for BetaBinomial {
    #[inline(always)]
    fn range<T: Real>([trials, ..]: [T; 3]) -> Support<T> {
        Support::between(trials.constant(0.0), trials).whole()
    }

    #[inline(always)]
    fn terms<T: Real>([trials, alpha, beta]: [T; 3]) -> [T; 6] {
        let normaliser = special::rising_excess(alpha + beta, trials);
        [trials, alpha, beta, -(beta / alpha).ln_1p(), -(alpha / beta).ln_1p(), normaliser]
    }

    #[inline(always)]
    fn join<T: Real>([trials, alpha, beta, ln_success, ln_failure, normaliser]: [T; 6], x: T) -> T {
        let failures = trials - x;
        let spread = special::rising_excess(alpha, x) + special::rising_excess(beta, failures);
        x * ln_success + failures * ln_failure + spread - normaliser + special::ln_choose(trials, x)
    }

    fn cancels(&self) -> bool {
        self.trials > 0.2 * LARGE
    }

    /// Bayes' rule, at the posterior mean of the probability.
    fn careful(&self, x: f64) -> f64 {
        let failures = self.trials - x;
        let (alpha, beta) = (self.alpha + x, self.beta + failures);
        let (p, q) = (alpha / (alpha + beta), beta / (alpha + beta));
        special::ln_binomial_mass(x, failures, p, q)
            + (special::ln_beta_kernel(self.alpha, self.beta, p, q)
                - special::ln_beta_kernel(alpha, beta, p, q))
    }
}

draws!(BetaBinomial, |d, rng| {
    variates::binomial(d.trials, variates::beta(d.alpha, d.beta, rng), rng)
});

impl Univariate for BetaBinomial {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        let failures = Self::unchecked(self.trials, self.beta, self.alpha);
        let lower = || Tail::from_ln(Lower, self.ln_up_to(x));
        let upper = || Tail::from_ln(Upper, failures.ln_up_to(self.trials - x - 1.0));
        let below_mean = (x + 0.5) * self.beta < (self.trials - x - 0.5) * self.alpha;
        let first = if below_mean { lower() } else { upper() };
        match first.probability(first.side()) < 0.9 {
            true => first,
            false if below_mean => upper(),
            false => lower(),
        }
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        quantile_near_normal(self, tail)
    }

    fn moments(&self) -> Moments {
        let (n, total) = (self.trials, self.alpha + self.beta);
        let (p, q) = (self.alpha / total, self.beta / total);
        let variance = n * p * q * ((total + n) / (total + 1.0));
        let skewness = (q - p) * ((total + 2.0 * n) / (total + 2.0)) / variance.sqrt();
        // The fourth cumulant over the variance, which is the binomial's 1 - 6pq at a huge total.
        let growth = 6.0 * n * (total + n);
        let cumulant = (total * (total - 1.0) + growth
            - p * q * (6.0 * total * total + growth * (5.0 * total + 6.0) / (total + 1.0)))
            / ((total + 2.0) * (total + 3.0));
        Moments::new(n * p, variance, skewness, cumulant / variance)
    }

    fn mode(&self) -> f64 {
        let (left, right) = (self.alpha - 1.0, self.beta - 1.0);
        if left > 0.0 && right > 0.0 {
            ((self.trials + 1.0) * (left / (left + right))).floor().min(self.trials)
        } else if left > right {
            self.trials
        } else {
            0.0
        }
    }
}
