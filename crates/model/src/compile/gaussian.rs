//! Sufficient statistics for a sum of squares whose terms are linear in what is unknown.
//!
//! Rows that gather the same elements form a group. Each group shrinks to one row for each gathered
//! term, and what is left of all groups shrinks to one row for each dense term.

use std::sync::Arc;

use posterity_math::qr::RunningQr;
use posterity_math::simd::PackedMatrix;

use super::Simplifier;
use crate::graph::{Binary, Id, Identity, Op, Shared};

const FEWEST_ROWS: usize = 16;
const MOST_TERMS: usize = 2000;
const DEEPEST: usize = 500;

/// `Σ gathered + Σ dense + constant`, row by row.
struct Linear {
    /// A vector, the element that each row takes of it, and that row's coefficient.
    gathered: Vec<(Id, Shared<u32>, Vec<f64>)>,
    /// The unknowns that every row uses. End to end, they match `dense`.
    unknowns: Vec<Id>,
    dense: Vec<Vec<f64>>,
    constant: Vec<f64>,
    visits: usize,
}

impl Linear {
    /// Adds `x` times the scalar node `factor` and the data `coefficients`, if it is linear.
    fn add(
        &mut self,
        s: &mut Simplifier,
        x: Id,
        factor: Id,
        coefficients: &[f64],
        depth: usize,
    ) -> Option<()> {
        self.visits += 1;
        if self.visits > MOST_TERMS || depth > DEEPEST {
            return None;
        }
        let times = |values: &[f64]| -> Vec<f64> {
            coefficients.iter().zip(values.iter().cycle()).map(|(a, b)| a * b).collect()
        };
        let node = s.graph[x].clone();
        match (&node.op, &node.args[..]) {
            (Op::Data(values), _) if s.graph.number(factor) == Some(1.0) => {
                self.constant.iter_mut().zip(times(values)).for_each(|(sum, term)| *sum += term);
            }
            (Op::Data(values), _) => {
                self.unknowns.push(factor);
                self.dense.push(times(values));
            }
            _ if node.len == 1 => {
                self.unknowns.push(s.mul(x, factor));
                self.dense.push(coefficients.to_vec());
            }
            (Op::Product(matrix), &[vector]) => {
                self.unknowns.push(s.mul(vector, factor));
                self.dense.extend((0..matrix.columns()).map(|j| times(matrix.column(j))));
            }
            (Op::Gather(indices), &[source]) => {
                self.gathered.push((s.mul(source, factor), indices.clone(), coefficients.to_vec()))
            }
            (Op::Binary(op @ (Binary::Add | Binary::Sub)), &[a, b]) => {
                self.add(s, a, factor, coefficients, depth + 1)?;
                self.add(
                    s,
                    b,
                    factor,
                    &times(&[if *op == Binary::Add { 1.0 } else { -1.0 }]),
                    depth + 1,
                )?;
            }
            (Op::Binary(Binary::Mul), &[base, other]) => match s.graph.data(other) {
                Some(values) => self.add(s, base, factor, &times(&values.clone()), depth + 1)?,
                None if s.len(other) == 1 => {
                    let factor = s.mul(factor, other);
                    self.add(s, base, factor, coefficients, depth + 1)?;
                }
                None => return None,
            },
            _ => return None,
        }
        Some(())
    }

    /// The gathered terms' coefficients, then the dense terms', then the constant.
    fn columns(&self) -> Vec<&[f64]> {
        let gathered = self.gathered.iter().map(|(_, _, coefficients)| coefficients);
        gathered.chain(&self.dense).chain([&self.constant]).map(Vec::as_slice).collect()
    }

    fn key(&self, row: usize) -> impl Iterator<Item = u32> {
        self.gathered.iter().map(move |(_, indices, _)| indices[row])
    }
}

/// `Σ weights × residual²` from a shorter residual, if there is one that is cheaper.
pub(super) fn sum_of_squares(s: &mut Simplifier, residual: Id, weights: Id) -> Option<Id> {
    let len = s.len(residual);
    if len < FEWEST_ROWS || s.range(weights).low < 0.0 {
        return None;
    }
    let roots: Vec<f64> =
        s.graph.data(weights)?.iter().map(|weight| weight.sqrt()).cycle().take(len).collect();
    let mut linear = Linear {
        gathered: Vec::new(),
        unknowns: Vec::new(),
        dense: Vec::new(),
        constant: vec![0.0; len],
        visits: 0,
    };
    let one = s.number(1.0);
    linear.add(s, residual, one, &roots, 0)?;

    let mut rows: Vec<usize> = (0..len).collect();
    rows.sort_by(|&a, &b| linear.key(a).cmp(linear.key(b)));
    let groups: Vec<&[usize]> = rows.chunk_by(|&a, &b| linear.key(a).eq(linear.key(b))).collect();
    let (gathered, dense) = (linear.gathered.len(), linear.dense.len());
    // In multiplications; a gather and its scatter cost about eight.
    let cost_before = len * (dense + 9 * gathered + 2);
    let cost_after = groups.len() * gathered * (dense + gathered + 10) + dense * dense;
    let columns = linear.columns();
    let in_range = |value: &f64| *value == 0.0 || (1e-140..1e140).contains(&value.abs());
    if 3 * cost_after > 2 * cost_before || !columns.iter().all(|column| column.iter().all(in_range))
    {
        return None;
    }

    // `blocks[i][j]` holds column `j` of row `i` of every group.
    let mut blocks = vec![vec![Vec::new(); columns.len()]; gathered];
    let mut rest = RunningQr::new(dense + 1);
    for group in &groups {
        let mut rows = RunningQr::new(columns.len());
        group.iter().for_each(|&row| rows.push_with(|j| columns[j][row]));
        for (i, row) in rows.into_triangle().outer_iter().enumerate() {
            match blocks.get_mut(i) {
                Some(block) => block.iter_mut().zip(row).for_each(|(column, &x)| column.push(x)),
                None => rest.push_with(|j| row[gathered + j]),
            }
        }
    }
    let rest = rest.into_triangle();

    let unknowns = s.concat(&linear.unknowns);
    let mut total = s.number(rest[[dense, dense]].powi(2));
    let mut add_squares = |s: &mut Simplifier, mut residual: Id, matrix: PackedMatrix| {
        if dense > 0 {
            let product =
                s.make(&Op::Product(Identity(Arc::new(matrix))), &[unknowns], s.len(residual));
            residual = s.add(residual, product);
        }
        let squares = s.mul(residual, residual);
        let sum = s.sum(squares);
        total = s.add(total, sum);
    };
    let constant = s.data((0..dense).map(|i| rest[[i, dense]]).collect());
    add_squares(s, constant, PackedMatrix::from_fn(dense, dense, |i, j| rest[[i, j]]));
    for (i, block) in blocks.iter().enumerate() {
        let mut residual = s.data(block[gathered + dense].clone());
        for ((source, indices, _), coefficients) in linear.gathered.iter().zip(block).skip(i) {
            let elements =
                s.gather(*source, &groups.iter().map(|group| indices[group[0]]).collect());
            let coefficients = s.data(coefficients.clone());
            let term = s.mul(elements, coefficients);
            residual = s.add(residual, term);
        }
        add_squares(
            s,
            residual,
            PackedMatrix::from_fn(groups.len(), dense, |group, j| block[gathered + j][group]),
        );
    }
    Some(total)
}
