use super::*;

family! {
    /// The sum of the squares of `degrees` standard normal variates: gamma with shape
    /// `degrees / 2` and rate ½.
    ChiSquared(degrees: Positive): Formula<1, 5> = "chi-squared"
}

impl ChiSquared {
    fn as_gamma(&self) -> Gamma {
        Gamma::unchecked(0.5 * self.degrees, 0.5)
    }
}

impl Formula<1, 5> for ChiSquared {
    #[inline(always)]
    fn range<T: Real>([degrees]: [T; 1]) -> Support<T> {
        Support::positive(degrees)
    }

    #[inline(always)]
    fn terms<T: Real>([degrees]: [T; 1]) -> [T; 5] {
        Gamma::terms([degrees * 0.5, degrees.constant(0.5)])
    }

    #[inline(always)]
    fn join<T: Real>(terms: [T; 5], x: T) -> T {
        Gamma::join(terms, x)
    }

    fn cancels(&self) -> bool {
        self.degrees > LARGE
    }

    fn steadier_terms(&self) -> Option<[f64; 5]> {
        self.as_gamma().steadier_terms()
    }

    fn careful(&self, x: f64) -> f64 {
        self.as_gamma().careful(x)
    }
}

draws!(ChiSquared, |d, rng| 2.0 * variates::gamma(0.5 * d.degrees, rng));

impl Univariate for ChiSquared {
    from_formula!();
    same_as!(as_gamma);
}

divergence!(ChiSquared, |p, q| p.as_gamma().kl_divergence(&q.as_gamma()));
