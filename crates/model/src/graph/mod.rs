//! The graph of array operations that a model records and the compiler rewrites.
//!
//! A value is a flat run of numbers; shapes live in [`Expr`](crate::Expr). An elementwise
//! operation broadcasts an argument of length one.

mod elementwise;
mod evaluate;
mod shared;

use std::ops::Index;

use posterity_math::simd::PackedMatrix;

use crate::Operation;
pub(crate) use elementwise::{Binary, Unary};
pub(crate) use evaluate::Evaluator;
pub(crate) use shared::{Identity, Shared};

/// The place of a node in its graph. Arguments come before their users.
pub(crate) type Id = usize;

/// Where an input comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// The unconstrained point.
    Position,
    /// The parameterisation that warm-up has chosen, and the values of any discrete unknowns.
    Tuning,
    /// A quantity that exists only in predictive draws.
    Simulated,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Input(Source),
    Data(Shared<f64>),
    Unary(Unary),
    Binary(Binary),
    /// The second argument where the first is positive, and the third elsewhere.
    Select,
    /// A scalar, repeated.
    Spread,
    Sum,
    /// `out[i] = argument[indices[i]]`.
    Gather(Shared<u32>),
    /// `out[indices[i]] += argument[i]`, from zero.
    Scatter(Shared<u32>),
    /// The arguments end to end, with the place where each starts.
    Concat(Shared<u32>),
    /// A matrix of data times the argument.
    Product(Identity<PackedMatrix>),
    TransposedProduct(Identity<PackedMatrix>),
    Call(Identity<dyn Operation>),
    /// The gradient of a call's input, from that input, the call and the call's gradient.
    Pullback(Identity<dyn Operation>),
    // The rest appear only in the last pass, and are never differentiated.
    MulAdd,
    Dot,
    SumLn,
    /// `Σ ln(1 + x)` for `x` in [0, 1], to an absolute error of an ulp of 1 a term.
    SumLn1p,
}

impl Op {
    pub fn is_elementwise(&self) -> bool {
        matches!(self, Self::Unary(_) | Self::Binary(_) | Self::Select | Self::MulAdd)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub op: Op,
    pub args: Vec<Id>,
    pub len: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Graph {
    /// Adds a node as it is.
    pub fn push(&mut self, node: Node) -> Id {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// The value of a node that depends on data alone.
    pub fn data(&self, id: Id) -> Option<&Shared<f64>> {
        match &self[id].op {
            Op::Data(values) => Some(values),
            _ => None,
        }
    }

    /// The value of a constant scalar.
    pub fn number(&self, id: Id) -> Option<f64> {
        self.data(id).filter(|values| values.len() == 1).map(|values| values[0])
    }

    /// The value that `node` would have, if all its arguments are data.
    pub fn fold(&self, node: &Node) -> Option<Vec<f64>> {
        if node.args.is_empty() {
            return None;
        }
        let args: Option<Vec<&[f64]>> =
            node.args.iter().map(|&arg| self.data(arg).map(|values| &**values)).collect();
        let args = args?;
        let mut values = vec![0.0; node.len];
        node.op.evaluate(&args, &mut values);
        Some(values)
    }

    /// The length of an elementwise operation on `args`.
    pub fn broadcast_len(&self, args: &[Id]) -> usize {
        args.iter().map(|&arg| self[arg].len).find(|&len| len != 1).unwrap_or(1)
    }

    /// The node that joins `parts` end to end.
    pub fn concat_node(&self, parts: Vec<Id>) -> Node {
        let mut len = 0;
        let starts = parts.iter().map(|&part| {
            len += self[part].len;
            (len - self[part].len) as u32
        });
        Node { op: Op::Concat(starts.collect()), args: parts, len }
    }

    /// How often each node is used on the way to `outputs`. Dead nodes have no uses.
    pub fn uses(&self, outputs: &[Id]) -> Vec<usize> {
        let mut uses = vec![0; self.nodes.len()];
        for &output in outputs {
            uses[output] += 1;
        }
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if uses[id] > 0 {
                node.args.iter().for_each(|&arg| uses[arg] += 1);
            }
        }
        uses
    }

    /// Whether each node depends on `source`.
    pub fn depends_on(&self, source: Source) -> Vec<bool> {
        let mut depends = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            depends.push(node.op == Op::Input(source) || node.args.iter().any(|&arg| depends[arg]));
        }
        depends
    }
}

impl Node {
    pub fn data(values: impl Into<Shared<f64>>) -> Self {
        let values = values.into();
        Self { len: values.len(), op: Op::Data(values), args: Vec::new() }
    }
}

/// The first of `indices`, if each of the others is one more than the one before.
pub(crate) fn run_start(indices: &[u32]) -> Option<usize> {
    let first = *indices.first()?;
    indices
        .iter()
        .zip(first..)
        .all(|(&index, expected)| index == expected)
        .then_some(first as usize)
}
