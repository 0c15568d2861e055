use super::*;

family! {
    /// The distribution of `1 / X`, where `X` is gamma with this `shape` and rate `scale`.
    InverseGamma(shape: Positive, scale: Positive): Formula<2, 5> = "inverse gamma"
}

impl InverseGamma {
    fn reciprocal(&self) -> Gamma {
        Gamma::unchecked(self.shape, self.scale)
    }
}

impl Formula<2, 5> for InverseGamma {
    #[inline(always)]
    fn range<T: Real>([shape, _]: [T; 2]) -> Support<T> {
        Support::positive(shape)
    }

    #[inline(always)]
    fn terms<T: Real>(parameters: [T; 2]) -> [T; 5] {
        let mut terms = Gamma::terms(parameters);
        terms[0] = terms[0] + 2.0;
        terms
    }

    #[inline(always)]
    fn join<T: Real>(terms: [T; 5], x: T) -> T {
        Gamma::join(terms, x.recip())
    }

    fn cancels(&self) -> bool {
        self.shape > LARGE
    }

    fn careful(&self, x: f64) -> f64 {
        if x == 0.0 {
            return f64::NEG_INFINITY;
        }
        special::ln_poisson_mass(self.shape, self.scale / x) + (self.shape.ln() - x.ln())
    }
}

draws!(InverseGamma, |d, rng| d.scale / variates::gamma(d.shape, rng));

impl Univariate for InverseGamma {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        special::incomplete_gamma(self.shape, self.scale / x).mirrored()
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        let reciprocal = Gamma::unchecked(self.shape, 1.0).invert(tail.mirrored());
        self.scale / reciprocal
    }

    fn moments(&self) -> Moments {
        let shape = self.shape;
        let mean = self.scale / (shape - 1.0);
        let skewness = 4.0 * (shape - 2.0).sqrt() / (shape - 3.0);
        let kurtosis = (30.0 * shape - 66.0) / (shape - 3.0) / (shape - 4.0);
        Moments::new(mean, mean * mean / (shape - 2.0), skewness, kurtosis)
            .below(shape, Some(f64::INFINITY))
    }

    fn mode(&self) -> f64 {
        self.scale / (self.shape + 1.0)
    }

    fn entropy(&self) -> f64 {
        self.reciprocal().entropy() + 2.0 * (self.scale.ln() - special::digamma(self.shape))
    }
}

divergence!(InverseGamma, |p, q| p.reciprocal().kl_divergence(&q.reciprocal()));
