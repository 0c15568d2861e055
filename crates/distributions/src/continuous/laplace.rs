use super::*;

family! {
    /// The Laplace distribution, with density `exp(-|x - location| / scale) / (2 scale)`.
    Laplace(location: Finite, scale: Positive): Formula<2, 3> = "Laplace"
}

impl Formula<2, 3> for Laplace {
    const AFFINE: Option<(usize, usize)> = Some((0, 1));

    #[inline(always)]
    fn range<T: Real>(_: [T; 2]) -> Support<T> {
        Support::REAL
    }

    #[inline(always)]
    fn terms<T: Real>([location, scale]: [T; 2]) -> [T; 3] {
        [location, scale, -(scale.ln() + LN_2)]
    }

    #[inline(always)]
    fn join<T: Real>([location, scale, peak]: [T; 3], x: T) -> T {
        peak - (x - location).abs() / scale
    }
}

draws!(Laplace, |d, rng| {
    d.location + d.scale * (variates::exponential(rng) - variates::exponential(rng))
});

impl Univariate for Laplace {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        let z = (x - self.location) / self.scale;
        Tail::from_ln(Upper, -z.abs()).scaled(Upper, 0.5, Side::of(z))
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        let side = tail.smaller();
        self.location - side.sign() * self.scale * tail.scaled(side, 2.0, side).ln(side)
    }

    fn moments(&self) -> Moments {
        Moments::from_central(self.location, self.scale, [2.0, 0.0, 24.0])
    }

    fn mode(&self) -> f64 {
        self.location
    }

    fn entropy(&self) -> f64 {
        1.0 + LN_2 + self.scale.ln()
    }
}

divergence!(Laplace, |p, q| {
    let distance = (p.location - q.location).abs() / p.scale;
    exp_excess(ln_ratio(p.scale, q.scale)) + p.scale / q.scale * exp_excess(-distance)
});
