//! Hierarchies that the user has written out as `μ + σ * z`, with `z` standard. They are re-centred
//! like any other, since the non-centred form is a poor one wherever the data are strong.

use rustc_hash::FxHashSet;

use super::add_hierarchy;
use crate::compile::proven_positive;
use crate::graph::{Binary, Graph, Id, Node, Op, Source};
use crate::recording::{Kind, Recording, Variable};
use crate::{Builder, Expr, Shape};

/// Each costs a few passes over the graph.
const MOST_ADOPTED: usize = 32;

/// The nodes of `location + scale * z`.
struct Pattern {
    raw: Id,
    product: Id,
    scale: Id,
    location: Option<Id>,
}

/// Makes a hierarchy of each such parameter. If there are any, returns the graph as it was
/// written, and its log density.
pub(crate) fn adopt_non_centred(m: &Builder) -> Option<(Graph, Id)> {
    let recording = m.recording.borrow();
    let candidates: Vec<usize> = (0..recording.variables.len())
        .filter(|&index| is_standard(&recording, index))
        .take(MOST_ADOPTED)
        .collect();
    let is_positive =
        if candidates.is_empty() { Vec::new() } else { proven_positive(&recording.graph) };
    drop(recording);
    let mut as_written = None;
    for index in candidates {
        let found = find(
            &m.recording.borrow().graph,
            m.recording.borrow().variables[index].value,
            &is_positive,
        );
        if let Some(pattern) = found {
            as_written.get_or_insert_with(|| {
                let ln_density = m.total(|_| true).id;
                (m.recording.borrow().graph.clone(), ln_density)
            });
            adopt(m, index, &pattern);
        }
    }
    as_written.inspect(|_| m.recording.borrow_mut().sort())
}

/// Whether the variable is an array of parameters with location zero and scale one.
fn is_standard(recording: &Recording, index: usize) -> bool {
    let variable @ Variable { law: Some(law), .. } = &recording.variables[index] else {
        return false;
    };
    let number = |arg: usize| recording.graph.number(law.args[arg]);
    let form = law.rule.location_and_scale().filter(|form| form.of_logarithm.is_none());
    variable.is_parameter()
        && variable.shape.len() > 1
        && form.is_some_and(|form| {
            number(form.location) == Some(0.0) && number(form.scale) == Some(1.0)
        })
}

fn find(graph: &Graph, z: Id, is_positive: &[bool]) -> Option<Pattern> {
    // The first `op` that joins `known` with an unknown that is not itself a function of z.
    let partner = |op: Binary, known: Id, accept: &dyn Fn(Id) -> bool| {
        let users = (known + 1..is_positive.len())
            .filter(|&id| graph[id].op == Op::Binary(op) && graph[id].args.contains(&known));
        let pairs = users.map(|id| (id, graph[id].args[0] + graph[id].args[1] - known));
        pairs.take(MOST_ADOPTED).find(|&(_, other)| {
            graph.data(other).is_none() && accept(other) && !reaches(graph, other, z)
        })
    };
    let (product, scale) = partner(Binary::Mul, z, &|scale| is_positive.get(scale) == Some(&true))?;
    let location = partner(Binary::Add, product, &|_| true).map(|(_, location)| location);
    Some(Pattern { raw: graph[z].args[0], product, scale, location })
}

/// Whether `from` depends on `target`, or on anything that a fit does not have.
fn reaches(graph: &Graph, from: Id, target: Id) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![from]);
    while let Some(id) = pending.pop() {
        if id == target || graph[id].op == Op::Input(Source::Simulated) {
            return true;
        }
        pending.extend(graph[id].args.iter().filter(|&&arg| seen.insert(arg)));
    }
    false
}

fn adopt(m: &Builder, index: usize, pattern: &Pattern) {
    let node = |id: Id| m.recording.borrow().graph[id].clone();
    let expr = |id: Id| Expr {
        builder: m,
        id,
        shape: if node(id).len == 1 { Shape::Scalar } else { Shape::Vector(node(id).len) },
    };
    let (name, z) = {
        let variable = &m.recording.borrow().variables[index];
        (variable.name.clone(), variable.value)
    };
    let Node { op: Op::Gather(places), len, .. } = node(pattern.raw) else {
        unreachable!("an unconstrained parameter copies its part of the position")
    };
    let (scale, location) =
        (expr(pattern.scale), pattern.location.map_or_else(|| m.data(0.0), expr));
    let new = add_hierarchy(
        expr(pattern.raw),
        places[0] as usize..places[0] as usize + len,
        location,
        scale,
    );
    m.add_term(&name, new.ln_jacobian, true);
    m.note_jacobian(new.ln_jacobian);
    let unconstrained = new.conditional.score(expr(z) * scale).id;
    let replacements = [
        (z, node((new.deviation / scale).id)),
        (pattern.product, node((expr(z) * scale + new.nudge).id)),
    ];
    let mut recording = m.recording.borrow_mut();
    recording.variables[index].kind = Kind::Parameter { unconstrained };
    for (id, replacement) in replacements {
        recording.graph.nodes[id] = replacement;
    }
}
