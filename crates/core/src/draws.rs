use std::collections::HashSet;
use std::fmt;

use ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Transition};

/// One named scalar of a draw. Elements of an array are named `beta[2]` or `L[2,1]`, from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// The name that users see.
    pub name: String,
    /// What kind of quantity it is.
    pub role: Role,
}

impl Column {
    /// A column that holds a parameter.
    pub fn parameter(name: impl Into<String>) -> Self {
        Self { name: name.into(), role: Role::Parameter }
    }

    /// A column that holds a function of the parameters.
    pub fn derived(name: impl Into<String>) -> Self {
        Self { name: name.into(), role: Role::Derived }
    }

    pub(crate) fn numbered(count: usize) -> Vec<Self> {
        (1..=count).map(|i| Self::parameter(format!("x[{i}]"))).collect()
    }
}

/// What a [`Column`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// An unknown of the model. One that never moves is a failure.
    Parameter,
    /// A function of the parameters, which may be constant.
    Derived,
    /// The log likelihood of one observation.
    LnLikelihood,
}

/// How draws were made, which decides how they are checked. Arrays are indexed by chain and draw.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Origin {
    /// Successive states of Markov chains.
    MarkovChain {
        /// The sampler's report on each draw, when known.
        transitions: Option<Array2<Transition>>,
    },
    /// Independent draws from the target itself.
    Exact,
    /// Independent draws from an approximation.
    Approximation {
        /// The log of target over approximation at each draw.
        ln_ratios: Array2<f64>,
        /// Whether the fit converged, and passed any test of its own.
        converged: bool,
    },
    /// Draws from an approximation, resampled by their importance.
    Resampled {
        /// The log of target over approximation at each draw that there was to choose from.
        ln_ratios: Array2<f64>,
        /// Whether the fit converged, and passed any test of its own.
        converged: bool,
    },
    /// Weighted particles.
    Particles {
        /// The unnormalised log weight of each draw.
        ln_weights: Array2<f64>,
        /// How many of the moves that made them diverged.
        divergences: usize,
    },
}

/// What every method returns: named scalars by chain and draw, and where they came from.
#[derive(Clone, PartialEq)]
pub struct Draws {
    columns: Vec<Column>,
    values: Array3<f64>,
    origin: Origin,
    gradient_evaluations: Option<u64>,
}

impl Draws {
    /// Takes `values` indexed by chain, draw and column. Names must differ and shapes agree.
    pub fn new(columns: Vec<Column>, values: Array3<f64>, origin: Origin) -> Result<Self> {
        let (chains, draws, width) = values.dim();
        if width != columns.len() {
            return Err(Error::Shape(format!(
                "{} names for {width} columns of draws",
                columns.len()
            )));
        }
        let per_draw = match &origin {
            Origin::MarkovChain { transitions } => transitions.as_ref().map(Array2::dim),
            Origin::Exact => None,
            Origin::Approximation { ln_ratios, .. } | Origin::Resampled { ln_ratios, .. } => {
                Some(ln_ratios.dim())
            }
            Origin::Particles { ln_weights, .. } => Some(ln_weights.dim()),
        };
        if let Some((rows, length)) = per_draw.filter(|&shape| shape != (chains, draws)) {
            return Err(Error::Shape(format!(
                "{chains} chains of {draws} draws, but their origin describes {rows} of {length}"
            )));
        }
        let mut seen = HashSet::with_capacity(width);
        if let Some(column) = columns.iter().find(|column| !seen.insert(&column.name)) {
            return Err(Error::Duplicate { kind: "variable", name: column.name.clone() });
        }
        Ok(Self { columns, values, origin, gradient_evaluations: None })
    }

    /// Notes how many gradients the draws cost, warm-up included.
    #[must_use]
    pub fn with_gradient_evaluations(mut self, count: u64) -> Self {
        self.gradient_evaluations = Some(count);
        self
    }

    /// The number of chains.
    pub fn chains(&self) -> usize {
        self.values.dim().0
    }

    /// The number of draws in each chain.
    pub fn draws_per_chain(&self) -> usize {
        self.values.dim().1
    }

    /// The names and roles of the columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// All values, indexed by chain, draw and column.
    pub fn values(&self) -> ArrayView3<'_, f64> {
        self.values.view()
    }

    /// The values of one column, indexed by chain and draw.
    pub fn get(&self, name: &str) -> Result<ArrayView2<'_, f64>> {
        let names = || self.columns.iter().map(|column| column.name.as_str());
        let index = names()
            .position(|known| known == name)
            .ok_or_else(|| Error::unknown("variable", name, names()))?;
        Ok(self.values.index_axis(Axis(2), index))
    }

    /// How the draws were made.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The sampler's report on each draw, if these are Markov chains that have them.
    pub fn transitions(&self) -> Option<ArrayView2<'_, Transition>> {
        match &self.origin {
            Origin::MarkovChain { transitions } => transitions.as_ref().map(|all| all.view()),
            _ => None,
        }
    }

    /// How many gradients the draws cost, warm-up included, when known.
    pub fn gradient_evaluations(&self) -> Option<u64> {
        self.gradient_evaluations
    }
}

// Only the shape: an error that carries draws must stay readable when `main` prints it.
impl fmt::Debug for Draws {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (chains, draws, columns) = self.values.dim();
        write!(f, "Draws({chains} chains × {draws} draws × {columns} columns)")
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    fn draws(names: &[&str], origin: Origin) -> Result<Draws> {
        let values = Array3::from_shape_fn((2, 3, 2), |(c, d, k)| (100 * c + 10 * d + k) as f64);
        Draws::new(names.iter().map(|&name| Column::parameter(name)).collect(), values, origin)
    }

    #[test]
    fn a_column_is_found_by_name() {
        let draws = draws(&["a", "b"], Origin::Exact).unwrap();
        assert_eq!(draws.get("b").unwrap()[[1, 2]], 121.0);
        assert_eq!(draws.get("c").unwrap_err().to_string(), "unknown variable `c`; known: a, b");
    }

    #[test]
    fn inconsistent_parts_are_refused() {
        assert_matches!(draws(&["a"], Origin::Exact), Err(Error::Shape(_)));
        assert_matches!(draws(&["a", "a"], Origin::Exact), Err(Error::Duplicate { .. }));
        let short = Origin::Particles { ln_weights: Array2::zeros((2, 2)), divergences: 0 };
        assert_matches!(draws(&["a", "b"], short), Err(Error::Shape(_)));
    }
}
