//! What a model's closure leaves behind.

use std::sync::Arc;

use posterity_core::{Column, Role};

use crate::Shape;
use crate::centring::Hierarchy;
use crate::graph::{Graph, Id, Node};
use crate::laws::Rule;
use crate::mixed::Site;

/// The nodes of the two inputs, which grow as parameters are declared.
pub(crate) const POSITION: Id = 0;
pub(crate) const TUNING: Id = 1;

#[derive(Default)]
pub(crate) struct Recording {
    pub graph: Graph,
    pub variables: Vec<Variable>,
    pub terms: Vec<Term>,
    /// The scalars in the terms that only account for a change of coordinates.
    pub jacobians: Vec<Id>,
    pub hierarchies: Vec<Hierarchy>,
    pub sites: Vec<Site>,
}

impl Recording {
    /// Restores the order in which a node comes after its arguments and those of its law.
    pub fn sort(&mut self) {
        const UNPLACED: Id = Id::MAX;
        let old = std::mem::take(&mut self.graph);
        let mut law_args: Vec<&[Id]> = vec![&[]; old.nodes.len()];
        for variable in &self.variables {
            variable.law.iter().for_each(|law| law_args[variable.value] = &law.args);
        }
        let mut renamed = vec![UNPLACED; old.nodes.len()];
        let mut waiting: Vec<Id> = (0..old.nodes.len()).collect();
        while !waiting.is_empty() {
            waiting.retain(|&id| {
                let is_ready =
                    old[id].args.iter().chain(law_args[id]).all(|&arg| renamed[arg] != UNPLACED);
                if is_ready {
                    let args = old[id].args.iter().map(|&arg| renamed[arg]).collect();
                    renamed[id] = self.graph.push(Node { args, ..old[id].clone() });
                }
                !is_ready
            });
        }
        self.ids().for_each(|id| *id = renamed[*id]);
    }

    /// Every reference to a node from outside the graph.
    fn ids(&mut self) -> impl Iterator<Item = &mut Id> {
        let of_variables =
            self.variables.iter_mut().flat_map(|Variable { value, kind, law, .. }| {
                let of_kind = match kind {
                    Kind::Parameter { unconstrained: id }
                    | Kind::Observed { ln_likelihoods: id } => Some(id),
                    Kind::Predicted | Kind::Derived => None,
                };
                law.iter_mut().flat_map(|law| &mut law.args).chain([value]).chain(of_kind)
            });
        let of_terms = self.terms.iter_mut().flat_map(|term| [&mut term.elements, &mut term.total]);
        of_variables
            .chain(of_terms)
            .chain(&mut self.jacobians)
            .chain(self.hierarchies.iter_mut().flat_map(|hierarchy| &mut hierarchy.nodes))
    }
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
