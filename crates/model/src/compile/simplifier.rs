use rustc_hash::FxHashMap;

use super::range::Range;
use crate::graph::{Binary, Graph, Id, Node, Op};

/// Builds a graph in a canonical form: equal nodes are one node, data is folded, and a scalar
/// factor of a vector stands outermost, where a sum or product can take it out of the loop.
#[derive(Default)]
pub(super) struct Simplifier {
    pub graph: Graph,
    known: FxHashMap<Node, Id>,
    ranges: Vec<Range>,
}

impl Simplifier {
    pub fn len(&self, id: Id) -> usize {
        self.graph[id].len
    }

    pub fn range(&self, id: Id) -> Range {
        self.ranges[id]
    }

    /// Adds a node of another graph, whose ids `renamed` maps to this one's.
    pub fn copy(&mut self, node: &Node, renamed: &[Id]) -> Id {
        let args: Vec<Id> = node.args.iter().map(|&arg| renamed[arg]).collect();
        self.make(&node.op, &args, node.len)
    }

    /// Adds an operation, in its simplest form.
    pub fn make(&mut self, op: &Op, args: &[Id], len: usize) -> Id {
        if len == 0 {
            return self.data(Vec::new());
        }
        match op {
            Op::Unary(op) => self.unary(*op, args[0]),
            Op::Binary(op) => self.binary(*op, args[0], args[1]),
            Op::Select => self.select(args[0], args[1], args[2]),
            Op::Spread => self.spread(args[0], len),
            Op::Sum => self.sum(args[0]),
            Op::Gather(indices) => self.gather(args[0], indices),
            Op::Scatter(indices) => self.scatter(args[0], indices, len),
            Op::Concat(_) => self.concat(args),
            // A program multiplies by whole packs, which a scalar does not own.
            Op::Product(matrix) if len == 1 => {
                let row = self.data((0..matrix.columns()).map(|j| matrix.column(j)[0]).collect());
                let terms = self.mul(args[0], row);
                self.sum(terms)
            }
            Op::TransposedProduct(_) => self.contract(op.clone(), args[0], len),
            _ => self.node(op.clone(), args, len),
        }
    }

    /// Adds an operation as it is, unless it is already there or can be folded.
    pub fn node(&mut self, op: Op, args: &[Id], len: usize) -> Id {
        let node = Node { op, args: args.to_vec(), len };
        let node = self.graph.fold(&node).map_or(node, Node::data);
        *self.known.entry(node).or_insert_with_key(|node| {
            self.ranges.push(Range::of(node, &self.ranges));
            self.graph.push(node.clone())
        })
    }

    pub fn data(&mut self, values: Vec<f64>) -> Id {
        let Node { op, len, .. } = Node::data(values);
        self.node(op, &[], len)
    }

    pub fn number(&mut self, value: f64) -> Id {
        self.data(vec![value])
    }

    /// The arguments of `id`, if it is the operation `op`.
    pub fn as_binary(&self, op: Binary, id: Id) -> Option<(Id, Id)> {
        let node = &self.graph[id];
        (node.op == Op::Binary(op)).then(|| (node.args[0], node.args[1]))
    }

    /// Splits a vector times a scalar, or a scalar times a constant.
    pub fn as_scaled(&self, id: Id) -> Option<(Id, Id)> {
        let (base, factor) = self.as_binary(Binary::Mul, id)?;
        (self.len(factor) == 1 && (self.len(base) > 1 || self.graph.number(factor).is_some()))
            .then_some((base, factor))
    }

    /// The scalar that `id` repeats, or else `id`.
    pub fn unspread(&mut self, id: Id) -> Id {
        let node = &self.graph[id];
        match &node.op {
            Op::Spread => node.args[0],
            Op::Data(values)
                if values.len() > 1
                    && values.iter().all(|value| value.to_bits() == values[0].to_bits()) =>
            {
                self.number(values[0])
            }
            _ => id,
        }
    }

    /// `id`, repeated to the length `len` if it is a scalar.
    pub fn spread(&mut self, id: Id, len: usize) -> Id {
        if self.len(id) == len { id } else { self.node(Op::Spread, &[id], len) }
    }
}
