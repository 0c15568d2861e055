//! Covariance functions, as users describe them.

mod bound;
mod factor;
mod matrices;
mod text;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::{Add, Mul};
use std::sync::Arc;

pub(super) use bound::{Bound, Hyper, Scales};
pub(super) use matrices::At;
use ndarray::Array2;
use posterity_core::{Error, Result, check};
use posterity_math::linalg::Matrix;

use super::points::{self, Inputs, Points};

/// A covariance function of your own, for [`custom`]. Like every other, it is multiplied by a
/// variance.
pub trait Covariance: Debug + Send + Sync {
    /// What stands before its hyperparameters' names.
    fn name(&self) -> &str;

    /// The name of each hyperparameter, all of which are positive, and where its search starts.
    fn hyperparameters(&self) -> Vec<(String, f64)>;

    /// The covariance of two points. Its derivative by the logarithm of each hyperparameter is
    /// written to `gradient`.
    fn value(&self, hyperparameters: &[f64], a: &[f64], b: &[f64], gradient: &mut [f64]) -> f64;
}

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Rbf,
    /// With this many derivatives in its state, from 1 to 3.
    Matern(usize),
    RationalQuadratic,
    Periodic,
    Linear,
    Constant,
    White,
    Custom(Arc<dyn Covariance>),
}

/// What a hyperparameter does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Variance,
    Length,
    Period,
    Shape,
    Centre,
    Custom,
    NoiseSd,
}

/// One covariance function. Add and multiply parts to make a [`Kernel`].
///
/// Below, `r²` is the sum over the inputs of the squared gap between two points, over that input's
/// squared length. A value that is set here is held, and any other is learnt.
#[derive(Clone, Debug)]
#[must_use]
pub struct Part {
    shape: Shape,
    inputs: Option<Vec<usize>>,
    given: BTreeMap<Role, Vec<f64>>,
    has_shared_length: bool,
}

/// The squared exponential, `exp(-r² / 2)`.
pub fn rbf() -> Part {
    Part::new(Shape::Rbf)
}

/// Matérn 1/2, `exp(-r)`.
pub fn matern12() -> Part {
    Part::new(Shape::Matern(1))
}

/// Matérn 3/2, `(1 + s) exp(-s)` at `s = √3 r`.
pub fn matern32() -> Part {
    Part::new(Shape::Matern(2))
}

/// Matérn 5/2, `(1 + s + s² / 3) exp(-s)` at `s = √5 r`.
pub fn matern52() -> Part {
    Part::new(Shape::Matern(3))
}

/// `(1 + r² / (2 shape))^-shape`.
pub fn rational_quadratic() -> Part {
    Part::new(Shape::RationalQuadratic)
}

/// `exp(-2 Σ sin²(π gap / period) / length²)`, with a period for each input. Its lengths have no unit.
pub fn periodic() -> Part {
    Part::new(Shape::Periodic)
}

/// `Σ (a - centre)(b - centre) / length²`. The centre is the mean of the inputs unless it is set.
pub fn linear() -> Part {
    Part::new(Shape::Linear)
}

/// The same covariance between all points.
pub fn constant() -> Part {
    Part::new(Shape::Constant)
}

/// Covariance of each point with itself alone, and not with another at the same place.
pub fn white() -> Part {
    Part::new(Shape::White)
}

/// A covariance function of your own.
pub fn custom(covariance: impl Covariance + 'static) -> Part {
    Part::new(Shape::Custom(Arc::new(covariance)))
}

impl Part {
    fn new(shape: Shape) -> Self {
        Self { shape, inputs: None, given: BTreeMap::new(), has_shared_length: false }
    }

    fn with(mut self, role: Role, values: impl IntoIterator<Item = f64>) -> Self {
        self.given.insert(role, values.into_iter().collect());
        self
    }

    /// The variance, which multiplies the function.
    pub fn variance(self, variance: f64) -> Self {
        self.with(Role::Variance, [variance])
    }

    /// One length for every input.
    pub fn length(self, length: f64) -> Self {
        self.lengths([length])
    }

