//! The simplifier's rules for operations that move numbers about.

use super::Simplifier;
use crate::graph::{Id, Op, Shared, run_start};

/// Longer concatenations are not merged into others, which would make a loop quadratic.
const MOST_PARTS_TO_FLATTEN: usize = 64;

impl Simplifier {
    pub fn slice(&mut self, source: Id, start: usize, len: usize) -> Id {
        self.gather(source, &(start as u32..(start + len) as u32).collect())
    }

    pub fn gather(&mut self, source: Id, indices: &Shared<u32>) -> Id {
        let len = indices.len();
        if len == self.len(source) && run_start(indices) == Some(0) {
            return source;
        }
        if len > 1 && indices.iter().all(|&index| index == indices[0]) {
            let element = self.slice(source, indices[0] as usize, 1);
            return self.spread(element, len);
        }
        match self.graph[source].op.clone() {
            Op::Spread => return self.spread(self.graph[source].args[0], len),
            // A slice is cheaper to index than what it was cut from, and its gradient is shorter.
            Op::Gather(inner) if len <= inner.len() || run_start(&inner).is_none() => {
                return self.gather(
                    self.graph[source].args[0],
                    &indices.iter().map(|&index| inner[index as usize]).collect(),
                );
            }
            Op::Concat(starts) if len <= self.len(source) => {
                if let Some(pieces) = self.gather_from_parts(source, &starts, indices) {
                    return pieces;
                }
            }
            _ => {}
        }
        self.node(Op::Gather(indices.clone()), &[source], len)
    }

    /// Gathers from each part of a concatenation, unless the indices hop between them.
    fn gather_from_parts(&mut self, concat: Id, starts: &[u32], indices: &[u32]) -> Option<Id> {
        let part_of = |index: u32| starts.partition_point(|&start| start <= index) - 1;
        let runs: Vec<&[u32]> =
            indices.chunk_by(|&a, &b| part_of(a) == part_of(b)).take(starts.len() + 1).collect();
        if runs.len() > starts.len() {
            return None;
        }
        let pieces = runs.into_iter().map(|run| {
            let part = part_of(run[0]);
            self.gather(
                self.graph[concat].args[part],
                &run.iter().map(|index| index - starts[part]).collect(),
            )
        });
        let pieces: Vec<Id> = pieces.collect();
        Some(self.concat(&pieces))
    }

    pub fn scatter(&mut self, source: Id, indices: &Shared<u32>, len: usize) -> Id {
        if len == 1 {
            return self.sum(source);
        }
        if let Some(start) = run_start(indices) {
            let (before, after) =
                (self.data(vec![0.0; start]), self.data(vec![0.0; len - start - indices.len()]));
            return self.concat(&[before, source, after]);
        }
        if indices.len() == len {
            let mut inverse = vec![u32::MAX; len];
            indices.iter().zip(0..).for_each(|(&index, i)| inverse[index as usize] = i);
            if !inverse.contains(&u32::MAX) {
                return self.gather(source, &inverse.into());
            }
        }
        self.contract(Op::Scatter(indices.clone()), source, len)
    }

    pub fn concat(&mut self, parts: &[Id]) -> Id {
        let mut flat = Vec::with_capacity(parts.len());
        for &part in parts {
            match &self.graph[part] {
                node if node.len == 0 => {}
                node if matches!(node.op, Op::Concat(_))
                    && node.args.len() <= MOST_PARTS_TO_FLATTEN =>
                {
                    flat.extend(&node.args)
                }
                _ => flat.push(part),
            }
        }
        match flat[..] {
            [] => return self.data(Vec::new()),
            [first, ..] if self.len(first) == 1 && flat.iter().all(|&part| part == first) => {
                return self.spread(first, flat.len());
            }
            _ => {}
        }
        let mergeable = |&a: &Id, &b: &Id| match (&self.graph[a], &self.graph[b]) {
            (a, b) if matches!((&a.op, &b.op), (Op::Gather(_), Op::Gather(_))) => a.args == b.args,
            (a, b) => matches!((&a.op, &b.op), (Op::Data(_), Op::Data(_))),
        };
        let runs: Vec<&[Id]> = flat.chunk_by(mergeable).collect();
        let merged: Vec<Id> = runs.into_iter().map(|run| self.merge(run)).collect();
        if let [only] = merged[..] {
            return only;
        }
        let node = self.graph.concat_node(merged);
        self.node(node.op, &node.args, node.len)
    }

    /// Joins pieces of data, or gathers from one source.
    fn merge(&mut self, run: &[Id]) -> Id {
        if let [only] = run {
            return *only;
        }
        let (mut values, mut indices) = (Vec::new(), Vec::new());
        for &part in run {
            match &self.graph[part].op {
                Op::Data(part) => values.extend_from_slice(part),
                Op::Gather(part) => indices.extend_from_slice(part),
                _ => unreachable!("only data and gathers merge"),
            }
        }
        let Some(&source) = self.graph[run[0]].args.first() else { return self.data(values) };
        if matches!(self.graph[source].op, Op::Concat(_)) {
            // `gather` would split it again.
            let len = indices.len();
            return self.node(Op::Gather(indices.into()), &[source], len);
        }
        self.gather(source, &indices.into())
    }
}
