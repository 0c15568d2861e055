//! Declaring discrete unknowns. Their values are part of the tuning input, so every compiled
//! program is conditional on them.

use std::ops::RangeInclusive;

use posterity_core::{Error, Result};
use posterity_math::Real;

use crate::recording::{Kind, TUNING};
use crate::{Builder, Expr, Operand, Shape};

/// Every choice is weighed in every step.
const MOST_CHOICES: usize = 1_000_000;

/// One discrete scalar.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// Its place in the tuning.
    pub place: usize,
    /// The value of its first choice. The others count up from it.
    pub first: f64,
    pub choices: usize,
}

impl Builder {
    /// Unknown whole numbers, each uniform on `values`, for a [`MixedModel`](crate::MixedModel).
    /// Any other prior is a term for [`add_ln_density`](Self::add_ln_density).
    pub fn integers(
        &self,
        name: &str,
        shape: impl Into<Shape>,
        values: RangeInclusive<i32>,
    ) -> Expr<'_> {
        let (first, last) = (f64::from(*values.start()), f64::from(*values.end()));
        self.statement(name, || {
            self.add_sites(name, shape.into(), first, (last - first + 1.0) as usize)
        })
    }

    /// Unknown labels from 0, for a [`MixedModel`](crate::MixedModel). Label *k* has a prior
    /// probability in proportion to element *k* of `weights`, which may be unknown too.
    pub fn labels<'m>(
        &'m self,
        name: &str,
        shape: impl Into<Shape>,
        weights: impl Into<Operand<'m>>,
    ) -> Expr<'m> {
        self.statement(name, || {
            let weights = weights.into().record(self, name)?;
            let known = weights.values();
            let mut known = known.iter().flat_map(|values| values.iter()).zip(1..);
            if let Some((&weight, k)) =
                known.find(|(weight, _)| **weight <= 0.0 || weight.is_infinite())
            {
                return Err(Error::out_of_range(
                    format!("weight {k} of `{name}`"),
                    weight,
                    "positive and finite",
                ));
            }
            let labels = self.add_sites(name, shape.into(), 0.0, weights.len())?;
            let ln_priors = (weights / weights.sum()).ln().by_label(labels);
            self.add_term(name, ln_priors.broadcast(labels.shape), true);
            Ok(labels)
        })
    }

    fn add_sites(&self, name: &str, shape: Shape, first: f64, choices: usize) -> Result<Expr<'_>> {
        if !(1..=MOST_CHOICES).contains(&choices) {
            let what = format!("the number of values of `{name}`");
            return Err(Error::out_of_range(what, choices as f64, "from 1 to a million"));
        }
        self.check_room(shape)?;
        let start = self.recording.borrow().graph[TUNING].len;
        let value = self.extend_input(TUNING, shape.len()).reshape(shape);
        let sites = (start..start + shape.len()).map(|place| Site { place, first, choices });
        self.recording.borrow_mut().sites.extend(sites);
        // Derived, since a label that is never in doubt is no failure to mix.
        self.add_variable(name, value, Kind::Derived, None);
        Ok(value)
    }
}

impl<'m> Expr<'m> {
    /// The elements of this vector at `labels`, which are unknown and count from 0. A label beyond
    /// either end takes the element at that end.
    pub fn by_label(self, labels: Expr<'m>) -> Self {
        let later = |picked, k: usize| (labels - (k as f64 - 0.5)).if_positive(self.at(k), picked);
        (1..self.len()).fold(self.at(0), later)
    }
}
