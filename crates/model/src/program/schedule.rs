//! Orders the nodes of a graph, and gathers those on long vectors into loops over tiles.

use super::TILE;
use crate::graph::{Graph, Id, Op};

/// Nodes that run together: once, or for each tile of a vector of length `tiled`.
pub(super) struct Block {
    pub tiled: Option<usize>,
    pub nodes: Vec<Id>,
}

/// Whether `op` writes its result a tile at a time, and whether it reads its arguments so.
fn streams(op: &Op) -> (bool, bool) {
    match op {
        Op::Spread | Op::Gather(_) | Op::Product(_) => (true, false),
        Op::Sum | Op::Dot | Op::SumLn | Op::SumLn1p | Op::Scatter(_) | Op::TransposedProduct(_) => {
            (false, true)
        }
        op => (op.is_elementwise(), op.is_elementwise()),
    }
}

/// The length of the vector that `id` works through, if it takes several tiles.
fn tiled_len(graph: &Graph, id: Id) -> Option<usize> {
    let node = &graph[id];
    let len = match streams(&node.op) {
        (true, _) => node.len,
        (false, true) => graph[node.args[0]].len,
        (false, false) => 0,
    };
    (len > TILE).then_some(len)
}

/// Whether `user` needs no more of `arg` than the tile that has just been written.
fn follows_by_tile(graph: &Graph, arg: Id, user: Id) -> bool {
    streams(&graph[arg].op).0 && streams(&graph[user].op).1 && tiled_len(graph, arg).is_some()
}

/// The blocks in order, and for each node whether more than its current tile must be stored.
pub(super) fn schedule(graph: &Graph, outputs: &[Id]) -> (Vec<Block>, Vec<bool>) {
    let uses = graph.uses(outputs);
    let mut order: Vec<Id> = (0..uses.len()).filter(|&id| uses[id] > 0).collect();
    // A stage runs its untiled nodes and then its loops. Waiting for a loop's end takes a new stage.
    let mut stages = vec![0; uses.len()];
    let mut stored: Vec<bool> = (0..uses.len())
        .map(|id| tiled_len(graph, id).is_none() || !streams(&graph[id].op).0)
        .collect();
    for &id in &order {
        let waits = |arg: Id| tiled_len(graph, arg).is_some() && !follows_by_tile(graph, arg, id);
        stages[id] = graph[id]
            .args
            .iter()
            .map(|&arg| stages[arg] + usize::from(waits(arg)))
            .max()
            .unwrap_or(0);
        graph[id].args.iter().for_each(|&arg| stored[arg] |= stages[arg] != stages[id]);
    }
    outputs.iter().for_each(|&output| stored[output] = true);

    let place = |id: Id| (stages[id], tiled_len(graph, id));
    order.sort_by_key(|&id| place(id));
    let blocks = order.chunk_by(|&a, &b| place(a) == place(b));
    (
        blocks.map(|nodes| Block { tiled: place(nodes[0]).1, nodes: nodes.to_vec() }).collect(),
        stored,
    )
}
