use super::*;

/// The methods of `Conjugate` that every family of one real number shares.
macro_rules! on_scatter {
    () => {
        type Obs = f64;
        type Stats = Scatter;

        fn check(&self, obs: &f64) -> Result<()> {
            scatter::check_point(&[*obs], 1)
        }

        fn empty(&self) -> Scatter {
            Scatter::new(1)
        }

        fn add_weighted(&self, stats: &mut Scatter, obs: &f64, weight: f64) {
            stats.add(&[*obs], weight);
        }

        fn merge(&self, stats: &mut Scatter, other: &Scatter) {
            stats.merge(other);
        }

        fn ln_predictive(&self, stats: &Scatter, obs: &f64) -> Result<f64> {
            Ok(self.predictive(stats)?.ln_density(*obs))
        }
    };
}

/// The posterior's location, and what the prior's disagreement adds to the sum of squares.
fn pull(stats: &Scatter, location: f64, weight: f64) -> (f64, f64) {
    let (gap, share) = (stats.beyond(0, location), stats.count / (weight + stats.count));
    let centre = if share > 0.5 {
        stats.beyond(0, weight / (weight + stats.count) * gap)
    } else {
        location + share * gap
    };
    (centre, weight * share * gap * gap)
}

/// Normal observations with a known sd, whose mean has a normal prior.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NormalKnownVariance {
    prior: Prior<d::Normal>,
    noise_sd: f64,
}

impl NormalKnownVariance {
    /// Under this prior on the mean.
    pub fn new(prior: d::Normal, noise_sd: f64) -> Result<Self> {
        Ok(Self { prior: Prior::Proper(prior), ..Self::flat(noise_sd)? })
    }

    /// Under the improper flat prior, which is also the Jeffreys prior.
    pub fn flat(noise_sd: f64) -> Result<Self> {
        check_in(Domain::Positive, noise_sd, "`noise_sd`")
            .map(|()| Self { prior: Prior::Flat, noise_sd })
    }

    /// The prior's location, and the number of observations that it is worth.
    fn worth(&self) -> (f64, f64) {
        match self.prior {
            Prior::Proper(prior) => (prior.mean(), (self.noise_sd / prior.sd()).square()),
            _ => (0.0, 0.0),
        }
    }
}

impl Conjugate for NormalKnownVariance {
    on_scatter!();

    fn refresh(&self, stats: &mut Scatter) -> Result<()> {
        check_in(Domain::Positive, self.noise_sd, "`noise_sd`")?;
        stats.check(1)
    }

    fn ln_marginal(&self, stats: &Scatter) -> Result<f64> {
        let (location, weight) = self.prior.proper().map(|_| self.worth())?;
        let squares =
            (stats.products[0] + pull(stats, location, weight).1) / self.noise_sd.square();
        Ok(-stats.count * (LN_SQRT_2PI + self.noise_sd.ln())
            - 0.5 * ((stats.count / weight).ln_1p() + squares))
    }
}

learn_scale! {
    /// The prior's sd is learnt.
    NormalKnownVariance, "prior_sd",
    |family| family.prior.proper()?.sd(),
    |centre, factor| {
        let [mean, sd] = centre.prior.proper()?.parameters();
        Self::new(d::Normal::new(mean, sd * factor)?, centre.noise_sd)
    }
}

impl ClosedForm for NormalKnownVariance {
    type Distribution = d::Normal;
    type Predictive = d::Normal;
    type Estimate = f64;

    fn distribution(&self, stats: &Scatter) -> Result<d::Normal> {
        let (location, weight) = self.worth();
        let sd = self.noise_sd / (weight + stats.count).sqrt();
        d::Normal::new(pull(stats, location, weight).0, sd).map_err(still_improper)
    }

    fn predictive(&self, stats: &Scatter) -> Result<d::Normal> {
        let [mean, sd] = self.distribution(stats)?.parameters();
        d::Normal::new(mean, sd.hypot(self.noise_sd))
    }

    fn mle(&self, stats: &Scatter) -> Option<f64> {
        (stats.count > 0.0).then(|| stats.beyond(0, 0.0))
    }

    fn mode(distribution: d::Normal) -> Option<f64> {
        Some(distribution.mean())
    }
}

