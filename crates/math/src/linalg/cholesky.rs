use ndarray::{Array2, ArrayView2};
use posterity_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{Matrix, check_square, engine};
use crate::sums::dot;

/// A positive definite matrix `A`, held as the lower triangular `L` with `A = L Lᵀ`.
///
/// Methods that take a vector need one of length [`dim`](Self::dim), and panic on a shorter one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>", into = "Vec<f64>")]
pub struct Cholesky {
    dim: usize,
    /// The rows of `L` up to the diagonal, end to end.
    entries: Vec<f64>,
}

#[inline]
fn row_start(i: usize) -> usize {
    i * (i + 1) / 2
}

impl Cholesky {
    /// Factorises a symmetric matrix, which errors call `name`. Every test is relative to the
    /// diagonal, so rows may have any units.
    pub fn new(matrix: ArrayView2<f64>, name: &str) -> Result<Self> {
        Self::if_definite(matrix, name)?
            .ok_or_else(|| Error::Invalid(format!("`{name}` is not positive definite")))
    }

    /// As [`new`](Self::new), but `None` for a symmetric matrix that is not positive definite.
    pub fn if_definite(matrix: ArrayView2<f64>, name: &str) -> Result<Option<Self>> {
        check_square(matrix, name)?;
        if matrix.is_empty() {
            return Err(Error::Invalid(format!("`{name}` is empty")));
        }
        let sds = matrix.diag().mapv(|variance| variance.abs().sqrt());
        let uneven = |&((i, j), value): &((usize, usize), &f64)| {
            (value - matrix[[j, i]]).abs() > 1e-8 * sds[i] * sds[j]
        };
        if let Some(((i, j), &value)) = matrix.indexed_iter().find(uneven) {
            let mirror = format!("equal to {name}[{},{}], {}", j + 1, i + 1, matrix[[j, i]]);
            return Err(Error::out_of_range(format!("{name}[{},{}]", i + 1, j + 1), value, mirror));
        }
        // A pivot within rounding of zero belongs to a singular matrix.
        let least = (2.0 * sds.len() as f64 * f64::EPSILON).sqrt();
        let lower = engine::cholesky(matrix)
            .filter(|lower| (0..sds.len()).all(|i| lower[[i, i]] > least * sds[i]));
        Ok(lower.map(|lower| Self::from_fn(sds.len(), |i, j| lower[[i, j]])))
    }

