//! The Indian buffet process (Griffiths and Ghahramani, 2011), which is the beta process with its
//! weights integrated out (Thibaux and Jordan, 2007).

use ndarray::{Array2, ArrayView2};
use posterity_core::{Error, Result};
use posterity_distributions::Poisson;
use posterity_math::special::{digamma_rise, ln_beta, ln_factorial};
use rand::distr::Open01;
use rand::{Rng, RngExt};

const LARGEST_CONCENTRATION: f64 = 1e4;
/// Stick-breaking ends once the expected number of features still to come is below this.
const LEFT_OVER: f64 = 1e-12;

/// A random binary matrix, with a row for each object and a column for each feature that some
/// object has. A row has Poisson(`concentration`) features.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IndianBuffet {
    concentration: f64,
}

impl IndianBuffet {
    /// The process with this concentration, which is at most 10,000.
    pub fn new(concentration: f64) -> Result<Self> {
        if concentration > 0.0 && concentration <= LARGEST_CONCENTRATION {
            return Ok(Self { concentration });
        }
        Err(Error::out_of_range("`concentration`", concentration, "above 0 and at most 10,000"))
    }

    /// The mean of the Poisson number of features among `rows`.
    pub fn expected_features(&self, rows: usize) -> f64 {
        self.concentration * harmonic(rows)
    }

    /// A matrix drawn a row at a time: row `i` takes a feature of `m` earlier rows with probability
    /// `m / i`, and then Poisson(`concentration / i`) new ones.
    pub fn draw<R: Rng + ?Sized>(&self, rows: usize, rng: &mut R) -> Array2<bool> {
        let mut columns: Vec<(usize, Vec<bool>)> = Vec::new();
        for row in 0..rows {
            for (count, column) in &mut columns {
                column[row] = rng.random_range(0..=row) < *count;
                *count += usize::from(column[row]);
            }
            let new = poisson(self.concentration / (row + 1) as f64, rng);
            columns.extend((0..new).map(|_| (1, only(row, rows))));
        }
        Array2::from_shape_fn((rows, columns.len()), |(row, k)| columns[k].1[row])
    }

    /// The beta process's weights, which are the features' probabilities, from the largest down
    /// and without end (Teh, Görür and Ghahramani, 2007).
    pub fn sticks<'a, R: Rng + ?Sized>(
        &self,
        rng: &'a mut R,
    ) -> impl Iterator<Item = f64> + use<'a, R> {
        let (power, mut stick) = (self.concentration.recip(), 1.0);
        std::iter::repeat_with(move || {
            stick *= rng.sample::<f64, _>(Open01).powf(power);
            stick
        })
    }

    /// A matrix with the law of [`draw`](Self::draw), but for the order of its columns, in which
    /// each row takes each feature with the probability of its stick.
    pub fn draw_by_sticks<R: Rng + ?Sized>(&self, rows: usize, rng: &mut R) -> Array2<bool> {
        let matters = |stick: &f64| stick * self.expected_features(1) * rows as f64 > LEFT_OVER;
        let sticks: Vec<f64> = self.sticks(rng).take_while(matters).collect();
        let columns: Vec<Vec<bool>> = (sticks.into_iter())
            .map(|stick| (0..rows).map(|_| rng.random_bool(stick)).collect::<Vec<_>>())
            .filter(|column| column.contains(&true))
            .collect();
        Array2::from_shape_fn((rows, columns.len()), |(row, k)| columns[k][row])
    }

    /// The log probability of the left-ordered class of `matrix`: of all matrices that differ from
    /// it only in the order of columns, and in columns of zeros.
    pub fn ln_probability(&self, matrix: ArrayView2<bool>) -> f64 {
        let mut columns: Vec<Vec<bool>> =
            matrix.columns().into_iter().map(|c| c.to_vec()).collect();
        columns.retain(|column| column.contains(&true));
        columns.sort_unstable();
        let of_column = |column: &Vec<bool>| self.concentration.ln() + ln_pattern(column);
        let repeats = columns.chunk_by(|a, b| a == b).map(|same| ln_factorial(same.len() as f64));
        columns.iter().map(of_column).sum::<f64>()
            - repeats.sum::<f64>()
            - self.expected_features(matrix.nrows())
    }
}

/// `1 + 1/2 + … + 1/count`.
pub(crate) fn harmonic(count: usize) -> f64 {
    digamma_rise(1.0, count as f64)
}

pub(crate) fn ones(column: &[bool]) -> usize {
    column.iter().filter(|&&has| has).count()
}

/// The log of the expected number of columns with exactly this pattern, at concentration 1.
pub(crate) fn ln_pattern(column: &[bool]) -> f64 {
    let count = ones(column);
    ln_beta(count as f64, (column.len() - count + 1) as f64)
}

/// The column of a feature that only `row` has.
pub(crate) fn only(row: usize, rows: usize) -> Vec<bool> {
    (0..rows).map(|other| other == row).collect()
}

pub(crate) fn poisson<R: Rng + ?Sized>(rate: f64, rng: &mut R) -> usize {
    Poisson::new(rate).map_or(0, |poisson| rng.sample::<f64, _>(poisson) as usize)
}
