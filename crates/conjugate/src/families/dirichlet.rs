use d::Multivariate;
use posterity_core::check;

use super::*;

/// How often each category has occurred.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    counts: Vec<f64>,
    ln_orders: f64,
}

impl Tally {
    /// The count of each category.
    pub fn counts(&self) -> &[f64] {
        &self.counts
    }
}

macro_rules! dirichlet_family {
    ($(#[$doc:meta])* $name:ident: $obs:ty) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct $name {
            prior: d::Dirichlet,
        }

        impl $name {
            /// Under this prior.
            pub fn new(prior: d::Dirichlet) -> Self {
                Self { prior }
            }

            /// Under the uniform prior.
            pub fn flat(categories: usize) -> Result<Self> {
                d::Dirichlet::new(vec![1.0; categories]).map(Self::new)
            }

            /// Under the Jeffreys prior, whose concentrations are ½.
            pub fn jeffreys(categories: usize) -> Result<Self> {
                d::Dirichlet::new(vec![0.5; categories]).map(Self::new)
            }
        }

        impl Conjugate for $name {
            type Obs = $obs;
            type Stats = Tally;

            fn check(&self, obs: &$obs) -> Result<()> {
                self.check_one(obs)
            }

            fn refresh(&self, stats: &mut Tally) -> Result<()> {
                check_each(Domain::NonNegative, &stats.counts, "counts", self.prior.dim())?;
                check_in(Domain::Finite, stats.ln_orders, "`ln_orders`")
            }

            fn empty(&self) -> Tally {
                Tally { counts: vec![0.0; self.prior.dim()], ln_orders: 0.0 }
            }

            fn add_weighted(&self, stats: &mut Tally, obs: &$obs, weight: f64) {
                Self::cells(obs).for_each(|(k, count)| shift(&mut stats.counts[k], weight * count));
                shift(&mut stats.ln_orders, weight * ln_orders(Self::cells(obs)));
            }

            fn merge(&self, stats: &mut Tally, other: &Tally) {
                stats.counts.iter_mut().zip(&other.counts).for_each(|(count, more)| *count += more);
                stats.ln_orders += other.ln_orders;
            }

            fn ln_predictive(&self, stats: &Tally, obs: &$obs) -> Result<f64> {
                let alpha = |k: usize| self.prior.concentrations()[k] + stats.counts[k];
                let total = self.prior.total() + stats.counts.iter().sum::<f64>();
                Ok(ln_sequence(Self::cells(obs), alpha, total) + ln_orders(Self::cells(obs)))
            }

            fn ln_marginal(&self, stats: &Tally) -> Result<f64> {
                let cells = stats.counts.iter().copied().enumerate();
                Ok(ln_sequence(cells, |k| self.prior.concentrations()[k], self.prior.total()) + stats.ln_orders)
            }
        }

        learn_scale! {
            /// The sum of the concentrations is learnt, and the mean stays.
            $name, "prior_weight",
            |family| family.prior.total(),
            |centre, factor| {
                let scaled = centre.prior.concentrations().iter().map(|alpha| alpha * factor);
                d::Dirichlet::new(scaled.collect::<Vec<_>>()).map(Self::new)
            }
        }

        impl ClosedForm for $name {
            type Distribution = d::Dirichlet;
            type Predictive = d::Categorical;
            type Estimate = Vec<f64>;

            fn distribution(&self, stats: &Tally) -> Result<d::Dirichlet> {
                let pairs = self.prior.concentrations().iter().zip(&stats.counts);
                d::Dirichlet::new(pairs.map(|(alpha, count)| alpha + count).collect::<Vec<_>>())
            }

            fn predictive(&self, stats: &Tally) -> Result<d::Categorical> {
                d::Categorical::from_weights(self.distribution(stats)?.concentrations())
            }

            fn mle(&self, stats: &Tally) -> Option<Vec<f64>> {
                Some(d::Categorical::from_weights(&stats.counts).ok()?.probabilities().to_vec())
            }

            fn mode(distribution: d::Dirichlet) -> Option<Vec<f64>> {
                distribution.mode()
            }
        }

        impl DrawParameter for $name {
            type Parameter = d::Categorical;

            fn draw_parameter(&self, stats: &Tally, rng: &mut ChainRng) -> Result<d::Categorical> {
                d::Categorical::new(rng.sample(self.distribution(stats)?))
            }

            fn ln_likelihood(&self, trial: &d::Categorical, obs: &$obs) -> Result<f64> {
                let terms = Self::cells(obs).map(|(k, count)| count * trial.ln_density(k as f64));
                Ok(terms.sum::<f64>() + ln_orders(Self::cells(obs)))
            }
        }
    };
}

/// The log of the number of orders in which the counts can occur.
fn ln_orders(cells: impl Iterator<Item = (usize, f64)>) -> f64 {
    let (trials, ties) =
        cells.fold((0.0, 0.0), |(sum, ties), (_, n)| (sum + n, ties + n.ln_factorial()));
    trials.ln_factorial() - ties
}

/// The log probability of one of those orders.
fn ln_sequence(
    cells: impl Iterator<Item = (usize, f64)>,
    alpha: impl Fn(usize) -> f64,
    total: f64,
) -> f64 {
    let (trials, ln) =
        cells.fold((0.0, 0.0), |(sum, ln), (k, n)| (sum + n, ln + ln_rising(alpha(k), n)));
    ln - ln_rising(total, trials)
}

dirichlet_family! {
    /// Categories, numbered from zero, whose probabilities have a Dirichlet prior.
    DirichletCategorical: usize
}

dirichlet_family! {
    /// Vectors of counts whose probabilities have a Dirichlet prior.
    DirichletMultinomial: [u64]
}

impl DirichletCategorical {
    fn check_one(&self, &category: &usize) -> Result<()> {
        if category < self.prior.dim() {
            return Ok(());
        }
        Err(Error::out_of_range(
            "the category",
            category as f64,
            format!("below {}", self.prior.dim()),
        ))
    }

    fn cells(category: &usize) -> impl Iterator<Item = (usize, f64)> {
        std::iter::once((*category, 1.0))
    }
}

impl DirichletMultinomial {
    fn check_one(&self, counts: &[u64]) -> Result<()> {
        check::length("the observation", counts.len(), self.prior.dim())
    }

    fn cells(counts: &[u64]) -> impl Iterator<Item = (usize, f64)> {
        counts.iter().map(|&count| count as f64).enumerate().filter(|&(_, count)| count > 0.0)
    }
}
