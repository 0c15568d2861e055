use super::*;

family! {
    /// The Gumbel distribution of maxima, with CDF `exp(-exp(-z))` at
    /// `z = (x - location) / scale`.
    Gumbel(location: Finite, scale: Positive): Formula<2, 3> = "Gumbel"
}

impl Formula<2, 3> for Gumbel {
    const AFFINE: Option<(usize, usize)> = Some((0, 1));

    #[inline(always)]
    fn range<T: Real>(_: [T; 2]) -> Support<T> {
        Support::REAL
    }

    #[inline(always)]
    fn terms<T: Real>([location, scale]: [T; 2]) -> [T; 3] {
        [location, scale, scale.ln()]
    }

    #[inline(always)]
    fn join<T: Real>([location, scale, ln_scale]: [T; 3], x: T) -> T {
        let below = (location - x) / scale;
        below - below.exp() - ln_scale
    }
}

draws!(Gumbel, |d, rng| d.location - d.scale * variates::exponential(rng).ln());

impl Univariate for Gumbel {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        hazard_tail((self.location - x) / self.scale).mirrored()
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        self.location - self.scale * ln_hazard(tail.mirrored())
    }

    fn moments(&self) -> Moments {
        /// `12 √6 ζ(3) / π³`.
        const SKEWNESS: f64 = 1.139_547_099_404_648_7;
        let mean = self.location + EULER_GAMMA * self.scale;
        Moments::new(mean, (PI * self.scale).square() / 6.0, SKEWNESS, 2.4)
    }

    fn mode(&self) -> f64 {
        self.location
    }

    fn entropy(&self) -> f64 {
        self.scale.ln() + EULER_GAMMA + 1.0
    }
}

divergence!(Gumbel, |p, q| {
    let (ratio, shift) = (p.scale / q.scale, (p.location - q.location) / q.scale);
    let sum = (ratio.ln_factorial() - shift).exp_m1() + shift + EULER_GAMMA * (ratio - 1.0);
    (sum - ratio.ln()).max(0.0)
});
