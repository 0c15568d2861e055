use super::*;

/// The statistics of trials that succeed or fail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredTrials")]
pub struct Trials {
    successes: f64,
    trials: f64,
    ln_orders: f64,
}

#[derive(Deserialize)]
struct StoredTrials {
    successes: f64,
    trials: f64,
    ln_orders: f64,
}

impl TryFrom<StoredTrials> for Trials {
    type Error = Error;

    fn try_from(StoredTrials { successes, trials, ln_orders }: StoredTrials) -> Result<Self> {
        let stats = Self { successes, trials, ln_orders };
        stats.check().map(|()| stats)
    }
}

impl Trials {
    /// The numbers of successes and of failures.
    pub fn counts(&self) -> (f64, f64) {
        (self.successes, (self.trials - self.successes).max(0.0))
    }

    fn check(&self) -> Result<()> {
        check_in(Domain::NonNegative, self.successes, "the number of successes")?;
        check_in(Domain::NonNegative, self.trials, "the number of trials")?;
        if self.successes > self.trials * (1.0 + 1e-12) {
            let expected = format!("at most the number of trials, {}", self.trials);
            return Err(Error::out_of_range("the number of successes", self.successes, expected));
        }
        check_in(Domain::Finite, self.ln_orders, "`ln_orders`")
    }

    fn add(&mut self, other: &Self, weight: f64) {
        shift(&mut self.successes, weight * other.successes);
        shift(&mut self.trials, weight * other.trials);
        shift(&mut self.ln_orders, weight * other.ln_orders);
    }

    fn of((successes, trials): (u64, u64)) -> Self {
        let (successes, trials) = (successes as f64, trials as f64);
        let mixed = 0.0 < successes && successes < trials;
        let ln_orders =
            if mixed { posterity_math::special::ln_choose(trials, successes) } else { 0.0 };
        Self { successes, trials, ln_orders }
    }
}

macro_rules! beta_family {
    ($(#[$doc:meta])* $name:ident: $obs:ty, $counts:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub struct $name {
            prior: d::Beta,
        }

        impl $name {
            /// Under this prior.
            pub fn new(prior: d::Beta) -> Self {
                Self { prior }
            }

            /// Under the uniform prior.
            pub fn flat() -> Self {
                Self::new(d::Beta::new(1.0, 1.0).expect("the shapes are positive"))
            }

            /// Under the Jeffreys prior, Beta(½, ½).
            pub fn jeffreys() -> Self {
                Self::new(d::Beta::new(0.5, 0.5).expect("the shapes are positive"))
            }
        }

        impl Conjugate for $name {
            type Obs = $obs;
            type Stats = Trials;

            fn check(&self, obs: &$obs) -> Result<()> {
                Trials::of($counts(*obs)).check()
            }

            fn refresh(&self, stats: &mut Trials) -> Result<()> {
                stats.check()
            }

            fn empty(&self) -> Trials {
                Trials::default()
            }

            fn add_weighted(&self, stats: &mut Trials, obs: &$obs, weight: f64) {
                stats.add(&Trials::of($counts(*obs)), weight);
            }

            fn merge(&self, stats: &mut Trials, other: &Trials) {
                stats.add(other, 1.0);
            }

            fn ln_predictive(&self, stats: &Trials, obs: &$obs) -> Result<f64> {
                let ((successes, trials), (won, lost)) = ($counts(*obs), stats.counts());
                let (alpha, beta) = (self.prior.alpha() + won, self.prior.beta() + lost);
                if trials == 1 {
                    return Ok(-(if successes == 1 { beta / alpha } else { alpha / beta }).ln_1p());
                }
                Ok(d::BetaBinomial::new(trials as f64, alpha, beta)?.ln_density(successes as f64))
            }

            fn ln_marginal(&self, stats: &Trials) -> Result<f64> {
                let ([alpha, beta], (won, lost)) = (self.prior.parameters(), stats.counts());
                Ok(ln_rising(alpha, won) + ln_rising(beta, lost) - ln_rising(alpha + beta, won + lost) + stats.ln_orders)
            }
        }

        learn_scale! {
            /// The sum of the shapes is learnt, and the mean stays.
            $name, "prior_weight",
            |family| family.prior.alpha() + family.prior.beta(),
            |centre, factor| d::Beta::new(centre.prior.alpha() * factor, centre.prior.beta() * factor).map(Self::new)
        }

        impl ClosedForm for $name {
            type Distribution = d::Beta;
            type Predictive = d::Bernoulli;
            type Estimate = f64;

            fn distribution(&self, stats: &Trials) -> Result<d::Beta> {
                d::Beta::new(self.prior.alpha() + stats.counts().0, self.prior.beta() + stats.counts().1)
            }

            fn predictive(&self, stats: &Trials) -> Result<d::Bernoulli> {
                let [alpha, beta] = self.distribution(stats)?.parameters();
                d::Bernoulli::new(alpha / (alpha + beta))
            }

            fn mle(&self, stats: &Trials) -> Option<f64> {
                (stats.trials > 0.0).then(|| (stats.successes / stats.trials).min(1.0))
            }

            fn mode(distribution: d::Beta) -> Option<f64> {
                Some(distribution.mode())
            }
        }

        impl DrawParameter for $name {
            type Parameter = f64;

            fn draw_parameter(&self, stats: &Trials, rng: &mut ChainRng) -> Result<f64> {
                Ok(rng.sample(self.distribution(stats)?))
            }

            fn ln_likelihood(&self, probability: &f64, obs: &$obs) -> Result<f64> {
                let (successes, trials) = $counts(*obs);
                Ok(d::Binomial::new(trials as f64, *probability)?.ln_density(successes as f64))
            }
        }
    };
}

beta_family! {
    /// Single trials whose probability of success has a beta prior.
    BetaBernoulli: bool, |success| (u64::from(success), 1u64)
}

beta_family! {
    /// Pairs `(successes, trials)` whose probability of success has a beta prior.
    BetaBinomial: (u64, u64), |pair: (u64, u64)| pair
}