impl DrawParameter for NormalKnownVariance {
    type Parameter = f64;

    fn draw_parameter(&self, stats: &Scatter, rng: &mut ChainRng) -> Result<f64> {
        Ok(rng.sample(self.distribution(stats)?))
    }

    fn ln_likelihood(&self, mean: &f64, obs: &f64) -> Result<f64> {
        Ok(d::Normal::new(*mean, self.noise_sd)?.ln_density(*obs))
    }
}

/// Normal observations whose mean and precision have a normal-gamma prior. An estimate is the
/// normal distribution that has them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NormalGamma {
    prior: Prior<d::NormalGamma>,
}

impl NormalGamma {
    /// Under this prior.
    pub fn new(prior: d::NormalGamma) -> Self {
        Self { prior: Prior::Proper(prior) }
    }

    /// Under the improper prior that is flat in the mean and the precision.
    pub fn flat() -> Self {
        Self { prior: Prior::Flat }
    }

    /// Under the improper independence Jeffreys prior, `1 / precision`.
    pub fn jeffreys() -> Self {
        Self { prior: Prior::Jeffreys }
    }
}

fn normal_with([mean, precision]: [f64; 2]) -> Result<d::Normal> {
    d::Normal::new(mean, precision.sqrt().recip())
}

impl Conjugate for NormalGamma {
    on_scatter!();

    fn refresh(&self, stats: &mut Scatter) -> Result<()> {
        stats.check(1)
    }

    fn ln_marginal(&self, stats: &Scatter) -> Result<f64> {
        let ([location, weight, shape, rate], half) =
            (self.prior.proper()?.parameters(), 0.5 * stats.count);
        let added = 0.5 * (stats.products[0] + pull(stats, location, weight).1);
        Ok(ln_rising(shape, half)
            - shape * (added / rate).ln_1p()
            - half * (rate + added).ln()
            - 0.5 * (stats.count / weight).ln_1p()
            - stats.count * LN_SQRT_2PI)
    }
}

learn_scale! {
    /// The prior's rate is learnt. The weight keeps in step, so the spread of the means stays.
    NormalGamma, "prior_rate",
    |family| family.prior.proper()?.parameters()[3],
    |centre, factor| {
        let [location, weight, shape, rate] = centre.prior.proper()?.parameters();
        d::NormalGamma::new(location, weight * factor, shape, rate * factor).map(Self::new)
    }
}

impl ClosedForm for NormalGamma {
    type Distribution = d::NormalGamma;
    type Predictive = d::StudentT;
    type Estimate = d::Normal;

    fn distribution(&self, stats: &Scatter) -> Result<d::NormalGamma> {
        let [location, weight, shape, rate] = match self.prior {
            Prior::Proper(prior) => prior.parameters(),
            Prior::Flat => [0.0, 0.0, 0.5, 0.0],
            Prior::Jeffreys => [0.0, 0.0, -0.5, 0.0],
        };
        let (centre, added) = pull(stats, location, weight);
        let rate = rate + 0.5 * (stats.products[0] + added);
        d::NormalGamma::new(centre, weight + stats.count, shape + 0.5 * stats.count, rate)
            .map_err(still_improper)
    }

    fn predictive(&self, stats: &Scatter) -> Result<d::StudentT> {
        let [location, weight, shape, rate] = self.distribution(stats)?.parameters();
        d::StudentT::new(2.0 * shape, location, (rate / shape * (1.0 + weight.recip())).sqrt())
    }

    fn mle(&self, stats: &Scatter) -> Option<d::Normal> {
        d::Normal::new(stats.beyond(0, 0.0), (stats.products[0] / stats.count).sqrt()).ok()
    }

    fn mode(distribution: d::NormalGamma) -> Option<d::Normal> {
        normal_with(distribution.mode()?).ok()
    }
}

impl DrawParameter for NormalGamma {
    type Parameter = d::Normal;

    fn draw_parameter(&self, stats: &Scatter, rng: &mut ChainRng) -> Result<d::Normal> {
        normal_with(rng.sample(self.distribution(stats)?))
    }

    fn ln_likelihood(&self, normal: &d::Normal, obs: &f64) -> Result<f64> {
        Ok(normal.ln_density(*obs))
    }
}
