//! Some rows of an expression that is computed row by row.

use std::sync::Arc;

use posterity_math::simd::PackedMatrix;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Simplifier;
use crate::graph::{Graph, Id, Identity, Node, Op};

/// The vectors from which `roots` are computed elementwise, themselves included, in order.
pub(super) fn by_row(graph: &Graph, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
    let (mut nodes, mut pending) = (FxHashSet::default(), Vec::from_iter(roots));
    while let Some(id) = pending.pop() {
        if graph[id].len > 1 && nodes.insert(id) && graph[id].op.is_elementwise() {
            pending.extend(&graph[id].args);
        }
    }
    let mut nodes: Vec<Id> = nodes.into_iter().collect();
    nodes.sort_unstable();
    nodes
}

/// Whether some rows of `node` can be had without computing the others.
pub(super) fn is_by_row(node: &Node) -> bool {
    matches!(node.op, Op::Data(_) | Op::Gather(_) | Op::Product(_) | Op::Spread)
        || node.op.is_elementwise()
}

/// Rows of the nodes that [`by_row`] lists, which must be given in its order.
pub(super) struct Shortener<'r> {
    rows: &'r [u32],
    shortened: FxHashMap<Id, Id>,
}

impl<'r> Shortener<'r> {
    pub fn new(rows: &'r [u32]) -> Self {
        Self { rows, shortened: FxHashMap::default() }
    }

    /// The rows of a node that has been added.
    pub fn get(&self, id: Id) -> Id {
        self.shortened[&id]
    }

    /// Adds the rows of `node` to `s`, in which `whole` finds a node with all its rows.
    pub fn add(&mut self, s: &mut Simplifier, id: Id, node: &Node, whole: impl Fn(Id) -> Id) {
        let (rows, len) = (self.rows, self.rows.len());
        let short = match &node.op {
            Op::Data(values) => s.data(rows.iter().map(|&row| values[row as usize]).collect()),
            Op::Gather(indices) => s.gather(
                whole(node.args[0]),
                &rows.iter().map(|&row| indices[row as usize]).collect(),
            ),
            Op::Product(matrix) => {
                let band = PackedMatrix::from_fn(len, matrix.columns(), |i, j| {
                    matrix.column(j)[rows[i] as usize]
                });
                s.make(&Op::Product(Identity(Arc::new(band))), &[whole(node.args[0])], len)
            }
            op if is_by_row(node) => {
                let find =
                    |&arg: &Id| self.shortened.get(&arg).copied().unwrap_or_else(|| whole(arg));
                let args: Vec<Id> = node.args.iter().map(find).collect();
                let short = s.make(op, &args, len);
                // Rows that happen to be equal may have become one number.
                s.spread(short, len)
            }
            _ => s.gather(whole(id), &rows.to_vec().into()),
        };
        self.shortened.insert(id, short);
    }
}
