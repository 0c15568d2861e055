//! From a recorded graph to a program. Each pass writes a new graph through the [`Simplifier`],
//! which merges equal nodes, folds data and drops dead code.

mod arithmetic;
mod arrange;
mod batch;
mod collapse;
mod derive;
mod divide;
mod gaussian;
mod lower;
mod range;
mod rows;
mod scan;
mod simplifier;
mod sums;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::graph::{Graph, Id, Node, Source};
use crate::program::Program;
use crate::recording::TUNING;
pub(crate) use divide::{Grain, shares};
pub(crate) use range::proven_positive;
use simplifier::Simplifier;

/// A graph and the nodes that are wanted from it.
#[derive(Clone, Copy)]
struct View<'g> {
    graph: &'g Graph,
    outputs: &'g [Id],
}

/// The result of a pass.
struct Rewritten {
    simplifier: Simplifier,
    outputs: Vec<Id>,
}

impl Rewritten {
    fn view(&self) -> View<'_> {
        View { graph: &self.simplifier.graph, outputs: &self.outputs }
    }
}

impl View<'_> {
    fn uses(self) -> Vec<usize> {
        self.graph.uses(self.outputs)
    }

    /// Copies the live nodes. `replace` sees each with its old id, and `renamed` maps the ids
    /// before it to new ones; it may return a node to stand in its place.
    fn rewrite(
        self,
        mut replace: impl FnMut(&mut Simplifier, Id, &Node, &[Id]) -> Option<Id>,
    ) -> Rewritten {
        let mut simplifier = Simplifier::default();
        let mut renamed = vec![Id::MAX; self.graph.nodes.len()];
        for (id, _) in self.uses().iter().enumerate().filter(|(_, uses)| **uses > 0) {
            let node = &self.graph[id];
            renamed[id] = replace(&mut simplifier, id, node, &renamed)
                .unwrap_or_else(|| simplifier.copy(node, &renamed));
        }
        Rewritten {
            simplifier,
            outputs: self.outputs.iter().map(|&output| renamed[output]).collect(),
        }
    }
}

/// A program that computes `outputs`.
pub(crate) fn values(graph: &Graph, outputs: &[Id]) -> Program {
    finish(&optimise(View { graph, outputs }), false)
}

/// A program that computes a log density, for which only the absolute error matters.
pub(crate) fn density(graph: &Graph, ln_density: Id) -> Program {
    finish(&optimise(View { graph, outputs: &[ln_density] }), true)
}

/// A program that computes a log density and its gradient with respect to the position.
fn differentiate(mut function: Rewritten, dim: usize) -> Program {
    let gradient =
        derive::gradient(&mut function.simplifier, function.outputs[0], Source::Position, dim);
    function.outputs.push(gradient);
    // The reverse of a recurrence is another scalar loop.
    let batched = batch::vectorise(function.view());
    finish(batched.as_ref().unwrap_or(&function), true)
}

/// A program that computes the gradient of a log density with respect to `parts` of the tuning.
pub(crate) fn tuning_slopes(
    graph: &Graph,
    ln_density: Id,
    parts: impl Iterator<Item = Range<usize>>,
) -> Program {
    let Rewritten { mut simplifier, outputs } = optimise(View { graph, outputs: &[ln_density] });
    let gradient = derive::gradient(&mut simplifier, outputs[0], Source::Tuning, graph[TUNING].len);
    let outputs = parts.map(|part| simplifier.slice(gradient, part.start, part.len())).collect();
    finish(&Rewritten { simplifier, outputs }, false)
}

fn optimise(recorded: View) -> Rewritten {
    let batched = batch::vectorise(recorded);
    sums::reduce(batched.as_ref().map_or(recorded, Rewritten::view))
}

fn finish(function: &Rewritten, first_is_density: bool) -> Program {
    let lowered = lower::fuse(lower::expand(function.view(), first_is_density).view());
    Program::new(&lowered.simplifier.graph, &lowered.outputs)
}
