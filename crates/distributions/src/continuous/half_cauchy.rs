use super::*;

family! {
    /// The size of a Cauchy variate with location zero.
    HalfCauchy(scale: Positive): Formula<1, 3> = "half-Cauchy"
}

impl Formula<1, 3> for HalfCauchy {
    #[inline(always)]
    fn range<T: Real>([scale]: [T; 1]) -> Support<T> {
        Support::positive(scale)
    }

    #[inline(always)]
    fn terms<T: Real>([scale]: [T; 1]) -> [T; 3] {
        let [zero, inverse_scale, peak] = Cauchy::terms([scale.constant(0.0), scale]);
        [zero, inverse_scale, peak + LN_2]
    }

    #[inline(always)]
    fn join<T: Real>(terms: [T; 3], x: T) -> T {
        Cauchy::join(terms, x)
    }

    fn careful(&self, x: f64) -> f64 {
        Cauchy::unchecked(0.0, self.scale).careful(x) + LN_2
    }
}

draws!(HalfCauchy, |d, rng| d.scale * (0.5 * PI * variates::uniform(rng)).tan());

impl Univariate for HalfCauchy {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        let angle = x.min(self.scale).atan2(x.max(self.scale));
        Tail::new(Side::of(x - self.scale), angle / (0.5 * PI))
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        let side = tail.smaller();
        let slope = (0.5 * PI * tail.probability(side)).tan();
        if side == Lower { self.scale * slope } else { self.scale / slope }
    }

    fn moments(&self) -> Moments {
        Moments { mean: Some(f64::INFINITY), ..Moments::default() }
    }

    fn mode(&self) -> f64 {
        0.0
    }

    fn entropy(&self) -> f64 {
        Cauchy::unchecked(0.0, self.scale).entropy() - LN_2
    }
}

divergence!(HalfCauchy, |p, q| {
    Cauchy::unchecked(0.0, p.scale).kl_divergence(&Cauchy::unchecked(0.0, q.scale))
});
