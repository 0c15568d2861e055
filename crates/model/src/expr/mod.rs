mod arithmetic;
mod arrays;
mod matrices;
mod operand;
mod shape;

use std::fmt;

use crate::Builder;
use crate::graph::{Id, Shared};
pub use operand::{Number, Operand};
pub use shape::Shape;

/// A scalar, vector or matrix of a model that is being built. It is a handle, and cheap to copy.
///
/// Operators work element by element, on equal shapes or with a scalar, and take numbers, slices
/// and ndarray arrays on the right. `exp`, `ln`, `sqrt`, `sigmoid` and the other functions come from
/// the trait [`Real`](crate::Real). Indices count from 0.
#[derive(Clone, Copy)]
pub struct Expr<'m> {
    pub(crate) builder: &'m Builder,
    pub(crate) id: Id,
    pub(crate) shape: Shape,
}

impl Expr<'_> {
    /// The shape.
    pub fn shape(self) -> Shape {
        self.shape
    }

    /// The number of elements.
    pub fn len(self) -> usize {
        self.shape.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The elements, if they depend on data alone.
    pub(crate) fn values(self) -> Option<Shared<f64>> {
        self.builder.recording.borrow().graph.data(self.id).cloned()
    }
}

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expr({})", self.shape)
    }
}
