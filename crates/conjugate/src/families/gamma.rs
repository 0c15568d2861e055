use super::*;

/// The statistics of events that occur at a rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Events {
    events: f64,
    exposure: f64,
    ln_constant: f64,
}

impl Events {
    fn add(&mut self, other: &Self, weight: f64) {
        shift(&mut self.events, weight * other.events);
        shift(&mut self.exposure, weight * other.exposure);
        shift(&mut self.ln_constant, weight * other.ln_constant);
    }

    fn ln_marginal(&self, prior: &d::Gamma) -> f64 {
        let [shape, rate] = prior.parameters();
        ln_rising(shape, self.events)
            - shape * (self.exposure / rate).ln_1p()
            - self.events * (rate + self.exposure).ln()
            + self.ln_constant
    }
}

macro_rules! gamma_family {
    ($(#[$doc:meta])* $name:ident: $obs:ty => $predictive:ty, Jeffreys $shape:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct $name {
            prior: Prior<d::Gamma>,
        }

        impl $name {
            /// Under this prior on the rate.
            pub fn new(prior: d::Gamma) -> Self {
                Self { prior: Prior::Proper(prior) }
            }

            /// Under the improper flat prior.
            pub fn flat() -> Self {
                Self { prior: Prior::Flat }
            }

            /// Under the improper Jeffreys prior.
            pub fn jeffreys() -> Self {
                Self { prior: Prior::Jeffreys }
            }
        }

        impl Conjugate for $name {
            type Obs = $obs;
            type Stats = Events;

            fn check(&self, obs: &$obs) -> Result<()> {
                Self::check_one(*obs)
            }

            fn refresh(&self, stats: &mut Events) -> Result<()> {
                check_in(Domain::NonNegative, stats.events, "the number of events")?;
                check_in(Domain::NonNegative, stats.exposure, "the total exposure")?;
                check_in(Domain::Finite, stats.ln_constant, "`ln_constant`")
            }

            fn empty(&self) -> Events {
                Events::default()
            }

            fn add_weighted(&self, stats: &mut Events, obs: &$obs, weight: f64) {
                stats.add(&Self::events(*obs), weight);
            }

            fn merge(&self, stats: &mut Events, other: &Events) {
                stats.add(other, 1.0);
            }

            fn ln_predictive(&self, stats: &Events, obs: &$obs) -> Result<f64> {
                Ok(Self::events(*obs).ln_marginal(&self.distribution(stats)?))
            }

            fn ln_marginal(&self, stats: &Events) -> Result<f64> {
                Ok(stats.ln_marginal(self.prior.proper()?))
            }
        }

        learn_scale! {
            /// The prior's rate is learnt.
            $name, "prior_rate",
            |family| family.prior.proper()?.parameters()[1],
            |centre, factor| {
                let [shape, rate] = centre.prior.proper()?.parameters();
                d::Gamma::new(shape, rate * factor).map(Self::new)
            }
        }

        impl ClosedForm for $name {
            type Distribution = d::Gamma;
            type Predictive = $predictive;
            type Estimate = f64;

            fn distribution(&self, stats: &Events) -> Result<d::Gamma> {
                let [shape, rate] = match self.prior {
                    Prior::Proper(prior) => prior.parameters(),
                    Prior::Flat => [1.0, 0.0],
                    Prior::Jeffreys => [$shape, 0.0],
                };
                d::Gamma::new(shape + stats.events, rate + stats.exposure).map_err(still_improper)
            }

            fn predictive(&self, stats: &Events) -> Result<$predictive> {
                Self::averaged(self.distribution(stats)?.parameters())
            }

            fn mle(&self, stats: &Events) -> Option<f64> {
                (stats.exposure > 0.0).then(|| stats.events / stats.exposure)
            }

            fn mode(distribution: d::Gamma) -> Option<f64> {
                Some(distribution.mode())
            }
        }

        impl DrawParameter for $name {
            type Parameter = f64;

            fn draw_parameter(&self, stats: &Events, rng: &mut ChainRng) -> Result<f64> {
                Ok(rng.sample(self.distribution(stats)?))
            }

            fn ln_likelihood(&self, rate: &f64, obs: &$obs) -> Result<f64> {
                check_in(Domain::NonNegative, *rate, "the rate")?;
                let one = Self::events(*obs);
                Ok(one.events.times_ln(*rate) - rate * one.exposure + one.ln_constant)
            }
        }
    };
}

gamma_family! {
    /// Pairs `(count, exposure)`, where the count is Poisson with mean `rate × exposure`.
    GammaPoisson: (u64, f64) => d::NegativeBinomial, Jeffreys 0.5
}

gamma_family! {
    /// Exponential waiting times.
    GammaExponential: f64 => Lomax, Jeffreys 0.0
}

impl GammaPoisson {
    fn check_one((_, exposure): (u64, f64)) -> Result<()> {
        check_in(Domain::Positive, exposure, "the exposure")
    }

    fn events((count, exposure): (u64, f64)) -> Events {
        let events = count as f64;
        Events { events, exposure, ln_constant: events * exposure.ln() - events.ln_factorial() }
    }

    fn averaged([shape, rate]: [f64; 2]) -> Result<d::NegativeBinomial> {
        d::NegativeBinomial::new(shape / rate, shape)
    }
}

impl GammaExponential {
    fn check_one(wait: f64) -> Result<()> {
        check_in(Domain::NonNegative, wait, "the wait")
    }

    fn events(wait: f64) -> Events {
        Events { events: 1.0, exposure: wait, ln_constant: 0.0 }
    }

    fn averaged([shape, rate]: [f64; 2]) -> Result<Lomax> {
        Ok(Lomax { shape, scale: rate, standard: d::Pareto::new(1.0, shape)? })
    }
}

/// An exponential wait whose rate is gamma: its survival function is `(1 + x / scale)^-shape`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lomax {
    shape: f64,
    scale: f64,
    standard: d::Pareto,
}

impl Univariate for Lomax {
    fn bounds(&self) -> d::Support<f64> {
        d::Support { lower: Some(0.0), upper: None, integer: false }
    }

    fn ln_density(&self, x: f64) -> f64 {
        if x < 0.0 {
            return f64::NEG_INFINITY;
        }
        (self.shape / self.scale).ln() - (self.shape + 1.0) * (x / self.scale).ln_1p()
    }

    fn interior_tail(&self, x: f64) -> d::Tail {
        d::Tail::from_ln(d::Side::Upper, -self.shape * (x / self.scale).ln_1p())
    }

    fn interior_quantile(&self, tail: d::Tail) -> f64 {
        self.scale * (-tail.ln(d::Side::Upper) / self.shape).exp_m1()
    }

    fn moments(&self) -> d::Moments {
        let moments = self.standard.moments();
        let variance = moments.variance.map(|variance| variance * self.scale * self.scale);
        d::Moments { mean: Some(self.scale / (self.shape - 1.0).max(0.0)), variance, ..moments }
    }

    fn mode(&self) -> f64 {
        0.0
    }
}

impl rand::distr::Distribution<f64> for Lomax {
    fn sample<R: rand::Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.invert(d::Tail::new(d::Side::Lower, rng.random()))
    }
}
