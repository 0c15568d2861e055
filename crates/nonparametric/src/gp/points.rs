//! Inputs, as users give them and as kernels read them.

use ndarray::{ArrayBase, ArrayView2, Axis, Data, Ix2, aview1};
use posterity_core::{Error, Result};
use posterity_math::simd::{LANES, Pack};

/// The largest size of an input or a target, so that squares do not overflow.
const LARGEST: f64 = 1e140;

/// Points: a matrix with a row for each, or numbers on a line.
pub trait Inputs {
    /// A row for each point, and a column for each input.
    fn matrix(&self) -> ArrayView2<'_, f64>;
}

impl<S: Data<Elem = f64>> Inputs for ArrayBase<S, Ix2> {
    fn matrix(&self) -> ArrayView2<'_, f64> {
        self.view()
    }
}

impl Inputs for [f64] {
    fn matrix(&self) -> ArrayView2<'_, f64> {
        aview1(self).insert_axis(Axis(1))
    }
}

impl Inputs for Vec<f64> {
    fn matrix(&self) -> ArrayView2<'_, f64> {
        self[..].matrix()
    }
}

impl<const N: usize> Inputs for [f64; N] {
    fn matrix(&self) -> ArrayView2<'_, f64> {
        self[..].matrix()
    }
}

pub(super) fn check_size(value: f64, name: impl FnOnce() -> String) -> Result<()> {
    if value.abs() <= LARGEST {
        return Ok(());
    }
    Err(Error::out_of_range(name(), value, "finite, and at most 1e140 in size"))
}

/// Refuses points that are not finite, or do not have `dim` inputs.
pub(super) fn check(x: ArrayView2<f64>, dim: usize) -> Result<()> {
    if x.ncols() != dim {
        return Err(Error::Shape(format!("points with {} inputs, not {dim}", x.ncols())));
    }
    x.indexed_iter()
        .try_for_each(|((i, j), &x)| check_size(x, || format!("x[{},{}]", i + 1, j + 1)))
}

/// An array for each input, padded to whole packs with the last point.
#[derive(Clone, Debug, Default)]
pub(super) struct Points {
    len: usize,
    inputs: Vec<Vec<Pack>>,
}

impl Points {
    pub fn from_fn(len: usize, dim: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let pack =
            |p: usize, k| std::array::from_fn(|lane| entry((p * LANES + lane).min(len - 1), k));
        let input = |k| (0..len.div_ceil(LANES)).map(|p| pack(p, k)).collect();
        Self { len, inputs: (0..dim).map(input).collect() }
    }

    pub fn new(x: ArrayView2<f64>) -> Self {
        Self::from_fn(x.nrows(), x.ncols(), |i, k| x[[i, k]])
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self::from_fn(rows.len(), self.dim(), |i, k| self.input(k)[rows[i]])
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn dim(&self) -> usize {
        self.inputs.len()
    }

    pub fn input(&self, k: usize) -> &[f64] {
        &self.inputs[k].as_flattened()[..self.len]
    }

    pub fn packs(&self, k: usize) -> &[Pack] {
        &self.inputs[k]
    }

    pub fn row(&self, i: usize) -> Vec<f64> {
        (0..self.dim()).map(|k| self.input(k)[i]).collect()
    }
}
