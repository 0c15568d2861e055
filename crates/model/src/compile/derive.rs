//! Reverse-mode differentiation, written out as more nodes of the same graph. The gradient is then
//! simplified with the density, shares its work, and runs in the same tiles.

use super::Simplifier;
use crate::graph::{Binary, Id, Node, Op, Shared, Source, Unary};

/// What the users of one node have contributed to its adjoint.
#[derive(Clone, Default)]
struct Adjoint {
    whole: Option<Id>,
    /// Contributions to some elements only. They are scattered together, so that indexing a
    /// vector in a loop stays linear.
    pieces: Vec<(Shared<u32>, Id)>,
}

/// The gradient of the scalar `output` with respect to an input of length `dim`.
pub(super) fn gradient(s: &mut Simplifier, output: Id, input: Source, dim: usize) -> Id {
    let varies = s.graph.depends_on(input);
    let mut adjoints = vec![Adjoint::default(); output + 1];
    adjoints[output].whole = Some(s.number(1.0));
    for id in (0..=output).rev().filter(|&id| varies[id]) {
        let node = s.graph[id].clone();
        let Some(adjoint) = std::mem::take(&mut adjoints[id]).total(s, node.len) else { continue };
        if node.op == Op::Input(input) {
            return adjoint;
        }
        for (k, &arg) in node.args.iter().enumerate().filter(|(_, arg)| varies[**arg]) {
            if let Op::Gather(indices) = &node.op {
                adjoints[arg].pieces.push((indices.clone(), adjoint));
            } else if let Some(term) = pull_back(s, id, &node, k, adjoint) {
                let term = if s.len(arg) == 1 { s.sum(term) } else { term };
                adjoints[arg].whole =
                    Some(adjoints[arg].whole.map_or(term, |sum| s.add(sum, term)));
            }
        }
    }
    s.data(vec![0.0; dim])
}

impl Adjoint {
    fn total(self, s: &mut Simplifier, len: usize) -> Option<Id> {
        // A long piece is scattered where it is made, tile by tile.
        let (long, mut short): (Vec<_>, Vec<_>) =
            self.pieces.into_iter().partition(|(indices, _)| indices.len() > len);
        let mut terms: Vec<Id> = self.whole.into_iter().collect();
        terms.extend(long.iter().map(|(indices, piece)| s.scatter(*piece, indices, len)));
        if !short.is_empty() {
            short.sort_by_key(|(indices, _)| indices[0]);
            let indices = short.iter().flat_map(|(indices, _)| indices.iter().copied()).collect();
            let pieces = s.concat(&short.iter().map(|(_, piece)| *piece).collect::<Vec<_>>());
            terms.push(s.scatter(pieces, &indices, len));
        }
        terms.into_iter().reduce(|sum, term| s.add(sum, term))
    }
}

/// What `node`, whose id is `y`, contributes to the adjoint of its argument `k`, before any
/// broadcast is summed out.
fn pull_back(s: &mut Simplifier, y: Id, node: &Node, k: usize, adjoint: Id) -> Option<Id> {
    let (x, len) = (node.args[k], s.len(node.args[k]));
    Some(match &node.op {
        Op::Unary(op) => through_unary(s, *op, x, y, adjoint),
        Op::Binary(op) => through_binary(s, *op, [node.args[0], node.args[1]], y, k, adjoint),
        Op::Select => {
            let zero = s.number(0.0);
            match k {
                0 => return None,
                1 => s.select(node.args[0], adjoint, zero),
                _ => s.select(node.args[0], zero, adjoint),
            }
        }
        Op::Spread => adjoint,
        Op::Sum => s.spread(adjoint, len),
        Op::Scatter(indices) => s.gather(adjoint, indices),
        Op::Concat(starts) => s.slice(adjoint, starts[k] as usize, len),
        Op::Product(matrix) => s.make(&Op::TransposedProduct(matrix.clone()), &[adjoint], len),
        Op::TransposedProduct(matrix) => s.make(&Op::Product(matrix.clone()), &[adjoint], len),
        Op::Call(operation) => s.node(Op::Pullback(operation.clone()), &[x, y, adjoint], len),
        other => unreachable!("{other:?} has no arguments, or appears only after differentiation"),
    })
}

fn through_unary(s: &mut Simplifier, op: Unary, x: Id, y: Id, adjoint: Id) -> Id {
    let slope = match op {
        Unary::Abs => {
            let negated = s.scale(adjoint, -1.0);
            return s.select(x, adjoint, negated);
        }
        Unary::Ln => return s.div(adjoint, x),
        Unary::Ln1p => {
            let one = s.number(1.0);
            let sum = s.add(x, one);
            return s.div(adjoint, sum);
        }
        Unary::Sqrt => {
            let half = s.scale(adjoint, 0.5);
            return s.div(half, y);
        }
        Unary::Square => s.scale(x, 2.0),
        Unary::Exp => y,
        Unary::LnGamma => s.unary(Unary::Digamma, x),
        Unary::Softplus => s.unary(Unary::Sigmoid, x),
        Unary::Sigmoid => {
            let one = s.number(1.0);
            let complement = s.sub(one, y);
            s.mul(y, complement)
        }
        Unary::Function(function) => s.unary(Unary::Derivative(function), x),
        Unary::Digamma | Unary::Derivative(_) | Unary::Decay => {
            unreachable!("{op:?} appears only after differentiation")
        }
    };
    s.mul(adjoint, slope)
}

fn through_binary(
    s: &mut Simplifier,
    op: Binary,
    [a, b]: [Id; 2],
    y: Id,
    k: usize,
    adjoint: Id,
) -> Id {
    let sign = if k == 0 { 1.0 } else { -1.0 };
    match op {
        Binary::Add => adjoint,
        Binary::Sub | Binary::Gap => s.scale(adjoint, sign),
        Binary::Mul => s.mul(adjoint, if k == 0 { b } else { a }),
        Binary::Div => {
            let quotient = s.div(adjoint, b);
            let term = if k == 0 { quotient } else { s.mul(quotient, y) };
            s.scale(term, sign)
        }
        Binary::LnAddExp => {
            let gap = s.binary(Binary::Gap, a, b);
            let lead = s.scale(gap, sign);
            let share = s.unary(Unary::Sigmoid, lead);
            s.mul(adjoint, share)
        }
        Binary::Max | Binary::Logistic => unreachable!("{op:?} appears only after differentiation"),
    }
}
