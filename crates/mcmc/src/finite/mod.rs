//! Markov chains on a finite set of states.

mod classes;
mod elimination;
mod posterior;

use ndarray::{Array1, Array2, ArrayView2, aview1};
use posterity_core::{Error, Result, check};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

pub use classes::Class;
pub use posterior::TransitionPosterior;

/// Time grows with the cube of the number of states, and memory with its square.
const MAX_STATES: usize = 5000;
/// How far from one a sum of probabilities may be, and how far two flows that should balance.
const TOLERANCE: f64 = 1e-9;

/// A Markov chain on at most 5,000 states, which are counted from 0. Messages count from 1.
///
/// It serialises as the rows of its matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Vec<f64>>", into = "Vec<Vec<f64>>")]
pub struct MarkovChain {
    matrix: Array2<f64>,
}

fn require_states(count: usize) -> Result<()> {
    check::count("the number of states", count, 1..=MAX_STATES)
}

/// `name` describes the whole law, and one of its entries.
fn require_law(law: &[f64], states: usize, name: &str) -> Result<()> {
    if law.len() != states {
        return Err(Error::Shape(format!("{name} has {} entries for {states} states", law.len())));
    }
    if let Some(i) = law.iter().position(|p| !(0.0..=1.0 + TOLERANCE).contains(p)) {
        return Err(Error::out_of_range(
            format!("entry {} of {name}", i + 1),
            law[i],
            "from 0 to 1",
        ));
    }
    let sum: f64 = law.iter().sum();
    check::that(format!("the sum of {name}"), sum, (sum - 1.0).abs() <= TOLERANCE, "1, within 1e-9")
}

fn require_state(name: impl FnOnce() -> String, state: usize, states: usize) -> Result<()> {
    if state < states {
        return Ok(());
    }
    Err(Error::out_of_range(name(), state as f64, format!("a state from 0 to {}", states - 1)))
}

/// The product of two transition matrices. Rescaling stops rounding from compounding.
fn compose(first: &Array2<f64>, second: &Array2<f64>) -> Array2<f64> {
    let mut product = first.dot(second);
    product.rows_mut().into_iter().for_each(|mut row| row /= row.sum());
    product
}

impl MarkovChain {
    /// Row *i* holds the probabilities of each state after state *i*, and must sum to one.
    pub fn new(rows: &[impl AsRef<[f64]>]) -> Result<Self> {
        let states = rows.len();
        require_states(states)?;
        for (row, number) in rows.iter().zip(1..) {
            require_law(row.as_ref(), states, &format!("row {number}"))?;
        }
        Ok(Self { matrix: Array2::from_shape_fn((states, states), |(i, j)| rows[i].as_ref()[j]) })
    }

    /// As [`new`](Self::new), from an array.
    pub fn from_matrix(matrix: ArrayView2<f64>) -> Result<Self> {
        Self::new(&matrix.rows().into_iter().map(|row| row.to_vec()).collect::<Vec<_>>())
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.matrix.nrows()
    }

    /// The transition matrix.
    pub fn matrix(&self) -> ArrayView2<'_, f64> {
        self.matrix.view()
    }

    /// An endless random path, whose first state is `start`.
    pub fn simulate<R: Rng + ?Sized>(
        &self,
        start: usize,
        rng: &mut R,
    ) -> Result<impl Iterator<Item = usize>> {
        let states = self.states();
        require_state(|| "the start".into(), start, states)?;
        // A row is summed when it is first visited, so a short path is cheap.
        let mut cumulative = vec![Vec::new(); states];
        Ok(std::iter::successors(Some(start), move |&state| {
            let sums = &mut cumulative[state];
            if sums.is_empty() {
                sums.extend(self.matrix.row(state).iter().scan(0.0, |sum, p| {
                    *sum += p;
                    Some(*sum)
                }));
            }
            let level = (1.0 - rng.random::<f64>()) * sums[states - 1];
            Some(sums.partition_point(|&sum| sum < level))
        }))
    }

    /// The law of the state `steps` steps after it had the law `initial`.
    pub fn law_after(&self, initial: &[f64], mut steps: u64) -> Result<Vec<f64>> {
        require_law(initial, self.states(), "the initial law")?;
        let (mut law, mut power): (Array1<f64>, _) =
            (aview1(initial).to_owned(), self.matrix.clone());
        let mut advance = |power: &Array2<f64>| law = law.dot(power);
        // Squaring pays only when it saves as many products with a vector as there are states.
        while steps > self.states() as u64 / 4 + 1 {
            if steps % 2 == 1 {
                advance(&power);
            }
            (power, steps) = (compose(&power, &power), steps / 2);
        }
        (0..steps).for_each(|_| advance(&power));
        Ok((&law / law.sum()).to_vec())
    }

    /// Whether every stationary law has detailed balance, to a relative 10⁻⁹ in each flow.
    pub fn is_reversible(&self) -> Result<bool> {
        let balanced = |law: &Vec<f64>| {
            self.matrix.indexed_iter().all(|((i, j), p)| {
                let (forth, back) = (law[i] * p, law[j] * self.matrix[[j, i]]);
                (forth - back).abs() <= TOLERANCE * forth.max(back) + f64::MIN_POSITIVE
            })
        };
        // The laws have disjoint supports, so their sum is balanced only if each is.
        let mut sum = vec![0.0; self.states()];
        for law in self.stationary_laws()? {
            sum.iter_mut().zip(law).for_each(|(sum, p)| *sum += p);
        }
        Ok(balanced(&sum))
    }

    /// The fewest steps after which, from any start, the law is within `distance` of the stationary
    /// one in total variation. The usual distance is 1/4, and the least is 10⁻¹².
    pub fn mixing_time(&self, distance: f64) -> Result<u64> {
        check::that(
            "the distance",
            distance,
            (1e-12..1.0).contains(&distance),
            "from 1e-12 to below 1",
        )?;
        let stationary = self.stationary()?;
        if let Some(period) =
            self.classes().iter().find_map(|c| c.period.filter(|&p| c.closed && p > 1))
        {
            return Err(Error::Invalid(format!("the chain never mixes: it has period {period}")));
        }
        let is_mixed = |power: &Array2<f64>| {
            let gaps =
                power.rows().into_iter().map(|row| (&row - &aview1(&stationary)).abs().sum());
            gaps.fold(0.0, f64::max) <= 2.0 * distance
        };
        let mut unmixed = Array2::eye(self.states());
        if is_mixed(&unmixed) {
            return Ok(0);
        }
        // The distance never grows, so the last unmixed time can be built from its binary digits.
        let mut powers = vec![self.matrix.clone()];
        while let Some(last) = powers.last().filter(|last| !is_mixed(last)) {
            if powers.len() == 64 {
                return Err(Error::Numerical("the mixing time is above 2⁶³ steps".into()));
            }
            powers.push(compose(last, last));
        }
        let mut time = 0;
        for (digit, power) in powers.iter().enumerate().rev().skip(1) {
            let later = compose(&unmixed, power);
            if !is_mixed(&later) {
                (unmixed, time) = (later, time + (1 << digit));
            }
        }
        Ok(time + 1)
    }
}

impl TryFrom<Vec<Vec<f64>>> for MarkovChain {
    type Error = Error;

    fn try_from(rows: Vec<Vec<f64>>) -> Result<Self> {
        Self::new(&rows)
    }
}

impl From<MarkovChain> for Vec<Vec<f64>> {
    fn from(chain: MarkovChain) -> Self {
        chain.matrix.rows().into_iter().map(|row| row.to_vec()).collect()
    }
}
