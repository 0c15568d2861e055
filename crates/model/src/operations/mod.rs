//! Operations that bring their own derivative.

mod hidden_markov;
mod linear;
mod recurrence;
mod reductions;

use std::sync::Arc;

use crate::graph::{Identity, Op};
use crate::{Builder, Expr, Operand, Shape};
pub(crate) use linear::{Cholesky, MatrixProduct, SolveLower};
pub(crate) use recurrence::LinearRecurrence;
pub(crate) use reductions::{CumulativeSum, LnSumExp};

/// An operation of your own, with its derivative; see [`Builder::call`].
///
/// `input` holds the elements of all arguments end to end, matrices row by row. Write NaN to
/// reject a point. `posterity_core::check_gradient` on the finished model checks `backward`.
pub trait Operation: Send + Sync + 'static {
    /// Writes every element of `output`.
    fn forward(&self, input: &[f64], output: &mut [f64], scratch: &mut [f64]);

    /// Adds to `input_gradient`, which starts at zero, the transposed Jacobian times
    /// `output_gradient`. `scratch` is as `forward` left it.
    fn backward(
        &self,
        input: &[f64],
        output: &[f64],
        output_gradient: &[f64],
        input_gradient: &mut [f64],
        scratch: &mut [f64],
    );

    /// How much `scratch` the two need, so that neither allocates.
    fn scratch_len(&self) -> usize {
        0
    }
}

impl Builder {
    /// The result, of the given shape, of your own `operation` on `arguments`.
    pub fn call<'m>(
        &'m self,
        operation: impl Operation,
        arguments: impl IntoIterator<Item: Into<Operand<'m>>>,
        shape: impl Into<Shape>,
    ) -> Expr<'m> {
        let (input, shape) = (self.concat(arguments), shape.into());
        // After a mistake the arguments may not have the lengths that the operation expects.
        if self.has_failed() || shape.len() == 0 {
            return self.data(0.0).broadcast(shape);
        }
        self.push(Op::Call(Identity(Arc::new(operation))), &[input], shape)
    }
}

fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += factor * source);
}
