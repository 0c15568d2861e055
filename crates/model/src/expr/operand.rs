use ndarray::{ArrayBase, ArrayView, Data, Dimension};
use posterity_core::{Error, Result};

use super::{Expr, Shape};
use crate::Builder;
use crate::graph::{Op, Shared};

/// A type of number that data can be given in.
pub trait Number: Copy {
    /// The number as an `f64`.
    fn to_f64(self) -> f64;
}

/// An expression or data: a number, a slice, an array, a `Vec`, or an ndarray of up to two axes.
#[derive(Clone, Debug)]
pub struct Operand<'m>(Inner<'m>);

#[derive(Clone, Debug)]
enum Inner<'m> {
    Expr(Expr<'m>),
    Data(Shared<f64>, Shape),
    TooManyAxes(usize),
}

impl<'m> Operand<'m> {
    /// Enters the model. Data that is NaN is refused under `name`.
    pub(crate) fn record(self, builder: &'m Builder, name: &str) -> Result<Expr<'m>> {
        match self.0 {
            Inner::Expr(expr) if std::ptr::eq(expr.builder, builder) => Ok(expr),
            Inner::Expr(_) => Err(Error::Invalid("an expression belongs to another model".into())),
            Inner::Data(values, shape) => match values.iter().position(|value| value.is_nan()) {
                Some(i) => {
                    Err(Error::out_of_range(shape.element_name(name, i), f64::NAN, "a number"))
                }
                None => Ok(builder.push(Op::Data(values), &[], shape)),
            },
            Inner::TooManyAxes(axes) => {
                Err(Error::Shape(format!("{name} has {axes} axes, but at most 2 are supported")))
            }
        }
    }

    pub(crate) fn shape(&self) -> Shape {
        match self.0 {
            Inner::Expr(Expr { shape, .. }) | Inner::Data(_, shape) => shape,
            Inner::TooManyAxes(_) => Shape::Scalar,
        }
    }

    /// The value of a plain number.
    pub(crate) fn as_number(&self) -> Option<f64> {
        if let Inner::Data(values, Shape::Scalar) = &self.0 { Some(values[0]) } else { None }
    }
}

macro_rules! numbers {
    ($($type:ty)*) => {$(
        impl Number for $type {
            fn to_f64(self) -> f64 {
                self as f64
            }
        }

        impl From<$type> for Operand<'_> {
            fn from(value: $type) -> Self {
                Self(Inner::Data(vec![value.to_f64()].into(), Shape::Scalar))
            }
        }
    )*};
}

numbers!(f64 i32 i64 u8 u32 u64 usize);

impl Number for bool {
    fn to_f64(self) -> f64 {
        self.into()
    }
}

impl<'m> From<Expr<'m>> for Operand<'m> {
    fn from(expr: Expr<'m>) -> Self {
        Self(Inner::Expr(expr))
    }
}

impl<T: Number> From<&[T]> for Operand<'_> {
    fn from(values: &[T]) -> Self {
        Self(Inner::Data(
            values.iter().map(|value| value.to_f64()).collect(),
            Shape::Vector(values.len()),
        ))
    }
}

impl<T: Number, const N: usize> From<&[T; N]> for Operand<'_> {
    fn from(values: &[T; N]) -> Self {
        values.as_slice().into()
    }
}

impl<T: Number, const N: usize> From<[T; N]> for Operand<'_> {
    fn from(values: [T; N]) -> Self {
        values.as_slice().into()
    }
}

impl<T: Number> From<&Vec<T>> for Operand<'_> {
    fn from(values: &Vec<T>) -> Self {
        values.as_slice().into()
    }
}

impl<T: Number> From<Vec<T>> for Operand<'_> {
    fn from(values: Vec<T>) -> Self {
        values.as_slice().into()
    }
}

impl<T: Number, D: Dimension> From<ArrayView<'_, T, D>> for Operand<'_> {
    fn from(array: ArrayView<T, D>) -> Self {
        let shape = match *array.shape() {
            [] => Shape::Scalar,
            [len] => Shape::Vector(len),
            [rows, columns] => Shape::Matrix(rows, columns),
            _ => return Self(Inner::TooManyAxes(array.ndim())),
        };
        let rows = array.as_standard_layout();
        let values = rows.as_slice().expect("standard layout");
        Self(Inner::Data(values.iter().map(|value| value.to_f64()).collect(), shape))
    }
}

impl<T: Number, S: Data<Elem = T>, D: Dimension> From<&ArrayBase<S, D>> for Operand<'_> {
    fn from(array: &ArrayBase<S, D>) -> Self {
        array.view().into()
    }
}
