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
