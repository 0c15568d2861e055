use posterity_math::quadrature::integrate;

use super::*;

family! {
    /// The distribution of an angle in radians, with density proportional to
    /// `exp(concentration cos(x - location))`.
    ///
    /// Its support is the turn centred on `location`, into which [`wrap`](Self::wrap) moves any
    /// angle. Its moments are those of that interval.
    VonMises(location: Finite, concentration: NonNegative): Formula<2, 3> = "von Mises"
}

impl VonMises {
    /// The same direction as `angle`, within half a turn of the location.
    pub fn wrap(&self, angle: f64) -> f64 {
        let turns = ((angle - self.location) / TAU).round_ties_even();
        (angle - turns * TAU).clamp(self.location - PI, self.location + PI)
    }

    /// One less the mean of `cos(x - location)`.
    pub fn circular_variance(&self) -> f64 {
        special::bessel_ratio_complement(self.concentration)
    }
}

impl Formula<2, 3> for VonMises {
    #[inline(always)]
    fn range<T: Real>([location, _]: [T; 2]) -> Support<T> {
        Support::between(location - PI, location + PI)
    }

    #[inline(always)]
    fn terms<T: Real>([location, concentration]: [T; 2]) -> [T; 3] {
        let ln_bessel = concentration.apply(&special::LN_SCALED_BESSEL_I0);
        [location, concentration * 2.0, -(ln_bessel + 2.0 * LN_SQRT_2PI)]
    }

    #[inline(always)]
    fn join<T: Real>([location, depth, peak]: [T; 3], x: T) -> T {
        peak - ((x - location) * 0.5).sin().square() * depth
    }
}

// Rejection from a uniform or, since `sin(θ / 2) ≥ θ / π`, from a normal.
draws!(VonMises, |d, rng| loop {
    let (angle, ln_envelope) = if d.concentration < 0.5 {
        (TAU * (variates::uniform(rng) - 0.5), 0.0)
    } else {
        let z = variates::normal(rng);
        (0.5 * PI * z / d.concentration.sqrt(), -0.5 * z * z)
    };
    let fall = 2.0 * (d.concentration * (0.5 * angle).sin().square()) + ln_envelope;
    if angle.abs() <= PI && variates::exponential(rng) >= fall {
        break d.location + angle;
    }
});

impl Univariate for VonMises {
    from_formula!();

    fn interior_tail(&self, x: f64) -> Tail {
        const FALL: f64 = 40.0;
        let (start, depth) = ((x - self.location).abs().min(PI), 2.0 * self.concentration);
        let fall = |step: f64| depth * (0.5 * step).sin() * (start + 0.5 * step).sin();
        let mut reach = PI - start;
        while fall(0.5 * reach) > FALL {
            reach *= 0.5;
        }
        let area = integrate(|step| (-fall(step)).exp(), &[0.0, reach]);
        Tail::from_ln(Side::of(x - self.location), self.ln_density(x) + area.ln())
    }

    fn interior_quantile(&self, tail: Tail) -> f64 {
        let offset = special::normal_quantile(tail) / (self.concentration + 0.3).sqrt();
        inversion::search(self, tail, self.location + offset.clamp(-3.0, 3.0))
    }

    fn moments(&self) -> Moments {
        let (centred, unit) =
            (Self::unchecked(0.0, self.concentration), (self.concentration + 1.0).sqrt().recip());
        let moment = |power: i32| {
            let term = |z: f64| z.powi(power) * centred.density((z * unit).min(PI));
            2.0 * unit * integrate(term, &[0.0, (PI / unit).min(20.0)])
        };
        Moments::from_central(self.location, unit, [moment(2), 0.0, moment(4)])
    }

    fn mode(&self) -> f64 {
        self.location
    }

    fn entropy(&self) -> f64 {
        self.concentration * self.circular_variance() - self.ln_density(self.location)
    }
}

// The divergence between the two periodic densities.
divergence!(VonMises, |p, q| {
    let spread = p.circular_variance();
    let turn = 2.0 * (0.5 * (p.location - q.location)).sin().square();
    let cross_entropy =
        q.concentration * (spread + (1.0 - spread) * turn) - q.ln_density(q.location);
    (cross_entropy - p.entropy()).max(0.0)
});
