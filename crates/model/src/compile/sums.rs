//! Pushes each sum through the linear operations beneath it, so that data is summed once and what
//! is left can be replaced by sufficient statistics.

use super::{Rewritten, Simplifier, View, collapse, gaussian};
use crate::graph::{Binary, Id, Op, Unary};

/// Bounds the work on graphs whose branches are shared.
const MOST_STEPS: usize = 200;

pub(super) fn reduce(view: View) -> Rewritten {
    view.rewrite(|simplifier, _, node, renamed| {
        (node.op == Op::Sum).then(|| {
            let one = simplifier.number(1.0);
            Pusher { simplifier, steps: 0 }.sum(renamed[node.args[0]], one)
        })
    })
}

struct Pusher<'s> {
    simplifier: &'s mut Simplifier,
    steps: usize,
}

impl Pusher<'_> {
    /// The sum of `x` times `weights`, which are data: a vector, or the scalar one.
    fn sum(&mut self, x: Id, weights: Id) -> Id {
        self.steps += 1;
        let pushed = if self.steps < MOST_STEPS && self.simplifier.len(x) > 1 {
            self.push(x, weights)
        } else {
            None
        };
        pushed.unwrap_or_else(|| {
            let (x, weights) =
                collapse::identical_rows(self.simplifier, x, weights).unwrap_or((x, weights));
            let weighted = self.simplifier.mul(x, weights);
            self.simplifier.sum(weighted)
        })
    }

    fn push(&mut self, x: Id, weights: Id) -> Option<Id> {
        let s = &mut *self.simplifier;
        let node = s.graph[x].clone();
        match (node.op, &node.args[..]) {
            (Op::Binary(op @ (Binary::Add | Binary::Sub)), &[a, b]) => {
                let [a, b] = [a, b].map(|term| {
                    let term = self.simplifier.spread(term, node.len);
                    self.sum(term, weights)
                });
                Some(self.simplifier.binary(op, a, b))
            }
            (Op::Binary(Binary::Mul), &[base, factor]) if s.len(factor) == 1 => {
                let sum = self.sum(base, weights);
                Some(self.simplifier.mul(sum, factor))
            }
            (Op::Binary(Binary::Mul), &[base, factor]) if s.graph.data(factor).is_some() => {
                let weights = s.mul(factor, weights);
                Some(self.sum(base, weights))
            }
            (Op::Spread, &[element]) => {
                let weights = s.spread(weights, node.len);
                let total = s.sum(weights);
                Some(s.mul(element, total))
            }
            (Op::Product(matrix), &[vector]) if matrix.columns() < node.len => {
                let weights = s.spread(weights, node.len);
                let weights = s.node(Op::TransposedProduct(matrix), &[weights], s.len(vector));
                Some(self.sum(vector, weights))
            }
            (Op::Gather(indices), &[source]) if s.len(source) <= node.len => {
                let weights = s.spread(weights, node.len);
                let totals = s.scatter(weights, &indices, s.len(source));
                // An element that is never gathered may be infinite, and must not meet a zero.
                let all_used = !s.graph.data(totals)?.contains(&0.0);
                all_used.then(|| self.sum(source, totals))
            }
            (Op::Unary(Unary::Square), &[residual]) => {
                gaussian::sum_of_squares(s, residual, weights)
            }
            (Op::Concat(_), parts) if s.len(weights) == 1 => Some(self.sum_parts(parts, weights)),
            _ => None,
        }
    }

    /// Sums a concatenation by part, after bringing together the parts cut from one vector.
    fn sum_parts(&mut self, parts: &[Id], weight: Id) -> Id {
        const MOST_SEPARATE_PARTS: usize = 32;
        let s = &mut *self.simplifier;
        let mut parts = parts.to_vec();
        parts.sort_by_key(|&part| match s.graph[part].op {
            Op::Data(_) => (0, 0),
            Op::Gather(_) => (1, s.graph[part].args[0]),
            _ => (2, 0),
        });
        let whole = s.concat(&parts);
        if !matches!(s.graph[whole].op, Op::Concat(_)) {
            return self.sum(whole, weight);
        }
        let (mut vectors, scalars): (Vec<Id>, Vec<Id>) =
            s.graph[whole].args.iter().partition(|&&part| s.len(part) > 1);
        let mut total = s.number(0.0);
        if scalars.len() > MOST_SEPARATE_PARTS {
            let scalars = s.concat(&scalars);
            let sum = s.sum(scalars);
            total = s.mul(sum, weight);
        } else {
            vectors.extend(scalars);
        }
        for part in vectors {
            let sum = Pusher { simplifier: self.simplifier, steps: self.steps + MOST_STEPS / 8 }
                .sum(part, weight);
            total = self.simplifier.add(total, sum);
        }
        total
    }
}
