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
