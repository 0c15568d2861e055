//! The Dirichlet process as a distribution over distributions (Ferguson, 1973).

use posterity_core::{Error, Result};
use posterity_distributions::{Beta, Categorical, Dirichlet, Univariate};
use rand::distr::Distribution;
use rand::{Rng, RngExt};

use crate::ChineseRestaurant;

/// A draw's last stick is given all that is left once that is less than this.
const LEFT_OVER: f64 = 1e-12;
/// A draw has about 28 atoms for each unit of concentration.
const LARGEST_CONCENTRATION: f64 = 1e6;

/// A Dirichlet process with the base distribution `B`, given any number of values drawn from it.
///
/// ```
/// use posterity_nonparametric::distributions::{Normal, Univariate};
/// use posterity_nonparametric::{ChainRng, DirichletProcess};
///
/// let posterior = DirichletProcess::new(2.0, Normal::new(0.0, 1.0)?)?.given([-0.3, 1.2, 2.5])?;
/// assert_eq!(posterior.cdf(0.0)?.mean(), Some(0.4));
/// let one = posterior.draw(&mut ChainRng::new(1, 0));
/// assert!(one.mean_of(|&x| f64::from(x == 2.5)) > 0.0);
/// # Ok::<(), posterity_nonparametric::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DirichletProcess<B, T = f64> {
    process: ChineseRestaurant,
    base: B,
    observed: Vec<T>,
}

impl<B: Distribution<T>, T: Clone + PartialEq> DirichletProcess<B, T> {
    /// The prior whose mean is `base`, which is worth `concentration` observations: at most 10⁶.
    pub fn new(concentration: f64, base: B) -> Result<Self> {
        if concentration > LARGEST_CONCENTRATION {
            return Err(Error::out_of_range("`concentration`", concentration, "at most 1e6"));
        }
        Ok(Self { process: ChineseRestaurant::new(concentration)?, base, observed: Vec::new() })
    }

    /// The posterior, given these values too.
    pub fn given(mut self, values: impl IntoIterator<Item = T>) -> Result<Self> {
        for (place, value) in (1..).zip(values) {
            if value != value.clone() {
                return Err(Error::Invalid(format!("value {place} is NaN")));
            }
            self.observed.push(value);
        }
        Ok(self)
    }

    /// The prior's concentration plus the number of values given.
    pub fn concentration(&self) -> f64 {
        self.process.concentration() + self.observed.len() as f64
    }

    /// One more value, with the random distribution integrated out.
    pub fn predict<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
        let place = rng.random::<f64>() * self.concentration();
        self.observed.get(place as usize).cloned().unwrap_or_else(|| self.base.sample(rng))
    }

    /// One random distribution, exact to 10⁻¹² in total variation.
    pub fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> RandomMeasure<T> {
        let mut shapes = vec![1.0; self.observed.len()];
        shapes.push(self.process.concentration());
        // With no value given, the base has all the weight.
        let mut weights = Dirichlet::new(shapes).map_or(vec![1.0], |shares| rng.sample(shares));
        let (mut atoms, mut rest) = (self.observed.clone(), weights.pop().unwrap_or(1.0));
        while rest > LEFT_OVER {
            weights.push(self.process.break_stick(0, &mut rest, rng));
        }
        weights.push(rest);
        atoms.resize_with(weights.len(), || self.base.sample(rng));
        let weights = Categorical::from_weights(&weights).expect("the weights sum to one");
        RandomMeasure { atoms, weights }
    }
}

impl<B: Univariate> DirichletProcess<B> {
    /// The distribution of the random probability of a value at most `x`. It is an error where that
    /// is surely 0 or 1.
    pub fn cdf(&self, x: f64) -> Result<Beta> {
        let below = self.observed.iter().filter(|&&value| value <= x).count();
        let (above, weight) = (self.observed.len() - below, self.process.concentration());
        let shapes = [(self.base.cdf(x), below), (self.base.survival(x), above)]
            .map(|(chance, count)| weight * chance + count as f64);
        Beta::new(shapes[0], shapes[1])
            .map_err(|_| Error::out_of_range("`x`", x, "within the support of the process"))
    }
}

/// A discrete distribution: one draw from a [`DirichletProcess`].
#[derive(Clone, Debug)]
pub struct RandomMeasure<T> {
    atoms: Vec<T>,
    weights: Categorical,
}

impl<T> RandomMeasure<T> {
    /// The values that it takes: those given to the process, then new ones.
    pub fn atoms(&self) -> &[T] {
        &self.atoms
    }

    /// The probability of each atom.
    pub fn weights(&self) -> &[f64] {
        self.weights.probabilities()
    }

    /// The mean of a function under this distribution.
    pub fn mean_of(&self, function: impl Fn(&T) -> f64) -> f64 {
        self.atoms.iter().zip(self.weights()).map(|(atom, weight)| weight * function(atom)).sum()
    }
}

impl<T: Clone> Distribution<T> for RandomMeasure<T> {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
        self.atoms[self.weights.draw_index(rng)].clone()
    }
}
