//! Divides a log density among shares of its rows. Each share takes its rows of the long sums and
//! scales them up, so the mean over all shares is the whole. Threads and minibatches both use that.

use posterity_core::ChainRng;
use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;

use super::rows::{Shortener, by_row, is_by_row};
use super::{Rewritten, Simplifier, View, differentiate, optimise};
use crate::graph::{Binary, Graph, Id, Node, Op};
use crate::program::Program;

/// How finely to divide.
#[derive(Clone, Copy)]
pub(crate) struct Grain {
    /// Whether rows are dealt at random, or in runs.
    pub is_shuffled: bool,
    pub most_shares: usize,
    pub fewest_rows: usize,
    /// The least work of a share: in numbers touched, and in multiples of what every share repeats.
    pub least_work: usize,
    pub least_multiple: usize,
}

impl Grain {
    /// Shares that take long enough to be worth waking a thread, and cost next to nothing extra.
    pub const THREADS: Self = Self {
        is_shuffled: false,
        most_shares: 64,
        fewest_rows: 2048,
        least_work: 400_000,
        least_multiple: 50,
    };
    pub const BATCHES: Self = Self {
        is_shuffled: true,
        most_shares: 1 << 16,
        fewest_rows: 1024,
        least_work: 1,
        least_multiple: 2,
    };
}

/// Programs for the log density and its gradient, whose mean is exact. Where there is too little
/// to divide, there is one.
pub(crate) fn shares(graph: &Graph, ln_density: Id, dim: usize, grain: Grain) -> Vec<Program> {
    let function = optimise(View { graph, outputs: &[ln_density] });
    // A sum with few rows for each unknown is a prior, or as noisy as one when it is divided.
    let division = Division::of(function.view(), (2 * grain.fewest_rows).max(4 * dim));
    let count = division.count(grain);
    if count < 2 {
        return vec![differentiate(function, dim)];
    }
    let lengths = division.by_row.keys();
    let dealt: FxHashMap<usize, _> = lengths.map(|&len| (len, deal(len, count, grain))).collect();
    let share = |k: usize| division.share(count, |len| &dealt[&len][k]);
    (0..count).map(|k| differentiate(share(k), dim)).collect()
}

/// The rows of each share, ascending.
fn deal(len: usize, count: usize, grain: Grain) -> Vec<Vec<u32>> {
    let mut owners: Vec<u32> = (0..len).map(|row| (row * count / len) as u32).collect();
    if grain.is_shuffled {
        // Data are often sorted. The deal is part of the model, so it takes no seed.
        owners.shuffle(&mut ChainRng::new(0, 0));
    }
    let mut shares = vec![Vec::new(); count];
    owners.into_iter().zip(0..).for_each(|(owner, row)| shares[owner as usize].push(row));
    shares
}

struct Division<'g> {
    view: View<'g>,
    is_divided_sum: Vec<bool>,
    /// The nodes beneath those sums, by their length.
    by_row: FxHashMap<usize, Vec<Id>>,
    /// What every share computes in full.
    is_repeated: Vec<bool>,
}

impl<'g> Division<'g> {
    fn of(view: View<'g>, fewest_rows: usize) -> Self {
        let graph = view.graph;
        let is_long = |node: &Node| node.op == Op::Sum && graph[node.args[0]].len >= fewest_rows;
        let is_divided_sum = linear_in(view, graph.nodes.iter().map(is_long).collect());
        let sums = graph.nodes.iter().zip(&is_divided_sum).filter(|(_, is)| **is);
        let (mut nodes, mut is_repeated) = (FxHashMap::default(), vec![false; graph.nodes.len()]);
        for id in by_row(graph, sums.map(|(sum, _)| sum.args[0])) {
            let node = &graph[id];
            Vec::push(nodes.entry(node.len).or_default(), id);
            is_repeated[id] = !is_by_row(node);
            let is_whole = |&&arg: &&Id| !node.op.is_elementwise() || graph[arg].len == 1;
            node.args.iter().filter(is_whole).for_each(|&arg| is_repeated[arg] = true);
        }
        is_repeated[view.outputs[0]] = true;
        for (id, node) in graph.nodes.iter().enumerate().rev() {
            if is_repeated[id] && !is_divided_sum[id] {
                node.args.iter().for_each(|&arg| is_repeated[arg] = true);
            }
        }
        Self { view, is_divided_sum, by_row: nodes, is_repeated }
    }

