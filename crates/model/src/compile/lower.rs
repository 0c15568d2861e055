//! The last passes, which choose the kernels that a program runs.

use super::{Rewritten, Simplifier, View};
use crate::graph::{Binary, Id, Node, Op, Unary};

/// Splits softplus, sigmoid and their kin into parts, so that a function and its derivative share
/// one exponential. In the log density's own terms, their logarithms are taken of a product.
pub(super) fn expand(view: View, first_is_density: bool) -> Rewritten {
    let is_term = density_terms(view, first_is_density);
    view.rewrite(|s, id, node, renamed| {
        let arg = *node.args.first()?;
        if node.op == Op::Sum
            && is_term[id]
            && let Some((larger, decay)) = softplus_parts(s, &view.graph[arg], renamed)
        {
            let (larger, logarithms) = (s.sum(larger), s.node(Op::SumLn1p, &[decay], 1));
            return Some(s.add(larger, logarithms));
        }
        if node.op == Op::Unary(Unary::Sigmoid) {
            let decay = s.unary(Unary::Decay, renamed[arg]);
            return Some(s.binary(Binary::Logistic, renamed[arg], decay));
        }
        let (larger, decay) = softplus_parts(s, node, renamed)?;
        let logarithm = s.unary(Unary::Ln1p, decay);
        Some(s.add(larger, logarithm))
    })
}

/// For a node that equals `larger + ln(1 + decay)`, those two.
fn softplus_parts(s: &mut Simplifier, node: &Node, renamed: &[Id]) -> Option<(Id, Id)> {
    let (larger, gap) = match (&node.op, &node.args[..]) {
        (Op::Unary(Unary::Softplus), &[x]) => {
            let zero = s.number(0.0);
            (s.binary(Binary::Max, renamed[x], zero), renamed[x])
        }
        (Op::Binary(Binary::LnAddExp), &[a, b]) => (
            s.binary(Binary::Max, renamed[a], renamed[b]),
            s.binary(Binary::Gap, renamed[a], renamed[b]),
        ),
        _ => return None,
    };
    Some((larger, s.unary(Unary::Decay, gap)))
}

/// Marks the scalars that are only ever added into the log density, with a modest factor.
fn density_terms(view: View, first_is_density: bool) -> Vec<bool> {
    const LARGEST_FACTOR: f64 = 100.0;
    let uses = view.uses();
    let mut is_term = vec![false; uses.len()];
    let mut pending: Vec<(Id, f64)> = view
        .outputs
        .first()
        .filter(|_| first_is_density)
        .map(|&id| (id, 1.0))
        .into_iter()
        .collect();
    while let Some((id, factor)) = pending.pop() {
        if uses[id] > 1 || factor.abs() > LARGEST_FACTOR {
            continue;
        }
        is_term[id] = true;
        match (&view.graph[id].op, &view.graph[id].args[..]) {
            (Op::Binary(Binary::Add | Binary::Sub), &[a, b]) => {
                pending.extend([(a, factor), (b, factor)])
            }
            (Op::Binary(Binary::Mul), &[a, b]) => {
                pending.extend(view.graph.number(b).map(|b| (a, factor * b)))
            }
            _ => {}
        }
    }
    is_term
}

/// Joins an operation with its only user, where one kernel does both.
pub(super) fn fuse(view: View) -> Rewritten {
    let uses = view.uses();
    view.rewrite(|s, _, node, renamed| {
        let inner =
            |k: usize| node.args.get(k).filter(|&&arg| uses[arg] == 1).map(|&arg| &view.graph[arg]);
        let factors = |k: usize| match inner(k).map(|inner| (&inner.op, &inner.args[..]))? {
            (Op::Binary(Binary::Mul), &[a, b]) => Some([renamed[a], renamed[b]]),
            (Op::Unary(Unary::Square), &[a]) => Some([renamed[a]; 2]),
            _ => None,
        };
        let fused = match node.op {
            Op::Binary(Binary::Add) => (0..2).find_map(|k| {
                let [a, b] = factors(k).filter(|_| view.graph[node.args[k]].len == node.len)?;
                Some((Op::MulAdd, vec![a, b, renamed[node.args[1 - k]]]))
            }),
            Op::Sum if inner(0).is_some_and(|inner| inner.op == Op::Unary(Unary::Ln)) => {
                inner(0).map(|ln| (Op::SumLn, vec![renamed[ln.args[0]]]))
            }
            Op::Sum => factors(0)
                .filter(|&[a, b]| s.len(a) == s.len(b))
                .map(|pair| (Op::Dot, pair.to_vec())),
            _ => None,
        };
        // No more rules: they could undo what was matched.
        let (op, args) = fused.unwrap_or_else(|| {
            (node.op.clone(), node.args.iter().map(|&arg| renamed[arg]).collect())
        });
        Some(s.node(op, &args, node.len))
    })
}
