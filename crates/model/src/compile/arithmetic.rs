//! The simplifier's rules for arithmetic.

use super::Simplifier;
use crate::graph::{Binary, Id, Op, Unary};

impl Simplifier {
    pub fn add(&mut self, a: Id, b: Id) -> Id {
        self.binary(Binary::Add, a, b)
    }

    pub fn sub(&mut self, a: Id, b: Id) -> Id {
        self.binary(Binary::Sub, a, b)
    }

    pub fn mul(&mut self, a: Id, b: Id) -> Id {
        self.binary(Binary::Mul, a, b)
    }

    pub fn div(&mut self, a: Id, b: Id) -> Id {
        self.binary(Binary::Div, a, b)
    }

    pub fn scale(&mut self, a: Id, factor: f64) -> Id {
        let factor = self.number(factor);
        self.mul(a, factor)
    }

    pub fn unary(&mut self, op: Unary, x: Id) -> Id {
        let (len, x) = (self.len(x), self.unspread(x));
        let result =
            self.unary_rule(op, x).unwrap_or_else(|| self.node(Op::Unary(op), &[x], self.len(x)));
        self.spread(result, len)
    }

    fn unary_rule(&mut self, op: Unary, x: Id) -> Option<Id> {
        if let Some((base, factor)) = self.as_scaled(x) {
            let is_sign = self.graph.number(factor).is_some_and(|factor| factor.abs() == 1.0);
            if is_sign && matches!(op, Unary::Abs | Unary::Square | Unary::Decay) {
                return Some(self.unary(op, base));
            }
            if op == Unary::Square {
                let (base, factor) = (self.unary(op, base), self.unary(op, factor));
                return Some(self.mul(base, factor));
            }
        }
        let inner = *self.graph[x].args.first()?;
        match (op, self.graph[x].op.clone()) {
            (Unary::Abs, _) if self.range(x).low >= 0.0 => Some(x),
            (Unary::Ln, Op::Unary(Unary::Exp)) => Some(inner),
            (Unary::Square, Op::Unary(Unary::Sqrt)) if self.range(inner).low >= 0.0 => Some(inner),
            (Unary::Ln, Op::Unary(Unary::Sqrt)) => {
                let ln = self.unary(op, inner);
                Some(self.scale(ln, 0.5))
            }
            (Unary::Ln, Op::Unary(Unary::Sigmoid)) => {
                let negated = self.scale(inner, -1.0);
                let softplus = self.unary(Unary::Softplus, negated);
                Some(self.scale(softplus, -1.0))
            }
            // The function is computed once for each group, not once for each row.
            (_, Op::Gather(indices))
                if self.len(inner) < indices.len() && self.covers(inner, &indices) =>
            {
                let mapped = self.unary(op, inner);
                Some(self.gather(mapped, &indices))
            }
            _ => None,
        }
    }

    /// Whether every element of `source` is gathered. An unused one could make a gradient NaN.
    fn covers(&self, source: Id, indices: &[u32]) -> bool {
        let mut used = vec![false; self.len(source)];
        indices.iter().for_each(|&index| used[index as usize] = true);
        !used.contains(&false)
    }

