//! Which numbers of the graph each site can change.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::graph::{Id, Op, Source};
use crate::recording::{Recording, TUNING};

/// A run of elements of one node.
#[derive(Clone)]
pub(super) struct Patch {
    pub node: Id,
    pub elements: Range<usize>,
    /// How many terms of the log density the node is.
    pub terms: u32,
}

pub(super) struct Cones {
    /// Every node that some cone reads or writes, in order.
    pub needed: Vec<Id>,
    /// For each site, what to recompute, in order.
    pub patches: Vec<Vec<Patch>>,
}

impl Cones {
    pub fn new(Recording { graph, terms, sites, .. }: &Recording) -> Self {
        let outputs: Vec<Id> = terms.iter().map(|term| term.elements).collect();
        let mut term_counts = vec![0; graph.nodes.len()];
        outputs.iter().for_each(|&id| term_counts[id] += 1);
        // Who reads each node, and as which argument; and who gathers each element, and to where.
        let mut users = vec![Vec::new(); graph.nodes.len()];
        let mut gatherers: FxHashMap<(Id, usize), Vec<(Id, usize)>> = FxHashMap::default();
        let (uses, varies) = (graph.uses(&outputs), graph.depends_on(Source::Tuning));
        for (id, node) in graph.nodes.iter().enumerate().filter(|&(id, _)| uses[id] > 0) {
            match &node.op {
                Op::Gather(indices) if varies[id] => {
                    (indices.iter().enumerate()).for_each(|(to, &from)| {
                        gatherers.entry((node.args[0], from as usize)).or_default().push((id, to));
                    })
                }
                _ => node
                    .args
                    .iter()
                    .enumerate()
                    .for_each(|(slot, &arg)| users[arg].push((id, slot))),
            }
        }

        let cone = |place: usize| {
            let (mut patches, mut changed) = (Vec::new(), BTreeMap::<Id, Vec<_>>::new());
            changed.entry(TUNING).or_default().push(place..place + 1);
            while let Some((id, runs)) = changed.pop_first() {
                for run in merged(runs) {
                    let mut reach = |user, run| changed.entry(user).or_default().push(run);
                    let gathered = run.clone().filter_map(|from| gatherers.get(&(id, from)));
                    gathered.flatten().for_each(|&(user, to)| reach(user, to..to + 1));
                    for &(user, slot) in &users[id] {
                        let offset = match &graph[user].op {
                            Op::Concat(starts) => Some(starts[slot] as usize),
                            op => (op.is_elementwise() && graph[id].len > 1).then_some(0),
                        };
                        reach(
                            user,
                            offset.map_or(0..graph[user].len, |at| at + run.start..at + run.end),
                        );
                    }
                    if id != TUNING {
                        patches.push(Patch { node: id, elements: run, terms: term_counts[id] });
                    }
                }
            }
            patches
        };
        let patches: Vec<Vec<Patch>> = sites.iter().map(|site| cone(site.place)).collect();
        let touched: Vec<Id> = patches.iter().flatten().map(|patch| patch.node).collect();
        let needed = graph.uses(&touched).into_iter().enumerate().filter(|&(_, uses)| uses > 0);
        Self { needed: needed.map(|(id, _)| id).collect(), patches }
    }
}

fn merged(mut runs: Vec<Range<usize>>) -> Vec<Range<usize>> {
    runs.sort_unstable_by_key(|run| run.start);
    runs.dedup_by(|next, run| {
        let joins = next.start <= run.end;
        run.end = if joins { run.end.max(next.end) } else { run.end };
        joins
    });
    runs
}
