//! Folds scalar loops back into vector operations.
//!
//! Scalar nodes that do the same thing at the same distance from the inputs, or from the outputs,
//! cannot depend on one another, and so become one vector node. That covers a loop over
//! observations, and everything before and after a recurrence. A recurrence that is not linear
//! stays scalar.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use posterity_math::simd::PackedMatrix;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Rewritten, Simplifier, View, scan};
use crate::graph::{Binary, Graph, Id, Identity, Node, Op};

/// Fewer alike nodes than this are left alone.
const SMALLEST_BATCH: usize = 12;

/// The graph with its loops folded, or nothing if it has none.
pub(super) fn vectorise(view: View) -> Option<Rewritten> {
    let mut alike: FxHashMap<&Op, usize> = FxHashMap::default();
    for (node, _) in view
        .graph
        .nodes
        .iter()
        .zip(view.uses())
        .filter(|(node, uses)| *uses > 0 && node.len == 1 && node.op.is_elementwise())
    {
        *alike.entry(&node.op).or_default() += 1;
    }
    if alike.values().all(|&count| count < SMALLEST_BATCH) {
        return None;
    }
    let (graph, outputs) = flatten_totals(view);
    let flat = View { graph: &graph, outputs: &outputs };
    let hoisted = batch(flat, &from_inputs(flat));
    let scanned = scan::linear_recurrences(hoisted.view()).unwrap_or(hoisted);
    Some(batch(scanned.view(), &from_outputs(scanned.view())))
}

/// Turns each long chain of scalar additions into one sum, whose terms are then all equally far
/// from the outputs. Nothing is simplified, so that alike terms stay alike whatever their data.
fn flatten_totals(view: View) -> (Graph, Vec<Id>) {
    let (old, uses) = (view.graph, view.uses());
    let is_addition = |id: Id| old[id].len == 1 && old[id].op == Op::Binary(Binary::Add);
    let mut is_inner = vec![false; uses.len()];
    for id in (0..uses.len()).filter(|&id| uses[id] > 0 && is_addition(id)) {
        // Only one side continues the chain, or the terms' own additions would be taken apart.
        let link =
            old[id].args.iter().copied().filter(|&arg| is_addition(arg) && uses[arg] == 1).min();
        link.inspect(|&link| is_inner[link] = true);
    }
    let (mut graph, mut renamed) = (Graph::default(), vec![Id::MAX; uses.len()]);
    for id in (0..uses.len()).filter(|&id| uses[id] > 0) {
        let (mut terms, mut link) =
            (Vec::new(), Some(id).filter(|&id| is_addition(id) && !is_inner[id]));
        while let Some(current) = link.take() {
            for &arg in old[current].args.iter().rev() {
                if is_inner[arg] { link = Some(arg) } else { terms.push(renamed[arg]) }
            }
        }
        renamed[id] = if terms.len() >= SMALLEST_BATCH {
            terms.reverse();
            let terms = graph.push(graph.concat_node(terms));
            graph.push(Node { op: Op::Sum, args: vec![terms], len: 1 })
        } else {
            graph.push(Node {
                args: old[id].args.iter().map(|&arg| renamed[arg]).collect(),
                ..old[id].clone()
            })
        };
    }
    (graph, view.outputs.iter().map(|&output| renamed[output]).collect())
}

/// A level that grows along every edge, and a key that alike nodes share.
type Class = (isize, u64);

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// What a node does, if it can be batched with others that do the same.
fn action(node: &Node) -> Option<(Option<&Op>, Option<Id>)> {
    match &node.op {
        _ if node.len != 1 => None,
        Op::Product(_) => Some((None, Some(node.args[0]))),
        op => op.is_elementwise().then_some((Some(op), None)),
    }
}

fn from_inputs(view: View) -> Vec<Class> {
    let mut classes: Vec<Class> = Vec::with_capacity(view.graph.nodes.len());
    for (id, node) in view.graph.nodes.iter().enumerate() {
        let level = node.args.iter().map(|&arg| classes[arg].0 + 1).max().unwrap_or(0);
        let key = match (&node.op, action(node)) {
            (_, Some(action)) => {
                node.args.iter().fold(hash(action), |key, &arg| hash((key, classes[arg].1)))
            }
            (Op::Data(_), _) if node.len == 1 => 0,
            (Op::Gather(_), _) if node.len == 1 => hash(("element", node.args[0])),
            _ => hash(("node", id)),
        };
        classes.push((level, key));
    }
    classes
}

fn from_outputs(view: View) -> Vec<Class> {
    let uses = view.uses();
    let mut classes: Vec<Class> = vec![(0, 0); uses.len()];
    for (id, node) in view.graph.nodes.iter().enumerate().rev().filter(|(id, _)| uses[*id] > 0) {
        let (level, context) = classes[id];
        let key = action(node).map_or_else(|| hash(id), |action| hash((action, context)));
        for (position, &arg) in node.args.iter().enumerate() {
            let position = if matches!(node.op, Op::Concat(_)) { 0 } else { position };
            classes[arg] = classes[arg].min((level - 1, hash((key, position))));
        }
    }
    classes
}

fn batch(view: View, classes: &[Class]) -> Rewritten {
    let (old, uses) = (view.graph, view.uses());
    let mut groups: Vec<Vec<Id>> = Vec::new();
    let mut group_of = FxHashMap::default();
    for id in (0..uses.len()).filter(|&id| uses[id] > 0) {
        let group = action(&old[id]).map_or(groups.len(), |action| {
            *group_of.entry((classes[id], action)).or_insert(groups.len())
        });
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(id);
    }
    groups.sort_by_key(|group| classes[group[0]].0);

    let (mut simplifier, mut renamed) = (Simplifier::default(), vec![Id::MAX; uses.len()]);
    for group in &groups {
        let vector =
            (group.len() >= SMALLEST_BATCH).then(|| join(&mut simplifier, old, group, &renamed));
        for (i, &id) in group.iter().enumerate() {
            renamed[id] = match vector {
                Some(vector) => simplifier.slice(vector, i, 1),
                None => simplifier.copy(&old[id], &renamed),
            };
        }
    }
    Rewritten { simplifier, outputs: view.outputs.iter().map(|&output| renamed[output]).collect() }
}

/// The vector of all the nodes in `group`.
fn join(simplifier: &mut Simplifier, old: &Graph, group: &[Id], renamed: &[Id]) -> Id {
    let first = &old[group[0]];
    if let Op::Product(row) = &first.op {
        let entry = |i: usize, j: usize| match &old[group[i]].op {
            Op::Product(row) => row.column(j)[0],
            _ => unreachable!("a group has one action"),
        };
        let matrix = Identity(Arc::new(PackedMatrix::from_fn(group.len(), row.columns(), entry)));
        return simplifier.node(Op::Product(matrix), &[renamed[first.args[0]]], group.len());
    }
    let args: Vec<Id> = (0..first.args.len())
        .map(|k| {
            simplifier.concat(&group.iter().map(|&id| renamed[old[id].args[k]]).collect::<Vec<_>>())
        })
        .collect();
    simplifier.make(&first.op, &args, group.len())
}