    /// The factor whose entries on and below the diagonal are `entry(i, j)`, asked for by rows.
    /// The diagonal must be positive.
    pub fn from_fn(dim: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Self {
        let mut entries = Vec::with_capacity(row_start(dim));
        (0..dim).for_each(|i| entries.extend((0..i + 1).map(|j| entry(i, j))));
        Self { dim, entries }
    }

    /// Becomes the factor of the small matrix whose lower triangle is `entry(i, j)`, in the memory
    /// that it has. It stops with `false` at a row that is all but a combination of earlier ones.
    pub fn refactorise(&mut self, dim: usize, entry: impl Fn(usize, usize) -> f64) -> bool {
        self.entries.clear();
        for i in 0..dim {
            self.dim = i;
            for j in 0..i {
                let (own, other) = (&self.entries[row_start(i)..], self.row(j));
                self.entries.push((entry(i, j) - dot(own, other)) / other[j]);
            }
            let own = &self.entries[row_start(i)..];
            let left = entry(i, i) - dot(own, own);
            if !left.is_finite() || left <= 1e-12 * entry(i, i) {
                self.entries.truncate(row_start(i));
                return false;
            }
            self.entries.push(left.sqrt());
        }
        self.dim = dim;
        true
    }

    /// The number of rows.
    #[inline]
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// Row `i` of `L`, up to the diagonal.
    #[inline]
    pub fn row(&self, i: usize) -> &[f64] {
        &self.entries[row_start(i)..][..=i]
    }

    /// `L`.
    pub fn lower(&self) -> Array2<f64> {
        Array2::from_shape_fn((self.dim, self.dim), |(i, j)| *self.row(i).get(j).unwrap_or(&0.0))
    }

    /// `A`.
    pub fn matrix(&self) -> Array2<f64> {
        Array2::from_shape_fn((self.dim, self.dim), |(i, j)| dot(self.row(i), self.row(j)))
    }

    /// `A⁻¹`.
    pub fn inverse(&self) -> Array2<f64> {
        let inverse = self.inverse_factor();
        Array2::from_shape_fn((self.dim, self.dim), |(i, j)| {
            (i.max(j)..self.dim).map(|k| inverse.row(k)[i] * inverse.row(k)[j]).sum()
        })
    }

    /// `L⁻¹`.
    #[must_use]
    pub fn inverse_factor(&self) -> Self {
        /// From here the blocked algorithm repays copying the factor.
        const BLOCKED: usize = 64;
        if self.dim < BLOCKED {
            return self.solve_factor(&Self::from_fn(self.dim, |i, j| f64::from(i == j)));
        }
        let (mut lower, mut inverse) = (Matrix::zeros(self.dim, self.dim), Matrix::default());
        for j in 0..self.dim {
            (j..self.dim).for_each(|i| lower.column_mut(j)[i] = self.row(i)[j]);
        }
        lower.invert_factor(&mut inverse, 1);
        Self::from_fn(self.dim, |i, j| inverse.column(j)[i])
    }

    /// `L⁻¹ M`, where `M` is the factor of `other`.
    #[must_use]
    pub fn solve_factor(&self, other: &Self) -> Self {
        let mut entries = other.entries.clone();
        for i in 0..self.dim {
            let (earlier, rest) = entries.split_at_mut(row_start(i));
            let (row, weights) = (&mut rest[..=i], self.row(i));
            for k in 0..i {
                let solved = &earlier[row_start(k)..][..=k];
                row.iter_mut().zip(solved).for_each(|(entry, x)| *entry -= weights[k] * x);
            }
            row.iter_mut().for_each(|entry| *entry /= weights[i]);
        }
        Self { dim: self.dim, entries }
    }

    /// `L M`, where `M` is the factor of `other`.
    #[must_use]
    pub fn times_factor(&self, other: &Self) -> Self {
        Self::from_fn(self.dim, |i, j| (j..=i).map(|k| self.row(i)[k] * other.row(k)[j]).sum())
    }

    /// The factor `multiple × L`.
    #[must_use]
    pub fn scaled(&self, multiple: f64) -> Self {
        Self { dim: self.dim, entries: self.entries.iter().map(|entry| entry * multiple).collect() }
    }

    /// `ln det A`.
    #[inline]
    pub fn ln_determinant(&self) -> f64 {
        let diagonal = || (0..self.dim).map(|i| self.row(i)[i]);
        let (product, safe) = diagonal()
            .fold((1.0, true), |(product, safe), x| (product * x, safe && product > 1e-200));
        2.0 * if safe && f64::is_normal(product) {
            product.ln()
        } else {
            diagonal().map(f64::ln).sum()
        }
    }

    /// The trace of `A`.
    pub fn trace(&self) -> f64 {
        dot(&self.entries, &self.entries)
    }

    /// Replaces `x` by `L⁻¹ x`, and returns its squared length, which is `xᵀ A⁻¹ x`.
    #[inline]
    pub fn whiten(&self, x: &mut [f64]) -> f64 {
        let mut squares = 0.0;
        for i in 0..self.dim {
            let row = self.row(i);
            x[i] = (x[i] - dot(&row[..i], x)) / row[i];
            squares += x[i] * x[i];
        }
        squares
    }

    /// `(x - centre)ᵀ A⁻¹ (x - centre)`, with no allocation in up to 16 dimensions.
    #[inline]
    pub fn squared_distance(&self, x: &[f64], centre: &[f64]) -> f64 {
        let (mut short, mut long) = ([0.0; 16], Vec::new());
        let gap = short.get_mut(..self.dim).unwrap_or_else(|| {
            long.resize(self.dim, 0.0);
            &mut long
        });
        (0..self.dim).for_each(|i| gap[i] = x[i] - centre[i]);
        self.whiten(gap)
    }

    /// Replaces `z` by `L z`.
    pub fn colour(&self, z: &mut [f64]) {
        for i in (0..self.dim).rev() {
            z[i] = dot(self.row(i), z);
        }
    }

    /// Replaces `x` by `Lᵀ x`.
    pub fn colour_transposed(&self, x: &mut [f64]) {
        for i in 0..self.dim {
            let value = std::mem::take(&mut x[i]);
            x.iter_mut().zip(self.row(i)).for_each(|(entry, weight)| *entry += weight * value);
        }
    }

    /// Replaces `x` by `L⁻ᵀ x`.
    pub fn solve_transposed(&self, x: &mut [f64]) {
        for i in (0..self.dim).rev() {
            let row = self.row(i);
            let solved = x[i] / row[i];
            x[i] = solved;
            x[..i].iter_mut().zip(row).for_each(|(entry, weight)| *entry -= weight * solved);
        }
    }

    /// Replaces `x` by `A⁻¹ x`.
    pub fn solve(&self, x: &mut [f64]) {
        self.whiten(x);
        self.solve_transposed(x);
    }

    /// Adds `weight × x xᵀ` to `A`, using `x` as scratch space.
    ///
    /// A negative weight may leave less than a millionth of the determinant, where digits are
    /// lost. Then this returns `false`, and the factor must be built afresh.
    #[must_use]
    pub fn update(&mut self, weight: f64, x: &mut [f64]) -> bool {
        let mut kept = 1.0;
        for k in 0..self.dim {
            let pivot = self.entries[row_start(k) + k];
            let slope = x[k] / pivot;
            let next = kept + weight * slope * slope;
            if !(next > 1e-6 && next.is_finite()) {
                return false;
            }
            let (stretch, pull) = ((next / kept).sqrt(), weight * slope / kept);
            self.entries[row_start(k) + k] = pivot * stretch;
            let shrink = stretch.recip();
            for (i, rest) in x.iter_mut().enumerate().take(self.dim).skip(k + 1) {
                let entry = &mut self.entries[row_start(i) + k];
                (*entry, *rest) = ((*entry + pull * *rest) * shrink, *rest - slope * *entry);
            }
            kept = next;
        }
        true
    }
}

impl From<Cholesky> for Vec<f64> {
    fn from(factor: Cholesky) -> Self {
        factor.entries
    }
}

impl TryFrom<Vec<f64>> for Cholesky {
    type Error = Error;

    fn try_from(entries: Vec<f64>) -> Result<Self> {
        let factor = Self { dim: (2 * entries.len()).isqrt(), entries };
        let valid = row_start(factor.dim) == factor.entries.len()
            && factor.entries.iter().all(|entry| entry.is_finite())
            && (0..factor.dim).all(|i| factor.row(i)[i] > 0.0);
        let rule = "a Cholesky factor must be a finite triangle with a positive diagonal";
        if valid { Ok(factor) } else { Err(Error::Invalid(rule.into())) }
    }
}
