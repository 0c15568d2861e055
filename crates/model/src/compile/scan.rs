//! Finds linear recurrences in scalar code, such as those of GARCH and autoregressions, and gives
//! each to one tight loop.

use std::sync::Arc;

use super::{Rewritten, Simplifier, View};
use crate::graph::{Binary, Id, Identity, Op};
use crate::operations::LinearRecurrence;

const FEWEST_LINKS: usize = 24;

/// An operation that is linear in its argument `previous`.
#[derive(Clone, Copy)]
struct Link {
    id: Id,
    op: Binary,
    previous: Id,
    side: Id,
}

/// The graph with its linear recurrences replaced, or nothing if it has none.
pub(super) fn linear_recurrences(view: View) -> Option<Rewritten> {
    let (graph, uses) = (view.graph, view.uses());
    let mut levels: Vec<usize> = Vec::with_capacity(uses.len());
    for node in &graph.nodes {
        levels.push(node.args.iter().map(|&arg| levels[arg] + 1).max().unwrap_or(0));
    }
    let link = |id: Id| {
        let (&Op::Binary(op), &[a, b], 1) = (&graph[id].op, &graph[id].args[..], graph[id].len)
        else {
            return None;
        };
        let (previous, side) = if levels[a] >= levels[b] { (a, b) } else { (b, a) };
        let is_linear = matches!(op, Binary::Add | Binary::Sub | Binary::Mul)
            || op == Binary::Div && previous == a;
        is_linear.then_some(Link { id, op, previous, side })
    };

    let (mut chain_of, mut chains) = (vec![None; uses.len()], Vec::new());
    for end in (0..uses.len()).rev().filter(|&id| uses[id] > 0) {
        // A side that lies below every link cannot depend on the chain.
        let mut highest_side = 0;
        let links =
            std::iter::successors(link(end), |later| link(later.previous)).take_while(|link| {
                highest_side = highest_side.max(levels[link.side]);
                chain_of[link.id].is_none() && highest_side < levels[link.previous]
            });
        let mut links: Vec<Link> = links.collect();
        if links.len() >= FEWEST_LINKS {
            links.iter().for_each(|link| chain_of[link.id] = Some(chains.len()));
            links.reverse();
            chains.push(links);
        }
    }
    if chains.is_empty() {
        return None;
    }

    let mut order: Vec<Id> = (0..uses.len()).filter(|&id| uses[id] > 0).collect();
    order.sort_by_key(|&id| levels[id]);
    let (mut simplifier, mut renamed) = (Simplifier::default(), vec![Id::MAX; uses.len()]);
    for id in order {
        match chain_of[id] {
            None => renamed[id] = simplifier.copy(&graph[id], &renamed),
            Some(chain) if chains[chain][0].id == id => {
                replace(&mut simplifier, view, &chains[chain], &uses, &mut renamed)
            }
            Some(_) => {}
        }
    }
    Some(Rewritten {
        simplifier,
        outputs: view.outputs.iter().map(|&output| renamed[output]).collect(),
    })
}

/// Composes the links between one state that is used elsewhere and the next into a single step.
fn replace(s: &mut Simplifier, view: View, links: &[Link], uses: &[usize], renamed: &mut [Id]) {
    let (one, zero) = (s.number(1.0), s.number(0.0));
    let (mut states, mut factors, mut terms) = (Vec::new(), Vec::new(), Vec::new());
    for step in links.split_inclusive(|link| uses[link.id] > 1) {
        let (mut factor, mut term) = (one, zero);
        for link in step {
            let side = renamed[link.side];
            (factor, term) = match link.op {
                Binary::Sub if view.graph[link.id].args[0] == link.side => {
                    (s.scale(factor, -1.0), s.sub(side, term))
                }
                Binary::Add | Binary::Sub => (factor, s.binary(link.op, term, side)),
                op => (
                    s.binary(op, factor, side),
                    if term == zero { zero } else { s.binary(op, term, side) },
                ),
            };
        }
        states.push(step[step.len() - 1].id);
        factors.push(factor);
        terms.push(term);
    }
    let parts = [s.concat(&factors), s.concat(&terms), renamed[links[0].previous]];
    let input = s.concat(&parts);
    let all = s.node(Op::Call(Identity(Arc::new(LinearRecurrence))), &[input], states.len());
    for (t, state) in states.into_iter().enumerate() {
        renamed[state] = s.slice(all, t, 1);
    }
}
