use posterity_core::check;

use super::*;

/// The count, mean and centred sums of products of real observations.
///
/// The mean is kept relative to the first observation, so a large offset loses nothing. Removing an
/// observation does lose the digits that its square had covered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scatter {
    pub(super) count: f64,
    pub(super) origin: Vec<f64>,
    pub(super) offset: Vec<f64>,
    /// By rows.
    pub(super) products: Vec<f64>,
    #[cfg(feature = "multivariate")]
    #[serde(skip)]
    pub(super) cache: Option<super::wishart::Cache>,
}

/// Above this, a sum of squares could overflow.
const LARGEST: f64 = 1e140;

pub(super) fn check_point(x: &[f64], dim: usize) -> Result<()> {
    check::length("the observation", x.len(), dim)?;
    let Some(i) = x.iter().position(|x| x.is_nan() || x.abs() > LARGEST) else { return Ok(()) };
    let name = if dim == 1 { "the value".into() } else { format!("element {}", i + 1) };
    Err(Error::out_of_range(name, x[i], format!("a number of size at most {LARGEST:e}")))
}

impl Scatter {
    pub(super) fn new(dim: usize) -> Self {
        Self {
            count: 0.0,
            origin: vec![0.0; dim],
            offset: vec![0.0; dim],
            products: vec![0.0; dim * dim],
            #[cfg(feature = "multivariate")]
            cache: None,
        }
    }

    /// The total weight of the observations.
    pub fn count(&self) -> f64 {
        self.count
    }

    /// Their mean.
    pub fn mean(&self) -> Vec<f64> {
        (0..self.origin.len()).map(|i| self.beyond(i, 0.0)).collect()
    }

    /// Element `i` of the mean, less `x`.
    pub(super) fn beyond(&self, i: usize, x: f64) -> f64 {
        (self.origin[i] - x) + self.offset[i]
    }

    pub(super) fn check(&self, dim: usize) -> Result<()> {
        check_in(Domain::NonNegative, self.count, "the number of observations")?;
        check_each(Domain::Finite, &self.origin, "origin", dim)?;
        check_each(Domain::Finite, &self.offset, "offset", dim)?;
        check_each(Domain::Finite, &self.products, "products", dim * dim)?;
        let domain = |square: f64| if self.count > 0.0 { square } else { -square.abs() };
        self.products.iter().step_by(dim + 1).try_for_each(|&square| {
            check_in(Domain::NonNegative, domain(square), "a sum of squares")
        })
    }

    pub(super) fn add(&mut self, x: &[f64], weight: f64) {
        self.pool(weight, x, |_| 0.0);
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.pool(other.count, &other.origin, |i| other.offset[i]);
        self.products.iter_mut().zip(&other.products).for_each(|(sum, more)| *sum += more);
    }

    /// Adds `weight` observations at `origin + offset`.
    fn pool(&mut self, weight: f64, origin: &[f64], offset: impl Fn(usize) -> f64) {
        let (before, dim) = (self.count, origin.len());
        shift(&mut self.count, weight);
        if before == 0.0 || self.count == 0.0 {
            self.origin.copy_from_slice(origin);
            self.offset.iter_mut().enumerate().for_each(|(i, entry)| *entry = offset(i));
            self.products.fill(0.0);
            return;
        }
        let share = weight / self.count;
        let gap = |from: &Self, i: usize| offset(i) - from.beyond(i, origin[i]);
        for i in 0..dim {
            for j in 0..dim {
                let change = gap(self, i) * gap(self, j) * (before * share);
                let product = &mut self.products[i * dim + j];
                *product += change;
                if i == j && *product < 1e-14 * change.abs() && *product > 1e-6 * change {
                    *product = 0.0;
                }
            }
        }
        (0..dim).for_each(|i| self.offset[i] += share * gap(self, i));
    }
}
