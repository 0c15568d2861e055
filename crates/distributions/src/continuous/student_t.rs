use super::*;

family! {
    /// Student's t, with density proportional to `(1 + z² / degrees)^(-(degrees + 1) / 2)` at
    /// `z = (x - location) / scale`.
    StudentT(degrees: Positive, location: Finite, scale: Positive): Formula<3, 4> = "Student-t"
}

impl Formula<3, 4> for StudentT {
    const AFFINE: Option<(usize, usize)> = Some((1, 2));

    #[inline(always)]
    fn range<T: Real>(_: [T; 3]) -> Support<T> {
        Support::REAL
    }

    #[inline(always)]
    fn terms<T: Real>([degrees, location, scale]: [T; 3]) -> [T; 4] {
        let peak = special::rising_excess(degrees * 0.5, degrees.constant(0.5)) - LN_SQRT_2PI;
        [location, (scale * degrees.sqrt()).recip(), (degrees + 1.0) * -0.5, peak - scale.ln()]
    }

    #[inline(always)]
    fn join<T: Real>([location, inverse_width, power, peak]: [T; 4], x: T) -> T {
        ((x - location) * inverse_width).square().ln_1p() * power + peak
    }

    fn careful(&self, x: f64) -> f64 {
        let [location, _, power, peak] = self.terms;
        let ln_distance = (x - location).abs().ln() - self.scale.ln() - 0.5 * self.degrees.ln();
        (2.0 * ln_distance).softplus() * power + peak
    }
}

draws!(StudentT, |d, rng| {
    d.location + d.scale * variates::normal(rng) * variates::student_factor(d.degrees, rng)
});

/// How `z ≥ 0` divides the distribution of a standard Student-t variate's size.
pub(super) fn size_tail(degrees: f64, z: f64) -> Tail {
    let odds = (z / degrees.sqrt()).square();
    if odds > 1e-300 && odds < 1e300 {
        special::incomplete_beta(0.5, 0.5 * degrees, odds / (1.0 + odds), (1.0 + odds).recip())
    } else {
        special::incomplete_beta_logit(0.5, 0.5 * degrees, 2.0 * z.ln() - degrees.ln())
    }
}

/// Roughly the standard variate that is exceeded as rarely as a normal one of size `z`.
pub(super) fn rough_size(degrees: f64, z: f64) -> f64 {
    let exponent = z * z * (degrees + 1.5) / (degrees + 0.5) / (degrees + 0.5);
    degrees.sqrt() * (0.5 * exponent).exp() * (-(-exponent).exp_m1()).sqrt()
}

impl Univariate for StudentT {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        let z = (x - self.location) / self.scale;
        size_tail(self.degrees, z.abs()).scaled(Upper, 0.5, Side::of(z))
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        let side = tail.smaller();
        let size = HalfStudentT::unchecked(self.degrees, 1.0).invert(tail.scaled(side, 2.0, Upper));
        self.location + side.sign() * self.scale * size
    }

    fn moments(&self) -> Moments {
        let variance = self.scale.square() * (self.degrees / (self.degrees - 2.0));
        Moments::new(self.location, variance, 0.0, 6.0 / (self.degrees - 4.0))
            .below(self.degrees, None)
    }

    fn mode(&self) -> f64 {
        self.location
    }

    fn entropy(&self) -> f64 {
        let [_, _, power, peak] = self.terms;
        -power * special::digamma_rise(0.5 * self.degrees, 0.5) - peak
    }
}
