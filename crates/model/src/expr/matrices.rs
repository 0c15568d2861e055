//! Matrix operations.

use std::sync::Arc;

use posterity_core::Error;
use posterity_math::simd::PackedMatrix;

use super::{Expr, Operand, Shape};
use crate::graph::{Identity, Op};
use crate::operations::{Cholesky, MatrixProduct, SolveLower};

impl<'m> Expr<'m> {
    /// Row `i` of a matrix, as a vector.
    pub fn row(self, i: usize) -> Self {
        let (rows, columns) = (self.shape.rows(), self.shape.columns());
        if i < rows {
            self.slice(i * columns..(i + 1) * columns)
        } else {
            self.out_of_bounds("the row".into(), i, rows)
        }
    }

    /// Column `j` of a matrix, as a vector.
    pub fn column(self, j: usize) -> Self {
        let (rows, columns) = (self.shape.rows(), self.shape.columns());
        if j < columns {
            self.pick(Shape::Vector(rows), |i| i * columns + j)
        } else {
            self.out_of_bounds("the column".into(), j, columns)
        }
    }

    /// The diagonal of a matrix, as a vector.
    pub fn diagonal(self) -> Self {
        let (rows, columns) = (self.shape.rows(), self.shape.columns());
        self.pick(Shape::Vector(rows.min(columns)), |i| i * columns + i)
    }

    /// The transpose. A vector counts as a column.
    pub fn transpose(self) -> Self {
        let (rows, columns) = (self.shape.rows(), self.shape.columns());
        self.pick(Shape::Matrix(columns, rows), |i| i % rows * columns + i / rows)
    }

    /// The product of two vectors, two matrices, or a matrix and a vector in either order.
    pub fn dot(self, other: impl Into<Operand<'m>>) -> Self {
        let (m, other) = (self.builder, self.builder.data(other));
        let (rows, inner, columns, shape) = match (self.shape, other.shape) {
            (Shape::Vector(n), Shape::Vector(k)) if n == k => (1, n, 1, Shape::Scalar),
            (Shape::Vector(n), Shape::Matrix(k, _)) if n == k => {
                return other.transpose().dot(self);
            }
            (Shape::Matrix(rows, n), Shape::Vector(k)) if n == k => {
                (rows, n, 1, Shape::Vector(rows))
            }
            (Shape::Matrix(rows, n), Shape::Matrix(k, columns)) if n == k => {
                (rows, n, columns, Shape::Matrix(rows, columns))
            }
            (left, right) => {
                return m.fail(Error::Shape(format!("{left} is multiplied with {right}")));
            }
        };
        match (self.values(), other.values()) {
            _ if shape.len() == 0 || inner == 0 => m.data(0.0).broadcast(shape),
            (Some(values), _) => {
                let matrix = Identity(Arc::new(PackedMatrix::from_fn(rows, inner, |i, j| {
                    values[i * inner + j]
                })));
                let times = |vector: Self| {
                    m.push(Op::Product(matrix.clone()), &[vector], Shape::Vector(rows))
                };
                if columns == 1 {
                    times(other).reshape(shape)
                } else {
                    m.columns((0..columns).map(|j| times(other.column(j))))
                }
            }
            (None, Some(_)) if shape == Shape::Scalar => other.dot(self),
            _ if shape == Shape::Scalar => (self * other).sum(),
            _ => m.call(MatrixProduct { inner, columns, rows }, [self, other], shape),
        }
    }

    /// The lower Cholesky factor of a symmetric matrix, of which only the lower triangle is read.
    /// It is NaN, which rejects the point, if the matrix is not positive definite.
    pub fn cholesky(self) -> Self {
        match self.shape {
            Shape::Matrix(size, columns) if size == columns => {
                self.builder.call(Cholesky { size }, [self], self.shape)
            }
            shape => {
                self.builder.fail(Error::Shape(format!("a Cholesky factor is taken of {shape}")))
            }
        }
    }

    /// The `x` with `self x = right`, for a lower triangular `self` and a vector or matrix `right`.
    pub fn solve_lower(self, right: impl Into<Operand<'m>>) -> Self {
        let right = self.builder.data(right);
        let (size, columns) = (right.shape.rows(), right.shape.columns());
        if self.shape != Shape::Matrix(size, size) {
            return self
                .builder
                .fail(Error::Shape(format!("{} is solved against {}", self.shape, right.shape)));
        }
        self.builder.call(SolveLower { size, columns }, [self, right], right.shape)
    }
}
