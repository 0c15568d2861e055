use serde::{Deserialize, Serialize};

/// A lower-triangular matrix, packed by rows, for the small factors that a step rebuilds or applies
/// without allocating.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lower(Vec<f64>);

fn start(row: usize) -> usize {
    row * (row + 1) / 2
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Lower {
    pub fn zeros(dim: usize) -> Self {
        Self(vec![0.0; start(dim)])
    }

    #[inline]
    pub fn row(&self, i: usize) -> &[f64] {
        &self.0[start(i)..start(i + 1)]
    }

    #[inline]
    pub fn row_mut(&mut self, i: usize) -> &mut [f64] {
        &mut self.0[start(i)..start(i + 1)]
    }

    /// Makes the first `dim` rows the Cholesky factor of the matrix that `entry` gives, unless one
    /// of its rows is a combination of the others to within rounding.
    #[must_use]
    pub fn factorise(&mut self, dim: usize, entry: impl Fn(usize, usize) -> f64) -> bool {
        for i in 0..dim {
            let (above, row) = self.0.split_at_mut(start(i));
            for j in 0..i {
                let other = &above[start(j)..start(j + 1)];
                row[j] = (entry(i, j) - dot(&row[..j], other)) / other[j];
            }
            let left = entry(i, i) - dot(&row[..i], row);
            if !left.is_finite() || left <= 1e-12 * entry(i, i) {
                return false;
            }
            row[i] = left.sqrt();
        }
        true
    }

    /// `x ← L x`.
    #[inline]
    pub fn apply(&self, x: &mut [f64]) {
        for i in (0..x.len()).rev() {
            x[i] = dot(self.row(i), x);
        }
    }

    /// `x ← Lᵀ x`.
    pub fn apply_transposed(&self, x: &mut [f64]) {
        for i in 0..x.len() {
            let value = std::mem::take(&mut x[i]);
            x.iter_mut().zip(self.row(i)).for_each(|(x, entry)| *x += entry * value);
        }
    }

    /// `x ← L⁻¹ x`.
    pub fn solve(&self, x: &mut [f64]) {
        for i in 0..x.len() {
            x[i] = (x[i] - dot(self.row(i), &x[..i])) / self.row(i)[i];
        }
    }

    /// `x ← L⁻ᵀ x`.
    pub fn solve_transposed(&self, x: &mut [f64]) {
        for i in (0..x.len()).rev() {
            let value = x[i] / self.row(i)[i];
            x[..i].iter_mut().zip(self.row(i)).for_each(|(x, entry)| *x -= entry * value);
            x[i] = value;
        }
    }
}
