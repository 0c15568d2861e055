//! Under a sum, rows whose data are identical are computed once and weighted.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::Simplifier;
use super::rows::{Shortener, by_row};
use crate::graph::{Graph, Id, Op};

const FEWEST_ROWS: usize = 32;

/// Everything that tells one row of an expression from another.
#[derive(Default)]
struct Columns<'g> {
    numbers: Vec<&'g [f64]>,
    indices: Vec<&'g [u32]>,
}

struct Row<'a>(&'a Columns<'a>, usize);

impl Row<'_> {
    fn cells(&self) -> impl Iterator<Item = u64> {
        let numbers = self.0.numbers.iter().map(|column| column[self.1].to_bits().rotate_left(20));
        numbers.chain(self.0.indices.iter().map(|column| column[self.1].into()))
    }
}

impl PartialEq for Row<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cells().eq(other.cells())
    }
}

impl Eq for Row<'_> {}

impl Hash for Row<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.cells().for_each(|cell| state.write_u64(cell));
    }
}

/// The distinct rows of `x` and their total weights, if they are at most half of all.
pub(super) fn identical_rows(s: &mut Simplifier, x: Id, weights: Id) -> Option<(Id, Id)> {
    let len = s.len(x);
    if len < FEWEST_ROWS || !s.graph[x].op.is_elementwise() {
        return None;
    }
    let nodes = by_row(&s.graph, [x]);
    let columns = columns(&s.graph, &nodes)?;
    let (mut kept, mut totals) = (Vec::new(), Vec::new());
    let mut seen = FxHashMap::default();
    let weights = s.graph.data(weights)?;
    for row in 0..len {
        let place = *seen.entry(Row(&columns, row)).or_insert(kept.len());
        if place == kept.len() {
            kept.push(row as u32);
            totals.push(0.0);
        }
        totals[place] += weights[row.min(weights.len() - 1)];
        if 2 * kept.len() > len {
            return None;
        }
    }

    let mut shortener = Shortener::new(&kept);
    for id in nodes {
        let node = s.graph[id].clone();
        shortener.add(s, id, &node, |id| id);
    }
    Some((shortener.get(x), s.data(totals)))
}

/// The data that `nodes` read, if nothing else tells their rows apart.
fn columns<'g>(graph: &'g Graph, nodes: &[Id]) -> Option<Columns<'g>> {
    let mut columns = Columns::default();
    for &id in nodes {
        match &graph[id].op {
            Op::Data(values) => columns.numbers.push(values),
            Op::Gather(indices) => columns.indices.push(indices),
            Op::Product(matrix) => {
                columns.numbers.extend((0..matrix.columns()).map(|j| matrix.column(j)))
            }
            op if op.is_elementwise() => {}
            _ => return None,
        }
    }
    Some(columns)
}
