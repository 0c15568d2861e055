use super::*;

family! {
    /// The size of a Student-t variate with location zero.
    HalfStudentT(degrees: Positive, scale: Positive): Formula<2, 4> = "half-Student-t"
}

impl HalfStudentT {
    fn whole(&self) -> StudentT {
        StudentT::unchecked(self.degrees, 0.0, self.scale)
    }
}

impl Formula<2, 4> for HalfStudentT {
    #[inline(always)]
    fn range<T: Real>([_, scale]: [T; 2]) -> Support<T> {
        Support::positive(scale)
    }

    #[inline(always)]
    fn terms<T: Real>([degrees, scale]: [T; 2]) -> [T; 4] {
        let [zero, width, power, peak] = StudentT::terms([degrees, scale.constant(0.0), scale]);
        [zero, width, power, peak + LN_2]
    }

    #[inline(always)]
    fn join<T: Real>(terms: [T; 4], x: T) -> T {
        StudentT::join(terms, x)
    }

    fn careful(&self, x: f64) -> f64 {
        self.whole().careful(x) + LN_2
    }
}

draws!(HalfStudentT, |d, rng| {
    d.scale * variates::normal(rng).abs() * variates::student_factor(d.degrees, rng)
});

impl Univariate for HalfStudentT {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        student_t::size_tail(self.degrees, x / self.scale)
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        let guess = student_t::rough_size(self.degrees, special::half_normal_quantile(tail));
        inversion::search(self, tail, self.scale * guess)
    }

    fn moments(&self) -> Moments {
        let degrees = self.degrees;
        let factor = |less: f64| degrees / (degrees - less);
        let mean = self.scale * self.density(0.0) * factor(1.0);
        let raw = [mean, factor(2.0), 2.0 * mean * factor(3.0), 3.0 * factor(2.0) * factor(4.0)];
        Moments::from_raw(self.scale, raw).below(degrees, Some(f64::INFINITY))
    }

    fn mode(&self) -> f64 {
        0.0
    }

    fn entropy(&self) -> f64 {
        self.whole().entropy() - LN_2
    }
}