    pub fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        let len = self.graph.broadcast_len(&[a, b]);
        let (mut a, mut b) = (self.unspread(a), self.unspread(b));
        // Vectors come before scalars, and variables before data.
        let rank = |id: Id| (self.len(id) == 1, self.graph.data(id).is_some(), id);
        if matches!(op, Binary::Add | Binary::Mul) && rank(b) < rank(a) {
            (a, b) = (b, a);
        }
        let simpler = match op {
            _ if self.graph.data(a).is_some() && self.graph.data(b).is_some() => None,
            Binary::Add | Binary::Sub => self.sum_rule(op, a, b),
            Binary::Mul => self.product_rule(a, b),
            Binary::Div => self.quotient_rule(a, b),
            _ => None,
        };
        let result = simpler.unwrap_or_else(|| {
            self.node(Op::Binary(op), &[a, b], self.graph.broadcast_len(&[a, b]))
        });
        self.spread(result, len)
    }

    fn as_negated(&self, id: Id) -> Option<Id> {
        self.as_scaled(id)
            .filter(|&(_, factor)| self.graph.number(factor) == Some(-1.0))
            .map(|(base, _)| base)
    }

    fn sum_rule(&mut self, op: Binary, a: Id, b: Id) -> Option<Id> {
        let adding = op == Binary::Add;
        if self.graph.number(b) == Some(0.0) {
            return Some(a);
        }
        if self.graph.number(a) == Some(0.0) {
            return Some(self.scale(b, if adding { 1.0 } else { -1.0 }));
        }
        if !adding
            && self.graph.number(a) == Some(1.0)
            && self.graph[b].op == Op::Unary(Unary::Sigmoid)
        {
            let negated = self.scale(self.graph[b].args[0], -1.0);
            return Some(self.unary(Unary::Sigmoid, negated));
        }
        if let (Some((left, factor)), Some((right, other_factor))) =
            (self.as_scaled(a), self.as_scaled(b))
            && factor == other_factor
        {
            let sum = self.binary(op, left, right);
            return Some(self.mul(sum, factor));
        }
        if let Some(b) = self.as_negated(b) {
            return Some(if adding { self.sub(a, b) } else { self.add(a, b) });
        }
        self.as_negated(a).filter(|_| adding).map(|a| self.sub(b, a))
    }

    fn product_rule(&mut self, a: Id, b: Id) -> Option<Id> {
        if self.graph.number(b) == Some(1.0) {
            return Some(a);
        }
        if a == b {
            return Some(self.unary(Unary::Square, a));
        }
        if let Some((base, factor)) = self.as_scaled(a)
            && self.len(b) == 1
            && (self.len(a) > 1 || self.graph.number(b).is_some())
        {
            let factor = self.mul(factor, b);
            return Some(self.mul(base, factor));
        }
        if self.len(b) > 1 {
            for (scaled, other) in [(a, b), (b, a)] {
                if let Some((base, factor)) = self.as_scaled(scaled) {
                    let product = self.mul(base, other);
                    return Some(self.mul(product, factor));
                }
            }
            let (base, data) = self.as_binary(Binary::Mul, a)?;
            if self.graph.data(data).is_some() && self.graph.data(b).is_some() {
                let data = self.mul(data, b);
                return Some(self.mul(base, data));
            }
        }
        None
    }

    fn quotient_rule(&mut self, a: Id, b: Id) -> Option<Id> {
        let has_reciprocal = |values: &[f64]| values.iter().all(|value| value.recip().is_normal());
        let by_data = self.graph.data(b).is_some_and(|values| has_reciprocal(values));
        if by_data || self.len(b) < self.len(a) && self.graph.data(b).is_none() {
            let one = self.number(1.0);
            let reciprocal = self.div(one, b);
            return Some(self.mul(a, reciprocal));
        }
        let (base, factor) = self.as_scaled(a).filter(|_| self.len(a) > 1)?;
        let quotient = self.div(base, b);
        Some(self.mul(quotient, factor))
    }

    pub fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        let len = self.graph.broadcast_len(&[condition, then, otherwise]);
        let args = [condition, then, otherwise].map(|arg| self.unspread(arg));
        let result = if self.range(condition).low > 0.0 || args[1] == args[2] {
            args[1]
        } else if self.range(condition).high <= 0.0 {
            args[2]
        } else {
            self.node(Op::Select, &args, self.graph.broadcast_len(&args))
        };
        self.spread(result, len)
    }

    pub fn sum(&mut self, x: Id) -> Id {
        let (len, element) = (self.len(x), self.unspread(x));
        if self.len(element) == 1 {
            self.scale(element, len as f64)
        } else {
            self.contract(Op::Sum, x, 1)
        }
    }

    /// Adds a linear operation, with any scalar factor moved to whichever side is shorter.
    pub fn contract(&mut self, op: Op, x: Id, len: usize) -> Id {
        match self.as_scaled(x).filter(|_| len < self.len(x)) {
            Some((base, factor)) => {
                let result = self.node(op, &[base], len);
                self.mul(result, factor)
            }
            None => self.node(op, &[x], len),
        }
    }
}
