use super::*;

family! {
    /// The Cauchy distribution, with density `1 / (π scale (1 + z²))` at
    /// `z = (x - location) / scale`. It has no moments.
    Cauchy(location: Finite, scale: Positive): Formula<2, 3> = "Cauchy"
}

impl Formula<2, 3> for Cauchy {
    const AFFINE: Option<(usize, usize)> = Some((0, 1));

    #[inline(always)]
    fn range<T: Real>(_: [T; 2]) -> Support<T> {
        Support::REAL
    }

    #[inline(always)]
    fn terms<T: Real>([location, scale]: [T; 2]) -> [T; 3] {
        [location, scale.recip(), -(scale * PI).ln()]
    }

    #[inline(always)]
    fn join<T: Real>([location, inverse_scale, peak]: [T; 3], x: T) -> T {
        peak - (((x - location) * inverse_scale).square() + 1.0).ln()
    }

    fn careful(&self, x: f64) -> f64 {
        StudentT::unchecked(1.0, self.location, self.scale).careful(x)
    }
}

draws!(Cauchy, |d, rng| d.location + d.scale * (PI * (variates::uniform(rng) - 0.5)).tan());

impl Univariate for Cauchy {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        let distance = x - self.location;
        Tail::new(Side::of(distance), self.scale.atan2(distance.abs()) / PI)
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        let side = tail.smaller();
        let size = HalfCauchy::unchecked(self.scale).invert(tail.scaled(side, 2.0, Upper));
        self.location + side.sign() * size
    }

    fn moments(&self) -> Moments {
        Moments::default()
    }

    fn mode(&self) -> f64 {
        self.location
    }

    fn entropy(&self) -> f64 {
        self.scale.ln() + (4.0 * PI).ln()
    }
}

divergence!(Cauchy, |p, q| {
    let distance = (p.scale - q.scale).hypot(p.location - q.location);
    (0.25 * (distance / p.scale) * (distance / q.scale)).ln_1p()
});
