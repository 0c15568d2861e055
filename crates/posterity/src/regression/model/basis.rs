//! Orthonormal columns that span a design matrix.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ShapeBuilder, s};
use posterity_math::sums::root_mean_square;

/// The root mean square, whatever the unit.
pub(super) fn rms(values: ArrayView1<f64>) -> f64 {
    root_mean_square(values.as_standard_layout().as_slice().expect("made adjacent"), 0.0)
}

/// `X = Q R` by modified Gram-Schmidt, which keeps identical rows identical. The columns of `Q` have
/// a mean square of one, or are zero where a column of `X` depends on the earlier ones.
pub(super) struct Basis {
    pub q: Array2<f64>,
    /// `R⁻¹`, upper triangular: coefficients of `X` from those of `Q`.
    pub to_coefficients: Array2<f64>,
    pub is_dependent: Vec<bool>,
}

impl Basis {
    /// Takes the columns of `matrix` in `order`.
    pub fn new(matrix: ArrayView2<f64>, order: &[usize]) -> Self {
        let (rows, width) = (matrix.nrows(), order.len());
        let mut q = Array2::zeros((rows, width).f());
        let mut inverse = Array2::<f64>::eye(width);
        let mut is_dependent = vec![false; width];
        for (j, &source) in order.iter().enumerate() {
            let (done, mut column) = q.multi_slice_mut((s![.., ..j], s![.., j]));
            let size = rms(matrix.column(source));
            column.assign(&matrix.column(source));
            let mut spread = size;
            for (k, earlier) in done.columns().into_iter().enumerate() {
                let overlap = earlier.dot(&column) / rows as f64;
                column.scaled_add(-overlap, &earlier);
                let (known, mut new) = inverse.multi_slice_mut((s![..=k, k], s![..=k, j]));
                new.scaled_add(-overlap, &known);
                if k == 0 {
                    spread = rms(column.view());
                }
            }
            let mut left = rms(column.view());
            is_dependent[j] = left <= (1e-9 * spread).max(1e-14 * size);
            if is_dependent[j] {
                // The data say nothing of this direction, so its scale serves only the prior.
                left = if spread > 1e-14 * size {
                    spread
                } else if size > 0.0 {
                    size
                } else {
                    1.0
                };
                column.fill(0.0);
            }
            column /= left;
            inverse.column_mut(j).mapv_inplace(|entry| entry / left);
        }
        Self { q, to_coefficients: inverse, is_dependent }
    }

    /// Takes the part that the columns span out of `values`, and returns its coordinates.
    pub fn remove_from(&self, values: &mut Array1<f64>) -> Array1<f64> {
        let coordinates = self.q.columns().into_iter().map(|column| {
            let overlap = column.dot(values) / column.len() as f64;
            values.scaled_add(-overlap, &column);
            overlap
        });
        coordinates.collect()
    }
}