    /// A length for each input.
    pub fn lengths(self, lengths: impl IntoIterator<Item = f64>) -> Self {
        self.with(Role::Length, lengths)
    }

    /// Learns one length for every input, in place of one each.
    pub fn shared_length(self) -> Self {
        Self { has_shared_length: true, ..self }
    }

    /// One period for every input.
    pub fn period(self, period: f64) -> Self {
        self.periods([period])
    }

    /// A period for each input.
    pub fn periods(self, periods: impl IntoIterator<Item = f64>) -> Self {
        self.with(Role::Period, periods)
    }

    /// The shape of [`rational_quadratic`], often called α.
    pub fn shape(self, shape: f64) -> Self {
        self.with(Role::Shape, [shape])
    }

    /// The point at which [`linear`] is zero.
    pub fn centre(self, centre: impl IntoIterator<Item = f64>) -> Self {
        self.with(Role::Centre, centre)
    }

    /// The hyperparameters of a [`custom`] function.
    pub fn hyperparameters(self, values: impl IntoIterator<Item = f64>) -> Self {
        self.with(Role::Custom, values)
    }

    /// Reads only these inputs, counted from 0.
    pub fn on(self, inputs: impl IntoIterator<Item = usize>) -> Self {
        Self { inputs: Some(inputs.into_iter().collect()), ..self }
    }
}

/// Sums and products of whatever stands at the leaves.
#[derive(Clone, Debug)]
enum Tree<T> {
    Leaf(T),
    Sum(Vec<Tree<T>>),
    Product(Vec<Tree<T>>),
}

/// A sum or product of [`Part`]s.
///
/// It parses from, and prints as, an expression such as `matern52 + periodic(period=365.25) * rbf`.
/// The arguments are `variance`, `length`, `period`, `shape`, `centre` and `inputs` (from 1), each a
/// number or a list such as `[1, 2]`; `length=shared` learns one length for all inputs.
#[derive(Clone, Debug)]
pub struct Kernel(Tree<Part>);

impl Kernel {
    /// The most parts in a kernel.
    pub const MAX_PARTS: usize = 64;

    /// How deep the brackets of an expression may nest.
    pub const MAX_DEPTH: usize = 16;

    /// The covariance of each pair of `x`. Every hyperparameter must be set.
    pub fn gram(&self, x: &(impl Inputs + ?Sized)) -> Result<Array2<f64>> {
        const MOST_POINTS: usize = 20_000;
        let (x, count) = (x.matrix(), x.matrix().nrows());
        check::count("the number of points", count, 1..=MOST_POINTS)?;
        points::check(x, x.ncols())?;
        let points = Points::new(x);
        let kernel = Bound::new(self, &Scales::new(&points, 1.0, None)?)?;
        if let Some(free) = kernel.hypers.iter().find(|hyper| hyper.is_free) {
            return Err(Error::Invalid(format!("`{}` is not set", free.name)));
        }
        let (values, mut matrix) = (kernel.values(), Matrix::default());
        At { kernel: &kernel, values: &values, jitter: 0.0 }.gram(&points, &mut matrix);
        Ok(Array2::from_shape_fn((count, count), |(i, j)| matrix.symmetric(i, j)))
    }
}

impl From<Part> for Kernel {
    fn from(part: Part) -> Self {
        Self(Tree::Leaf(part))
    }
}

macro_rules! operator {
    ($trait:ident $method:ident $node:ident) => {
        impl<K: Into<Kernel>> $trait<K> for Kernel {
            type Output = Kernel;

            fn $method(self, other: K) -> Kernel {
                let members = |tree| match tree {
                    Tree::$node(members) => members,
                    tree => vec![tree],
                };
                let mut all = members(self.0);
                all.extend(members(other.into().0));
                Kernel(Tree::$node(all))
            }
        }

        impl<K: Into<Kernel>> $trait<K> for Part {
            type Output = Kernel;

            fn $method(self, other: K) -> Kernel {
                Kernel::from(self).$method(other)
            }
        }
    };
}

operator!(Add add Sum);
operator!(Mul mul Product);