    fn count(&self, grain: Grain) -> usize {
        let graph = self.view.graph;
        let work = |id: Id| match &graph[id].op {
            Op::Product(matrix) | Op::TransposedProduct(matrix) => matrix.rows() * matrix.columns(),
            _ if self.is_divided_sum[id] => 1,
            _ => graph[id].args.iter().map(|&arg| graph[arg].len).fold(graph[id].len, usize::max),
        };
        let divided: usize = self.by_row.values().flatten().map(|&id| work(id)).sum();
        let repeated: usize =
            (0..graph.nodes.len()).filter(|&id| self.is_repeated[id]).map(work).sum();
        let shortest = self.by_row.keys().copied().min().unwrap_or(0);
        let count = (divided / grain.least_work.max(grain.least_multiple * repeated))
            .min(shortest / grain.fewest_rows)
            .min(grain.most_shares);
        // A power of two divides evenly among the usual numbers of threads, and scales exactly.
        count.checked_ilog2().map_or(0, |power| 1 << power)
    }

    /// The log density of one of `count` shares, which has `rows` of the sums of each length.
    fn share<'r>(&self, count: usize, rows: impl Fn(usize) -> &'r [u32]) -> Rewritten {
        let (graph, mut s) = (self.view.graph, Simplifier::default());
        let mut shorteners: FxHashMap<usize, _> =
            self.by_row.keys().map(|&len| (len, Shortener::new(rows(len)))).collect();
        let mut renamed = vec![Id::MAX; graph.nodes.len()];
        for (id, node) in graph.nodes.iter().enumerate() {
            if self.is_divided_sum[id] {
                let terms = shorteners[&graph[node.args[0]].len].get(node.args[0]);
                let (sum, factor) = (s.sum(terms), s.number(count as f64));
                renamed[id] = s.mul(sum, factor);
            } else if self.is_repeated[id] {
                renamed[id] = s.copy(node, &renamed);
            }
            if let Some(shortener) = shorteners.get_mut(&node.len)
                && self.by_row[&node.len].binary_search(&id).is_ok()
            {
                shortener.add(&mut s, id, node, |id| renamed[id]);
            }
        }
        Rewritten { simplifier: s, outputs: vec![renamed[self.view.outputs[0]]] }
    }
}

/// Those of the `candidates` in which, all together, the output is linear.
fn linear_in(view: View, mut candidates: Vec<bool>) -> Vec<bool> {
    let (graph, uses) = (view.graph, view.uses());
    let mut depends = candidates.clone();
    for (id, node) in graph.nodes.iter().enumerate() {
        depends[id] |= node.args.iter().any(|&arg| depends[arg]);
    }
    let mut is_bent = vec![false; uses.len()];
    for (id, node) in graph.nodes.iter().enumerate().rev().filter(|&(id, _)| uses[id] > 0) {
        for (k, &arg) in node.args.iter().enumerate() {
            let is_linear = match node.op {
                _ if candidates[id] => false,
                Op::Binary(Binary::Add | Binary::Sub) | Op::Sum | Op::Concat(_) => true,
                Op::Binary(Binary::Mul) => !depends[node.args[1 - k]],
                Op::Binary(Binary::Div) => k == 0,
                _ => false,
            };
            is_bent[arg] |= is_bent[id] || !is_linear;
        }
    }
    candidates.iter_mut().enumerate().for_each(|(id, is)| *is &= uses[id] > 0 && !is_bent[id]);
    candidates
}
