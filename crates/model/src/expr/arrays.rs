//! Indexing, joining and reducing.

use std::ops::Range;

use posterity_core::Error;
use posterity_math::Real;

use super::{Expr, Operand, Shape};
use crate::Builder;
use crate::graph::Op;
use crate::operations::{CumulativeSum, LnSumExp};

impl<'m> Expr<'m> {
    /// The expression of `shape` whose element `i` is element `index(i)` of `self`.
    pub(crate) fn pick(self, shape: Shape, index: impl Fn(usize) -> usize) -> Self {
        if let Err(error) = self.builder.check_room(shape) {
            return self.builder.fail(error);
        }
        match (0..shape.len()).map(&index).find(|&index| index >= self.len()) {
            Some(index) => self.out_of_bounds("the index".into(), index, self.len()),
            None => self.builder.push(
                Op::Gather((0..shape.len()).map(|i| index(i) as u32).collect()),
                &[self],
                shape,
            ),
        }
    }

    pub(super) fn out_of_bounds(self, what: String, index: usize, count: usize) -> Self {
        self.builder.fail(Error::out_of_range(
            what,
            index as f64,
            format!("below {count}, to index {}", self.shape),
        ))
    }

    /// Element `i`. The elements of a matrix run row by row.
    pub fn at(self, i: usize) -> Self {
        self.pick(Shape::Scalar, |_| i)
    }

    /// The vector of the elements in `range`.
    pub fn slice(self, range: Range<usize>) -> Self {
        self.pick(Shape::Vector(range.len()), |i| range.start + i)
    }

    /// One element of a vector, or row of a matrix, for each of `groups`: the effect of each
    /// observation's group, say.
    pub fn index(self, groups: &[usize]) -> Self {
        let (rows, columns) = (self.shape.rows(), self.shape.columns());
        if let Some(row) = groups.iter().position(|&group| group >= rows) {
            return self.out_of_bounds(format!("the group of row {}", row + 1), groups[row], rows);
        }
        match self.shape {
            Shape::Matrix(..) => self.pick(Shape::Matrix(groups.len(), columns), |i| {
                groups[i / columns] * columns + i % columns
            }),
            _ => self.pick(Shape::Vector(groups.len()), |i| groups[i]),
        }
    }

    /// The same elements in another shape.
    pub fn reshape(self, shape: impl Into<Shape>) -> Self {
        let shape = shape.into();
        if shape.len() == self.len() {
            return Self { shape, ..self };
        }
        self.builder.fail(Error::Shape(format!("{} is reshaped to {shape}", self.shape)))
    }

    /// Repeats a scalar to fill `shape`, or a vector as every row of a matrix.
    pub fn broadcast(self, shape: impl Into<Shape>) -> Self {
        match (self.shape, shape.into()) {
            (own, shape) if own == shape => self,
            (Shape::Scalar, shape) => self.builder.push(Op::Spread, &[self], shape),
            (Shape::Vector(len), shape @ Shape::Matrix(_, columns)) if len == columns => {
                self.pick(shape, |i| i % len)
            }
            (own, shape) => {
                self.builder.fail(Error::Shape(format!("{own} is repeated to fill {shape}")))
            }
        }
    }

    /// The sum of all elements.
    pub fn sum(self) -> Self {
        self.builder.push(Op::Sum, &[self], Shape::Scalar)
    }

    /// The mean of all elements.
    pub fn mean(self) -> Self {
        self.sum() / self.len()
    }

    /// The running sums of the elements.
    pub fn cumulative_sum(self) -> Self {
        if self.len() <= 1 { self } else { self.builder.call(CumulativeSum, [self], self.shape) }
    }

    /// `ln Σ e^x` over a vector, or the vector of it over each row of a matrix.
    pub fn ln_sum_exp(self) -> Self {
        match self.shape {
            Shape::Matrix(rows, columns) => (0..columns)
                .map(|j| self.column(j))
                .reduce(Real::ln_add_exp)
                .unwrap_or_else(|| self.constant(f64::NEG_INFINITY).broadcast(rows)),
            _ => self.builder.call(LnSumExp, [self], Shape::Scalar),
        }
    }

    /// `e^x / Σ e^x` over a vector, or over each row of a matrix.
    pub fn softmax(self) -> Self {
        let columns = if let Shape::Matrix(_, columns) = self.shape { columns } else { self.len() };
        (self - self.ln_sum_exp().pick(self.shape, |i| i / columns)).exp()
    }
}

impl Builder {
    /// The vector of the elements of all `parts`, end to end. It turns the scalars of a loop into
    /// a vector.
    pub fn concat<'m>(&'m self, parts: impl IntoIterator<Item: Into<Operand<'m>>>) -> Expr<'m> {
        let parts: Vec<Expr> = parts.into_iter().map(|part| self.data(part)).collect();
        if parts.is_empty() {
            return self.data(Vec::<f64>::new());
        }
        let node =
            self.recording.borrow().graph.concat_node(parts.iter().map(|part| part.id).collect());
        self.push(node.op, &parts, Shape::Vector(node.len))
    }

    /// The matrix whose rows are the vectors `rows`.
    pub fn rows<'m>(&'m self, rows: impl IntoIterator<Item: Into<Operand<'m>>>) -> Expr<'m> {
        let rows: Vec<Expr> = rows.into_iter().map(|row| self.data(row)).collect();
        let columns = rows.first().map_or(0, |row| row.len());
        match rows.iter().find(|row| row.len() != columns) {
            Some(row) => self.fail(Error::Shape(format!(
                "vectors of {columns} and of {} are stacked",
                row.len()
            ))),
            None => self.concat(rows.iter().copied()).reshape((rows.len(), columns)),
        }
    }

    /// The matrix whose columns are the vectors `columns`.
    pub fn columns<'m>(&'m self, columns: impl IntoIterator<Item: Into<Operand<'m>>>) -> Expr<'m> {
        self.rows(columns).transpose()
    }
}
