//! Linear algebra on matrices that depend on parameters, stored row by row.

use posterity_math::sums::dot;

use super::{Operation, add_scaled};

pub(crate) struct MatrixProduct {
    pub rows: usize,
    pub inner: usize,
    pub columns: usize,
}

impl Operation for MatrixProduct {
    fn forward(&self, input: &[f64], output: &mut [f64], _: &mut [f64]) {
        let (left, right) = input.split_at(self.rows * self.inner);
        for (out, row) in output.chunks_exact_mut(self.columns).zip(left.chunks_exact(self.inner)) {
            if let [out] = out {
                *out = dot(row, right);
            } else {
                out.fill(0.0);
                row.iter()
                    .zip(right.chunks_exact(self.columns))
                    .for_each(|(&factor, right)| add_scaled(out, factor, right));
            }
        }
    }

    fn backward(
        &self,
        input: &[f64],
        _: &[f64],
        output_gradient: &[f64],
        input_gradient: &mut [f64],
        _: &mut [f64],
    ) {
        let (left, right) = input.split_at(self.rows * self.inner);
        let (left_gradient, right_gradient) = input_gradient.split_at_mut(left.len());
        let rows = left.chunks_exact(self.inner).zip(left_gradient.chunks_exact_mut(self.inner));
        for (slopes, (row, row_gradient)) in output_gradient.chunks_exact(self.columns).zip(rows) {
            if let [slope] = *slopes {
                add_scaled(row_gradient, slope, right);
                add_scaled(right_gradient, slope, row);
                continue;
            }
            let right =
                right.chunks_exact(self.columns).zip(right_gradient.chunks_exact_mut(self.columns));
            for (k, (right, right_gradient)) in right.enumerate() {
                row_gradient[k] = dot(slopes, right);
                add_scaled(right_gradient, row[k], slopes);
            }
        }
    }
}

pub(crate) struct Cholesky {
    pub size: usize,
}

impl Operation for Cholesky {
    /// Goes column by column, since the entries of a column do not wait for one another.
    fn forward(&self, input: &[f64], output: &mut [f64], reciprocals: &mut [f64]) {
        let size = self.size;
        for j in 0..size {
            let (pivot, below) = output[j * size..].split_at_mut(size);
            let square = input[j * size + j] - dot(&pivot[..j], &pivot[..j]);
            if square <= 0.0 {
                return output.fill(f64::NAN);
            }
            pivot[j] = square.sqrt();
            pivot[j + 1..].fill(0.0);
            reciprocals[j] = pivot[j].recip();
            for (row, given) in
                below.chunks_exact_mut(size).zip(input[(j + 1) * size..].chunks_exact(size))
            {
                row[j] = (given[j] - dot(&row[..j], &pivot[..j])) * reciprocals[j];
            }
        }
    }

    /// The steps of `forward`, undone in reverse.
    fn backward(
        &self,
        _: &[f64],
        output: &[f64],
        output_gradient: &[f64],
        gradient: &mut [f64],
        reciprocals: &mut [f64],
    ) {
        let size = self.size;
        gradient.copy_from_slice(output_gradient);
        for j in (0..size).rev() {
            let (pivot, below) = output[j * size..].split_at(size);
            let (pivot_slopes, below_slopes) = gradient[j * size..].split_at_mut(size);
            for (row, slopes) in below.chunks_exact(size).zip(below_slopes.chunks_exact_mut(size)) {
                let slope = slopes[j] * reciprocals[j];
                slopes[j] = slope;
                add_scaled(&mut slopes[..j], -slope, pivot);
                add_scaled(&mut pivot_slopes[..=j], -slope, row);
            }
            let slope = pivot_slopes[j] * reciprocals[j];
            add_scaled(&mut pivot_slopes[..j], -slope, pivot);
            pivot_slopes[j] = 0.5 * slope;
            pivot_slopes[j + 1..].fill(0.0);
        }
    }

    fn scratch_len(&self) -> usize {
        self.size
    }
}

pub(crate) struct SolveLower {
    pub size: usize,
    pub columns: usize,
}

impl Operation for SolveLower {
    fn forward(&self, input: &[f64], output: &mut [f64], _: &mut [f64]) {
        let (matrix, right) = input.split_at(self.size * self.size);
        output.copy_from_slice(right);
        for (i, row) in matrix.chunks_exact(self.size).enumerate() {
            let (solved, rest) = output.split_at_mut(i * self.columns);
            let current = &mut rest[..self.columns];
            row.iter()
                .zip(solved.chunks_exact(self.columns))
                .for_each(|(factor, solved)| add_scaled(current, -factor, solved));
            current.iter_mut().for_each(|value| *value /= row[i]);
        }
    }

    fn backward(
        &self,
        input: &[f64],
        output: &[f64],
        output_gradient: &[f64],
        input_gradient: &mut [f64],
        _: &mut [f64],
    ) {
        let (matrix_gradient, slopes) = input_gradient.split_at_mut(self.size * self.size);
        slopes.copy_from_slice(output_gradient);
        for (i, row_gradient) in matrix_gradient.chunks_exact_mut(self.size).enumerate().rev() {
            let row = &input[i * self.size..][..=i];
            let (earlier, rest) = slopes.split_at_mut(i * self.columns);
            let current = &mut rest[..self.columns];
            current.iter_mut().for_each(|slope| *slope /= row[i]);
            row.iter()
                .zip(earlier.chunks_exact_mut(self.columns))
                .for_each(|(factor, earlier)| add_scaled(earlier, -factor, current));
            row_gradient[..=i]
                .iter_mut()
                .zip(output.chunks_exact(self.columns))
                .for_each(|(slope, solved)| *slope = -dot(current, solved));
        }
    }
}
