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

    fn ln_beyond<T: Real>(parameters: [T; 2], x: T) -> Option<T> {
        Normal::ln_beyond(parameters, x.ln())
    }
}

draws!(LogNormal, |d, rng| (d.log_mean + d.log_sd * variates::normal(rng)).exp());

impl LogNormal {
    fn logarithm(&self) -> Normal {
        Normal::unchecked(self.log_mean, self.log_sd)
    }
}

impl Univariate for LogNormal {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        special::normal_tail((x.ln() - self.log_mean) / self.log_sd)
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        (self.log_mean + self.log_sd * special::normal_quantile(tail)).exp()
    }

    fn moments(&self) -> Moments {
        let mean = (self.log_mean + 0.5 * self.log_sd.square()).exp();
        let spread = self.log_sd.square().exp_m1();
        let kurtosis = special::polynomial(spread, &[1.0, 6.0, 15.0, 16.0, 0.0]);
        Moments::new(mean, mean * spread * mean, (spread + 3.0) * spread.sqrt(), kurtosis)
    }

    fn mode(&self) -> f64 {
        (self.log_mean - self.log_sd.square()).exp()
    }

    fn entropy(&self) -> f64 {
        self.logarithm().entropy() + self.log_mean
    }
}

divergence!(LogNormal, |p, q| p.logarithm().kl_divergence(&q.logarithm()));
