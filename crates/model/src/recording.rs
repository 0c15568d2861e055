//! What a model's closure leaves behind.

use std::sync::Arc;

use posterity_core::{Column, Role};

use crate::Shape;
use crate::centring::Hierarchy;
use crate::graph::{Graph, Id};
use crate::laws::Rule;

/// The nodes of the two inputs, which grow as parameters are declared.
pub(crate) const POSITION: Id = 0;
pub(crate) const TUNING: Id = 1;

#[derive(Default)]
pub(crate) struct Recording {
    pub graph: Graph,
    pub variables: Vec<Variable>,
    pub terms: Vec<Term>,
    pub hierarchies: Vec<Hierarchy>,
    /// The parameterisation that a chain starts with.
    pub tuning: Vec<f64>,
}

pub(crate) struct Variable {
    pub name: String,
    pub shape: Shape,
    /// For an observed variable, the node of its replication.
    pub value: Id,
    pub kind: Kind,
    pub law: Option<RecordedLaw>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// `unconstrained` computes the parameter's part of the position from its value.
    Parameter {
        unconstrained: Id,
    },
    Observed {
        ln_likelihoods: Id,
    },
    Predicted,
    Derived,
}

pub(crate) struct RecordedLaw {
    pub rule: Arc<dyn Rule>,
    pub args: Vec<Id>,
}

/// A part of the log density.
pub(crate) struct Term {
    pub name: String,
    pub shape: Shape,
    pub elements: Id,
    pub total: Id,
    pub is_prior: bool,
}

impl Variable {
    pub fn is_parameter(&self) -> bool {
        matches!(self.kind, Kind::Parameter { .. })
    }

    pub fn columns(&self) -> impl Iterator<Item = Column> {
        let role = if self.is_parameter() { Role::Parameter } else { Role::Derived };
        (0..self.shape.len())
            .map(move |i| Column { name: self.shape.element_name(&self.name, i), role })
    }
}
