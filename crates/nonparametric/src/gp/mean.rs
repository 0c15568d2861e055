//! Mean functions.

use std::fmt;
use std::sync::Arc;

use ndarray::Array2;
use posterity_core::{Error, Result};
use posterity_math::linalg::Cholesky;
use posterity_math::sums::{dot, mean};
use serde::{Deserialize, Serialize};

use super::points::{Points, check_size};

type Function = Arc<dyn Fn(&[f64]) -> f64 + Send + Sync>;

/// What the process returns to, far from the data. An estimated mean is then taken as known; to
/// carry its uncertainty, add a [`constant`](super::constant) or [`linear`](super::linear) part.
#[derive(Clone, Default)]
pub enum Mean {
    /// The average of the targets.
    #[default]
    Average,
    /// Zero.
    Zero,
    /// This value.
    Constant(f64),
    /// The least-squares plane through the targets.
    Linear,
    /// Any function of a point; see [`Mean::function`].
    Function(Function),
}

impl Mean {
    /// Any function of a point.
    pub fn function(function: impl Fn(&[f64]) -> f64 + Send + Sync + 'static) -> Self {
        Self::Function(Arc::new(function))
    }

    pub(super) fn settle(&self, points: &Points, targets: &[f64]) -> Result<Trend> {
        let level = |level| Trend::Plane(Plane { level, slopes: Vec::new() });
        Ok(match self {
            Self::Average => level(mean(targets)),
            Self::Zero => level(0.0),
            Self::Constant(value) => level(*value),
            Self::Linear => Trend::Plane(Plane::through(points, targets)?),
            Self::Function(function) => Trend::Function(Arc::clone(function)),
        })
    }
}

impl fmt::Debug for Mean {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Average => f.write_str("Average"),
            Self::Zero => f.write_str("Zero"),
            Self::Constant(value) => write!(f, "Constant({value})"),
            Self::Linear => f.write_str("Linear"),
            Self::Function(_) => f.write_str("Function"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Plane {
    level: f64,
    /// For each input, its centre and its slope. A level plane has none.
    pub slopes: Vec<[f64; 2]>,
}

impl Plane {
    fn through(points: &Points, targets: &[f64]) -> Result<Self> {
        let centred = |values: &[f64]| {
            let centre = mean(values);
            (centre, values.iter().map(|value| value - centre).collect::<Vec<_>>())
        };
        let (level, targets) = centred(targets);
        let inputs: Vec<_> = (0..points.dim()).map(|k| centred(points.input(k))).collect();
        let scatter =
            Array2::from_shape_fn([inputs.len(); 2], |(i, j)| dot(&inputs[i].1, &inputs[j].1));
        let factor =
            Cholesky::if_definite(scatter.view(), "the inputs' scatter")?.ok_or_else(|| {
                Error::Invalid("a linear mean needs inputs that vary, and are not collinear".into())
            })?;
        let mut slopes: Vec<f64> = inputs.iter().map(|input| dot(&input.1, &targets)).collect();
        factor.solve(&mut slopes);
        Ok(Self {
            level,
            slopes: inputs.iter().zip(slopes).map(|(x, slope)| [x.0, slope]).collect(),
        })
    }
}

/// A mean function with nothing left to estimate.
#[derive(Clone)]
pub(super) enum Trend {
    Plane(Plane),
    Function(Function),
}

impl Trend {
    pub fn at(&self, points: &Points) -> Result<Vec<f64>> {
        let at = |i: usize| {
            let value = match self {
                Self::Function(function) => function(&points.row(i)),
                Self::Plane(Plane { level, slopes }) => {
                    let rise = |(k, [centre, slope]): (usize, &[f64; 2])| {
                        (points.input(k)[i] - centre) * slope
                    };
                    level + slopes.iter().enumerate().map(rise).sum::<f64>()
                }
            };
            check_size(value, || format!("the mean function at point {}", i + 1)).map(|()| value)
        };
        (0..points.len()).map(at).collect()
    }
}
